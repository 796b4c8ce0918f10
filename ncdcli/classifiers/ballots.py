"""Counting the votes of neighbours. No rule here can see a query's true label."""

import numpy as np

from ncdcli.arrays import Array
from ncdcli.settings import Settings

_MOST_K = 20  # best on held-out rows of the benchmark sets, with gzip


def k_for(settings: Settings, rows: int) -> int:
    """By default a quarter of the root of the number of rows, up to a limit."""
    usual = min(max(round(rows**0.5 / 4), 1), _MOST_K, settings.shortlist or rows)
    return min(settings.k or usual, rows)


def shares(labels: Array, weights: Array, classes: int) -> Array:
    """Each class's share of the weight, given the label and weight of each query's neighbours."""
    cells = np.arange(len(labels))[:, None] * classes + labels
    sums = np.bincount(cells.ravel(), weights.ravel(), len(labels) * classes).reshape(-1, classes)
    return sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-300)


def first_ranks(labels: Array, classes: int) -> Array:
    """The rank of each class's nearest member, or the number of neighbours if it has none."""
    ranks = np.full((len(labels), classes), labels.shape[1])
    for rank in reversed(range(labels.shape[1])):
        ranks[np.arange(len(labels)), labels[:, rank]] = rank
    return ranks


def closeness(distances: Array, exact: Array, power: int) -> Array:
    """Each neighbour's similarity against the nearest's, to a power.

    Where some neighbours are `exact` matches, only they count.
    """
    similarity = np.maximum(1 - distances, 0)
    weights = (similarity / np.maximum(similarity[:, :1], 1e-300)) ** power
    return np.where(exact.any(axis=1, keepdims=True), exact, weights)


def counted(labels: Array, weights: Array, classes: int) -> Array:
    """Scores from a plain count of votes. A tie goes to the label with the nearest member."""
    votes = shares(labels, weights, classes).round(9)
    return np.log(votes + 0.1 / classes) - 1e-10 * first_ranks(labels, classes) / labels.shape[1]
