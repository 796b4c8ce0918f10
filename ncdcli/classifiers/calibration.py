"""Weights and confidence, learnt from training rows that the model had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.arrays import Array
from ncdcli.classifiers.base import Fitted, Judgement, Training
from ncdcli.items import Item
from ncdcli.passages import TEXT_BYTES

_LEAST_SHARPNESS = 0.02  # above zero, so that confidence keeps the order of the scores
_FITTED_LENGTHS = 30, 6000  # bytes; held-out queries say nothing of lengths beyond these


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def blend(features: Array, weights: Array) -> Array:
    """The weighted sum of features. Unlike a matrix product's, its rounding is the same for a
    row in any batch."""
    total = np.zeros(features.shape[1:])
    for weight, feature in zip(weights, features, strict=True):
        total += weight * feature
    return total


def fit_weights(features: Array, truth: Array, usual: Array, pull: Array | float) -> Array:
    """The weights under which softmax(blend(features)) best predicts the true classes.

    `features` is (weights, rows, classes). Each weight is drawn towards its `usual` value by
    `pull`, which decides it when there are few rows. Newton's method, with step halving.
    """
    pull = np.broadcast_to(pull, len(usual))
    true = features[:, np.arange(len(truth)), truth].sum(axis=1)

    def loss(weights: Array) -> tuple[float, Array]:
        scores = blend(features, weights)
        top = scores.max(axis=1, keepdims=True)
        odds = np.exp(scores - top)
        totals = odds.sum(axis=1, keepdims=True)
        penalty = (pull * (weights - usual) ** 2).sum() / 2
        return (np.log(totals) + top).sum() - weights @ true + penalty, odds / totals

    weights = np.array(usual, np.float64)
    current, chances = loss(weights)
    for _ in range(30):
        weighted = features * chances
        means = weighted.sum(axis=2)
        slope = means.sum(axis=1) - true + pull * (weights - usual)
        curvature = np.einsum("frc,grc->fg", weighted, features)
        curvature -= np.einsum("fr,gr->fg", means, means)
        step = np.linalg.solve(curvature + np.diag(pull), slope)
        if step @ slope < 1e-2:
            break
        while (trial := loss(weights - step))[0] > current and step @ slope > 1e-9:
            step /= 2
        weights, (current, chances) = weights - step, trial
    return weights.round(6)


@dataclass
class Calibration:
    """Turns scores into confidences.

    The confidences are a softmax whose sharpness is linear in the model's cues. They shrink to
    zero as a query becomes less familiar than nearly every held-out row, because a softmax alone
    must pick some label even for gibberish.
    """

    weights: Array  # of 1 and of each cue; empty if no row could be held out
    familiar: float  # the familiarity below which confidence shrinks
    by_length: bool = False  # whether the query's length is a further cue, as it is for passages

    @classmethod
    def fit(cls, fitted: Fitted, training: Training) -> "Calibration":
        if not fitted.folds:
            return cls(np.empty(0), 0.05)
        held, rows = Judgement.join(fitted.held), np.concatenate(fitted.folds)
        usual_least = min(np.quantile(held.familiarity, 0.01), np.median(held.familiarity) / 2)
        familiar = max(float(usual_least), 0.01)
        calibration = cls(np.empty(0), familiar, by_length=bool(training.records.stretches))
        terms = calibration._terms(held, training.queries(rows))
        scores = held.scores - held.scores.max(axis=1, keepdims=True)
        usual = np.eye(len(terms))[0]
        truth = training.labels[rows]
        calibration.weights = fit_weights(terms[:, :, None] * scores, truth, usual, 0.5)
        return calibration

    def _terms(self, judgement: Judgement, items: Sequence[Item]) -> Array:
        terms = [np.ones(len(items)), *judgement.cues.T]
        if self.by_length:
            lengths = np.clip(list(map(len, items)), *_FITTED_LENGTHS)
            terms.append(np.log(lengths / TEXT_BYTES))
        return np.array(terms)

    def confidences(self, judgement: Judgement, items: Sequence[Item]) -> Array:
        scores = judgement.scores
        if len(self.weights):
            sharpness = blend(self._terms(judgement, items), self.weights)
            scores = scores * np.maximum(sharpness, _LEAST_SHARPNESS)[:, None]
        trust = np.clip(judgement.familiarity / self.familiar, 0, 1) ** 2
        return softmax(scores) * trust[:, None]
