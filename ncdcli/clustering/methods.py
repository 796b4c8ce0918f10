"""The methods that find the clusters of a collection or of a saved matrix."""

from dataclasses import dataclass

import numpy as np

from ncdcli.clustering import cuts, trees
from ncdcli.clustering.spaces import Space
from ncdcli.clustering.trees import Tree
from ncdcli.core.arrays import Array, offsets_of
from ncdcli.core.errors import warn
from ncdcli.search.edges import Edges

_FEW_ITEMS = 15  # on real texts, linkage and a graph do equally well on about this many
_PROBED_ITEMS = 300  # enough to show whether there are clear groups
_CLEAR_SILHOUETTE = 0.15  # topics of text score about 0.02, and log templates 0.4
MAX_LINKED = 8000  # items that `sampled` links in one matrix, which then takes 0.5 GB
_SAMPLE_ITEMS = 3000  # the sample size above MAX_LINKED; linking it takes about a second
_BATCH_ITEMS = 1000  # items per matrix shared by small components; most of its cells are wasted

_MIN_IN_GRAPH = 4
_CONNECTED_SHARE = 0.8  # if no component has over this share of the items, components are clusters


@dataclass(frozen=True)
class Target:
    """The request: a number of clusters, a maximum distance at which to join, or neither."""

    clusters: int | None = None
    threshold: float | None = None
    seed: int = 0


@dataclass
class Clustering:
    clusters: Array  # for each item; numbered from 1, largest first
    centrality: Array  # higher for an item that is nearer to the rest of its cluster
    linkage: str
    tree: Tree | None = None  # the tree that was cut to get the clusters, if any

    @classmethod
    def of_groups(cls, groups: Array, linkage: str) -> "Clustering":
        """Build from group numbers alone. Each group's first item counts as most central."""
        return cls(_numbered(groups), np.zeros(len(groups)), linkage)

    def members(self) -> list[Array]:
        """The items of each cluster, most central first."""
        order = np.lexsort((-self.centrality.round(9), self.clusters))
        return np.split(order, np.cumsum(np.bincount(self.clusters))[1:-1])


def _numbered(groups: Array) -> Array:
    """Renumber non-negative group ids as clusters from 1, largest first."""
    if groups.max() > 4 * len(groups):  # the ids are too sparse for bincount
        _, groups = np.unique(groups, return_inverse=True)
    sizes = np.bincount(groups)
    firsts = np.full(len(sizes), len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    return np.argsort(np.lexsort((firsts, -sizes)))[groups] + 1


def _by_tree(matrix: Array, linkage: str, target: Target) -> Clustering:
    tree = trees.build(matrix, linkage)
    if target.threshold is None:
        groups = tree.cut(target.clusters or cuts.natural_count(tree, matrix))
    else:
        groups = tree.cut(tree.count_at(target.threshold))
    remoteness = [row[groups == group].sum() for row, group in zip(matrix, groups, strict=True)]
    return Clustering(_numbered(groups), -np.array(remoteness), linkage, tree)


def _by_graph(space: Space, target: Target) -> Clustering:
    from ncdcli.clustering import graph

    # Copies would be each other's only neighbours, so one node stands for them all.
    rows, node_of_item = space.distinct()
    if target.threshold is not None:
        groups, centrality = graph.linked(space.edges(rows, within=target.threshold), len(rows))
    elif len(rows) < _MIN_IN_GRAPH or len(rows) <= (target.clusters or 0):
        small = _by_tree(space.matrix(rows), "average", target)
        groups, centrality = small.clusters, small.centrality
    else:
        edges = Edges.join(space.edges(rows, k=graph.CANDIDATES))
        neighbours = graph.NeighbourGraph(edges, len(rows), target.seed, space.workers)
        groups = neighbours.components
        sizes = np.bincount(groups)
        is_connected = sizes.max() > _CONNECTED_SHARE * len(rows)
        if not target.clusters or is_connected or len(sizes) < target.clusters:
            groups = neighbours.partition(target.clusters)
        else:  # the graph has fallen apart into too many pieces
            _, firsts = np.unique(groups, return_index=True)
            tree = trees.linkage(space.matrix(rows[firsts]), "average")
            groups = tree.cut(target.clusters)[groups]
        centrality = neighbours.centrality(groups)
    return Clustering(_numbered(groups[node_of_item]), centrality[node_of_item], "graph")


def _by_sample(space: Space, target: Target, waiting: Array) -> Clustering:
    """Cluster a sample by average linkage. Other items join their nearest sampled item's cluster.

    Items that are near no sampled item, such as the rare lines of a log, go into the next round.
    """
    groups = np.zeros(space.count, int)
    centrality = np.zeros(space.count)
    while len(waiting):
        sample = np.sort(waiting[:_SAMPLE_ITEMS])
        waiting = waiting[_SAMPLE_ITEMS:]
        part = _by_tree(space.matrix(sample), "average", target)
        groups[sample] = part.clusters + groups.max()
        centrality[sample] = part.centrality
        if not len(waiting):
            break
        if target.clusters is None and target.threshold is None and part.tree:
            target = Target(threshold=part.tree.threshold_for(part.clusters.max()))
        edges = space.nearest(waiting, among=sample)
        is_near = edges.distances <= (np.inf if target.threshold is None else target.threshold)
        groups[waiting[is_near]] = groups[sample[edges.references[is_near]]]
        centrality[waiting[is_near]] = -np.inf
        waiting = waiting[~is_near]
    return Clustering(_numbered(groups), centrality, "average")


def _by_threshold(space: Space, target: Target, max_linked: float) -> Clustering:
    """Compute average linkage up to a threshold without building the full matrix.

    Two clusters join only if some pair across them is within the threshold. So it first finds the
    connected components of such pairs, and then links each one separately.
    """
    from ncdcli.clustering import graph

    rows, node_of_item = space.distinct()
    pieces = graph.linked(space.edges(rows, within=target.threshold), len(rows)).groups
    groups = pieces[node_of_item]
    centrality = np.zeros(space.count)
    waiting = np.flatnonzero(np.bincount(pieces)[groups] > 1)
    waiting = waiting[np.argsort(groups[waiting], kind="stable")]
    _, sizes = np.unique(groups[waiting], return_counts=True)
    starts = offsets_of(sizes)
    # Small components share a matrix, and a large one has its own.
    is_large = np.r_[False, sizes > _BATCH_ITEMS, False]
    is_cut = is_large[:-1] | is_large[1:] | (np.diff(starts // _BATCH_ITEMS, prepend=0) > 0)
    for batch in filter(len, np.split(waiting, starts[is_cut])):
        if len(batch) <= max_linked:
            batch = np.sort(batch)
            part = _by_tree(space.submatrix(batch), "average", target)
            groups[batch], centrality[batch] = groups.max() + part.clusters, part.centrality
        else:
            part = _by_sample(space, target, np.random.default_rng(target.seed).permutation(batch))
            groups[batch] = groups.max() + part.clusters[batch]
            centrality[batch] = part.centrality[batch]
    return Clustering(_numbered(groups), centrality, "average")


def suits_linkage(space: Space, target: Target) -> bool:
    """Whether a sample has clear groups. Among topics of text, linkage finds only outliers."""
    if space.count <= _FEW_ITEMS:
        return True
    order = np.random.default_rng(target.seed).permutation(space.count)
    sample = space.matrix(np.sort(order[:_PROBED_ITEMS]))
    tree = trees.linkage(sample, "average")
    if target.clusters and 1 < target.clusters < len(sample):
        return cuts.silhouette(sample, tree.cut(target.clusters)) >= _CLEAR_SILHOUETTE
    return cuts.best_cut(tree, sample).silhouette >= _CLEAR_SILHOUETTE


def _by_average(space: Space, target: Target, max_linked: float) -> Clustering:
    if target.threshold is not None and space.count > _BATCH_ITEMS:
        return _by_threshold(space, target, max_linked)
    if space.count > max_linked:
        order = np.random.default_rng(target.seed).permutation(space.count)
        return _by_sample(space, target, order)
    return _by_tree(space.matrix(), "average", target)


def cluster(space: Space, linkage: str, target: Target) -> Clustering:
    if linkage == "graph":
        result = _by_graph(space, target)
    elif linkage in ("average", "sampled"):
        result = _by_average(space, target, MAX_LINKED if linkage == "sampled" else np.inf)
        result.linkage = linkage
    else:
        result = _by_tree(space.matrix(), linkage, target)
    if (made := result.clusters.max()) < (target.clusters or 0):
        warn(f"the items make only {made} of the {target.clusters} clusters asked for")
    return result
