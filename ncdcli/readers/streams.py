"""From a path or a pipe to blocks of whole lines in UTF-8.

A block is whatever has arrived, up to a megabyte or so: one line from `tail -f`, or many from a
file. Nothing here waits for more input while it holds a complete line.
"""

import codecs
import fcntl
import io
import os
import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from ncdcli.core import limits, own_files
from ncdcli.core.errors import DataError
from ncdcli.core.kinds import is_binary
from ncdcli.core.progress import track
from ncdcli.core.stored_text import StoredText
from ncdcli.readers.decompression import COMPRESSIONS, SIGNATURE_BYTES, decompressed

JUDGED_LINES = 1000  # lines used to detect the format and header of a file that is loaded whole
_JUDGED_BYTES = 1 << 19  # or fewer lines, if they are long
_BLOCK_BYTES = 1 << 20  # enough work for all workers, and little to hold
_HEAD_BYTES = 1024  # every binary record format has a NUL or a control byte this early
# These begin zip and OLE files, whose first line does not say what they hold.
ARCHIVE_STARTS = b"PK\3\4", b"\xd0\xcf\x11\xe0"


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """Decode bytes that are not valid UTF-8 as Windows-1252.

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


def head_of(chunks: Iterator[bytes], nbytes: int) -> tuple[bytes, Iterator[bytes]]:
    """Peek at `nbytes` or more, or up to a line end. Return those and the unconsumed stream."""
    head = b""
    while len(head) < nbytes and (b"\n" not in head or head.startswith(ARCHIVE_STARTS)):
        if (more := next(chunks, None)) is None:
            break
        head += more
    return head, chain([head] if head else [], chunks)


def file_type(head: bytes) -> str | None:
    """The usual suffix of the binary format that begins with these bytes."""
    if b"\0" not in head[:_HEAD_BYTES] and not is_binary(head[:_HEAD_BYTES]):
        return None  # plain text could match a signature that is made of letters
    import filetype

    return filetype.guess_extension(head)


def without_compression(path: str) -> str:
    stem, suffix = os.path.splitext(path)
    return stem if suffix[1:].lower() in COMPRESSIONS else path


def compression_of(name: str, head: bytes) -> str | None:
    for kind, compression in COMPRESSIONS.items():
        if re.match(compression.start, head):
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
    """Yield a file's raw bytes, in the pieces that each read returns."""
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
    """Yield the chunks, decompressed if they are compressed."""
    head, chunks = head_of(chunks, SIGNATURE_BYTES)
    kind = compression_of(name, head)
    return decompressed(name, kind, chunks) if kind else chunks


def chunks(path: str) -> Iterator[bytes]:
    """The contents of a file, or of standard input for `-`."""
    with opened(path) as stream:
        yield from contents(name_of(path), arrivals(name_of(path), stream))


def begins_with(path: str, magic: bytes) -> bool:
    """Whether `path` is a regular file whose decompressed contents begin with `magic`."""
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
    """Encode text for comparison: as UTF-8, with accents composed (NFC)."""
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


class Binary(NamedTuple):
    """All of a file in a binary format."""

    name: str
    data: bytes
    stored: StoredText | None
    is_alone: bool  # it is the only input, so not part of a partitioned table


class Text:
    """The blocks of a file, whose first lines can be looked at before they are read."""

    def __init__(self, name: str, blocks: Iterator[Block], is_held: bool) -> None:
        self.name, self.is_held = name, is_held
        self._blocks, self._first = blocks, b""

    def start(self, count: int) -> bytes:
        """Peek at the first `count` lines. It waits for them, so timing changes no result."""
        end = 0
        while count and end < _JUDGED_BYTES:
            if end == len(self._first):
                if (block := next(self._blocks, None)) is None:
                    break
                self._first += block.data
            end = self._first.find(b"\n", end) + 1 or end
            count -= 1
        return self._first[:end]

    def __iter__(self) -> Iterator[Block]:
        nbytes = 0
        for block in chain([Block(1, self._first)] if self._first else [], self._blocks):
            nbytes += len(block.data)
            if self.is_held:
                limits.check_loaded(f"{self.name}:{block.line}", nbytes, records=block.line)
            yield block
