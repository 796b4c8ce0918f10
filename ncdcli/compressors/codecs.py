"""The compressors that libraries provide, with as little framing as each allows.

This module loads neither numpy nor any library but the one in use, so one pair is quick.
"""

from __future__ import annotations

import io
import threading
import zlib
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.compressors.base import Compressor, References, Spread
from ncdcli.items import Item, Strand, content

if TYPE_CHECKING:
    from ncdcli.compressors.combiners import Combiner


_COPIED_BYTES = 1 << 20  # a longer x is not copied to make each pair


class Codec(Compressor):
    """A compressor whose size is the length of a real compressed string."""

    ns_per_byte = 20  # a rough speed on short text, which sets the size of tiles
    finds_matches = True  # so it is meant to see a copy

    @abstractmethod
    def size(self, data: bytes) -> int:
        """C(data), in bytes."""

    def size_of_parts(self, parts: Sequence[bytes]) -> int:
        return self.size(b"".join(parts))

    def sizes(self, items: Iterable[Item]) -> list[int]:
        return [self.size(content(item)) for item in items]

    def joint_sizes(self, x: bytes, ys: Iterable[Item], combiner: Combiner) -> list[int]:
        """C(xy) for each y. Two strands are compared whichever way round fits better."""
        if not isinstance(x, Strand):
            return self._joint_sizes(x, ys, combiner)
        ys = list(ys)
        both = [self._joint_sizes(strand, ys, combiner) for strand in (x, x.opposite())]
        return list(map(min, *both))

    def _joint_sizes(self, x: bytes, ys: Iterable[Item], combiner: Combiner) -> list[int]:
        if combiner.block or len(x) > _COPIED_BYTES:
            return [self.size_of_parts(combiner.parts(x, content(y))) for y in ys]
        prefix, size = x + combiner.separator, self.size
        return [size(prefix + (y if type(y) is bytes else content(y))) for y in ys]

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, spread: Spread
    ) -> References[Any]:
        from ncdcli.compressors.pairwise import Pairwise

        return Pairwise(self, items, combiner, spread)


class Deflate(Codec):
    wrapper = 0  # bytes of header and trailer

    def size(self, data: bytes) -> int:
        return len(zlib.compress(data, self.level, -15)) + self.wrapper

    def _joint_sizes(self, x: bytes, ys: Iterable[Item], combiner: Combiner) -> list[int]:
        if combiner.block or len(x) < 256:  # below this, copying zlib's state costs more than x
            return super()._joint_sizes(x, ys, combiner)
        primed = zlib.compressobj(self.level, zlib.DEFLATED, -15)
        head = len(primed.compress(x + combiner.separator)) + self.wrapper
        sizes = []
        for y in ys:
            stream = primed.copy()
            sizes.append(head + len(stream.compress(content(y))) + len(stream.flush()))
        return sizes

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, spread: Spread
    ) -> References[Any]:
        classic = "ng" not in zlib.ZLIB_RUNTIME_VERSION and not hasattr(zlib, "ZLIBNG_VERSION")
        short = [len(item) for item in items if len(item) < DEFLATE_WINDOW]
        # With fewer bytes than this, even all their pairs take zlib less time than loading numba.
        worthwhile = len(short) * (sum(short) + 200 * len(short)) > 2_000_000
        if classic and self.level == 9 and not combiner.block and worthwhile:
            return self.with_kernel(items, combiner, spread)
        return super().prepare(items, combiner, metric, spread)

    def with_kernel(
        self, items: Sequence[Item], combiner: Combiner, spread: Spread
    ) -> References[Any]:
        from ncdcli.compressors.lz77 import Matches
        from ncdcli.compressors.pairwise import KernelPairwise

        kernel = partial(Matches.within(items, spread).deflated, wrapper=self.wrapper)
        return KernelPairwise(self, items, combiner, spread, kernel)


class Gzip(Deflate):
    wrapper = 18


_per_thread = threading.local()  # sharing a ZstdCompressor between threads crashes Python


class Zstd(Codec):
    """zstd with a window over all of its input, and one set of parameters for every size."""

    ns_per_byte = 7
    _FAR = 1 << 16  # from here on, only long-distance matching is sure to find a far copy
    _BLOCK, _BLOCK_OVERHEAD = 1 << 17, 11  # bytes of input in a block, and of output for one match

    def _compressor(self, nbytes: int) -> Any:
        cache = vars(_per_thread)
        key = f"{self.level} {nbytes > self._FAR}"
        if key not in cache:
            import zstandard

            parameters = zstandard.ZstdCompressionParameters.from_level(
                self.level,
                window_log=31,  # zstd lowers this to the length of the input
                enable_ldm=nbytes > self._FAR,
                format=zstandard.FORMAT_ZSTD1_MAGICLESS,
                write_content_size=False,
            )
            cache[key] = zstandard.ZstdCompressor(compression_params=parameters)
        return cache[key]

    def size(self, data: bytes) -> int:
        return self.size_of_parts([data])

    def size_of_parts(self, parts: Sequence[bytes]) -> int:
        total = sum(map(len, parts))
        compressor = self._compressor(total)
        if total <= self._BLOCK:
            return len(compressor.compress(b"".join(parts)))
        frame = io.BytesIO()
        with compressor.stream_writer(frame, size=total, closefd=False) as stream:
            for part in parts:
                stream.write(part)
        return self._net_size(frame.getbuffer())

    def _net_size(self, frame: memoryview) -> int:
        """A frame's length, less the overhead of each block after its first.

        A block that only continues a match says nothing new. Counting it would make C(xx) twice
        C(x) for a very repetitive x, and put two nearly equal files at distance 1.
        """
        position, bodies = 2, []  # past the header, which has no magic number and no content size
        while position < len(frame):
            header = int.from_bytes(frame[position : position + 3], "little")
            bodies.append(3 + (1 if header & 6 == 2 else header >> 3))  # type 1 is a run of a byte
            position += bodies[-1]
        return 2 + bodies[0] + sum(max(body - self._BLOCK_OVERHEAD, 0) for body in bodies[1:])


class Lz4(Codec):
    ns_per_byte = 2

    def __init__(self, name: str, level: int, window: int | None) -> None:
        import lz4.block

        super().__init__(name, level, window)
        self._compress, self._mode = lz4.block.compress, "high_compression" if level else "default"

    def size(self, data: bytes) -> int:
        return len(self._compress(data, self._mode, False, 1, self.level))  # with no size field


class Bz2(Codec):
    ns_per_byte = 90

    def __init__(self, name: str, level: int, window: int | None) -> None:
        super().__init__(name, level, level * 100_000 - 19)

    def size(self, data: bytes) -> int:
        import bz2

        return len(bz2.compress(data, self.level))


class Lzma(Codec):
    ns_per_byte = 90

    def size(self, data: bytes) -> int:
        import lzma

        # Set-up time follows the dictionary's size, so it is no larger than the input needs.
        dictionary = min(max(len(data), 4096), self.window or 0)
        filters = [{"id": lzma.FILTER_LZMA2, "preset": self.level, "dict_size": dictionary}]
        return len(lzma.compress(data, lzma.FORMAT_RAW, filters=filters))


class Ppmd(Codec):
    ns_per_byte = 75

    def size(self, data: bytes) -> int:
        import pyppmd

        # A model that runs out of memory starts again, and silently forgets x.
        memory = min(max(len(data) * 16 * self.level, 1 << 16), (1 << 31) - 1)
        encoder = pyppmd.Ppmd8Encoder(self.level, memory)
        return len(encoder.encode(data)) + len(encoder.flush(endmark=False))
