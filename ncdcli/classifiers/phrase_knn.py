"""Nearest neighbours under `phrase`, with costs fitted to the labels: the default classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers import ballots, votes
from ncdcli.classifiers.base import Fitted, Judgement, Model, Training
from ncdcli.classifiers.calibration import blend, fit_weights
from ncdcli.compressors import phrase_kernels
from ncdcli.compressors.phrase import Index, PhraseQueries, PhraseReferences
from ncdcli.engine.metrics import floor_of
from ncdcli.engine.neighbours import ExactSearch, Neighbours
from ncdcli.items import Item
from ncdcli.jit import Array

# Constants were chosen by cross-validation on the training rows of the ten benchmark sets.
_K = 40
_CREDIT_POWER = 2
_PLAIN_K = 15
_SMOOTHING = 0.1  # pseudo-rows for each class, in what a phrase saves under a label

# The weights of the terms of the vote, in the order of `Poll.terms`, and how firmly they hold.
_USUAL_WEIGHTS = np.array([1.0, 0.0, 0.8, 0.15, 0.0])
_PULL = np.array([10.0, 10.0, 10.0, 100.0, 10.0])


class Poll(NamedTuple):
    """What the neighbours of some queries say, before it is weighed."""

    terms: Array  # (terms, queries, classes)
    voted: Array  # whether each class has a neighbour with a say
    familiarity: Array
    neighbours: Neighbours


@dataclass
class PhraseKnn(Model):
    references: PhraseReferences
    labels: Array
    priors: Array
    tally_ends: Array  # ragged, for each phrase: its classes, and what it saves under each
    tally_classes: Array
    savings: Array
    rarities: Array
    metric: str
    k: int
    weighted: bool
    weights: Array

    @classmethod
    def price(cls, index: Index, training: Training, labels: Array) -> "PhraseKnn":
        """The model of the rows whose label is not -1."""
        kept, classes, phrases = labels >= 0, training.classes, index.vocabulary.size
        total = int(kept.sum())
        # The extra, empty tally is that of an unknown phrase.
        ends, capacity = np.zeros(phrases + 2, np.int64), len(index.holders)
        members, rows = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
        counts = np.zeros(classes, np.int32)
        phrase_kernels.tally(index.postings, labels, counts, (ends, members), rows)
        ends[-1] = ends[-2]
        priors = np.bincount(labels[kept], minlength=classes) / total
        mass = np.bincount(labels[kept], np.diff(index.rows.ends)[kept], classes)
        costs, rarities = np.empty(phrases + 1, np.int32), np.empty(phrases + 1, np.float32)
        savings, smoothing = (
            np.empty(ends[-1], np.float32),
            _SMOOTHING * classes * mass / mass.sum(),
        )
        out = costs, rarities, savings
        phrase_kernels.price((ends, members), rows, total, priors, smoothing, out)
        references = PhraseReferences(index, costs)
        references.sizes[~kept] = np.nan
        settings = training.settings
        weighted = settings.vote != "majority"
        k = min(settings.k or (_K if weighted else _PLAIN_K), total)
        tallies = ends, members[: ends[-1]], savings, rarities
        return cls(
            references, labels, priors, *tallies, settings.metric, k, weighted, _USUAL_WEIGHTS
        )

    def effort(self, nbytes: int) -> int:
        return self.references.effort(nbytes) + 200 * self.k + 50 * len(self.priors)

    def poll(self, items: Sequence[Item]) -> Poll:
        queries = self.references.encode(items)
        found = ExactSearch(self.references, self.metric).find_encoded(queries, self.k)
        classes, labels = len(self.priors), self.labels[found.rows]
        saved, familiarity = np.zeros((len(items), classes)), np.empty(len(items))
        tallies = self.tally_ends, self.tally_classes
        votes.add_savings(
            queries.phrases.rows, tallies, self.savings, self.rarities, saved, familiarity
        )
        if not self.weighted:
            terms = ballots.counted(labels, np.ones(labels.shape), classes)[None]
            return Poll(terms, np.ones(saved.shape, bool), familiarity, found)
        exact = found.distances <= floor_of(self.metric)
        weights = ballots.closeness(found.distances, exact, _CREDIT_POWER)
        credit = ballots.shares(labels, self._credit(queries, found.rows, weights), classes)
        terms = np.stack(
            [
                np.log(credit + 0.02),
                credit,
                ballots.shares(labels[:, :_PLAIN_K], weights[:, :_PLAIN_K], classes),
                saved / (3 * np.sqrt(np.diff(queries.phrases.ends)[:, None])),
                np.broadcast_to(np.log(self.priors), saved.shape),
            ]
        )
        return Poll(terms, credit > 0, familiarity, found)

    def _credit(self, queries: PhraseQueries, neighbours: Array, weights: Array) -> Array:
        most = int(np.diff(queries.phrases.ends).max())
        slots, index = 8 << most.bit_length(), self.references.index
        scratch = (
            np.full(slots, -1, np.int32),
            np.empty(slots),
            np.empty(most, np.int32),
            np.empty(min(most * self.k, len(index.holders)) + 1, np.int32),
            np.zeros(self.k + 1, np.int64),
        )
        credit, costs = np.empty(weights.shape), self.references.costs
        votes.share_credit(
            queries.phrases.rows, index.rows.rows, costs, neighbours, weights, scratch, credit
        )
        return credit

    def decide(self, poll: Poll) -> Judgement:
        scores = blend(poll.terms, self.weights) if self.weighted else poll.terms[0]
        # Only a label that some neighbour holds can win.
        ceiling = np.where(poll.voted, scores, -np.inf).max(axis=1, keepdims=True) - 0.1
        scores = np.where(poll.voted | np.isinf(ceiling), scores, np.minimum(scores, ceiling))
        cues = np.column_stack([1 - poll.neighbours.distances[:, 0], poll.familiarity])
        return Judgement(scores, cues, poll.familiarity, poll.neighbours)

    def judge(self, items: Sequence[Item]) -> Judgement:
        return self.decide(self.poll(items))

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        assert neighbours is not None
        return self.references.quote_shared(item, neighbours, self.labels[neighbours] == label)


def fit(training: Training) -> Fitted:
    index = Index.build(training.items, training.workers.map)
    folds = training.folds()
    # Costs leak the labels that they were fitted to, so each fold is polled with costs of its own.
    labellings = [training.labels, *map(training.labels_without, folds)]
    price = partial(PhraseKnn.price, index, training)
    model, *blind = training.workers.map(price, labellings, "pricing", threads=True)
    polls = [
        poll
        for other, held in zip(blind, folds, strict=True)
        for poll in training.apply(other.poll, other, held)
    ]
    if model.weighted and folds:
        terms = np.concatenate([poll.terms for poll in polls], axis=1)
        truth = training.labels[np.concatenate(folds)]
        model.weights = fit_weights(terms, truth, _USUAL_WEIGHTS, _PULL)
    return Fitted(model, folds, [model.decide(poll) for poll in polls])
