"""Finds the label column from a table's cells. No other choice of column depends on cells."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import AnyStr, NamedTuple

from ncdcli.readers.labels import label_key
from ncdcli.readers.tables.table import Table

_PAIR_ROWS = 100  # enough for even 100 labels to repeat, and few for a stream to wait for


def repeats(values: Sequence[AnyStr]) -> bool:
    """Whether at least a third of the values are shared, so that a few copies do not count."""
    shared = sum(count for count in Counter(filter(None, values)).values() if count > 1)
    return 3 * shared >= len(values) > 0


def _key(value: bytes | str) -> str:
    return label_key(value if isinstance(value, str) else value.decode())


class Sample(NamedTuple):
    """The rows seen so far: those of all the files in training, and otherwise those of one."""

    own: Table  # the file's first table
    tables: list[Table]
    more: Iterator[Table] = iter(())  # the rest of a stream, moved to `tables` as needed

    def _cells(self, table: Table, at: int) -> list[bytes]:
        """Return column `at` of `own` from any table, or [] if under a third of rows have it."""
        if table.header is not self.own.header and (table.header or self.own.header):
            at = table.places.get(self.own.names[at], [-1])[0] if self.own.header else -1
        return table.column(at) if at >= 0 and 3 * table.holders(at) >= len(table.lines) else []

    def values(self, at: int, count: int | None = None) -> list[bytes]:
        cells = chain.from_iterable(self._cells(table, at) for table in self.tables)
        return list(islice(cells, count))

    def renames(self, at: int, label: int | None) -> bool:
        """Whether a column maps one-to-one to the labels, as a numeric class code does."""
        pairs: set[tuple[str, str]] = set()
        for table in self.tables:
            labels: Sequence[bytes | str] = table.labels or []
            if not labels and label is not None:
                labels = self._cells(table, label)
            found = set(zip(self._cells(table, at), labels, strict=False))
            pairs.update((_key(cell), _key(x)) for cell, x in found if x)
            if len({cell for cell, _ in pairs if cell}) > len({x for _, x in pairs}):
                return False  # stop early, as for a column of prose
        filled = [(cell, x) for cell, x in pairs if cell]
        is_one_to_one = all(len(set(side)) == len(filled) for side in zip(*filled, strict=True))
        has_every_label = len(filled) == len({x for _, x in pairs}) > 0
        return is_one_to_one and has_every_label and repeats(self.values(at))

    def label_of_two(self, is_needed: bool) -> int | None:
        """Pick the label of two headerless columns: the first, unless only the second repeats."""
        while sum(len(x.lines) for x in self.tables) < _PAIR_ROWS and (x := next(self.more, None)):
            self.tables.append(x)
        first, second = (self.values(at, _PAIR_ROWS) for at in (0, 1))
        if repeats(first):
            return 0
        if is_needed:
            first = self.values(0)
            return int(not repeats(first) and len(set(self.values(1))) < len(set(first)))
        # Copies of a text, beside their short ids, are not labels.
        return 1 if repeats(second) and sum(map(len, second)) < sum(map(len, first)) else None
