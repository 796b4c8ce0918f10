"""A sparse table with a value for each key and class, summed over a text's keys in one pass.

A key is a phrase, an n-gram or a leaf. It has a list of entries, each a class and a value. A key
that many classes have is *dense*: it has an entry for every class, in the order of the classes, so
that its values are added as one vector.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.jit import add_scaled, kernel, prefetch, u64
from ncdcli.core.stored import ANY, Fields, Stored

_DENSE_FROM = 3  # a key that over one class in this many has; a vector is about that much quicker
_MIN_DENSE = 8  # classes; fewer do not fill a vector
_AHEAD = 8  # keys, whose entries are fetched before they are needed
_KEYS_AT_ONCE = 1024  # in `lead`, whose memory grows with the number of classes


@kernel
def _add_up(queries: Ragged, classes: Ragged, values: Array, sums: Array) -> None:
    """Add the entries of each query's keys to its sums. Key -1 adds nothing.

    queries: int32 keys
    classes: uint16, a row for each key; values: float32, one for each of those
    sums: float64 (queries, classes)
    """
    width = u64(sums.shape[1])
    keys, last = queries.values, queries.offsets[len(sums)] - 1
    for query in range(len(sums)):
        row = sums[query]
        for at in range(queries.offsets[query], queries.offsets[query + 1]):
            prefetch(classes.offsets, keys[u64(min(at + 2 * _AHEAD, last))])
            soon = classes.offsets[u64(max(keys[u64(min(at + _AHEAD, last))], 0))]
            prefetch(values, soon)
            prefetch(classes.values, soon)
            key = keys[u64(at)]
            if key >= 0:
                start = u64(classes.offsets[u64(key)])
                stop = u64(classes.offsets[u64(key + 1)])
                if stop - start == width:
                    add_scaled(row, values[start:stop], np.float32(1))
                else:
                    for entry in range(start, stop):
                        row[u64(classes.values[entry])] += values[entry]


@kernel
def _copy_entries(
    classes: Ragged, values: Array, width: int, out_classes: Ragged, out_values: Array
) -> None:
    """Copy each key's entries into its new row, which is as long as the old one, or dense.

    classes, out_classes: uint16; values, out_values: float32; the two outputs start as zeros
    """
    for key in range(len(classes.offsets) - 1):
        start = classes.offsets[key]
        out_start = out_classes.offsets[key]
        is_dense = out_classes.offsets[key + 1] - out_start == width
        for entry in range(start, classes.offsets[key + 1]):
            label = classes.values[entry]
            place = u64(out_start + (label if is_dense else entry - start))
            out_classes.values[place] = label
            out_values[place] = values[entry]


@dataclass
class ClassTable:
    classes: Ragged  # uint16, a row for each key
    values: Array  # float32
    width: int  # the number of classes

    @classmethod
    def of(cls, classes: Ragged, values: Array, width: int) -> "ClassTable":
        """From entries in the order of their classes. Zeros fill out the dense keys."""
        if width < _MIN_DENSE:
            return cls(classes, values, width)
        counts = classes.row_lengths()
        counts[counts > width // _DENSE_FROM] = width
        offsets = offsets_of(counts)
        out_classes = Ragged(offsets, np.zeros(offsets[-1], np.uint16))
        out_values = np.zeros(offsets[-1], np.float32)
        _copy_entries(classes, values, width, out_classes, out_values)
        return cls(out_classes, out_values, width)

    @classmethod
    def merge(cls, classes: Sequence[tuple[Array, Array]]) -> tuple[Array, "ClassTable"]:
        """From each class's keys and values: the distinct keys, sorted, and a table of them."""
        keys, values = map(np.concatenate, zip(*classes, strict=True))
        counts = [len(own_keys) for own_keys, _ in classes]
        labels = np.repeat(np.arange(len(classes), dtype=np.uint16), counts)
        by_key = np.argsort(keys, kind="stable")
        keys = keys[by_key]
        offsets = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1], True][: 2 * len(keys) + 1])
        table = cls.of(Ragged(offsets, labels[by_key]), values[by_key], len(classes))
        return keys[offsets[:-1]], table

    def add_up(self, queries: Ragged) -> Array:
        """For each query and class, the sum over the query's keys."""
        sums = np.zeros((queries.row_count, self.width))
        _add_up(queries, self.classes, self.values, sums)
        return sums

    def rows(self, keys: Array) -> Array:
        """For each key and class, its value."""
        return self.add_up(Ragged(np.arange(len(keys) + 1), keys))

    def lead(self, keys: Array, label: int) -> Array:
        """For each key, a label's value less the mean over all classes."""
        blocks = map(self.rows, np.array_split(keys, len(keys) // _KEYS_AT_ONCE + 1))
        return np.concatenate([block[:, label] - block.mean(axis=1) for block in blocks])

    def store(self) -> Fields:
        offsets, classes = self.classes
        return {"offsets": offsets, "classes": classes, "values": self.values}

    @classmethod
    def restore(cls, stored: Stored, keys: int, width: int) -> "ClassTable":
        classes = stored.bounded("classes", np.uint16, ANY, least=0, below=width)
        offsets = stored.offsets("offsets", keys, len(classes))
        values = stored.finite("values", np.float32, len(classes))
        return cls(Ragged(offsets, classes), values, width)
