"""Searches each set of equal references as one, and expands the sets again in the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.items import Item, first_copies
from ncdcli.distances.metrics import floor_of
from ncdcli.search.phrases.search import PhraseSearch
from ncdcli.search.selection import Neighbours


class EqualItems(NamedTuple):
    """Sets of equal items, in order of their first members."""

    firsts: Array  # the first item of each set
    set_of_item: Array

    @classmethod
    def of(cls, items: Sequence[Item]) -> "EqualItems":
        first_of_item = np.array(first_copies(items), np.int64)
        is_first = first_of_item == np.arange(len(items))
        return cls(np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first_of_item])

    @classmethod
    def none(cls, count: int) -> "EqualItems":
        return cls(np.arange(count), np.arange(count))

    def distinct(self, items: Sequence[Item]) -> Sequence[Item]:
        if len(self.firsts) == len(items):
            return items
        return [items[row] for row in self.firsts.tolist()]


@dataclass
class FoldedSearch:
    search: PhraseSearch  # of the distinct references
    copies: EqualItems

    releases_gil = True

    def __post_init__(self) -> None:
        sets = self.copies.set_of_item
        self._members = Ragged(offsets_of(np.bincount(sets)), np.argsort(sets, kind="stable"))

    def estimated_ns(self, nbytes: int) -> int:
        return self.search.estimated_ns(nbytes)

    def _unfolded(self, sets: Neighbours, k: int) -> Neighbours:
        """Expand sets into references. The k nearest sets suffice, as ties go to the earliest."""
        offsets, members = self._members
        queries, ranks = np.nonzero(sets.rows >= 0)
        numbers = sets.rows[queries, ranks]
        counts = np.minimum(offsets[numbers + 1] - offsets[numbers], k - ranks)
        within_set = np.arange(counts.sum()) - np.repeat(offsets_of(counts)[:-1], counts)
        rows = members[np.repeat(offsets[numbers], counts) + within_set]
        distances = np.repeat(sets.distances[queries, ranks], counts)
        queries = np.repeat(queries, counts)
        order = np.lexsort((rows, distances, queries))
        places = np.arange(len(queries)) - np.searchsorted(queries, queries)
        is_kept = places < k
        found = Neighbours.empty(len(sets.rows), k)
        found.rows[queries[is_kept], places[is_kept]] = rows[order[is_kept]]
        found.distances[queries[is_kept], places[is_kept]] = distances[order[is_kept]]
        return found

    def find(self, items: Sequence[Item], k: int, limit: float = np.inf) -> Neighbours:
        return self._unfolded(self.search.find(items, min(k, len(self.copies.firsts)), limit), k)

    def find_others(self, rows: Array, k: int, limit: float = np.inf) -> Neighbours:
        """Find the neighbours of the references in `rows`, leaving out each one itself."""
        own_sets = self.copies.set_of_item[rows]
        others = self.search.find_others(own_sets, min(k, len(self.copies.firsts)), limit)
        floor = floor_of(self.search.metric)
        own = np.where(floor <= limit, own_sets, -1)
        numbers = np.column_stack([own, others.rows])
        distances = np.column_stack([np.full(len(rows), floor), others.distances])
        order = np.lexsort((numbers, distances))
        sets = Neighbours(
            np.take_along_axis(numbers, order, 1), np.take_along_axis(distances, order, 1)
        )
        return self._unfolded(sets, k + 1).without(rows)
