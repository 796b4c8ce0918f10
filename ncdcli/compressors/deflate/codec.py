"""zlib as a compressor, and the choice between it and the kernels."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.compressors.base import CALL_BYTES, References
from ncdcli.compressors.codec import Codec
from ncdcli.compressors.combiners import Combiner
from ncdcli.core.items import Item, content
from ncdcli.parallel.workers import Workers

_RAW = -15  # as zlib's `wbits`: the full window, and no wrapper
_KERNEL_LEVEL = 9  # the only level whose parse the kernels reproduce
_PRIMED_BYTES = 256  # for a shorter x, copying zlib's state costs more than compressing x again
_KERNEL_BYTES = 2_000_000  # zlib sizes pairs that total less than this about as quickly


def _probes() -> list[bytes]:
    """Test texts with many short matches, whose sizes reveal any difference from zlib."""
    digits = str(3**4000).encode()
    return [
        digits[start : start + 20 + start // 4].replace(b"0", b" the ")
        for start in range(0, 1500, 60)
    ]


@cache
def _library_agrees(kernel_sizes: Callable[[bytes, list[bytes]], Iterable[int]]) -> bool:
    """Python may be linked to zlib-ng or another fork, whose sizes are not zlib's."""
    prefix, *texts = _probes()
    sizes = [len(zlib.compress(prefix + text, _KERNEL_LEVEL, _RAW)) for text in texts]
    return list(kernel_sizes(prefix, texts)) == sizes


def _sized_as_pairs(prefix: bytes, texts: list[bytes]) -> Iterable[int]:
    import numpy as np

    from ncdcli.compressors.deflate.matches import ReferenceMatches

    matches = ReferenceMatches.within(texts, Workers(1))
    return matches.count(prefix, np.arange(len(texts))).deflated()


def _sized_singly(prefix: bytes, texts: list[bytes]) -> Iterable[int]:
    from ncdcli.compressors.deflate.matches import count_each

    return count_each([prefix + text for text in texts]).deflated()


class Deflate(Codec):
    wrapper_bytes = 0

    def size(self, data: bytes) -> int:
        return len(zlib.compress(data, self.level, _RAW)) + self.wrapper_bytes

    def _joint_sizes(self, x: bytes, ys: Iterable[Item], combiner: Combiner) -> list[int]:
        if combiner.block or len(x) < _PRIMED_BYTES:
            return super()._joint_sizes(x, ys, combiner)
        primed = zlib.compressobj(self.level, zlib.DEFLATED, _RAW)
        written = len(primed.compress(x + combiner.separator)) + self.wrapper_bytes
        sizes = []
        for y in ys:
            stream = primed.copy()
            sizes.append(written + len(stream.compress(content(y))) + len(stream.flush()))
        return sizes

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, workers: Workers
    ) -> References[Any]:
        costs = [len(item) + CALL_BYTES for item in items if len(item) < DEFLATE_WINDOW]
        is_worthwhile = len(costs) * sum(costs) > _KERNEL_BYTES
        is_plain = self.level == _KERNEL_LEVEL and not combiner.block
        if is_worthwhile and is_plain and _library_agrees(_sized_as_pairs):
            from ncdcli.compressors.deflate.references import DeflateReferences

            return DeflateReferences(self, items, combiner, workers, self.wrapper_bytes)
        return super().prepare(items, combiner, metric, workers)

    def has_bulk_sizes(self) -> bool:
        return self.level == _KERNEL_LEVEL and _library_agrees(_sized_singly)

    def bulk_sizes(self, texts: Sequence[bytes]) -> list[int]:
        from ncdcli.compressors.deflate.matches import count_each

        sizes = count_each(texts).deflated(self.wrapper_bytes).tolist()
        return [size if size >= 0 else self.size(x) for size, x in zip(sizes, texts, strict=True)]


class Gzip(Deflate):
    wrapper_bytes = 18  # its header and trailer
