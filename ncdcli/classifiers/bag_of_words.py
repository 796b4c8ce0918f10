"""`bow`: scikit-learn's TF-IDF of words with a linear SVM, the baseline that uses no compression.

scikit-learn fits the model. Scoring needs only its arrays, so a saved model works without it.
"""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from ncdcli.classifiers.base import Context, Fitted
from ncdcli.classifiers.linear import Evidence, LinearModel
from ncdcli.classifiers.training import Training
from ncdcli.compressors.phrase.quoting import MAX_QUOTED
from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError, MissingLibrary
from ncdcli.core.items import Item, content
from ncdcli.core.stored import Fields, Stored

# scikit-learn's words of two or more letters, and each character of unspaced East Asian text.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{2,}")
_MARGIN_WEIGHT = 3.0  # an SVM's margins are about this much smaller than log odds


def _words(item: Item) -> list[str]:
    return _WORD.findall(content(item).decode(errors="replace").lower())


class _Vector(NamedTuple):
    rows: list[int]  # of an item's known words
    values: Array  # their TF-IDF, at unit length
    known_share: float  # of its words


@dataclass
class BagOfWords(LinearModel):
    words: list[str]
    idf: Array
    coefficients: Array  # (words, classes)
    intercepts: Array
    weights: Array

    @property
    def releases_gil(self) -> bool:
        return False

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @property
    def confidence_feature_count(self) -> int:
        return 1

    def estimated_ns(self, nbytes: int) -> int:
        return 5000 + 30 * nbytes

    def _vector(self, item: Item) -> _Vector:
        counts = Counter(map(self._rows.get, _words(item)))
        unknown = counts.pop(None, 0)
        rows = [row for row in counts if row is not None]
        values = (1 + np.log(np.fromiter(counts.values(), float))) * self.idf[rows]
        length = np.sqrt(values @ values) or 1
        return _Vector(rows, values / length, counts.total() / max(counts.total() + unknown, 1))

    def evidence(self, items: Sequence[Item]) -> Evidence:
        vectors = list(map(self._vector, items))
        margins = np.array([vector.values @ self.coefficients[vector.rows] for vector in vectors])
        known = np.array([vector.known_share for vector in vectors])
        terms = np.array([margins + self.intercepts])
        return Evidence(terms, confidence_features=known[:, None], familiarity=known)

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        rows, values, _ = self._vector(item)
        lead = values * (self.coefficients[rows, label] - self.coefficients[rows].mean(axis=1))
        best = np.argsort(-lead, kind="stable")[:MAX_QUOTED]
        return [self.words[rows[at]] for at in best if lead[at] > 0]

    def store(self) -> Fields:
        return {
            "words": self.words,
            "idf": self.idf,
            "coefficients": self.coefficients,
            "intercepts": self.intercepts,
            "weights": self.weights,
        }


def restore(stored: Stored, context: Context) -> BagOfWords:
    words = stored.list_of("words", str)
    return BagOfWords(
        words=words,
        idf=stored.finite("idf", np.float64, len(words)),
        coefficients=stored.finite("coefficients", np.float32, len(words), context.classes),
        intercepts=stored.finite("intercepts", np.float64, context.classes),
        weights=stored.finite("weights", np.float64, 1),
    )


def fit(training: Training) -> Fitted:
    if find_spec("sklearn") is None:
        raise MissingLibrary("-m bow", "scikit-learn", extra="bow")
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.svm import LinearSVC

    training.check_memory(per_byte=20)
    vectoriser = CountVectorizer(analyzer=list)
    try:
        counts = vectoriser.fit_transform(map(_words, training.items))
    except ValueError:
        raise DataError("the training data has no words for -m bow; try -m knn") from None
    words = vectoriser.get_feature_names_out()

    def build(labelling: Array) -> BagOfWords:
        """It knows only the words of its own rows, so a held-out row is as new as a query."""
        rows = np.flatnonzero(labelling >= 0)
        known = np.unique(counts[rows].indices)
        known = known if len(known) else np.arange(len(words))  # an SVM needs some feature
        weighting = TfidfTransformer(sublinear_tf=True)
        vectors = weighting.fit_transform(counts[rows][:, known])
        svm: Any = LinearSVC(random_state=training.settings.seed)
        with warnings.catch_warnings(action="ignore"):  # of classes with few rows
            svm.fit(vectors, labelling[rows])
        signs = np.array([-1, 1]) if training.classes == 2 else 1  # two classes share one margin
        return BagOfWords(
            words=words[known].tolist(),
            idf=weighting.idf_,
            coefficients=np.ascontiguousarray(svm.coef_.T * signs, np.float32),
            intercepts=svm.intercept_ * signs,
            weights=np.array([_MARGIN_WEIGHT]),
        )

    folds = training.folds()
    models = map(build, training.labellings(folds))
    return next(models).fitted(training, folds, without_each_fold=models)
