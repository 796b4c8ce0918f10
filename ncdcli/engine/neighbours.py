"""Nearest-neighbour search, in memory that does not grow with the number of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from ncdcli.arrays import Array
from ncdcli.compressors.base import Queries, References, Spread
from ncdcli.compressors.phrase import Index, PhraseReferences
from ncdcli.engine import selection
from ncdcli.engine.metrics import METRICS
from ncdcli.items import Item, runs

_TILE_CELLS = 1 << 17  # shared sizes held at once, so that they stay in the processor's cache
_TILE_NS = 10_000_000  # long enough to hide a task's overhead, short enough to balance and stop


class Neighbours(NamedTuple):
    """For each query, rows of the references and their distances, nearest first."""

    rows: Array
    distances: Array

    @classmethod
    def empty(cls, queries: int, k: int) -> "Neighbours":
        return cls(np.full((queries, k), -1, np.int64), np.full((queries, k), np.inf))


class Search(Protocol):
    @property
    def threads(self) -> bool:
        """Whether threads can share the work."""

    def effort(self, nbytes: int) -> int:
        """Roughly the nanoseconds that a query of this length takes."""

    def find(self, items: Sequence[Item], k: int) -> Neighbours:
        """The k nearest references of each item, for k no greater than their number."""


def tiles(efforts: Sequence[int]) -> list[tuple[int, int]]:
    """Cut queries, given the effort of each, into runs that are worth one task."""
    return list(runs(efforts, _TILE_NS))


def guide_for(items: Sequence[Item], spread: Spread) -> PhraseReferences:
    """The index that picks a shortlist. Its phrases cost the same, as they nearly do to gzip."""
    index = Index.build(items, spread)
    return PhraseReferences(index, np.ones(index.vocabulary.size + 1, np.int32))


def nearest_of(metric: str, own: Array, sizes: Array, shared: Array, k: int) -> Neighbours:
    """The k nearest columns in each row of shared sizes. A column of size NaN is passed over."""
    found, strip = Neighbours.empty(len(shared), k), np.empty(selection.STRIP)
    selection.select(METRICS.index(metric), own, sizes, shared, strip, found.distances, found.rows)
    return found


@dataclass
class ExactSearch:
    """Compares each query with every reference."""

    references: References[Any]
    metric: str

    @property
    def threads(self) -> bool:
        return self.references.threads

    def effort(self, nbytes: int) -> int:
        return self.references.effort(nbytes)

    def find(self, items: Sequence[Item], k: int) -> Neighbours:
        return self.find_encoded(self.references.encode(items), k)

    def find_encoded(self, queries: Queries, k: int) -> Neighbours:
        sizes, count = self.references.sizes, len(queries.sizes)
        found = Neighbours.empty(count, k)
        step = max(_TILE_CELLS // len(sizes), 1)
        for start in range(0, count, step):
            part = slice(start, min(start + step, count))
            shared = self.references.shared(queries, part.start, part.stop)
            near = nearest_of(self.metric, queries.sizes[part], sizes, shared, k)
            found.rows[part], found.distances[part] = near
        return found


@dataclass
class ShortlistSearch:
    """Ranks, with one compressor, only the references that `phrase` puts nearest."""

    references: References[Any]
    metric: str
    guide: PhraseReferences
    length: int

    @property
    def threads(self) -> bool:
        return self.references.threads

    def effort(self, nbytes: int) -> int:
        share = min(self.length / len(self.references.sizes), 1)
        return self.guide.effort(nbytes) + int(self.references.effort(nbytes) * share)

    def find(self, items: Sequence[Item], k: int) -> Neighbours:
        length = min(max(self.length, k), len(self.references.sizes))
        listed = ExactSearch(self.guide, self.metric).find(items, length).rows
        queries, found = self.references.encode(items), Neighbours.empty(len(items), k)
        for query, columns in enumerate(np.sort(listed)):
            one = slice(query, query + 1)
            shared = self.references.shared(queries, query, query + 1, columns)
            sizes = self.references.sizes[columns]
            near = nearest_of(self.metric, queries.sizes[one], sizes, shared, k)
            found.rows[one], found.distances[one] = columns[near.rows], near.distances
        return found


def without_self(found: Neighbours, selves: Array) -> Neighbours:
    """Drop each query's own row from its neighbours, or else the furthest of them."""
    drop = found.rows == selves[:, None]
    drop[~drop.any(axis=1), -1] = True
    shape = (len(selves), found.rows.shape[1] - 1)
    return Neighbours(found.rows[~drop].reshape(shape), found.distances[~drop].reshape(shape))
