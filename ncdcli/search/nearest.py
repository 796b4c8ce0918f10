"""The neighbours of every item of a collection: the k nearest, or all within a distance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.compressors.phrase.compressor import PhraseReferences
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.items import Item, longest
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.measure import Measure
from ncdcli.distances.metrics import floor_of
from ncdcli.parallel.tiles import spans
from ncdcli.parallel.workers import Workers
from ncdcli.search.edges import Edges
from ncdcli.search.neighbours import ExactSearch, Search, ShortlistSearch
from ncdcli.search.selection import Neighbours

# `within` asks for a few neighbours, and again for more wherever all of those are near enough.
_FIRST_K = 16  # most items have fewer near-duplicates
_K_GROWTH = 8
_CHEAP_PAIR_NS = 200  # a pair that costs more is not worth computing twice

_NEIGHBOUR_NS = 50  # to keep one in the heap
_PRINTED_DECIMALS = 6  # `within` takes a distance as it is printed


def _search_of(
    queries: Records, references: Records, settings: Settings, workers: Workers
) -> Search:
    if settings.on_table:
        from ncdcli.search.tables.search import TableSearch

        return TableSearch.build(references, settings)
    measure = Measure.for_search(settings, references)
    measure.check_sees_copies(references.items)
    measure.check_window(longest(queries.items), longest(references.items))
    prepared = measure.prepare(references.items, workers)
    prepared.recognise_copies()
    if not settings.shortlist:
        return ExactSearch(prepared, measure.metric)
    index = Index.build(references.items, Scheme.choose(references.items, references.kind), workers)
    length = settings.shortlist + (queries is references)  # an item takes a place on its own list
    return ShortlistSearch(prepared, measure.metric, PhraseReferences.by_count(index), length)


@dataclass
class NeighbourFinder:
    search: Search
    queries: Sequence[Item]
    excludes_self: bool  # the queries are the references, and none is its own neighbour
    k: int  # the most neighbours of each
    facts: Sequence[object]  # what else decides the search, for a checkpoint
    within: float | None = None
    first_k: int | None = None  # how many to ask for at first, if fewer
    bounds: tuple[float, float] = (0, 1)  # of the metric; a real compressor can overshoot them

    @classmethod
    def create(
        cls,
        queries: Records,
        against: Records | None,
        within: float | None,
        settings: Settings,
        workers: Workers,
    ) -> "NeighbourFinder":
        references = against or queries
        search = _search_of(queries, references, settings, workers)
        count = len(references.items)
        usual_k = 1 if within is None else settings.shortlist or count
        k = min(settings.k or usual_k, count if against else count - 1)
        is_cheap = search.estimated_ns(0) < _CHEAP_PAIR_NS * count
        return cls(
            search=search,
            queries=queries.items,
            excludes_self=against is None,
            k=k,
            facts=(settings, references.whole_files, references.shape, references.items),
            within=within,
            first_k=min(k, _FIRST_K) if within is not None and is_cheap else None,
            bounds=(floor_of(settings.metric), np.inf if settings.on_table else 1),
        )

    def _find(self, start: int, stop: int, k: int) -> Neighbours:
        if not self.excludes_self:
            return self.search.find(self.queries[start:stop], k)
        if isinstance(self.search, ExactSearch):  # it has encoded these items already
            found = self.search.find_encoded(self.search.references.as_queries(start, stop), k + 1)
        else:
            found = self.search.find(self.queries[start:stop], k + 1)
        return found.without(np.arange(start, stop))

    def _edges(self, start: int, stop: int, k: int) -> Edges:
        found = self._find(start, stop, k)
        distances = np.clip(found.distances, *self.bounds)
        limit = np.inf if self.within is None else self.within
        is_near = distances.round(_PRINTED_DECIMALS) <= limit
        may_have_more = is_near[:, -1]
        if k == self.k or not may_have_more.any():
            return Edges(is_near.nonzero()[0] + start, found.rows[is_near], distances[is_near])
        # Halving the tile as k grows spares most queries that are done, and bounds memory.
        middle = (start + stop + 1) // 2
        parts = []
        for first, last in ((start, middle), (middle, stop)):
            if first < last:
                needs_more = may_have_more[first - start : last - start].any()
                parts.append(
                    self._edges(first, last, min(_K_GROWTH * k, self.k) if needs_more else k)
                )
        return Edges.join(parts)

    def __call__(self, tile: tuple[int, int]) -> Edges:
        start, stop = tile
        return self._edges(start, stop, self.first_k or self.k)

    def edges(self, workers: Workers) -> Iterator[Edges]:
        """The edges of a few queries at a time, in order."""
        heap_ns = _NEIGHBOUR_NS * (self.first_k or self.k)
        costs = [self.search.estimated_ns(len(item)) + heap_ns for item in self.queries]
        tiles = spans(costs) if self.k else []
        facts = "nearest", self.excludes_self, self.k, self.within, list(self.queries), *self.facts
        releases_gil = self.search.releases_gil
        results = workers.map_with_checkpoint(self, tiles, facts, releases_gil=releases_gil)
        return (Edges(*arrays) for arrays in results)
