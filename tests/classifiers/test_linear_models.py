"""The margins, and `bow`, against scikit-learn."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from support import INLINE, corpus

import ncdcli
from ncdcli.classifiers import margins
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.scheme import Scheme

pytestmark = pytest.mark.kernels


def test_bow_is_scikit_learns_pipeline():
    (texts, labels), (queries, _) = corpus(300), corpus(40, seed=1)
    vectoriser = TfidfVectorizer(sublinear_tf=True)
    svm = LinearSVC(random_state=0).fit(vectoriser.fit_transform(texts), labels)
    evidence = ncdcli.train(texts, labels, method="bow").predictor.model.evidence(
        [q.encode() for q in queries]
    )
    assert evidence.terms[0] == pytest.approx(
        svm.decision_function(vectoriser.transform(queries)), abs=1e-3
    )


@pytest.mark.parametrize("classes", [4, 19])
def test_margins_converge_to_the_linear_svm(classes):
    texts, names = corpus(80, classes=classes)
    labels = np.array([int(name[1:]) for name in names], np.int32)
    index = Index.build([text.encode() for text in texts], Scheme(ngrams=[3, 5], words=3), INLINE)
    vectors = np.zeros((80, index.vocabulary.size))
    for row in range(80):
        vectors[row, index.rows.row(row)] = index.rarities()[index.rows.row(row)]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    svm = LinearSVC(intercept_scaling=0.1**0.5, tol=1e-7).fit(vectors, labels)
    hyperparameters = margins.Hyperparameters.usual(80, classes, passes=60)._replace(least_rows=1)
    model = margins.Margins.train(
        index, index.rarities(), classes, hyperparameters, margins.one_each(labels)
    )
    ours = model.score(index.rows)
    assert ours == pytest.approx(svm.decision_function(vectors), abs=1e-3)
