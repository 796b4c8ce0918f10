"""Records from what a program passes: strings, bytes, paths and rows."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.items import File, Item, Residues, content
from ncdcli.core.records import Records, TableShape, plain_name
from ncdcli.readers.files import item_of
from ncdcli.readers.layout import Layout
from ncdcli.readers.leaks import KnownLabels
from ncdcli.readers.streams import utf8

Value = str | Item | os.PathLike[str] | list[Any] | tuple[Any, ...]


def _item(value: Value, layout: Layout) -> Item:
    if isinstance(value, str):
        return utf8(value)
    if isinstance(value, bytes | File):
        return value
    if isinstance(value, os.PathLike):
        return item_of(os.fspath(value), layout)
    if isinstance(value, list | tuple):
        cells = ("?" if cell is None else str(cell).replace("\t", " ") for cell in value)
        return utf8("\t".join(cells))
    raise UsageError(
        f"an item must be str, bytes, a Path or a row as a list, not {type(value).__name__}"
    )


def _from_values(values: Iterable[Value], layout: Layout) -> Records:
    if isinstance(values, str | bytes | os.PathLike) or not isinstance(values, Iterable):
        raise UsageError("give a list of items, even for one; ncdcli.read() opens a file of them")
    values = list(values)
    return Records(
        ids=list(map(str, range(1, len(values) + 1))),
        items=[_item(value, layout) for value in values],
        whole_files=not any(isinstance(value, str | list | tuple) for value in values),
    )


def _aligned(records: Records, own: TableShape, training: TableShape) -> Records:
    """A table with the attributes of the training table, found by name or else by position."""
    if own.header and training.header:
        places: list[Any] = list(map(plain_name, own.attribute_names()))
        wanted: list[Any] = list(map(plain_name, training.attribute_names()))
    elif own.width == training.width:
        places, wanted = own.attributes, training.attributes
    else:
        return records
    if places == wanted:
        return records
    for name, place in zip(training.attribute_names(), wanted, strict=True):
        if place not in places:
            raise DataError(f"{records.source}: no column {name!r}, which the training table has")
    order = list(map(places.index, wanted))
    rows = (content(item).split(b"\t") for item in records.items)
    items: list[Item] = [b"\t".join(cells[at] for at in order) for cells in rows]
    return replace(records, items=items, shape=training)


def _as_table(records: Records, training: TableShape | None) -> Records:
    if records.shape:
        return _aligned(records, records.shape, training) if training else records
    was_read_as_text = records.source != Records.source and not records.whole_files
    if was_read_as_text and not any(b"\t" in content(item) for item in records.items):
        raise UsageError(f"{records.source} was read as text; for a table, read it with table=True")
    return records


def _without_labels(records: Records, known: KnownLabels) -> Records:
    """Queries, like the lines of a file, must not show their own label."""
    if records.labels or records.whole_files or records.shape:
        return records
    items = [
        item if isinstance(item, File | Residues) else known.line_without_label(item)
        for item in records.items
    ]
    return replace(records, items=items)


def records_of(values: Records | Iterable[Value], layout: Layout) -> Records:
    """A string is text, and bytes or a path is a whole file. Ids count from 1."""
    records = replace(values) if isinstance(values, Records) else _from_values(values, layout)
    if not records.items and layout.known is None:
        raise UsageError("no items were given")
    if layout.table:
        return _as_table(records, layout.shape)
    return _without_labels(records, layout.known) if layout.known else records


def with_labels(records: Records, labels: Iterable[object] | None) -> Records:
    """Labels become strings. Without any, the records must have their own."""
    if labels is not None:
        labels = list(labels)
        if gaps := [at for at, label in enumerate(labels, 1) if label is None or label != label]:
            raise DataError(f"item {gaps[0]}: no label; leave out the items that have none")
        records = replace(records, labels=list(map(str, labels)))
    if len(records.labels) != len(records.items):
        raise UsageError(f"{len(records.items)} items but {len(records.labels)} labels")
    return records
