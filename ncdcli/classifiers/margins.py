"""A linear large-margin model over phrases, all classes trained together.

Each class has a one-against-the-rest support vector machine with squared hinge loss. A row is its
phrases, weighted by rarity, at unit length. Training is dual coordinate descent (Hsieh et al.,
2008); one visit to a row updates every class, so the row's weights are fetched only once.
"""

from dataclasses import dataclass

import numpy as np

from ncdcli.arrays import Array, Ragged
from ncdcli.compressors.phrase import Index
from ncdcli.jit import helper, kernel, u64

_PASSES = 4
_SOFTNESS = 0.5  # 1 / 2C
_BIAS = 0.1  # the square of a constant feature
_MOST_WEIGHTS = 1 << 27  # half a gigabyte; the rarest phrases go first


@helper
def _margins(phrases: Array, slots: Array, values: Array, weights: Array, out: Array) -> float:
    """Fill `out` for one row, and return the scale that gives the row unit length."""
    squares = 1e-9
    for label in range(len(out)):
        out[label] = 0
    for phrase in phrases:
        slot = slots[phrase]
        if slot >= 0:
            value, row = values[u64(slot)], weights[u64(slot)]
            squares += value * value
            for label in range(len(out)):
                out[u64(label)] += value * row[u64(label)]
    for label in range(len(out)):
        out[label] = out[label] / squares**0.5 + weights[-1, label]
    return 1 / squares**0.5


@kernel
def _score(rows: Ragged, slots: Array, values: Array, weights: Array, out: Array) -> None:
    ends, ids = rows
    for row in range(len(out)):
        _margins(ids[ends[row] : ends[row + 1]], slots, values, weights, out[row])


@kernel
def _descend(
    rows: Ragged,
    labels: Array,
    order: Array,
    features: tuple[Array, Array],
    weights: Array,
    duals: Array,
    steps: Array,
) -> None:
    (ends, ids), (slots, values) = rows, features
    for row in order:
        phrases = ids[ends[row] : ends[row + 1]]
        scale, moved = _margins(phrases, slots, values, weights, steps), False
        for label in range(len(steps)):
            sign, dual = 1.0 if label == labels[row] else -1.0, duals[row, label]
            slope = sign * steps[label] - 1 + _SOFTNESS * dual
            duals[row, label] = max(dual - slope / (1 + _BIAS + _SOFTNESS), 0.0)
            step = sign * (duals[row, label] - dual)
            weights[-1, label] += step * _BIAS
            steps[label] = step * scale
            moved |= step != 0
        for phrase in phrases[: len(phrases) * moved]:
            slot = slots[phrase]
            if slot >= 0:
                value, target = values[u64(slot)], weights[u64(slot)]
                for label in range(len(steps)):
                    target[u64(label)] += value * steps[u64(label)]


@dataclass
class Margins:
    slots: Array  # for each phrase, and last for an unknown one: its row of `weights`, or -1
    values: Array  # the rarity of each row's phrase
    weights: Array  # float32, a column for each class; the last row is the bias

    @classmethod
    def train(cls, index: Index, classes: int, seed: int, labels: Array) -> "Margins":
        """The model of the rows whose label is not -1."""
        holders = np.diff(index.posting_ends)
        kept = np.argsort(-holders.clip(0, 30_000).astype(np.int16), kind="stable")
        least = 2 if len(labels) > 50 * classes else 1  # with few rows every phrase is needed
        kept = kept[: min((holders >= least).sum(), _MOST_WEIGHTS // classes)]
        slots = np.full(len(holders) + 1, -1, np.int32)
        slots[kept] = np.arange(len(kept))
        model = cls(slots, index.rarities()[kept], np.zeros((len(kept) + 1, classes), np.float32))
        duals, steps = np.zeros((len(labels), classes), np.float32), np.empty(classes, np.float32)
        rng, features = np.random.default_rng(seed), (slots, model.values)
        for _ in range(_PASSES):
            order = rng.permutation(np.flatnonzero(labels >= 0))
            for part in np.array_split(order, len(order) // 10_000 + 1):  # keeps each call short
                _descend(index.rows.rows, labels, part, features, model.weights, duals, steps)
        return model

    def score(self, rows: Ragged) -> Array:
        out = np.empty((len(rows[0]) - 1, self.weights.shape[1]), np.float32)
        _score(rows, self.slots, self.values, self.weights, out)
        return out

    def lead(self, ids: Array, label: int) -> Array:
        """For each of some phrases, what it adds to a label's margin beyond the mean."""
        slots = self.slots[ids]
        rows = self.weights[slots]
        return (rows[:, label] - rows.mean(axis=1)) * np.append(self.values, 0)[slots]
