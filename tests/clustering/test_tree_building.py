"""Linkage, cuts and neighbour joining, against libraries and known trees."""

import io

import numpy as np
import pytest
from Bio import Phylo
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, silhouette_score

import ncdcli
from ncdcli.clustering import cuts, trees
from ncdcli.writers.trees import drawing


def matrix_of(values, names):
    return ncdcli.Matrix(values, names, names, True, "gzip", "ncd")


def test_cuts_and_silhouettes_match_the_libraries():
    flat = pdist(np.random.default_rng(0).random((40, 3)))
    tree = trees.linkage(squareform(flat), "average")
    for k in (2, 7, 30):
        expected = hierarchy.cut_tree(hierarchy.linkage(flat, "average"), k).ravel()
        assert adjusted_rand_score(expected, tree.cut(k)) == 1
        score = silhouette_score(squareform(flat), expected, metric="precomputed")
        assert cuts.silhouette(squareform(flat), expected) == pytest.approx(score)


@pytest.mark.parametrize("seed", range(4))
def test_neighbour_joining_recovers_an_additive_tree(seed):
    rng = np.random.default_rng(seed)
    ultrametric = squareform(hierarchy.cophenet(hierarchy.linkage(rng.random((12, 2)))))
    stems = rng.random(12)
    additive = (ultrametric + stems + stems[:, None]) * (1 - np.eye(12))
    names = list("abcdefghijkl")
    tree = Phylo.read(
        io.StringIO(ncdcli.newick(ncdcli.build_tree(matrix_of(additive, names), linkage="nj"))),
        "newick",
    )
    paths = [[tree.distance(x, y) for y in names] for x in names]
    assert paths == pytest.approx(additive, abs=1e-4)
    assert max(map(tree.distance, names)) == pytest.approx(additive.max() / 2, abs=1e-4)


def test_a_deep_tree_needs_no_recursion():
    chain = np.maximum.outer(*[np.arange(1500.0)] * 2) * (1 - np.eye(1500))
    result = ncdcli.build_tree(matrix_of(chain, list(map(str, range(1500)))), linkage="single")
    assert ncdcli.newick(result).count("(") == 1499
    assert len(list(drawing(result.tree))) == 1500
