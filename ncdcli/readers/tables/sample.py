"""What the cells of a table say about its label. Nothing else about columns depends on cells."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ncdcli.core.schema import plain_name
from ncdcli.readers.labels import label_key
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.tables.names import LABEL_NAMES, is_label_name
from ncdcli.readers.tables.table import Table


def _repeats(values: Sequence[str]) -> bool:
    """Whether a third of the rows share their value, so that a few copies do not count."""
    shared = sum(count for value, count in Counter(values).items() if value and count > 1)
    return 3 * shared >= len(values) > 0


def _keys(values: Sequence[str]) -> list[str]:
    keys = {value: label_key(value) for value in set(values)}
    return list(map(keys.__getitem__, values))


class Sample(NamedTuple):
    """The rows of one file and of the files beside it, as far as they are known."""

    own: Table  # the first of the file
    tables: Sequence[Table]

    def _place(self, table: Table, at: int) -> int | None:
        """Where one of the file's columns lies in another table."""
        if table.header is self.own.header or not (table.header or self.own.header):
            return at
        found = table.places.get(self.own.names[at]) if self.own.header else None
        return found[0] if found else None

    def values(self, at: int) -> list[str]:
        """Of a column. One that most rows lack has none that are worth a look."""
        places = [(t, place) for t in self.tables if (place := self._place(t, at)) is not None]
        if 2 * sum(t.holders(at) for t, at in places) < sum(len(t.lines) for t, _ in places):
            return []
        return list(chain.from_iterable(table.strings(at) for table, at in places))

    def is_candidate(self, at: int) -> bool:
        """For the label: it has several values, and they repeat or its name is a label's."""
        values = self.values(at)
        is_named = bool(self.own.header) and self.own.names[at].split(".")[-1] in LABEL_NAMES
        return len(set(values) - {""}) > 1 and (is_named or _repeats(values))

    def renaming(self, columns: list[int], label: int | None) -> list[int]:
        """Those that have one value for each label, as its code does."""
        given = chain.from_iterable(table.labels or () for table in self.tables)
        labels = _keys(list(given) if label is None else self.values(label))
        classes = len(set(labels) - {""})

        def renames(values: list[str]) -> bool:
            if len(values) != len(labels) or not _repeats(values):
                return False
            pairs = set(filter(all, zip(_keys(values), labels, strict=True)))
            return all(len(set(side)) == len(pairs) == classes for side in zip(*pairs, strict=True))

        return [at for at in columns if renames(self.values(at))]

    def label_of_two(self, layout: Layout) -> int | None:
        """In two columns without a header: the first, unless only the second repeats."""
        own = [table for table in self.tables if table.header is self.own.header] or [self.own]
        for sample in (Sample(self.own, own), self):
            first, second = sample.values(0), sample.values(1)
            for at, values in enumerate((first, second)):
                if values and values[0].encode() in layout.known:
                    return at
            if _repeats(first):
                return 0
            if layout.labels is Labels.NEEDED and len(set(second)) < len(set(first)):
                return 1
            # Copies of a text, beside their short ids, are no labels.
            if _repeats(second) and sum(map(len, second)) < sum(map(len, first)):
                return 1
        like = layout.like.columns
        if like and like.width == 2 and not like.header:
            return like.label
        return 0 if layout.labels is Labels.NEEDED else None


def has_labels(tables: Sequence[Table], layout: Layout) -> bool:
    """Whether a file in a folder of classes has a column of labels, by its name or its place."""
    first = tables[0]
    if layout.label or not first.header:
        return bool(layout.label) or (first.width > 1 and _repeats(first.strings(0)))
    names = {name for table in tables for name in table.names}
    names -= set(map(plain_name, (*layout.ignore, *layout.text)))
    return any(name in LABEL_NAMES or is_label_name(name) for name in names)
