"""What each column of a table holds, and rows packed into words.

A row is an item whose cells have tabs between them. Each categorical column takes the fewest bits
that number its values, in a 32-bit word that it shares with others.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ncdcli.arrays import Array
from ncdcli.errors import DataError
from ncdcli.items import Item, content
from ncdcli.records.columns import MISSING

_WORD_BITS = 32
_BLOCK_ROWS = 20_000  # split into cells at a time
_DIGITS = re.compile(r"[+-]?[$€£]?\d[\d.,']*\s?[%€]?")  # meant as a number, even if not read as one


def _columns(items: Sequence[Item], width: int) -> Iterator[tuple[int, list[list[bytes]]]]:
    """Blocks of rows, each as its first row's position and its columns."""
    for start in range(0, len(items), _BLOCK_ROWS):
        rows = list(map(content, items[start : start + _BLOCK_ROWS]))
        if any(row.count(b"\t") != width - 1 for row in rows):
            raise DataError(f"every row of the table needs {width} attributes")
        cells = b"\t".join(rows).split(b"\t")
        yield start, [cells[at::width] for at in range(width)]


def _value(cell: bytes, folded: bool = False) -> str | None:
    if cell.strip().lower() in MISSING:
        return None
    text = cell.strip().decode(errors="replace")
    return text.casefold() if folded else text


def _number(value: str | None) -> float:
    """NaN for anything but a number, with a decimal point or a decimal comma."""
    try:
        number = float("".join((value or "").split()).replace(",", ".").replace("_", " "))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _check_separator(name: str, texts: list[str], mark: str) -> None:
    """Refuse numbers in which a mark could as well group thousands as begin decimals."""
    marked = [text for text in texts if mark in text]
    grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
    if 0 < len(marked) < len(texts) and all(map(grouped.fullmatch, marked)):
        raise DataError(
            f"column {name}: the {mark!r} in {marked[0]!r} may mark thousands or decimals; "
            "save the numbers without separators of thousands"
        )


@dataclass
class Column:
    name: str
    numeric: bool  # if so, 1.0 and 1,0 are one value
    values: list[Any]  # of a categorical column, by code; None stands for a missing value
    word: int = -1  # -1 for a column that is scaled by its range instead
    shift: int = 0
    folded: bool = False  # whether `values` are in one letter case, and match any

    @classmethod
    def infer(
        cls, name: str, cells: set[bytes], categorical: bool, scaled: bool, folded: bool
    ) -> "Column":
        values = set(map(_value, cells))
        texts = sorted(value for value in values if value is not None)
        numbers = [] if categorical else list(map(_number, texts))
        odd = [text for text, number in zip(texts, numbers, strict=False) if math.isnan(number)]
        wordy = [text for text in odd if not _DIGITS.fullmatch(text)]
        if scaled and odd and len(wordy) <= len(texts) / 4:
            raise DataError(
                f"column {name} holds numbers, but also {odd[0][:40]!r}; "
                f"correct that, or give --categorical {name}"
            )
        numeric = bool(numbers) and not odd
        if numeric and scaled:
            _check_separator(name, texts, ",")
            return cls(name, True, [])
        known: list[Any] = sorted(set(numbers)) if numeric else texts
        if folded and not numeric:
            known = sorted(set(map(str.casefold, texts)))
        return cls(name, numeric, known + [None] * (None in values), word=0, folded=folded)

    @property
    def bits(self) -> int:
        return max(len(self.values) - 1, 1).bit_length()

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self.values)}

    def _read(self, cell: bytes) -> float:
        """A number or a code. A category that matches nothing gives -1 - its code."""
        value = _value(cell, self.folded)
        if self.word < 0:
            return _number(value)
        if value is None:
            return -1 - self._codes.get(None, 0)
        return self._codes.get(_number(value) if self.numeric else value, -1)

    def read(self, cells: list[bytes]) -> Array:
        known = {cell: self._read(cell) for cell in set(cells)}
        return np.fromiter(map(known.__getitem__, cells), float, len(cells))


class Packed(NamedTuple):
    """Rows lie along the second axis, so that one attribute of many rows is a vector."""

    words: Array  # uint32
    unmatched: Array  # like `words`: the top bit of each field that is missing or unseen
    numbers: Array  # float64; NaN where missing


@dataclass
class Packing:
    columns: list[Column]

    @classmethod
    def infer(
        cls,
        items: Sequence[Item],
        names: Sequence[str],
        categorical: set[int],
        scaled: bool,
        folded: bool,
    ) -> "Packing":
        """With `scaled`, numeric columns stay numbers; otherwise every column is categorical."""
        seen: list[set[bytes]] = [set() for _ in names]
        for _, block in _columns(items, len(names)):
            for cells, more in zip(seen, block, strict=True):
                cells.update(more)
        columns = [
            Column.infer(name, seen[at], at in categorical, scaled, folded)
            for at, name in enumerate(names)
        ]
        numeric = [(c.name, cells) for c, cells in zip(columns, seen, strict=True) if c.word < 0]
        if any(b"," in b"".join(cells) for _, cells in numeric):  # then points may group thousands
            for name, cells in numeric:
                _check_separator(name, sorted(filter(None, map(_value, cells))), ".")
        filled: list[int] = []
        for column in sorted((c for c in columns if c.word >= 0), key=lambda c: -c.bits):
            fitting = (at for at, bits in enumerate(filled) if bits + column.bits <= _WORD_BITS)
            column.word = next(fitting, len(filled))
            filled += [0] * (column.word == len(filled))
            column.shift = filled[column.word]
            filled[column.word] += column.bits
        return cls(columns)

    @cached_property
    def masks(self) -> Array:
        """For each word, the top bit of each field, and the fields' other bits."""
        masks = np.zeros((1 + max(column.word for column in self.columns), 2), np.uint32)
        for column in self.columns:
            if column.word >= 0:
                top = 1 << column.shift + column.bits - 1
                masks[column.word] |= np.array([top, top - (1 << column.shift)], np.uint32)
        return masks

    def pack(self, items: Sequence[Item]) -> Packed:
        words, unmatched = (np.zeros((len(self.masks), len(items)), np.uint32) for _ in range(2))
        numbers = np.empty((sum(column.word < 0 for column in self.columns), len(items)))
        for start, block in _columns(items, len(self.columns)):
            rows, spare = slice(start, start + _BLOCK_ROWS), iter(numbers)
            for column, cells in zip(self.columns, block, strict=True):
                values = column.read(cells)
                if column.word < 0:
                    next(spare)[rows] = values
                    continue
                codes = np.where(values < 0, -1 - values, values).astype(np.uint32)
                words[column.word, rows] |= codes << column.shift
                unmatched[column.word, rows] |= (values < 0).astype(
                    np.uint32
                ) << column.shift + column.bits - 1
        return Packed(words, unmatched, numbers)
