"""Models whose score is a weighted sum of a few terms, with weights chosen on held-out rows."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from ncdcli.arrays import Array
from ncdcli.classifiers.base import Fitted, Judgement, Model, Training
from ncdcli.classifiers.calibration import blend, fit_weights
from ncdcli.engine.neighbours import Neighbours
from ncdcli.items import Item


class Poll(NamedTuple):
    """The evidence about some queries, before it is weighed."""

    terms: Array  # (terms, queries, classes)
    cues: Array
    familiarity: Array
    neighbours: Neighbours | None = None
    eligible: Array | None = None  # the classes that may win, where a query has any


class Blend(Model):
    weights: Array  # of the terms; the usual ones until the model is tuned
    pull: ClassVar[Array]  # how firmly each weight keeps to its usual value
    never_negative: ClassVar[tuple[int, ...]] = ()  # terms that can only speak for a class

    @abstractmethod
    def poll(self, items: Sequence[Item]) -> Poll: ...

    def decide(self, poll: Poll) -> Judgement:
        scores = blend(poll.terms, self.weights)
        if poll.eligible is not None:
            ceiling = np.where(poll.eligible, scores, -np.inf).max(axis=1, keepdims=True) - 0.1
            scores = np.where(
                poll.eligible | np.isinf(ceiling), scores, np.minimum(scores, ceiling)
            )
        return Judgement(scores, poll.cues, poll.familiarity, poll.neighbours)

    def judge(self, items: Sequence[Item]) -> Judgement:
        return self.decide(self.poll(items))

    def tuned(self, training: Training, folds: list[Array], blind: Iterable["Blend"]) -> Fitted:
        """Choose the weights, from what models that never saw each fold say about it."""
        polls = [
            poll
            for other, held in zip(blind, folds, strict=True)
            for poll in training.apply(other.poll, other, held)
        ]
        if folds and len(self.weights) > 1:
            terms = np.concatenate([poll.terms for poll in polls], axis=1)
            truth = training.labels[np.concatenate(folds)]
            weights = fit_weights(terms, truth, self.weights, self.pull)
            if backwards := [at for at in self.never_negative if weights[at] < 0]:
                rest = np.delete(np.arange(len(weights)), backwards)
                weights[:] = 0
                weights[rest] = fit_weights(terms[rest], truth, self.weights[rest], self.pull[rest])
            if weights[0] > self.weights[0] / 10:  # a few odd rows must not overturn the method
                self.weights = weights
        return Fitted(self, folds, [self.decide(poll) for poll in polls])
