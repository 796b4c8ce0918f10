"""Records from the chosen columns of tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import cast

from ncdcli.core import progress
from ncdcli.core.errors import DataError
from ncdcli.core.items import with_cells
from ncdcli.core.records import BETWEEN_LABELS, Records, joined_labels
from ncdcli.core.schema import Columns, Schema, plain_name
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.tables.columns import Choice, Chooser, is_bound
from ncdcli.readers.tables.names import TEXT_NAMES
from ncdcli.readers.tables.objects import Objects
from ncdcli.readers.tables.sample import Sample
from ncdcli.readers.tables.splitting import Row, Rows, is_blank
from ncdcli.readers.tables.table import Table

_BETWEEN_PARTS = BETWEEN_LABELS.encode()  # separates the elements of a list in a cell
_REMEMBERED_ORDERS = 10_000  # field orders cached; the cap keeps a stream's memory flat


def _fitted_row(name: str, line: int, row: Row, columns: Columns, layout: Layout) -> Row:
    """Fit a row to the table's width. Extra cells are allowed only as part of a final text."""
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


def _attributes(table: Table, columns: Columns) -> list[bytes]:
    """Join each row's attributes with tabs. A blank row gives an empty item."""
    rows = list(zip(*map(table.column, columns.text), strict=True))
    items = list(map(b"\t".join, rows))
    has_other_tabs = b"".join(items).count(b"\t") > len(items) * (len(columns.text) - 1)
    if has_other_tabs:
        items = [b"\t".join(cell.replace(b"\t", b" ") for cell in row) for row in rows]
    return [item if item.strip() else b"" for item in items]


def _texts(table: Table, choice: Choice, layout: Layout) -> list[bytes]:
    columns, known = choice.columns, layout.known
    joiner, like = columns.joiner, layout.like.columns
    if len(columns.text) == 1:
        texts = table.column(columns.text[0])
        if choice.may_hold_labels and not columns.header:
            return [known.text_of(text, like) for text in texts]
        if not (table.has_lists and _BETWEEN_PARTS in b"".join(texts)):
            return texts
    rows = table.rows(columns.text)
    if table.has_lists:
        rows = (_BETWEEN_PARTS.join(row).split(_BETWEEN_PARTS) for row in rows)
    if choice.may_hold_labels:
        rows = map(known.removed_from, rows)
    return [joiner.join(filter(None, row)) for row in rows]


def _with_cells(texts: list[bytes], table: Table, columns: Columns, layout: Layout) -> list[bytes]:
    """Give each text its cells, in the order of the training columns. A missing one is empty."""
    like = layout.like.columns or columns
    places: Sequence[int | None] = columns.text
    if like.header and columns.header and not columns.has_text_of(like):
        own = {plain_name(columns.title(at)): at for at in columns.text}
        places = [own.get(plain_name(title)) for title in like.text_titles()]
    if len(places) != len(like.text):
        return texts
    cells = [[b""] * len(texts) if at is None else table.column(at) for at in places]
    if table.has_lists:
        cells = [[cell.replace(_BETWEEN_PARTS, b" ") for cell in column] for column in cells]
    return list(map(with_cells, texts, zip(*cells, strict=True)))


def _filled(table: Table, columns: Columns) -> list[str]:
    """Name each row's non-empty text columns. A debit and a credit may differ only in those."""
    names = list(map(plain_name, columns.text_titles()))
    flags = list(zip(*(map(bool, table.column(at)) for at in columns.text), strict=True))
    joined = {some: joined_labels(compress(names, some)) for some in set(flags)}
    return list(map(joined.__getitem__, flags))


def _records(name: str, table: Table, choice: Choice, layout: Layout) -> Records:
    columns = choice.columns
    batch = Records(lines=table.lines, schema=Schema(columns))
    batch.originals = table.originals() if layout.keep else []
    if layout.keep and table.heading:
        batch.heading = table.heading
        batch.places = [(table.heading, line) for line in table.lines]
    even = table
    if isinstance(table, Rows):
        if choice.may_hold_labels and not table.header and len(columns.text) == table.width > 1:
            # With no header to go by, a query is its whole row without any label.
            rows = map(layout.known.removed_from, table.cells)
            batch.items += map(table.delimiter.encode().join, rows)
            return batch
        if table.even_width != columns.width:
            pairs = zip(table.lines, table.cells, strict=True)
            even = Rows(table.lines, [_fitted_row(name, *pair, columns, layout) for pair in pairs])
    texts = _attributes(even, columns) if layout.attributes else _texts(even, choice, layout)
    if len(columns.text) > 1 and not layout.attributes:
        if layout.labels is Labels.OPTIONAL:
            batch.filled = _filled(even, columns)
        elif not choice.may_hold_labels:
            texts = _with_cells(texts, even, columns, layout)
    batch.items += texts
    if columns.id is not None:
        batch.ids = even.strings(columns.id)
    if layout.labels is not Labels.HIDDEN:
        if table.labels:
            batch.labels = table.labels
        elif columns.label is not None:
            read = even.label_cells if layout.labels is Labels.NEEDED else even.strings
            batch.labels = read(columns.label)
    if choice.group is not None:
        batch.groups = even.strings(choice.group)
    return batch


def _choice(name: str, sample: Sample, layout: Layout, *, may_lack_any: bool = False) -> Choice:
    chooser = Chooser(name, sample, layout, may_lack_any=may_lack_any)
    choice = chooser.choice()
    chooser.record(choice.columns)
    return choice


def _note(name: str, table: Table, choice: Choice) -> None:
    columns = choice.columns
    single = {"label": columns.label, "id": columns.id, "group": choice.group}
    text = "attributes" if columns.are_attributes else "text"
    parts = [f"format {table.description}", f"{text} {' + '.join(columns.text_titles())}"]
    parts += [f"{role} {columns.title(at)}" for role, at in single.items() if at is not None]
    progress.note(f"{name}: {', '.join(parts)}")


class _ObjectReader:
    """Chooses columns for each object from its own fields, regardless of its batch."""

    def __init__(self, name: str, layout: Layout, *, is_noted: bool) -> None:
        self._name, self._layout, self._is_noted = name, layout, is_noted
        like = layout.like.columns
        theirs = list(map(plain_name, like.text_titles())) if like and like.header else []
        self._binding = set(theirs) if is_bound(layout) else set()
        self._orders = {frozenset(theirs): theirs}

    def _in_order(self, keys: list[str]) -> list[str]:
        """Order keys as first seen, so that equal objects give equal texts."""
        names = list(map(plain_name, keys))
        if self._layout.labels is Labels.HIDDEN or len(self._orders) > _REMEMBERED_ORDERS:
            order = self._orders.get(frozenset(names), names)
        else:
            order = self._orders.setdefault(frozenset(names), names)
        return keys if order == names else sorted(keys, key=lambda x: order.index(plain_name(x)))

    def _of_run(self, run: Objects) -> Records:
        choice = _choice(self._name, Sample(run, [run]), self._layout, may_lack_any=True)
        is_given = self._layout.text and choice.columns.is_chosen
        has_order = is_given or not self._binding.isdisjoint(run.names)
        run.in_order = None if has_order else self._in_order
        if not self._is_noted:
            _note(self._name, run, choice)
            self._is_noted = True
        return _records(self._name, run, choice, self._layout)

    def records(self, table: Objects) -> Records:
        given = set(map(plain_name, self._layout.text))
        runs = table.runs({*TEXT_NAMES, *self._layout.like.text_names}, given, self._binding)
        parts = list(map(self._of_run, runs))
        joined = Records.join(self._name, parts) if parts[1:] else parts[0]
        return replace(joined, lines=table.lines)


def batches(
    name: str, tables: Iterator[Table], layout: Layout, held: list[Table]
) -> Iterator[Records]:
    """Yield the records of one file. `held` has every table of the input; a stream has none.

    Training chooses columns once for all objects, so no other field stands in for a missing text.
    """
    if (first := next(tables, None)) is None:
        return
    if not first.lines:
        yield Records(heading=first.heading)
        return
    arrived, choice = [first], None
    by_object = first.is_sparse and not layout.needs_columns
    if held or not by_object:
        sample = Sample(first, held) if held else Sample(first, arrived, tables)
        choice = _choice(name, sample, layout, may_lack_any=first.is_sparse and not held)
        _note(name, first, choice)
        by_object &= not (layout.text and choice.columns.is_chosen)
    objects = _ObjectReader(name, layout, is_noted=choice is not None)
    for table in chain(arrived, tables):
        if choice and not (by_object and not cast(Objects, table).is_even):
            yield _records(name, table, choice, layout)
        else:
            batch = objects.records(cast(Objects, table))
            yield replace(batch, schema=Schema(choice.columns)) if choice else batch
