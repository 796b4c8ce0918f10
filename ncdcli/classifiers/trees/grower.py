"""Grows trees over one collection's substrings, and packs them into a model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.base import Scores
from ncdcli.classifiers.class_table import ClassTable
from ncdcli.classifiers.training import Training
from ncdcli.classifiers.trees.growth import CHILD, SPLIT, START, STOP, GrowthLimits, grow
from ncdcli.classifiers.trees.model import Forest
from ncdcli.classifiers.trees.substrings import Substrings
from ncdcli.compressors.phrase.scheme import normalised
from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.errors import DataError

_MAX_BYTES = 1 << 31  # a position is 32 bits
_ROWS_FOR_LEAVES_OF_TWO = 200  # with fewer, a single row may need a leaf of its own
_MAX_LEAVES = 3000  # more take longer, and add no accuracy


class TreeSpec(NamedTuple):
    """Of one tree."""

    labelling: Array
    min_gain: float  # nats that a split must save over all of its rows
    substring_count: int | None = None  # how many it sees, if not all,
    number: int = 0  # and what draws them


class _Grown(NamedTuple):
    nodes: Array  # as `growth.py` makes them
    leaves: Array  # of each of its rows
    labels: Array  # likewise


class Grower:
    def __init__(self, training: Training) -> None:
        training.check_memory(per_byte=80)
        self._training = training
        texts = normalised(training.items, training.has_letters)
        if texts.offsets[-1] >= _MAX_BYTES:
            raise DataError("trees take at most 2 GiB of training data; try -m knn")
        rows = len(training.items)
        usual_leaf = max(2 if rows >= _ROWS_FOR_LEAVES_OF_TWO else 1, rows // _MAX_LEAVES)
        self._min_leaf = training.settings.min_leaf or usual_leaf
        self.substrings = Substrings.find(texts, self._min_leaf, training.workers)

    def _tree(self, spec: TreeSpec) -> _Grown:
        settings = self._training.settings
        chosen = np.arange(len(self.substrings))
        if spec.substring_count is not None:
            rng = np.random.default_rng([settings.seed, spec.number])
            chosen = np.sort(rng.choice(len(chosen), spec.substring_count, replace=False))
        limits = GrowthLimits(self._min_leaf, settings.depth or len(spec.labelling), spec.min_gain)
        postings = self.substrings.postings
        nodes, rows = grow(postings, chosen, spec.labelling, self._training.classes, limits)
        leaves = np.flatnonzero(nodes[:, SPLIT] < 0)
        leaves = leaves[np.argsort(nodes[leaves, START])]
        leaf_sizes = nodes[leaves, STOP] - nodes[leaves, START]
        return _Grown(nodes, np.repeat(leaves, leaf_sizes), spec.labelling[rows])

    def _shares(self, trees: list[_Grown], roots: Array, sizes: Array) -> ClassTable:
        classes = self._training.classes
        pairs = zip(trees, roots, strict=True)
        cells = np.concatenate(
            [(root + tree.leaves) * classes + tree.labels for tree, root in pairs]
        )
        cells, counts = np.unique(cells, return_counts=True)
        leaves, labels = np.divmod(cells, classes)
        offsets = np.searchsorted(leaves, np.arange(len(sizes) + 1))
        shares = (counts / sizes[leaves]).astype(np.float32)
        return ClassTable.of(Ragged(offsets, labels.astype(np.uint16)), shares, classes)

    def forest(self, specs: list[TreeSpec]) -> Forest:
        training = self._training
        trees = list(training.workers.map(self._tree, specs, "growing trees", releases_gil=True))
        node_counts = [len(tree.nodes) for tree in trees]
        roots = offsets_of(node_counts)[:-1]
        nodes = np.concatenate([tree.nodes for tree in trees])
        sizes = nodes[:, STOP] - nodes[:, START]

        splits = nodes[:, SPLIT].tolist()
        used = sorted(set(splits) - {-1}, key=self.substrings.__getitem__)
        test_of = {substring: test for test, substring in enumerate(used)} | {-1: -1}
        children = nodes[:, CHILD] + np.repeat(roots, node_counts)
        return Forest(
            tests=[self.substrings[substring] for substring in used],
            nodes=np.column_stack([[test_of[split] for split in splits], children]).astype(
                np.int32
            ),
            roots=roots,
            shares=self._shares(trees, roots, sizes),
            sizes=sizes.astype(np.int32),
            folded=training.has_letters,
        )

    def score_fold(self, forest: Forest, trees: Array | list[int], fold: Array) -> list[Scores]:
        """By those of a forest's trees that never saw it."""
        some = replace(forest, roots=forest.roots[trees])
        return some.ask(some.score, self._training, fold)
