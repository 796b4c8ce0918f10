"""Rooted binary trees over items: built by linkage or neighbour joining, and cut into clusters.

Nothing here recurses, as a tree of n leaves can be n deep.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ncdcli.arrays import Array


@dataclass
class Tree:
    """Nodes below `leaves` are the items. Node leaves + i joins `children[i]`, which are older."""

    children: list[tuple[int, int]]
    lengths: Array  # of the branch above each node
    heights: Array  # for each join, the distance at which a threshold undoes it

    @property
    def leaves(self) -> int:
        return len(self.children) + 1

    def walk(self) -> Iterator[tuple[int, int]]:
        """Each node and its parent, parents first and leaves in the order of drawing."""
        pending = [(2 * self.leaves - 2, -1)]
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
        """A group for each leaf, after undoing the highest joins."""
        kept = np.argsort(self.heights, kind="stable")[: max(self.leaves - clusters, 0)]
        groups = list(range(2 * self.leaves - 1))
        for join in sorted(kept.tolist(), reverse=True):
            for child in self.children[join]:
                groups[child] = groups[self.leaves + join]
        return np.array(groups[: self.leaves])

    def count_at(self, threshold: float) -> int:
        return 1 + int((self.heights.round(6) > threshold).sum())


def linkage(distances: Array, method: str) -> Tree:
    """A tree whose path between two leaves is as long as the distance at which they joined."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    count = len(distances)
    if count == 1:
        return Tree([], np.zeros(1), np.empty(0))
    joins = hierarchy.linkage(squareform(distances, checks=False), method)
    children, heights = joins[:, :2].astype(int), joins[:, 2]
    levels, lengths = np.r_[np.zeros(count), heights] / 2, np.zeros(2 * count - 1)
    lengths[children] = np.maximum(levels[count:, None] - levels[children], 0)
    return Tree([(left, right) for left, right in children.tolist()], lengths, heights)


Graph = list[dict[int, float]]  # for each node, its neighbours and the lengths of the branches


def _join_neighbours(distances: Array) -> Graph:
    """Saitou and Nei's unrooted tree. Biopython's takes minutes at a few hundred items."""
    table, nodes = distances.copy(), list(range(len(distances)))
    graph: Graph = [{} for _ in nodes]

    def connect(a: int, b: int, length: float) -> None:
        graph[a][b] = graph[b][a] = max(float(length), 0)

    for size in range(len(nodes), 2, -1):
        live = table[:size, :size]
        spread = live.sum(axis=1) / (size - 2)
        criterion = live - spread
        np.fill_diagonal(criterion, np.inf)
        i = int((criterion.min(axis=1) - spread).argmin())
        i, j = sorted((i, int(criterion[i].argmin())))
        graph.append({})
        connect(len(graph) - 1, nodes[i], (live[i, j] + spread[i] - spread[j]) / 2)
        connect(len(graph) - 1, nodes[j], (live[i, j] + spread[j] - spread[i]) / 2)
        live[i] = live[:, i] = (live[i] + live[j] - live[i, j]) / 2
        live[j] = live[:, j] = live[-1].copy()  # the last row takes the place that is now free
        live[i, i] = live[j, j] = 0
        nodes[i], nodes[j] = len(graph) - 1, nodes[size - 1]
    connect(nodes[0], nodes[1], table[0, 1])
    return graph


def _explore(graph: Graph, start: int) -> tuple[dict[int, int], dict[int, float]]:
    """Each node's parent and distance from `start`, parents first."""
    parents, reach, queue = {start: -1}, {start: 0.0}, [start]
    for node in queue:
        for other, length in graph[node].items():
            if other not in parents:
                parents[other], reach[other] = node, reach[node] + length
                queue.append(other)
    return parents, reach


def _add_root(graph: Graph, leaves: int) -> None:
    """Add a last node, halfway along the longest path between two leaves."""
    one = max(range(leaves), key=_explore(graph, 0)[1].__getitem__)
    parents, reach = _explore(graph, one)
    far = max((leaf for leaf in range(leaves) if leaf != one), key=reach.__getitem__)
    half = reach[far] / 2
    while reach[parents[far]] > half:
        far = parents[far]
    near = parents[far]
    del graph[far][near], graph[near][far]
    graph.append({near: half - reach[near], far: reach[far] - half})


def neighbour_joining(distances: Array) -> Tree:
    """The midpoint-rooted tree. A join's height is the longest path between its leaves."""
    count = len(distances)
    if count < 3:
        return linkage(distances, "average")
    graph = _join_neighbours(distances)
    _add_root(graph, count)
    parents, _ = _explore(graph, len(graph) - 1)
    inner = [node for node in reversed(parents) if node >= count]
    number = dict(zip([*range(count), *inner], range(len(graph)), strict=True))
    lengths, below, heights = np.zeros((3, len(graph)))
    children = []
    for node in inner:
        branches = {number[to]: length for to, length in graph[node].items() if to != parents[node]}
        left, right = pair = sorted(branches)
        lengths[pair] = branches[left], branches[right]
        arms = below[pair] + lengths[pair]
        below[number[node]], heights[number[node]] = arms.max(), max(arms.sum(), *heights[pair])
        children.append((left, right))
    return Tree(children, lengths, heights[count:])
