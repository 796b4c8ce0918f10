"""`phrase`: C(x) is the cost of x's distinct phrases, and C(xy) the cost of their union.

What two items share is then the cost of the phrases in both, which an inverted index adds up for
all references at once. The measure is symmetric and idempotent, and has no window.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ncdcli.arrays import Array, Ragged, offsets_of
from ncdcli.compressors import phrase_kernels as kernels
from ncdcli.compressors.base import Compressor, References, Spread
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.phrases import Scheme, Sketches
from ncdcli.errors import DataError
from ncdcli.items import Item, blocks_of

_NO_ROOM = np.empty(0, np.uint64)


def table_of(keys: Array, room: int) -> Array:
    """A table in which each key's id is its position, for up to `room` keys in all."""
    table = np.zeros(2 << (room * 4 // 3).bit_length() - 1, np.uint64)
    kernels.identify(table, keys, 0, np.empty_like(keys), np.empty(len(keys), np.int32))
    return table


def look_up(table: Array, hashes: Array) -> Array:
    """The id of each hash, or -1."""
    ids = np.empty(len(hashes), np.int32)
    kernels.identify(table, hashes, 0, _NO_ROOM, ids)
    return ids


@dataclass
class Vocabulary:
    """Gives an id to each phrase of a collection."""

    scheme: Scheme
    table: Array
    size: int

    @classmethod
    def learn(
        cls, scheme: Scheme, items: Sequence[Item], spread: Spread
    ) -> tuple["Vocabulary", Sketches]:
        """The vocabulary of some items, and the ids of their phrases."""
        table, keys, known = np.zeros(2, np.uint64), _NO_ROOM, 0
        blocks = []
        for block in spread(scheme.sketch, blocks_of(items), "indexing", threads=True):
            needed = known + len(block.values)
            if needed > len(keys):
                if needed >= 1 << 30:
                    raise DataError("more than the limit of a billion distinct phrases; use fewer")
                table = table_of(keys[:known], needed)
                keys = np.r_[keys[:known], np.empty(len(table) * 3 // 4 - known + 1, np.uint64)]
            ids = np.empty(len(block.values), np.int32)
            known = kernels.identify(table, block.values, known, keys, ids)
            blocks.append((np.diff(block.ends), ids, block.levels))
        counts, ids, levels = map(np.concatenate, zip(*blocks, strict=True))
        return cls(scheme, table, known), Sketches(offsets_of(counts), ids, levels)

    def ids(self, hashes: Array) -> Array:
        return look_up(self.table, hashes)

    def sketch(self, items: Sequence[Item]) -> Sketches:
        hashed = self.scheme.sketch(items)
        return Sketches(hashed.ends, self.ids(hashed.values), hashed.levels)


@dataclass
class Index:
    """The phrases of each reference, and the references that hold each phrase."""

    vocabulary: Vocabulary
    rows: Sketches
    posting_ends: Array
    holders: Array

    @classmethod
    def build(cls, items: Sequence[Item], spread: Spread, scheme: Scheme | None = None) -> "Index":
        vocabulary, rows = Vocabulary.learn(scheme or Scheme.choose(items), items, spread)
        ends, holders = np.zeros(vocabulary.size + 1, np.int64), np.empty_like(rows.values)
        kernels.invert(rows.rows, (ends, holders))
        return cls(vocabulary, rows, ends, holders)

    @property
    def postings(self) -> Ragged:
        return self.posting_ends, self.holders

    def rarities(self) -> Array:
        """The bits of surprise in each phrase, and last in one that no reference holds."""
        holders = np.append(np.diff(self.posting_ends), 1).astype(np.float32)
        return np.log2(1 + len(self.rows.levels) / holders)

    def by_rarity(self, metric: str = "ncd") -> "PhraseReferences":
        bits = self.rarities()
        # Phrases that only the less sampled items keep look rarer than they are, which inflates
        # those items. NCD uses only the larger size of a pair; other metrics get equal costs.
        if metric != "ncd" and np.ptp(self.rows.levels):
            bits[:] = 1
        return PhraseReferences(self, np.rint(kernels.COST_UNIT * bits).astype(np.int32))


@dataclass
class PhraseQueries:
    phrases: Sketches
    sizes: Array


@dataclass
class PhraseReferences(References[PhraseQueries]):
    """An index with a cost for each phrase. Sizes are in 256ths of a bit."""

    index: Index
    costs: Array  # int32 for each phrase, and last for an unknown one

    threads = True

    def __post_init__(self) -> None:
        self.sizes = self._priced(self.index.rows).sizes

    def _priced(self, phrases: Sketches) -> PhraseQueries:
        sizes = np.empty(len(phrases.levels))
        kernels.total_costs(phrases.rows, self.costs, sizes)
        return PhraseQueries(phrases, np.ldexp(sizes, phrases.levels))

    def encode(self, items: Sequence[Item]) -> PhraseQueries:
        return self._priced(self.index.vocabulary.sketch(items))

    def own(self, start: int, stop: int) -> PhraseQueries:
        rows = self.index.rows
        part = Sketches(rows.ends[start : stop + 1], rows.values, rows.levels[start:stop])
        return PhraseQueries(part, self.sizes[start:stop])

    @cached_property
    def _sampled(self) -> Array:
        return np.flatnonzero(self.index.rows.levels)

    def shared(
        self, queries: PhraseQueries, start: int, stop: int, columns: Array | None = None
    ) -> Array:
        shared = np.zeros((stop - start, len(self.sizes)), np.int32)
        rows = queries.phrases.ends[start : stop + 1], queries.phrases.values
        kernels.accumulate(rows, self.costs, self.index.postings, shared)
        levels = queries.phrases.levels[start:stop, None]
        if len(self._sampled) or levels.any():
            # Scale each sample up to the whole, but never past either item's own size.
            wide = slice(None) if levels.any() else self._sampled
            scaled = np.ldexp(shared[:, wide], np.maximum(levels, self.index.rows.levels[wide]))
            most = np.minimum(queries.sizes[start:stop, None], self.sizes[wide])
            shared = shared.astype(np.float64)
            shared[:, wide] = np.fmin(scaled, most)
        return shared if columns is None else shared[:, columns]

    def effort(self, nbytes: int) -> int:
        return 2000 + 30 * nbytes + 4 * len(self.sizes)

    def quote_shared(self, item: Item, rows: Array, allies: Array) -> list[str]:
        """The words of an item that it shares with the `allies` among `rows`, and not the rest."""
        vocabulary = self.index.vocabulary
        text, hashes, starts, ends = vocabulary.scheme.locate(item)
        ids = vocabulary.ids(hashes)
        holding = np.array([np.isin(ids, self.index.rows.row(row)) for row in rows])
        lead = holding[allies].sum(axis=0) - holding[~allies].sum(axis=0) / 2
        weights = self.costs[ids] * np.sqrt(np.maximum(lead, 0))
        return vocabulary.scheme.quote(text, starts, ends, weights)


def for_topics(items: Sequence[Item], spread: Spread) -> PhraseReferences:
    """Phrases and costs under which neighbours are most often about the same thing.

    Pieces of words, squared rarity, and no cost for what only one item says: together these add
    about 0.07 to the mutual information of clusters of training rows with their labels.
    """
    scheme = Scheme.choose(items)
    if scheme.words:
        scheme = Scheme([4], words=1, cap=scheme.cap)
    index = Index.build(items, spread, scheme)
    holders = np.append(np.diff(index.posting_ends), 0)
    costs = 16 * index.rarities() ** 2 * (holders > 1)
    return PhraseReferences(index, np.rint(costs).astype(np.int32))


class Phrase(Compressor):
    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, spread: Spread
    ) -> PhraseReferences:
        return Index.build(items, spread).by_rarity(metric)
