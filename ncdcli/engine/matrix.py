"""All distances between two collections, or within one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ncdcli.compressors.base import Queries, References
from ncdcli.compressors.codecs import Codec
from ncdcli.engine.measure import Measure
from ncdcli.engine.memory import check_matrix
from ncdcli.engine.metrics import METRICS, formula
from ncdcli.engine.workers import Workers
from ncdcli.items import Item, ranks, runs

Array = np.typing.NDArray[Any]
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
        self, items: Sequence[Item], starts: Sequence[int], workers: Workers
    ) -> Iterator[tuple[int, Array, Array]]:
        """Yields a query, some references, and its distances to them."""
        tiles = self.tiles(list(map(len, items)), starts)
        results = workers.map(self, tiles, "comparing", threads=self.references.threads)
        for tile, values in zip(tiles, results, strict=True):
            for span, row in zip(tile, values, strict=True):
                yield span[0], self.columns(span), row


def every_cell(
    references: References[Any],
    queries: Queries,
    rows: Sequence[Item],
    metric: str | None,
    workers: Workers,
) -> Array:
    """The textbook value of each cell, row item first; without a metric, the shared sizes."""
    everything = np.arange(len(references.sizes))
    cells = _Cells(references, queries, metric, [everything], np.zeros(len(rows), int))
    out = np.empty((len(rows), len(everything)))
    for query, some, values in cells.compute(rows, [0] * len(rows), workers):
        out[query, some[0] : some[-1] + 1] = values
    return out


def _textbook(
    measure: Measure, rows: Sequence[Item], columns: Sequence[Item] | None, workers: Workers
) -> Array:
    references = measure.prepare(columns or rows, workers)
    queries = references.encode(rows) if columns else references.own(0, len(rows))
    return every_cell(references, queries, rows, measure.metric, workers)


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
    for query, some, values in cells.compute(ordered, starts, workers):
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
    """Unless `raw`: symmetric, from 0 to 1, and exactly 0 for identical bytes."""
    check_matrix(len(rows), len(columns or rows))
    if raw:
        return _textbook(measure, rows, columns, workers)
    items = [*rows, *(columns or ())]
    places = np.array(ranks(items))
    if isinstance(measure.compressor, Codec):
        out = _each_pair_once(measure, items, places, len(rows), workers)
    else:  # an index is symmetric already, and gives a whole row for the price of a part
        out = _textbook(measure, rows, columns, workers)
    others = places[len(rows) :] if columns else places
    for row, place in zip(out, places, strict=False):
        row[others == place] = 0
    return np.clip(out, 0, 1, out=out)
