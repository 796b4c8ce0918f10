"""Weights and confidence are learnt from rows whose labels the model has not seen.

Half or all of the labels here are drawn at random, so any model is often wrong on fresh rows. One
that has seen a held-out row's label is nearly always right about that row, and so learns to be
sure. A leak therefore shows as confidence on fresh rows that is far above their accuracy.
"""

import random

import numpy as np
import pytest
from support import corpus, lines, words

import ncdcli
from ncdcli.classifiers import METHODS

CLASSES = 4
NAMES = [f"c{number}" for number in range(CLASSES)]  # as `corpus` names them
NOISE = 0.5  # the share of labels drawn at random, which holds accuracy to 0.625 at best
TRAINING_ROWS = 1000  # enough for calibration to leave its defaults
FRESH_ROWS = 2000  # so that accuracy is known to about 0.01
CHAPTERS = 10  # in a file, which is held out in as many stretches
CHAPTER_LINES = 20  # so that a line has many neighbours in its own chapter

# Of mean confidence over accuracy. Across five seeds it was -0.18 to 0.06, since such labels make
# some methods too modest. The slightest leaks that were tried gave 0.1, and most gave 0.3 or more.
MAX_EXCESS = 0.07
MIN_EXCESS = -0.25  # so that a confidence of nothing does not pass


def noisy_corpus(rows, seed, noise=NOISE):
    """The texts differ enough for a model to learn each one by heart."""
    rng = random.Random(seed)
    texts, labels = corpus(rows, seed, classes=CLASSES)
    return texts, [rng.choice(NAMES) if rng.random() < noise else label for label in labels]


def check_confidence(classifier, queries, true_labels):
    """`true_labels` has a list of the right answers for each query."""
    answers = classifier.predict(queries, top=1)
    guesses, confidences = zip(*(answer.top[0] for answer in answers), strict=True)
    pairs = zip(guesses, true_labels, strict=True)
    accuracy = np.mean([guess in labels for guess, labels in pairs])
    confidence = np.mean(confidences)
    assert MIN_EXCESS < confidence - accuracy < MAX_EXCESS


def check_on_fresh_rows(classifier, noise=NOISE):
    queries, labels = noisy_corpus(FRESH_ROWS, seed=1, noise=noise)
    check_confidence(classifier, queries, [[label] for label in labels])


@pytest.mark.parametrize("noise", [NOISE, 1], ids=["half", "all"])
@pytest.mark.parametrize("method", METHODS)
def test_no_method_is_sure_of_noise(method, noise):
    texts, labels = noisy_corpus(TRAINING_ROWS, seed=0, noise=noise)
    check_on_fresh_rows(ncdcli.train(texts, labels, method=method, jobs=1), noise)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"vote": "majority", "k": 3}, id="majority"),
        pytest.param({"balanced": True}, id="balanced"),
        pytest.param({"compressor": "gzip", "shortlist": 20, "k": 3}, id="gzip"),
    ],
)
def test_no_kind_of_vote_is_sure_of_noise(options):
    check_on_fresh_rows(ncdcli.train(*noisy_corpus(TRAINING_ROWS, seed=0), **options, jobs=1))


@pytest.mark.parametrize("noise", [NOISE, 1], ids=["half", "all"])
def test_unlabelled_text_does_not_pass_on_held_out_labels(noise):
    """The pool has a near copy of each row, which would hand that row its own label back."""
    texts, labels = noisy_corpus(TRAINING_ROWS, seed=0, noise=noise)
    pool = [text.rpartition(" ")[0] for text in texts]
    check_on_fresh_rows(ncdcli.train(texts, labels, unlabelled=pool, jobs=1), noise)


def with_two_labels(rows, seed):
    """Each row's second label is drawn at random."""
    rng = random.Random(seed)
    texts, labels = noisy_corpus(rows, seed)
    return texts, [[label, f"tag{rng.randrange(CLASSES)}"] for label in labels]


def test_several_labels_are_held_out_together():
    classifier = ncdcli.train(*with_two_labels(TRAINING_ROWS, seed=0), jobs=1)
    check_confidence(classifier, *with_two_labels(FRESH_ROWS, seed=1))


def noisy_table(rows, seed):
    """The first column gives the label before noise, and the others tell the rows apart."""
    rng = random.Random(seed)
    _, labels = noisy_corpus(rows, seed)
    return [[f"kind{row % CLASSES}", rng.random(), rng.random()] for row in range(rows)], labels


def test_a_row_of_a_table_is_not_its_own_neighbour():
    classifier = ncdcli.train(*noisy_table(TRAINING_ROWS, seed=0), metric="heom", k=3, jobs=1)
    queries, labels = noisy_table(FRESH_ROWS, seed=1)
    check_confidence(classifier, queries, [[label] for label in labels])


def chapters(count, rng, length=CHAPTER_LINES):
    """Runs of lines. Each run favours a few of the same words, and nothing tells of its class."""
    common = words(random.Random(99), 100)
    vocabularies = [rng.sample(common, 15) for _ in range(count)]
    return [
        " ".join(rng.choices(vocabulary, k=rng.randint(5, 15)))
        for vocabulary in vocabularies
        for _ in range(length)
    ]


def check_on_fresh_chapters(classifier, rng):
    queries = chapters(FRESH_ROWS // CHAPTER_LINES, rng)
    check_confidence(classifier, queries, [[rng.choice(NAMES)] for _ in queries])


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({}, id="phrase"),
        pytest.param({"method": "ppm"}, id="ppm"),
        pytest.param({"compressor": "gzip", "shortlist": 20}, id="gzip"),
    ],
)
def test_a_passage_is_held_out_with_those_beside_it(options):
    rng = random.Random(0)
    files = [lines(chapters(CHAPTERS, rng)).encode() for _ in NAMES]
    check_on_fresh_chapters(ncdcli.train(files, NAMES, **options, jobs=1), rng)


def test_a_file_is_held_out_whole_when_only_some_of_its_lines_are_asked():
    """With 16,000 lines, a fold has more than calibration asks about."""
    rng = random.Random(0)
    labels = NAMES * 40
    files = [lines(chapters(1, rng, length=100)).encode() for _ in labels]
    check_on_fresh_chapters(ncdcli.train(files, labels, jobs=1), rng)
