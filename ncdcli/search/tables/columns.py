"""What one column of a table of attributes holds: numbers, or categories with a code each."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.stored import Fields, Stored
from ncdcli.readers.tables.names import MISSING

WORD_BITS = 32
_DIGITS = re.compile(r"[+-]?[$€£]?\d[\d.,']*\s?[%€]?")  # meant as a number, even if not read as one
_MAX_WORDY_SHARE = 0.25  # a column with at most this share of non-numbers is meant as numeric
_USUAL_MISSING = tuple(sorted(MISSING))


def _text(cell: bytes, missing: Sequence[str] = _USUAL_MISSING) -> str | None:
    text = cell.strip().decode(errors="replace")
    return None if text.lower() in missing else text


def _texts(cells: set[bytes]) -> list[str]:
    """The distinct values, in order, without the missing ones."""
    return sorted({text for text in map(_text, cells) if text is not None})


def _number(text: str | None) -> float:
    """NaN for anything but a number or a percentage, with a decimal point or a decimal comma."""
    digits = "".join((text or "").split()).replace(",", ".")
    if digits.endswith("%"):
        digits = digits[:-1] + "e-2"
    try:
        number = float(digits.replace("_", " "))  # Python alone takes 1_000 for a number
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def check_separator(name: str, cells: set[bytes], mark: str) -> None:
    """Refuse numbers in which `mark` could be either a thousands separator or a decimal mark."""
    texts = _texts(cells)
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
    categories: list[Any] | None  # by code, with None for a missing value; None if it is scaled
    folded: bool = False  # whether the categories are case-folded, and so match in any case
    missing: Sequence[str] = _USUAL_MISSING  # how a missing value is written, in lower case
    word: int = 0  # the index of the 32-bit word that holds the category's code
    shift: int = 0  # the code's lowest bit in that word

    @classmethod
    def infer(
        cls, name: str, cells: set[bytes], *, categorical: bool, scaled: bool, folded: bool
    ) -> "Column":
        """With `scaled`, a numeric column keeps its numbers. Otherwise they become categories."""
        texts = _texts(cells)
        others = [] if categorical else [text for text in texts if math.isnan(_number(text))]
        wordy = [text for text in others if not _DIGITS.fullmatch(text)]
        if scaled and others and len(wordy) <= _MAX_WORDY_SHARE * len(texts):
            raise DataError(
                f"column {name} holds numbers, but also {others[0][:40]!r}; "
                f"correct that, or give --categorical {name}"
            )
        numeric = bool(texts) and not others and not categorical
        if numeric and scaled:
            check_separator(name, cells, ",")
            return cls(name, numeric=True, categories=None)
        categories: list[Any] = texts
        if numeric:
            categories = sorted(set(map(_number, texts)))
        elif folded:
            categories = sorted(set(map(str.casefold, texts)))
        if None in map(_text, cells):
            categories.append(None)
        return cls(name, numeric, categories, folded)

    @property
    def is_scaled(self) -> bool:
        return self.categories is None

    @property
    def bits(self) -> int:
        return max(len(self.categories or ()) - 1, 1).bit_length()

    @property
    def top_bit(self) -> int:
        return 1 << (self.shift + self.bits - 1)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self.categories or ())}

    def _read(self, cell: bytes) -> float:
        text = _text(cell, self.missing)
        if self.is_scaled:
            return _number(text)
        if text is None:
            return -1 - self._codes.get(None, 0)
        if self.numeric:
            return self._codes.get(_number(text), -1)
        return self._codes.get(text.casefold() if self.folded else text, -1)

    def read(self, cells: list[bytes]) -> Array:
        """Each cell's number or code. A missing or unseen category, never equal, is -1 - code."""
        known = {cell: self._read(cell) for cell in set(cells)}
        return np.fromiter(map(known.__getitem__, cells), float, len(cells))

    def store(self) -> Fields:
        return {
            "name": self.name,
            "numeric": self.numeric,
            "categories": self.categories,
            "folded": self.folded,
            "missing": list(self.missing),
            "word": self.word,
            "shift": self.shift,
        }

    @classmethod
    def restore(cls, stored: Stored, max_words: int) -> "Column":
        types = str, float, type(None)
        column = cls(
            name=stored.text("name"),
            numeric=stored.flag("numeric"),
            categories=stored.list_of("categories", *types) if stored.has("categories") else None,
            folded=stored.flag("folded"),
            missing=stored.list_of("missing", str),
            word=stored.integer("word", 0, max_words - 1),
            shift=stored.integer("shift", 0, WORD_BITS - 1),
        )
        stored.require("shift", column.shift + column.bits <= WORD_BITS)
        return column
