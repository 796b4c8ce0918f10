"""A linear large-margin model over phrases, all classes trained together.

Each class has a one-against-the-rest support vector machine with squared hinge loss. A row is its
phrases, weighted by rarity, at unit length. Training is dual coordinate descent (Hsieh et al.,
2008); one visit to a row updates every class, so the row's weights are fetched only once.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.training import SMALL_CLASS_ROWS
from ncdcli.compressors.phrase.index import Index
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, kernel, u64
from ncdcli.core.stored import ANY, Fields, Stored

# Tuned: see `scripts/tune.py`.
PASSES = 4  # over the rows; stopping early regularises too
SOFTNESS = 0.5  # 1 / 2C
BIAS = 0.1  # the square of a constant feature

_MOST_WEIGHTS = 1 << 27  # half a gigabyte; the rarest phrases go first
_MOST_SORTED_FREQUENCY = 30_000  # it fits an int16, which numpy sorts by radix
_ROWS_A_CALL = 10_000  # so that Ctrl-C never waits long


class _Arrays(NamedTuple):
    features: Array  # int32 (phrases + 1): each phrase's feature, or -1
    values: Array  # float32 (features): the rarity of its phrase
    weights: Array  # float32 (features + 1, classes); the last row is the bias


@helper
def _fill_margins(phrases: Array, model: _Arrays, margins: Array) -> float:
    """Of one row, for each class. Returns the scale that gives the row unit length."""
    squares = 1e-9
    for label in range(len(margins)):
        margins[label] = 0
    for phrase in phrases:
        feature = model.features[phrase]
        if feature >= 0:
            value = model.values[u64(feature)]
            weights = model.weights[u64(feature)]
            squares += value * value
            for label in range(len(margins)):
                margins[u64(label)] += value * weights[u64(label)]
    for label in range(len(margins)):
        margins[label] = margins[label] / squares**0.5 + model.weights[-1, label]
    return 1 / squares**0.5


@kernel
def _score(rows: Ragged, model: _Arrays, margins: Array) -> None:
    """rows: int32 ids of phrases; margins: float32 (rows, classes)."""
    for row in range(len(margins)):
        _fill_margins(rows.values[rows.offsets[row] : rows.offsets[row + 1]], model, margins[row])


@kernel
def _descend(
    rows: Ragged,
    labels: Array,
    order: Array,
    softness: float,
    bias: float,
    model: _Arrays,
    duals: Array,
    steps: Array,
) -> None:
    """Visit the rows that `order` lists, and update the weights and the duals.

    duals: float32 (rows, classes)
    steps: float32 (classes), scratch that holds a row's margins and then its steps
    """
    for row in order:
        phrases = rows.values[rows.offsets[row] : rows.offsets[row + 1]]
        scale = _fill_margins(phrases, model, steps)
        has_moved = False
        for label in range(len(steps)):
            sign = 1.0 if label == labels[row] else -1.0
            dual = duals[row, label]
            gradient = sign * steps[label] - 1 + softness * dual
            duals[row, label] = max(dual - gradient / (1 + bias + softness), 0.0)
            step = sign * (duals[row, label] - dual)
            model.weights[-1, label] += step * bias
            steps[label] = step * scale
            has_moved |= step != 0
        if has_moved:
            for phrase in phrases:
                feature = model.features[phrase]
                if feature >= 0:
                    value = model.values[u64(feature)]
                    weights = model.weights[u64(feature)]
                    for label in range(len(steps)):
                        weights[u64(label)] += value * steps[u64(label)]


def _untrained(index: Index, classes: int) -> _Arrays:
    """A feature for each of the commonest phrases."""
    frequencies = index.frequencies
    sort_keys = -frequencies.clip(0, _MOST_SORTED_FREQUENCY).astype(np.int16)
    needs_every_phrase = index.rows.row_count <= SMALL_CLASS_ROWS * classes
    useful = (frequencies >= (1 if needs_every_phrase else 2)).sum()
    kept = np.argsort(sort_keys, kind="stable")[: min(useful, _MOST_WEIGHTS // classes)]
    features = np.full(len(frequencies) + 1, -1, np.int32)
    features[kept] = np.arange(len(kept))
    return _Arrays(features, index.rarities()[kept], np.zeros((len(kept) + 1, classes), np.float32))


@dataclass
class Margins:
    arrays: _Arrays

    @classmethod
    def train(cls, index: Index, classes: int, seed: int, labelling: Array) -> "Margins":
        arrays = _untrained(index, classes)
        duals = np.zeros((len(labelling), classes), np.float32)
        steps = np.empty(classes, np.float32)
        rng = np.random.default_rng(seed)
        for _ in range(PASSES):
            order = rng.permutation(np.flatnonzero(labelling >= 0))
            for part in np.array_split(order, len(order) // _ROWS_A_CALL + 1):
                _descend(index.rows, labelling, part, SOFTNESS, BIAS, arrays, duals, steps)
        return cls(arrays)

    def score(self, rows: Ragged) -> Array:
        margins = np.empty((rows.row_count, self.arrays.weights.shape[1]), np.float32)
        _score(rows, self.arrays, margins)
        return margins

    def lead(self, phrases: Array, label: int) -> Array:
        """For each of some phrases, what it adds to a label's margin beyond the mean."""
        features = self.arrays.features[phrases]
        weights = self.arrays.weights[features]
        values = np.append(self.arrays.values, 0)[features]
        return (weights[:, label] - weights.mean(axis=1)) * values

    def store(self) -> Fields:
        features, values, weights = self.arrays
        return {"features": features, "values": values, "weights": weights}

    @classmethod
    def restore(cls, stored: Stored, phrases: int, classes: int) -> "Margins":
        values = stored.finite("values", np.float32, ANY)
        features = stored.bounded("features", np.int32, phrases + 1, least=-1, below=len(values))
        weights = stored.finite("weights", np.float32, len(values) + 1, classes)
        return cls(_Arrays(features, values, weights))
