"""Records from one sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator

from ncdcli.core.records import Records
from ncdcli.readers.layout import Layout
from ncdcli.readers.tables.delimited import records_of
from ncdcli.readers.tables.rows import Rows
from ncdcli.readers.workbooks import sheet_of


def _without_strays(cells: list[list[bytes]]) -> list[list[bytes]]:
    """A column on the right with one cell, and none in the first row, is no part of the table."""
    width = len(cells[0])
    while not cells[0][width - 1] and sum(bool(row[width - 1]) for row in cells) <= 1:
        width -= 1
    return cells if width == len(cells[0]) else [row[:width] for row in cells]


def read(name: str, data: bytes, layout: Layout) -> Iterator[Records]:
    sheet = sheet_of(name, data, layout.sheet, layout.shared)
    if layout.stored:
        layout.stored.sheet = dict(zip(sheet.lines, sheet.cells, strict=True))
    batches = [Rows(sheet.lines, _without_strays(sheet.cells))] if sheet.cells else []
    return records_of(name, iter(batches), layout, f"xlsx, sheet {sheet.title}")
