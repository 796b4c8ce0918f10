"""Exact nearest neighbours of packed rows, by a linear scan or through a cover tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.items import Item
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.core.stored import ANY, Fields, Stored
from ncdcli.search.selection import STRIP, Neighbours
from ncdcli.search.tables import kernels
from ncdcli.search.tables.columns import Column
from ncdcli.search.tables.kernels import (
    FIRST_CHILD,
    LAST_CHILD,
    START,
    STOP,
    CoverTree,
    Packed,
    PackedTable,
)
from ncdcli.search.tables.packing import Packing

# These change the speed only.
_SCAN_ROWS = 1 << 14  # rows scanned at a time, so that they stay in cache for every query
_LEAF_ROWS = 64  # scanning so few is quicker than bounding them
_SHRINK = 1.3  # a node's radius over its children's; the cover tree paper's own choice
_MAX_CHILDREN = 64  # past this, the rest of a node's rows are too scattered to be worth covering


def _is_forest(nodes: Array, roots: int, rows: int) -> bool:
    """Whether every node has rows, and at most one parent, which comes before it."""
    starts, stops = nodes[:, START], nodes[:, STOP]
    has_rows = (starts >= 0) & (starts < stops) & (stops <= rows)
    parents = np.flatnonzero(nodes[:, FIRST_CHILD] != nodes[:, LAST_CHILD])
    first, last = nodes[parents, FIRST_CHILD], nodes[parents, LAST_CHILD]
    earliest = np.maximum(parents + 1, np.r_[roots, last][:-1])
    children_in_order = (earliest <= first) & (first < last) & (last <= len(nodes))
    return bool(has_rows.all() and children_in_order.all())


@dataclass
class TableSearch:
    """The rows are stored in tree order, so each node is a range of them. A linear scan is a
    forest in which every root is a leaf."""

    packing: Packing
    squared: bool  # HEOM is the square root of a total; Hamming is the total itself
    words: Array
    numbers: Array
    ranges: Array  # the least of each numeric column, and the greatest
    tree: CoverTree
    roots: int  # the first this many nodes are roots

    releases_gil = True

    @classmethod
    def build(cls, records: Records, settings: Settings) -> "TableSearch":
        packing = Packing.infer(records, settings)
        packed = packing.pack(records.items)
        count = len(records.items)
        cuts = [*range(0, count, _SCAN_ROWS), count]
        leaves = np.array([(start, stop, 0, 0) for start, stop in pairwise(cuts)])
        search = cls(
            packing=packing,
            squared=settings.metric == "heom",
            words=packed.words,
            numbers=packed.numbers,
            ranges=np.array([np.fmin.reduce(packed.numbers, 1), np.fmax.reduce(packed.numbers, 1)]),
            tree=CoverTree(leaves, np.zeros(len(leaves)), np.arange(count, dtype=np.int32)),
            roots=len(leaves),
        )
        if settings.search == "cover-tree":
            search.tree = search._cover_tree(packed)
            search.roots = 1
            search.words = packed.words.take(search.tree.input_rows, axis=1)
            search.numbers = packed.numbers.take(search.tree.input_rows, axis=1)
        return search

    def store(self) -> Fields:
        return {
            "columns": [column.store() for column in self.packing.columns],
            "squared": self.squared,
            "words": self.words,
            "numbers": self.numbers,
            "ranges": self.ranges,
            "nodes": self.tree.nodes,
            "radii": self.tree.radii,
            "input_rows": self.tree.input_rows,
            "roots": self.roots,
        }

    @classmethod
    def restore(cls, stored: Stored, rows: int) -> "TableSearch":
        columns = stored.parts("columns")
        stored.require("columns", columns)
        packing = Packing([Column.restore(column, max_words=len(columns)) for column in columns])
        nodes = stored.array("nodes", np.int64, ANY, 4)
        roots = stored.integer("roots", 1, len(nodes))
        stored.require("nodes", _is_forest(nodes, roots, rows))
        return cls(
            packing=packing,
            squared=stored.flag("squared"),
            words=stored.array("words", np.uint32, len(packing.masks), rows),
            numbers=stored.array("numbers", np.float64, packing.number_count, rows),
            ranges=stored.array("ranges", np.float64, 2, packing.number_count),
            tree=CoverTree(
                nodes=nodes,
                radii=stored.array("radii", np.float64, len(nodes)),
                input_rows=stored.bounded("input_rows", np.int32, rows, least=0, below=rows),
            ),
            roots=roots,
        )

    def _table(self, words: Array, numbers: Array) -> PackedTable:
        least, greatest = self.ranges
        scales = 1 / np.where(greatest > least, greatest - least, 1)
        return PackedTable(words, numbers, self.packing.masks, scales)

    @property
    def diameter(self) -> float:
        """The distance between two rows that differ in everything."""
        return len(self.packing.columns) ** (0.5 if self.squared else 1)

    def _distances_from_first(self, packed: Packed, rows: Array) -> Array:
        some = Packed(*(array.take(rows, axis=1) for array in packed))
        totals = np.empty(len(rows))
        kernels.totals(some, 0, self._table(some.words, some.numbers), totals)
        return np.sqrt(totals) if self.squared else totals

    def _cover_tree(self, packed: Packed) -> CoverTree:
        """Cover each node's rows with balls of a smaller radius, around centres chosen greedily."""
        order = np.arange(packed.words.shape[1], dtype=np.int32)
        nodes = [[0, len(order), 0, 0]]
        radii = []
        scattered = set()
        for number, node in enumerate(nodes):  # which grows as we go
            start, stop = node[START], node[STOP]
            distances = self._distances_from_first(packed, order[start:stop])
            radius = distances.max()
            radii.append(radius)
            are_all_alike = radius == distances[0]  # a missing value is at a distance from itself
            if stop - start <= _LEAF_ROWS or are_all_alike or number in scattered:
                continue
            node[FIRST_CHILD] = len(nodes)
            while True:
                inside = distances <= radius / _SHRINK
                inside[0] = True
                if len(nodes) - node[FIRST_CHILD] == _MAX_CHILDREN:
                    inside[:] = True
                    scattered.add(len(nodes))
                order[start:stop] = order[start:stop][np.argsort(~inside, kind="stable")]
                nodes.append([start, start + int(inside.sum()), 0, 0])
                start = nodes[-1][STOP]
                if start == stop:
                    break
                distances = self._distances_from_first(packed, order[start:stop])
            node[LAST_CHILD] = len(nodes)
        return CoverTree(np.array(nodes), np.array(radii), order)

    def estimated_ns(self, nbytes: int) -> int:
        vectors = 1 + len(self.words) + len(self.numbers)
        return 2000 + len(self.tree.input_rows) * vectors // 8

    def find(self, items: Sequence[Item], k: int, limit: float = np.inf) -> Neighbours:
        queries = self.packing.pack(items)
        table = self._table(self.words, self.numbers)
        # The triangle inequality holds only within the ranges, where no gap exceeds that of a
        # missing value. So bounds are lowered by how far each query lies outside the ranges.
        outside = queries.numbers - queries.numbers.clip(*self.ranges[:, :, None])
        slack = np.sqrt(np.nansum((outside * table.scales[:, None]) ** 2, axis=0))
        node_count = len(self.tree.nodes)
        scratch = kernels.TreeScratch(
            np.empty(STRIP), np.empty(node_count, np.int64), np.empty(node_count)
        )
        heaps = Neighbours.empty(len(items), k)
        for root in range(self.roots):
            kernels.search(queries, table, self.tree, root, slack, self.squared, scratch, heaps)
        order = np.lexsort((heaps.rows, heaps.distances))
        totals = np.take_along_axis(heaps.distances, order, axis=1)
        rows = np.take_along_axis(heaps.rows, order, axis=1)
        return Neighbours(rows, np.sqrt(totals) if self.squared else totals)


def footprint(records: Records, settings: Settings) -> dict[str, int]:
    """The bytes of a table's rows, and what they would be with an int32 for each category."""
    packing = Packing.infer(records, settings)
    rows = len(records.items)
    number_bytes = 8 * packing.number_count * rows
    return {
        "packed_bytes": 4 * len(packing.masks) * rows + number_bytes,
        "unpacked_bytes": 4 * len(packing.categorical) * rows + number_bytes,
    }
