"""An index, with a cost for each phrase."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.base import References
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.index_kernels import add_shared_costs, total_costs
from ncdcli.compressors.phrase.scheme import Sketches
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.items import Item

UNITS_PER_BIT = 256  # costs are whole numbers, so that sums do not depend on their order

Rewrite = Callable[[Sequence[Item]], Sequence[Item]]


class PhraseQueries(NamedTuple):
    phrases: Ragged  # ids
    levels: Array
    sizes: Array


class PhraseReferences(References[PhraseQueries]):
    releases_gil = True

    private_cost: int | None = None  # if set, the cost of the phrases that only one reference holds
    rewrite: Rewrite | None = None  # what was done to the references, and so is done to queries

    def __init__(self, index: Index, costs: Array) -> None:
        """`costs` is int32: one for each phrase, and a last one for unknown phrases."""
        self.index = index
        self.costs = costs
        self.sizes = self.with_sizes(Sketches(index.rows, index.levels)).sizes

    @classmethod
    def by_rarity(
        cls, index: Index, metric: str = "ncd", copies: Sequence[int] = ()
    ) -> "PhraseReferences":
        # Phrases that only the less sampled items keep look rarer than they are, which inflates
        # those items. NCD uses only the larger size of a pair; other metrics get equal costs.
        # So do sequences, whose distances must add up along a tree.
        if index.scheme.alphabet or (metric != "ncd" and np.ptp(index.levels)):
            return cls(index, np.full(index.vocabulary.size + 1, UNITS_PER_BIT, np.int32))
        bits = index.rarities(copies)
        bits *= UNITS_PER_BIT
        references = cls(index, np.rint(bits, out=bits).astype(np.int32))
        if not copies:
            references.private_cost = int(references.costs[-1])
        return references

    @classmethod
    def by_count(cls, index: Index) -> "PhraseReferences":
        """Every phrase costs the same, as it nearly does to gzip."""
        return cls(index, np.ones(index.vocabulary.size + 1, np.int32))

    def pick(self, rows: Array) -> "PhraseReferences":
        """Only these rows, with the costs that were computed from all rows."""
        return PhraseReferences(self.index.pick(rows), self.costs)

    def with_sizes(self, sketches: Sketches) -> PhraseQueries:
        """Add sizes to sketches. A sampled item's size is its sample's, scaled up to the whole."""
        sample_sizes = np.empty(len(sketches.levels))
        total_costs(sketches.phrases, self.costs, sample_sizes)
        sizes = np.ldexp(sample_sizes, sketches.levels)
        return PhraseQueries(sketches.phrases, sketches.levels, sizes)

    def encode(self, items: Sequence[Item]) -> PhraseQueries:
        return self.with_sizes(self.index.sketch(self.rewrite(items) if self.rewrite else items))

    def as_queries(self, start: int, stop: int) -> PhraseQueries:
        phrases = self.index.rows.between(start, stop)
        return PhraseQueries(phrases, self.index.levels[start:stop], self.sizes[start:stop])

    @cached_property
    def _sampled_rows(self) -> Array:
        return np.flatnonzero(self.index.levels)

    def shared(
        self, queries: PhraseQueries, start: int, stop: int, columns: Array | None = None
    ) -> Array:
        shared = np.zeros((stop - start, len(self.sizes)), np.int32)
        phrases = queries.phrases.between(start, stop)
        add_shared_costs(phrases, self.costs, self.index.postings, shared)
        whole = self.scaled_up(shared, queries, slice(start, stop))
        return whole if columns is None else whole[:, columns]

    def scaled_up(self, shared: Array, queries: PhraseQueries, span: slice) -> Array:
        """Scale the shared size of each pair's samples up to the whole, or to its smaller item."""
        levels = queries.levels[span, None]
        if len(self._sampled_rows) or levels.any():
            sampled = slice(None) if levels.any() else self._sampled_rows
            scaled = np.ldexp(shared[:, sampled], np.maximum(levels, self.index.levels[sampled]))
            smaller_sizes = np.minimum(queries.sizes[span, None], self.sizes[sampled])
            shared = shared.astype(np.float64)
            shared[:, sampled] = np.fmin(scaled, smaller_sizes)
        return shared

    def estimated_ns(self, nbytes: int) -> int:
        return 2000 + 30 * nbytes + 4 * len(self.sizes)
