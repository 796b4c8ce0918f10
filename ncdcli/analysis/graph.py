"""Spectral clustering of the nearest-neighbour graph, for collections on which linkage collapses.

Among many short texts nearly all distances are close to 1, so their averages say nothing; who is
whose neighbour still does. The constants were chosen on training rows of six benchmark sets.
"""

import warnings
from collections.abc import Iterable

import numpy as np
from scipy import linalg, sparse
from scipy.cluster.vq import kmeans2
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from ncdcli.arrays import Array
from ncdcli.engine.edges import Edges

CANDIDATES = 60  # neighbours found for each item
_KEPT = 15  # of those, the ones in the graph
_LADDER = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64)  # numbers of clusters to try
_STEPS = 4  # of the random walk that decides whether two items lie in the same region


def linked(parts: Iterable[Edges], count: int) -> tuple[Array, Array]:
    """The groups that edges link, and each item's summed similarity. Holds one part at a time."""
    groups, strength = np.arange(count), np.zeros(count)
    for edges in parts:
        cells = groups[edges.queries], groups[edges.references]
        links = sparse.coo_array((np.ones(len(edges.queries)), cells), (count, count))
        groups = connected_components(links, directed=False)[1][groups]
        strength += np.bincount(edges.queries, 1 - edges.distances, count)
    return groups, strength


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)


class NeighbourGraph:
    def __init__(self, edges: Edges, count: int, seed: int) -> None:
        """`edges` lists the same number of neighbours for each item."""
        self.neighbours = edges.references.reshape(count, -1)
        self.similarity = 1 - edges.distances.reshape(count, -1)
        self.graph = self._strongest(self.similarity)
        self.components = connected_components(self.graph, directed=False)[1]
        self.count, self.seed = count, seed

    def _strongest(self, weights: Array) -> csr_array:
        """The graph of each item's strongest edges, in which every item has an equal say."""
        count, best = len(weights), np.argsort(-weights, axis=1, kind="stable")[:, :_KEPT]
        kept, others = (np.take_along_axis(part, best, 1) for part in (weights, self.neighbours))
        kept[kept < kept[:, :1] / 10] = 0  # a small family is not tied to its distant neighbours
        kept /= kept.sum(axis=1, keepdims=True) + 1e-12
        rows, ranks = kept.nonzero()
        directed = csr_array((kept[rows, ranks], (rows, others[rows, ranks])), (count, count))
        return directed + directed.T

    def _spectrum(self, graph: csr_array, dimensions: int) -> tuple[Array, Array]:
        """The leading eigenvalues and vectors of the normalised graph.

        Each component has an eigenvector of value 1. Solvers miss repeated values, so those are
        written down and taken out first; the ones of tiny components are left out altogether.
        """
        degrees, parts = graph.sum(axis=1), connected_components(graph, directed=False)[1]
        scale = sparse.diags_array(1 / np.sqrt(degrees + 1e-12))
        walk = scale @ graph @ scale
        lengths = np.sqrt(degrees / (np.bincount(parts, degrees)[parts] + 1e-12))
        flat = csr_array((lengths, (np.arange(self.count), parts)))
        sizes = np.bincount(parts)
        large = np.argsort(-sizes, kind="stable")[: (sizes >= self.count / dimensions / 10).sum()]
        large = large[:dimensions]
        wanted = min(dimensions - len(large), self.count - 1)
        values, vectors = np.empty(0), np.empty((self.count, 0))
        if wanted and graph.nnz:
            rest = LinearOperator(
                walk.shape, lambda x: walk @ x - 2 * (flat @ (x @ flat)), dtype=float
            )
            start = np.random.default_rng(self.seed).standard_normal(self.count)
            values, vectors = eigsh(rest, wanted, which="LA", v0=start, tol=1e-4)
        return (
            np.r_[np.ones(len(large)), values[::-1]],
            np.hstack([flat[:, large].toarray(), vectors[:, ::-1]]),
        )

    def _sharpened(self, dimensions: int) -> csr_array:
        """The graph again, from edges weighted by whether their ends lie in the same region."""
        values, vectors = self._spectrum(self.graph, dimensions)
        regions = vectors * values.clip(0) ** _STEPS
        regions = _unit(regions - regions.mean(axis=0)).astype(np.float32)
        agreement = [
            np.einsum("ij,ij->i", regions, regions[column]) for column in self.neighbours.T
        ]
        return self._strongest(self.similarity * np.transpose(agreement).clip(0))

    def partition(self, clusters: int | None) -> Array:
        """That many groups or, for `None`, the number that gives the highest modularity."""
        if clusters:
            return _k_means(self._spectrum(self._sharpened(2 * clusters + 10), clusters)[1])
        vectors = self._spectrum(self.graph, _LADDER[-1])[1]
        tries = [_k_means(vectors[:, :k]) for k in _LADDER]
        groups = self.partition(len(set(max(tries, key=self._modularity))))
        # Items that share nothing with the rest belong to none of its groups.
        return groups * self.count + self.components

    def _modularity(self, groups: Array) -> float:
        """The share of the weight that lies within groups, less what chance would put there."""
        cells, total = self.graph.tocoo(), self.graph.sum() + 1e-12
        inside = cells.data[groups[cells.row] == groups[cells.col]].sum()
        return inside / total - ((np.bincount(groups, self.graph.sum(axis=1)) / total) ** 2).sum()

    def centrality(self, groups: Array) -> Array:
        return (self.similarity * (groups[self.neighbours] == groups[:, None])).sum(axis=1)


def _k_means(vectors: Array) -> Array:
    """As many groups as there are vectors, started from the most independent points."""
    points = _unit(vectors)
    starts = linalg.qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
    with warnings.catch_warnings(action="ignore"):  # of an empty group, which the caller reports
        return kmeans2(points, points[starts], iter=20, minit="matrix")[1]
