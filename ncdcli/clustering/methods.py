"""Clusters of a collection or of a saved matrix: which method, and how many clusters."""

from dataclasses import dataclass

import numpy as np

from ncdcli.clustering import cuts, trees
from ncdcli.clustering.spaces import Space
from ncdcli.clustering.trees import Tree
from ncdcli.core.arrays import Array, offsets_of
from ncdcli.core.errors import warn
from ncdcli.search.edges import Edges

# `auto` is average linkage for few items, or if a sample has clear groups. Otherwise it is a graph.
_FEW_ITEMS = 150  # too few for a graph of neighbours to say more than the whole matrix
_SAMPLE_ITEMS = 300
_CLEAR_SILHOUETTE = 0.15  # topics of text score about 0.02, and log templates 0.4
_MOST_LINKED = 3000  # at once, which takes about a second
_MOST_LINKED_EXACTLY = 8000  # under a threshold; their matrix takes 0.5 GB
_BATCH_ITEMS = 1000  # in one matrix of many small pieces, most of whose cells are wasted

_FEWEST_IN_GRAPH = 4
_CONNECTED_SHARE = 0.8  # of the items; a graph with no component so large has its clusters already


@dataclass(frozen=True)
class Plan:
    linkage: str = "auto"
    clusters: int | None = None
    threshold: float | None = None
    seed: int = 0


@dataclass
class Clustering:
    clusters: Array  # for each item; numbered from 1, largest first
    centrality: Array  # higher for an item that is nearer to the rest of its cluster
    linkage: str
    tree: Tree | None = None  # if they are a cut of one

    @classmethod
    def of_groups(cls, groups: Array, linkage: str) -> "Clustering":
        """The first item of each is its most central."""
        return cls(_numbered(groups), np.zeros(len(groups)), linkage)

    def members(self) -> list[Array]:
        """The items of each cluster, most central first."""
        order = np.lexsort((-self.centrality.round(9), self.clusters))
        return np.split(order, np.cumsum(np.bincount(self.clusters))[1:-1])


def _numbered(groups: Array) -> Array:
    """Groups that are numbers from 0, as clusters from 1, largest first."""
    if groups.max() > 4 * len(groups):  # too sparse to count by
        _, groups = np.unique(groups, return_inverse=True)
    sizes = np.bincount(groups)
    firsts = np.full(len(sizes), len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    return np.argsort(np.lexsort((firsts, -sizes)))[groups] + 1


def _by_tree(matrix: Array, linkage: str, plan: Plan) -> Clustering:
    tree = trees.build(matrix, linkage)
    if plan.threshold is None:
        groups = tree.cut(plan.clusters or cuts.natural_count(tree, matrix))
    else:
        groups = tree.cut(tree.count_at(plan.threshold))
    remoteness = [row[groups == group].sum() for row, group in zip(matrix, groups, strict=True)]
    return Clustering(_numbered(groups), -np.array(remoteness), linkage, tree)


def _by_graph(space: Space, plan: Plan) -> Clustering:
    from ncdcli.clustering import graph

    # Copies would be each other's only neighbours, so one node stands for them all.
    rows, node_of_item = space.distinct()
    if plan.threshold is not None:
        groups, centrality = graph.linked(space.edges(rows, within=plan.threshold), len(rows))
    elif len(rows) < _FEWEST_IN_GRAPH or len(rows) <= (plan.clusters or 0):
        small = _by_tree(space.matrix(rows), "average", plan)
        groups, centrality = small.clusters, small.centrality
    else:
        edges = Edges.join(space.edges(rows, k=graph.CANDIDATES))
        neighbours = graph.NeighbourGraph(edges, len(rows), plan.seed, space.workers)
        groups = neighbours.components
        sizes = np.bincount(groups)
        if sizes.max() > _CONNECTED_SHARE * len(rows) or len(sizes) < (plan.clusters or 0):
            groups = neighbours.partition(plan.clusters)
        elif plan.clusters:  # the graph has fallen apart into too many pieces
            _, firsts = np.unique(groups, return_index=True)
            groups = trees.linkage(space.matrix(rows[firsts]), "average").cut(plan.clusters)[groups]
        centrality = neighbours.centrality(groups)
    return Clustering(_numbered(groups[node_of_item]), centrality[node_of_item], "graph")


def _by_sample(space: Space, plan: Plan, waiting: Array) -> Clustering:
    """Average linkage on a sample, whose groups the other items join through their nearest.

    Items that are near none of them, such as the rare lines of a log, go round again.
    """
    groups = np.zeros(space.count, int)
    centrality = np.zeros(space.count)
    while len(waiting):
        sample = np.sort(waiting[:_MOST_LINKED])
        waiting = waiting[_MOST_LINKED:]
        part = _by_tree(space.matrix(sample), "average", plan)
        groups[sample] = part.clusters + groups.max()
        centrality[sample] = part.centrality
        if not len(waiting):
            break
        if plan.clusters is None and plan.threshold is None and part.tree:
            plan = Plan(threshold=part.tree.threshold_for(part.clusters.max()))
        edges = space.nearest(waiting, among=sample)
        is_near = edges.distances <= (np.inf if plan.threshold is None else plan.threshold)
        groups[waiting[is_near]] = groups[sample[edges.references[is_near]]]
        centrality[waiting[is_near]] = -np.inf
        waiting = waiting[~is_near]
    return Clustering(_numbered(groups), centrality, "average")


def _by_threshold(space: Space, plan: Plan, threshold: float) -> Clustering:
    """What average linkage of all the items gives, without their matrix.

    Two clusters join only if some pair across them is within the threshold. So each set of items
    that such pairs connect can be linked apart from the rest.
    """
    from ncdcli.clustering import graph

    rows, node_of_item = space.distinct()
    pieces = graph.linked(space.edges(rows, within=threshold), len(rows)).groups
    groups = pieces[node_of_item]
    centrality = np.zeros(space.count)
    waiting = np.flatnonzero(np.bincount(pieces)[groups] > 1)
    waiting = waiting[np.argsort(groups[waiting], kind="stable")]
    _, sizes = np.unique(groups[waiting], return_counts=True)
    starts = offsets_of(sizes)
    # Small pieces share a matrix, and a large one has its own.
    is_large = np.r_[False, sizes > _BATCH_ITEMS, False]
    is_cut = is_large[:-1] | is_large[1:] | (np.diff(starts // _BATCH_ITEMS, prepend=0) > 0)
    for batch in filter(len, np.split(waiting, starts[is_cut])):
        if len(batch) <= _MOST_LINKED_EXACTLY:
            batch = np.sort(batch)
            part = _by_tree(space.submatrix(batch), "average", plan)
            groups[batch], centrality[batch] = groups.max() + part.clusters, part.centrality
        else:
            part = _by_sample(space, plan, np.random.default_rng(plan.seed).permutation(batch))
            groups[batch] = groups.max() + part.clusters[batch]
            centrality[batch] = part.centrality[batch]
    return Clustering(_numbered(groups), centrality, "average")


def _automatic(space: Space, plan: Plan) -> Clustering:
    if plan.threshold is not None:
        return _by_threshold(space, plan, plan.threshold)
    order = np.random.default_rng(plan.seed).permutation(space.count)
    sample = space.matrix(np.sort(order[:_SAMPLE_ITEMS]))
    if cuts.best_cut(trees.linkage(sample, "average"), sample).silhouette >= _CLEAR_SILHOUETTE:
        return _by_sample(space, plan, order)
    return _by_graph(space, plan)


def cluster(space: Space, plan: Plan) -> Clustering:
    if plan.linkage == "graph":
        result = _by_graph(space, plan)
    elif plan.linkage != "auto":
        result = _by_tree(space.matrix(), plan.linkage, plan)
    elif space.count <= (_FEW_ITEMS if plan.threshold is None else _BATCH_ITEMS):
        result = _by_tree(space.matrix(), "average", plan)
    else:
        result = _automatic(space, plan)
    if (made := result.clusters.max()) < (plan.clusters or 0):
        warn(f"the items make only {made} of the {plan.clusters} clusters asked for")
    return result
