"""The neighbours of each of many items: the k nearest, or all within a distance."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdcli.compressors import has_index
from ncdcli.compressors.phrase.compressor import for_comparing
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.compressors.phrase.sequences import SequenceReferences
from ncdcli.core.items import Item, longest
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.measure import Measure
from ncdcli.distances.metrics import floor_of, printed_limit
from ncdcli.parallel.tiles import spans
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.search.edges import Edges
from ncdcli.search.neighbours import ExactSearch, Search, ShortlistSearch
from ncdcli.search.phrases.folded import FoldedSearch
from ncdcli.search.phrases.search import PhraseSearch
from ncdcli.search.selection import Neighbours

# A search `within` a distance asks for a few neighbours, then for more if all were near enough.
_FIRST_K = 16  # most items have fewer near-duplicates
_K_GROWTH = 8
_CHEAP_PAIR_NS = 200  # a pair that costs more is not worth computing twice

_NEIGHBOUR_NS = 50  # the time to keep one neighbour in the heap


class _Tile(NamedTuple):
    start: int
    stop: int
    items: list[Item]  # empty if the queries are the references start:stop


def _indexed_search(
    references: Collection, settings: Settings, workers: Workers, *, of_itself: bool
) -> Search:
    """Use the pruned search if distances are plain sums of costs. For sequences they seldom are:
    any query may have unknown letters.
    """
    distinct, copies = references.indexed(settings, workers)
    compared = for_comparing(distinct, settings.metric)
    if isinstance(compared, SequenceReferences) and not (of_itself and compared.is_plain):
        if len(copies.firsts) < len(references):
            compared = for_comparing(distinct.pick(copies.set_of_item), settings.metric)
        return ExactSearch(compared, settings.metric)
    return FoldedSearch(PhraseSearch(distinct, settings.metric), copies)


def _search_of(
    references: Collection, settings: Settings, workers: Workers, *, of_itself: bool
) -> tuple[Search, Measure | None]:
    records = references.records
    if settings.on_table:
        from ncdcli.search.tables.search import TableSearch

        return TableSearch.build(records, settings), None
    if has_index(settings.compressor):
        return _indexed_search(references, settings, workers, of_itself=of_itself), None
    measure = Measure.for_search(settings, records)
    measure.check_sees_copies(records.items)
    prepared = measure.prepare(records.items, workers)
    prepared.recognise_copies()
    if not settings.shortlist:
        return ExactSearch(prepared, measure.metric), measure
    index = Index.build(records.items, Scheme.choose(records.items, records.kind), workers)
    length = settings.shortlist + of_itself  # an item takes a place on its own list
    guide = PhraseReferences.by_count(index)
    return ShortlistSearch(prepared, measure.metric, guide, length), measure


@dataclass
class NeighbourFinder:
    search: Search
    references: Collection
    k: int  # the most neighbours that a query gets
    facts: Sequence[object]  # what else decides the search, for a checkpoint
    within: float | None = None
    first_k: int | None = None  # how many to ask for at first, if fewer
    bounds: tuple[float, float] = (0, 1)  # of the metric; a real compressor can overshoot them
    measure: Measure | None = None  # set if items must be checked against the compressor's window

    @classmethod
    def create(
        cls,
        references: Collection,
        within: float | None,
        settings: Settings,
        workers: Workers,
        *,
        of_itself: bool,
    ) -> "NeighbourFinder":
        """Make a finder for `own_edges` if `of_itself` is set, and otherwise for `edges`."""
        search, measure = _search_of(references, settings, workers, of_itself=of_itself)
        count = len(references)
        usual_k = 1 if within is None else settings.shortlist or count
        k = min(settings.k or usual_k, count - of_itself)
        is_cheap = (
            isinstance(search, FoldedSearch) or search.estimated_ns(0) < _CHEAP_PAIR_NS * count
        )
        return cls(
            search=search,
            references=references,
            k=k,
            facts=[settings],
            within=within,
            first_k=min(k, _FIRST_K) if within is not None and is_cheap else None,
            bounds=(floor_of(settings.metric), np.inf if settings.on_table else 1),
            measure=measure,
        )

    def _find(self, tile: _Tile, k: int, limit: float) -> Neighbours:
        search = self.search
        if tile.items:
            return search.find(tile.items, k, limit)
        rows = np.arange(tile.start, tile.stop)
        if isinstance(search, FoldedSearch | PhraseSearch):
            return search.find_others(rows, k, limit)
        if isinstance(search, ExactSearch):  # it has encoded these items already
            queries = search.references.as_queries(tile.start, tile.stop)
            return search.find_encoded(queries, k + 1).without(rows)
        items = self.references.records.items[tile.start : tile.stop]
        return search.find(items, k + 1).without(rows)

    def _edges(self, tile: _Tile, k: int) -> Edges:
        limit = np.inf if self.within is None else printed_limit(self.within)
        found = self._find(tile, k, limit)
        distances = np.clip(found.distances, *self.bounds)
        is_near = (distances <= limit) & (found.rows >= 0)
        may_have_more = is_near[:, -1]
        if k == self.k or not may_have_more.any():
            return Edges(is_near.nonzero()[0] + tile.start, found.rows[is_near], distances[is_near])
        # Halve the tile as k grows. That bounds memory, and most finished queries keep a small k.
        middle = (len(is_near) + 1) // 2
        parts = []
        for first, last in ((0, middle), (middle, len(is_near))):
            if first < last:
                half = _Tile(tile.start + first, tile.start + last, tile.items[first:last])
                needs_more = may_have_more[first:last].any()
                parts.append(self._edges(half, min(_K_GROWTH * k, self.k) if needs_more else k))
        return Edges.join(parts)

    def __call__(self, tile: _Tile) -> Edges:
        return self._edges(tile, self.first_k or self.k)

    def _spans(self, items: Sequence[Item]) -> list[tuple[int, int]]:
        if self.measure:
            self.measure.check_window(longest(items), longest(self.references.records.items))
        heap_ns = _NEIGHBOUR_NS * (self.first_k or self.k)
        lengths = list(map(len, items))
        ns_by_length = {
            length: self.search.estimated_ns(length) + heap_ns for length in set(lengths)
        }
        return spans([ns_by_length[length] for length in lengths]) if self.k else []

    def _all_facts(self) -> list[object]:
        return ["nearest", self.k, self.within, *self.facts, *self.references.facts]

    def own_edges(self, workers: Workers) -> Iterator[Edges]:
        """Yield the edges among the references, a tile at a time, in order, without self-loops."""
        items = self.references.records.items
        tiles = [_Tile(start, stop, []) for start, stop in self._spans(items)]
        releases_gil = self.search.releases_gil
        results = workers.map_with_checkpoint(
            self, tiles, self._all_facts(), releases_gil=releases_gil
        )
        return (Edges(*arrays) for arrays in results)

    def edges(
        self, batches: Iterable[Records], workers: Workers
    ) -> Iterator[tuple[Records, Iterator[Edges]]]:
        """Each batch of queries with its edges, which must be used before the next is read."""
        with workers.resumable(
            self, self._all_facts(), releases_gil=self.search.releases_gil
        ) as compute:
            for batch in batches:
                tiles = [_Tile(a, b, batch.items[a:b]) for a, b in self._spans(batch.items)]
                yield batch, (Edges(*arrays) for arrays in compute(tiles))
