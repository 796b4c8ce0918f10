"""What clustering asks of its input, answered from items or from a saved matrix."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np

from ncdcli.arrays import Array
from ncdcli.engine.edges import Edges
from ncdcli.engine.matrix import distances
from ncdcli.engine.measure import Measure
from ncdcli.engine.workers import Workers
from ncdcli.errors import UsageError
from ncdcli.items import ranks
from ncdcli.limits import check_matrix
from ncdcli.records.batch import Records
from ncdcli.settings import Settings


class Space(Protocol):
    count: int

    def distinct(self) -> tuple[Array, Array]:
        """One row for each set of identical items, and each item's place among those."""

    def matrix(self, rows: Array | None = None) -> Array:
        """The distances among some rows, or among all."""

    def nearest(self, rows: Array, among: Array) -> Edges:
        """For each of some rows, the nearest of some others."""

    def edges(self, rows: Array, k: int | None, within: float | None) -> Iterator[Edges]:
        """Among some rows, each one's k nearest, or all that are within a distance."""


class Saved:
    def __init__(self, values: Array) -> None:
        self.values, self.count = values, len(values)

    def distinct(self) -> tuple[Array, Array]:
        return np.unique((self.values == 0).argmax(axis=1), return_inverse=True)

    def matrix(self, rows: Array | None = None) -> Array:
        return self.values if rows is None else self.values[np.ix_(rows, rows)]

    def nearest(self, rows: Array, among: Array) -> Edges:
        part = self.values[np.ix_(rows, among)]
        return Edges(np.arange(len(rows)), part.argmin(axis=1), part.min(axis=1))

    def edges(self, rows: Array, k: int | None, within: float | None) -> Iterator[Edges]:
        top = max(self.values.max(), 1)  # the graph takes 1 - distance for similarity
        for query, row in enumerate(rows):
            values = self.values[row, rows]
            order = np.argsort(values, kind="stable")
            near = order[order != query][:k]
            near = near if within is None else near[values[near] <= within]
            yield Edges(np.full(len(near), query), near, values[near] / top)


class Items:
    def __init__(self, records: Records, settings: Settings, workers: Workers) -> None:
        settings.check_for_search()
        Measure.settle(settings, "phrase", records.whole_files)  # refuses the metrics of tables
        self.records, self.settings, self.workers = records, settings, workers
        self.count = len(records.items)

    def distinct(self) -> tuple[Array, Array]:
        return np.unique(ranks(self.records.items), return_index=True, return_inverse=True)[1:]

    def matrix(self, rows: Array | None = None) -> Array:
        if self.settings.shortlist and rows is None:
            raise UsageError("--shortlist does not apply to a tree; add -m graph")
        items = (self.records if rows is None else self.records.pick(rows)).items
        check_matrix(len(items), len(items), copies=3)  # linkage makes copies
        named = replace(self.settings, compressor=self.settings.search_compressor)
        measure = Measure.for_pairs(named, items, None, self.records.whole_files)
        values = distances(measure, items, None, self.workers)
        np.fill_diagonal(values, 0)  # whatever the metric's floor
        return values

    def nearest(self, rows: Array, among: Array) -> Edges:
        from ncdcli.engine.nearest import Finder

        picked = self.records.pick(rows), self.records.pick(among)
        finder = Finder.create(*picked, None, self.settings, self.workers)
        return Edges.join(finder.edges(self.workers))

    def edges(self, rows: Array, k: int | None, within: float | None) -> Iterator[Edges]:
        from ncdcli.compressors.phrase import for_topics
        from ncdcli.engine.nearest import Finder
        from ncdcli.engine.neighbours import ExactSearch

        records, workers = self.records.pick(rows), self.workers
        settings = replace(self.settings, k=k and min(k, self.settings.shortlist or k))
        if k and settings.compressor == "auto" and settings.metric == "ncd":
            search = ExactSearch(for_topics(records.items, workers.map), "cosine")
            most = min(k, len(rows) - 1)
            return Finder(search, records.items, True, most, most, ["topics"]).edges(workers)
        return Finder.create(records, None, within, settings, workers).edges(workers)
