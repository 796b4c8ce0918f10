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


def splits(tree, count):
    """Those among the first `count` leaves, each as the side without leaf 0."""
    sides = [{leaf} for leaf in range(tree.leaves)]
    for left, right in tree.children:
        sides.append(sides[left] | sides[right])
    own = set(range(count))
    sides = [frozenset(own - side if 0 in side else own & side) for side in sides]
    return {side for side in sides if 1 < len(side) < count - 1}


def beside_others(strains, gap, noise):
    """The rates of some strains, and of three items that are about `gap` from everything."""
    count = len(strains)
    rates = (
        gap + squareform(np.random.default_rng(0).random((count + 3) * (count + 2) // 2)) * noise
    )
    rates[:count, :count] = strains
    np.fill_diagonal(rates, 0)
    return rates


@pytest.mark.parametrize(
    ("width", "gap", "is_apart"),
    [(0.002, 0.101, True), (0.002, 0.099, False), (0.06, 0.121, True), (0.06, 0.119, False)],
)
def test_a_species_keeps_its_tree_beside_others(width, gap, is_apart):
    strains = squareform(pdist(np.random.default_rng(1).random((12, 6))))
    strains *= width / strains.max()
    rates = beside_others(strains, gap, noise=0.05)
    rates[0, 12] = rates[12, 0] = gap
    rewritten = trees.with_species_apart(rates)
    assert np.array_equal(rewritten, rates) != is_apart
    if is_apart:
        alone = splits(trees.neighbour_joining(strains), 12)
        assert splits(trees.neighbour_joining(rewritten), 12) == alone
        assert splits(trees.neighbour_joining(rates), 12) != alone


@pytest.mark.parametrize(("gap", "is_used"), [(0.22, True), (0.25, False)])
def test_only_a_near_species_says_where_the_root_is(gap, is_used):
    strains = np.array([[0, 2, 4, 4], [2, 0, 4, 4], [4, 4, 0, 2], [4, 4, 2, 0]]) / 100
    rates = beside_others(strains, gap, noise=0)
    rates[:4, 4:] += np.array([[0.005], [0.015], [0.035], [0.035]])  # halfway up the first branch
    rates[4:, :4] = rates[:4, 4:].T
    from_outside = trees.with_species_apart(rates)[:4, 4]
    assert from_outside == pytest.approx(rates[:4, 4] if is_used else rates[:4, 4].mean())
