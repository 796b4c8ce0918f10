"""Turns scores into confidences, by temperature scaling fitted on held-out rows.

The confidences are a softmax of the scores times a *sharpness*, the inverse of a temperature, which
is linear in the model's confidence features. A softmax must pick some label even for gibberish, so
they also shrink to zero as a query becomes less familiar than nearly every held-out row.

A few held-out rows prove little, and with one row a class there are none. So the fitted sharpness
shares its say with a *prior*, which fades as the held-out rows grow in number.

With several labels a row, each score is a label's log odds already, and there is no softmax.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers import held_out
from ncdcli.classifiers.base import Scores
from ncdcli.classifiers.regression import fit_weights, softmax, weighted_sum
from ncdcli.core.arrays import Array, median, quantile
from ncdcli.core.items import Item
from ncdcli.core.stored import ANY, Fields, Stored

# Chosen for the least log loss on the training files of ten sets, with 1 to 10 rows a class.
_REGULARISATION = 3.0  # towards a sharpness of 1
_PRIOR_ROWS = 10  # with this many held-out rows, the prior and the fit have an equal say
_PRIOR_SHARPNESS = 1.4  # for each standard deviation of a query's scores
_PRIOR_SPREAD = 0.5  # added to that deviation, so that nearly equal scores stay nearly equal
_DOUBT_ROWS = 4  # with no held-out row, one part in this many of a confidence is in doubt

_UNFAMILIAR_SHARE = 0.01  # of held-out rows, at most, lose confidence
_MIN_FAMILIAR = 0.01  # so that a query with nothing known always loses it
_FAMILIAR_IF_UNFITTED = 0.05
_CHANCE_QUANTILE = 0.95  # of decoys; the rest may be repeats, which read the same backwards
_CHANCE_MARGIN = 4  # so that those decoys keep at most a sixteenth of their confidence
_BALANCING_SHARES = [step / 20 for step in range(4, 21)]  # some, even if held-out rows are few
_CHOICE_SHARPNESS = 3  # a soft choice, so that a few rows of a rare class give a smooth F1
_THRESHOLDS = [step / 40 for step in range(20, 5, -1)]  # the best is about half of F1
_THRESHOLD_ROWS = 4  # pull it towards the highest, since a few held-out rows prove little
_USUAL_QUERY_BYTES = 600  # a paragraph, at which the feature for length is 0
_MIN_FITTED_BYTES = 30  # bytes; no held-out query says anything of a shorter one


def _lengths(items: Sequence[Item]) -> Array:
    return np.array(list(map(len, items))).clip(1)


class LengthFeature(NamedTuple):
    """Queries of passages come in any length, so length is a further confidence feature."""

    shortest: int
    longest: int
    usual: int

    def of(self, items: Sequence[Item]) -> Array:
        return np.log(_lengths(items).clip(self.shortest, self.longest) / self.usual)

    @classmethod
    def restore(cls, stored: Stored) -> "LengthFeature":
        return cls(*(stored.integer(name, 1) for name in cls._fields))


class Prior(NamedTuple):
    """What is assumed for lack of held-out rows. It suits the scores of any method."""

    share: float  # of the sharpness; the fitted weights give the rest
    sharpness: float
    spread: float
    doubt: float  # the share of probability that goes to all classes alike, as in Laplace's rule

    @classmethod
    def beside(cls, held_out_rows: float) -> "Prior":
        share = _PRIOR_ROWS / (_PRIOR_ROWS + held_out_rows)
        return cls(share, _PRIOR_SHARPNESS, _PRIOR_SPREAD, 1 / (_DOUBT_ROWS + held_out_rows))

    def blended(self, fitted: Array, scores: Scores) -> Array:
        """The sharpness of each query. The prior's grows with the query's familiarity."""
        deviations = np.ascontiguousarray(scores.by_class).std(axis=1)
        assumed = self.sharpness * np.sqrt(scores.familiarity) / (deviations + self.spread)
        return self.share * assumed + (1 - self.share) * fitted

    def doubted(self, probabilities: Array, is_choice: Array, familiarity: Array) -> Array:
        """There is no doubt of a query that training holds in full."""
        doubt = self.doubt * (1 - familiarity[:, None] ** 2)
        return (1 - doubt) * probabilities + doubt * is_choice / is_choice.sum(axis=1)[:, None]

    @classmethod
    def restore(cls, stored: Stored) -> "Prior":
        return cls(
            share=stored.positive("share", 1),
            sharpness=stored.positive("sharpness"),
            spread=stored.positive("spread"),
            doubt=stored.positive("doubt", 1),
        )


@dataclass(frozen=True)
class Calibration:
    weights: Array  # of 1 and of each feature; empty if no row could be held out
    familiar: float  # the familiarity below which confidence shrinks
    length: LengthFeature | None = None
    least_sharpness: float = 0.02  # above zero, so that confidence keeps the order of the scores
    shrink_power: float = 2  # so that half as familiar is well under any useful threshold
    chance_bytes: float = 0  # it also shrinks if fewer of a query's bytes than these are familiar
    offsets: Array | None = None  # added to the sharpened scores, to balance the classes
    threshold: float | None = None  # with several labels a row, the least confidence of each
    prior: Prior | None = None

    @classmethod
    def unfitted(cls) -> "Calibration":
        return cls(np.empty(0), _FAMILIAR_IF_UNFITTED)

    @classmethod
    def of_familiarity(cls, scores: Scores) -> "Calibration":
        """One that leaves the scores as they are."""
        rare = quantile(scores.familiarity, _UNFAMILIAR_SHARE)
        half_of_usual = median(scores.familiarity) / 2  # so that a slight shortfall never counts
        return cls(np.empty(0), max(min(rare, half_of_usual), _MIN_FAMILIAR))

    @classmethod
    def fit(
        cls, scores: Scores, items: Sequence[Item], truth: Array, *, of_passages: bool = False
    ) -> "Calibration":
        """From a model's scores of some items that it had not seen."""
        familiar = cls.of_familiarity(scores).familiar
        length = LengthFeature(_MIN_FITTED_BYTES, held_out.LONG_BYTES, _USUAL_QUERY_BYTES)
        unweighted = cls(np.empty(0), familiar, length if of_passages else None)
        features = unweighted._features(scores, items)
        # Sharpness times the scores is a weighted sum of each feature times the scores.
        below_top = scores.by_class - scores.by_class.max(axis=1, keepdims=True)
        usual = np.eye(len(features))[0]
        weights = fit_weights(features[:, :, None] * below_top, truth, usual, _REGULARISATION)
        return replace(unweighted, weights=weights)

    def with_decoys(self, usual: Scores, decoys: Scores, items: Sequence[Item]) -> "Calibration":
        """A short read from none of the genomes matches a few k-mers by chance, as decoys do."""
        if decoys.familiarity.mean() > usual.familiarity.mean() / 2:  # the method cannot tell them
            return self
        by_chance = quantile(decoys.familiarity * _lengths(items), _CHANCE_QUANTILE)
        return replace(self, chance_bytes=round(_CHANCE_MARGIN * by_chance, 3))

    def _features(self, scores: Scores, items: Sequence[Item]) -> Array:
        features = [np.ones(len(items)), *scores.confidence_features.T]
        if self.length:
            features.append(self.length.of(items))
        return np.array(features)

    def logits(self, scores: Scores, items: Sequence[Item]) -> Array:
        """For each item and class. The greatest wins."""
        sharpness = np.ones(len(items))
        if len(self.weights):
            sharpness = weighted_sum(self._features(scores, items), self.weights)
        if self.prior:
            sharpness = self.prior.blended(sharpness, scores)
        logits = scores.by_class * np.maximum(sharpness, self.least_sharpness)[:, None]
        return logits if self.offsets is None else logits + self.offsets

    def probabilities(self, logits: Array) -> Array:
        """For a query that is like the training rows."""
        return softmax(logits) if self.threshold is None else (1 + np.tanh(logits / 2)) / 2

    def confidences(self, logits: Array, scores: Scores, items: Sequence[Item]) -> Array:
        """For each item and class. A logit of minus infinity rules its class out."""
        probabilities = self.probabilities(logits)
        if self.prior:
            probabilities = self.prior.doubted(probabilities, logits > -np.inf, scores.familiarity)
        return probabilities * self._trust(scores, items)[:, None]

    def _trust(self, scores: Scores, items: Sequence[Item]) -> Array:
        """For each item, the share of its probabilities that are its confidences."""
        familiar: Array | float = self.familiar
        if self.chance_bytes:
            familiar = np.maximum(familiar, self.chance_bytes / _lengths(items))
        return np.clip(scores.familiarity / familiar, 0, 1) ** self.shrink_power

    def balanced(
        self, scores: Scores, items: Sequence[Item], truth: Array, sizes: Array
    ) -> "Calibration":
        """With a share of each class's log prior taken off: that which gives the best macro-F1.

        All of it would find most of a rare class, but among many times as many false alarms.
        """
        logits = self.logits(scores, items)
        is_true = truth[:, None] == np.arange(len(sizes))
        lack = np.log(sizes.max() / sizes.clip(1))

        def macro_f1(share: float) -> float:
            chosen = softmax(_CHOICE_SHARPNESS * (logits + share * lack))
            return np.mean(
                (chosen * is_true).sum(axis=0) / (chosen + is_true).sum(axis=0).clip(1e-9)
            )

        return replace(self, offsets=(max(_BALANCING_SHARES, key=macro_f1) * lack).round(6))

    def for_several(self, scores: Scores, truth: Array, is_label: Array) -> "Calibration":
        """With the threshold that gives the best micro-F1.

        truth: bool (rows, classes)
        is_label: bool (classes), false for the class of rows that have no labels
        """
        calibration = replace(self, threshold=0.5)
        probabilities = calibration.probabilities(scores.by_class)
        is_top = probabilities == probabilities.max(axis=1, keepdims=True)

        def merit(threshold: float) -> float:
            chosen = (is_top | (probabilities >= threshold)) & is_label
            micro_f1 = 2 * (chosen & truth).sum() / max(chosen.sum() + (truth & is_label).sum(), 1)
            return micro_f1 + _THRESHOLD_ROWS * threshold / len(truth)

        return replace(self, threshold=max(_THRESHOLDS, key=merit))

    def store(self) -> Fields:
        return {
            "weights": self.weights,
            "familiar": self.familiar,
            "length": self.length._asdict() if self.length else None,
            "least_sharpness": self.least_sharpness,
            "shrink_power": self.shrink_power,
            "chance_bytes": self.chance_bytes or None,
            "offsets": self.offsets,
            "threshold": self.threshold,
            "prior": self.prior._asdict() if self.prior else None,
        }

    @classmethod
    def restore(cls, stored: Stored, feature_count: int, classes: int) -> "Calibration":
        length = LengthFeature.restore(stored.part("length")) if stored.has("length") else None
        weights = stored.finite("weights", np.float64, ANY)
        stored.require("weights", len(weights) in (0, 1 + feature_count + bool(length)))
        return cls(
            weights=weights,
            familiar=stored.positive("familiar"),
            length=length,
            least_sharpness=stored.positive("least_sharpness"),
            shrink_power=stored.positive("shrink_power"),
            chance_bytes=stored.positive("chance_bytes") if stored.has("chance_bytes") else 0,
            offsets=stored.finite("offsets", np.float64, classes)
            if stored.has("offsets")
            else None,
            threshold=stored.positive("threshold", 1) if stored.has("threshold") else None,
            prior=Prior.restore(stored.part("prior")) if stored.has("prior") else None,
        )
