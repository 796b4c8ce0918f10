"""From blocks of text to rows of cells: TSV, and CSV with commas, semicolons or bars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain, pairwise
from typing import Any

from ncdcli.core import limits
from ncdcli.core.errors import DataError
from ncdcli.readers.streams import Block
from ncdcli.readers.tables.table import Table

Row = list[bytes]

# Rows of TSV as a spreadsheet writes them: every quote is part of a quoted cell. A "cell" that
# holds a line break and a tab is two rows, one with a stray opening quote and one with a closing.
_CELL = rb'(?:"(?:[^"\n]++|"")*+"|"(?:[^"\t]++|"")*+"|[^"\t\n]*+)'
_QUOTED_ROWS = re.compile(rb"(?:(?:%s\t)*+%s\n)*+" % (_CELL, _CELL))
_UNFINISHED_ROW = re.compile(rb'(?:%s\t)*+"(?:[^"\t]++|"")*+' % _CELL)

_JUDGED_LINES, _JUDGED_LINE_BYTES = 100, 4096  # how much is used to detect the delimiter
_NOT_SEPARATORS = bytes(byte for byte in range(256) if byte not in b"\t\n")


def is_blank(row: Sequence[bytes]) -> bool:
    return not any(map(bytes.strip, row))


class Rows(Table):
    """Rows of cells. Rows of equal width may be held as one flat list, which is quicker to make."""

    def __init__(self, lines: Sequence[int], cells: list[Row], flat: Row | None = None) -> None:
        self.lines, self._cells, self._flat = lines, cells, flat
        widths = {len(flat) // len(lines)} if flat else set(map(len, cells))
        self.even_width = widths.pop() if len(widths) == 1 else 0  # 0 if they differ

    @classmethod
    def of_plain_tsv(cls, block: Block) -> "Rows":
        separators = block.data.translate(None, _NOT_SEPARATORS)
        width = separators.index(b"\n") + 1
        count = separators.count(b"\n")
        lines = range(block.line, block.line + count)
        if width * count != len(separators) or separators != separators[:width] * count:
            return cls(lines, [line.split(b"\t") for line in block.lines()])
        return cls(lines, [], block.data.replace(b"\n", b"\t").split(b"\t")[:-1])

    @classmethod
    def of_texts(cls, lines: Sequence[int], widths: list[int], texts: list[str]) -> "Rows":
        """Build from all the rows' cells in one flat list, and each row's width."""
        flat = list(map(str.encode, texts))
        if len(set(widths)) == 1 and flat:
            return cls(lines, [], flat)
        ends = accumulate(widths, initial=0)
        return cls(lines, [flat[start:end] or [b""] for start, end in pairwise(ends)])

    @property
    def cells(self) -> list[Row]:
        if self._flat and not self._cells:
            self._cells = list(map(list, self.rows(range(self.even_width))))
        return self._cells

    def column(self, at: int) -> list[bytes]:
        if self._flat and at < self.even_width:
            return self._flat[at :: self.even_width]
        return [row[at] if at < len(row) else b"" for row in self.cells]

    def compacted(self) -> "Rows":
        """Let equal cells be one object. A label and a text have too few cells to repay that."""
        if self._flat and self.even_width > 2:
            shared: dict[bytes, bytes] = {}
            self._flat = list(map(shared.setdefault, self._flat, self._flat))
        return self

    def _as_wide_as(self, width: int, row: list[str]) -> list[str]:
        """Pad a short row. What a long one has left over is part of its last cell."""
        if len(row) <= width:
            return row + [""] * (width - len(row))
        last = self.delimiter.join(row[width - 1 :]).rstrip(self.delimiter)
        return [*row[: width - 1], last]

    def originals(self) -> list[Any]:
        cells = (list(map(bytes.decode, row)) for row in self.cells)
        width = len(self.heading.names) if self.heading else 0
        if width and self.even_width != width:
            cells = (self._as_wide_as(width, row) for row in cells)
        if not width or len(set(self.header)) < width:
            return list(cells)
        return [dict(zip(self.header, row, strict=True)) for row in cells]

    def without(self, dropped: set[int]) -> "Rows":
        if not dropped:
            return self
        kept = [at for at in range(len(self.lines)) if at not in dropped]
        return Rows([self.lines[at] for at in kept], [self.cells[at] for at in kept])


@contextmanager
def _long_fields() -> Iterator[None]:
    """Raise the csv module's process-wide limit, only while we read."""
    before = csv.field_size_limit(limits.RECORD_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    spaced = len(delimiter) > 1
    return csv.reader(lines, delimiter=delimiter[0], skipinitialspace=spaced, strict=strict)


def _first_lines(start: bytes) -> list[str]:
    lines = start.split(b"\n", _JUDGED_LINES)[:-1]
    return [line[:_JUDGED_LINE_BYTES].decode(errors="replace") for line in lines if line]


def spelt(start: bytes, mark: str) -> str:
    """Return `mark`, plus a space if every data row looks like `a, b, "c, d"`."""
    lines = _first_lines(start)
    with _long_fields():
        rows = [row for row in _reader(lines, mark) if len(row) > 1 and mark != "\t"]
        second_cells = [row[1] for row in rows[1:] or rows]
        if not any(second_cells) or not all(re.match(r" (?! )|$", cell) for cell in second_cells):
            return mark
        try:
            list(_reader(lines, f"{mark} ", strict=True))
        except csv.Error as error:
            if "end of data" not in str(error):  # that error only means the sample ends in a cell
                return mark
    return f"{mark} "


def delimiter_of(start: bytes, usual: str) -> str:
    """Return the delimiter that gives most rows, and over half, the same number of cells."""
    lines = _first_lines(start)
    # Tabs seldom occur by chance, and texts hold further tabs and stray quotes.
    shares = {"\t": sum("\t" in line for line in lines) / max(len(lines), 1)}
    if usual == "\t" and shares["\t"] > 0.5:
        return usual
    # On a tie the usual delimiter wins, unless a space follows it, as in prose.
    order = sorted((spelt(start, mark) for mark in dict.fromkeys(usual + "\t;,|")), key=len)
    for delimiter in set(order) - {"\t"}:
        with _long_fields():
            widths = Counter(map(len, _reader(lines, delimiter)))
        even = max((count for width, count in widths.items() if width > 1), default=0)
        shares[delimiter] = even / max(widths.total(), 1)
    best = max(order, key=shares.__getitem__)
    return best if shares[best] > 0.5 else spelt(start, usual)


def _quoted_rows(
    name: str, blocks: Iterable[Block], delimiter: str, strict: bool
) -> Iterator[Rows]:
    """Parse rows with the csv module. Line numbers start from that of the first block."""
    first = arrived = 0

    def lines_of(block: Block) -> list[str]:
        nonlocal first, arrived
        lines = list(map(bytes.decode, io.BytesIO(block.data)))
        first, arrived = first or block.line, arrived + len(lines)
        return lines

    reader = _reader(chain.from_iterable(map(lines_of, blocks)), delimiter, strict)
    while True:
        starts, widths = [reader.line_num], []
        texts: list[str] = []
        try:
            with _long_fields():
                for row in reader:
                    texts += row
                    widths.append(len(row))
                    starts.append(done := reader.line_num)
                    if done == arrived:
                        break
        except csv.Error as error:
            raise DataError(
                f"{name}:{first + starts[-1]}: a quoted cell is not closed properly ({error}); "
                "double each quote inside it"
            ) from None
        if not widths:
            return
        is_unbroken = starts[-1] - starts[0] == len(widths)
        lines = range(first + starts[0], first + starts[-1])
        numbers = lines if is_unbroken else [first + x for x in starts[:-1]]
        yield Rows.of_texts(numbers, widths, texts)


def _tsv_rows(name: str, blocks: Iterator[Block]) -> Iterator[Rows]:
    """Parse TSV with spreadsheet quoting until a quote breaks it. Later quotes are plain text."""
    rest = Block(1, b"")
    for block in blocks:
        if not rest.data and b'"' not in block.data:
            yield Rows.of_plain_tsv(block)
            continue
        line, data = Block(rest.line, rest.data + block.data) if rest.data else block
        rows = _QUOTED_ROWS.match(data)
        good = rows[0] if rows else b""
        yield from _quoted_rows(name, [Block(line, good)], "\t", strict=True)
        rest = Block(line + good.count(b"\n"), data[len(good) :])
        is_open = len(rest.data) < limits.RECORD_BYTES and _UNFINISHED_ROW.fullmatch(rest.data)
        if rest.data and not is_open:
            break
    yield from map(Rows.of_plain_tsv, chain([rest] if rest.data else [], blocks))


def split(name: str, blocks: Iterator[Block], delimiter: str) -> Iterator[Rows]:
    """Yield batches of rows as soon as they arrive."""
    if delimiter == "\t":
        return _tsv_rows(name, blocks)
    return _quoted_rows(name, blocks, delimiter, strict=True)


def first_rows(start: bytes, delimiter: str) -> list[Row]:
    """The rows of a file's first lines, of which the last may be cut short."""
    blocks = iter([Block(1, start)] if start else [])
    if delimiter == "\t":
        parts = _tsv_rows("", blocks)
    else:
        parts = _quoted_rows("", blocks, delimiter, strict=False)
    return [row for part in parts for row in part.cells]
