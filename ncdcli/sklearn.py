"""The classifier as a scikit-learn estimator. `import ncdcli` does not load this module."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ncdcli.core.arrays import Array
from ncdcli.jobs.classify import train


def _items(column: Any) -> list[Any]:
    """A data frame or an array of one column gives its cells, and a wider one its rows."""
    if isinstance(column, str | bytes):
        raise ValueError("X must be a list of texts, and not one text")
    if getattr(column, "ndim", 1) == 2:
        rows = np.asarray(column, object)
        column = rows[:, 0] if rows.shape[1] == 1 else rows
    return [str(item) if isinstance(item, str) else item for item in column]


def _name(number: int) -> str:
    """Classes may be of any type. A name that no text holds is never taken out of one."""
    return f"\0{number}"


class NcdClassifier(ClassifierMixin, BaseEstimator):
    """Takes texts as they are, with no vectoriser. Its parameters are options of `ncdcli.train`."""

    def __init__(
        self,
        method: str = "knn",
        compressor: str = "auto",
        metric: str = "ncd",
        k: int | None = None,
        balanced: bool = False,
        unlabelled: Iterable[str] | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self.method = method
        self.compressor = compressor
        self.metric = metric
        self.k = k
        self.balanced = balanced
        self.unlabelled = unlabelled
        self.seed = seed
        self.jobs = jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def fit(self, X: Any, y: Any) -> "NcdClassifier":
        self.classes_, numbers = np.unique(column_or_1d(y), return_inverse=True)
        self.classifier_ = train(_items(X), map(_name, numbers), **self.get_params())
        return self

    def _ranked(self, X: Any, top: int) -> tuple[Array, Array]:
        """For each item, the likeliest classes and their confidences. A blank one has none."""
        check_is_fitted(self)
        answers = self.classifier_.predict(_items(X), top=top)
        blank = [(_name(number), 0.0) for number in range(top)]
        pairs = [[(int(name[1:]), value) for name, value in x.top or blank] for x in answers]
        ranked = np.array(pairs).reshape(len(answers), top, 2)
        return ranked[:, :, 0].astype(int), ranked[:, :, 1]

    def predict(self, X: Any) -> Array:
        numbers, _ = self._ranked(X, top=1)
        return self.classes_[numbers[:, 0]]

    def predict_proba(self, X: Any) -> Array:
        """What confidence an unfamiliar text lacks is shared evenly, so that each row sums to 1."""
        check_is_fitted(self)
        numbers, confidences = self._ranked(X, top=len(self.classes_))
        confidences += (1 - confidences.sum(axis=1, keepdims=True)).clip(1e-9) / len(self.classes_)
        probabilities = np.empty_like(confidences)
        np.put_along_axis(probabilities, numbers, confidences, axis=1)
        return probabilities / probabilities.sum(axis=1, keepdims=True)
