"""Confidence where there is little to fit it on."""

import random

import numpy as np
import pytest
from support import QUERIES, TRAIN, corpus, words

import ncdcli

TEST = corpus(300, seed=9, signal=0.15)


def confidence_and_accuracy(classifier, test=TEST):
    result = ncdcli.evaluate(classifier, *test)
    return np.array([answer.confidence for answer in result.predictions]), result.accuracy


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "ppm"}, {"compressor": "gzip"}, {"unlabelled": corpus(300, 8, signal=0.15)[0]}],
    ids=["default", "ppm", "gzip", "unlabelled"],
)
def test_one_row_a_class_is_never_sure(options):
    classifier = ncdcli.train(*corpus(4, signal=0.15), **options)
    confidences, accuracy = confidence_and_accuracy(classifier)
    assert confidences.max() < 0.9 and confidences.mean() < accuracy + 0.3


def test_passages_of_one_text_a_class_prove_little():
    """The passages that are held out are easy to place, since the rest of their text trains."""
    texts, labels = corpus(4, signal=0.6, length=400)
    queries = corpus(100, seed=1, signal=0.6, length=100)[0]
    answers = ncdcli.train(texts, labels).predict(queries)
    assert max(answer.confidence for answer in answers) < 0.9


def test_a_copy_of_the_only_row_is_still_trusted():
    texts, labels = corpus(2, classes=2)
    assert all(answer.confidence > 0.8 for answer in ncdcli.train(texts, labels).predict(texts))


def test_a_small_clean_set_is_confident_but_not_certain(ncd):
    confidences = ncd("classify", "--train", TRAIN, QUERIES).column(1)
    assert all(0.95 < float(confidence) < 0.999 for confidence in confidences)


def test_what_is_in_doubt_goes_only_to_the_classes_that_may_win():
    classifier = ncdcli.train(*corpus(8))
    [answer] = classifier.predict(corpus(1, seed=1)[0], top=2, only=["c0", "c1"])
    assert sum(confidence for _, confidence in answer.top) == pytest.approx(1, abs=1e-3)


def test_bow_is_honest_when_every_text_has_words_of_its_own():
    rng = random.Random(0)

    def with_own_words(texts, labels):
        return [" ".join([text, *words(rng, 14)]) for text in texts], labels

    classifier = ncdcli.train(*with_own_words(*corpus(400, signal=0.15)), method="bow")
    confidences, accuracy = confidence_and_accuracy(classifier, with_own_words(*TEST))
    assert confidences.mean() == pytest.approx(accuracy, abs=0.05)
