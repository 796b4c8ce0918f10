"""From a path or a pipe to blocks of whole lines in UTF-8.

A block is whatever has arrived, up to a megabyte or so: one line from `tail -f`, or many from a
file. Nothing here waits for more input while it holds a complete line.
"""

import codecs
import fcntl
import io
import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from ncdcli.core import limits, own_files
from ncdcli.core.errors import DataError
from ncdcli.core.kinds import is_binary
from ncdcli.core.progress import track
from ncdcli.readers.decompression import COMPRESSIONS, decompressed

Piece = TypeVar("Piece")

_BLOCK_BYTES = 1 << 20  # enough work for all workers, and little to hold
_SIGNATURE_BYTES = 8192  # as many as filetype would look at


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """What a byte means that is not valid UTF-8.

    No library reads both a Windows-1252 file and a UTF-8 line that was cut inside a character:
    those that guess an encoding garble the whole of that line.
    """
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


_AS_WINDOWS_1252 = "ncd-windows-1252"
codecs.register_error(_AS_WINDOWS_1252, _as_windows_1252)


class Block(NamedTuple):
    line: int  # the number of its first line
    data: bytes  # every line ends with LF

    def lines(self) -> list[bytes]:
        return self.data.split(b"\n")[:-1]


def name_of(path: str) -> str:
    return "stdin" if path == "-" else path


def peeked(pieces: Iterator[Piece], nothing: Piece) -> tuple[Piece, Iterator[Piece]]:
    """The first piece, and all the pieces still."""
    first = next(pieces, nothing)
    return first, pieces if first is nothing else chain([first], pieces)


@cache
def _matchers(suffixes: tuple[str, ...]) -> list[Any]:
    import filetype

    return [kind for kind in filetype.types if not suffixes or kind.extension in suffixes]


def file_type(head: bytes, among: tuple[str, ...] = ()) -> str | None:
    """The usual suffix of the binary format that begins with these bytes."""
    if head[:1024].isascii() and b"\0" not in head[:1024]:
        return None  # text may begin with any signature that is made of letters
    start = head[:_SIGNATURE_BYTES]
    return next((kind.extension for kind in _matchers(among) if kind.match(start)), None)


def compression_of(name: str, head: bytes) -> str | None:
    if kind := file_type(head, among=tuple(COMPRESSIONS)):
        return kind
    suffix = os.path.splitext(name)[1][1:].lower()
    if suffix in (*COMPRESSIONS, "lzma") and is_binary(head):
        raise DataError(
            f"{name}: is damaged, or in an old .{suffix} format; decompress it, or add --bytes"
        )
    return None


@contextmanager
def opened(path: str) -> Iterator[io.FileIO]:
    """A file, or standard input for `-`. Every input is opened here."""
    with io.FileIO(0 if path == "-" else path, closefd=path != "-") as stream:
        own_files.check_input(name_of(path), os.fstat(stream.fileno()))
        yield stream


def arrivals(name: str, stream: io.FileIO) -> Iterator[bytes]:
    """The bytes as they are stored, in the pieces that one read gives."""
    status = os.fstat(stream.fileno())
    chunks = iter(partial(os.read, stream.fileno(), _BLOCK_BYTES), b"")
    if stat.S_ISREG(status.st_mode):
        with track(name, status.st_size) as advance:
            for chunk in chunks:
                yield chunk
                advance(len(chunk))
        return
    with suppress(AttributeError, OSError):  # a wider pipe gives larger batches, where Linux allows
        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, _BLOCK_BYTES)
    yield from chunks


def contents(name: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, decompressed if they are compressed."""
    head, chunks = peeked(chunks, b"")
    kind = compression_of(name, head)
    return decompressed(name, kind, chunks) if kind else chunks


def chunks(path: str) -> Iterator[bytes]:
    """The contents of a file, or of standard input for `-`."""
    with opened(path) as stream:
        yield from contents(name_of(path), arrivals(name_of(path), stream))


def begins_with(path: str, magic: bytes) -> bool:
    """Whether a regular file's contents do."""
    return os.path.isfile(path) and next(chunks(path), b"").startswith(magic)


def decoded(name: str, chunks: Iterable[bytes], encoding: str | None) -> Iterator[str]:
    """Text in the given encoding, or else in that of its byte-order mark, or else in UTF-8."""
    import webencodings

    try:
        if encoding:
            yield from codecs.iterdecode(chunks, encoding, "replace")
        else:
            yield from webencodings.iter_decode(chunks, "utf-8", _AS_WINDOWS_1252)[0]
    except UnicodeError as error:
        raise DataError(f"{name}: cannot be read as {encoding} ({error})") from None


def utf8(text: str) -> bytes:
    """Text as it is compared, with accents composed."""
    if text.isascii():
        return text.encode()
    return unicodedata.normalize("NFC", text).encode(errors="replace")


def cut_at(end: str, name: str, texts: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Regroup pieces of text so that each ends with `end`, and give its first line's number."""
    held: list[str] = []
    line, held_length = 1, 0
    for text in texts:
        complete, found, rest = text.rpartition(end)
        if found:
            yield line, "".join([*held, complete, end])
            line, held, held_length = line + text.count(end), [], 0
        held.append(rest)
        held_length += len(rest)
        if held_length > limits.RECORD_BYTES:
            raise DataError(
                f"{name}:{line}: longer than the limit of 256 MiB a record; try -i files"
            )
    if held_length:
        yield line, "".join([*held, end])


def blocks_of(name: str, chunks: Iterable[bytes], encoding: str | None) -> Iterator[Block]:
    """Whole lines, whether they end with LF, CRLF or CR."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)

    def texts() -> Iterator[str]:
        yield from map(newlines.decode, decoded(name, chunks, encoding))
        yield newlines.decode("", final=True)

    for line, text in cut_at("\n", name, texts()):
        # Files that were joined with cat have a byte-order mark each.
        yield Block(line, utf8(text.removeprefix("\ufeff").replace("\n\ufeff", "\n")))


def blocks(path: str, encoding: str | None) -> Iterator[Block]:
    return blocks_of(name_of(path), chunks(path), encoding)


def joined(first: Block, blocks: Iterator[Block], nbytes: int = 0, lines: int = 0) -> Block:
    """A block made at least this long from those that follow it, or as long as there are."""
    while len(first.data) < nbytes or first.data.count(b"\n") < lines:
        if not (more := next(blocks, None)):
            break
        first = Block(first.line, first.data + more.data)
    return first
