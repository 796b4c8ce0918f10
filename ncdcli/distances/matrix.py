"""All distances between two collections, or within one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ncdcli.compressors.base import Queries, References
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, first_copies, ranks
from ncdcli.core.limits import check_matrix
from ncdcli.distances import edits
from ncdcli.distances.measure import Measure, longest_pair
from ncdcli.distances.metrics import NUMBER_OF, floor_of, formula
from ncdcli.parallel.tiles import tiles_of
from ncdcli.parallel.workers import Workers

_TILE_NS = 40_000_000  # longer than usual, since each tile's cells must travel back and be saved
_CELL_NS = 10  # estimated time to apply the formula to one cell
_SPAN_NS = 20_000  # estimated call overhead of one span


class _Span(NamedTuple):
    """A query, and a range of the references that it is compared with."""

    query: int
    start: int
    stop: int


@dataclass
class _Cells:
    """Computes the matrix cells that pair each query with its partners."""

    references: References[Any]
    queries: Queries
    metric: str | None  # None for the shared sizes themselves
    partners: Sequence[Array]  # for each query, the indices of the references to compare with

    def _tiles(self, items: Sequence[Item]) -> list[Sequence[_Span]]:
        """Make tiles of about equal cost, by splitting long rows and joining short ones."""
        spans, costs = [], []
        for query, (item, partners) in enumerate(zip(items, self.partners, strict=True)):
            cell_ns = (
                self.references.estimated_ns(len(item)) // len(self.references.sizes) + _CELL_NS
            )
            step = max(_TILE_NS // cell_ns, 1)
            for start in range(0, len(partners), step):
                stop = min(start + step, len(partners))
                spans.append(_Span(query, start, stop))
                costs.append(cell_ns * (stop - start) + _SPAN_NS)
        return tiles_of(spans, costs, _TILE_NS)

    def _columns(self, span: _Span) -> Array:
        return self.partners[span.query][span.start : span.stop]

    def _values(self, span: _Span) -> Array:
        columns = self._columns(span)
        [shared] = self.references.shared(self.queries, span.query, span.query + 1, columns)
        if self.metric is None:
            return shared
        own_size = max(self.queries.sizes[span.query], 1)
        sizes = np.maximum(self.references.sizes[columns], 1)
        smaller, larger = np.minimum(own_size, sizes), np.maximum(own_size, sizes)
        return formula(NUMBER_OF[self.metric], smaller, larger, shared)

    def __call__(self, tile: Sequence[_Span]) -> list[Array]:
        return list(map(self._values, tile))

    def compute(
        self, items: Sequence[Item], facts: Sequence[object], workers: Workers
    ) -> Iterator[tuple[int, Array, Array]]:
        """Yield a query's index, the indices of some references, and those cells' values."""
        tiles = self._tiles(items)
        releases_gil = self.references.releases_gil
        results = workers.map_with_checkpoint(self, tiles, facts, releases_gil=releases_gil)
        for tile, rows in zip(tiles, results, strict=True):
            for span, values in zip(tile, rows, strict=True):
                yield span.query, self._columns(span), values


class _Tails(Sequence[Array]):
    """Item i is `arrays[choices[i]][starts[i]:]`. It pickles smaller than a list of slices."""

    def __init__(self, arrays: Sequence[Array], choices: Array, starts: Array) -> None:
        self._arrays, self._choices, self._starts = arrays, choices, starts

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, item: Any) -> Any:
        return self._arrays[self._choices[item]][self._starts[item] :]


def cells_of(
    references: References[Any],
    queries: Queries,
    items: Sequence[Item],
    metric: str | None,
    facts: Sequence[object],
    workers: Workers,
) -> Array:
    """Each query's distance from every reference or, without a metric, their shared size."""
    all_columns = np.arange(len(references.sizes))
    cells = _Cells(references, queries, metric, partners=[all_columns] * len(items))
    out = np.empty((len(items), len(all_columns)))
    for row, some, values in cells.compute(items, ["every cell", metric, *facts], workers):
        out[row, some[0] : some[-1] + 1] = values
    return out


class SizedCells(NamedTuple):
    row_sizes: Array
    column_sizes: Array
    cells: Array


def every_cell(
    measure: Measure,
    rows: Sequence[Item],
    columns: Sequence[Item] | None,
    workers: Workers,
    *,
    shared_sizes: bool = False,
) -> SizedCells:
    """Compute each cell's raw distance, row item first, or its shared size if `shared_sizes`."""
    references = measure.prepare(columns or rows, workers)
    queries = references.encode(rows) if columns else references.as_queries(0, len(rows))
    metric = None if shared_sizes else measure.metric
    facts = measure.identity, list(rows), list(columns or ())
    cells = cells_of(references, queries, rows, metric, facts, workers)
    return SizedCells(queries.sizes, references.sizes, cells)


def _later_partners(is_column: Array) -> Sequence[Array]:
    """List the later items to pair each with: all, or columns for a row and rows for a column."""
    positions = np.arange(len(is_column))
    sides = is_column.astype(int)
    if not is_column.any():
        return _Tails([positions], sides, positions + 1)
    columns, rows = positions[is_column], positions[~is_column]
    starts = np.where(is_column, rows.searchsorted(positions), columns.searchsorted(positions))
    return _Tails([columns, rows], sides, starts)


def _each_pair_once(
    measure: Measure, items: list[Item], item_ranks: Array, row_count: int, workers: Workers
) -> Array:
    """Compute the matrix, compressing each pair once with its lower-ranked item first.

    The first `row_count` items are the rows, and the rest are the columns. If there are no others,
    the rows are the columns too.
    """
    is_square = row_count == len(items)
    order = np.argsort(item_ranks, kind="stable")
    ordered = [items[at] for at in order.tolist()]
    is_column = order >= row_count
    place = np.where(is_column, order - row_count, order)  # among the rows, or among the columns

    references = measure.prepare(ordered, workers)
    queries = references.as_queries(0, len(items))
    cells = _Cells(references, queries, measure.metric, _later_partners(is_column))
    is_repetitive = np.array(list(map(edits.is_repetitive, ordered, references.sizes)))

    out = np.zeros((row_count, row_count if is_square else len(items) - row_count))
    facts = "each pair", measure.identity, row_count, items
    for item, others, values in cells.compute(ordered, facts, workers):
        if measure.is_general and is_repetitive[item]:
            for at in np.flatnonzero(is_repetitive[others]):
                pair = ordered[item], ordered[others[at]]
                values[at] = edits.bounded(values[at], measure.metric, *pair)
        if not is_column[item]:
            out[place[item], place[others]] = values
        if is_column[item] or is_square:
            out[place[others], place[item]] = values
    return out


def distance_matrix(
    measure: Measure,
    rows: Sequence[Item],
    columns: Sequence[Item] | None,
    workers: Workers,
    *,
    raw: bool = False,
) -> Array:
    """Unless `raw`, distances are symmetric, at most 1, and the metric's floor for copies."""
    check_matrix(len(rows), len(columns or rows))
    measure.check_window(*longest_pair(rows, columns))
    measure.check_sees_copies(columns or rows)
    if raw:
        return every_cell(measure, rows, columns, workers).cells
    items = [*rows, *(columns or ())]
    if measure.compressor.compresses_pairs:
        item_ranks = np.array(ranks(items))
        out = _each_pair_once(measure, items, item_ranks, len(rows), workers)
    else:  # an index is already symmetric, and a whole row costs no more than part of one
        item_ranks = np.array(first_copies(items))
        out = every_cell(measure, rows, columns, workers).cells
    floor = floor_of(measure.metric)
    column_ranks = item_ranks[len(rows) :] if columns else item_ranks
    for row, rank in zip(out, item_ranks, strict=False):
        row[column_ranks == rank] = floor
    return np.clip(out, floor, 1, out=out)
