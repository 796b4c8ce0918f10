"""Further views of a text, for what its set of folded phrases does not show.

A view counts some features of a text (`view_kernels.py`), and a linear model of the roots of those
counts gives each label a margin (`margins.py`). The score is then a weighted sum of the method's
own score and each view's margins.

Held-out rows choose the weights. They also choose the views: each is first tried on a sample of the
rows, and one that does not help is dropped, so that it costs a query nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers import view_kernels as kernels
from ncdcli.classifiers.held_out import shuffled_by_class
from ncdcli.classifiers.margins import BIAS, Hyperparameters, Margins, one_each
from ncdcli.classifiers.regression import cross_entropy, fit_weights, weighted_sum
from ncdcli.classifiers.training import Training
from ncdcli.compressors.phrase.scheme import normalised
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.items import Item, JoinedCells, content, contents, longest
from ncdcli.core.stored import Fields, Stored


class _Design(NamedTuple):
    features: int  # which of them the kernel counts
    max_features: int  # the commonest are kept
    rarity_power: float  # a feature's value is its inverse document frequency to this power
    softness: float
    length_power: float = 0  # a query's margins grow as its length to this power


# Tuned: see `scripts/tune.py`. Style shows in common words, and more clearly in a longer text.
TEXT_VIEWS = {
    "form": _Design(kernels.FORM, 4000, rarity_power=0.5, softness=0.2),
    "words": _Design(kernels.WORDS, 3000, rarity_power=0, softness=0.1, length_power=0.5),
}
# One is for numbers and categories, and one for cells that few rows share.
TABLE_VIEWS = {
    "values": _Design(kernels.COLUMNS, 1000, rarity_power=0.5, softness=1.5),
    "names": _Design(kernels.COLUMNS, 50_000, rarity_power=2, softness=0.05),
}
DESIGNS = TEXT_VIEWS | TABLE_VIEWS
PASSES = 3
TRIAL_BYTES = 500_000  # of the rows on which a view is tried, so that a useless one costs little,
TRIAL_SHARE = 0.25  # or this share of them if more, so that it is not far behind the method
MIN_GAIN = 5.0  # nats over all held-out rows; chance gives a useless view about half of one

_HEAD_BYTES = 16_000  # of an item, which show its style; so no count overflows 16 bits
_MAX_BYTES = 16_000_000  # of the rows that train a view; its few features need no more
_MAX_WEIGHTS = 1 << 22  # of a view, which a model stores: 16 MB
_MAX_SLOT_BITS = 18  # several slots for each feature, and a tally that fits the cache
_MAX_LENGTH_RATIO = 4  # to the usual row; no held-out query says anything of a longer one
_ROW_BYTES = 100  # a row takes as long as this many more of its bytes
_INSPECTED_ROWS = 500  # show whether rows have cells, and how many are in capitals
_MIN_CAPITALS = 0.1  # as a share of the rows; where fewer are in capitals, that is only emphasis
_MIN_OWN_WEIGHT = 0.1  # a few odd rows must not overturn the method
_REGULARISATION = 1.0  # towards the method alone; weak, since a view has already shown its worth


def _heads(items: Sequence[Item]) -> Sequence[bytes]:
    if longest(items) <= _HEAD_BYTES:  # most need no call of their own
        return contents(items)
    return [content(item, _HEAD_BYTES) for item in items]


def _have_cells(items: Sequence[Item]) -> Array:
    return np.array([isinstance(item, JoinedCells) for item in items])


def _decoded(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def _is_in_capitals(text: bytes) -> bool:
    return text.isupper() if text.isascii() else _decoded(text).isupper()


def _without_emphasis(text: bytes) -> bytes:
    if not _is_in_capitals(text):
        return text
    return _decoded(text).lower().encode(errors="surrogateescape")


class _Table(NamedTuple):
    rows: Ragged
    frequencies: Array


@dataclass(frozen=True)
class ViewReader:
    """How a view reads items."""

    name: str
    slot_bits: int
    keeps_capitals: bool  # if not, a text in capitals is read as its lower-case form

    def _texts(self, items: Sequence[Item]) -> Ragged:
        features = DESIGNS[self.name].features
        if features == kernels.COLUMNS:
            items = [item.cells if isinstance(item, JoinedCells) else b"" for item in items]
        heads = _heads(items)
        if features == kernels.FORM and not self.keeps_capitals:
            heads = [x if x.isascii() and not x.isupper() else _without_emphasis(x) for x in heads]
        return normalised(heads, folded=features != kernels.FORM)

    def count(self, items: Sequence[Item]) -> kernels.Counted:
        """The features of each item, with the roots of their counts."""
        texts = self._texts(items)
        room = kernels.MAX_PER_BYTE * texts.offsets[-1] + kernels.MAX_PER_TEXT * len(items) + 1
        slots = Ragged(np.zeros_like(texts.offsets), np.empty(room, np.int32))
        out = kernels.Counted(slots, np.empty(room, np.float32), np.empty(len(items), np.int64))
        tally = np.zeros(1 << self.slot_bits, np.uint16)
        kernels.count_features(texts, DESIGNS[self.name].features, tally, out)
        used = slots.offsets[-1]
        slots = Ragged(slots.offsets, slots.values[:used])
        return kernels.Counted(slots, np.sqrt(out.counts[:used]), out.tokens)


@dataclass
class View:
    reader: ViewReader
    margins: Margins
    usual_tokens: float  # in a training row

    def score(self, items: Sequence[Item]) -> Array:
        slots, amounts, tokens = self.reader.count(items)
        ratios = (tokens / self.usual_tokens).clip(max=_MAX_LENGTH_RATIO)
        scales = ratios ** DESIGNS[self.reader.name].length_power
        return self.margins.score(slots, amounts) * scales[:, None]

    def store(self) -> Fields:
        more = {"margins": self.margins.store(), "usual_tokens": self.usual_tokens}
        return vars(self.reader) | more

    @classmethod
    def restore(cls, stored: Stored, classes: int) -> "View":
        reader = ViewReader(
            name=stored.text("name", DESIGNS),
            slot_bits=stored.integer("slot_bits", 1, _MAX_SLOT_BITS),
            keeps_capitals=stored.flag("keeps_capitals"),
        )
        margins = Margins.restore(stored.part("margins"), 1 << reader.slot_bits, classes)
        return cls(reader, margins, stored.positive("usual_tokens"))


@dataclass
class Views:
    """The views that a model keeps."""

    views: list[View]
    weights: Array  # of the method's own score, and then of each view

    def score(self, own: Array, items: Sequence[Item]) -> Array:
        """A plain line has no columns, so a model of a table gives it the method's own score."""
        margins = [view.score(items) for view in self.views]
        scores = weighted_sum(np.array([own, *margins]), self.weights)
        if any(view.reader.name in TABLE_VIEWS for view in self.views):
            return np.where(_have_cells(items)[:, None], scores, own)
        return scores

    def store(self) -> Fields:
        return vars(self) | {"views": [view.store() for view in self.views]}

    @classmethod
    def restore(cls, stored: Stored, classes: int) -> "Views":
        views = [View.restore(part, classes) for part in stored.parts("views")]
        weights = stored.finite("weights", np.float64, 1 + len(views))
        return cls(views, weights)


def _weights(terms: Array, truth: Array) -> Array:
    """Of the method's own score and of some margins. None may speak against its own choice."""
    weights = fit_weights(terms, truth, np.eye(len(terms))[0], _REGULARISATION).clip(0)
    weights[0] = max(weights[0], _MIN_OWN_WEIGHT)
    return weights


def _loss(terms: Array, truth: Array) -> float:
    return cross_entropy(weighted_sum(terms, _weights(terms, truth)), truth)


class _Trial(NamedTuple):
    """A view that has been trained without each fold."""

    rows: "_CountedRows"
    margins: Array  # of the held-out queries


class _CountedRows:
    """The features of some training rows, from which a view of any labelling can be trained."""

    def __init__(self, reader: ViewReader, items: list[Item], rows: Array, classes: int) -> None:
        self.reader, self._rows, self._classes = reader, rows, classes
        self._counted = reader.count(items)
        slots, design = self._counted.slots, DESIGNS[reader.name]
        frequencies = np.bincount(slots.values, minlength=1 << reader.slot_bits)
        self._table = _Table(slots, frequencies)
        held = np.flatnonzero(frequencies)
        self._values = np.zeros(len(frequencies) + 1)
        self._values[held] = np.log2(1 + len(items) / frequencies[held]) ** design.rarity_power
        max_features = min(design.max_features, _MAX_WEIGHTS // classes)
        self._hyperparameters = Hyperparameters(PASSES, design.softness, BIAS, 1, max_features)

    def view(self, labelling: Array) -> View:
        margins = Margins.train(
            self._table,
            self._values,
            self._classes,
            self._hyperparameters,
            one_each(labelling[self._rows]),
            self._counted.counts,
            is_averaged=True,
        )
        return View(self.reader, margins, max(float(self._counted.tokens.mean()), 1))


class ViewTrainer:
    """Holds on to the rows that views may need, so that a method can forget the rest."""

    def __init__(self, training: Training, folds: list[Array]) -> None:
        self._training, self._folds = training, folds
        labels = training.labels
        # Any first part of this order has each class in proportion, and a row of every class.
        order, ranks = shuffled_by_class(labels, np.random.default_rng(training.settings.seed))
        order = order[np.argsort(ranks / np.bincount(labels)[labels[order]], kind="stable")]
        lengths = np.fromiter(map(len, training.items), np.int64).clip(max=_HEAD_BYTES)
        self._bytes = (lengths[order] + _ROW_BYTES).cumsum()
        self._rows = order[: self._rows_within(_MAX_BYTES)]
        self._items = training.pick(self._rows)
        self._total = self._bytes[len(self._rows) - 1]

    def _rows_within(self, max_bytes: float) -> int:
        return int(np.searchsorted(self._bytes, max_bytes, side="right"))

    @cached_property
    def _queries(self) -> list[list[Item]]:
        return list(map(self._training.queries, self._folds))

    def _trial(self, count: int, reader: ViewReader) -> _Trial:
        training = self._training
        # With two slots or more for each byte, few features share one.
        bits = min(int(self._bytes[count - 1]).bit_length() + 1, _MAX_SLOT_BITS)
        reader = replace(reader, slot_bits=bits)
        rows = _CountedRows(reader, self._items[:count], self._rows[:count], training.classes)
        pairs = zip(self._folds, self._queries, strict=True)
        margins = [rows.view(training.without(fold)).score(queries) for fold, queries in pairs]
        return _Trial(rows, np.concatenate(margins))

    def _trials(self, readers: list[ViewReader], count: int) -> list[_Trial]:
        task, workers = partial(self._trial, count), self._training.workers
        return list(workers.map(task, readers, "fitting", releases_gil=True))

    def _readers(self) -> list[ViewReader]:
        some = self._items[:_INSPECTED_ROWS]
        keeps_capitals = sum(map(_is_in_capitals, _heads(some))) / len(some) >= _MIN_CAPITALS
        names = TABLE_VIEWS if _have_cells(some).mean() > 0.5 else TEXT_VIEWS
        return [ViewReader(name, _MAX_SLOT_BITS, keeps_capitals) for name in names]

    def fit(self, own: Array) -> tuple[Views | None, Array]:
        """From the method's scores of the held-out rows: any views that help, and new scores."""
        training, readers = self._training, self._readers()
        count = self._rows_within(max(TRIAL_BYTES, TRIAL_SHARE * self._total))
        are_seen = np.ones(len(own), bool)
        if readers[0].name in TABLE_VIEWS:
            count = len(self._items)  # a sample would lack the few rows that share a name
            are_seen = np.concatenate(list(map(_have_cells, self._queries)))
        truth = training.labels[np.concatenate(self._folds)][are_seen]
        own_loss = _loss(own[None, are_seen], truth)

        def gain(trial: _Trial) -> float:
            return own_loss - _loss(np.array([own, trial.margins])[:, are_seen], truth)

        if count < len(self._items):
            # A view of fewer rows gains less, so less is asked of it.
            min_gain = MIN_GAIN * (count / len(self._items)) ** 0.5
            readers = [x.rows.reader for x in self._trials(readers, count) if gain(x) > min_gain]
        trials = [x for x in self._trials(readers, len(self._items)) if gain(x) > MIN_GAIN]
        if not trials:
            return None, own

        terms = np.array([own, *(trial.margins for trial in trials)])
        weights = _weights(terms[:, are_seen], truth)
        views = [trial.rows.view(training.labels) for trial in compress(trials, weights[1:])]
        scores = np.where(are_seen[:, None], weighted_sum(terms, weights), own)
        return Views(views, weights[weights > 0]), scores
