"""Spectral clustering of the nearest-neighbour graph, for collections on which linkage fails.

Among many short texts nearly all distances are close to 1, so their averages say nothing, but the
nearest neighbours still do. Each item is joined to its nearest few, the graph's leading
eigenvectors embed the items, and k-means clusters that embedding (Ng, Jordan and Weiss).
"""

import math
import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.cluster.vq import kmeans2, vq
from scipy.sparse import csr_array

from ncdcli.clustering.spectrum import TINY, Spectrum, components_of, spectrum_of
from ncdcli.core.arrays import Array
from ncdcli.parallel.workers import Workers
from ncdcli.search.edges import Edges

# Tuned: see `scripts/tune.py`.
CANDIDATES = 60  # neighbours found for each item
KEPT = 15  # how many of those become edges of the graph
_ITEMS_PER_EDGE = 5  # degree is at most items / this, or a small graph would be complete
WALK_STEPS = 4  # of the random walk that decides whether two items lie in the same region

_CLUSTER_COUNTS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64)  # tried when not given
_K_MEANS_ROUNDS = 20  # it starts from good points, and settles in about ten
_K_MEANS_POINTS = 20_000  # sampled to fit the centres; hundreds per centre are plenty


class Linked(NamedTuple):
    groups: Array
    strengths: Array  # each item's summed similarity


def linked(parts: Iterable[Edges], count: int) -> Linked:
    """Find the connected components, holding only one batch of edges in memory at a time."""
    groups = np.arange(count)
    strengths = np.zeros(count)
    for edges in parts:
        cells = groups[edges.queries], groups[edges.references]
        links = sparse.coo_array((np.ones(len(edges.queries)), cells), (count, count))
        groups = components_of(links)[groups]
        strengths += np.bincount(edges.queries, 1 - edges.distances, count)
    return Linked(groups, strengths)


def _unit_rows(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + TINY)


def _k_means(vectors: Array) -> Array:
    """Run k-means with one cluster per eigenvector, seeded with points chosen by pivoted QR."""
    points = _unit_rows(vectors)
    sample = np.random.default_rng(0).permutation(len(points))[:_K_MEANS_POINTS]
    _, pivots = linalg.qr(vectors[sample].T, mode="r", pivoting=True)
    starts = points[sample[pivots[: vectors.shape[1]]]]
    with warnings.catch_warnings(action="ignore"):  # the caller reports empty clusters itself
        centres, _ = kmeans2(points[sample], starts, _K_MEANS_ROUNDS, minit="matrix")
    return vq(points, centres)[0].astype(np.int64)


class NeighbourGraph:
    def __init__(self, edges: Edges, count: int, seed: int, workers: Workers) -> None:
        """`edges` lists the same number of neighbours for each item."""
        self._count = count
        self._seed = seed
        self._workers = workers
        self._neighbours = edges.references.reshape(count, -1)
        self._similarity = 1 - edges.distances.reshape(count, -1)
        self._graph = self._strongest(self._similarity)
        self.components = components_of(self._graph)

    def _strongest(self, weights: Array) -> csr_array:
        """Keep each item's strongest edges, scale them to sum to 1, and symmetrise."""
        degree = min(KEPT, math.ceil(self._count / _ITEMS_PER_EDGE))
        best = np.argsort(-weights, axis=1, kind="stable")[:, :degree]
        kept = np.take_along_axis(weights, best, axis=1)
        others = np.take_along_axis(self._neighbours, best, axis=1)
        kept /= kept.sum(axis=1, keepdims=True) + TINY
        rows, ranks = kept.nonzero()
        directed = csr_array((kept[rows, ranks], (rows, others[rows, ranks])), (self._count,) * 2)
        return directed + directed.T

    def _spectrum(self, graph: csr_array, dimensions: int) -> Spectrum:
        return spectrum_of(graph, dimensions, self._seed, self._workers)

    def _sharpened(self, clusters: int) -> csr_array:
        """Rebuild the graph, weighting each edge by whether its ends lie in the same region."""
        values, vectors = self._spectrum(self._graph, 2 * clusters + 10)  # finer than the clusters
        regions = vectors * values.clip(0) ** WALK_STEPS
        regions = _unit_rows(regions - regions.mean(axis=0))
        agreement = [np.einsum("ij,ij->i", regions, regions[nth]) for nth in self._neighbours.T]
        return self._strongest(self._similarity * np.transpose(agreement).clip(0))

    def partition(self, clusters: int | None) -> Array:
        """Split into `clusters` groups or, for `None`, the count with the highest modularity."""
        if clusters:
            return _k_means(self._spectrum(self._sharpened(clusters), clusters).vectors)
        if not self._graph.nnz:
            return self.components
        vectors = self._spectrum(self._graph, _CLUSTER_COUNTS[-1]).vectors
        best = max((_k_means(vectors[:, :k]) for k in _CLUSTER_COUNTS), key=self._modularity)
        if self._modularity(self.components) >= self._modularity(best):
            return self.components
        groups = self.partition(len(set(best)))
        # Never put items from different connected components in the same group.
        return groups * self._count + self.components

    def _modularity(self, groups: Array) -> float:
        """The share of the weight that lies within groups, less what chance would put there."""
        cells = self._graph.tocoo()
        total = self._graph.sum() + TINY
        inside = cells.data[groups[cells.row] == groups[cells.col]].sum()
        group_shares = np.bincount(groups, self._graph.sum(axis=1)) / total
        return inside / total - (group_shares**2).sum()

    def centrality(self, groups: Array) -> Array:
        return (self._similarity * (groups[self._neighbours] == groups[:, None])).sum(axis=1)
