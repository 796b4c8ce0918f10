"""From blocks of text to rows of cells: TSV, and CSV with commas or semicolons."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

from ncdcli import limits
from ncdcli.errors import DataError
from ncdcli.records.streams import Block

Row = list[bytes]

# TSV as a spreadsheet writes it: every quote is part of a quoted cell. A "cell" that holds a line
# break and then a tab is two rows, one with a stray opening quote and one with a closing quote.
_QUOTED_CELL = rb'"(?:[^"\n]++|"")*+(?:\n(?:[^"\t]++|"")*+)?(?:"|\Z)'
_QUOTED_TSV = re.compile(rb'(?:(?:%s|[^"\t\n]*+)(?:[\t\n]|\Z))*+' % _QUOTED_CELL)


_NOT_SEPARATORS = bytes(byte for byte in range(256) if byte not in b"\t\n")


class Rows:
    """Rows of cells. If all are as wide, they may be one flat list, which is quicker to make."""

    def __init__(self, lines: Sequence[int], cells: list[Row]) -> None:
        self.lines = lines  # where each row starts
        self._cells, self._flat = cells, list[bytes]()
        widths = set(map(len, cells))
        self.width = widths.pop() if len(widths) == 1 else 0  # 0 if they differ

    @classmethod
    def of_plain_tsv(cls, block: Block) -> "Rows":
        separators = block.data.translate(None, _NOT_SEPARATORS)
        width, count = separators.index(b"\n") + 1, separators.count(b"\n")
        lines = range(block.line, block.line + count)
        if width * count != len(separators) or separators != separators[:width] * count:
            return cls(lines, [line.split(b"\t") for line in block.lines()])
        rows = cls(lines, [])
        rows.width, rows._flat = width, block.data.replace(b"\n", b"\t").split(b"\t")[:-1]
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


def choose_delimiter(data: bytes, usual: str) -> str:
    """The delimiter that cuts the first lines most evenly into two or more cells."""
    lines = [line[:4096].decode(errors="replace") for line in data[: 1 << 18].splitlines()[:200]]

    def evenness(delimiter: str) -> float:
        raw = delimiter == "\t" and not _QUOTED_TSV.fullmatch(data[: 1 << 18])
        rows = csv.reader(lines, delimiter=delimiter, quotechar=None if raw else '"')
        widths = Counter(len(row) for row in islice(rows, 100) if row)
        total = max(widths.total(), 1)
        if delimiter == "\t":  # a text may hold tabs too, and they seldom occur by chance
            return (1 - widths[1] / total) * (1.6 if usual == "\t" else 1)
        return max((count for width, count in widths.items() if width > 1), default=0) / total

    with _long_fields():
        scores = {delimiter: evenness(delimiter) for delimiter in (usual, "\t", ";", ",")}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0.5 else usual


@contextmanager
def _long_fields() -> Iterator[None]:
    """Raise the csv module's process-wide limit, only while we read."""
    before = csv.field_size_limit(limits.RECORD_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _quoted_rows(name: str, blocks: Iterator[Block], delimiter: str) -> Iterator[Rows]:
    waiting: deque[str] = deque()

    def lines() -> Iterator[str]:
        for block in blocks:
            waiting.extend([line + "\n" for line in block.data.decode().split("\n")[:-1]])
            while waiting:
                yield waiting.popleft()

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        starts, cells, start = [], [], reader.line_num + 1
        try:
            with _long_fields():
                for row in reader:
                    starts.append(start)
                    cells.append([cell.encode() for cell in row] or [b""])
                    start = reader.line_num + 1
                    if not waiting:
                        break
        except csv.Error as error:
            raise DataError(
                f"{name}:{start}: a quoted cell is not closed properly ({error}); "
                "double each quote inside it"
            ) from None
        if not cells:
            return
        yield Rows(starts, cells)


def split(name: str, first: Block, rest: Iterator[Block], delimiter: str) -> Iterator[Rows]:
    """Rows, a batch for each block. Quotes in a TSV are text, unless a spreadsheet wrote it."""
    blocks = chain([first], rest)
    if delimiter != "\t" or (b'"' in first.data and _QUOTED_TSV.fullmatch(first.data)):
        yield from _quoted_rows(name, blocks, delimiter)
        return
    yield from map(Rows.of_plain_tsv, blocks)
