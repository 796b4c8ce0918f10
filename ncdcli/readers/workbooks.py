"""The cells of one sheet of an Excel or OpenDocument workbook, through calamine.

calamine ignores number formats and formulas, holds each number as a float, and fills in the whole
rectangle around a sheet's cells. So an .xlsx is edited first, in memory: cells that would lose
something become text, and the empty rows and columns before a far cell are closed up.
"""

import html
import io
import re
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from decimal import Decimal
from functools import lru_cache, reduce
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ncdcli.core.errors import DataError, MissingLibrary, warn
from ncdcli.core.headings import Heading, SheetCell
from ncdcli.core.schema import find_column, plain_name
from ncdcli.readers.streams import utf8

_MIN_XML_PER_CELL = 8  # bytes; a filled cell takes about 30, so below this most cells are empty
_EXACT_BELOW = 2**53  # a float holds every whole number up to here
_BUILT_IN_FORMATS: dict[str | int, str] = {9: "0%", 10: "0.00%"}  # no other pads or scales
_FORMAT_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*]?.')
_POSITION = re.compile(rb"""(<(?:\w+:)?(?:c|row)\s[^>]*?\br=["'])([A-Z]*)(\d+)""")
_LOSSY_CELL = rb"""(?x) <~c\b  # each ~ stands for the sheet's namespace prefix
    (?= [^>]*\ss=["'](?:%s)["']  # a style with a mask
      | [^>]*+>\s*+<~v>-?\d{16,}<  # more digits than a float is sure to hold
      | [^>]*+>\s*+<~f\b[^<]*+ (?:</~f>\s*+)?+ (?!<~v>[^<]) )  # a formula with no result
    (?P<attributes>[^>/]*+)> \s*+
    (?: <~f\b[^>]*+> (?P<formula>[^<]*+) (?:</~f>)? \s*+ )?
    (?: <~v\b[^>]*+> \s*+ (?P<value>[^<]++)? (?:</~v>)? \s*+ )?
    </~c>"""
_STYLED_NUMBER = re.compile(  # Any order of attributes will do. A number's type is n, or unstated.
    rb"""(?x) <(?:\w+:)?c (?=[^>]*\sr=["'](?P<letters>[A-Z]+)(?P<line>\d+))
    (?=[^>]*\ss=["'](?P<style>\d+)) (?![^>]*\st=["'][^n]) \s[^>/]*+> \s*+
    (?: <(?:\w+:)?f\b[^<]*+ (?:</(?:\w+:)?f>\s*+)?+ )? <(?:\w+:)?v> \s*+ (?P<value>[^<]++)"""
)
_BAD_ZIP = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError
_BAD_XML = ElementTree.ParseError, ArithmeticError, LookupError, ValueError


class Sheet(NamedTuple):
    title: str
    lines: list[int]  # the numbers, from 1, of the rows that are not empty
    cells: list[list[bytes]]  # every row is as wide as the others
    typed: dict[tuple[int, int], SheetCell]  # if asked for, those that are not text, by position


class SheetHeading(Heading):
    def __init__(self, names: Sequence[str], typed: dict[tuple[int, int], SheetCell]) -> None:
        super().__init__(names)
        self._typed = typed

    def typed(self, at: int, lines: Sequence[int], cells: Sequence[Any]) -> Sequence[Any]:
        pairs = zip(lines, cells, strict=True)
        return [self._typed.get((line, at), cell or None) for line, cell in pairs]


@dataclass
class _Edits:
    """The edits made to a sheet's XML, so that positions can be mapped back."""

    rows: Sequence[int] = range(1 << 32)  # each row's original index, from 0
    columns: Sequence[int] = range(1 << 32)
    formulas: int = 0  # how many formulas had no stored result
    keeps_types: bool = False
    # If so, the stored digits and the format of each number that has one, by line and column.
    formatted: dict[tuple[int, int], tuple[bytes, str | int]] = field(default_factory=dict)


def _mask(code: str) -> tuple[str, ...]:
    """The tokens of a number format, if it shows a percentage or leading zeros."""
    tokens = [*_FORMAT_TOKEN.findall(code), ";"]
    tokens = [token for token in tokens[: tokens.index(";")] if token[0] not in "[_*,"]
    is_padded = tokens[: [*tokens, "."].index(".")].count("0") > 1
    is_other_kind = any(token.lower() in "ymdhse?" for token in tokens)  # date, exponent, fraction
    return tuple(tokens) if (is_padded or "%" in tokens) and not is_other_kind else ()


@lru_cache(1 << 12)  # a column of percentages has few values
def _shown(stored: bytes, mask: tuple[str, ...]) -> str:
    """Format a number with its mask, without rounding it."""
    number = Decimal(int(stored) if stored.lstrip(b"-").isdigit() else repr(float(stored)))
    number = number.scaleb(2 * mask.count("%")).normalize()
    whole, _, fraction = f"{abs(number):f}".partition(".")
    places = [at for at, token in enumerate(mask) if token in ("0", "#")] or [0]
    point = mask.index(".") if "." in mask else places[-1] + 1
    digits = list(whole.zfill(mask[:point].count("0")))
    fraction = fraction.ljust(mask[point:].count("0"), "0")
    pieces = ["" if token in "0#." else token.removeprefix("\\").strip('"') for token in mask]
    for at in reversed([at for at in places if at < point]):
        pieces[at] = digits.pop() if digits else ""
    pieces.insert(point, fraction and "." + fraction)
    pieces.insert(min(places[0], point), "".join(digits))
    sign = "-" if number < 0 else ""
    return sign + "".join(pieces)


def _number_formats(book: zipfile.ZipFile) -> dict[bytes, str | int]:
    """Return each cell style's format, as a code or a built-in number, by the style's number."""
    if "xl/styles.xml" not in book.namelist():
        return {}
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    codes = {x.attrib["numFmtId"]: x.attrib["formatCode"] for x in styles.iterfind("{*}numFmts/*")}
    numbers = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/*"))
    return {b"%d" % style: codes.get(x) or int(x) for style, x in enumerate(numbers)}


def _masks(formats: dict[bytes, str | int]) -> dict[bytes, tuple[str, ...]]:
    """Return the mask of each cell style that has one."""
    codes = {style: _BUILT_IN_FORMATS.get(x, x) for style, x in formats.items()}
    masks = {style: _mask(code) for style, code in codes.items() if isinstance(code, str)}
    return {style: mask for style, mask in masks.items() if mask}


def _formatted_numbers(
    xml: bytes, formats: dict[bytes, str | int]
) -> dict[tuple[int, int], tuple[bytes, str | int]]:
    return {
        (int(cell["line"]), _column(cell["letters"])): (cell["value"], number_format)
        for cell in _STYLED_NUMBER.finditer(xml)
        if (number_format := formats.get(cell["style"]))
    }


def _spelled_out(xml: bytes, masks: dict[bytes, tuple[str, ...]], edits: _Edits) -> bytes:
    """Turn into text any numbers with a mask or too many digits, and formulas with no result."""

    def as_text(cell: re.Match[bytes]) -> bytes:
        attributes = dict(re.findall(rb"""(\w+)=["']([^"']*)""", cell["attributes"]))
        kind, mask = attributes.get(b"t", b"n"), masks.get(attributes.get(b"s", b"0"))
        if cell["value"] and kind == b"n":
            text = html.escape(_shown(cell["value"], mask)).encode() if mask else cell["value"]
        elif cell["formula"] is not None and cell["value"] is None and kind != b"str":
            text = b"=" + cell["formula"]
            edits.formulas += 1
        else:
            return cell[0]
        position = b' r="%s"' % attributes[b"r"] if b"r" in attributes else b""
        return b'<c%s t="str"><v>%s</v></c>' % (position, text)

    root = re.search(rb"<(\w+:)?sheetData", xml)
    pattern = _LOSSY_CELL % (b"|".join(masks) or b"none")
    return re.sub(pattern.replace(b"~", (root and root[1]) or b""), as_text, xml)


def _column(letters: bytes) -> int:
    return reduce(lambda total, letter: total * 26 + letter - ord("@"), letters, 0) - 1


def _letters(column: int) -> bytes:
    return _letters(column // 26 - 1) + b"%c" % (ord("A") + column % 26) if column >= 0 else b""


def _compacted(xml: bytes, edits: _Edits) -> bytes:
    """Remove a sheet's empty rows and columns, if most of its rectangle is empty."""
    columns = sorted(map(_column, set(re.findall(rb""" r=["']([A-Z]{1,3})\d""", xml))))
    last = _POSITION.match(xml, max(xml.rfind(b"<", 0, xml.rfind(b' r="')), 0))
    if not columns or (last and int(last[3]) * (columns[-1] + 1) * _MIN_XML_PER_CELL < len(xml)):
        return xml
    rows = sorted({int(found[3]) - 1 for found in _POSITION.finditer(xml)})
    edits.rows, edits.columns = rows, columns
    letters = {_letters(column): _letters(rank) for rank, column in enumerate(columns)}

    def moved(found: re.Match[bytes]) -> bytes:
        rank = bisect_left(rows, int(found[3]) - 1)
        return b"%s%s%d" % (found[1], letters.get(found[2], b""), rank + 1)

    return _POSITION.sub(moved, xml)


def _edited(data: bytes, edits: dict[str, _Edits]) -> bytes:
    """Return the workbook with the sheets in `edits` edited, or `data` itself if unchanged."""
    book = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if book is None or "xl/workbook.xml" not in book.namelist():
        return data
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"].lower() for link in links}
    parts = {part.lower().replace("\\", "/"): part for part in book.namelist()}
    formats = _number_formats(book)
    masks, changed = _masks(formats), {}
    for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/*"):
        if own := edits.get(sheet.attrib["name"]):
            link = {key.rpartition("}")[2]: value for key, value in sheet.items()}["id"]
            part = parts["xl/" + targets[link].lstrip("/").removeprefix("xl/")]
            xml = book.read(part)
            if own.keeps_types:
                own.formatted = _formatted_numbers(xml, formats)
            if (new := _compacted(_spelled_out(xml, masks, own), own)) != xml:
                changed[part] = new
    if not changed:
        return data
    with zipfile.ZipFile(out := io.BytesIO(), "w") as copy:
        for part in parts.values():
            copy.writestr(part, changed.get(part) or book.read(part))
    return out.getvalue()


def _cell(value: Any) -> bytes:
    kind = type(value)
    if kind is str:
        return utf8(value)
    if kind is float and value.is_integer():
        return b"%d" % (value if abs(value) < _EXACT_BELOW else int(Decimal(repr(value))))
    if kind is bool:
        return b"TRUE" if value else b"FALSE"
    if kind is timedelta:
        hours, rest = divmod(abs(value), timedelta(hours=1))
        sign = "-" if value.days < 0 else ""
        return f"{sign}{hours}{str(rest)[1:]}".encode()
    return str(getattr(value, "value", value)).encode()  # an error's value is its text


def _typed(value: Any, stored: bytes = b"", number_format: str | int = 0) -> SheetCell | None:
    """Return a cell with its type and its format, or None if it is text or an error."""
    if isinstance(value, str) and stored:  # `_spelled_out` made it text
        if stored.lstrip(b"-").isdigit() and abs(int(stored)) >= _EXACT_BELOW:
            return None
        number = float(stored)
        return SheetCell(number, number_format, number if "%" in value else value)
    if type(value) is float and value.is_integer() and abs(value) < _EXACT_BELOW:
        value = int(value)
    is_typed = isinstance(value, int | float | date | time | timedelta)
    return SheetCell(value, number_format, value) if is_typed else None


def _sheet(book: Any, title: str, edits: _Edits) -> Sheet:
    """Read a sheet, dropping empty rows and copying each merged cell down its rows."""
    from python_calamine import MergedCellsNotSupported

    try:
        page = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = page.merged_cell_ranges
    except MergedCellsNotSupported:  # in an .ods
        page, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    lines, cells = [], []
    typed: dict[tuple[int, int], SheetCell] = {}
    places = {edits.columns[page.start[1] + at]: at for at in range(page.width)}
    for row, values in enumerate(page.iter_rows(preserve_errors=True) if page.height else ()):
        if values.count("") < len(values):
            lines.append(edits.rows[row] + 1)
            cells.append(list(map(_cell, values)))
            for column, at in places.items() if edits.keeps_types else ():
                if cell := _typed(values[at], *edits.formatted.get((lines[-1], column), ())):
                    typed[lines[-1], at] = cell
    for (top, left), (bottom, _) in merged:
        spanned = range(bisect_left(lines, top + 1), bisect_left(lines, bottom + 2))
        if left in places and spanned and lines[spanned[0]] == top + 1:
            for below in spanned:
                cells[below][places[left]] = cells[spanned[0]][places[left]]
                if cell := typed.get((top + 1, places[left])):
                    typed[lines[below], places[left]] = cell
    return Sheet(title, lines, cells, typed)


def _titles(name: str, book: Any, wanted: str | None, may_lack_wanted: bool) -> list[str]:
    """Return the title of the wanted sheet, or else the titles of all visible sheets."""
    titles = book.sheet_names
    visible = [
        sheet.name for sheet in book.sheets_metadata if sheet.visible == type(sheet.visible).Visible
    ]
    if wanted:
        at = find_column(wanted, list(map(plain_name, titles)), len(titles))
        if at is not None:
            return [titles[at]]
        if len(visible) > 1 or not may_lack_wanted:
            raise DataError(f"{name}: no sheet {wanted!r}; there are {', '.join(titles)}")
    return visible


def sheet_of(
    name: str, data: bytes, wanted: str | None, may_lack_wanted: bool, keeps_types: bool = False
) -> Sheet:
    """The sheet that is `wanted`, by title or by number from 1, or else the only visible table."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, PasswordError
    except ModuleNotFoundError:
        raise MissingLibrary(f"{name}: a workbook", "python-calamine", "xlsx") from None
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = _titles(name, book, wanted, may_lack_wanted)
        edits = {title: _Edits(keeps_types=keeps_types) for title in titles}
        if (edited := _edited(data, edits)) is not data:
            book = CalamineWorkbook.from_filelike(io.BytesIO(edited))
        sheets = [_sheet(book, title, own) for title, own in edits.items()]
    except PasswordError:
        raise DataError(f"{name}: has a password; save a copy without one") from None
    except (CalamineError, *_BAD_ZIP, *_BAD_XML) as error:
        raise DataError(f"{name}: not a whole workbook ({error}); save it again") from None
    filled = [sheet for sheet in sheets if sheet.cells]
    if not filled and not wanted and len(sheets) < len(book.sheet_names):
        hidden = ", ".join(title for title in book.sheet_names if title not in edits)
        raise DataError(f"{name}: no visible sheet is filled; name one of {hidden} with --sheet")
    # A page of notes has one column or at most two rows, and is not the longest.
    max_rows = max((len(sheet.cells) for sheet in filled), default=0)
    tables = [
        sheet
        for sheet in filled
        if len(sheet.cells) == max_rows or (len(sheet.cells) > 2 and len(sheet.cells[0]) > 1)
    ]
    if len(tables) > 1:
        there = ", ".join(sheet.title for sheet in tables)
        raise DataError(f"{name}: has the sheets {there}; name one with --sheet")
    if tables and (count := edits[tables[0].title].formulas):
        warn(
            f"{name}: formulas with no stored result ({count}) are read as their text; "
            "save the workbook from a spreadsheet program to get their results"
        )
    return tables[0] if tables else Sheet(next(iter(edits), ""), [], [], {})
