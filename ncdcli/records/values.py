"""Records from what a program passes: strings, bytes and paths."""

import os
from collections.abc import Iterable
from typing import Any

from ncdcli.errors import DataError, UsageError
from ncdcli.items import File, Item
from ncdcli.records.batch import Layout, Records
from ncdcli.records.files import item_of
from ncdcli.records.streams import utf8

Value = str | Item | os.PathLike[str] | list[Any] | tuple[Any, ...]

_USUAL = Layout()


def _item(value: Value, layout: Layout) -> Item:
    if isinstance(value, str):
        return utf8(value)
    if isinstance(value, bytes | File):
        return value
    if isinstance(value, os.PathLike):
        return item_of(os.fspath(value), layout)
    if isinstance(value, list | tuple):
        return utf8(
            "\t".join("?" if cell is None else str(cell).replace("\t", " ") for cell in value)
        )
    raise UsageError(
        f"an item must be str, bytes, a Path or a row as a list, not {type(value).__name__}"
    )


def given(
    values: Records | Iterable[Value],
    labels: Iterable[object] | None = None,
    labelled: bool = False,
    may_be_empty: bool = False,
    layout: Layout = _USUAL,
) -> Records:
    """A string is text, and bytes or a path is a whole file. Ids count from 1."""
    if isinstance(values, str | bytes | os.PathLike):
        raise UsageError("give a list of items, even for one; ncdcli.read() opens a file of them")
    if isinstance(values, Records):
        records = Records(**vars(values))
    else:
        values = list(values)
        ids = list(map(str, range(1, len(values) + 1)))
        whole = not any(isinstance(value, str | list | tuple) for value in values)
        records = Records(ids, [_item(value, layout) for value in values], whole_files=whole)
    if not records.items and not may_be_empty:
        raise UsageError("no items were given")
    if labels is not None:
        labels = list(labels)
        if gaps := [at for at, label in enumerate(labels, 1) if label is None or label != label]:
            raise DataError(f"item {gaps[0]}: no label; leave out the items that have none")
        records.labels = list(map(str, labels))
    if labelled and len(records.labels) != len(records.items):
        raise UsageError(f"{len(records.items)} items but {len(records.labels)} labels")
    return records
