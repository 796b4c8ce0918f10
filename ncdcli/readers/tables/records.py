"""Records from the chosen columns of tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress
from typing import cast

from ncdcli.core import progress
from ncdcli.core.errors import DataError
from ncdcli.core.records import BETWEEN_LABELS, Records, joined_labels
from ncdcli.core.schema import Columns, Schema, plain_name
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.tables.columns import Choice, Chooser
from ncdcli.readers.tables.names import TEXT_NAMES
from ncdcli.readers.tables.objects import Objects, share_header
from ncdcli.readers.tables.splitting import Row, Rows, is_blank
from ncdcli.readers.tables.table import Table

_BETWEEN_PARTS = BETWEEN_LABELS.encode()  # of a list in a cell
_AWAITED_ROWS = 100  # of a stream of two columns: enough for even 100 labels to repeat
_REMEMBERED_ORDERS = 10_000  # of fields, so that a stream's memory stays flat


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


def _filled(table: Table, columns: Columns) -> list[str]:
    """Of each row, which columns its text came from. A debit and a credit may differ in no more."""
    names = list(map(plain_name, columns.text_titles()))
    flags = list(zip(*(map(bool, table.column(at)) for at in columns.text), strict=True))
    joined = {some: joined_labels(compress(names, some)) for some in set(flags)}
    return list(map(joined.__getitem__, flags))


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
    if layout.labels is Labels.OPTIONAL and len(columns.text) > 1 and not layout.attributes:
        batch.filled = _filled(even, columns)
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


class _ObjectReader:
    """Reads each object by its own fields, whatever has arrived with it."""

    def __init__(self, name: str, layout: Layout) -> None:
        self._name, self._layout, like = name, layout, layout.like.columns
        self._theirs = (
            [plain_name(like.header[at]) for at in like.text] if like and like.header else []
        )
        self._binds = bool(
            self._theirs and like and (like.is_chosen or layout.labels is Labels.HIDDEN)
        )
        self._orders = {frozenset(self._theirs): self._theirs}

    def _in_order(self, keys: list[str]) -> list[str]:
        """Equal objects give equal texts, in whatever order their fields are written."""
        names = list(map(plain_name, keys))
        if self._layout.labels is Labels.HIDDEN or len(self._orders) > _REMEMBERED_ORDERS:
            order = self._orders.get(frozenset(names), names)
        else:
            order = self._orders.setdefault(frozenset(names), names)
        return keys if order == names else sorted(keys, key=lambda x: order.index(plain_name(x)))

    def records(self, table: Objects, *, is_noted: bool) -> Records:
        layout, theirs = self._layout, set(self._theirs)
        parts: list[Records] = []
        named = {*TEXT_NAMES, *layout.like.text_names, *map(plain_name, layout.text)}
        for run in table.runs(
            named, theirs if self._binds else set(), are_others_alike=not self._binds
        ):
            choice = Chooser(self._name, run, [], layout).choice()
            is_bound = layout.text or (self._binds and not theirs.isdisjoint(run.names))
            run.in_order = None if is_bound else self._in_order
            if not (is_noted or parts):
                _note(self._name, run, choice)
            parts.append(_records(self._name, run, choice, layout))
        return (
            parts[0]
            if len(parts) == 1
            else replace(Records.join(self._name, parts), lines=table.lines)
        )


def _held_batches(
    name: str, tables: list[Table], choice: Choice, layout: Layout
) -> Iterator[Records]:
    """Training has one choice for all its objects, so that a missing text is never made up for."""
    objects = _ObjectReader(name, layout)
    is_common = layout.labels is Labels.NEEDED or layout.attributes or bool(layout.text)
    tables.reverse()
    while tables:  # each is freed as soon as it has been used
        table = tables.pop()
        if isinstance(table, Objects) and not (is_common or table.is_even):
            batch = objects.records(table, is_noted=True)
            yield replace(batch, schema=Schema(choice.columns))
        else:
            yield _records(name, table, choice, layout)


def of_held(files: list[tuple[str, list[Table]]], layout: Layout) -> list[Iterator[Records]]:
    """The batches of each file. Their columns are chosen from all the rows of all the files."""
    for _, tables in files:
        if tables and tables[0].is_sparse:
            share_header(tables)
    sample = [table for _, tables in files for table in tables]
    batches: list[Iterator[Records]] = []
    for name, tables in files:
        if not tables:
            batches.append(iter(()))
            continue
        choice = Chooser(name, tables[0], sample, layout).choice()
        _note(name, tables[0], choice)
        batches.append(_held_batches(name, tables, choice, layout))
        if layout.like.columns is None:  # the other files are read like the first
            layout = replace(layout, like=replace(layout.like, columns=choice.columns))
    return batches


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
        objects = _ObjectReader(name, layout)
        for some in chain([first], cast(Iterator[Objects], tables)):
            yield objects.records(some, is_noted=some is not first)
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
