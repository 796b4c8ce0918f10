"""What the cells of a table say about its label. Nothing else about columns depends on cells."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ncdcli.readers.labels import label_key
from ncdcli.readers.tables.table import Table

_PAIR_ROWS = 100  # enough for even 100 labels to repeat, and few for a stream to wait for


def repeats(values: Sequence[str]) -> bool:
    """Whether a third of the rows share their value, so that a few copies do not count."""
    counts = Counter(values)
    unshared = counts.pop("", 0) + list(counts.values()).count(1)
    return 3 * (len(values) - unshared) >= len(values) > 0


class Sample(NamedTuple):
    """The rows that are known: in training those of all the files, and otherwise of one."""

    own: Table  # the first of the file
    tables: list[Table]
    more: Iterator[Table] = iter(())  # of a stream, to be added to `tables` if they are needed

    def _cells(self, table: Table, at: int) -> list[str]:
        """Of one of the file's columns in any table. None if too few rows have it to repeat."""
        if table.header is not self.own.header and (table.header or self.own.header):
            at = table.places.get(self.own.names[at], [-1])[0] if self.own.header else -1
        return table.strings(at) if at >= 0 and 3 * table.holders(at) >= len(table.lines) else []

    def values(self, at: int) -> list[str]:
        return list(chain.from_iterable(self._cells(table, at) for table in self.tables))

    def _first_cells(self, at: int) -> list[str]:
        cells = chain.from_iterable(table.column(at) for table in self.tables)
        return [cell.decode() for cell in islice(cells, _PAIR_ROWS)]

    def renames(self, at: int, label: int | None) -> bool:
        """Whether a column has one value for each label, as the label's code does."""
        pairs: set[tuple[str, str]] = set()
        classes: set[str] = set()
        for table in self.tables:
            if cells := self._cells(table, at):
                labels = table.labels or ([] if label is None else self._cells(table, label))
                found = set(zip(cells, labels, strict=False))
                pairs.update((label_key(cell), label_key(x)) for cell, x in found if cell and x)
                classes.update(map(label_key, set(labels) - {""}))
            if any(len(set(side)) < len(pairs) for side in zip(*pairs, strict=True)):
                return False
        return len(pairs) == len(classes) > 1 and repeats(self.values(at))

    def label_of_two(self, is_needed: bool) -> int | None:
        """In two columns without a header: the first, unless only the second repeats."""
        if is_needed:
            first, second = self.values(0), self.values(1)
            return int(not repeats(first) and len(set(second)) < len(set(first)))
        while sum(len(x.lines) for x in self.tables) < _PAIR_ROWS and (x := next(self.more, None)):
            self.tables.append(x)
        first, second = (self._first_cells(at) for at in (0, 1))
        if repeats(first):
            return 0
        # Copies of a text, beside their short ids, are not labels.
        return 1 if repeats(second) and sum(map(len, second)) < sum(map(len, first)) else None
