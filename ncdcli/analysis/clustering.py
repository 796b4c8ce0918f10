"""Clusters of a collection or of a saved matrix: which method, and how many clusters."""

from dataclasses import dataclass

import numpy as np

from ncdcli.analysis import LINKAGES, trees
from ncdcli.analysis.spaces import Space
from ncdcli.analysis.trees import Tree
from ncdcli.arrays import Array
from ncdcli.engine.edges import Edges
from ncdcli.errors import UsageError, warn

# `auto` is average linkage for few items, or if a sample has groups with a silhouette of at least
# _CLEAR. Topics of text score about 0.02, and log templates 0.4. It links at most _MANY at once.
_FEW, _MANY, _SAMPLE, _CLEAR = 150, 3000, 300, 0.15
_SILHOUETTE_ROWS = 500


@dataclass(frozen=True)
class Plan:
    linkage: str = "auto"
    clusters: int | None = None
    threshold: float | None = None
    tree: bool = False  # whether the output needs a tree

    def __post_init__(self) -> None:
        if self.linkage not in LINKAGES:
            raise UsageError(f"unknown linkage {self.linkage!r}; choose from {', '.join(LINKAGES)}")
        if self.clusters is not None and self.threshold is not None:
            raise UsageError("give -k or --threshold, not both")
        if self.clusters is not None and self.clusters < 1:
            raise UsageError("-k must be at least 1")
        if self.tree and self.linkage == "graph":
            raise UsageError("-m graph makes no tree; use average, single, complete or nj")


@dataclass
class Clustering:
    clusters: Array  # for each item; numbered from 1, largest first
    centrality: Array  # higher for an item that is nearer to the rest of its cluster
    linkage: str
    tree: Tree | None = None

    def members(self) -> list[Array]:
        """The items of each cluster, most central first."""
        order = np.lexsort((-self.centrality.round(9), self.clusters))
        return np.split(order, np.cumsum(np.bincount(self.clusters))[1:-1])


def _numbered(groups: Array) -> Array:
    _, first, inverse, sizes = np.unique(groups, True, True, True)
    return np.argsort(np.lexsort((first, -sizes)))[inverse] + 1


def silhouette(matrix: Array, groups: Array) -> float:
    """How much nearer items are to their own group than to the next, on an even sample."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows = np.arange(0, len(groups), len(groups) // _SILHOUETTE_ROWS + 1)
    sums = np.array([np.bincount(codes, matrix[row]) for row in rows])
    own = np.arange(len(rows)), codes[rows]
    inside = sums[own] / np.maximum(sizes[own[1]] - 1, 1)
    sums[own] = np.inf
    outside = (sums / sizes).min(axis=1)
    return np.mean(
        (sizes[own[1]] > 1) * (outside - inside) / np.maximum(outside, inside).clip(1e-9)
    )


def _best_cut(tree: Tree, matrix: Array) -> tuple[float, int]:
    """The highest silhouette and its number of clusters, among the widest gaps and a ladder."""
    count = tree.leaves
    gaps = count - 1 - np.argsort(np.diff(np.sort(tree.heights)), kind="stable")[-10:]
    tries = np.unique(np.r_[np.geomspace(2, max(count - 1, 2), 40).astype(int), gaps]).tolist()
    return max(((silhouette(matrix, tree.cut(k)), k) for k in tries if k < count), default=(0, 1))


def _natural_count(tree: Tree, matrix: Array) -> int:
    """Without a clear cut, the items are either all alike or all unrelated."""
    score, count = _best_cut(tree, matrix)
    return count if score > (0.5 if matrix.max() < 0.2 else 0.005) else tree.count_at(0.5)


def _by_tree(matrix: Array, linkage: str, plan: Plan) -> Clustering:
    tree = trees.neighbour_joining(matrix) if linkage == "nj" else trees.linkage(matrix, linkage)
    if plan.threshold is None:
        groups = tree.cut(plan.clusters or _natural_count(tree, matrix))
    else:
        groups = tree.cut(tree.count_at(plan.threshold))
    spread = [row[groups == group].sum() for row, group in zip(matrix, groups, strict=True)]
    return Clustering(_numbered(groups), -np.array(spread), linkage, tree)


def _by_graph(space: Space, plan: Plan, seed: int) -> Clustering:
    from ncdcli.analysis import graph

    # Copies would be each other's only neighbours, so one node stands for them all.
    rows, copies = space.distinct()
    if plan.threshold is not None:
        groups, centrality = graph.linked(space.edges(rows, None, plan.threshold), len(rows))
    elif len(rows) <= max(plan.clusters or 0, 3):
        small = _by_tree(space.matrix(rows), "average", plan)
        groups, centrality = small.clusters, small.centrality
    else:
        edges = Edges.join(space.edges(rows, graph.CANDIDATES, None))
        near = graph.NeighbourGraph(edges, len(rows), seed)
        groups, sizes = near.components, np.bincount(near.components)
        if sizes.max() > 0.8 * len(rows) or len(sizes) < (plan.clusters or 0):
            groups = near.partition(plan.clusters)
        elif plan.clusters:  # the graph has fallen apart into too many pieces
            firsts = rows[np.unique(groups, return_index=True)[1]]
            groups = trees.linkage(space.matrix(firsts), "average").cut(plan.clusters)[groups]
        centrality = near.centrality(groups)
    return Clustering(_numbered(groups[copies]), centrality[copies], "graph")


def _by_sample(space: Space, plan: Plan, order: Array) -> Clustering:
    """Average linkage on a sample, whose groups the other items join through their nearest.

    Items that are near none of them, such as the rare lines of a log, go round again.
    """
    groups, centrality = np.zeros(space.count, int), np.zeros(space.count)
    while len(order):
        sample, order = np.sort(order[:_MANY]), order[_MANY:]
        part = _by_tree(space.matrix(sample), "average", plan)
        groups[sample], centrality[sample] = part.clusters + groups.max(), part.centrality
        if not len(order):
            break
        if plan.clusters is None and plan.threshold is None and part.tree:
            heights = np.r_[1, np.sort(part.tree.heights)[::-1], 0]
            plan = Plan(threshold=heights[part.clusters.max() - 1 :][:2].mean())
        edges = space.nearest(order, sample)
        near = edges.distances <= (np.inf if plan.threshold is None else plan.threshold)
        groups[order[near]] = groups[sample[edges.references[near]]]
        centrality[order[near]] = -np.inf
        order = order[~near]
    return Clustering(_numbered(groups), centrality, "average")


def _is_small(space: Space, plan: Plan) -> bool:
    return space.count <= (_FEW if plan.threshold is None else _MANY)


def _automatic(space: Space, plan: Plan, seed: int) -> Clustering:
    if _is_small(space, plan):
        return _by_tree(space.matrix(), "average", plan)
    if plan.threshold is None:
        order = np.random.default_rng(seed).permutation(space.count)
        sample = space.matrix(np.sort(order[:_SAMPLE]))
        if _best_cut(trees.linkage(sample, "average"), sample)[0] >= _CLEAR:
            return _by_sample(space, plan, order)
    return _by_graph(space, plan, seed)


def cluster(space: Space, plan: Plan, seed: int) -> Clustering:
    if plan.linkage == "auto":
        # A view changes no result: the tree is drawn beside the clusters, and does not make them.
        needs_tree = plan.tree and not _is_small(space, plan)
        tree = trees.linkage(space.matrix(), "average") if needs_tree else None
        result = _automatic(space, plan, seed)
        result.tree = tree or result.tree
    elif plan.linkage == "graph":
        result = _by_graph(space, plan, seed)
    else:
        result = _by_tree(space.matrix(), plan.linkage, plan)
    if (made := result.clusters.max()) < (plan.clusters or 0):
        warn(f"the items make only {made} of the {plan.clusters} clusters asked for")
    return result
