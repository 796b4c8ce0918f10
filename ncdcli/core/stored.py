"""Reads the values of a saved model, and checks each as it is taken.

Kernels do not check their indices, so whatever restores an array must state its type, its shape
and the range of its values. To save, an object gives a plain `dict` of JSON values and arrays.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

import numpy as np

from ncdcli.core.arrays import Array, Ragged, pack, unpack
from ncdcli.core.errors import UsageError
from ncdcli.core.items import Files, Item, Part, Strand, content, parts_of

Fields = dict[str, Any]
Parsed = TypeVar("Parsed")

ANY = None  # a wildcard for one dimension of a shape
_MAX_INTEGER = 2**31 - 1
_MAX_NUMBER = 1e30  # far past any weight, and small enough that sums of products stay finite


class InvalidField(Exception):
    """A field is missing, or has a value that no model has. The message is its path."""


def store_items(items: Sequence[Item]) -> Fields:
    offsets, data = pack(list(map(content, items)))
    strands = np.array([isinstance(item, Strand) for item in items], np.uint8)
    return {"offsets": offsets, "bytes": data[: offsets[-1]], "strands": strands}


def store_files(items: Sequence[Item]) -> list[list[Any]]:
    """Return the suffix, start and stop of each file in each item, for saving."""
    return [[[x.suffix, x.start, x.stop] for x in parts_of(item)] for item in items]


class Stored:
    def __init__(self, fields: Fields, path: str = "") -> None:
        self._fields, self._path = fields, path

    def require(self, name: str, condition: object) -> None:
        if not condition:
            raise InvalidField(self._path + name)

    def has(self, name: str) -> bool:
        return self._fields.get(name) is not None

    def _typed(self, name: str, *kinds: type) -> Any:
        value = self._fields.get(name)
        self.require(name, type(value) in kinds)
        return value

    def optional_flag(self, name: str) -> bool:
        return self.has(name) and self.flag(name)

    def flag(self, name: str) -> bool:
        return self._typed(name, bool)

    def integer(self, name: str, least: int = 0, most: int = _MAX_INTEGER) -> int:
        value = self._typed(name, int)
        self.require(name, least <= value <= most)
        return value

    def optional_integer(self, name: str, least: int, most: int = _MAX_INTEGER) -> int | None:
        return self.integer(name, least, most) if self.has(name) else None

    def positive(self, name: str, most: float = _MAX_NUMBER) -> float:
        value = self._typed(name, int, float)
        self.require(name, 0 < value <= most)
        return value

    def text(self, name: str, choices: Collection[str] | None = None) -> str:
        value = self._typed(name, str)
        self.require(name, choices is None or value in choices)
        return value

    def parsed(self, name: str, parse: Callable[[str], Parsed]) -> Parsed:
        """Read a string and parse it as the value of a command-line option."""
        try:
            return parse(self.text(name))
        except (UsageError, ValueError):
            raise InvalidField(self._path + name) from None

    def list_of(self, name: str, *kinds: type) -> list[Any]:
        values = self._typed(name, list)
        self.require(name, set(map(type, values)).issubset(kinds))
        return values

    def integers(self, name: str, least: int, most: int) -> list[int]:
        values = self.list_of(name, int)
        self.require(name, all(least <= value <= most for value in values))
        return values

    def part(self, name: str) -> "Stored":
        return Stored(self._typed(name, dict), f"{self._path}{name}.")

    def parts(self, name: str) -> list["Stored"]:
        return [Stored(fields, f"{self._path}{name}[].") for fields in self.list_of(name, dict)]

    def array(self, name: str, dtype: type, *shape: int | None) -> Array:
        """Read an array, checking its dtype and shape but not its values."""
        array = self._typed(name, np.ndarray)
        self.require(name, array.dtype == dtype and array.ndim == len(shape))
        self.require(name, all(n in (ANY, own) for n, own in zip(shape, array.shape, strict=True)))
        return array

    def bounded(
        self, name: str, dtype: type, *shape: int | None, least: float, below: float
    ) -> Array:
        array = self.array(name, dtype, *shape)
        self.require(name, not array.size or (least <= array.min() and array.max().item() < below))
        return array

    def finite(self, name: str, dtype: type, *shape: int | None) -> Array:
        return self.bounded(name, dtype, *shape, least=-_MAX_NUMBER, below=_MAX_NUMBER)

    def offsets(self, name: str, rows: int | None, total: int) -> Array:
        """The offsets of a `Ragged` that has `total` values."""
        offsets = self.array(name, np.int64, ANY if rows is None else rows + 1)
        self.require(name, len(offsets) and offsets[0] == 0 and offsets[-1] == total)
        self.require(name, (offsets[:-1] <= offsets[1:]).all())
        return offsets

    def ragged_indices(self, name: str, rows: int, below: int) -> Ragged:
        """Rows of int32 indices into something of length `below`."""
        part = self.part(name)
        values = part.bounded("values", np.int32, ANY, least=0, below=below)
        return Ragged(part.offsets("offsets", rows, len(values)), values)

    def items(self, name: str, count: int | None) -> list[bytes]:
        """Read the items that `store_items` saved."""
        part = self.part(name)
        data = part.array("bytes", np.uint8, ANY)
        items = unpack(Ragged(part.offsets("offsets", count, len(data)), data))
        strands = part.array("strands", np.uint8, len(items))
        return [Strand(x) if is_strand else x for x, is_strand in zip(items, strands, strict=True)]

    def files(self, name: str, items: Sequence[bytes]) -> list[bytes]:
        """Restore the file boundaries that `store_files` saved for these items."""
        rows = self.list_of(name, list)
        self.require(name, len(rows) == len(items))
        divided = list(map(Files, items))
        for item, row in zip(divided, rows, strict=True):
            self.require(name, all(map(_is_file, row)))
            item.parts = [Part("", *fields) for fields in row]
        return list(divided)


def _is_file(fields: object) -> bool:
    match fields:
        case [str() | None, int(), int()]:
            return True
    return False
