"""Records from what a program passes: strings, bytes, paths, rows and data frames."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from itertools import islice, repeat
from typing import Any, cast

from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.items import File, Files, Item, Residues, content
from ncdcli.core.records import Records, listed_labels
from ncdcli.readers import sources
from ncdcli.readers.documents.unpacking import Container, finished
from ncdcli.readers.files import items_of, opened, opened_bytes
from ncdcli.readers.labels import checked
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import utf8
from ncdcli.readers.tables.objects import Objects, is_missing

Value = str | Item | os.PathLike[str] | list[Any] | tuple[Any, ...] | dict[str, Any]

_BATCH_VALUES = 1000  # taken from an iterator at a time: enough work for all workers


def _plain(value: Any) -> Any:
    """Convert a data frame's cell to a JSON value. Booleans become "True" and "False"."""
    if getattr(value, "ndim", 0):
        return value.tolist()
    if isinstance(value, bool):
        return str(value)
    return None if is_missing(value) else value


def _values_of(column: Any) -> list[Any]:
    """List a pandas or polars column. float32 becomes text, as Python floats would add digits."""
    is_short = str(column.dtype).lower() == "float32"
    return [x if x != x else str(x) for x in column.to_numpy()] if is_short else column.to_list()


def _columns_of(frame: Any) -> list[tuple[Any, Any]] | None:
    """Return (name, values) per column of a dict or a pandas, polars or Arrow table, or None."""
    if isinstance(frame, Mapping):
        return [
            (key, list(x.values()) if isinstance(x, Mapping) else x) for key, x in frame.items()
        ]
    if hasattr(frame, "to_pydict"):
        return list(frame.to_pydict().items())
    if hasattr(frame, "get_columns"):
        return [(column.name, _values_of(column)) for column in frame.get_columns()]
    if hasattr(frame, "columns") and hasattr(frame, "iloc"):
        if type(frame.index).__name__ != "RangeIndex":  # only a RangeIndex is not saved to a file
            levels = [
                x if x and x not in frame else f"__index_level_{at}__"
                for at, x in enumerate(frame.index.names)
            ]
            frame = frame.rename_axis(levels).reset_index()
        return [(name, _values_of(column)) for name, column in frame.items()]
    return None


def is_table(values: Any) -> bool:
    """Whether it has named columns, as a data frame or a list of dicts has."""
    if isinstance(values, list | tuple):
        return any(isinstance(value, dict) for value in values[:1])
    return isinstance(values, Mapping) or hasattr(type(values), "columns")


def table_of(frame: Any) -> Objects:
    columns = _columns_of(frame)
    if columns is None and not isinstance(frame, list | tuple):
        raise UsageError(f"a {type(frame).__name__} is no table in memory; collect its rows first")
    if columns is not None:
        if any(isinstance(x, str | bytes) or not isinstance(x, Sized) for _, x in columns):
            raise UsageError("a dict of items needs a list for each column; put one row in a list")
        if len({len(x) for _, x in columns}) > 1 or len(dict(columns)) < len(columns):
            raise UsageError("give each column its own name, and a value for each row")
        rows = zip(*(map(_plain, x) for _, x in columns), strict=True)
        frame = map(dict, map(zip, repeat([name for name, _ in columns]), rows))
    objects = [
        {str(key): x for key, x in row.items()} if isinstance(row, dict) else row for row in frame
    ]
    table = Objects(Records.source, range(1, len(objects) + 1), objects)
    table.description = "data frame"
    return table


def _item(number: int, value: Any, layout: Layout) -> Item | Container:
    if isinstance(value, str):
        return utf8(value)
    if isinstance(value, File | Files | Residues):
        return value
    if isinstance(value, bytes):
        return opened_bytes(f"item {number}", bytes(value), layout)
    if isinstance(value, os.PathLike):
        return opened(os.fspath(value), layout)
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1:
        cells = ("?" if cell is None else str(cell).replace("\t", " ") for cell in value)
        return utf8("\t".join(cells))
    if is_missing(value):
        raise UsageError(f"item {number}: is missing; leave it out, or give an empty string")
    raise UsageError(
        f"item {number}: must be str, bytes, a Path or a row, not {type(value).__name__}"
    )


def _each(values: Iterable[Value]) -> Iterator[Value]:
    if isinstance(values, str | bytes | os.PathLike) or not isinstance(values, Iterable):
        raise UsageError("give a list of items, even for one; ncdcli.read() opens a file of them")
    if isinstance(values, io.TextIOBase):
        return (line.removesuffix("\n") for line in values)
    return iter(values)


def _from_values(values: list[Value], layout: Layout, first_id: int = 1) -> Records:
    numbers = range(first_id, first_id + len(values))
    if is_table(values):
        table = table_of(values)
        table.lines = numbers
        return sources.of_table(table, layout)
    if set(map(type, values)) == {str}:
        records = Records(list(map(str, numbers)), list(map(utf8, cast(list[str], values))))
    else:
        are_files = [isinstance(value, bytes | File | os.PathLike) for value in values]
        records = Records(
            ids=list(map(str, numbers)),
            items=items_of(list(map(_item, numbers, values, repeat(layout))), layout),
            whole_files=all(are_files),
            are_files=are_files if any(are_files) and not all(are_files) else [],
        )
        if layout.labels is not Labels.NEEDED:  # for those, it waits until they have their labels
            records = finished(records, layout)
    return _without_labels(records, layout)


def _without_labels(records: Records, layout: Layout) -> Records:
    """Remove any label from the text of each query, as is done for the lines of a file."""
    if layout.labels is not Labels.HIDDEN or layout.attributes or records.whole_files:
        return records
    known, like = layout.known, layout.like.columns
    items = [
        known.text_of(item, like) if type(item) is bytes and not is_file else item
        for item, is_file in zip(records.items, records.are_files or repeat(False), strict=False)
    ]
    return replace(records, items=items)


def _as_given(records: Records, layout: Layout) -> Records:
    """Check that records which were read earlier suit this layout."""
    own, theirs = records.schema.columns, layout.like.attributes
    was_read_as_text = records.source != Records.source and not records.whole_files
    if layout.attributes and was_read_as_text and not records.schema.attributes:
        raise UsageError(f"{records.source} was read as text; for a table, read it with table=True")
    if own and theirs and own.header and theirs.header and not own.has_text_of(theirs):
        raise DataError(f"{records.source}: its attributes are not those of the training table")
    return replace(records) if own or records.labels else _without_labels(records, layout)


def records_of(values: Records | Iterable[Value], layout: Layout) -> Records:
    """A string is text, and bytes or a path is a whole file. Ids count from 1."""
    if isinstance(values, Records):
        return _as_given(values, layout)
    if is_table(values):
        return sources.of_table(table_of(values), layout)
    return _from_values(list(_each(values)), layout)


def batches_of(values: Records | Iterable[Value], layout: Layout) -> Iterator[Records]:
    """Like `records_of`, but in batches, for queries that may be empty or endless."""
    if isinstance(values, Records | Sized):
        records = records_of(cast(Iterable[Value], values), layout)
        yield from [records] if records.items else []
        return
    remaining, first_id = _each(values), 1
    while batch := list(islice(remaining, _BATCH_VALUES)):
        yield _from_values(batch, layout, first_id)
        first_id += len(batch)


def with_originals(records: Records) -> Records:
    """Fill in missing originals with the texts themselves."""
    if records.originals or records.whole_files:
        return records
    return replace(records, originals=[content(x).decode(errors="replace") for x in records.items])


def _label_of(value: object) -> str:
    """Convert a label to a string, which is empty for a missing value."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | set | frozenset):
        names = list(map(_label_of, value))
        return listed_labels(names if isinstance(value, list) else sorted(names))
    if isinstance(value, dict) or getattr(value, "ndim", 0) > 0:
        raise UsageError(f"a label must be one value or a list of them, not {value!r:.40}")
    return "" if is_missing(value) else str(value)


def _labels_of(labels: Iterable[object], count: int) -> list[str]:
    if not isinstance(labels, Iterable):
        raise UsageError(f"labels must be a list, not {labels!r:.40}")
    names = list(map(_label_of, labels))
    if "" in names:
        raise DataError(f"item {names.index('') + 1}: no label; leave out the items that have none")
    if len(names) != count:
        raise UsageError(f"{count} items but {len(names)} labels")
    return names


def labelled(
    values: Records | Iterable[Value], labels: Iterable[object] | None, layout: Layout
) -> Records:
    """Read items with `labels`, or with their own. For a table, `labels` may name a column."""
    values = values if isinstance(values, Records | Sized) else list(_each(values))
    if is_table(values):
        table = table_of(values)
        if isinstance(labels, str):
            layout = replace(layout, label=labels)
        elif labels is not None:
            table.labels = _labels_of(labels, len(table.lines))
        return checked(sources.of_table(table, layout), layout.group)
    if layout.group:
        raise UsageError("only a Source or a table has columns; give group a value for each row")
    records = records_of(cast(Iterable[Value], values), layout)
    if not records.items:
        raise UsageError("no items were given")
    if labels is not None or "" in records.labels or not records.labels:
        given = records.labels if labels is None else labels
        records.labels = _labels_of(given, len(records.items))
    return finished(records, layout)
