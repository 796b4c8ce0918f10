"""What a view shows of a matrix that may be too large to show whole."""

from typing import NamedTuple

import numpy as np

from ncdcli.clustering.trees import linkage
from ncdcli.core.arrays import Array
from ncdcli.distances.metrics import floor_of
from ncdcli.jobs.cluster import find_clusters
from ncdcli.jobs.matrix import Matrix


class Submatrix(NamedTuple):
    rows: Array
    columns: Array
    values: Array


class Overview:
    """Summarises a matrix. A symmetric one with over `max_items` rows is also clustered."""

    def __init__(self, matrix: Matrix, max_items: int) -> None:
        self._values, self._is_symmetric = matrix.values, matrix.is_symmetric
        is_folded = matrix.is_symmetric and len(matrix.values) > max_items
        self.clusters = find_clusters(matrix) if is_folded else None
        self.floor = floor_of(matrix.metric)  # the distance of identical items

    def sample(self, most: int) -> Submatrix:
        """Take evenly spaced rows and columns. If symmetric, put similar items together."""
        rows, columns = (np.arange(0, count, count // most + 1) for count in self._values.shape)
        if self._is_symmetric:
            rows = rows[linkage(self._values[np.ix_(rows, rows)], "average").order()]
            if self.clusters:
                rows = rows[np.argsort(np.array(self.clusters.clusters)[rows], kind="stable")]
            columns = rows
        return Submatrix(rows, columns, self._values[np.ix_(rows, columns)])

    def mean_distances(self, largest: int) -> Array:
        """Return mean distances between the largest clusters, excluding the matrix diagonal."""
        assert self.clusters
        numbers = np.array(self.clusters.clusters)
        members = (numbers[:, None] == np.arange(1, min(numbers.max(), largest) + 1)).astype(float)
        sizes = members.sum(axis=0)
        sums = members.T @ self._values @ members - np.diag(self._values.diagonal() @ members)
        return sums / (np.outer(sizes, sizes) - np.diag(sizes)).clip(1)
