"""`bow`: scikit-learn's TF-IDF of words with a linear SVM, the baseline that uses no compression.

scikit-learn fits the model. Scoring needs only its arrays, which spares a saved model the import.
"""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ncdcli.arrays import Array
from ncdcli.classifiers.base import Fitted, Training
from ncdcli.classifiers.blend import Blend, Poll
from ncdcli.errors import DataError
from ncdcli.items import Item, content

# scikit-learn's words of two or more letters, and each character of unspaced East Asian text.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{2,}")


def _words(item: Item) -> list[str]:
    return _WORD.findall(content(item).decode(errors="replace").lower())


@dataclass
class BagOfWords(Blend):
    words: list[str]
    idf: Array
    coefficients: Array  # a row for each word, and a column for each class
    intercepts: Array
    weights: Array

    @property
    def threads(self) -> bool:
        return False

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def effort(self, nbytes: int) -> int:
        return 5000 + 30 * nbytes

    def _vector(self, item: Item) -> tuple[list[int], Array, float]:
        """The item's known words, their TF-IDF at unit length, and their share of its words."""
        counts = Counter(map(self._rows.get, _words(item)))
        unknown = counts.pop(None, 0)
        rows = [row for row in counts if row is not None]
        values = (1 + np.log(np.fromiter(counts.values(), float))) * self.idf[rows]
        share = counts.total() / max(counts.total() + unknown, 1)
        return rows, values / (np.sqrt(values @ values) or 1), share

    def poll(self, items: Sequence[Item]) -> Poll:
        vectors = list(map(self._vector, items))
        margins = np.array([values @ self.coefficients[rows] for rows, values, _ in vectors])
        known = np.array([share for _, _, share in vectors])
        return Poll((margins + self.intercepts)[None], known[:, None], known)

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        rows, values, _ = self._vector(item)
        lead = values * (self.coefficients[rows, label] - self.coefficients[rows].mean(axis=1))
        return [self.words[rows[at]] for at in np.argsort(-lead, kind="stable")[:5] if lead[at] > 0]


def fit(training: Training) -> Fitted:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    training.check_memory(20)
    vectoriser = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    try:
        vectors = vectoriser.fit_transform(map(_words, training.items))
    except ValueError:
        raise DataError("the training data has no words for -m bow; try -m knn") from None
    words = vectoriser.get_feature_names_out().tolist()

    def build(labels: Array) -> BagOfWords:
        kept = np.flatnonzero(labels >= 0)
        with warnings.catch_warnings(action="ignore"):  # of classes with few rows
            svm: Any = LinearSVC(random_state=training.settings.seed).fit(
                vectors[kept], labels[kept]
            )
        signs = np.array([-1, 1]) if training.classes == 2 else 1  # two classes share one margin
        coefficients = np.ascontiguousarray(svm.coef_.T * signs, np.float32)
        return BagOfWords(
            words, vectoriser.idf_, coefficients, svm.intercept_ * signs, np.full(1, 3.0)
        )

    folds = training.folds()
    models = map(build, training.labellings(folds))
    return next(models).tuned(training, folds, models)
