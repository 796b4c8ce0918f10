"""Rows as CSV that is safe to open in a spreadsheet: commas, UTF-8, and quotes where needed."""

import re
from collections.abc import Iterable, Sequence

from ncdcli.writers.rows import CellColumns, InputCells, as_texts, encoded, printable

# What a spreadsheet would run. A negative number, percentage or duration is only a value.
_FORMULA = re.compile(r"[=+@\t\r]|-(?!\.?\d[\d.:]*(?:[eE][-+]?\d+)?%?\Z)")
_LINE_LIKE_FORMULA = re.compile(r"\n[-=+@\t\r]")


def defused(texts: Sequence[str]) -> Sequence[str]:
    """A leading apostrophe keeps a text from being taken for a formula."""
    if not _LINE_LIKE_FORMULA.search("\n".join(["", *texts])):  # one search clears most columns
        return texts
    return ["'" + text if _FORMULA.match(text) else text for text in texts]


def _needs_quotes(text: str) -> bool:
    return "," in text or '"' in text or "\n" in text or "\r" in text


def fields(texts: Sequence[str], terminal: bool = False) -> Sequence[str]:
    """Quote the texts that need it. Before Python 3.13, `csv` would leave a lone CR bare."""
    texts = list(map(printable, texts)) if terminal else texts
    if not _needs_quotes("".join(texts)):
        return texts
    return ['"' + x.replace('"', '""') + '"' if _needs_quotes(x) else x for x in texts]


def _lines(rows: Iterable[Sequence[str]]) -> bytes:
    """A row of one empty cell is quoted, since most readers pass over an empty line."""
    return encoded("\n".join([*(line or '""' for line in map(",".join, rows)), ""]))


def csv_lines(names: Sequence[str], columns: CellColumns, terminal: bool) -> bytes:
    texts = (
        column if isinstance(column, InputCells) else defused(as_texts(name, column))
        for name, column in zip(names, columns, strict=True)
    )
    return _lines(zip(*(fields(column, terminal) for column in texts), strict=True))


def as_csv(rows: Iterable[list[bytes]]) -> bytes:
    """The rows of a workbook."""
    return _lines(fields(defused(list(map(bytes.decode, row)))) for row in rows)
