"""Rooted binary trees over items: built by linkage or neighbour joining, and cut into clusters.

Nothing here recurses, as a tree of n leaves can be n deep.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array

_UNKNOWN_RATE_FACTOR = 1.2  # an unknown mutation rate becomes this times the highest known one
_SPECIES_GAP = 0.1  # a species is at least this mutation rate from every other item,
_GAP_PER_WIDTH = 2  # and this many times further than its strains are from each other
_MAX_ROOTING_RATE = 0.25  # a greater rate is too noisy to say where a species' root lies
_MIN_BRANCH = 1e-9  # keeps a branch of no length from being resolved in another way


@dataclass
class Tree:
    """Nodes 0 to leaves - 1 are items. Node leaves + i joins the earlier nodes `children[i]`."""

    children: list[tuple[int, int]]
    lengths: Array  # the length of the branch above each node
    heights: Array  # for each join, the distance at which a threshold undoes it
    linkage: str  # the method that built the tree

    @property
    def leaves(self) -> int:
        return len(self.children) + 1

    @property
    def root(self) -> int:
        return 2 * self.leaves - 2

    def walk(self) -> Iterator[tuple[int, int]]:
        """Yield (node, parent) in pre-order, which is the order in which leaves are drawn."""
        pending = [(self.root, -1)]
        while pending:
            node, parent = pending.pop()
            yield node, parent
            if node >= self.leaves:
                pending += [(child, node) for child in self.children[node - self.leaves][::-1]]

    def order(self) -> list[int]:
        return [node for node, _ in self.walk() if node < self.leaves]

    def depths(self) -> Array:
        """Each node's distance from the root."""
        depths = np.zeros(2 * self.leaves)  # the spare last entry is the root's parent
        for node, parent in self.walk():
            depths[node] = depths[parent] + self.lengths[node]
        return depths[:-1]

    def cut(self, clusters: int) -> Array:
        """Return each leaf's group, after undoing the highest joins to leave `clusters`."""
        kept = np.argsort(self.heights, kind="stable")[: max(self.leaves - clusters, 0)]
        groups = list(range(2 * self.leaves - 1))
        for join in sorted(kept.tolist(), reverse=True):
            for child in self.children[join]:
                groups[child] = groups[self.leaves + join]
        return np.array(groups[: self.leaves])

    def pruned(self, leaves: Sequence[int]) -> "Tree":
        """Return the tree restricted to `leaves`, which are renumbered in the order given."""
        depths = self.depths()
        new = {leaf: number for number, leaf in enumerate(leaves)}  # old node -> new node
        old, children = list(leaves), []
        for node, (left, right) in enumerate(self.children, self.leaves):
            if left in new and right in new:
                children.append((new[left], new[right]))
                new[node] = len(old)
                old.append(node)
            elif left in new or right in new:
                new[node] = new[left if left in new else right]
        lengths = np.zeros(len(old))
        for parent, pair in enumerate(children, len(leaves)):
            lengths[list(pair)] = depths[[old[child] for child in pair]] - depths[old[parent]]
        joins = np.array(old[len(leaves) :], int) - self.leaves
        return Tree(children, lengths, self.heights[joins], self.linkage)

    def count_at(self, threshold: float) -> int:
        """Count the clusters at a threshold, with heights rounded as they are printed."""
        return 1 + int((self.heights.round(6) > threshold).sum())

    def threshold_for(self, clusters: int) -> float:
        """Return a threshold halfway between the joins that this cut undoes and keeps."""
        heights = np.r_[1, np.sort(self.heights)[::-1], 0]
        return heights[clusters - 1 : clusters + 1].mean()


def linkage(distances: Array, method: str) -> Tree:
    """Build a tree in which the path between two leaves is as long as their join's height."""
    count = len(distances)
    if count == 1:
        return Tree([], np.zeros(1), np.empty(0), method)
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    joins = hierarchy.linkage(squareform(distances, checks=False), method)
    children, heights = joins[:, :2].astype(int), joins[:, 2]
    levels = np.r_[np.zeros(count), heights] / 2
    lengths = np.zeros(2 * count - 1)
    lengths[children] = np.maximum(levels[count:, None] - levels[children], 0)
    return Tree([(left, right) for left, right in children.tolist()], lengths, heights, method)


Graph = list[dict[int, float]]  # for each node, its neighbours and the lengths of the branches


class _SearchTree(NamedTuple):
    """Each node's parent and distance in a search from one node. Parents come first."""

    parents: dict[int, int]
    distances: dict[int, float]


def _join_neighbours(distances: Array) -> Graph:
    """Build an unrooted tree by Saitou and Nei's neighbour joining."""
    table = distances.copy()
    nodes = list(range(len(distances)))  # the node that each row of the table stands for
    graph: Graph = [{} for _ in nodes]

    def connect(a: int, b: int, length: float) -> None:
        graph[a][b] = graph[b][a] = max(float(length), 0)

    for size in range(len(nodes), 2, -1):
        live = table[:size, :size]
        divergence = live.sum(axis=1) / (size - 2)
        criterion = live - divergence
        np.fill_diagonal(criterion, np.inf)
        i = int((criterion.min(axis=1) - divergence).argmin())
        i, j = sorted((i, int(criterion[i].argmin())))
        joined = len(graph)
        graph.append({})
        connect(joined, nodes[i], (live[i, j] + divergence[i] - divergence[j]) / 2)
        connect(joined, nodes[j], (live[i, j] + divergence[j] - divergence[i]) / 2)
        # The new node takes row i, and the last row takes the place of j.
        live[i] = live[:, i] = (live[i] + live[j] - live[i, j]) / 2
        live[j] = live[:, j] = live[-1].copy()
        live[i, i] = live[j, j] = 0
        nodes[i] = joined
        nodes[j] = nodes[size - 1]
    connect(nodes[0], nodes[1], table[0, 1])
    return graph


def _breadth_first(graph: Graph, start: int) -> _SearchTree:
    reach = _SearchTree({start: -1}, {start: 0.0})
    queue = [start]
    for node in queue:
        for other, length in graph[node].items():
            if other not in reach.parents:
                reach.parents[other] = node
                reach.distances[other] = reach.distances[node] + length
                queue.append(other)
    return reach


def _add_root(graph: Graph, leaves: int) -> None:
    """Append a root node halfway along the longest path between two leaves."""
    one_end = max(range(leaves), key=_breadth_first(graph, 0).distances.__getitem__)
    parents, distances = _breadth_first(graph, one_end)
    far = max((leaf for leaf in range(leaves) if leaf != one_end), key=distances.__getitem__)
    half = distances[far] / 2
    while distances[parents[far]] > half:
        far = parents[far]
    near = parents[far]
    del graph[far][near], graph[near][far]
    graph.append({near: half - distances[near], far: distances[far] - half})


def _add_root_above(graph: Graph, leaf: int) -> None:
    [(inner, length)] = graph[leaf].items()
    del graph[leaf][inner], graph[inner][leaf]
    graph.append({leaf: length / 2, inner: length / 2})


def neighbour_joining(distances: Array, outgroup: int | None = None) -> Tree:
    """Build a neighbour-joining tree, rooted on the outgroup's branch or else at the midpoint.

    A join's height is the longest path between its leaves.
    """
    count = len(distances)
    if count == 1:
        return linkage(distances, "nj")
    graph = _join_neighbours(distances)
    if outgroup is None:
        _add_root(graph, count)
    else:
        _add_root_above(graph, outgroup)
    parents = _breadth_first(graph, len(graph) - 1).parents
    joins = [node for node in reversed(parents) if node >= count]
    number = {node: at for at, node in enumerate([*range(count), *joins])}
    lengths, furthest_leaves, heights = np.zeros((3, len(graph)))
    children = []
    for node in joins:
        branches = {number[to]: length for to, length in graph[node].items() if to != parents[node]}
        left, right = pair = sorted(branches)
        lengths[pair] = branches[left], branches[right]
        arms = furthest_leaves[pair] + lengths[pair]
        furthest_leaves[number[node]] = arms.max()
        heights[number[node]] = max(arms.sum(), *heights[pair])
        children.append((left, right))
    return Tree(children, lengths, heights[count:], "nj")


def build(distances: Array, method: str, outgroup: int | None = None) -> Tree:
    return neighbour_joining(distances, outgroup) if method == "nj" else linkage(distances, method)


def within_reach(rates: Array) -> Array:
    """Put unknown mutation rates just above the known ones. Their value of 1 distorts a tree."""
    is_known = rates < 1
    return np.where(is_known, rates, min(_UNKNOWN_RATE_FACTOR * rates[is_known].max(), 1) or 1)


def _paths(tree: Tree) -> tuple[Array, Array]:
    """For each node and leaf, the path between them, and how it changes on moving up from the node.

    That change is 1 for a leaf under the node, and -1 for any other.
    """
    slopes = np.full((tree.root + 1, tree.leaves), -1, np.int8)
    np.fill_diagonal(slopes, 1)
    for node, (left, right) in enumerate(tree.children, tree.leaves):
        slopes[node] = np.maximum(slopes[left], slopes[right])
    paths = np.tile(tree.depths()[: tree.leaves], (tree.root + 1, 1))
    for node, parent in list(tree.walk())[1:]:
        paths[node] = paths[parent] - slopes[node] * tree.lengths[node]
    return paths, slopes


def _fitted_to_tree(rates: Array, from_outside: Array) -> tuple[Array, Array]:
    """The paths between some items along their own tree, and each one's path to its root.

    The root is the point that best explains how far each is from outside, by least squares.
    """
    tree = neighbour_joining(rates)
    tree.lengths += _MIN_BRANCH
    paths, slopes = (part[: tree.root] for part in _paths(tree))
    centred = slopes - slopes.mean(axis=1, keepdims=True)
    rises = ((from_outside - paths) * centred).sum(axis=1) / (centred**2).sum(axis=1)
    to_roots = paths + slopes * rises.clip(0, tree.lengths[: tree.root])[:, None]
    return paths[: tree.leaves], to_roots[(from_outside - to_roots).var(axis=1).argmin()]


def with_species_apart(rates: Array) -> Array:
    """Rewrite mutation rates so that neighbour joining gives each species the tree it has alone.

    Neighbour joining trusts all distances alike, but the noise in those to another species is
    greater than the branches between strains. So here they only say where the strains' root lies.
    """
    if rates.max() < _SPECIES_GAP:
        return rates
    rates = rates.copy()
    groups = _components(rates < _SPECIES_GAP)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        own = groups == group
        within, outside = rates[np.ix_(own, own)], rates[np.ix_(own, ~own)]
        if own.all() or outside.min() < _GAP_PER_WIDTH * within.max():
            continue
        means = outside.mean(axis=0)
        is_telling = means < _MAX_ROOTING_RATE
        from_outside = outside[:, is_telling].sum(axis=1) / max(is_telling.sum(), 1)
        rates[np.ix_(own, own)], depths = _fitted_to_tree(within, from_outside)
        rates[np.ix_(own, ~own)] = outside = depths[:, None] - depths.mean() + means
        rates[np.ix_(~own, own)] = outside.T
    return rates


def _components(are_linked: Array) -> Array:
    """For each item, the first item of its connected component. This spares importing scipy."""
    groups = np.full(len(are_linked), -1)
    for first in range(len(groups)):
        reached = np.array([first])[groups[[first]] < 0]
        while len(reached):
            groups[reached] = first
            reached = np.flatnonzero(are_linked[reached].any(axis=0) & (groups < 0))
    return groups
