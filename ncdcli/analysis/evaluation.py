"""Scores of predictions against the truth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ncdcli.classifiers.classifier import Classifier
from ncdcli.records.batch import Records


@dataclass
class Evaluation:
    truth: Sequence[str]
    predicted: Sequence[str]

    @classmethod
    def of(cls, classifier: Classifier, test: Records) -> "Evaluation":
        return cls(test.labels, [prediction.label for prediction in classifier.predict(test)])

    @property
    def correct(self) -> int:
        return sum(map(str.__eq__, self.truth, self.predicted))

    @property
    def accuracy(self) -> float:
        return self.correct / len(self.truth)

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the labels that occur, in the truth or in the predictions."""
        right = Counter(t for t, p in zip(self.truth, self.predicted, strict=True) if t == p)
        seen = Counter([*self.truth, *self.predicted])
        return sum(2 * right[label] / seen[label] for label in seen) / len(seen)
