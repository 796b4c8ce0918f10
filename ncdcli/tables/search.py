"""Exact nearest neighbours of packed rows, by a linear scan or through a cover tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ncdcli.arrays import Array
from ncdcli.engine.neighbours import Neighbours
from ncdcli.engine.selection import STRIP
from ncdcli.errors import DataError, UsageError
from ncdcli.items import Item, content
from ncdcli.records.batch import Records
from ncdcli.records.columns import find, plain
from ncdcli.settings import Settings
from ncdcli.tables import kernels
from ncdcli.tables.packing import Packed, Packing

_SCAN_ROWS = 1 << 14  # of a linear scan at a time, so that they stay in cache for every query
_LEAF_ROWS = 64
_BASE = 1.3  # by which the radius shrinks from a node to its children
_MOST_CHILDREN = 64  # past this, the rest of a node's rows are too scattered to be worth covering


def packing_of(records: Records, settings: Settings) -> Packing:
    if records.whole_files and not records.shape:
        raise UsageError(
            f"--metric {settings.metric} compares the rows of a table, not whole files"
        )
    shape, width = records.shape, content(records.items[0]).count(b"\t") + 1
    kept = shape.kept if shape else list(range(width))
    header = [plain(name) for name in shape.header] if shape else []
    names = [shape.header[at] if shape and shape.header else str(at + 1) for at in kept]
    categorical = set()
    for wanted in settings.categorical or ():
        if (at := find(str(wanted), header, max(kept) + 1)) not in kept:
            raise DataError(f"{records.source}: no attribute {wanted!r} for --categorical")
        categorical.add(kept.index(at or 0))
    try:
        return Packing.infer(
            records.items,
            names,
            categorical,
            scaled=settings.metric == "heom",
            folded=not settings.exact_labels,
        )
    except DataError as error:
        raise DataError(f"{records.source}: {error}") from None


@dataclass
class TableSearch:
    """The rows are in the order of the tree, whose nodes are ranges of them. A linear scan is a
    row of leaves with no tree above them."""

    packing: Packing
    squared: bool  # HEOM is the root of a total; Hamming is the total itself
    words: Array
    numbers: Array
    ranges: Array  # the least and the greatest of each numeric column
    rows: Array  # each row's place in the input
    nodes: Array
    radii: Array
    roots: int

    threads = True

    @classmethod
    def build(cls, records: Records, settings: Settings) -> "TableSearch":
        packing = packing_of(records, settings)
        packed, count = packing.pack(records.items), len(records.items)
        ranges = np.array([np.fmin.reduce(packed.numbers, 1), np.fmax.reduce(packed.numbers, 1)])
        cuts = [*range(0, count, _SCAN_ROWS), count]
        nodes = np.array([(start, stop, 0, 0) for start, stop in pairwise(cuts)])
        table = packed.words, packed.numbers, ranges, np.arange(count, dtype=np.int32)
        search = cls(
            packing, settings.metric == "heom", *table, nodes, np.zeros(len(nodes)), len(nodes)
        )
        if settings.search == "cover-tree":
            search._grow(packed)
        return search

    @property
    def _scales(self) -> Array:
        spans = self.ranges[1] - self.ranges[0]
        return 1 / np.where(spans > 0, spans, 1)

    @property
    def diameter(self) -> float:
        """The distance between two rows that differ in everything."""
        return len(self.packing.columns) ** (0.5 if self.squared else 1)

    def footprint(self) -> dict[str, int]:
        """The bytes of the rows, and what they would be with an int32 for each category."""
        categories = len(self.packing.columns) - len(self.numbers)
        unpacked = 4 * categories * len(self.rows) + self.numbers.nbytes
        return {"packed_bytes": self.words.nbytes + self.numbers.nbytes, "unpacked_bytes": unpacked}

    def _from_first(self, packed: Packed, rows: Array) -> Array:
        """The distance from the first of some rows to each of them."""
        part, out = [array.take(rows, axis=1) for array in packed], np.empty(len(rows))
        table = part[0], part[2], self.packing.masks, self._scales
        kernels.totals((part[0], part[1], part[2]), 0, table, out)
        return np.sqrt(out) if self.squared else out

    def _grow(self, packed: Packed) -> None:
        """Cover each node's rows with balls of a smaller radius, around centres chosen greedily."""
        order, nodes, radii = self.rows, [[0, len(self.rows), 0, 0]], []
        scattered = set()
        for number, node in enumerate(nodes):
            start, stop = node[:2]
            distances = self._from_first(packed, order[start:stop])
            radii.append(distances.max())
            if stop - start <= _LEAF_ROWS or radii[-1] == distances[0] or number in scattered:
                continue
            node[kernels.FIRST_CHILD] = len(nodes)
            while start < stop:
                inside = distances <= radii[-1] / _BASE
                inside[0] = True
                if len(nodes) - node[kernels.FIRST_CHILD] == _MOST_CHILDREN:
                    inside[:] = True
                    scattered.add(len(nodes))
                order[start:stop] = order[start:stop][np.argsort(~inside, kind="stable")]
                nodes.append([start, start + int(inside.sum()), 0, 0])
                start = nodes[-1][1]
                distances = (
                    self._from_first(packed, order[start:stop]) if start < stop else distances
                )
            node[kernels.LAST_CHILD] = len(nodes)
        self.words, self.numbers = (part.take(order, axis=1) for part in (self.words, self.numbers))
        self.nodes, self.radii, self.roots = np.array(nodes), np.array(radii), 1

    def effort(self, nbytes: int) -> int:
        return 2000 + len(self.rows) * (1 + len(self.words) + len(self.numbers)) // 8

    def find(self, items: Sequence[Item], k: int) -> Neighbours:
        packed, found, scales = (
            self.packing.pack(items),
            Neighbours.empty(len(items), k),
            self._scales,
        )
        # The triangle inequality holds only within the ranges, where no gap exceeds that of a
        # missing value. A query outside them is this far from one inside.
        outside = packed.numbers - packed.numbers.clip(*self.ranges[:, :, None])
        slack = np.sqrt(np.nansum((outside * scales[:, None]) ** 2, axis=0))
        table, tree = (
            (self.words, self.numbers, self.packing.masks, scales),
            (self.nodes, self.radii, self.rows),
        )
        scratch = np.empty(STRIP), np.empty(len(self.nodes), np.int64), np.empty(len(self.nodes))
        for root in range(self.roots):
            kernels.search(packed[:], table, tree, root, slack, self.squared, scratch, found[:])
        order = np.lexsort((found.rows, found.distances))
        rows, totals = (np.take_along_axis(part, order, axis=1) for part in found)
        return Neighbours(rows, np.sqrt(totals) if self.squared else totals)
