"""Presents objects with named fields, from JSON or a data frame, as a table.

A nested field has a dotted name, such as `fields.summary`. Lists add nothing to the name.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby, repeat
from typing import Any

from ncdcli.core import limits
from ncdcli.core.errors import DataError
from ncdcli.core.records import BETWEEN_LABELS, EMPTY_LIST
from ncdcli.core.schema import plain_name
from ncdcli.readers.streams import utf8
from ncdcli.readers.tables.table import Table

TOO_DEEP = f"nested deeper than the limit of {limits.JSON_DEPTH} levels; flatten it"
_NESTED = frozenset([dict, list, tuple])

Order = Callable[[list[str]], list[str]]  # sorts an object's keys into their order in its text


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, or pandas' NA or NaT."""
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def text_of(value: Any) -> str:
    """Convert any value to the text of a table cell."""
    if isinstance(value, str):
        return value
    if type(value) is int:  # a fast path for the next commonest type
        return str(value)
    if isinstance(value, list | tuple | set) or getattr(value, "ndim", 0) > 0:
        return BETWEEN_LABELS.join(filter(None, map(text_of, value)))
    if is_missing(value):
        return ""
    if isinstance(value, bytes):  # a text, or else a key such as a UUID
        text = value.decode(errors="replace")
        return value.hex() if "\ufffd" in text or "\0" in text else text
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(" 00:00:00")  # a day is stored as its midnight


def _texts(values: list[Any]) -> list[str]:
    return values if set(map(type, values)) <= {str} else list(map(text_of, values))


def encoded(values: list[Any]) -> list[bytes]:
    texts = _texts(values)
    return list(map(str.encode if all(map(str.isascii, texts)) else utf8, texts))


def _add_leaves(leaves: dict[str, Any], prefix: str, fields: dict[str, Any], depth: int) -> None:
    if depth > limits.JSON_DEPTH:
        raise RecursionError
    for key, value in fields.items():
        if type(value) is dict:
            _add_leaves(leaves, f"{prefix}{key}.", value, depth + 1)
        elif type(value) is list and not _NESTED.isdisjoint(map(type, value)):
            for part in value:
                own: dict[str, Any] = {}
                _add_leaves(own, prefix, {key: part}, depth + 1)
                for name, leaf in own.items():
                    leaves.setdefault(name, []).append(leaf)
        else:
            leaves[f"{prefix}{key}"] = value


def _flattened(name: str, line: int, value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise DataError(
            f"{name}:{line}: neither a JSON object nor a string; make each record an object"
        )
    leaves: dict[str, Any] = {}
    try:
        _add_leaves(leaves, "", value, depth=1)
    except RecursionError:
        raise DataError(f"{name}:{line}: {TOO_DEEP}") from None
    return leaves


class Objects(Table):
    is_sparse = True

    def __init__(self, name: str, lines: Sequence[int], values: list[Any]) -> None:
        """Each value is a dict, or a string that stands for {"text": value}."""
        self._name, self.lines, self._values = name, lines, values
        fields = chain.from_iterable(map(dict.values, values))
        is_flat = set(map(type, values)) == {dict} and _NESTED.isdisjoint(map(type, fields))
        self.has_lists = not is_flat  # nested objects count too, so it may have none
        self._flat = values if is_flat else list(map(_flattened, repeat(name), lines, values))
        self._counts = Counter(chain.from_iterable(self._flat))
        # The object with the most fields sets the order of the columns.
        fullest = max(self._flat, key=len) if values else {}
        self.header = list(dict.fromkeys([*fullest, *self._counts]))
        self.width = len(self.header)
        self.in_order: Order | None = None  # None for the order of the columns

    @property
    def is_even(self) -> bool:
        return self._counts.total() == self.width * len(self._flat)

    def _fields(self, at: int) -> list[Any]:
        """Return a column's values, merging fields whose names differ only in spelling."""
        fields = list(map(dict.get, self._flat, repeat(self.header[at])))
        for other in self.places[self.names[at]]:
            if other != at:
                spelt = map(dict.get, self._flat, repeat(self.header[other]))
                fields = [x if x is not None else y for x, y in zip(fields, spelt, strict=True)]
        return fields

    def column(self, at: int) -> list[bytes]:
        return encoded(self._fields(at))

    def strings(self, at: int) -> list[str]:
        texts = _texts(self._fields(at))
        composed = {text: utf8(text).decode().strip() for text in set(texts)}
        return list(map(composed.__getitem__, texts))

    def label_cells(self, at: int) -> list[str]:
        """The empty list may be that of a parent, as `labels` is of `labels.name`."""
        cells, own = self.strings(at), f"{self.names[at]}."
        for row in (row for row, cell in enumerate(cells) if not cell):
            empty = (key for key, x in self._flat[row].items() if type(x) in _NESTED and not x)
            if any(own.startswith(f"{plain_name(key)}.") for key in empty):
                cells[row] = EMPTY_LIST
        return cells

    def rows(self, columns: Sequence[int]) -> Iterable[Sequence[bytes]]:
        """Yield rows. If objects have different fields, each gives only those that it has."""
        if self.is_even and not self.in_order:
            return super().rows(columns)
        ranks = {self.header[at]: rank for rank, at in enumerate(columns)}

        @cache
        def chosen(keys: tuple[str, ...]) -> list[str]:
            own = [key for key in keys if key in ranks]
            return self.in_order(own) if self.in_order else sorted(own, key=ranks.__getitem__)

        return ([utf8(text_of(flat[key])) for key in chosen(tuple(flat))] for flat in self._flat)

    def holders(self, at: int) -> int:
        return sum(self._counts[self.header[other]] for other in self.places[self.names[at]])

    def originals(self) -> list[Any]:
        return self._values

    def runs(self, named: set[str], given: set[str], binding: set[str]) -> Iterator["Objects"]:
        """Split into runs of objects that agree on which of the three sets they have names from.

        If `binding` is not empty, objects with no name from any set must have identical fields.
        """
        telling = named, given, binding
        sets = [{key for key in self.header if plain_name(key) in names} for names in telling]
        everywhere = {key for key, count in self._counts.items() if count == len(self._flat)}
        has_others = binding and not (any(sets) or self.is_even)
        if all(keys & everywhere for keys in sets if keys) and not has_others:
            yield self
            return

        def kind(flat: dict[str, Any]) -> object:
            lacks = [keys.isdisjoint(flat) for keys in sets]
            return flat.keys() if all(lacks) and binding else lacks

        start = 0
        for _, run in groupby(self._flat, kind):
            rows = slice(start, start + len(list(run)))
            start = rows.stop
            part = Objects(self._name, self.lines[rows], self._values[rows])
            part.description = self.description
            yield part


def share_header(tables: Sequence[Table]) -> None:
    """Give all the tables of one file the union of their fields."""
    fullest = max((table.header for table in tables), key=len, default=())
    header = list(dict.fromkeys(chain(fullest, *(table.header for table in tables))))
    for table in tables:
        table.header, table.width = header, len(header)
