"""Tags: what two rows must have in common, besides their words, to be duplicates.

If both have a label, it must be the same. If both fill the same number of columns, those must be
the same columns, or else a value has moved. Different numbers only mean a different split.
A document's digest of its pictures or attachments counts as the name of its one column.

A *tag* is 64 bits: from the lowest, 32 for a hash of the label or 0 for none, 8 for the number of
columns, and 24 for a hash of their names.
"""

import zlib
from collections.abc import Callable, Iterable, Set

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, u32, u64
from ncdcli.core.records import Records, labels_in
from ncdcli.core.schema import plain_name
from ncdcli.readers.labels import label_key

NO_TAG = 0
ANY_TAG = 1  # no record has this tag, since every hash is even


def _hash(names: Iterable[str]) -> int:
    return zlib.crc32("\n".join(sorted(names)).encode(errors="replace")) & ~1 | 2


def _each(values: list[str], bits_of: Callable[[list[str]], int]) -> Array:
    bits = {value: bits_of(labels_in(value)) if value else NO_TAG for value in set(values)}
    return np.fromiter(map(bits.__getitem__, values), np.uint64, len(values))


def columns_of(records: Records) -> set[str]:
    """The names of the columns that the records' texts can come from."""
    titles = records.schema.columns.text_titles() if records.schema.columns else []
    return set(map(plain_name, titles)).union(*map(labels_in, set(records.filled)))


def tags_of(records: Records, columns: Set[str] | None = None) -> Array:
    """Each record's tag. A row with cells outside the references' `columns` gets no column bits."""

    def bits_of_columns(names: list[str]) -> int:
        if columns is not None and not columns >= set(names):
            return NO_TAG
        return (_hash(names) & ~0xFF | min(len(names), 0xFF)) << 32

    tags = np.zeros(len(records.ids), np.uint64)
    if records.labels:
        tags |= _each(records.labels, lambda labels: _hash(map(label_key, labels)))
    if records.filled:
        tags |= _each(records.filled, bits_of_columns)
    return tags


@helper
def cells_of(tag: np.uint64) -> int:
    return max(i64(tag >> u64(32) & u64(0xFF)), 1)


@helper
def with_label_of(tag: np.uint64, other: np.uint64) -> np.uint64:
    """Add the label of `other` to `tag`. The two tags must agree."""
    return tag | u64(u32(other))


@helper
def agree(one: np.uint64, other: np.uint64) -> bool:
    differences = one ^ other
    have_other_labels = (u32(differences) != 0) & (u32(one) != 0) & (u32(other) != 0)
    of_columns = differences >> u64(32)
    have_other_columns = (of_columns != 0) & (of_columns & u64(0xFF) == 0)
    return not (have_other_labels | have_other_columns)
