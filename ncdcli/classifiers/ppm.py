"""`ppm`: a PPM model for each class. The class that codes a text in fewest bits wins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ncdcli.arrays import Array, Ragged
from ncdcli.classifiers.base import Fitted, Training
from ncdcli.classifiers.blend import Blend, Poll
from ncdcli.classifiers.class_table import ClassTable
from ncdcli.classifiers.ppm_counts import Weights, estimate, keys_of, windows_of
from ncdcli.compressors.phrase import look_up, table_of
from ncdcli.compressors.phrases import QUOTED_BYTES, normalised, quote
from ncdcli.items import Item, content, is_text

_ORDER = 4
USUAL_WEIGHTS = np.array([0.5, 0.3, -0.3])  # in the order of the terms of `poll_of_lengths`
PULL = np.array([150.0, 30.0, 30.0])
_LETTERS = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256))


def texts_of(items: Sequence[Item], alphabet: str) -> Ragged:
    """Items in an alphabet: `bytes` as they are, folded `text`, or only its `letters`."""
    if alphabet == "letters":
        items = [content(item).translate(_LETTERS) for item in items]
    return normalised(items, alphabet != "bytes")


def poll_of_lengths(codes: Array, lengths: Array, familiarity: Array, priors: Array) -> Poll:
    """The evidence in each class's code length for each text, and in facts about the classes.

    The first row of `priors` counts the same for any text, and the others grow with its length.
    """
    # Bytes are far from independent, so the evidence grows only as the root of the length.
    roots = np.sqrt(lengths)[:, None]
    lead = codes.min(axis=1, keepdims=True) - codes
    terms = np.broadcast_arrays(2 * lead / roots, priors[0], *priors[1:, None] * roots / 10)
    return Poll(np.array(terms), np.column_stack([np.log(lengths) / 5, familiarity]), familiarity)


@dataclass
class Ppm(Blend):
    order: int
    alphabet: str
    keys: Array  # of every class's n-grams, sorted
    table: ClassTable
    per_byte: Array
    per_text: Array
    priors: Array  # logarithms, of each class's share of the rows and of the bytes
    weights: Array

    pull = PULL

    @classmethod
    def merge(cls, order: int, alphabet: str, classes: Sequence[Weights], priors: Array) -> "Ppm":
        """One table that holds all classes for each n-gram."""
        keys, values, per_byte, per_text = zip(*classes, strict=True)
        owners = np.repeat(np.arange(len(classes), dtype=np.int32), list(map(len, keys)))
        merged = np.concatenate(keys)
        by_key = np.argsort(merged, kind="stable")
        merged = merged[by_key]
        ends = np.flatnonzero(np.r_[True, merged[1:] != merged[:-1], True])
        table = ClassTable.padded(
            ends, owners[by_key], np.concatenate(values)[by_key], len(classes)
        )
        constants = np.array(per_byte), np.array(per_text), priors, USUAL_WEIGHTS
        return cls(order, alphabet, merged[ends[:-1]], table, *constants)

    @cached_property
    def _slots(self) -> Array:
        return table_of(self.keys, len(self.keys))

    def effort(self, nbytes: int) -> int:
        return 3000 + nbytes * (100 + self.table.width) + 50 * self.table.width

    def code_lengths(self, items: Sequence[Item]) -> tuple[Array, Array, Array]:
        """Nats for each item and class, each item's length, and its share of known n-grams."""
        ends, windows = windows_of(texts_of(items, self.alphabet))
        lengths = np.diff(ends)
        nats = -(lengths[:, None] * self.per_byte + self.per_text)
        for length in range(1, self.order + 2):
            ids = look_up(self._slots, keys_of(windows, length))
            nats -= self.table.add_up((ends, ids))
            if length == min(self.order + 1, 4):
                known = np.add.reduceat(ids >= 0, ends[:-1], dtype=int) / lengths
        return nats, lengths, known

    def poll(self, items: Sequence[Item]) -> Poll:
        return poll_of_lengths(*self.code_lengths(items), self.priors)

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        texts = texts_of([content(item, QUOTED_BYTES)], self.alphabet)
        windows, size = windows_of(texts)[1], texts[0][-1]
        saved = np.full(size, self.per_byte[label] - self.per_byte.mean())
        for length in range(1, self.order + 2):
            saved += self.table.lead(look_up(self._slots, keys_of(windows[:-1], length)), label)
        return quote(texts[1][:size].tobytes(), saved, 8 if self.alphabet == "bytes" else 0)


def estimate_class(order: int, alphabet: str, items: Sequence[Item], least: int = 1) -> Weights:
    return estimate(windows_of(texts_of(items, alphabet))[1], order, least)


def build(training: Training, labels: Array) -> Ppm:
    """The model of the rows whose label is not -1."""
    order = _ORDER if training.settings.order is None else training.settings.order
    alphabet = "text" if is_text(training.items) else "bytes"
    training.check_memory(30 if alphabet == "text" else 60 * (order + 1))
    classes = training.by_class(labels)
    task = partial(estimate_class, order, alphabet)
    weights = list(training.workers.map(task, classes, "counting", threads=True))
    return Ppm.merge(order, alphabet, weights, class_sizes(training, labels))


def log_shares(classes: Sequence[Sequence[Item]]) -> Array:
    """The logarithm of each class's share of the rows, and of the bytes."""
    sizes = np.array([(len(items), 1 + sum(map(len, items))) for items in classes]).T
    return np.log(sizes / sizes.sum(axis=1, keepdims=True))


def class_sizes(training: Training, labels: Array) -> Array:
    return log_shares(training.by_class(training.labels_for_sizes(labels)))


def fit(training: Training) -> Fitted:
    folds = training.folds()
    models = (build(training, labels) for labels in training.labellings(folds))
    return next(models).tuned(training, folds, models)
