"""Tables from rows of cells: TSV, CSV, and the sheets of a workbook.

A file that is held is judged by its first lines. A stream is judged by its first line alone if that
settles the matter, and otherwise by a few. So no result depends on how fast the lines arrive.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ncdcli.core.errors import DataError
from ncdcli.core.schema import plain_name
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.leaks import cells_of
from ncdcli.readers.streams import JUDGED_LINES, Binary, Text
from ncdcli.readers.tables import headers
from ncdcli.readers.tables.splitting import Row, Rows, delimiter_of, first_rows, is_blank, split

_AWAITED_LINES = 10  # of a stream: room for titles, a header and a few rows


class Top(NamedTuple):
    """What the first rows of a table show."""

    skipped: int  # rows above the data
    header: list[str]
    header_row: int
    width: int
    is_in_doubt: bool  # the first row may be a header, or data


def _top_of(rows: list[Row], delimiter: str, layout: Layout, is_held: bool) -> Top:
    at = headers.first_table_row(rows, layout)
    first, below = rows[at], [row for row in rows[at + 1 :] if not is_blank(row)]
    verdict = headers.is_header(first, below, layout)
    width = len(first) if verdict else Counter(map(len, [first, *below])).most_common(1)[0][0]
    # Spreadsheets save empty columns at the right. In a few rows of a stream those may be gaps.
    least = 1 if is_held or not layout.like.columns else layout.like.columns.width
    while width > least and all(is_blank(row[width - 1 : width]) for row in [first, *below]):
        width -= 1
    if not verdict:
        # Above rows of three cells or more, a line with no delimiter is a title even so.
        is_wide = width > 2 and (delimiter != "\t" or layout.attributes)
        is_wide &= layout.header is None and all(len(row) == 1 for row in rows[:at])
        return Top(at if is_wide else 0, [], at, width, verdict is None and is_held)
    is_markdown = delimiter[0] == "|" and below and not any(x.strip(b" :-") for x in below[0])
    header = [cell.decode().strip() for cell in first[:width]]
    return Top(at + 1 + bool(is_markdown), header, at, width, False)


def _without_blanks(rows: Rows) -> Rows:
    if all(map(bytes.strip, rows.column(0))):
        return rows
    return rows.without({at for at, row in enumerate(rows.cells) if is_blank(row)})


def _without_headers(name: str, rows: Rows, header: list[str]) -> Rows:
    """Files that were joined with cat have a header each."""
    names = list(filter(None, map(plain_name, header)))
    if len(names) < 2:
        return rows  # one word may as well be a text
    cells = rows.column(list(map(plain_name, header)).index(names[0]))
    longest = 4 * max(map(len, header))  # in bytes, of which a character has up to four
    starts = {x for x in set(cells) if len(x) <= longest and plain_name(x.decode()) in names}
    repeats = set()
    for at in [at for at, cell in enumerate(cells) if cell in starts] if starts else ():
        found = list(filter(None, map(plain_name, headers.texts_of(rows.cells[at]))))
        if found == names:
            repeats.add(at)
        elif sorted(found) == sorted(names):
            raise DataError(
                f"{name}:{rows.lines[at]}: a second header, with the columns in another order; "
                "give the files separately"
            )
    return rows.without(repeats)


def _tables(
    name: str, batches: Iterable[Rows], top: Top, delimiter: str, form: str, layout: Layout
) -> Iterator[Rows]:
    seen, heading = 0, "no header"
    for rows in batches:
        if 0 <= top.header_row - seen < len(rows.lines):
            line = rows.lines[top.header_row - seen]
            if top.is_in_doubt:
                raise DataError(
                    f"{name}:{line}: this row may be a header, or data unlike the rest; "
                    "say which with --input-header or --no-input-header"
                )
            heading = f"header on line {line}" if top.header else heading
        above, seen = set(range(top.skipped - seen)), seen + len(rows.lines)
        rows = rows.without(above)
        if layout.labels is not Labels.HIDDEN:  # a blank query still gets its row of output
            rows = _without_blanks(rows)
        rows = _without_headers(name, rows, top.header)
        rows.header, rows.width, rows.delimiter = top.header, top.width, delimiter
        rows.description = f"{form}, {heading}"
        if rows.lines:
            yield rows


def _lines_to_judge(row: Row, layout: Layout) -> int:
    """Of a stream that begins with this row."""
    if sum(bool(cell.strip()) for cell in row) < 2 or row[0].startswith(b"#"):
        return 1 if layout.header is False else _AWAITED_LINES  # it may be a title
    if layout.header or (layout.header is None and headers.has_telling_names(row, layout)):
        return 2
    return _AWAITED_LINES if layout.header is None and headers.could_be_names(row, layout) else 1


def _judged(text: Text, layout: Layout) -> tuple[str, Top]:
    """The delimiter and the top of a text that has a first line."""
    needs_columns = layout.labels is Labels.NEEDED or layout.attributes
    usual = "," if layout.format == "csv" else "\t"
    must_split = needs_columns or layout.format is None
    count = JUDGED_LINES
    if not text.is_held:
        first = text.start(1)
        usual = delimiter_of(first, usual, must_split=must_split)[0]
        count = _lines_to_judge(first_rows(first, usual)[0], layout)
    start = text.start(count)
    delimiter = delimiter_of(start, usual, must_split=must_split)
    return delimiter, _top_of(first_rows(start, delimiter), delimiter, layout, text.is_held)


def shows_columns(text: Text, layout: Layout) -> str | None:
    """`tsv` or `csv`, if a text of no stated format has tabs, a header or the references' columns.

    Commas alone are no sign of a table, since prose, names and logs have them too.
    """
    first, like = text.start(1), layout.like.columns
    lines = [x for x in text.start(JUDGED_LINES if text.is_held else 1).split(b"\n") if x.strip()]
    if 2 * sum(line.find(b"\t") > 0 for line in lines) > len(lines):
        return "tsv"
    if like and like.header and list(map(str.encode, like.text_titles())) == [first.strip()]:
        return "tsv"  # of the one column that the references have
    if like and layout.known.places(cells_of(first[:-1], like.delimiter), like):
        return "csv"
    if not text.is_held:
        [row] = first_rows(first, delimiter := delimiter_of(first, "\t", must_split=True))
        is_prose = len(delimiter) > 1 or not headers.could_be_names(row, layout)
        if len(row) < 2 or (is_prose and not headers.has_telling_names(row, layout)):
            return None
    delimiter, top = _judged(text, replace(layout, header=None))
    is_prose = len(delimiter) > 1 and len(top.header) < 3 and not layout.column_options
    if top.width < 2 or is_prose or not (top.header or layout.header):
        return None
    return "tsv" if delimiter == "\t" else "csv"


def parse(text: Text, layout: Layout) -> Iterator[Rows]:
    if text.start(1):
        delimiter, top = _judged(text, layout)
        form = "tsv" if delimiter == "\t" else f"csv with {delimiter!r}"
        batches = split(text.name, iter(text), delimiter)
        yield from _tables(text.name, batches, top, delimiter, form, layout)


def parse_sheet(file: Binary, layout: Layout) -> Iterator[Rows]:
    from ncdcli.readers import workbooks  # which loads an XML parser

    sheet = workbooks.sheet_of(file.name, file.data, layout.sheet, layout.is_shared)
    if file.stored:
        file.stored.sheet = dict(zip(sheet.lines, sheet.cells, strict=True))
    if sheet.cells:
        top = _top_of(sheet.cells[:JUDGED_LINES], ",", layout, is_held=True)
        batches = [Rows(sheet.lines, sheet.cells)]
        yield from _tables(file.name, batches, top, "\t", f"xlsx, sheet {sheet.title}", layout)
