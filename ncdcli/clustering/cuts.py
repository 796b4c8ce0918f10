"""Chooses where to cut a tree when the number of clusters is not given."""

from typing import NamedTuple

import numpy as np

from ncdcli.clustering.trees import Tree
from ncdcli.core.arrays import Array

_SILHOUETTE_ROWS = 500  # enough for a mean within about 0.01
_WIDEST_GAPS = 10  # cuts are tried at this many of the widest gaps between join heights
_GEOMETRIC_STEPS = 40  # cuts are also tried at this many geometrically spaced cluster counts

_MIN_SILHOUETTE = 0.005  # below it, no cut is better than chance
_ALL_ALIKE = 0.2  # items count as all alike if no two are further apart than this
_MIN_SILHOUETTE_IF_ALIKE = 0.5  # items that are all alike are split only by a very clear cut
_HALF_RELATED = 0.5  # the distance at which to cut when no cut stands out


class Cut(NamedTuple):
    silhouette: float
    clusters: int


def silhouette(matrix: Array, groups: Array) -> float:
    """Return the mean silhouette coefficient of an evenly spaced sample of the items."""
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
    ladder = np.geomspace(2, max(tree.leaves - 1, 2), _GEOMETRIC_STEPS).astype(int)
    counts = [count for count in np.unique(np.r_[ladder, at_gaps]).tolist() if count < tree.leaves]
    return max((Cut(silhouette(matrix, tree.cut(k)), k) for k in counts), default=Cut(0, 1))


def natural_count(tree: Tree, matrix: Array) -> int:
    """Count clusters at the best cut. With no clear cut, items are all alike or all unrelated."""
    best = best_cut(tree, matrix)
    least = _MIN_SILHOUETTE_IF_ALIKE if matrix.max() < _ALL_ALIKE else _MIN_SILHOUETTE
    return best.clusters if best.silhouette > least else tree.count_at(_HALF_RELATED)
