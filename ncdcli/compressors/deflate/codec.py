"""zlib as a compressor, and the choice between it and the kernels."""

import zlib
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.compressors.base import References
from ncdcli.compressors.codec import CALL_BYTES, Codec
from ncdcli.compressors.combiners import Combiner
from ncdcli.core.items import Item, content
from ncdcli.parallel.workers import Workers

_RAW = -15  # as zlib's `wbits`: the full window, and no wrapper
_KERNEL_LEVEL = 9  # the only one whose parse the kernels follow
_PRIMED_BYTES = 256  # for a shorter x, copying zlib's state costs more than compressing x again
_KERNEL_BYTES = 2_000_000  # in all pairs together; zlib does fewer in less time than numba loads


def _is_zlib_ng() -> bool:
    return "ng" in zlib.ZLIB_RUNTIME_VERSION or hasattr(zlib, "ZLIBNG_VERSION")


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
        is_exact = self.level == _KERNEL_LEVEL and not combiner.block and not _is_zlib_ng()
        if is_exact and is_worthwhile:
            return self.prepare_kernel(items, combiner, workers)
        return super().prepare(items, combiner, metric, workers)

    def prepare_kernel(
        self, items: Sequence[Item], combiner: Combiner, workers: Workers
    ) -> References[Any]:
        from ncdcli.compressors.deflate.matches import Matches
        from ncdcli.compressors.pairwise import KernelPairwise

        matches = Matches.within(items, workers)
        kernel = partial(matches.deflated_sizes, wrapper_bytes=self.wrapper_bytes)
        return KernelPairwise(self, items, combiner, workers, kernel)


class Gzip(Deflate):
    wrapper_bytes = 18  # its header and trailer
