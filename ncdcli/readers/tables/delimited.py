"""Tables from rows of cells: TSV, CSV, and the sheets of a workbook.

A file that is held is judged by its first lines. A stream is judged by its first line alone if that
settles the matter, and otherwise by a few. So no result depends on how fast the lines arrive.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ncdcli.core.errors import DataError
from ncdcli.core.headings import Heading
from ncdcli.core.schema import plain_name
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.leaks import cells_of
from ncdcli.readers.streams import JUDGED_LINES, Binary, Text
from ncdcli.readers.tables import headers
from ncdcli.readers.tables.splitting import (
    Row,
    Rows,
    delimiter_of,
    first_rows,
    is_blank,
    spelt,
    split,
)

_AWAITED_LINES = 10  # lines of a stream to wait for: room for titles, a header and a few rows


class Top(NamedTuple):
    """What the first rows of a table show."""

    at: int  # the first row below any titles
    is_header: bool | None  # None if that row may be a header, or data


def _top_of(rows: list[Row], layout: Layout) -> Top:
    at = headers.first_table_row(rows, layout)
    below = [row for row in rows[at + 1 :] if not is_blank(row)]
    return Top(at, headers.is_header(rows[at], below, layout))


def _width(rows: list[Row], top: Top, least: int) -> int:
    """Return the header's width, or else the commonest, less empty columns at the right."""
    rows = [rows[top.at], *(row for row in rows[top.at + 1 :] if not is_blank(row))]
    width = len(rows[0]) if top.is_header else Counter(map(len, rows)).most_common(1)[0][0]
    while width > least and all(is_blank(row[width - 1 : width]) for row in rows):
        width -= 1
    return width


def _without_blanks(rows: Rows) -> Rows:
    if all(map(bytes.strip, rows.column(0))):
        return rows
    return rows.without({at for at, row in enumerate(rows.cells) if is_blank(row)})


def _without_headers(name: str, rows: Rows, header: list[str]) -> Rows:
    """Drop repeats of the header, which files joined with cat have."""
    names = list(filter(None, map(plain_name, header)))
    if len(names) < 2:
        return rows  # a single word could be a text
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
    file: Text | Binary,
    batches: Iterable[Rows],
    start: list[Row],
    top: Top,
    layout: Layout,
    delimiter: str,
    form: str,
) -> Iterator[Rows]:
    """Yield the rows below any titles and header. `start` is a copy of the first rows."""
    is_held, like = isinstance(file, Binary) or file.is_held, layout.like.columns
    # In the few rows that a stream has shown, empty columns may be only gaps.
    width = _width(start, top, least=like.width if like and not is_held else 1)
    header = [cell.decode().strip() for cell in start[top.at][:width]] if top.is_header else []
    # Above rows of three cells or more, a line with no delimiter is a title even with no header.
    is_wide = width > 2 and (delimiter != "\t" or layout.attributes) and layout.header is None
    has_titles = is_wide and all(len(row) == 1 for row in start[: top.at])
    skipped = top.at + 1 if header else top.at if has_titles else 0
    if header and delimiter[0] == "|" and start[skipped:]:
        skipped += not any(cell.strip(b" :-") for cell in start[skipped])  # Markdown's |---| row
    layout.record(input_header=None if top.at and not header else bool(header))
    seen, heading, has_rows = 0, "no header", False
    as_written = Heading(
        [cell.decode() for cell in start[top.at][: len(header)]], is_csv=layout.format == "csv"
    )
    for rows in batches:
        if 0 <= top.at - seen < len(rows.lines):
            line = rows.lines[top.at - seen]
            if top.is_header is None and is_held:
                raise DataError(
                    f"{file.name}:{line}: this row may be a header, or data unlike the rest; "
                    "say which with --input-header or --no-input-header"
                )
            heading = f"header on line {line}" if header else heading
        above = set(range(skipped - seen))
        seen += len(rows.lines)
        rows = rows.without(above)
        if layout.labels is not Labels.HIDDEN:  # a blank query still gets its row of output
            rows = _without_blanks(rows)
        rows = _without_headers(file.name, rows, header)
        rows.header, rows.width, rows.delimiter = header, width, delimiter
        rows.heading = as_written
        rows.description = f"{form}, {heading}"
        if rows.lines:
            has_rows = True
            yield rows
    if header and not has_rows and layout.keep and layout.labels is Labels.HIDDEN:
        empty = Rows([], [])  # so that the answer to no queries still has their header
        empty.heading = as_written
        yield empty


def _lines_to_judge(row: Row, layout: Layout) -> int:
    """Return how many lines to wait for in a stream that begins with this row."""
    if layout.header is False:
        return 1
    if sum(bool(cell.strip()) for cell in row) < 2 or row[0].startswith(b"#"):
        return _AWAITED_LINES  # it may be a title
    if layout.header or headers.has_known_names(row, layout):
        return 2
    return _AWAITED_LINES if headers.could_be_names(row, layout) else 1


def _judged(text: Text, layout: Layout, *, is_tsv: bool = False) -> tuple[str, Top]:
    """Detect the delimiter and the header of a text that has at least one line."""
    usual = "," if layout.format == "csv" else "\t"
    count = JUDGED_LINES
    if not text.is_held:
        usual = usual if is_tsv else delimiter_of(text.start(1), usual)[0]
        count = _lines_to_judge(first_rows(text.start(1), usual)[0], layout)
    delimiter = usual if is_tsv else delimiter_of(text.start(count), usual)
    return delimiter, _top_of(first_rows(text.start(count), delimiter), layout)


def _has_labelled_pairs(text: Text, delimiter: str, layout: Layout) -> bool:
    """Whether a text begins with `label,text`, or with two lines of `text,label`.

    One line of the second kind may be a sentence that ends with the name of a class.
    """

    def labels(line: bytes) -> list[bool]:
        return [cell in layout.known for cell in cells_of(line, delimiter[0]) if cell]

    first = labels(text.start(1).rstrip(b"\n"))
    if first == [False, True]:
        return list(map(labels, text.start(2).splitlines())) == [first, first]
    return first == [True, False]


def format_of(text: Text, layout: Layout) -> str | None:
    """`tsv` or `csv`, if the first line has a tab, is a header or is a row of the references.

    Commas alone are no sign of a table, since prose, names and logs have them too.
    """
    first, like = text.start(1), layout.like.columns
    has_options = layout.labels is Labels.OPTIONAL and (
        layout.header or any(map(str.isdecimal, layout.own_column_options))
    )
    if first.find(b"\t") > 0:
        return "tsv"
    if layout.needs_columns or has_options:
        start = text.start(JUDGED_LINES if text.is_held else 1)
        return "tsv" if delimiter_of(start, "\t") == "\t" and b"\t" in start else "csv"
    if like and like.header and list(map(str.encode, like.text_titles())) == [first.strip()]:
        return "tsv"  # the header of the references' only text column
    if like and layout.known.is_row(cells_of(first[:-1], like.delimiter), like):
        return "csv"
    if _has_labelled_pairs(text, delimiter := delimiter_of(first, "\t"), layout):
        return "csv"
    [row] = first_rows(first, delimiter)
    is_named = headers.has_known_names(row, layout)
    if len(delimiter) > 1:  # as in prose
        may_be_header = is_named and (len(row) > 2 or bool(layout.own_column_options))
    else:
        may_be_header = is_named or headers.could_be_names(row, layout)
    if len(row) < 2 or not may_be_header:
        return None
    delimiter, top = _judged(text, replace(layout, header=layout.header or None))
    return None if not top.is_header else "tsv" if delimiter == "\t" else "csv"


def parse(text: Text, layout: Layout) -> Iterator[Rows]:
    if not text.start(1):
        return
    # A TSV may be one column of text, whose commas are not delimiters.
    is_tsv = layout.format == "tsv" and not layout.needs_columns
    delimiter, top = _judged(text, layout, is_tsv=is_tsv)
    # How many lines of a stream were awaited depends on options, so use only its first data row.
    count = top.at + 1 + bool(top.is_header)
    if text.is_held:
        count = JUDGED_LINES
    elif top.at:
        count = _AWAITED_LINES
    start = text.start(count)
    delimiter = spelt(start, delimiter[0])
    form = "tsv" if delimiter == "\t" else f"csv with {delimiter!r}"
    rows = first_rows(start, delimiter)
    batches = split(text.name, iter(text), delimiter)
    yield from _tables(text, batches, rows, top, layout, delimiter, form)


def parse_sheet(file: Binary, layout: Layout) -> Iterator[Rows]:
    from ncdcli.readers import workbooks  # imported late, as it loads an XML parser

    sheet = workbooks.sheet_of(file.name, file.data, layout.sheet, layout.is_shared, layout.keep)
    if file.stored:
        file.stored.sheet = dict(zip(sheet.lines, sheet.cells, strict=True))
        file.stored.typed_cells = sheet.typed
    if start := sheet.cells[:JUDGED_LINES]:
        batches, form = [Rows(sheet.lines, sheet.cells)], f"xlsx, sheet {sheet.title}"
        top = _top_of(start, layout)
        names = [cell.decode() for cell in start[top.at]] if top.is_header else []
        for rows in _tables(file, batches, start, top, layout, "\t", form):
            rows.heading = workbooks.SheetHeading(names, sheet.typed)
            yield rows
