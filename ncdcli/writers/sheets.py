"""Writes the rows of a workbook as CSV that is safe to open in a spreadsheet again."""

import re
from collections.abc import Iterable

# What a spreadsheet would run. A negative number, percentage or duration is only a value.
_FORMULA = re.compile(rb"[=+@\t\r]|-(?!\.?\d[\d.:]*(?:[eE][-+]?\d+)?%?\Z)")
_NEEDS_QUOTES = re.compile(rb'[",\r\n]')  # before Python 3.13, `csv` would leave a lone CR bare


def _field(cell: bytes) -> bytes:
    if _FORMULA.match(cell):
        cell = b"'" + cell
    return b'"%s"' % cell.replace(b'"', b'""') if _NEEDS_QUOTES.search(cell) else cell


def as_csv(rows: Iterable[list[bytes]]) -> bytes:
    """A leading apostrophe keeps a text from being taken for a formula."""
    return b"".join(b",".join(map(_field, row)) + b"\n" for row in rows)
