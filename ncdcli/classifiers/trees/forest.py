"""`forest`: the mean of many trees, each grown on some of the rows and some of the substrings."""

import numpy as np

from ncdcli.classifiers.base import Fitted, Scores
from ncdcli.classifiers.training import Training
from ncdcli.classifiers.trees.grower import Grower, TreeSpec
from ncdcli.classifiers.trees.model import restore

__all__ = ["fit", "restore"]

# Tuned: see `scripts/tune.py`.
TREES = 100
SUBSTRING_SHARE = 0.04  # for each tree; most substrings have many near-synonyms
MIN_SUBSTRINGS = 2000  # for each tree, or half of them if that is fewer

_MIN_GAIN = 1e-6  # any split at all: the mean over trees removes those that fit by chance
_SCORED_ROWS = 400  # of each fold, which is enough to calibrate


def fit(training: Training) -> Fitted:
    trees = training.settings.trees or TREES
    grower = Grower(training)
    substrings = len(grower.substrings)
    seen = max(round(SUBSTRING_SHARE * substrings), min(MIN_SUBSTRINGS, (substrings + 1) // 2))

    # Each tree leaves out two neighbouring folds, much as a bootstrap sample leaves out a third.
    folds = training.folds(len(training.items))[:trees]
    labellings = [training.without(np.r_[fold, folds[at - 1]]) for at, fold in enumerate(folds)]
    labellings = labellings or [training.labels]
    specs = [TreeSpec(labellings[at % len(labellings)], _MIN_GAIN, seen, at) for at in range(trees)]
    model = grower.forest(specs)

    samples = [fold[:: len(fold) // _SCORED_ROWS + 1] for fold in folds]
    scores: list[Scores] = []
    for at, sample in enumerate(samples):
        never_saw_it = (np.arange(trees) - at) % len(folds) < 2
        scores += grower.score_fold(model, never_saw_it, sample)
    return Fitted(model, samples, scores)
