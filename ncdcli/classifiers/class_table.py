"""A sparse table with a value for each phrase and class, summed over a text in one pass."""

from dataclasses import dataclass

import numpy as np

from ncdcli.arrays import Array, Ragged, offsets_of
from ncdcli.jit import kernel, u64


@kernel
def _add_up(queries: Ragged, table: Ragged, values: Array, sums: Array) -> None:
    (query_ends, ids), (ends, classes) = queries, table
    width = u64(sums.shape[1])
    for query in range(len(sums)):
        row = sums[query]
        for phrase in ids[query_ends[query] : query_ends[query + 1]]:
            if phrase >= 0:
                first, last = u64(ends[u64(phrase)]), u64(ends[u64(phrase + 1)])
                if last - first == width:
                    for column in range(width):
                        row[column] += values[first + column]
                else:
                    for entry in range(first, last):
                        row[u64(classes[entry])] += values[entry]


@kernel
def _spread(table: Ragged, values: Array, width: int, out: Ragged, out_values: Array) -> None:
    (ends, classes), (out_ends, out_classes) = table, out
    for phrase in range(len(ends) - 1):
        first, start = ends[phrase], out_ends[phrase]
        full = out_ends[phrase + 1] - start == width
        for entry in range(first, ends[phrase + 1]):
            place = u64(start + (classes[entry] if full else entry - first))
            out_classes[place], out_values[place] = classes[entry], values[entry]


@dataclass
class ClassTable:
    """Phrase i has the entries from ends[i] to ends[i + 1]. A phrase with as many entries as there
    are classes has them in the order of the classes, so that they are added as one vector."""

    ends: Array
    classes: Array  # uint16
    values: Array  # float32
    width: int

    @classmethod
    def padded(cls, ends: Array, classes: Array, values: Array, width: int) -> "ClassTable":
        """The table of these entries, with zeros filling out the phrases that most classes have."""
        counts = np.diff(ends)
        new_ends = offsets_of(np.where(counts > max(width // 3, 1), width, counts))
        size = new_ends[-1]
        table = cls(new_ends, np.zeros(size, np.uint16), np.zeros(size, np.float32), width)
        _spread((ends, classes), values, width, (table.ends, table.classes), table.values)
        return table

    def add_up(self, queries: Ragged) -> Array:
        """For each query and class, the sum over the query's phrases. Id -1 adds nothing."""
        sums = np.zeros((len(queries[0]) - 1, self.width))
        _add_up(queries, (self.ends, self.classes), self.values, sums)
        return sums

    def lead(self, ids: Array, label: int) -> Array:
        """For each of some phrases, a label's value less the mean over all classes."""
        pieces = np.array_split(ids, len(ids) // 1024 + 1)
        parts = (self.add_up((np.arange(len(piece) + 1), piece)) for piece in pieces)
        return np.concatenate([part[:, label] - part.mean(axis=1) for part in parts])
