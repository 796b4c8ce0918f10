"""Records from one sheet of an Excel or OpenDocument workbook, through calamine."""

import io
from collections.abc import Iterator
from typing import Any

from ncdcli.core.errors import DataError, NcdError
from ncdcli.core.records import Records, find_column, plain_name
from ncdcli.readers.layout import Layout
from ncdcli.readers.objects import text_of
from ncdcli.readers.streams import utf8
from ncdcli.readers.tables.delimited import records_of
from ncdcli.readers.tables.rows import Rows


def _cell(value: Any) -> bytes:
    """As the sheet shows it: every number is stored as a float."""
    is_whole = isinstance(value, float) and value.is_integer()
    return utf8(text_of(int(value) if is_whole else value))


def _choose_sheet(name: str, workbook: Any, layout: Layout) -> Any:
    titles = workbook.sheet_names
    if layout.sheet:
        at = find_column(layout.sheet, list(map(plain_name, titles)), len(titles))
        if at is not None:
            return workbook.get_sheet_by_index(at)
        if len(titles) > 1 or not layout.shared:
            raise DataError(f"{name}: no sheet {layout.sheet!r}; there are {', '.join(titles)}")
    sheets = [workbook.get_sheet_by_name(title) for title in titles]
    filled = [sheet for sheet in sheets if sheet.height]
    if layout.labelled:  # a page of notes cannot be meant
        filled = [sheet for sheet in filled if sheet.width > 1 and sheet.height > 2] or filled
    if len(filled) > 1:
        there = ", ".join(sheet.name for sheet in filled)
        raise DataError(f"{name}: has the sheets {there}; name one with --sheet")
    return (filled or sheets)[0]


def read(name: str, data: bytes, layout: Layout) -> Iterator[Records]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ModuleNotFoundError:
        raise NcdError(
            f"{name}: is an Excel or OpenDocument workbook; save it as CSV, "
            'or install its reader: pip install ".[xlsx]"'
        ) from None
    try:
        sheet = _choose_sheet(name, CalamineWorkbook.from_filelike(io.BytesIO(data)), layout)
    except CalamineError as error:
        raise DataError(f"{name}: not a whole workbook ({error}); save it again") from None
    cells = [list(map(_cell, row)) for row in sheet.to_python()]
    first = sheet.start[0] + 1 if cells else 1
    if layout.stored:
        layout.stored.sheet = dict(enumerate(cells, first))
    batches = [Rows(range(first, first + len(cells)), cells)] if cells else []
    return records_of(name, iter(batches), layout, f"xlsx, sheet {sheet.name}")
