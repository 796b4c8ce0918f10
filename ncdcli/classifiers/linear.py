"""Models whose score is a weighted sum of a few terms, with weights fitted on held-out rows."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from ncdcli.classifiers.base import Fitted, Model, Scores
from ncdcli.classifiers.regression import fit_weights, weighted_sum
from ncdcli.classifiers.training import Training
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item
from ncdcli.search.selection import Neighbours

if TYPE_CHECKING:  # it loads kernels that most methods do not need
    from ncdcli.classifiers.views import Views, ViewTrainer

INELIGIBLE_GAP = 0.1  # enough to lose, and so little that a close call keeps a low confidence
_MIN_MAIN_WEIGHT = 0.1  # of its usual value; a few odd rows must not overturn the method


class Eligible(NamedTuple):
    """The classes that may win. If a query has any, the others score at least `gap` less."""

    classes: Array  # bool (queries, classes)
    gap: float

    def enforced(self, scores: Array) -> Array:
        best = np.where(self.classes, scores, -np.inf).max(axis=1, keepdims=True)
        is_free = self.classes | np.isinf(best)
        return np.where(is_free, scores, np.minimum(scores, best - self.gap))


class Evidence(NamedTuple):
    """What a model finds out about some queries, before it is weighed."""

    terms: Array  # (terms, queries, classes); the first is the method's main one
    confidence_features: Array
    familiarity: Array
    neighbours: Neighbours | None = None
    eligible: Eligible | None = None


class LinearModel(Model):
    weights: Array  # of the terms; the usual ones until they are fitted
    regularisation: ClassVar[Array]  # how firmly each weight keeps to its usual value
    never_negative: ClassVar[tuple[int, ...]] = ()  # terms that can only speak for a class
    views: "Views | None" = None  # of the default method and `mix`, if any helps

    @abstractmethod
    def evidence(self, items: Sequence[Item]) -> Evidence: ...

    def _weigh(self, evidence: Evidence) -> Scores:
        by_class = weighted_sum(evidence.terms, self.weights)
        if evidence.eligible:
            by_class = evidence.eligible.enforced(by_class)
        return Scores(
            by_class, evidence.confidence_features, evidence.familiarity, evidence.neighbours
        )

    def score(self, items: Sequence[Item]) -> Scores:
        scores = self._weigh(self.evidence(items))
        if self.views:
            return scores._replace(by_class=self.views.score(scores.by_class, items))
        return scores

    def _best_weights(self, terms: Array, truth: Array) -> Array:
        usual = self.weights
        weights = fit_weights(terms, truth, usual, self.regularisation[: len(usual)])
        for term in self.never_negative:
            weights[term] = max(weights[term], 0)
        return weights if weights[0] > _MIN_MAIN_WEIGHT * usual[0] else usual

    def fitted(
        self,
        training: Training,
        folds: list[Array],
        without_each_fold: Iterable["LinearModel"],
        view_trainer: "ViewTrainer | None" = None,
    ) -> Fitted:
        """Choose the weights, from what models that never saw a fold find out about it."""
        blocks: list[Evidence] = []
        for model, fold in zip(without_each_fold, folds, strict=True):
            blocks += model.ask(model.evidence, training, fold)
        if folds and len(self.weights) > 1:
            terms = np.concatenate([block.terms for block in blocks], axis=1)
            self.weights = self._best_weights(terms, training.labels[np.concatenate(folds)])
        if not view_trainer:
            return Fitted(self, folds, list(map(self._weigh, blocks)))
        scores = Scores.join(map(self._weigh, blocks))
        self.views, by_class = view_trainer.fit(scores.by_class)
        return Fitted(self, folds, [scores._replace(by_class=by_class)])
