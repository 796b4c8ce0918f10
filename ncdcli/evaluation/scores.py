"""Predictions beside the truth, and their scores."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ncdcli.classifiers.predictor import Prediction, Predictor, Request
from ncdcli.core.arrays import Array
from ncdcli.core.errors import UsageError
from ncdcli.core.items import File, Item, fingerprint
from ncdcli.core.progress import track
from ncdcli.core.records import NONE, Records, labels_in
from ncdcli.core.settings import Settings
from ncdcli.evaluation.splits import Dataset, Split
from ncdcli.parallel.workers import Workers

_THRESHOLDS = [step / 20 for step in range(20)] + [0.98, 0.99]
_Z = 1.959964  # 95% of a normal distribution lies within this many deviations


def _key(item: Item) -> bytes:
    return fingerprint(item) if isinstance(item, File) else item


def _tied_labels(prediction: Prediction) -> set[str]:
    votes = Counter(neighbour.label for neighbour in prediction.neighbours)
    return {label for label, count in votes.items() if count == max(votes.values())}


@dataclass
class Evaluation:
    """The scored rows and their predictions. Over several trials, a row comes once in each."""

    test: Records
    predictions: list[Prediction]
    trials: list[int]
    were_in_training: list[bool] | None = None  # their texts, if that is known
    setting: dict[str, int] = field(default_factory=dict)  # its `shots` and `k`, in a sweep
    extra_metrics: dict[str, float] = field(default_factory=dict)

    @classmethod
    def over(
        cls, dataset: Dataset, splits: Sequence[Split], answers: Iterable[list[Prediction]]
    ) -> "Evaluation":
        """From the predictions for each split. Its rows are in order, a trial at a time."""
        predictions: list[Prediction] = []
        were_in_training: list[bool] = []
        keys = list(map(_key, dataset.records.items))
        with track("scoring", len(splits)) as advance:
            for split, answer in zip(splits, answers, strict=True):
                copies = Counter(map(keys.__getitem__, split.train.tolist()))
                # Under leave-one-out a row is among the training rows of its own split.
                selves = np.isin(split.test, split.train).tolist()
                for row, own in zip(split.test, selves, strict=True):
                    were_in_training.append(copies[keys[row]] > own)
                predictions += answer
                advance(1)
        rows = np.concatenate([split.test for split in splits])
        trials = np.concatenate([[split.trial] * len(split.test) for split in splits])
        order = np.lexsort((rows, trials)).tolist()
        return cls(
            test=dataset.records.pick(rows[order].tolist()),
            predictions=[predictions[at] for at in order],
            trials=trials[order].tolist(),
            were_in_training=[were_in_training[at] for at in order],
        )

    @property
    def truth(self) -> list[str]:
        return self.test.labels

    @cached_property
    def predicted(self) -> list[str]:
        return [prediction.label for prediction in self.predictions]

    @cached_property
    def has_several_labels(self) -> bool:
        return self.test.has_several_labels or any(answer.labels for answer in self.predictions)

    @cached_property
    def _pairs(self) -> list[tuple[list[str], Sequence[str]]]:
        """Each row's true labels, and its predicted ones."""
        return [
            (labels_in(label), answer.labels or [answer.label])
            for label, answer in zip(self.truth, self.predictions, strict=True)
        ]

    @cached_property
    def is_right(self) -> Array:
        """With several labels, only if it has all of them and no other."""
        return np.array([set(true) == set(predicted) for true, predicted in self._pairs])

    @property
    def correct(self) -> int:
        return int(self.is_right.sum())

    @property
    def accuracy(self) -> float:
        return float(self.is_right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of accuracy: Student's over trials, or Wilson's over rows."""
        means = np.bincount(self.trials, self.is_right) / np.bincount(self.trials)
        if len(means) > 1:
            from scipy.special import stdtrit

            centre = means.mean()
            half = stdtrit(len(means) - 1, 0.975) * means.std(ddof=1) / len(means) ** 0.5
        else:
            rows, right = len(self.is_right), self.correct
            centre = (right + _Z**2 / 2) / (rows + _Z**2)
            half = _Z * (right * (rows - right) / rows + _Z**2 / 4) ** 0.5 / (rows + _Z**2)
        return max(float(centre - half), 0.0), min(float(centre + half), 1.0)

    @property
    def labels(self) -> list[str]:
        """Those that occur, in the truth or in the predictions."""
        true, predicted, _ = self._counts
        return sorted(true | predicted)

    @property
    def confusion(self) -> Counter[tuple[str, str]]:
        """The number of rows with each true and predicted label."""
        if self.has_several_labels:
            raise UsageError(
                "with several labels a row there is no confusion matrix; try --per-class"
            )
        return Counter(zip(self.truth, self.predicted, strict=True))

    @property
    def confused_pairs(self) -> list[dict[str, Any]]:
        """The mistakes, commonest first, each with its share of the true label's rows."""
        sizes = Counter(self.truth)
        return [
            {"true": true, "predicted": predicted, "rows": count, "share": count / sizes[true]}
            for (true, predicted), count in self.confusion.most_common()
            if true != predicted
        ]

    @cached_property
    def _counts(self) -> tuple[Counter[str], ...]:
        """Of each label: where it is true, where it is predicted, and where it is both."""
        triples = ((true, guess, set(true).intersection(guess)) for true, guess in self._pairs)
        counts = tuple(
            Counter(chain.from_iterable(column)) for column in zip(*triples, strict=True)
        )
        if self.has_several_labels:
            for counter in counts:
                del counter[NONE]  # it is the lack of a label
        return counts

    @property
    def micro_f1(self) -> float:
        true, predicted, right = (counts.total() for counts in self._counts)
        return 2 * right / (true + predicted) if true + predicted else 1.0

    @property
    def precision_at_1(self) -> float:
        return float(np.mean([predicted[0] in true for true, predicted in self._pairs]))

    def coverage(self) -> list[dict[str, Any]]:
        """For each value of `unknown_below`, the share of rows that are answered, and how well."""
        confidences = np.array([answer.confidence for answer in self.predictions])
        answered = {threshold: confidences >= threshold for threshold in _THRESHOLDS}
        return [
            {
                "unknown_below": threshold,
                "coverage": float(rows.mean()),
                "accuracy": float(self.is_right[rows].mean()) if rows.any() else None,
                "rows": int(rows.sum()),
            }
            for threshold, rows in answered.items()
        ]

    @property
    def per_class(self) -> list[dict[str, Any]]:
        true, predicted, right = self._counts
        return [
            {
                "label": label,
                "precision": right[label] / max(predicted[label], 1),
                "recall": right[label] / max(true[label], 1),
                "f1": 2 * right[label] / (true[label] + predicted[label]),
                "rows": true[label],
            }
            for label in self.labels
        ]

    @property
    def macro_f1(self) -> float:
        return float(np.mean([row["f1"] for row in self.per_class] or [1.0]))

    @property
    def errors(self) -> list[int]:
        """The positions of the rows that are wrong. That with the least likely label is first."""
        rows = np.flatnonzero(~self.is_right).tolist()
        return sorted(rows, key=lambda row: self.predictions[row].given or 0)

    def oracle_ties(self) -> float:
        """The gzip paper's score, in which a tied vote is right if the true label is in the tie."""
        pairs = zip(self.truth, self.predictions, strict=True)
        return float(np.mean([label in _tied_labels(prediction) for label, prediction in pairs]))

    def metrics(self) -> dict[str, float]:
        """What `ncd evaluate` prints."""
        low, high = self.interval
        metrics = {"accuracy": self.accuracy, "macro_f1": self.macro_f1, "low": low, "high": high}
        metrics |= {"correct": self.correct, "rows": len(self.is_right)}
        if self.were_in_training is not None:
            metrics["overlap"] = sum(self.were_in_training)
            fresh = self.is_right[np.logical_not(self.were_in_training)]
            if len(fresh):
                metrics["without_overlap"] = float(fresh.mean())
        if self.has_several_labels:
            metrics |= {"precision_at_1": self.precision_at_1, "micro_f1": self.micro_f1}
        return metrics | self.extra_metrics


def evaluate(
    dataset: Dataset,
    splits: Sequence[Split],
    settings: Settings,
    workers: Workers,
    *,
    neighbours: bool = False,
    unlabelled: Records | None = None,
) -> Evaluation:
    """Train a classifier on each split, and score it."""

    def answers(split: Split) -> list[Prediction]:
        train = dataset.records.pick(split.train.tolist())
        test = dataset.records.pick(split.test.tolist())
        if len(train.classes()) == 1:  # a fold can hold the only row of the other class
            return [Prediction(train.classes()[0], 1.0)] * len(test.items)
        predictor = Predictor.fit(train, settings, workers, unlabelled)
        request = Request(neighbours=neighbours, given=True)
        [(_, predictions)] = predictor.stream([test], request, workers)
        return predictions

    return Evaluation.over(dataset, splits, map(answers, splits))
