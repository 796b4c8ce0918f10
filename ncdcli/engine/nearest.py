"""The neighbours of every item of a collection: the k nearest, or all within a distance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.engine.edges import Edges
from ncdcli.engine.measure import Measure, longest
from ncdcli.engine.metrics import floor_of
from ncdcli.engine.neighbours import (
    ExactSearch,
    Neighbours,
    Search,
    ShortlistSearch,
    guide_for,
    tiles,
    without_self,
)
from ncdcli.engine.workers import Workers
from ncdcli.items import Item
from ncdcli.records.batch import Records
from ncdcli.settings import Settings

_FIRST_K = 16  # for --within, which asks again for more where all of these are near enough
_CHEAP_NS = 200  # a pair that costs more is not worth computing twice


def _by_compression(
    queries: Records, against: Records, inward: bool, settings: Settings, workers: Workers
) -> Search:
    measure = Measure.settle(settings.suited_to(against.items), "phrase", against.whole_files)
    measure.check_sees_copies(against.items)
    measure.check_window(longest(queries.items), longest(against.items))
    references = measure.prepare(against.items, workers)
    references.recognise_copies()
    if not settings.shortlist:
        return ExactSearch(references, measure.metric)
    guide = guide_for(against.items, workers.map)
    return ShortlistSearch(references, measure.metric, guide, settings.shortlist + inward)


@dataclass
class Finder:
    search: Search
    queries: Sequence[Item]
    inward: bool  # the queries are the references, and none is its own neighbour
    most: int
    first_k: int
    facts: Sequence[object]  # what else decides the search, for a checkpoint
    within: float | None = None
    bounds: tuple[float, float] = (0, 1)  # of the metric; a real compressor can overshoot them

    @classmethod
    def create(
        cls,
        queries: Records,
        against: Records | None,
        within: float | None,
        settings: Settings,
        workers: Workers,
    ) -> "Finder":
        settings.check_for_search()
        references, inward = against or queries, against is None
        if settings.on_table:
            from ncdcli.tables.search import TableSearch

            search: Search = TableSearch.build(references, settings)
        else:
            search = _by_compression(queries, references, inward, settings, workers)
        count = len(references.items)
        most = min(
            settings.k or (1 if within is None else settings.shortlist or count), count - inward
        )
        cheap = within is not None and search.effort(0) < _CHEAP_NS * count
        first_k = min(most, _FIRST_K) if cheap else most
        bounds = floor_of(settings.metric), np.inf if settings.on_table else 1
        return cls(
            search,
            queries.items,
            inward,
            most,
            first_k,
            (settings, references.whole_files, references.shape, references.items),
            within,
            bounds,
        )

    def _find(self, start: int, stop: int, k: int) -> Neighbours:
        if self.inward and isinstance(self.search, ExactSearch):
            found = self.search.find_encoded(self.search.references.own(start, stop), k + 1)
        else:
            found = self.search.find(self.queries[start:stop], k + self.inward)
        return without_self(found, np.arange(start, stop)) if self.inward else found

    def _edges(self, start: int, stop: int, k: int) -> Edges:
        rows, distances = self._find(start, stop, k)
        distances = np.clip(distances, *self.bounds)
        near = distances.round(6) <= (np.inf if self.within is None else self.within)  # as printed
        if k < self.most and near[:, -1].any():
            # Halving the tile as k grows spares most queries that are done, and bounds memory.
            middle, more = (start + stop + 1) // 2, min(8 * k, self.most)
            halves = [(a, b) for a, b in ((start, middle), (middle, stop)) if a < b]
            again = [more if near[a - start : b - start, -1].any() else k for a, b in halves]
            return Edges.join(
                [self._edges(*half, n) for half, n in zip(halves, again, strict=True)]
            )
        return Edges(near.nonzero()[0] + start, rows[near], distances[near])

    def __call__(self, tile: tuple[int, int]) -> Edges:
        return self._edges(*tile, self.first_k)

    def edges(self, workers: Workers) -> Iterator[Edges]:
        efforts = [self.search.effort(len(item)) + 50 * self.first_k for item in self.queries]
        parts = tiles(efforts) if self.most else []
        facts = "nearest", self.inward, self.most, self.within, list(self.queries), *self.facts
        results = workers.compute(self, parts, facts, threads=self.search.threads)
        return (Edges(*arrays) for arrays in results)
