"""Rows as an Excel workbook, through XlsxWriter. Text is stored as text, and never as a formula."""

import io
import math
import re
import tempfile
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_rowcol_to_cell

from ncdcli.core.errors import DataError
from ncdcli.core.headings import SheetCell
from ncdcli.writers.rows import ABSENT, CellColumns, cell_text, plain_cells

# Excel's own limits.
_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CHARACTERS = 32_767  # in a cell, counted in UTF-16
_MAX_DIGITS = 15  # of a number; it shows the rest as zeros
_FIRST_DAY = date(1900, 3, 1)  # it has no days before 1900, and takes that year for a leap year

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_CREATED = datetime(2000, 1, 1)  # fixed, so that the same rows give the same bytes
_MIN_WIDTH, _MAX_WIDTH = 10, 60  # of a column, in characters: Excel's usual, and half a screen
_MEASURED_ROWS = 100  # for those widths: a few screens


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


def _refusal(what: str) -> DataError:
    return DataError(f"{what}; write CSV or Parquet instead")


def _check_size(rows: int, columns: int) -> None:
    if rows > _MAX_ROWS:
        raise _refusal(f"a workbook holds at most {_MAX_ROWS:,} rows, and this output has more")
    if columns > _MAX_COLUMNS:
        raise _refusal(f"a workbook holds at most {_MAX_COLUMNS:,} columns, not {columns:,}")


def _check_text(row: int, column: int, text: str) -> None:
    if found := _NOT_IN_XML.search(text):
        fault = f"the character U+{ord(found[0]):04X}"
    elif len(text.encode("utf-16-le")) // 2 > _MAX_CHARACTERS:
        fault = f"over {_MAX_CHARACTERS:,} characters"
    else:
        return
    cell = xl_rowcol_to_cell(row, column)
    raise _refusal(f"cell {cell} of the output has {fault}, which a workbook cannot hold")


def _fits(value: Any) -> bool:
    """Whether Excel has a type that holds this number or time without loss."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _MAX_DIGITS
    if isinstance(value, date) and value.toordinal() < _FIRST_DAY.toordinal():
        return False
    if isinstance(value, timedelta):
        return value >= timedelta(0) and value.microseconds % 1000 == 0
    return type(value) in _TIME_FORMATS and getattr(value, "microsecond", 0) % 1000 == 0


class _Page:
    def __init__(self, book: Any) -> None:
        self._sheet = book.add_worksheet()
        self._style = cache(lambda code: book.add_format({"num_format": code}) if code else None)

    def fit_columns(self, rows: Sequence[Sequence[Any]]) -> None:
        """A date in too narrow a column would show as ####."""
        for at, cells in enumerate(zip(*rows, strict=False)):
            values = (cell.value if isinstance(cell, SheetCell) else cell for cell in cells)
            longest = max(len(cell_text(value)) for value in values)
            self._sheet.set_column(at, at, min(max(longest + 2, _MIN_WIDTH), _MAX_WIDTH))

    def _write_text(self, row: int, column: int, text: str) -> None:
        _check_text(row, column, text)
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for XML
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        elif text:
            self._sheet.write_string(row, column, text)

    def write(self, row: int, column: int, cell: Any) -> None:
        was_stored = isinstance(cell, SheetCell)
        value, code = (cell.stored, cell.number_format) if was_stored else (cell, 0)
        if isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif isinstance(value, str) or not (was_stored or _fits(value)):
            self._write_text(row, column, cell_text(value))
        elif type(value) in _TIME_FORMATS:
            style = self._style(code or _TIME_FORMATS[type(value)])
            self._sheet.write_datetime(row, column, value, style)
        else:
            self._sheet.write_number(row, column, _AllDigits(value), self._style(code))


def write_sheet(stream: BinaryIO, rows: Sequence[Sequence[Any]]) -> None:
    """Write a workbook of one sheet."""
    _check_size(len(rows), max(map(len, rows), default=0))
    out = io.BytesIO()  # a zip file is written with seeks
    with tempfile.TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(out, options)
        book.set_properties({"created": _CREATED})
        page = _Page(book)
        page.fit_columns(rows[:_MEASURED_ROWS])
        try:
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if cell is not None and cell is not ABSENT:
                        page.write(row, column, cell)
        finally:
            _close(book)
    stream.write(out.getbuffer())


def _close(book: Any) -> None:
    try:
        book.close()
    except FileCreateError as error:  # it wraps an OSError, such as that of a full disk
        raise error.args[0] from None


def write_workbook(stream: BinaryIO, names: Sequence[str], batches: Iterable[CellColumns]) -> None:
    rows: list[Sequence[Any]] = [names]
    for batch in batches:
        rows += zip(*map(plain_cells, batch), strict=True)
        _check_size(len(rows), len(names))
    write_sheet(stream, rows)
