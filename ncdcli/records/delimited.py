"""Records from TSV and CSV."""

from collections.abc import Iterator
from itertools import chain

from ncdcli.errors import DataError
from ncdcli.records import rows as splitting
from ncdcli.records.attributes import Attributes
from ncdcli.records.batch import Layout, Records, check_labelled
from ncdcli.records.columns import Columns, find, is_blank
from ncdcli.records.rows import Row, Rows
from ncdcli.records.streams import Block


class _Texts:
    """Takes the id, label and text from each row of one file."""

    def __init__(self, columns: Columns, delimiter: bytes) -> None:
        self.columns, self.delimiter = columns, delimiter
        self.layout = layout = columns.layout
        self.id = columns.id()
        absent = any(find(name, columns.names, columns.width) is None for name in layout.text)
        wanted = () if layout.shared and absent else layout.text
        given = [columns.require("--text", name) for name in wanted]
        self.label = columns.label([self.id, *given])
        self.text = given or columns.text([self.id, self.label])
        bare = not columns.header and not given and self.id is None
        # With nothing else to go by, a query row is read as the same line in a pipe would be.
        self.as_line = bare and layout.known is not None and not layout.label
        # In label<TAB>text, further tabs are part of the text.
        self.open_ended = bare and delimiter == b"\t" and self.label == 0
        self.known = {label.encode() for label in layout.known or ()}

    def _text(self, line: int, row: Row) -> bytes:
        if self.as_line:
            if len(row) > 1 and row[0].strip() in self.known:
                row = row[1:]
            elif len(row) > 1 and self.label and row[-1].strip() in self.known:
                row = row[:-1]
            return self.delimiter.join(row)
        width = self.columns.width
        if self.open_ended or (width == 1 and self.label is None):
            return self.delimiter.join(row[self.open_ended :]).rstrip(self.delimiter)
        if len(row) > width and not is_blank(row[width:]):
            if self.delimiter != b"\t" or self.text[-1] != width - 1:
                raise DataError(
                    f"{self.columns.name}:{line}: {len(row)} cells where other rows have {width}; "
                    f"quote a text that holds {self.delimiter.decode()!r}"
                )
            row = [*row[: width - 1], b"\t".join(row[width - 1 :])]
        return b" ".join([row[at] for at in self.text if at < len(row) and row[at]])

    def items(self, rows: Rows) -> list[bytes]:
        plain = len(self.text) == 1 and not self.as_line and self.text[0] < self.columns.width
        if plain and rows.width == self.columns.width and not (self.open_ended and rows.width > 2):
            return rows.column(self.text[0])
        return list(map(self._text, rows.lines, rows.cells))


def _ids(rows: Rows, column: int | None) -> list[str]:
    if column is None:
        return list(map(str, rows.lines))
    cells = zip(rows.column(column), rows.lines, strict=True)
    return [cell.decode().strip() or str(line) for cell, line in cells]


def _labels(rows: Rows, column: int) -> list[str]:
    cells = rows.column(column)
    names = {cell: cell.decode().strip() for cell in set(cells)}
    return list(map(names.__getitem__, cells))


def _without_blanks(rows: Rows) -> Rows:
    if all(map(bytes.strip, rows.column(0))):
        return rows
    kept = [at for at, row in enumerate(rows.cells) if row[0].strip() or not is_blank(row)]
    if len(kept) == len(rows.cells):
        return rows
    return Rows([rows.lines[at] for at in kept], [rows.cells[at] for at in kept])


def _wholes(rows: Rows, header: list[str]) -> list[object]:
    cells = ([cell.decode() for cell in row] for row in rows.cells)
    if len(set(header)) < max(len(header), 1):
        return list(cells)
    return [dict(zip(header, row + [""] * len(header), strict=False)) for row in cells]


def read(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    first = next(blocks, None)
    while first and layout.known is None and len(first.data) < 1 << 19:
        # Only queries must be answered as they come. Other input is judged on plenty of rows.
        if not (more := next(blocks, None)):
            break
        first = Block(1, first.data + more.data)
    if first is None:
        return
    delimiter = "," if layout.format == "csv" else "\t"
    if layout.labelled or layout.table or delimiter == ",":
        delimiter = splitting.choose_delimiter(first.data, delimiter)
    yield from records_of(name, splitting.split(name, first, blocks, delimiter), delimiter, layout)


def records_of(
    name: str, batches: Iterator[Rows], delimiter: str, layout: Layout
) -> Iterator[Records]:
    head = next(batches, None)
    if head is None:
        return
    columns = Columns(name, head, layout)
    taker = Attributes(columns) if layout.table else _Texts(columns, delimiter.encode())
    shape = taker.shape if isinstance(taker, Attributes) else None
    body = Rows(head.lines[columns.skip :], head.cells[columns.skip :])
    for rows in chain([body], batches):
        if layout.known is None:  # a blank query still gets its row of output
            rows = _without_blanks(rows)
        batch = Records(_ids(rows, taker.id), list(taker.items(rows)), shape=shape)
        if layout.labelled:
            batch.labels = _labels(rows, taker.label or 0)
            check_labelled(name, rows.lines, batch)
        if layout.keep:
            batch.wholes = _wholes(rows, columns.header)
        yield batch
