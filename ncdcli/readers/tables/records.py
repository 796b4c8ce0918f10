"""Records from the chosen columns of tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ncdcli.core import progress
from ncdcli.core.errors import DataError
from ncdcli.core.records import BETWEEN_LABELS, Records
from ncdcli.core.schema import Columns, Schema, plain_name
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.tables.columns import Choice, Chooser
from ncdcli.readers.tables.names import TEXT_NAMES
from ncdcli.readers.tables.objects import Objects, share_header
from ncdcli.readers.tables.splitting import Row, Rows, is_blank
from ncdcli.readers.tables.table import Table

_BETWEEN_PARTS = BETWEEN_LABELS.encode()  # of a list in a cell
_AWAITED_ROWS = 100  # of a stream of two columns: enough for even 100 labels to repeat


def _even_row(name: str, line: int, row: Row, columns: Columns, layout: Layout) -> Row:
    """A row of the table's width. Further cells can only be the rest of a text in the last."""
    width, delimiter = columns.width, columns.delimiter.encode()
    is_long = not is_blank(row[width:])
    is_short = columns.are_attributes and len(row) <= max(columns.text) and not is_blank(row)
    # A line without a header or a label may be any text, commas and all.
    may_be_plain = not columns.header and layout.labels is not Labels.NEEDED
    has_room = (delimiter == b"\t" or width == 1 or may_be_plain) and not columns.are_attributes
    if is_short or (is_long and not (has_room and width - 1 in columns.text)):
        raise DataError(
            f"{name}:{line}: {len(row)} cells where other rows have {width}; give each row all "
            f"its cells, and quote one that holds {columns.delimiter[0]!r}"
        )
    if is_long:
        return [*row[: width - 1], delimiter.join(row[width - 1 :]).rstrip(delimiter)]
    if len(row) == 1 and may_be_plain and columns.text:
        row = [b""] * columns.text[0] + row
    return (row + [b""] * width)[:width]


def _evened(name: str, table: Table, columns: Columns, layout: Layout) -> Table:
    if not isinstance(table, Rows) or table.even_width == columns.width:
        return table
    pairs = zip(table.lines, table.cells, strict=True)
    return Rows(table.lines, [_even_row(name, *pair, columns, layout) for pair in pairs])


def _attributes(table: Table, columns: Columns) -> list[bytes]:
    """With tabs between them. A blank row is a blank item."""
    rows = list(zip(*map(table.column, columns.text), strict=True))
    items = list(map(b"\t".join, rows))
    has_other_tabs = b"".join(items).count(b"\t") > len(items) * (len(columns.text) - 1)
    if has_other_tabs:
        items = [b"\t".join(cell.replace(b"\t", b" ") for cell in row) for row in rows]
    return [item if item.strip() else b"" for item in items]


def _texts(table: Table, choice: Choice, layout: Layout) -> list[bytes]:
    columns, known = choice.columns, layout.known
    joiner = columns.joiner
    if len(columns.text) == 1:
        texts = table.column(columns.text[0])
        if choice.may_hold_labels and not columns.header:
            return known.texts(texts, layout.like.columns)
        if not (table.has_lists and _BETWEEN_PARTS in b"".join(texts)):
            return texts
    rows = table.rows(columns.text)
    if table.has_lists:
        rows = (_BETWEEN_PARTS.join(row).split(_BETWEEN_PARTS) for row in rows)
    if choice.may_hold_labels:
        rows = map(known.removed_from, rows)
    return [joiner.join(filter(None, row)) for row in rows]


def _bare_queries(table: Rows, layout: Layout) -> list[bytes]:
    """With nothing to go by, each row is read as the same line would be in a pipe."""
    known, delimiter = layout.known, table.delimiter.encode()
    return [
        delimiter.join(known.removed_from(row)) if len(row) > 1 else known.text_of_line(row[0])
        for row in table.cells
    ]


def _records(name: str, table: Table, choice: Choice, layout: Layout) -> Records:
    columns = choice.columns
    batch = Records(lines=table.lines, schema=Schema(columns))
    batch.originals = table.originals() if layout.keep else []
    is_bare = choice.may_hold_labels and not columns.header and len(columns.text) == table.width > 1
    if is_bare and isinstance(table, Rows):
        batch.items += _bare_queries(table, layout)
        return batch
    even = _evened(name, table, columns, layout)
    batch.items += _attributes(even, columns) if layout.attributes else _texts(even, choice, layout)
    if columns.id is not None:
        batch.ids = even.strings(columns.id)
    if layout.labels is not Labels.HIDDEN:
        batch.labels = table.labels or (
            [] if columns.label is None else even.strings(columns.label)
        )
    if choice.group is not None:
        batch.groups = even.strings(choice.group)
    return batch


def _note(name: str, table: Table, choice: Choice) -> None:
    columns = choice.columns
    single = {"label": columns.label, "id": columns.id, "group": choice.group}
    text = "attributes" if columns.are_attributes else "text"
    parts = [f"format {table.description}", f"{text} {' + '.join(columns.text_titles())}"]
    parts += [f"{role} {columns.title(at)}" for role, at in single.items() if at is not None]
    progress.note(f"{name}: {', '.join(parts)}")


def of_held(files: list[tuple[str, list[Table]]], layout: Layout) -> list[Iterator[Records]]:
    """The batches of each file. Their columns are chosen from all the rows of all the files."""
    for _, tables in files:
        if tables and tables[0].is_sparse:
            share_header(tables)
    sample = [table for _, tables in files for table in tables]
    choices: list[Choice] = []
    for name, tables in files:
        if tables:
            is_second = len(choices) == 1 and layout.like.columns is None
            layout = replace(layout, like=Schema(choices[0].columns)) if is_second else layout
            choices.append(Chooser(name, tables[0], sample, layout).choice())
            _note(name, tables[0], choices[-1])

    def batches(name: str, tables: list[Table], choice: Choice) -> Iterator[Records]:
        tables.reverse()
        while tables:  # each is freed as soon as it has been used
            yield _records(name, tables.pop(), choice, layout)

    each = iter(choices)
    return [batches(name, tables, next(each)) if tables else iter(()) for name, tables in files]


def _of_objects(name: str, table: Objects, layout: Layout) -> Iterator[Records]:
    """Each object is read by its own fields, whatever has arrived with it."""
    like = layout.like.columns
    theirs = {plain_name(like.header[at]) for at in like.text} if like and like.header else set()
    for run in table.runs({*TEXT_NAMES, *map(plain_name, layout.text)}, theirs):
        choice = Chooser(name, run, [], layout).choice()
        run.keeps_own_order = theirs.isdisjoint(run.names) and not layout.text
        if run.lines[0] == 1:
            _note(name, run, choice)
        yield _records(name, run, choice, layout)


def _sample_of_pairs(first: Rows, tables: Iterator[Table]) -> tuple[list[Table], Rows]:
    """Wait for enough rows to show whether a column repeats: what has come, and just those."""
    arrived: list[Table] = [first]
    cells = list(first.cells)
    while len(cells) < _AWAITED_ROWS and isinstance(more := next(tables, None), Rows):
        arrived.append(more)
        cells += more.cells
    sample = Rows(range(len(cells))[:_AWAITED_ROWS], cells[:_AWAITED_ROWS])
    sample.header = first.header
    return arrived, sample


def of_stream(name: str, tables: Iterator[Table], layout: Layout) -> Iterator[Records]:
    """The batches of one file, each as it arrives."""
    first = next(tables, None)
    if first is None:
        return
    if isinstance(first, Objects):
        for table in chain([first], tables):
            assert isinstance(table, Objects)
            runs = list(_of_objects(name, table, layout))
            yield (
                runs[0] if len(runs) == 1 else replace(Records.join(name, runs), lines=table.lines)
            )
        return
    arrived, sample, like = [first], [], layout.like.columns
    is_pair = first.width == 2 and not first.header
    if isinstance(first, Rows) and is_pair and layout.labels is Labels.OPTIONAL:
        row = first.cells[0]
        is_told = any(map(str.isdecimal, layout.column_options))
        is_settled = is_told or any(cell in layout.known for cell in row)
        if not (is_settled or (like and layout.known.places(row, like))):
            arrived, rows = _sample_of_pairs(first, tables)
            sample = [rows]
    choice = Chooser(name, first, sample, layout).choice()
    _note(name, first, choice)
    for table in chain(arrived, tables):
        yield _records(name, table, choice, layout)
