"""The contents of compressed data, as it arrives.

This drives the libraries' decompressors and not their `open`, because `bz2.open` and `lzma.open`
end silently at damage or padding between two streams, and all of them wait for a full buffer.
"""

import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from ncdcli.core.errors import DataError

_MOST_BYTES = 1 << 20  # of output at a time, however small the input


def _gzip(igzip: Any) -> Any:
    return igzip.IgzipDecompressor(igzip.DECOMP_GZIP)


def _zstd(zstd: Any) -> Any:
    """With the largest window allowed, for files from `zstd --long`."""
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31})


# By suffix: the library, and how it makes a decompressor for one stream.
COMPRESSIONS: dict[str, tuple[str, Any]] = {
    "gz": ("isal.igzip_lib", _gzip),
    "bz2": ("bz2", lambda bz2: bz2.BZ2Decompressor()),
    "xz": ("lzma", lambda lzma: lzma.LZMADecompressor(lzma.FORMAT_XZ)),
    "zst": ("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd", _zstd),
    "lz4": ("lz4.frame", lambda frame: frame.LZ4FrameDecompressor()),
}


def decompressed(name: str, compression: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The contents of every stream in turn. Zeros may pad the end of each."""
    library, new_stream = COMPRESSIONS[compression]
    stream = None
    for chunk in chunks:
        while stream or (chunk := chunk.lstrip(b"\0")):
            stream = stream or new_stream(import_module(library))
            try:
                contents = stream.decompress(chunk, _MOST_BYTES)
            except MemoryError:
                raise
            except Exception as error:  # each library has its own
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
