"""Rules that never read a text, which any method must beat."""

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.evaluation.splits import Dataset, Split

_VOTERS_EACH_SIDE = 10  # 20 in all, as many as vote under a compressor


def majority(dataset: Dataset, split: Split) -> Array:
    """The commonest label of all training rows. Without a fold it would be one that that lacks."""
    return np.full(len(split.test), np.bincount(dataset.labels[dataset.train_rows]).argmax())


def length(dataset: Dataset, split: Split) -> Array:
    """The commonest label among the rows that are nearest in length."""
    lengths = np.array(list(map(len, dataset.records.items)))
    train = np.random.default_rng(dataset.seed).permutation(split.train)  # so that ties are fair
    train = train[np.argsort(lengths[train], kind="stable")]
    places = np.searchsorted(lengths[train], lengths[split.test])
    voters = (train[max(at - _VOTERS_EACH_SIDE, 0) : at + _VOTERS_EACH_SIDE] for at in places)
    return np.array([np.bincount(dataset.labels[rows]).argmax() for rows in voters])


BASELINES = {"majority": majority, "length": length}
