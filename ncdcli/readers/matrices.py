"""Reads back a square matrix, in any format that `ncd matrix` writes."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.limits import check_matrix
from ncdcli.readers import streams

Named = tuple[list[str], Array]
Lines = Iterator[tuple[int, str]]

_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "\\": "\\"}


def _unescaped(cell: str) -> str:
    return re.sub(r"\\([tnr\\])", lambda escape: _ESCAPED[escape[1]], cell)


def _cells(line: str) -> tuple[str, list[str]]:
    """A row's name and numbers, in JSON, TSV or PHYLIP."""
    if line.startswith('{"') and line.endswith("}"):
        row = json.loads(line)
        return row["id"], list(row["distances"].values())
    if "\t" in line:
        name, *numbers = line.rstrip("\t").split("\t")
        return _unescaped(name), numbers
    name, *numbers = line.split()
    return name, numbers


def _from_rows(name: str, lines: Lines) -> Named:
    ids: list[str] = []
    values = np.empty((0, 0))
    for number, line in lines:
        try:
            identifier, numbers = _cells(line)
            if not ids:
                check_matrix(len(numbers), len(numbers), copies=2)
                values = np.empty((len(numbers), len(numbers)))
            values[len(ids)] = np.array(numbers, float).reshape(len(values))
        except (ValueError, LookupError, AttributeError):
            raise DataError(
                f"{name}:{number}: not a row of a square matrix; save one with 'ncd matrix'"
            ) from None
        ids.append(identifier)
    return ids, values[: len(ids)]


def _from_pairs(name: str, lines: Lines) -> Named:
    places: dict[str, int] = {}
    cells = []
    for number, line in lines:
        try:
            one, other, distance = line.split("\t")
            row, column = (places.setdefault(item, len(places)) for item in (one, other))
            cells.append((row, column, float(distance)))
        except ValueError:
            raise DataError(f"{name}:{number}: not two ids and a distance") from None
    check_matrix(len(places), len(places), copies=2)
    values = np.full((len(places), len(places)), np.nan)
    np.fill_diagonal(values, 0)
    for row, column, value in cells:
        values[row, column] = value
    return list(map(_unescaped, places)), np.where(np.isnan(values), values.T, values)


def _from_text(name: str, blocks: Iterator[streams.Block]) -> Named:
    numbered = chain.from_iterable(enumerate(block.lines(), block.line) for block in blocks)
    lines = ((number, line.decode()) for number, line in numbered if line.strip())
    first = next(lines, (1, ""))
    cells = first[1].split("\t")
    if cells == ["id", "other", "distance"]:
        return _from_pairs(name, lines)
    if cells[0].strip().lower() in ("id", "") or first[1].strip().isdecimal():
        return _from_rows(name, lines)
    return (_from_pairs if len(cells) == 3 else _from_rows)(name, chain([first], lines))


def symmetric(name: str, values: Array) -> Array:
    """A checked matrix, with the mean of the two orders in each cell."""
    if values.ndim != 2 or values.shape[0] != values.shape[1] or not values.size:
        raise DataError(
            f"{name}: not a square matrix; save one with 'ncd matrix', without --against"
        )
    if not np.isfinite(values).all():
        raise DataError(f"{name}: some distances are missing or infinite; give every pair a number")
    values = np.maximum((values + values.T) / 2, 0)
    np.fill_diagonal(values, 0)
    return values


def read(path: str, encoding: str | None) -> Named:
    name = streams.name_of(path)
    first, chunks = streams.peeked(streams.chunks(path), b"")
    if first.startswith(b"\x93NUMPY"):
        try:
            values = np.load(io.BytesIO(b"".join(chunks))).astype(float, copy=False)
        except (ValueError, EOFError) as error:
            raise DataError(f"{name}: not a whole array of numbers ({error})") from None
        ids = [str(row + 1) for row in range(len(values) if values.ndim else 0)]
    else:
        ids, values = _from_text(name, streams.blocks_of(name, chunks, encoding))
    return ids, symmetric(name, values)
