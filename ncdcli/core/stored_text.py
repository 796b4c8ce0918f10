"""Keeps the raw bytes of a record file, so that a filter can write records out unchanged."""

import codecs
from collections.abc import Iterable, Iterator

from ncdcli.core.headings import SheetCell

_MARKS = {
    codecs.BOM_UTF8: None,
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CHUNKS_AT_ONCE = 4  # split into lines at a time: small, but enough to hold a byte-order mark


class StoredText:
    """Buffers a file's bytes. Lines count from 1 and end with LF, CRLF or CR, as in the readers.

    In UTF-16 and UTF-32 those bytes also occur within characters, so such text is held as UTF-8,
    and `as_stored` converts it back. Text in other encodings is held unchanged.
    """

    def __init__(self, encoding: str | None) -> None:
        self.format = ""
        self.byte_order_mark = b""
        self.header = b""  # what comes before the first record, once a writer has taken it
        self.next_line = 1
        self.sheet: dict[int, list[bytes]] = {}  # for a workbook: the cells on each line
        self.typed_cells: dict[tuple[int, int], SheetCell] = {}  # of those, by line and column
        self.partition: dict[str, str | None] = {}  # for Parquet: the columns given by its path
        self._wide = encoding if encoding and encoding.startswith(("utf-16", "utf-32")) else None
        self._decoder: codecs.IncrementalDecoder | None = None
        self._chunks: list[bytes] = []
        self._lines: list[bytes] = []  # split already, and not yet taken
        self._has_begun = False

    def recorded(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._chunks.append(chunk)
            yield chunk

    def take_bytes(self, chunks: int | None = None) -> bytes:
        """Remove and return the first `chunks` buffered chunks, or all of them."""
        data = b"".join(self._chunks[:chunks])
        del self._chunks[:chunks]
        return data

    def _without_mark(self, data: bytes) -> bytes:
        self._has_begun = True
        self.byte_order_mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        self._wide = _MARKS.get(self.byte_order_mark) or self._wide
        if self._wide:
            self._wide += "-le" if self._wide in ("utf-16", "utf-32") else ""
            self._decoder = codecs.getincrementaldecoder(self._wide)("surrogatepass")
        return data[len(self.byte_order_mark) :]

    def take_text(self, chunks: int | None = None) -> bytes:
        """Like `take_bytes`, but drop the byte-order mark and recode UTF-16/32 as UTF-8."""
        data = self.take_bytes(chunks)
        if not self._has_begun:
            data = self._without_mark(data)
        return self._decoder.decode(data).encode(errors="surrogatepass") if self._decoder else data

    def take_lines(self, stop: int | None) -> list[bytes]:
        """Take lines with their ends: all, or those before `stop`, a line already read."""
        count = None if stop is None else stop - self.next_line
        while self._chunks and (count is None or count >= len(self._lines)):
            unfinished = self._lines.pop() if self._lines else b""
            text = unfinished + self.take_text(chunks=_CHUNKS_AT_ONCE)
            self._lines += text.splitlines(keepends=True)
        lines = self._lines[:count]
        del self._lines[:count]
        self.next_line += len(lines)
        return lines

    def is_like(self, other: "StoredText") -> bool:
        """Whether the records of both files can be written to one file."""
        own, others = (
            (text.format, text._wide, text.header.replace(b'"', b"").strip().lower())
            for text in (self, other)
        )
        return own == others

    def as_stored(self, data: bytes) -> bytes:
        if not self._wide:
            return data
        return data.decode(errors="surrogatepass").encode(self._wide, "surrogatepass")
