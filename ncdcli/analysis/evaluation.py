"""Predictions beside the truth, and their scores."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ncdcli.analysis.splits import Pool, Split
from ncdcli.classifiers.classifier import Classifier, Prediction, Request
from ncdcli.engine.workers import Workers
from ncdcli.items import File, Item, fingerprint
from ncdcli.progress import track
from ncdcli.records.batch import Records
from ncdcli.records.labels import with_known_labels
from ncdcli.settings import Settings

_Z = 1.959964  # for 95%


@dataclass
class Evaluation:
    """The scored rows and their predictions. Over several trials, a row comes once in each."""

    test: Records
    predictions: list[Prediction]
    trials: list[int]
    seen: list[bool] = field(default_factory=list)  # whether the text was in training too

    def __post_init__(self) -> None:
        self.truth = self.test.labels
        self.predicted = [prediction.label for prediction in self.predictions]
        self.right = np.array(list(map(str.__eq__, self.truth, self.predicted)))

    @classmethod
    def of(cls, classifier: Classifier, test: Records) -> "Evaluation":
        test = with_known_labels(test, classifier.labels, classifier.settings.exact_labels)
        return cls(test, classifier.predict(test), [0] * len(test.items))

    @classmethod
    def over(
        cls, pool: Pool, splits: Sequence[Split], answers: Iterable[list[Prediction]]
    ) -> "Evaluation":
        """From the predictions for each split, in the order of trials and then of rows."""
        predictions: list[Prediction] = []
        seen: list[bool] = []
        keys = list(map(_key, pool.records.items))
        with track("scoring", len(splits)) as advance:
            for split, answer in zip(splits, answers, strict=True):
                known = Counter(map(keys.__getitem__, split.train.tolist()))
                # Under leave-one-out a row is among the training rows of its own split.
                selves = np.isin(split.test, split.train).tolist()
                seen += [
                    known[keys[row]] > own for row, own in zip(split.test, selves, strict=True)
                ]
                predictions += answer
                advance(1)
        rows = np.concatenate([split.test for split in splits])
        trials = np.concatenate([[split.trial] * len(split.test) for split in splits])
        order = np.lexsort((rows, trials)).tolist()
        test, ordered = pool.records.pick(rows[order].tolist()), [predictions[at] for at in order]
        return cls(test, ordered, trials[order].tolist(), [seen[at] for at in order])

    @property
    def correct(self) -> int:
        return int(self.right.sum())

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of accuracy: Student's over trials, or Wilson's over rows."""
        means = np.bincount(self.trials, self.right) / np.bincount(self.trials)
        if len(means) > 1:
            from scipy.special import stdtrit

            centre = means.mean()
            half = stdtrit(len(means) - 1, 0.975) * means.std(ddof=1) / len(means) ** 0.5
        else:
            rows, right = len(self.right), self.correct
            centre = (right + _Z**2 / 2) / (rows + _Z**2)
            half = _Z * (right * (rows - right) / rows + _Z**2 / 4) ** 0.5 / (rows + _Z**2)
        return max(float(centre - half), 0.0), min(float(centre + half), 1.0)

    @property
    def labels(self) -> list[str]:
        """Those that occur, in the truth or in the predictions."""
        return sorted({*self.truth, *self.predicted})

    @property
    def confusion(self) -> Counter[tuple[str, str]]:
        """The number of rows with each true and predicted label."""
        return Counter(zip(self.truth, self.predicted, strict=True))

    @property
    def per_class(self) -> list[dict[str, Any]]:
        true, predicted, confusion = Counter(self.truth), Counter(self.predicted), self.confusion
        return [
            {
                "label": label,
                "precision": confusion[label, label] / max(predicted[label], 1),
                "recall": confusion[label, label] / max(true[label], 1),
                "f1": 2 * confusion[label, label] / (true[label] + predicted[label]),
                "rows": true[label],
            }
            for label in self.labels
        ]

    @property
    def macro_f1(self) -> float:
        return float(np.mean([row["f1"] for row in self.per_class]))

    def oracle_ties(self) -> float:
        """The gzip paper's score, in which a tied vote is right if the true label is in the tie."""

        def tied(prediction: Prediction) -> set[str]:
            votes = Counter(neighbour.label for neighbour in prediction.neighbours)
            return {label for label, count in votes.items() if count == max(votes.values())}

        return float(np.mean(list(map(set.__contains__, map(tied, self.predictions), self.truth))))

    def metrics(self) -> dict[str, float | int]:
        (low, high), fresh = self.interval, self.right[np.logical_not(self.seen or False)]
        scores = {"accuracy": self.accuracy, "macro_f1": self.macro_f1}
        counts = {"correct": self.correct, "rows": len(self.right), "overlap": sum(self.seen)}
        without = {"without_overlap": float(fresh.mean())} if len(fresh) else {}
        return {**scores, "low": low, "high": high, **counts, **without}


def _key(item: Item) -> bytes:
    return fingerprint(item) if isinstance(item, File) else item


def answers(
    pool: Pool, split: Split, settings: Settings, workers: Workers, neighbours: bool
) -> list[Prediction]:
    """What a classifier of a split's training rows says of its test rows."""
    train, test = (pool.records.pick(rows.tolist()) for rows in (split.train, split.test))
    if len(set(train.labels)) == 1:  # a fold can hold the only row of the other class
        return [Prediction(train.labels[0], 1.0)] * len(test.items)
    classifier = Classifier.fit(train, settings, workers)
    [(_, predictions)] = classifier.stream([test], Request(neighbours=neighbours))
    return predictions


def evaluate(
    pool: Pool,
    splits: Sequence[Split],
    settings: Settings,
    workers: Workers,
    neighbours: bool = False,
) -> Evaluation:
    return Evaluation.over(
        pool, splits, (answers(pool, s, settings, workers, neighbours) for s in splits)
    )
