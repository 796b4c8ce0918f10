"""All distances between two collections, or within one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ncdcli.arrays import Array
from ncdcli.compressors.base import Queries, References
from ncdcli.compressors.codecs import Codec
from ncdcli.engine.edits import bounded, is_repetitive
from ncdcli.engine.measure import Measure
from ncdcli.engine.metrics import METRICS, floor_of, formula
from ncdcli.engine.workers import Workers
from ncdcli.items import Item, ranks, runs
from ncdcli.limits import check_matrix

Span = tuple[int, int, int]  # a query, and a range of the columns that it meets

_TILE_NS = 40_000_000


@dataclass
class _Cells:
    """Computes spans of cells. Query q meets the references `partners[sides[q]]`."""

    references: References[Any]
    queries: Queries
    metric: str | None  # None for the shared sizes themselves
    partners: Sequence[Array]
    sides: Array

    def columns(self, span: Span) -> Array:
        query, start, stop = span
        return self.partners[self.sides[query]][start:stop]

    def tiles(self, lengths: Sequence[int], starts: Sequence[int]) -> list[list[Span]]:
        """Tiles of even effort: long rows are split, and short ones are joined."""
        spans, efforts = [], []
        for query, (length, first) in enumerate(zip(lengths, starts, strict=True)):
            end = len(self.partners[self.sides[query]])
            each = self.references.effort(length) // len(self.references.sizes) + 10
            step = max(_TILE_NS // each, 1)
            for start in range(first, end, step):
                spans.append((query, start, min(start + step, end)))
                efforts.append(each * (spans[-1][2] - start) + 20_000)
        return [spans[a:b] for a, b in runs(efforts, _TILE_NS)]

    def _values(self, span: Span) -> Array:
        query, columns = span[0], self.columns(span)
        shared = self.references.shared(self.queries, query, query + 1, columns)[0]
        if self.metric is None:
            return shared
        own, sizes = (
            max(self.queries.sizes[query], 1),
            np.maximum(self.references.sizes[columns], 1),
        )
        smaller, larger = np.minimum(own, sizes), np.maximum(own, sizes)
        return formula(METRICS.index(self.metric), smaller, larger, shared)

    def __call__(self, tile: list[Span]) -> list[Array]:
        return list(map(self._values, tile))

    def compute(
        self,
        items: Sequence[Item],
        starts: Sequence[int],
        facts: Sequence[object],
        workers: Workers,
    ) -> Iterator[tuple[int, Array, Array]]:
        """Yields a query, some references, and its distances to them."""
        tiles = self.tiles(list(map(len, items)), starts)
        results = workers.compute(self, tiles, facts, threads=self.references.threads)
        for tile, values in zip(tiles, results, strict=True):
            for span, row in zip(tile, values, strict=True):
                yield span[0], self.columns(span), row


class Table(NamedTuple):
    row_sizes: Array
    column_sizes: Array
    cells: Array


def every_cell(
    measure: Measure,
    rows: Sequence[Item],
    columns: Sequence[Item] | None,
    workers: Workers,
    shared: bool = False,
) -> Table:
    """The textbook value of each cell, row item first; or with `shared`, the shared sizes."""
    references = measure.prepare(columns or rows, workers)
    queries = references.encode(rows) if columns else references.own(0, len(rows))
    everything, metric = np.arange(len(references.sizes)), None if shared else measure.metric
    cells = _Cells(references, queries, metric, [everything], np.zeros(len(rows), int))
    facts = "every cell", measure.identity, shared, list(rows), list(columns or ())
    out = np.empty((len(rows), len(everything)))
    for query, some, values in cells.compute(rows, [0] * len(rows), facts, workers):
        out[query, some[0] : some[-1] + 1] = values
    return Table(queries.sizes, references.sizes, out)


def _each_pair_once(
    measure: Measure, items: list[Item], places: Array, count: int, workers: Workers
) -> Array:
    """Each pair, joined in the order of `places`. The first `count` items are the rows, and the
    rest are the columns; if there are no others, the rows are the columns too."""
    square, order = count == len(items), np.argsort(places, kind="stable")
    ordered = [items[at] for at in order.tolist()]
    references = measure.prepare(ordered, workers)
    sides = (order >= count).astype(int)
    partners = [np.arange(count)] if square else [np.flatnonzero(sides), np.flatnonzero(1 - sides)]
    starts = [int(partners[side].searchsorted(at, "right")) for at, side in enumerate(sides)]
    cells = _Cells(references, references.own(0, len(items)), measure.metric, partners, sides)
    out = np.zeros((count, count if square else len(items) - count))
    targets = order - count * sides
    facts = "each pair", measure.identity, count, items
    repetitive = np.array(list(map(is_repetitive, ordered, references.sizes))) & measure.automatic
    for query, some, values in cells.compute(ordered, starts, facts, workers):
        for at in np.flatnonzero(repetitive[some]) if repetitive[query] else ():
            values[at] = bounded(values[at], measure.metric, ordered[query], ordered[some[at]])
        if not sides[query]:
            out[targets[query], targets[some]] = values
        if sides[query] or square:
            out[targets[some], targets[query]] = values
    return out


def distances(
    measure: Measure,
    rows: Sequence[Item],
    columns: Sequence[Item] | None,
    workers: Workers,
    raw: bool = False,
) -> Array:
    """Unless `raw`: symmetric, up to 1, and exactly the metric's floor for identical bytes."""
    check_matrix(len(rows), len(columns or rows))
    measure.check_sees_copies(columns or rows)
    if raw:
        return every_cell(measure, rows, columns, workers).cells
    items = [*rows, *(columns or ())]
    places = np.array(ranks(items))
    if isinstance(measure.compressor, Codec):
        out = _each_pair_once(measure, items, places, len(rows), workers)
    else:  # an index is symmetric already, and gives a whole row for the price of a part
        out = every_cell(measure, rows, columns, workers).cells
    others = places[len(rows) :] if columns else places
    for row, place in zip(out, places, strict=False):
        row[others == place] = floor_of(measure.metric)
    return np.clip(out, floor_of(measure.metric), 1, out=out)
