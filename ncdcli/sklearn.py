"""The classifier as a scikit-learn estimator. `import ncdcli` does not load this module."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from ncdcli.core.arrays import Array
from ncdcli.jobs.classify import train
from ncdcli.readers.values import is_table


def _items(column: Any) -> Any:
    """One column gives its cells, a wider array its rows, and a wider data frame its table."""
    if isinstance(column, str | bytes):
        raise ValueError("X must be a list of texts, and not one text")
    shape: Any = getattr(column, "shape", ())
    if len(shape) == 2:
        if shape[1] > 1 and is_table(column):
            return column
        rows = np.asarray(column, object)
        column = rows[:, 0] if shape[1] == 1 else rows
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
        metric: str = "auto",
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
        items, y = _items(X), column_or_1d(y, warn=True)
        check_consistent_length(items, y)
        assert_all_finite(y, input_name="y")
        if y.dtype == object and None in y:
            raise ValueError("Input y contains None.")
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has {len(self.classes_)} class, and training needs at least 2")
        self.classifier_ = train(items, list(map(_name, numbers)), **self.get_params())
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
