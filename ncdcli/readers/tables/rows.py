"""From blocks of text to rows of cells: TSV, and CSV with commas, semicolons or bars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from ncdcli.core import limits
from ncdcli.core.errors import DataError
from ncdcli.readers.streams import Block

Row = list[bytes]

# TSV as a spreadsheet writes it: every quote is part of a quoted cell. A "cell" that holds a line
# break and then a tab is two rows, one with a stray opening quote and one with a closing quote.
_QUOTED_CELL = rb'"(?:[^"\n]++|"")*+(?:\n(?:[^"\t]++|"")*+)?(?:"|\Z)'
_QUOTED_TSV = re.compile(rb'(?:(?:%s|[^"\t\n]*+)(?:[\t\n]|\Z))*+' % _QUOTED_CELL)

_JUDGED_LINES, _JUDGED_LINE_BYTES = 100, 4096  # that decide the delimiter
_TAB_PREFERENCE = 1.6  # tabs seldom occur by chance, so two rows in three outweigh any commas
_NOT_SEPARATORS = bytes(byte for byte in range(256) if byte not in b"\t\n")


class Rows:
    """Rows of cells. If all are as wide, they may be one flat list, which is quicker to make."""

    def __init__(self, lines: Sequence[int], cells: list[Row]) -> None:
        self.lines = lines  # where each row starts
        self._cells = cells
        self._flat: list[bytes] = []
        widths = set(map(len, cells))
        self.width = widths.pop() if len(widths) == 1 else 0  # 0 if they differ

    @classmethod
    def of_plain_tsv(cls, block: Block) -> "Rows":
        separators = block.data.translate(None, _NOT_SEPARATORS)
        width = separators.index(b"\n") + 1
        count = separators.count(b"\n")
        lines = range(block.line, block.line + count)
        if width * count != len(separators) or separators != separators[:width] * count:
            return cls(lines, [line.split(b"\t") for line in block.lines()])
        rows = cls(lines, [])
        rows.width = width
        rows._flat = block.data.replace(b"\n", b"\t").split(b"\t")[:-1]
        return rows

    @classmethod
    def of_texts(cls, lines: Sequence[int], widths: list[int], texts: list[str]) -> "Rows":
        """From the cells of all the rows, end to end."""
        flat = list(map(str.encode, texts))
        if len(set(widths)) > 1 or not flat:
            ends = accumulate(widths, initial=0)
            return cls(lines, [flat[start:end] or [b""] for start, end in pairwise(ends)])
        rows = cls(lines, [])
        rows.width, rows._flat = widths[0], flat
        return rows

    @property
    def cells(self) -> list[Row]:
        if self._flat and not self._cells:
            self._cells = list(map(list, zip(*map(self.column, range(self.width)), strict=True)))
        return self._cells

    def column(self, at: int) -> list[bytes]:
        if self._flat and at < self.width:
            return self._flat[at :: self.width]
        return [row[at] if at < len(row) else b"" for row in self.cells]

    def without(self, dropped: set[int]) -> "Rows":
        if not dropped:
            return self
        kept = [at for at in range(len(self.lines)) if at not in dropped]
        return Rows([self.lines[at] for at in kept], [self.cells[at] for at in kept])


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool  # in a TSV quotes are text, unless a spreadsheet wrote it
    spaced: bool = False  # a space follows every delimiter, and is no part of the cell

    @classmethod
    def of(cls, data: bytes, usual: str, fixed: bool) -> "Dialect":
        """The dialect of a file's start. Unless `fixed`, the delimiter may not be the `usual`."""
        first_lines = data.split(b"\n", _JUDGED_LINES)[:-1]
        lines = [line[:_JUDGED_LINE_BYTES].decode(errors="replace") for line in first_lines]
        tsv = cls("\t", quoted=b'"' in data and bool(_QUOTED_TSV.fullmatch(data)))
        if fixed:
            return tsv
        with _long_fields():
            dialects = {"\t": tsv} | {
                mark: cls(mark, True, _is_spaced(lines, mark)) for mark in ";,|"
            }
            scores = {mark: dialects[mark]._evenness(lines) for mark in (usual, *dialects)}
        if usual == "\t":
            scores["\t"] *= _TAB_PREFERENCE
        best = max(scores, key=scores.__getitem__)
        return dialects[best if scores[best] > 0.5 else usual]

    def _evenness(self, lines: list[str]) -> float:
        """The share of rows that are cut into the commonest number of cells, two or more."""
        rows = csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar='"' if self.quoted else None,
            skipinitialspace=self.spaced,
        )
        widths = Counter(len(row) for row in rows if row)
        counts = [count for width, count in widths.items() if width > 1]
        even = sum(counts) if self.delimiter == "\t" else max(counts, default=0)  # texts hold tabs
        return even / max(widths.total(), 1)

    def describe(self) -> str:
        return (
            "tsv" if self.delimiter == "\t" else f"csv with {self.delimiter + ' ' * self.spaced!r}"
        )


def _is_spaced(lines: list[str], delimiter: str) -> bool:
    """Whether every row is written as `a, b, "c, d"`. The header may lack the spaces."""
    rows = [row for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1]
    second_cells = [row[1] for row in rows[1:] or rows]
    if not any(second_cells) or not all(re.match(r" (?! )|$", cell) for cell in second_cells):
        return False
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        return "end of data" in str(error)  # the sample ends inside a cell
    return True


@contextmanager
def _long_fields() -> Iterator[None]:
    """Raise the csv module's process-wide limit, only while we read."""
    before = csv.field_size_limit(limits.RECORD_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _quoted_rows(name: str, blocks: Iterator[Block], dialect: Dialect) -> Iterator[Rows]:
    arrived = 0  # lines

    def lines_of(block: Block) -> list[str]:
        nonlocal arrived
        lines = list(map(bytes.decode, io.BytesIO(block.data)))
        arrived += len(lines)
        return lines

    lines = chain.from_iterable(map(lines_of, blocks))
    reader = csv.reader(
        lines, delimiter=dialect.delimiter, skipinitialspace=dialect.spaced, strict=True
    )
    while True:
        starts, widths = [reader.line_num + 1], []
        texts: list[str] = []
        try:
            with _long_fields():
                for row in reader:
                    texts += row
                    widths.append(len(row))
                    starts.append(start := reader.line_num + 1)
                    if start > arrived:
                        break
        except csv.Error as error:
            raise DataError(
                f"{name}:{starts[-1]}: a quoted cell is not closed properly ({error}); "
                "double each quote inside it"
            ) from None
        if not widths:
            return
        yield Rows.of_texts(starts[:-1], widths, texts)


def split(name: str, blocks: Iterator[Block], dialect: Dialect) -> Iterator[Rows]:
    """Rows, a batch for each block."""
    return _quoted_rows(name, blocks, dialect) if dialect.quoted else map(Rows.of_plain_tsv, blocks)
