"""What a view shows of a matrix that is too large to show whole."""

from typing import NamedTuple

import numpy as np

from ncdcli.clustering.trees import linkage
from ncdcli.core.arrays import Array
from ncdcli.jobs.cluster import Clusters
from ncdcli.jobs.matrix import Matrix


class Sample(NamedTuple):
    rows: Array
    columns: Array
    values: Array


def sample_of(matrix: Matrix, most: int, clusters: Clusters | None = None) -> Sample:
    """Evenly chosen rows and columns. If it is symmetric, alike items lie together."""
    rows, columns = (np.arange(0, count, count // most + 1) for count in matrix.values.shape)
    if matrix.is_symmetric:
        rows = rows[linkage(matrix.values[np.ix_(rows, rows)], "average").order()]
        if clusters:
            rows = rows[np.argsort(np.array(clusters.clusters)[rows], kind="stable")]
        columns = rows
    return Sample(rows, columns, matrix.values[np.ix_(rows, columns)])


def mean_distances(matrix: Matrix, clusters: Clusters, largest: int) -> Array:
    """Between the items of each two of the largest clusters. No item is paired with itself."""
    numbers = np.array(clusters.clusters)
    members = (numbers[:, None] == np.arange(1, min(numbers.max(), largest) + 1)).astype(float)
    sizes = members.sum(axis=0)
    sums = members.T @ matrix.values @ members - np.diag(matrix.values.diagonal() @ members)
    return sums / (np.outer(sizes, sizes) - np.diag(sizes)).clip(1)
