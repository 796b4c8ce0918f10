"""Objects with named fields as a table, as JSON and data frames hold them.

A nested field has a dotted name, such as `fields.summary`. A name passes through a list.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby, repeat
from typing import Any

from ncdcli.core import limits
from ncdcli.core.errors import DataError
from ncdcli.core.records import BETWEEN_LABELS
from ncdcli.core.schema import plain_name
from ncdcli.readers.streams import utf8
from ncdcli.readers.tables.table import Table

TOO_DEEP = f"nested deeper than the limit of {limits.JSON_DEPTH} levels; flatten it"
_NESTED = frozenset([dict, list, tuple])

Order = Callable[[list[str]], list[str]]  # of an object's fields in its text, given their own


def is_missing(value: Any) -> bool:
    """None, or the gap of a data frame."""
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def text_of(value: Any) -> str:
    """Any value as a cell of a table would hold it."""
    if isinstance(value, str):
        return value
    if type(value) is int:  # the commonest of the rest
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
        """A value is a dict, or a string that is only a text."""
        self._name, self.lines, self._values = name, lines, values
        fields = chain.from_iterable(map(dict.values, values))
        is_flat = set(map(type, values)) == {dict} and _NESTED.isdisjoint(map(type, fields))
        self.has_lists = not is_flat  # or may have
        self._flat = values if is_flat else list(map(_flattened, repeat(name), lines, values))
        self._counts = Counter(chain.from_iterable(self._flat))
        # The fullest object has the most to say about the order of the fields.
        fullest = max(self._flat, key=len) if values else {}
        self.header = list(dict.fromkeys([*fullest, *self._counts]))
        self.width = len(self.header)
        self.in_order: Order | None = None  # if not that of the columns

    @property
    def is_even(self) -> bool:
        return self._counts.total() == self.width * len(self._flat)

    def _fields(self, at: int) -> list[Any]:
        """One field may be spelt in several ways."""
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

    def rows(self, columns: Sequence[int]) -> Iterable[Sequence[bytes]]:
        """Objects that differ are taken one by one, since each may have fields of its own."""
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
        """Runs of objects that agree, for each set of plain names, on whether they have any.

        If some names are binding, objects that have none at all must agree on all their fields.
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
            rows = slice(start, start := start + len(list(run)))
            part = Objects(self._name, self.lines[rows], self._values[rows])
            part.description = self.description
            yield part


def share_header(tables: Sequence[Table]) -> None:
    """Give the parts of one file the fields of them all."""
    fullest = max((table.header for table in tables), key=len, default=())
    header = list(dict.fromkeys(chain(fullest, *(table.header for table in tables))))
    for table in tables:
        table.header, table.width = header, len(header)
