"""What the cells of a table say about its label. Nothing else about columns depends on cells."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from ncdcli.core.schema import plain_name
from ncdcli.readers.labels import label_key
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import JUDGED_LINES, utf8
from ncdcli.readers.tables.names import LABEL_NAMES, is_label_name
from ncdcli.readers.tables.table import Table


def _repeats(values: Sequence[bytes]) -> bool:
    """Whether a third of the rows share their value, so that a few copies do not count."""
    counts = Counter(values)
    unshared = counts.pop(b"", 0) + list(counts.values()).count(1)
    return 3 * (len(values) - unshared) >= len(values) > 0


def _keys(values: Sequence[bytes]) -> list[str]:
    keys = {value: label_key(value.decode()) for value in set(values)}
    return list(map(keys.__getitem__, values))


class Sample(NamedTuple):
    """The rows of one file and of the files beside it, as far as they are known."""

    own: Table  # the first of the file
    tables: Sequence[Table]
    most_rows: int | None = None

    def _place(self, table: Table, at: int) -> int | None:
        """Where one of the file's columns lies in another table."""
        if table.header is self.own.header or not (table.header or self.own.header):
            return at
        found = table.places.get(self.own.names[at]) if self.own.header else None
        return found[0] if found else None

    def values(self, at: int) -> list[bytes]:
        """Of a column. One that most rows lack has none that are worth a look."""
        places = [(t, place) for t in self.tables if (place := self._place(t, at)) is not None]
        if 2 * sum(t.holders(at) for t, at in places) < sum(len(t.lines) for t, _ in places):
            return []
        cells = chain.from_iterable(table.column(at) for table, at in places)
        return list(islice(cells, self.most_rows))

    def is_candidate(self, at: int) -> bool:
        """For the label: it has several values, and they repeat or its name is a label's."""
        values = self.values(at)
        is_named = bool(self.own.header) and self.own.names[at].split(".")[-1] in LABEL_NAMES
        return len(set(values) - {b""}) > 1 and (is_named or _repeats(values))

    def renaming(self, columns: list[int], label: int | None) -> list[int]:
        """Those that have one value for each label, as its code does."""
        given = (utf8(name) for table in self.tables for name in table.labels or ())
        labels = _keys(list(given) if label is None else self.values(label))
        classes = len(set(labels) - {""})

        def renames(values: list[bytes]) -> bool:
            if len(values) != len(labels) or len(set(values)) < classes or not _repeats(values):
                return False
            pairs = set(filter(all, zip(_keys(values), labels, strict=True)))
            return all(len(set(side)) == len(pairs) == classes for side in zip(*pairs, strict=True))

        return [at for at in columns if renames(self.values(at))]

    def label_of_two(self, layout: Layout) -> int | None:
        """In two columns without a header: the first, unless only the second repeats."""
        own = [table for table in self.tables if table.header is self.own.header] or [self.own]
        for at in (0, 1):
            if self.own.column(at)[0] in layout.known:
                return at
        for sample in (Sample(self.own, own, JUDGED_LINES), self):
            if _repeats(first := sample.values(0)):
                return 0
            second = sample.values(1)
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
        return bool(layout.label) or (first.width > 1 and _repeats(first.column(0)))
    names = {name for table in tables for name in table.names}
    names -= set(map(plain_name, (*layout.ignore, *layout.text)))
    return any(name in LABEL_NAMES or is_label_name(name) for name in names)
