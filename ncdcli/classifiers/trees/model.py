"""Grown trees, and how a text finds its leaves.

**The algorithm.** All trees share one sorted list of tests, each a substring. From each position of
a text, the tests that agree with it so far are a range of that list, which a binary search narrows
by one byte at a time. That marks every test which the text passes, and each tree is then one walk.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ncdcli.classifiers.base import Context, Model, Scores
from ncdcli.classifiers.class_table import ClassTable
from ncdcli.compressors.phrase.quoting import MAX_QUOTED
from ncdcli.compressors.phrase.scheme import normalised
from ncdcli.core.arrays import Array, Ragged, pack
from ncdcli.core.items import Item
from ncdcli.core.jit import helper, i64, kernel, u64
from ncdcli.core.stored import ANY, Fields, Stored, store_items

# The columns of a node: its test, or -1 in a leaf, and the child for texts that pass the test.
# The child for those that fail is the next node.
TEST, CHILD = range(2)


@helper
def _first_above(tests: Ragged, low: int, high: int, depth: int, byte: int) -> int:
    """In a range of tests that are longer than `depth`, the first whose byte there is greater."""
    while low < high:
        middle = (low + high) >> 1
        if tests.values[u64(tests.offsets[u64(middle)] + depth)] > byte:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _find_leaves(
    texts: Ragged,
    tests: Ragged,
    nodes: Array,
    roots: Array,
    passed_by: Array,
    leaves: Array,
    passes: Array,
) -> None:
    """Find each text's leaf in each tree, and count the tests that it passes.

    texts, tests: uint8; the tests are distinct and sorted, and none is empty
    nodes: int32 (nodes, 2); roots: int64 (trees)
    passed_by: int32 (tests), scratch that starts as -1: the last text that passed each
    leaves: int32 (texts, trees); passes: float64 (texts), which starts as zeros
    """
    for text in range(len(leaves)):
        end = texts.offsets[text + 1]
        for start in range(texts.offsets[text], end):
            low = 0
            high = len(passed_by)
            for position in range(start, end):
                depth = position - start
                byte = i64(texts.values[u64(position)])
                low = _first_above(tests, low, high, depth, byte - 1)
                high = _first_above(tests, low, high, depth, byte)
                if low < high and tests.offsets[low + 1] - tests.offsets[low] == depth + 1:
                    passes[text] += passed_by[low] != text
                    passed_by[low] = text
                    low += 1
                if low == high:
                    break
        for tree in range(len(roots)):
            node = roots[tree]
            while nodes[u64(node), TEST] >= 0:
                has_failed = passed_by[u64(nodes[u64(node), TEST])] != text
                node = nodes[u64(node), CHILD] + has_failed
            leaves[text, tree] = node


@dataclass
class Forest(Model):
    """One tree or many."""

    tests: list[bytes]
    nodes: Array
    roots: Array
    shares: ClassTable  # of each class in each leaf
    sizes: Array  # training rows in each node
    folded: bool
    smoothing: float = 0.1  # of a share, over all classes, so that each has a finite score
    support_scale: float = 5  # divides the logarithm of a leaf's size, to bring it near 1
    half_familiar: float = 10  # a text that passes so many of a forest's tests

    @cached_property
    def _packed_tests(self) -> Ragged:
        return pack(self.tests)

    @property
    def confidence_feature_count(self) -> int:
        return 1

    def estimated_ns(self, nbytes: int) -> int:
        return 2000 + 100 * nbytes + 300 * len(self.roots) + 50 * self.shares.width

    def _leaves_and_passes(self, items: Sequence[Item]) -> tuple[Array, Array]:
        texts = normalised(items, self.folded)
        passed_by = np.full(len(self.tests), -1, np.int32)
        leaves = np.empty((len(items), len(self.roots)), np.int32)
        passes = np.zeros(len(items))
        _find_leaves(texts, self._packed_tests, self.nodes, self.roots, passed_by, leaves, passes)
        return leaves, passes

    def score(self, items: Sequence[Item]) -> Scores:
        trees = len(self.roots)
        leaves, passes = self._leaves_and_passes(items)
        shares = (
            self.shares.add_up(Ragged(np.arange(len(items) + 1) * trees, leaves.ravel())) / trees
        )
        support = np.log(self.sizes[leaves]).mean(axis=1, keepdims=True) / self.support_scale
        # Failing every test is an answer too, so a single tree finds no text unfamiliar.
        familiarity = passes / (passes + self.half_familiar) if trees > 1 else np.ones(len(items))
        return Scores(np.log(shares + self.smoothing / self.shares.width), support, familiarity)

    def _quoted(self, test: int) -> str:
        import json

        text = self.tests[test].decode("utf-8" if self.folded else "ascii", "backslashreplace")
        return json.dumps(text, ensure_ascii=False).replace("\\\\x", "\\x")

    def _path(self, text: bytes, node: int) -> Iterator[tuple[int, bool]]:
        """Each test on the way from a node to a leaf, and whether the text passes it."""
        while self.nodes[node, TEST] >= 0:
            test, child = self.nodes[node].tolist()
            passed = self.tests[test] in text
            yield test, passed
            node = child if passed else child + 1

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        """A tree's path. Of a forest, the tests most often passed by trees that chose the label."""
        text = normalised([item], self.folded).row(0).tobytes()
        if len(self.roots) == 1:
            path = self._path(text, self.roots[0])
            return [f"{'has' if passed else 'lacks'} {self._quoted(test)}" for test, passed in path]
        [leaves], _ = self._leaves_and_passes([item])
        agreeing = self.roots[self.shares.lead(leaves, label) > 0]
        steps = (step for root in agreeing for step in self._path(text, root))
        passes = Counter(test for test, passed in steps if passed)
        return [f"has {self._quoted(test)}" for test, _ in passes.most_common(MAX_QUOTED)]

    def _verdict(self, leaf: int, labels: Sequence[str]) -> str:
        [shares] = self.shares.rows(np.array([leaf], np.int32))
        size = self.sizes[leaf]
        return f"{labels[shares.argmax()]}  ({round(shares.max() * size)} of {size} rows)"

    def rules(self, labels: Sequence[str]) -> Iterator[str]:
        """Each tree as nested if, elif and else."""
        for number, root in enumerate(self.roots.tolist(), 1):
            if len(self.roots) > 1:
                yield f"# tree {number}"
            pending = [(root, "", "if")]
            while pending:
                node, indent, keyword = pending.pop()
                test, child = self.nodes[node].tolist()
                if test >= 0:
                    yield f"{indent}{keyword} has {self._quoted(test)}:"
                    pending += [(child + 1, indent, "elif"), (child, indent + "  ", "if")]
                elif keyword == "elif":
                    yield f"{indent}else:"
                    yield f"{indent}  {self._verdict(node, labels)}"
                else:
                    yield indent + self._verdict(node, labels)

    def store(self) -> Fields:
        return {
            "tests": store_items(self.tests),
            "nodes": self.nodes,
            "roots": self.roots,
            "shares": self.shares.store(),
            "sizes": self.sizes,
            "folded": self.folded,
            "smoothing": self.smoothing,
            "support_scale": self.support_scale,
            "half_familiar": self.half_familiar,
        }


def _is_forest(nodes: Array, tests: int) -> bool:
    """Whether each node's children come after it, and have no other parent."""
    parents = np.flatnonzero(nodes[:, TEST] >= 0)
    children = nodes[parents, CHILD]
    are_in_range = (parents < children) & (children < len(nodes) - 1)
    are_apart = np.diff(np.sort(children)) >= 2
    return bool((nodes[:, TEST] < tests).all() and are_in_range.all() and are_apart.all())


def restore(stored: Stored, context: Context) -> Forest:
    tests = stored.items("tests", ANY)
    stored.require("tests", all(earlier < later for earlier, later in pairwise([b"", *tests])))
    nodes = stored.array("nodes", np.int32, ANY, 2)
    stored.require("nodes", _is_forest(nodes, len(tests)))
    roots = stored.bounded("roots", np.int64, ANY, least=0, below=len(nodes))
    stored.require("roots", len(roots))
    return Forest(
        tests=tests,
        nodes=nodes,
        roots=roots,
        shares=ClassTable.restore(stored.part("shares"), len(nodes), context.classes),
        sizes=stored.bounded("sizes", np.int32, len(nodes), least=1, below=np.inf),
        folded=stored.flag("folded"),
        smoothing=stored.positive("smoothing"),
        support_scale=stored.positive("support_scale"),
        half_familiar=stored.positive("half_familiar"),
    )
