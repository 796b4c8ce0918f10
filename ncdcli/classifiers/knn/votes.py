"""Counting the votes of neighbours. No rule here can see a query's true label.

`labels` and `weights` are (queries, neighbours), nearest first.
"""

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.settings import Settings

MAX_K = 20  # tuned with gzip: see `scripts/tune.py`
SMOOTHING = 0.1  # of one whole vote, which all classes share so that each has a finite score
_TINY = 1e-300  # to divide by, in place of zero
_TIE_DECIMALS = 9  # shares that agree so far are tied, whatever order they were summed in


def k_for(settings: Settings, references: int) -> int:
    """By default a quarter of the root of the number of references, up to a limit."""
    usual = min(max(round(references**0.5 / 4), 1), MAX_K, settings.shortlist or references)
    return min(settings.k or usual, references)


def shares(labels: Array, weights: Array, classes: int) -> Array:
    """For each query, each class's share of the weight."""
    cells = np.arange(len(labels))[:, None] * classes + labels
    sums = np.bincount(cells.ravel(), weights.ravel(), len(labels) * classes).reshape(-1, classes)
    return sums / np.maximum(sums.sum(axis=1, keepdims=True), _TINY)


def closeness(distances: Array, is_exact: Array, power: float) -> Array:
    """Each neighbour's similarity against the nearest's, to a power.

    Where some neighbours are exact matches, only they count.
    """
    similarity = np.maximum(1 - distances, 0)
    weights = (similarity / np.maximum(similarity[:, :1], _TINY)) ** power
    return np.where(is_exact.any(axis=1, keepdims=True), is_exact, weights)


def _first_ranks(labels: Array, classes: int) -> Array:
    """The rank of each class's nearest member, or the number of neighbours if it has none."""
    queries, k = labels.shape
    ranks = np.full((queries, classes), k)
    for rank in reversed(range(k)):
        ranks[np.arange(queries), labels[:, rank]] = rank
    return ranks


def log_shares(labels: Array, weights: Array, classes: int, smoothing: float) -> Array:
    """Scores from a plain count of votes. A tie goes to the label with the nearest member."""
    votes = shares(labels, weights, classes).round(_TIE_DECIMALS)
    tie_breaks = 10.0 ** -(_TIE_DECIMALS + 1) * _first_ranks(labels, classes) / labels.shape[1]
    return np.log(votes + smoothing / classes) - tie_breaks
