"""Where to cut a tree when nobody says how many clusters there are."""

from typing import NamedTuple

import numpy as np

from ncdcli.clustering.trees import Tree
from ncdcli.core.arrays import Array

_SILHOUETTE_ROWS = 500  # enough for a mean within about 0.01
_WIDEST_GAPS = 10  # between the heights of joins, which are tried as cuts,
_LADDER_STEPS = 40  # as are this many counts that grow by a constant factor

_MIN_SILHOUETTE = 0.005  # below it, no cut is better than chance
_ALL_ALIKE = 0.2  # if no two items are further apart than this,
_MIN_SILHOUETTE_IF_ALIKE = 0.5  # only a very clear cut divides them
_HALF_RELATED = 0.5  # the distance at which to cut when no cut stands out


class Cut(NamedTuple):
    silhouette: float
    clusters: int


def silhouette(matrix: Array, groups: Array) -> float:
    """How much nearer items are to their own group than to the next, on an even sample."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows = np.arange(0, len(groups), len(groups) // _SILHOUETTE_ROWS + 1)
    sums = np.array([np.bincount(numbers, matrix[row]) for row in rows])
    own_cells = np.arange(len(rows)), numbers[rows]
    own_sizes = sizes[numbers[rows]]
    inside = sums[own_cells] / np.maximum(own_sizes - 1, 1)
    sums[own_cells] = np.inf
    outside = (sums / sizes).min(axis=1)
    return np.mean((own_sizes > 1) * (outside - inside) / np.maximum(outside, inside).clip(1e-9))


def best_cut(tree: Tree, matrix: Array) -> Cut:
    gaps = np.diff(np.sort(tree.heights))
    at_gaps = tree.leaves - 1 - np.argsort(gaps, kind="stable")[-_WIDEST_GAPS:]
    ladder = np.geomspace(2, max(tree.leaves - 1, 2), _LADDER_STEPS).astype(int)
    counts = [count for count in np.unique(np.r_[ladder, at_gaps]).tolist() if count < tree.leaves]
    return max((Cut(silhouette(matrix, tree.cut(k)), k) for k in counts), default=Cut(0, 1))


def natural_count(tree: Tree, matrix: Array) -> int:
    """Without a clear cut, the items are either all alike or all unrelated."""
    best = best_cut(tree, matrix)
    least = _MIN_SILHOUETTE_IF_ALIKE if matrix.max() < _ALL_ALIKE else _MIN_SILHOUETTE
    return best.clusters if best.silhouette > least else tree.count_at(_HALF_RELATED)
