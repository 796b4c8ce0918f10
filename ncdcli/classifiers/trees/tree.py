"""`tree`: one decision tree, which people can read."""

import math

from ncdcli.classifiers.base import Fitted, Scores
from ncdcli.classifiers.training import Training
from ncdcli.classifiers.trees.grower import Grower, TreeSpec
from ncdcli.classifiers.trees.model import restore

__all__ = ["fit", "restore"]

# Among so many substrings some always fit by chance, so a split must save more than naming it
# costs: this, times the logarithm of the number of rows. Tuned: see `scripts/tune.py`.
SPLIT_COST = 0.8


def fit(training: Training) -> Fitted:
    folds = training.folds()
    grower = Grower(training)
    min_gain = SPLIT_COST * math.log(len(training.items))
    whole, *others = (TreeSpec(labelling, min_gain) for labelling in training.labellings(folds))
    scores: list[Scores] = []
    if folds:
        without_each_fold = grower.forest(others)
        for number, fold in enumerate(folds):
            scores += grower.score_fold(without_each_fold, [number], fold)
    return Fitted(grower.forest([whole]), folds, scores)
