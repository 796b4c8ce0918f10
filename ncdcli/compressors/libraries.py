"""zstd, lz4, bzip2, LZMA and PPMd from their libraries, with as little framing as each allows.

Each library is loaded only if it is used.
"""

import io
import threading
from collections.abc import Sequence
from typing import Any

from ncdcli.compressors.codec import Codec
from ncdcli.core.kinds import Kind

_per_thread = threading.local()  # sharing a ZstdCompressor between threads crashes Python


class Zstd(Codec):
    """zstd with a window over all of its input, and one set of parameters for every size."""

    ns_per_byte = 7
    _FAR_BYTES = 1 << 16  # from here on, only long-distance matching is sure to find a far copy
    _BLOCK_BYTES = 1 << 17  # of input in a block
    _BLOCK_OVERHEAD = 11  # bytes of output for a block that is one match

    # From the format: a frame header without magic number and content size, and a block's header.
    _FRAME_HEADER_BYTES = 2
    _BLOCK_HEADER_BYTES = 3
    _RUN_BLOCK = 1  # the type of a block that holds one byte, to be repeated

    def _compressor(self, nbytes: int) -> Any:
        is_far = nbytes > self._FAR_BYTES
        compressors = vars(_per_thread)
        key = f"{self.level} {is_far}"
        if key not in compressors:
            import zstandard

            parameters = zstandard.ZstdCompressionParameters.from_level(
                self.level,
                window_log=31,  # zstd lowers this to the length of the input
                enable_ldm=is_far,
                format=zstandard.FORMAT_ZSTD1_MAGICLESS,
                write_content_size=False,
            )
            compressors[key] = zstandard.ZstdCompressor(compression_params=parameters)
        return compressors[key]

    def size(self, data: bytes) -> int:
        return self.size_of_parts([data])

    def size_of_parts(self, parts: Sequence[bytes]) -> int:
        total = sum(map(len, parts))
        compressor = self._compressor(total)
        if total <= self._BLOCK_BYTES:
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
        position = self._FRAME_HEADER_BYTES
        blocks = []
        while position < len(frame):
            header = int.from_bytes(frame[position : position + self._BLOCK_HEADER_BYTES], "little")
            block_type, length = (header >> 1) & 3, header >> 3
            body_bytes = 1 if block_type == self._RUN_BLOCK else length
            blocks.append(self._BLOCK_HEADER_BYTES + body_bytes)
            position += blocks[-1]
        later = sum(max(block - self._BLOCK_OVERHEAD, 0) for block in blocks[1:])
        return self._FRAME_HEADER_BYTES + blocks[0] + later


class Lz4(Codec):
    ns_per_byte = 2

    def __init__(self, name: str, level: int, window: int | None, kind: Kind) -> None:
        import lz4.block

        super().__init__(name, level, window, kind)
        self._compress = lz4.block.compress
        self._mode = "high_compression" if level else "default"

    def size(self, data: bytes) -> int:
        # By position, which is quicker than by keyword: no size field, and no acceleration.
        return len(self._compress(data, self._mode, False, 1, self.level))


class Bz2(Codec):
    ns_per_byte = 90

    def __init__(self, name: str, level: int, window: int | None, kind: Kind) -> None:
        block_bytes = level * 100_000 - 19  # as bzip2 has it
        super().__init__(name, level, block_bytes, kind)

    def size(self, data: bytes) -> int:
        import bz2

        return len(bz2.compress(data, self.level))


class Lzma(Codec):
    ns_per_byte = 90
    _MIN_DICTIONARY = 4096  # bytes; the smallest that the library accepts

    def size(self, data: bytes) -> int:
        import lzma

        # Set-up time follows the dictionary's size, so it is no larger than the input needs.
        dictionary = min(max(len(data), self._MIN_DICTIONARY), self.window or 0)
        filters = [{"id": lzma.FILTER_LZMA2, "preset": self.level, "dict_size": dictionary}]
        return len(lzma.compress(data, lzma.FORMAT_RAW, filters=filters))


class Ppmd(Codec):
    ns_per_byte = 75
    releases_gil = False
    _CONTEXT_BYTES = 16  # the most memory that a byte of input needs at each order
    _MIN_MEMORY, _MAX_MEMORY = 1 << 16, (1 << 31) - 1

    def size(self, data: bytes) -> int:
        import pyppmd

        # A model that runs out of memory starts again, and silently forgets x.
        needed = len(data) * self._CONTEXT_BYTES * self.level
        memory = min(max(needed, self._MIN_MEMORY), self._MAX_MEMORY)
        encoder = pyppmd.Ppmd8Encoder(self.level, memory)
        return len(encoder.encode(data)) + len(encoder.flush(endmark=False))
