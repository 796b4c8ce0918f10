"""`phrase` as a compressor: an index, with a cost for each phrase."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.base import Compressor, PairSizes, References
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.index_kernels import add_shared_costs, total_costs
from ncdcli.compressors.phrase.scheme import Scheme, Sketches
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.items import Item, first_copies
from ncdcli.parallel.workers import Workers

UNITS_PER_BIT = 256  # costs are whole numbers, so that sums do not depend on their order


class PhraseQueries(NamedTuple):
    phrases: Ragged  # ids
    levels: Array
    sizes: Array


class PhraseReferences(References[PhraseQueries]):
    releases_gil = True

    private_cost: int | None = (
        None  # if there is one, only a phrase that one reference holds costs as much
    )

    def __init__(self, index: Index, costs: Array) -> None:
        """`costs` is int32, for each phrase and last for an unknown one."""
        self.index = index
        self.costs = costs
        self.sizes = self.with_sizes(Sketches(index.rows, index.levels)).sizes

    @classmethod
    def by_rarity(
        cls, index: Index, metric: str = "ncd", copies: Sequence[int] = ()
    ) -> "PhraseReferences":
        # Phrases that only the less sampled items keep look rarer than they are, which inflates
        # those items. NCD uses only the larger size of a pair; other metrics get equal costs.
        if metric != "ncd" and np.ptp(index.levels):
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
        """Some of the references, at the costs that all of them gave."""
        whole = self.index
        phrases = whole.rows.pick(rows)
        return PhraseReferences(
            Index(whole.scheme, whole.vocabulary, phrases, whole.levels[rows]), self.costs
        )

    def with_sizes(self, sketches: Sketches) -> PhraseQueries:
        """The size of a sampled item is that of its sample, scaled up to the whole."""
        sample_sizes = np.empty(len(sketches.levels))
        total_costs(sketches.phrases, self.costs, sample_sizes)
        return PhraseQueries(*sketches, sizes=np.ldexp(sample_sizes, sketches.levels))

    def encode(self, items: Sequence[Item]) -> PhraseQueries:
        return self.with_sizes(self.index.sketch(items))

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
        add_shared_costs(
            queries.phrases.between(start, stop), self.costs, self.index.postings, shared
        )
        levels = queries.levels[start:stop, None]
        if len(self._sampled_rows) or levels.any():
            # Scale each sample up to the whole, but never past either item's own size.
            sampled = slice(None) if levels.any() else self._sampled_rows
            scaled = np.ldexp(shared[:, sampled], np.maximum(levels, self.index.levels[sampled]))
            smaller_sizes = np.minimum(queries.sizes[start:stop, None], self.sizes[sampled])
            shared = shared.astype(np.float64)
            shared[:, sampled] = np.fmin(scaled, smaller_sizes)
        return shared if columns is None else shared[:, columns]

    def estimated_ns(self, nbytes: int) -> int:
        return 2000 + 30 * nbytes + 4 * len(self.sizes)


class Phrase(Compressor):
    compresses_pairs = False
    units_per_byte = 8 * UNITS_PER_BIT

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, workers: Workers
    ) -> PhraseReferences:
        index = Index.build(items, Scheme.for_search(items, self.kind), workers)
        copies = [row for row, first in enumerate(first_copies(items)) if first != row]
        return PhraseReferences.by_rarity(index, metric, copies)

    def sizes_against(
        self,
        x: Item,
        ys: Sequence[Item],
        x_first: Sequence[bool],
        combiner: Combiner,
        metric: str,
        workers: Workers,
    ) -> list[PairSizes]:
        references = self.prepare([x, *ys], combiner, metric, workers)
        [shared] = references.shared(references.as_queries(0, 1), 0, 1)
        x_size, *y_sizes = (references.sizes / self.units_per_byte).tolist()
        _, *shared_sizes = (shared / self.units_per_byte).tolist()
        return [
            PairSizes(x_size, y_size, joint=x_size + y_size - common)
            for y_size, common in zip(y_sizes, shared_sizes, strict=True)
        ]

    def pair_sizes(
        self, x: Item, y: Item, x_first: bool, combiner: Combiner, metric: str
    ) -> PairSizes:
        return self.sizes_against(x, [y], [x_first], combiner, metric, Workers(1))[0]
