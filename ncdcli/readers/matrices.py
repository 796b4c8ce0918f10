"""Reads back a square matrix, in any format that `ncd matrix` writes, or as PHYLIP and Mash do."""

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

_ZERO = re.compile(r"0(\.0*)?")
_NUMBER = re.compile(r"[-+.\deE]+")
_STRICT_NAME = 10  # characters, in PHYLIP's own format
_ROUNDING_NOISE = 1e-3  # a distance of 0 may be rounded this far below 0, even at three decimals
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "\\": "\\"}


def _unescaped(cell: str) -> str:
    return re.sub(r"\\([tnr\\])", lambda escape: _ESCAPED[escape[1]], cell)


def _cells(line: str) -> tuple[str, list[str]]:
    """Split a row in JSON, TSV or space-separated form into its name and its numbers."""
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


def _unwrapped(lines: Lines) -> Lines:
    """Join continuation lines: PHYLIP's own programs wrap a long row onto indented lines."""
    rows: list[tuple[int, str]] = []
    for number, line in lines:
        if rows and line[0] == " ":
            rows[-1] = rows[-1][0], rows[-1][1] + line
        else:
            yield from rows
            rows = [(number, line)]
    yield from rows


def _phylip_cells(line: str, width: int, is_strict: bool) -> list[str]:
    """Split a PHYLIP row. A strict, ten-character name may touch the first of `width` numbers.

    Unless the file is known to be strict, what looks like one number is not cut.
    """
    name, rest = line[:_STRICT_NAME], line[_STRICT_NAME:]
    if rest[:1].strip() and name[-1].strip() and len(numbers := rest.split()) == width:
        is_one_number = _NUMBER.fullmatch(name.split()[-1] + numbers[0])
        if "\t" not in name and (is_strict or not is_one_number):
            return [name, *numbers]
    return line.rstrip().split("\t" if "\t" in line else None)


def _from_phylip(name: str, count: int, lines: Lines) -> Named:
    """Read a square or lower-triangular matrix, diagonal optional. Names may contain spaces."""
    check_matrix(count, count, copies=2)
    ids: list[str] = []
    values = np.zeros((count, count))
    extra = None  # numbers in the first row: `count` if square, 1 with a diagonal, else 0
    for number, line in _unwrapped(lines):
        if extra is None:
            is_strict = bool(re.match(r"0\.0+(\s|$)", line[_STRICT_NAME:]))  # the diagonal's 0
            is_triangle = is_strict and len(line[_STRICT_NAME:].split()) == 1
            cells = _phylip_cells(line, 1 if is_triangle else count, is_strict)
            if len(cells) > count > 1:
                extra = count
            else:
                extra = int(_ZERO.fullmatch(cells[-1]) is not None and len(cells) > 1)
        width = count if extra > 1 else len(ids) + extra
        cells = _phylip_cells(line, width, is_strict)
        try:
            row = np.array(cells[max(len(cells) - width, 1) :], float).reshape(width)
            values[len(ids), :width] = row
        except (ValueError, IndexError):
            raise DataError(
                f"{name}:{number}: not row {len(ids) + 1} of a matrix of {count}"
            ) from None
        if extra <= 1:
            values[:width, len(ids)] = row
        ids.append(" ".join(cells[: len(cells) - width]))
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
    if first[1].strip().isdecimal():
        return _from_phylip(name, int(first[1]), lines)
    if cells[0].strip().lower() in ("id", ""):
        return _from_rows(name, lines)
    return (_from_pairs if len(cells) == 3 else _from_rows)(name, chain([first], lines))


def symmetric(name: str, values: Array) -> Array:
    """Check a matrix, and make it symmetric by averaging it with its transpose."""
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
    first, chunks = streams.head_of(streams.chunks(path), len(b"\x93NUMPY"))
    if first.startswith(b"\x93NUMPY"):
        try:
            values = np.load(io.BytesIO(b"".join(chunks))).astype(float, copy=False)
        except (ValueError, EOFError) as error:
            raise DataError(f"{name}: not a whole array of numbers ({error})") from None
        ids = [str(row + 1) for row in range(len(values) if values.ndim else 0)]
    else:
        ids, values = _from_text(name, streams.blocks_of(name, chunks, encoding))
    checked = symmetric(name, values)
    np.fill_diagonal(values, 0)
    row, column = np.unravel_index(values.argmin(), values.shape)
    if values[row, column] < -_ROUNDING_NOISE:
        raise DataError(
            f"{name}: {ids[row]!r} and {ids[column]!r} are {values[row, column]:g} apart, which "
            "is no distance; give the pair a number from 0, or leave one of them out"
        )
    return ids, checked
