"""Records from what a program passes: strings, bytes and paths."""

import os
from collections.abc import Iterable
from typing import Any

from ncdcli.errors import UsageError
from ncdcli.items import File, Item, file_item
from ncdcli.records.batch import Records
from ncdcli.records.streams import utf8

Value = str | Item | os.PathLike[str] | list[Any] | tuple[Any, ...]


def _item(value: Value) -> Item:
    if isinstance(value, str):
        return utf8(value)
    if isinstance(value, bytes | File):
        return value
    if isinstance(value, os.PathLike):
        return file_item(os.fspath(value))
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
        records = Records(ids, list(map(_item, values)), whole_files=whole)
    if not records.items and not may_be_empty:
        raise UsageError("no items were given")
    if labels is not None:
        records.labels = list(map(str, labels))
    if labelled and len(records.labels) != len(records.items):
        raise UsageError(f"{len(records.items)} items but {len(records.labels)} labels")
    return records
