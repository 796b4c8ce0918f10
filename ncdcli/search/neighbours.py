"""The searches for the nearest references of a block of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ncdcli.compressors.base import Queries, References
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item
from ncdcli.distances.metrics import NUMBER_OF, formula
from ncdcli.search.selection import Neighbours, nearest_of

_CELLS_AT_ONCE = 1 << 17  # shared sizes computed at a time, so that they stay in the CPU's cache
_BOUNDED_AT_ONCE = 2048  # references, for the same reason
_WORTH_BOUNDING = 200  # references per neighbour; with fewer, bounds rule out too few
_LIKELIEST = 8  # references per neighbour that are computed first, to set a limit for the rest
_ROUNDING = 1e-9  # numpy and a kernel may differ in the last bit


class Search(Protocol):
    @property
    def releases_gil(self) -> bool:
        """Whether threads can share the work."""

    def estimated_ns(self, nbytes: int) -> int:
        """Roughly the time that a query of this length takes."""

    def find(self, items: Sequence[Item], k: int, limit: float = ...) -> Neighbours:
        """The k nearest references of each item, for k no greater than their number.

        Those that are further than `limit` may be left out.
        """


@dataclass
class ExactSearch:
    """Compares each query with every reference."""

    references: References[Any]
    metric: str

    @property
    def releases_gil(self) -> bool:
        return self.references.releases_gil

    def estimated_ns(self, nbytes: int) -> int:
        return self.references.estimated_ns(nbytes)

    def find(self, items: Sequence[Item], k: int, limit: float = np.inf) -> Neighbours:
        return self.find_encoded(self.references.encode(items), k)

    def _shared_if_near(self, queries: Queries, query: int, k: int) -> Array:
        """A query's shared sizes, with NaN where a bound shows that k others are nearer."""
        sizes, own = self.references.sizes.clip(1), max(queries.sizes[query], 1)
        metric = NUMBER_OF[self.metric]

        def distances(columns: Array, shared: Array) -> Array:
            others = sizes[columns]
            return formula(metric, np.minimum(own, others), np.maximum(own, others), shared)

        shared, nearest = np.full(len(sizes), np.nan), np.full(k, np.inf)
        for columns in np.array_split(np.arange(len(sizes)), len(sizes) // _BOUNDED_AT_ONCE + 1):
            bounded = self.references.bounded(queries, query, columns)
            least = distances(columns, bounded.max_shared)
            # The likeliest few go first, and set a limit for the rest.
            for places in np.split(np.argsort(least), [_LIKELIEST * k]):
                places = places[least[places] <= nearest[-1] + _ROUNDING]
                shared[columns[places]] = exact = bounded.shared(places)
                nearest = np.sort(np.r_[nearest, distances(columns[places], exact)])[:k]
        return shared

    def _shared(self, queries: Queries, start: int, stop: int, k: int) -> Array:
        references = self.references
        if references.has_bounds and len(references.sizes) >= _WORTH_BOUNDING * k:
            return np.array([self._shared_if_near(queries, at, k) for at in range(start, stop)])
        return references.shared(queries, start, stop)

    def find_encoded(self, queries: Queries, k: int) -> Neighbours:
        sizes = self.references.sizes
        count = len(queries.sizes)
        found = Neighbours.empty(count, k)
        step = max(_CELLS_AT_ONCE // len(sizes), 1)
        for start in range(0, count, step):
            stop = min(start + step, count)
            shared = self._shared(queries, start, stop, k)
            near = nearest_of(self.metric, queries.sizes[start:stop], sizes, shared, k)
            found.rows[start:stop] = near.rows
            found.distances[start:stop] = near.distances
        return found


@dataclass
class ShortlistSearch:
    """Ranks, with one compressor, only the references that `phrase` puts nearest."""

    references: References[Any]
    metric: str
    guide: PhraseReferences  # an index of the same items, which picks the shortlist
    length: int

    @property
    def releases_gil(self) -> bool:
        return self.references.releases_gil

    def estimated_ns(self, nbytes: int) -> int:
        share = min(self.length / len(self.references.sizes), 1)
        return self.guide.estimated_ns(nbytes) + int(self.references.estimated_ns(nbytes) * share)

    def find(self, items: Sequence[Item], k: int, limit: float = np.inf) -> Neighbours:
        length = min(max(self.length, k), len(self.references.sizes))
        shortlists = ExactSearch(self.guide, self.metric).find(items, length).rows
        queries = self.references.encode(items)
        found = Neighbours.empty(len(items), k)
        # In the order of the references, so that ties fall as they do in an exact search.
        for query, columns in enumerate(np.sort(shortlists)):
            shared = self.references.shared(queries, query, query + 1, columns)
            own_size = queries.sizes[query : query + 1]
            near = nearest_of(self.metric, own_size, self.references.sizes[columns], shared, k)
            found.rows[query] = columns[near.rows[0]]
            found.distances[query] = near.distances[0]
        return found
