"""Trees against a search of every substring."""

import math
import random
import re

import numpy as np
import pytest
from support import INLINE, corpus, tsv

import ncdcli
from ncdcli.classifiers.trees.growth import SPLIT, START, STOP, GrowthLimits, grow
from ncdcli.classifiers.trees.substrings import Substrings
from ncdcli.compressors.phrase.scheme import normalised

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("seed", range(5))
def test_every_split_is_the_best_of_all_substrings(seed):
    rng = random.Random(seed)
    texts = [bytes(rng.choices(b"abc", k=rng.randrange(14))) for _ in range(60)]
    labels = np.array([rng.randrange(3) for _ in texts], np.int32)
    everything = {t[i:j] for t in texts for j in range(len(t) + 1) for i in range(j)}

    def entropy(rows):
        counts = np.bincount(labels[rows])
        return -sum(n * math.log(n / len(rows)) for n in counts if n)

    def gain(rows, substring):
        holds = np.array([substring in texts[row] for row in rows])
        if min(holds.sum(), (~holds).sum()) < 2:
            return 0
        return entropy(rows) - entropy(rows[holds]) - entropy(rows[~holds])

    found = Substrings.find(normalised(texts, False), 2, INLINE)
    nodes, members = grow(
        found.postings, np.arange(len(found)), labels, 3, GrowthLimits(2, 99, 1e-6)
    )
    assert len(nodes) > 9
    for node in nodes:
        rows = members[node[START] : node[STOP]]
        chosen = gain(rows, found[node[SPLIT]]) if node[SPLIT] >= 0 else 0
        assert chosen == pytest.approx(max(gain(rows, s) for s in everything), abs=1e-6)


def test_a_tree_prints_as_rules_and_explains_its_path(ncd, write):
    rows = [f"{word} {filler}" for filler in corpus(30)[0] for word in ("ZZ", "QQ")]
    train = write("t.tsv", tsv(rows, ["yes", "no"] * 30))
    test, *rest = ncd("train", "--train", train, "-m", "tree", "--rules").out.splitlines()
    assert re.fullmatch(r'if has " ?(q+|z+) ?":', test)
    assert [line.split()[0] for line in rest] in (["no", "else:", "yes"], ["yes", "else:", "no"])
    path = ncd("classify", "--train", train, "-m", "tree", "--explain", input="zz\nqq\n").column(3)
    assert sorted(path) == [test[3:-1], "lacks" + test[6:-1]]


def test_the_forest_kernel_follows_the_same_paths_as_a_plain_search():
    forest = ncdcli.train(*corpus(200), method="forest", trees=7).predictor.model
    for text in corpus(20, seed=1)[0]:
        for node, leaf in zip(
            forest.roots, forest._leaves_and_passes([text.encode()])[0][0], strict=True
        ):
            while forest.nodes[node, 0] >= 0:
                test, child = forest.nodes[node]
                node = child + (forest.tests[test] not in f" {text} ".encode())
            assert node == leaf
