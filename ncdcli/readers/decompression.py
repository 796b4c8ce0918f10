"""Decompresses a stream as it arrives.

This uses the libraries' decompressor objects and not their `open`, because `bz2.open` and
`lzma.open` stop silently at damage or padding between streams, and all wait for a full buffer.
"""

import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any, NamedTuple

from ncdcli.core.errors import DataError

_MAX_BYTES = 1 << 20  # the most output per call, however small the input
_ZSTD_LIBRARY = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


def _gzip(igzip: Any) -> Any:
    return igzip.IgzipDecompressor(igzip.DECOMP_GZIP)


def _zstd(zstd: Any) -> Any:
    """Make a decompressor that allows the largest window, for files from `zstd --long`."""
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31})


class Compression(NamedTuple):
    start: bytes  # a regex for the magic bytes
    library: str
    new_stream: Any  # makes a decompressor of one stream, given the library


# Keyed by suffix. Text may begin with BZh, so bzip2 also needs its block or end-of-stream magic.
COMPRESSIONS = {
    "gz": Compression(rb"\x1f\x8b\x08", "isal.igzip_lib", _gzip),
    "bz2": Compression(rb"BZh\d(1AY&SY|\x17rE8P)", "bz2", lambda bz2: bz2.BZ2Decompressor()),
    "xz": Compression(rb"\xfd7zXZ\0", "lzma", lambda lzma: lzma.LZMADecompressor(lzma.FORMAT_XZ)),
    "zst": Compression(rb"\(\xb5/\xfd|[P-_]\*M\x18", _ZSTD_LIBRARY, _zstd),
    "lz4": Compression(rb'\x04"M\x18', "lz4.frame", lambda frame: frame.LZ4FrameDecompressor()),
}
SIGNATURE_BYTES = 10  # the length of the longest signature above


def decompressed(name: str, compression: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the contents of each concatenated stream in turn. Zeros may pad the end of each."""
    _, library, new_stream = COMPRESSIONS[compression]
    stream = None
    for chunk in chunks:
        while stream or (chunk := chunk.lstrip(b"\0")):
            stream = stream or new_stream(import_module(library))
            try:
                contents = stream.decompress(chunk, _MAX_BYTES)
            except MemoryError:
                raise
            except Exception as error:  # each library has its own exception class
                raise DataError(
                    f"{name}: the compressed data is damaged ({error}); copy it again"
                ) from None
            if contents:
                yield contents
            if stream.eof:
                chunk, stream = stream.unused_data or b"", None
            elif contents:
                chunk = b""
            else:
                break
    if stream:
        raise DataError(f"{name}: the compressed data is cut short; copy it again")
