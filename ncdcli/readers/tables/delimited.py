"""Records from rows of cells: TSV, CSV, and the sheets of a workbook."""

from collections.abc import Iterator
from itertools import chain

from ncdcli.core import progress
from ncdcli.core.errors import DataError
from ncdcli.core.records import Records
from ncdcli.readers import streams
from ncdcli.readers.layout import Layout
from ncdcli.readers.streams import Block
from ncdcli.readers.tables.attributes import Attributes
from ncdcli.readers.tables.columns import Columns, is_blank
from ncdcli.readers.tables.headers import Top, plain_cell, top_of
from ncdcli.readers.tables.rows import Dialect, Row, Rows, split

_JUDGED_BYTES = 1 << 19  # of the start of a file, which decide its dialect, header and columns


class _Texts:
    """Takes the text from each row of one file."""

    def __init__(self, name: str, columns: Columns, delimiter: bytes) -> None:
        self.name, self.columns, self.delimiter = name, columns, delimiter
        self.roles, layout = columns.roles(), columns.layout
        bare = not columns.header and not columns.given_text() and self.roles.id is None
        bare &= self.roles.group is None
        # With nothing else to go by, a query row is read as the same line in a pipe would be.
        self.as_line = layout.known if bare and not layout.label else None
        # In label<TAB>text, further tabs are part of the text.
        self.open_ended = bare and delimiter == b"\t" and self.roles.label == 0

    def describe(self) -> str:
        return "text the whole row" if self.as_line else self.columns.describe(self.roles)

    def _with_spill_joined(self, line: int, row: Row) -> Row:
        """A row of too many cells, if they can only be the rest of its text."""
        width = self.columns.width
        has_room = self.delimiter == b"\t" or len(row) <= len(self.columns.header)
        if not has_room or self.roles.text[-1] != width - 1:
            raise DataError(
                f"{self.name}:{line}: {len(row)} cells where other rows have {width}; "
                f"quote a text that holds {self.delimiter.decode()!r}"
            )
        return [*row[: width - 1], self.delimiter.join(row[width - 1 :]).rstrip(self.delimiter)]

    def _text(self, line: int, row: Row) -> bytes:
        width = self.columns.width
        if self.as_line and len(row) == 1:
            return self.as_line.line_without_label(row[0])
        if self.as_line:
            return self.delimiter.join(self.as_line.cells_without_label(row))
        if self.open_ended:
            return b"\t".join(row[1:]).rstrip(b"\t")
        if width == 1 and self.roles.label is None:
            return self.delimiter.join(row).rstrip(self.delimiter)
        if not is_blank(row[width:]):
            row = self._with_spill_joined(line, row)
        return b" ".join([row[at] for at in self.roles.text if at < len(row) and row[at]])

    def items(self, rows: Rows) -> list[bytes]:
        text, width = self.roles.text, self.columns.width
        one_column = len(text) == 1 and text[0] < width and not self.as_line
        if one_column and rows.width == width and not (self.open_ended and width > 2):
            return rows.column(text[0])
        return list(map(self._text, rows.lines, rows.cells))


def _decoded(cells: list[bytes]) -> list[str]:
    texts = {cell: cell.decode().strip() for cell in set(cells)}
    return list(map(texts.__getitem__, cells))


def _without_blanks(rows: Rows) -> Rows:
    if all(map(bytes.strip, rows.column(0))):
        return rows
    return rows.without({at for at, row in enumerate(rows.cells) if is_blank(row)})


def _without_headers(name: str, rows: Rows, columns: Columns) -> Rows:
    """Files that were joined with cat have a header each."""
    names = list(filter(None, columns.names))
    if len(names) < 2:
        return rows  # one word may as well be a text
    first = columns.names.index(names[0])
    longest = 4 * max(map(len, columns.header))  # in bytes, of which a character has up to four
    starts = {cell for cell in set(rows.column(first)) if len(cell) <= longest}
    starts = {cell for cell in starts if plain_cell(cell) in names}
    repeats = set()
    for at, cell in enumerate(rows.column(first) if starts else ()):
        found = list(filter(None, map(plain_cell, rows.cells[at]))) if cell in starts else []
        if found == names:
            repeats.add(at)
        elif sorted(found) == sorted(names):
            raise DataError(
                f"{name}:{rows.lines[at]}: a second header, with the columns in another order; "
                "give the files separately"
            )
    return rows.without(repeats)


def _originals(rows: Rows, header: list[str]) -> list[object]:
    cells = ([cell.decode() for cell in row] for row in rows.cells)
    if len(set(header)) < max(len(header), 1):
        return list(cells)
    return [dict(zip(header, row + [""] * len(header), strict=False)) for row in cells]


def _rows_above_data(head: Rows, top: Top, delimiter: str) -> int:
    if top.header_line is None:
        # Above wide rows of attributes, a row of one cell is a title even without a header.
        return top.titles if top.columns.layout.table and top.columns.width > 2 else 0
    count = top.titles + 1
    if delimiter == "|" and count < len(head.lines):
        is_markdown_rule = not any(cell.strip(b" :-") for cell in head.cells[count])
        return count + is_markdown_rule
    return count


def records_of(
    name: str, batches: Iterator[Rows], layout: Layout, form: str, delimiter: str = "\t"
) -> Iterator[Records]:
    """`form` describes the file, for `-v`."""
    head = next(batches, None)
    if head is None:
        return
    if layout.known and len(head.lines) == 1 and top_of(name, head, layout).header_line:
        more = next(batches, Rows([], []))  # a header alone may not show which column is the text
        head = Rows([*head.lines, *more.lines], head.cells + more.cells)
    top = top_of(name, head, layout)
    columns = top.columns
    taker = Attributes(name, columns) if layout.table else _Texts(name, columns, delimiter.encode())
    header = f"header on line {top.header_line}" if top.header_line else "no header"
    progress.note(f"{name}: format {form}, {header}, {taker.describe()}")
    skipped = _rows_above_data(head, top, delimiter)
    for rows in chain([Rows(head.lines[skipped:], head.cells[skipped:])], batches):
        if layout.known is None:  # a blank query still gets its row of output
            rows = _without_blanks(rows)
        rows = _without_headers(name, rows, columns)
        batch = Records(items=list(taker.items(rows)), lines=rows.lines)
        if taker.roles.id is not None:
            batch.ids = _decoded(rows.column(taker.roles.id))
        if layout.labelled:
            batch.labels = _decoded(rows.column(taker.roles.label or 0))
        if taker.roles.group is not None:
            batch.groups = _decoded(rows.column(taker.roles.group))
        if layout.keep:
            batch.originals = _originals(rows, columns.header)
        if isinstance(taker, Attributes):
            batch.shape = taker.shape
        yield batch


def read(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    first = next(blocks, None)
    if first is None:
        return
    if not layout.is_streamed:
        first = streams.joined(first, blocks, nbytes=_JUDGED_BYTES)
    usual = "," if layout.format == "csv" else "\t"
    # Unlabelled TSV may be one column of text, in which commas must not be taken for delimiters.
    fixed = usual == "\t" and not (layout.labelled or layout.table)
    dialect = Dialect.of(first.data, usual, fixed)
    rows = split(name, chain([first], blocks), dialect)
    yield from records_of(name, rows, layout, dialect.describe(), dialect.delimiter)
