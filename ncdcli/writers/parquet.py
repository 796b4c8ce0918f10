"""Rows as a Parquet file, through pyarrow. A column that came from Parquet keeps its type."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import pyarrow
from pyarrow import parquet

from ncdcli.core.errors import DataError
from ncdcli.writers.names import distinct
from ncdcli.writers.rows import ABSENT, CellColumns, InputCells, cell_text, plain_cells

_NO_COMMON_TYPE = pyarrow.ArrowException, OverflowError, TypeError


def _as_stored(parts: Sequence[Sequence[Any]]) -> Any:
    """Join the arrays that a column was read from. Return None if some values have none."""
    tables = []
    for cells in parts:
        if not isinstance(cells, InputCells):
            return None
        start = 0
        for count, array in cells.arrays:
            if array is None and any(x is not ABSENT for x in cells[start : start + count]):
                return None
            tables.append(pyarrow.table({"": pyarrow.nulls(count) if array is None else array}))
            start += count
    with suppress(*_NO_COMMON_TYPE):
        return pyarrow.concat_tables(tables, promote_options="permissive").column(0)
    return None


def _inferred(values: list[Any]) -> Any:
    """Return an array of the values' common type, or of their texts if they have none."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 or kinds == {int, float}:  # pyarrow would cut a time to fit among dates
        with suppress(*_NO_COMMON_TYPE):
            array = pyarrow.array(values)
            # Only a trial shows what Parquet cannot hold, such as an object with no fields.
            parquet.write_table(pyarrow.table({"": array[:0]}), io.BytesIO())
            return array
    return pyarrow.array([x if x is None else cell_text(x) for x in values], pyarrow.string())


def _array(name: str, parts: Sequence[Sequence[Any]]) -> Any:
    if (stored := _as_stored(parts)) is not None:
        return stored
    try:
        return _inferred([None if x is ABSENT else x for part in parts for x in plain_cells(part)])
    except UnicodeEncodeError:
        raise DataError(
            f"the column {name!r} has text that is not Unicode, which Parquet cannot hold; "
            "write CSV instead"
        ) from None


def write_parquet(stream: BinaryIO, names: Sequence[str], batches: Iterable[CellColumns]) -> None:
    """A column's type depends on all of its values, so the rows are held."""
    held = list(batches)
    arrays = [_array(name, [batch[at] for batch in held]) for at, name in enumerate(names)]
    keys = [name.encode(errors="backslashreplace").decode() for name in distinct(names)]
    out = pyarrow.BufferOutputStream()  # pyarrow would hide why a write to `stream` failed
    parquet.write_table(pyarrow.Table.from_arrays(arrays, keys), out)
    stream.write(out.getvalue())
