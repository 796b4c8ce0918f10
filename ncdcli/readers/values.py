"""Records from what a program passes: strings, bytes, paths and rows."""

import io
import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from itertools import islice, repeat
from typing import Any, cast

from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.items import File, Item, Residues, content
from ncdcli.core.records import Records, TableShape, joined_labels, plain_name
from ncdcli.readers.files import item_of, item_of_bytes
from ncdcli.readers.layout import Layout
from ncdcli.readers.leaks import KnownLabels
from ncdcli.readers.streams import utf8

Value = str | Item | os.PathLike[str] | list[Any] | tuple[Any, ...]


_BATCH_VALUES = 1000  # of an iterator at a time: enough work for all workers


def _item(number: int, value: Any, layout: Layout) -> Item:
    if isinstance(value, str):
        return utf8(value)
    if isinstance(value, File | Residues):
        return value
    if isinstance(value, bytes):
        return item_of_bytes(f"item {number}", bytes(value), layout)
    if isinstance(value, os.PathLike):
        return item_of(os.fspath(value), layout)
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1:
        cells = ("?" if cell is None else str(cell).replace("\t", " ") for cell in value)
        return utf8("\t".join(cells))
    raise UsageError(
        f"an item must be str, bytes, a Path or a row as a list, not {type(value).__name__}"
    )


def _each(values: Iterable[Value]) -> Iterator[Value]:
    if isinstance(values, str | bytes | os.PathLike) or not isinstance(values, Iterable):
        raise UsageError("give a list of items, even for one; ncdcli.read() opens a file of them")
    if isinstance(values, io.TextIOBase):
        return (line.removesuffix("\n") for line in values)
    return iter(values)


def _from_values(values: list[Value], layout: Layout, first_id: int = 1) -> Records:
    numbers = range(first_id, first_id + len(values))
    if set(map(type, values)) == {str}:
        return Records(list(map(str, numbers)), list(map(utf8, cast(list[str], values))))
    are_files = [isinstance(value, bytes | File | os.PathLike) for value in values]
    return Records(
        ids=list(map(str, numbers)),
        items=[_item(number, value, layout) for number, value in zip(numbers, values, strict=True)],
        whole_files=all(are_files),
        are_files=are_files if any(are_files) and not all(are_files) else [],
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
    are_files = records.are_files or repeat(False)
    items = [
        item if is_file or isinstance(item, File | Residues) else known.line_without_label(item)
        for item, is_file in zip(records.items, are_files, strict=False)
    ]
    return replace(records, items=items)


def _fitted(records: Records, layout: Layout) -> Records:
    if layout.table:
        return _as_table(records, layout.shape)
    return _without_labels(records, layout.known) if layout.known else records


def records_of(values: Records | Iterable[Value], layout: Layout) -> Records:
    """A string is text, and bytes or a path is a whole file. Ids count from 1."""
    if isinstance(values, Records):
        records = replace(values)
    else:
        records = _from_values(list(_each(values)), layout)
    if not records.items:
        raise UsageError("no items were given")
    return _fitted(records, layout)


def batches_of(values: Records | Iterable[Value], layout: Layout) -> Iterator[Records]:
    """The same for queries, of which there may be none, or no end."""
    if isinstance(values, Records):
        yield _fitted(values, layout)
        return
    size = len(values) if isinstance(values, Sized) else _BATCH_VALUES
    remaining = _each(values)
    first_id = 1
    while batch := list(islice(remaining, size)):
        yield _fitted(_from_values(batch, layout, first_id), layout)
        first_id += len(batch)


def with_originals(records: Records) -> Records:
    """A program's texts are their own originals."""
    if records.originals or records.whole_files:
        return records
    return replace(
        records, originals=[content(item).decode(errors="replace") for item in records.items]
    )


def label_of(value: object) -> str:
    """A label as a string, or nothing for a gap."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | set | frozenset):
        names = list(map(label_of, value))
        return joined_labels(names if isinstance(value, list) else sorted(names))
    if isinstance(value, dict) or getattr(value, "ndim", 0) > 0:
        raise UsageError(f"a label must be one value or a list of them, not {value!r:.40}")
    return "" if value is None or value != value else str(value)


def with_labels(records: Records, labels: Iterable[object] | None) -> Records:
    """Without any labels, the records must have their own."""
    if labels is not None:
        if not isinstance(labels, Iterable):
            raise UsageError(f"labels must be a list, not {labels!r:.40}")
        records = replace(records, labels=list(map(label_of, labels)))
        if "" in records.labels:
            number = records.labels.index("") + 1
            raise DataError(f"item {number}: no label; leave out the items that have none")
    if len(records.labels) != len(records.items):
        raise UsageError(f"{len(records.items)} items but {len(records.labels)} labels")
    return records
