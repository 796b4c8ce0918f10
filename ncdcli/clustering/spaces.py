"""The distance queries that clustering needs, answered from items or from a saved matrix."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ncdcli.compressors import has_index
from ncdcli.core.arrays import Array
from ncdcli.core.errors import UsageError
from ncdcli.core.items import ranks
from ncdcli.core.limits import check_matrix
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.matrix import cells_of, distance_matrix
from ncdcli.distances.measure import Measure
from ncdcli.parallel.workers import Workers
from ncdcli.search.edges import Edges

if TYPE_CHECKING:  # these load kernels, which a saved matrix does not need
    from ncdcli.compressors.phrase.references import PhraseReferences
    from ncdcli.search.phrases.folded import EqualItems


class Space(Protocol):
    count: int
    workers: Workers

    def distinct(self) -> tuple[Array, Array]:
        """Return one row per set of identical items, and each item's index among those rows."""

    def matrix(self, rows: Array | None = None) -> Array:
        """Return distances among `rows` (default: all), as if no other items existed."""

    def submatrix(self, rows: Array) -> Array:
        """Return the distances among `rows` as they are in the full matrix."""

    def nearest(self, rows: Array, among: Array) -> Edges:
        """For each of `rows`, find the nearest item in `among`."""

    def edges(
        self, rows: Array, k: int | None = None, within: float | None = None
    ) -> Iterator[Edges]:
        """Yield edges among `rows`: to each one's k nearest, or to all within a distance."""


class MatrixSpace:
    def __init__(self, values: Array, workers: Workers) -> None:
        self._values = values
        self.workers = workers
        self.count = len(values)

    def distinct(self) -> tuple[Array, Array]:
        first_copies = (self._values == 0).argmax(axis=1)
        return np.unique(first_copies, return_inverse=True)

    def matrix(self, rows: Array | None = None) -> Array:
        return self._values if rows is None else self._values[np.ix_(rows, rows)]

    def submatrix(self, rows: Array) -> Array:
        return self.matrix(rows)

    def nearest(self, rows: Array, among: Array) -> Edges:
        part = self._values[np.ix_(rows, among)]
        return Edges(np.arange(len(rows)), part.argmin(axis=1), part.min(axis=1))

    def edges(
        self, rows: Array, k: int | None = None, within: float | None = None
    ) -> Iterator[Edges]:
        greatest = max(self._values.max(), 1)  # the graph takes 1 - distance for similarity
        for query, row in enumerate(rows):
            distances = self._values[row, rows]
            order = np.argsort(distances, kind="stable")
            near = order[order != query][:k]
            if within is not None:
                near = near[distances[near] <= within]
            yield Edges(np.full(len(near), query), near, distances[near] / greatest)


class ItemSpace:
    def __init__(self, records: Records, settings: Settings, workers: Workers) -> None:
        self._records = records
        self._settings = settings
        self.workers = workers
        self.count = len(records.items)

    def distinct(self) -> tuple[Array, Array]:
        _, rows, places = np.unique(
            ranks(self._records.items), return_index=True, return_inverse=True
        )
        return rows, places

    def matrix(self, rows: Array | None = None) -> Array:
        if self._settings.shortlist and rows is None:
            raise UsageError("--shortlist does not apply to a tree; add -m graph")
        records = self._records if rows is None else self._records.pick(rows)
        check_matrix(len(records.items), len(records.items), copies=3)  # linkage makes copies
        measure = Measure.for_search(self._settings, records)
        values = distance_matrix(measure, records.items, None, self.workers)
        np.fill_diagonal(values, 0)  # whatever the metric's floor
        return values

    @cached_property
    def _phrases(self) -> "tuple[PhraseReferences, EqualItems]":
        from ncdcli.search.collection import Collection

        return Collection(self._records).indexed(self._settings, self.workers)

    def submatrix(self, rows: Array) -> Array:
        if not has_index(self._settings.compressor):  # without an index, distances are pairwise
            return self.matrix(rows)
        from ncdcli.compressors.phrase.compressor import for_comparing

        references, copies = self._phrases
        some = for_comparing(references.pick(copies.set_of_item[rows]), self._settings.metric)
        items = self._records.pick(rows).items
        queries = some.as_queries(0, len(rows))
        local_workers = Workers(self.workers.jobs)
        values = cells_of(some, queries, items, self._settings.metric, [], local_workers)
        np.fill_diagonal(values, 0)
        return values.clip(0, 1, out=values)

    def nearest(self, rows: Array, among: Array) -> Edges:
        from ncdcli.search.collection import Collection
        from ncdcli.search.nearest import NeighbourFinder

        references = Collection(self._records.pick(among))
        finder = NeighbourFinder.create(
            references, None, self._settings, self.workers, of_itself=False
        )
        batches = finder.edges([self._records.pick(rows)], self.workers)
        return Edges.join(edges for _, some_edges in batches for edges in some_edges)

    def edges(
        self, rows: Array, k: int | None = None, within: float | None = None
    ) -> Iterator[Edges]:
        from ncdcli.search.collection import Collection
        from ncdcli.search.nearest import NeighbourFinder
        from ncdcli.search.topics import topic_finder

        records = self._records.pick(rows)
        settings = replace(self._settings, k=k and min(k, self._settings.shortlist or k))
        if k and settings.compressor == "topics":
            finder = topic_finder(records, k, self.workers, metric=settings.metric)
        else:
            finder = NeighbourFinder.create(
                Collection(records), within, settings, self.workers, of_itself=True
            )
        return finder.own_edges(self.workers)
