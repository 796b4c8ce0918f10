"""A linear large-margin model over phrases, all classes trained together.

Each class has a one-against-the-rest support vector machine with squared hinge loss. A row is its
phrases, each with a value, at unit length. Training is dual coordinate descent (Hsieh et al.,
2008); one visit to a row updates every class, so the row's weights are fetched only once. The rows
are visited in steps of a fixed stride, so training can be repeated exactly from its constants.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.jit import add_scaled, helper, kernel, prefetch, u64
from ncdcli.core.stored import ANY, Fields, Stored

# Tuned: see `scripts/tune.py`.
PASSES = 3  # over the rows; stopping early regularises too
SOFTNESS = 0.5  # 1 / 2C
BIAS = 0.1  # the square of a constant feature
MANY_ROWS = 2000  # from here on, a phrase of only one row adds time and memory but no accuracy

_MAX_WEIGHTS = 1 << 27  # half a gigabyte; the rarest phrases go first
_GOLDEN_SHARE = 0.618034  # of the rows, as a stride, which keeps neighbours in the file far apart
_MAX_SORTED_FREQUENCY = 30_000  # it fits an int16, which numpy sorts by radix
_FEW_STEPS = 8  # if under one class in this many moves, a list of them beats a vector
_ROWS_A_CALL = 10_000  # so that Ctrl-C never waits long
_AVERAGED_PARTS = 8  # of the last pass; enough to even out the swings
_AHEAD = 24  # features, whose weights are fetched before they are needed
_NO_AMOUNTS = np.empty(0, np.float32)


class Indexed(Protocol):
    """What training needs of an index."""

    @property
    def rows(self) -> Ragged: ...

    @property
    def frequencies(self) -> Array: ...


class Hyperparameters(NamedTuple):
    """All that training depends on, beside the rows. Models store it under these names."""

    passes: int
    softness: float
    bias: float
    least_rows: int  # that hold a phrase which is a feature
    most_features: int

    @classmethod
    def usual(cls, rows: int, classes: int, passes: int | None = None) -> "Hyperparameters":
        min_rows = 2 if rows >= MANY_ROWS else 1
        return cls(passes or PASSES, SOFTNESS, BIAS, min_rows, _MAX_WEIGHTS // classes)

    @classmethod
    def restore(cls, stored: Stored, classes: int) -> "Hyperparameters":
        return cls(
            passes=stored.integer("passes", 1, 20),
            softness=float(stored.positive("softness", 100)),
            bias=float(stored.positive("bias", 100)),
            least_rows=stored.integer("least_rows", 1, 100),
            most_features=stored.integer("most_features", 0, _MAX_WEIGHTS // classes),
        )


def one_each(labelling: Array) -> Ragged:
    """A labelling as a list of labels for each row, with none for one that is left out."""
    return Ragged(offsets_of(labelling >= 0), labelling[labelling >= 0].astype(np.int32))


class _Arrays(NamedTuple):
    features: Array  # int32 (phrases + 1): each phrase's feature, or -1
    values: Array  # float32 (features): that of its phrase
    weights: Array  # float32 (features + 1, classes); the last row is the bias


class _Room(NamedTuple):
    """The features of one row, and their values in it."""

    features: Array  # int32, as long as the longest row
    values: Array  # float32, as long


@helper
def _fetch(model: _Arrays, feature: int) -> None:
    classes = model.weights.shape[1]
    prefetch(model.values, feature)
    prefetch(model.weights, feature * classes)
    prefetch(model.weights, feature * classes + classes - 1)


@helper
def _list_features(rows: Ragged, amounts: Array, row: int, model: _Arrays, room: _Room) -> int:
    """Put a row's features in `room`, start to fetch their weights, and return their number."""
    count = 0
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        feature = model.features[rows.values[u64(entry)]]
        room.features[u64(count)] = feature  # and kept only if it is one
        room.values[u64(count)] = amounts[u64(entry)] if len(amounts) else np.float32(1)
        count += feature >= 0
    for at in range(min(count, _AHEAD)):
        _fetch(model, room.features[u64(at)])
    return count


@helper
def _fill_margins(room: _Room, count: int, model: _Arrays, margins: Array) -> float:
    """Of one row, for each class. Returns the scale that gives the row unit length."""
    squares = 1e-9
    for label in range(len(margins)):
        margins[label] = 0
    for at in range(count):
        _fetch(model, room.features[u64(min(at + _AHEAD, count - 1))])
        room.values[u64(at)] *= model.values[u64(room.features[u64(at)])]
        value = room.values[u64(at)]
        squares += value * value
        add_scaled(margins, model.weights[u64(room.features[u64(at)])], value)
    for label in range(len(margins)):
        margins[label] = margins[label] / squares**0.5 + model.weights[-1, label]
    return 1 / squares**0.5


@kernel
def _score(rows: Ragged, amounts: Array, model: _Arrays, room: _Room, margins: Array) -> None:
    """rows: int32 ids of phrases; amounts: see `train`; margins: float32 (rows, classes)."""
    for row in range(len(margins)):
        _fill_margins(room, _list_features(rows, amounts, row, model, room), model, margins[row])


def _room_for(rows: Ragged) -> _Room:
    longest = rows.row_lengths().max(initial=0)
    return _Room(np.empty(longest, np.int32), np.empty(longest, np.float32))


class _Scratch(NamedTuple):
    room: _Room
    steps: Array  # float32 (classes): a row's margins, and then its steps
    signs: Array  # float32 (classes), which start and end as -1
    moved: Array  # int32 (classes): those whose steps are not 0


@kernel
def _descend(
    rows: Ragged,
    amounts: Array,
    labels: Ragged,
    order: Array,
    hyperparameters: Hyperparameters,
    model: _Arrays,
    duals: Array,
    scratch: _Scratch,
) -> None:
    """Visit the rows that `order` lists, and update the weights and the duals.

    labels: int32, those of each row
    duals: float32 (rows, classes)
    """
    room, steps, signs, moved = scratch
    softness, bias = hyperparameters.softness, hyperparameters.bias
    for row in order:
        length = _list_features(rows, amounts, row, model, room)
        scale = _fill_margins(room, length, model, steps)
        own = labels.values[labels.offsets[row] : labels.offsets[row + 1]]
        for label in own:
            signs[label] = 1
        own_duals, biases = duals[row], model.weights[-1]
        count = 0
        for label in range(len(steps)):
            sign, dual = signs[u64(label)], own_duals[u64(label)]
            gradient = sign * steps[u64(label)] - 1 + softness * dual
            own_duals[u64(label)] = max(dual - gradient / (1 + bias + softness), 0.0)
            step = sign * (own_duals[u64(label)] - dual)
            biases[u64(label)] += step * bias
            steps[u64(label)] = step * scale
            count += step != 0
        for label in own:
            signs[label] = -1
        if count * _FEW_STEPS > len(steps):
            for at in range(length):
                add_scaled(model.weights[u64(room.features[u64(at)])], steps, room.values[u64(at)])
        elif count:
            count = 0
            for label in range(len(steps)):
                moved[u64(count)] = label
                count += steps[u64(label)] != 0
            for at in range(length):
                weights, value = model.weights[u64(room.features[u64(at)])], room.values[u64(at)]
                for label in moved[:count]:
                    weights[u64(label)] += value * steps[u64(label)]


def _untrained(
    index: Indexed, values: Array, classes: int, hyperparameters: Hyperparameters
) -> _Arrays:
    """A feature for each of the commonest phrases that have a value. The earlier wins a tie."""
    frequencies = index.frequencies
    kept = np.flatnonzero((frequencies >= hyperparameters.least_rows) & (values[:-1] > 0))
    if len(kept) > hyperparameters.most_features:
        sort_keys = -frequencies[kept].clip(0, _MAX_SORTED_FREQUENCY).astype(np.int16)
        kept = kept[np.argsort(sort_keys, kind="stable")[: hyperparameters.most_features]]
    features = np.full(len(frequencies) + 1, -1, np.int32)
    features[kept] = np.arange(len(kept))
    weights = np.zeros((len(kept) + 1, classes), np.float32)
    return _Arrays(features, values[kept].astype(np.float32), weights)


def _order(count: int, turn: int) -> Array:
    stride = round(count * _GOLDEN_SHARE) + 7 * turn
    while math.gcd(stride, count) != 1:
        stride += 1
    return np.arange(count) * stride % count


@dataclass
class Margins:
    arrays: _Arrays

    @classmethod
    def train(
        cls,
        index: Indexed,
        values: Array,
        classes: int,
        hyperparameters: Hyperparameters,
        labels: Ragged,
        amounts: Array = _NO_AMOUNTS,
        *,
        is_averaged: bool = False,
    ) -> "Margins":
        """`values` has one for each phrase, and one more. A row without labels is left out.

        `amounts`, if given, has a float32 for each entry of the rows, which multiplies its value.
        Weights of features that most rows hold swing with each step. With `is_averaged`, they end
        as their mean over the last pass.
        """
        arrays = _untrained(index, values, classes, hyperparameters)
        duals = np.zeros((labels.row_count, classes), np.float32)
        steps, signs = np.empty(classes, np.float32), np.full(classes, -1, np.float32)
        scratch = _Scratch(_room_for(index.rows), steps, signs, np.empty(classes, np.int32))
        rows = np.flatnonzero(labels.row_lengths())

        def descend(order: Array) -> None:
            for start in range(0, len(order), _ROWS_A_CALL):
                part = order[start : start + _ROWS_A_CALL]
                _descend(index.rows, amounts, labels, part, hyperparameters, arrays, duals, scratch)

        for turn in range(hyperparameters.passes - 1):
            descend(rows[_order(len(rows), turn)])
        last_pass = rows[_order(len(rows), hyperparameters.passes - 1)]
        if not is_averaged:
            descend(last_pass)
            return cls(arrays)
        total = np.zeros_like(arrays.weights)
        for order in np.array_split(last_pass, _AVERAGED_PARTS):
            descend(order)
            total += arrays.weights
        return cls(arrays._replace(weights=total / _AVERAGED_PARTS))

    def score(self, rows: Ragged, amounts: Array = _NO_AMOUNTS) -> Array:
        margins = np.empty((rows.row_count, self.arrays.weights.shape[1]), np.float32)
        _score(rows, amounts, self.arrays, _room_for(rows), margins)
        return margins

    def lead(self, phrases: Array, label: int) -> Array:
        """For each of some phrases, what it adds to a label's margin beyond the mean."""
        features = self.arrays.features[phrases]
        weights = self.arrays.weights[features]
        values = np.zeros(len(features))
        values[features >= 0] = self.arrays.values[features[features >= 0]]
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
