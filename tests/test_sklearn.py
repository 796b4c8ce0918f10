"""The scikit-learn estimator."""

import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas
import polars
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import corpus

import ncdcli
from ncdcli.classifiers import METHODS
from ncdcli.sklearn import NcdClassifier

(TEXTS, LABELS), (QUERIES, _) = corpus(120), corpus(30, seed=1)


def test_it_answers_as_the_api_does_and_survives_pickling():
    estimator = pickle.loads(pickle.dumps(NcdClassifier().fit(TEXTS, LABELS)))
    expected = [answer.label for answer in ncdcli.train(TEXTS, LABELS).predict(QUERIES)]
    assert estimator.predict(QUERIES).tolist() == expected
    with pytest.raises(ValueError, match="not one text"):
        estimator.predict("one")
    probabilities = estimator.predict_proba([*QUERIES, ""])
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert estimator.classes_[probabilities[:-1].argmax(axis=1)].tolist() == expected


def test_it_works_in_a_pipeline_and_a_search():
    numbers = np.array([int(label[1]) for label in LABELS])
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), NcdClassifier())
    assert cross_val_score(pipeline, np.array(TEXTS), numbers, cv=3).mean() > 0.7
    search = GridSearchCV(NcdClassifier(), {"method": ["knn", "ppm"]}, cv=2, scoring="neg_log_loss")
    assert search.fit(np.array(TEXTS)[:, None], numbers).predict(QUERIES).dtype == numbers.dtype


def test_the_package_does_not_load_scikit_learn():
    program = "import ncdcli, sys; ncdcli.train(['a', 'b'], 'xy'); print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.parametrize("method", METHODS)
def test_a_model_may_be_mapped_read_only(method, tmp_path):
    estimator = NcdClassifier(method).fit(TEXTS, LABELS)
    joblib.dump(estimator, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    assert (mapped.predict_proba(QUERIES) == estimator.predict_proba(QUERIES)).all()


def test_a_model_answers_in_joblib_workers():
    classifier = ncdcli.train(TEXTS, LABELS)
    jobs = [joblib.delayed(classifier.predict)(QUERIES)]
    assert joblib.Parallel(2, max_nbytes=0)(jobs) == [classifier.predict(QUERIES)]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1, np.nan], "NaN"),
        (["a", "b", None], "None"),
        ([0.1, 0.7, 2.5], "continuous"),
        ([1, 1, 1], "1 class"),
        ([0, 1], "inconsistent"),
    ],
)
def test_labels_that_are_no_classes_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        NcdClassifier().fit(TEXTS[:3], labels)


@pytest.mark.parametrize("library", [pandas, polars])
@pytest.mark.parametrize("more", [{}, {"id": range(len(TEXTS))}])
def test_it_takes_data_frames(library, more):
    frame = library.DataFrame({"said": TEXTS} | more)
    expected = NcdClassifier().fit(TEXTS, LABELS).predict_proba(TEXTS)
    found = NcdClassifier().fit(frame, library.Series(LABELS)).predict_proba(frame)
    assert found.tolist() == expected.tolist()
