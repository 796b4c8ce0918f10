"""Each threshold that changes how a classifier is fitted, from both sides."""

import numpy as np
import pytest
from support import corpus

import ncdcli
from ncdcli.classifiers import held_out
from ncdcli.classifiers.margins import Hyperparameters


@pytest.mark.parametrize(("classes", "terms", "k"), [(256, 6, 20), (257, 5, 40)])
def test_more_neighbours_replace_the_margins_past_256_classes(classes, terms, k):
    classifier = ncdcli.train(*corpus(5 * classes, classes=classes, signal=0.8))
    model = classifier.predictor.model
    assert (len(model.weights), model.vote.k) == (terms, k)
    fresh = corpus(classes, seed=1, classes=classes, signal=0.8)
    assert ncdcli.evaluate(classifier, *fresh).accuracy > 0.97


def test_a_phrase_of_one_row_has_a_margin_only_under_2000_rows():
    assert [Hyperparameters.usual(rows, 2).least_rows for rows in (1999, 2000)] == [1, 2]


@pytest.mark.parametrize(("rows", "leaf"), [(199, 1), (200, 2)])
def test_a_leaf_has_two_rows_from_200_on(rows, leaf):
    texts, labels = corpus(rows, signal=0)
    model = ncdcli.train(texts, labels, method="forest", trees=5).predictor.model
    assert model.sizes.min() == leaf


@pytest.mark.parametrize(
    ("rows", "sizes"), [(1500, [300] * 5), (3750, [750] * 2), (3760, [752]), (9000, [1500])]
)
def test_at_most_1500_rows_are_held_out(rows, sizes):
    folds = held_out.folds(np.arange(rows) % 2, np.arange(rows), 1500, np.random.default_rng(0))
    assert list(map(len, folds)) == sizes
    assert len(np.unique(np.concatenate(folds))) == sum(sizes)


def test_the_only_row_of_a_class_is_never_held_out():
    folds = held_out.folds(np.array([0, 1, 1, 2]), np.arange(4), 1500, np.random.default_rng(0))
    assert sorted(fold.tolist() for fold in folds) == [[1], [2]]
