"""`tree` and `forest`: decision trees that ask whether a text contains a substring."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ncdcli.arrays import Array, Ragged, offsets_of, pack
from ncdcli.classifiers.base import Fitted, Judgement, Model, Training
from ncdcli.classifiers.class_table import ClassTable
from ncdcli.classifiers.substrings import Substrings
from ncdcli.classifiers.tree_growth import CHILD, FIRST, LAST, SPLIT, Limits, grow
from ncdcli.compressors.phrases import normalised
from ncdcli.errors import DataError
from ncdcli.items import Item, is_text
from ncdcli.jit import helper, kernel, u64

_GAIN = 0.8  # times the logarithm of the number of rows; adds 0.02 to held-out accuracy on mr
_TREES = 100
_SHARE = 0.04  # of the substrings, for each tree of a forest; most have many near-synonyms
_FEWEST = 2000  # substrings that a tree of a forest sees, if there are so many


@helper
def _first_above(tests: Ragged, low: int, high: int, depth: int, byte: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if tests[1][u64(tests[0][u64(middle)] + depth)] > byte:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _descend(
    texts: Ragged,
    tests: Ragged,
    nodes: Array,
    roots: Array,
    marks: Array,
    leaves: Array,
    known: Array,
) -> None:
    """Find each text's leaf in each tree, and count the tests that it passes.

    The tests are sorted, so those that agree with the text so far are a range that narrows.
    """
    ends, text = texts
    for item in range(len(leaves)):
        for start in range(ends[item], ends[item + 1]):
            low, high = 0, len(marks)
            for position in range(start, ends[item + 1]):
                depth, byte = position - start, text[u64(position)] + 0
                low = _first_above(tests, low, high, depth, byte - 1)
                high = _first_above(tests, low, high, depth, byte)
                if low < high and tests[0][low + 1] - tests[0][low] == depth + 1:
                    known[item] += marks[low] != item
                    marks[low] = item
                    low += 1
                if low == high:
                    break
        for tree in range(len(roots)):
            node = roots[tree]
            while nodes[u64(node), 0] >= 0:
                node = nodes[u64(node), 1] + (marks[u64(nodes[u64(node), 0])] != item)
            leaves[item, tree] = node


@dataclass
class Forest(Model):
    """One tree or many."""

    tests: list[bytes]  # sorted
    nodes: Array  # a test or -1, and the child for texts that pass it; the next node is the other
    roots: Array
    leaves: ClassTable  # each leaf's share of each class
    sizes: Array  # training rows in each node
    folded: bool

    @cached_property
    def _packed(self) -> Ragged:
        return pack(self.tests)[::-1]

    def effort(self, nbytes: int) -> int:
        return 2000 + 100 * nbytes + 300 * len(self.roots) + 50 * self.leaves.width

    def _reach(self, items: Sequence[Item]) -> tuple[Array, Array]:
        leaves, known = np.empty((len(items), len(self.roots)), np.int32), np.zeros(len(items))
        texts, marks = normalised(items, self.folded), np.full(len(self.tests), -1, np.int32)
        _descend(texts, self._packed, self.nodes, self.roots, marks, leaves, known)
        return leaves, known

    def judge(self, items: Sequence[Item]) -> Judgement:
        leaves, known = self._reach(items)
        ends = np.arange(len(items) + 1) * len(self.roots)
        shares = self.leaves.add_up((ends, leaves.ravel())) / len(self.roots)
        support = np.log(self.sizes[leaves]).mean(axis=1, keepdims=True) / 5
        # Failing every test is an answer too, so a single tree finds no text unfamiliar.
        many = len(self.roots) > 1
        familiarity = known / (known + 10) if many else np.ones(len(items))
        return Judgement(np.log(shares + 0.1 / self.leaves.width), support, familiarity)

    def _shown(self, test: int) -> str:
        import json

        text = self.tests[test].decode("utf-8" if self.folded else "ascii", "backslashreplace")
        return json.dumps(text, ensure_ascii=False).replace("\\\\x", "\\x")

    def _path(self, text: bytes, node: int) -> Iterator[tuple[int, bool]]:
        while self.nodes[node, 0] >= 0:
            test, child = self.nodes[node].tolist()
            passed = self.tests[test] in text
            yield test, passed
            node = child + (not passed)

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        """A tree's path. Of a forest, the tests most often passed by trees that chose the label."""
        (_, size), data = normalised([item], self.folded)
        text = data[:size].tobytes()
        if len(self.roots) == 1:
            path = self._path(text, self.roots[0])
            return [f"{'has' if passed else 'lacks'} {self._shown(test)}" for test, passed in path]
        agreeing = self.roots[self.leaves.lead(self._reach([item])[0][0], label) > 0]
        passes = Counter(t for root in agreeing for t, passed in self._path(text, root) if passed)
        return [f"has {self._shown(test)}" for test, _ in passes.most_common(5)]

    def rules(self, labels: Sequence[str]) -> Iterator[str]:
        """Each tree as nested if, elif and else."""
        for number, root in enumerate(self.roots.tolist(), 1):
            if len(self.roots) > 1:
                yield f"# tree {number}"
            pending = [(root, "", "if")]
            while pending:
                node, indent, word = pending.pop()
                test, child = self.nodes[node].tolist()
                if test >= 0:
                    yield f"{indent}{word} has {self._shown(test)}:"
                    pending += [(child + 1, indent, "elif"), (child, indent + "  ", "if")]
                    continue
                if word == "elif":
                    yield f"{indent}else:"
                    indent += "  "
                shares = self.leaves.add_up((np.arange(2), np.array([node], np.int32)))[0]
                size, best = self.sizes[node], shares.argmax()
                yield f"{indent}{labels[best]}  ({round(shares[best] * size)} of {size} rows)"


class _Grower:
    def __init__(self, training: Training) -> None:
        training.check_memory(80)
        self.training, self.folded = training, is_text(training.items)
        texts = normalised(training.items, self.folded)
        if texts[0][-1] >= 1 << 31:
            raise DataError("trees take at most 2 GiB of training data; try -m knn")
        rows = len(training.items)
        self.least = training.settings.min_leaf or max(min(rows // 100, 2), rows // 3000, 1)
        self.substrings = Substrings.find(texts, self.least, training.workers.map)

    def _tree(self, plan: tuple[Array, int | None]) -> tuple[Array, Array]:
        """The nodes of a tree, and for each row of each leaf: leaf * classes + label."""
        (labels, number), count = plan, len(self.substrings.spans)
        settings, classes = self.training.settings, self.training.classes
        if number is None:
            chosen = np.arange(count)
        else:
            seen = max(round(_SHARE * count), min(_FEWEST, (count + 1) // 2))
            rng = np.random.default_rng([settings.seed, number])
            chosen = np.sort(rng.choice(count, seen, replace=False))
        # A lone tree splits only where that saves more than naming the split costs. Among so many
        # substrings some always fit by chance, and only a forest averages those away.
        gain = _GAIN * np.log(len(labels)) if number is None else 1e-6
        limits = Limits(self.least, settings.depth or len(labels), float(gain))
        nodes, members = grow(self.substrings.postings, chosen, labels, classes, limits)
        leaves = np.flatnonzero(nodes[:, SPLIT] < 0)
        leaves = leaves[np.argsort(nodes[leaves, FIRST])]
        homes = np.repeat(leaves, nodes[leaves, LAST] - nodes[leaves, FIRST])
        return nodes, homes * classes + labels[members]

    def forest(self, plans: list[tuple[Array, int | None]]) -> Forest:
        """A tree for each labelling. One with a number sees its own share of the substrings."""
        classes = self.training.classes
        grown = list(self.training.workers.map(self._tree, plans, "growing trees", threads=True))
        starts = offsets_of([len(nodes) for nodes, _ in grown])
        nodes = np.concatenate([nodes for nodes, _ in grown])
        votes = [cells + root * classes for (_, cells), root in zip(grown, starts, strict=False)]
        cells, counts = np.unique(np.concatenate(votes), return_counts=True)
        sizes, (homes, labels) = nodes[:, LAST] - nodes[:, FIRST], np.divmod(cells, classes)
        ends = np.searchsorted(homes, np.arange(len(nodes) + 1))
        shares = (counts / sizes[homes]).astype(np.float32)
        leaves = ClassTable.padded(ends, labels.astype(np.int32), shares, classes)
        splits = nodes[:, SPLIT].tolist()
        used = sorted((self.substrings[at], at) for at in set(splits) - {-1})
        places = {at: place for place, (_, at) in enumerate(used)} | {-1: -1}
        children = nodes[:, CHILD] + np.repeat(starts[:-1], np.diff(starts))
        links = np.column_stack([[places[at] for at in splits], children]).astype(np.int32)
        tests = [test for test, _ in used]
        return Forest(tests, links, starts[:-1], leaves, sizes.astype(np.int32), self.folded)


def _judged(
    training: Training, model: Forest, folds: list[Array], roots: list[Array]
) -> list[Judgement]:
    blind = (replace(model, roots=np.ascontiguousarray(some)) for some in roots)
    pairs = zip(blind, folds, strict=True)
    return [part for other, held in pairs for part in training.apply(other.judge, other, held)]


def fit_tree(training: Training) -> Fitted:
    folds = training.folds()
    grower = _Grower(training)
    whole, *others = ((labels, None) for labels in training.labellings(folds))
    held = []
    if folds:
        blind = grower.forest(list(others))
        held = _judged(training, blind, folds, list(blind.roots[:, None]))
    return Fitted(grower.forest([whole]), folds, held)


def fit_forest(training: Training) -> Fitted:
    rows, count = len(training.items), training.settings.trees or _TREES
    grower = _Grower(training)
    # Each tree leaves out two neighbouring folds, much as a bootstrap sample leaves out a third.
    folds = training.folds(rows)[:count]
    left_out = [np.r_[held, folds[at - 1]] for at, held in enumerate(folds)]
    labellings = training.labellings(left_out)[len(folds) > 0 :]
    model = grower.forest([(labellings[at % len(labellings)], at) for at in range(count)])
    some = [held[:: len(held) // 400 + 1] for held in folds]
    blind = [(np.arange(count) - at) % len(folds) < 2 for at in range(len(folds))]
    return Fitted(model, some, _judged(training, model, some, [model.roots[b] for b in blind]))
