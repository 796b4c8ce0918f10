"""From a path or a pipe to blocks of whole lines in UTF-8.

A block is whatever has arrived, up to a few megabytes: one line from `tail -f`, or many from a
file. Nothing here waits for more input while it holds a complete line.
"""

import codecs
import io
import os
import re
import select
import unicodedata
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from sys import version_info
from typing import Any, NamedTuple

from ncdcli import limits
from ncdcli.errors import DataError
from ncdcli.progress import track

_BLOCK_BYTES = 1 << 20

# The suffix, first bytes and library of each kind of compressed file.
COMPRESSIONS = {
    ".gz": (rb"\x1f\x8b", "gzip"),
    ".bz2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", "bz2"),
    ".xz": (rb"\xfd7zXZ", "lzma"),
    ".zst": (
        rb"\x28\xb5\x2f\xfd",
        "compression.zstd" if version_info >= (3, 14) else "backports.zstd",
    ),
    ".lz4": (rb"\x04\x22\x4d\x18", "lz4.frame"),
}
_UTF16 = rb"(?s)(\xff\xfe|\xfe\xff).*\x00"


class Block(NamedTuple):
    line: int  # the number of its first line
    data: bytes  # every line ends with LF

    def lines(self) -> list[bytes]:
        return self.data.split(b"\n")[:-1]


def name_of(path: str) -> str:
    return "stdin" if path == "-" else path


def _arrivals(stream: io.BufferedReader) -> Iterator[bytes]:
    """What can be read at once, without waiting after the first byte."""
    while chunk := stream.read1(_BLOCK_BYTES):
        while len(chunk) < _BLOCK_BYTES and select.select([stream], [], [], 0)[0]:
            if not (more := stream.read1(_BLOCK_BYTES)):
                yield chunk
                return
            chunk += more
        yield chunk


def _inflated(name: str, library: str, stream: Any) -> Iterator[bytes]:
    try:
        with import_module(library).open(stream) as inner:
            while chunk := inner.read(_BLOCK_BYTES):
                yield chunk
    except Exception as error:  # each library has its own errors
        raise DataError(f"{name}: the compressed data is damaged or cut short ({error})") from None


def chunks(path: str) -> Iterator[bytes]:
    """The bytes of a file, or of standard input for `-`, decompressed if they are compressed."""
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as stream:
        size, head = os.fstat(stream.fileno()).st_size, stream.peek(16)
        libraries = [library for magic, library in COMPRESSIONS.values() if re.match(magic, head)]
        pieces = _inflated(name_of(path), libraries[0], stream) if libraries else _arrivals(stream)
        if not size or not stream.seekable():
            yield from pieces
            return
        with track(name_of(path), size) as advance:
            done = 0
            for piece in pieces:
                yield piece
                advance(stream.tell() - done)
                done = stream.tell()


def _recoded(name: str, pieces: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    first = next(pieces, b"")
    encoding = encoding or ("utf-16" if re.match(_UTF16, first) else None)
    if encoding is None:
        yield from chain([first], pieces)
        return
    try:
        yield from map(str.encode, codecs.iterdecode(chain([first], pieces), encoding, "replace"))
    except UnicodeError as error:
        raise DataError(f"{name}: cannot be read as {encoding} ({error})") from None


def _as_utf8(line: bytes) -> bytes:
    """Each line is decoded alone, so one odd byte never changes how another line is read."""
    from ftfy import guess_bytes

    # The newline keeps ftfy from taking a line's first bytes for a byte-order mark.
    text = guess_bytes(b"\n" + line)[0][1:].removeprefix("\ufeff")
    return utf8(text)


def utf8(text: str) -> bytes:
    """Text as it is compared, with accents composed."""
    return unicodedata.normalize("NFC", text).encode(errors="replace")


def _is_final(data: bytes) -> bool:
    """Whether bytes are already in the form in which text is compared, and need no decoding."""
    if data.isascii():
        return True
    text = data.decode(errors="replace")
    return "\ufffd" not in text and "\ufeff" not in text and unicodedata.is_normalized("NFC", text)


def _clean(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    if _is_final(data):
        return data
    return b"\n".join([line if _is_final(line) else _as_utf8(line) for line in data.split(b"\n")])


def cut_at(end: bytes, name: str, pieces: Iterator[bytes]) -> Iterator[Block]:
    """Regroup pieces so that each block ends with `end`."""
    held: list[bytes] = []
    line, held_bytes = 1, 0
    for piece in pieces:
        complete, found, rest = piece.rpartition(end)
        if found:
            data = b"".join([*held, complete, end])
            yield Block(line, data)
            line, held, held_bytes = line + data.count(end), [], 0
        held.append(rest)
        held_bytes += len(rest)
        if held_bytes > limits.RECORD_BYTES:
            raise DataError(
                f"{name}:{line}: longer than the limit of 256 MiB a record; try -i files"
            )
    if held_bytes:
        data = b"".join(held)
        old_mac = line == 1 and end == b"\n"  # a file with no LF at all may end its lines with CR
        yield Block(line, (data.replace(b"\r", end) if old_mac else data).removesuffix(end) + end)


def decoded(name: str, pieces: Iterator[bytes], encoding: str | None) -> Iterator[Block]:
    for line, data in cut_at(b"\n", name, _recoded(name, pieces, encoding)):
        yield Block(line, _clean(data))


def blocks(path: str, encoding: str | None) -> Iterator[Block]:
    return decoded(name_of(path), chunks(path), encoding)
