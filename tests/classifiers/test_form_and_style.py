"""The views of the default classifier: form, common words, and the columns of a table."""

import json
import pickle
import random
import re
import string
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from sklearn.svm import LinearSVC
from support import corpus, lines, tsv

import ncdcli
from ncdcli.classifiers import margins, views
from ncdcli.core.arrays import Ragged, offsets_of
from ncdcli.core.items import with_cells

_TOKEN = re.compile(rb"[A-Za-z0-9]+|\S")


def kept(classifier):
    found = classifier.predictor.model.views
    return [view.reader.name for view in found.views] if found else []


def predicted(classifier, queries):
    return [answer.label for answer in classifier.predict(queries)]


def domains(rows, seed):
    rng = random.Random(seed)
    sizes = [(8, 16)[row % 2] for row in range(rows)]
    texts = ["".join(rng.choices(string.ascii_lowercase, k=size)) + ".com" for size in sizes]
    return texts, [f"of{size}" for size in sizes]


QUESTIONS = [f"q{number}" for number in range(10)]


def survey(rows, seed):
    """Every cell is yes or no. The label is the majority of three columns."""
    rng = random.Random(seed)
    answers = [{name: rng.choice(["yes", "no"]) for name in QUESTIONS} for _ in range(rows)]
    votes = [[row["q2"], row["q5"], row["q7"]].count("yes") for row in answers]
    labels = ["north" if count >= 2 else "south" for count in votes]
    return [row | {"label": label} for row, label in zip(answers, labels, strict=True)]


def csv_of(rows, names):
    return lines([",".join(names), *(",".join(row[name] for name in names) for row in rows)])


def _kinds(token):
    return ["a" if x.islower() else "A" if x.isupper() else "9" for x in token.decode()]


def _shape(token):
    return re.sub(r"(.)\1+", r"\1", "".join(_kinds(token)))[:3] if token.isalnum() else token


def slow_form(text):
    tokens = _TOKEN.findall(text)
    shapes = list(map(_shape, tokens))
    start = (frozenset(_kinds(tokens[0])) if tokens[0].isalnum() else None, len(tokens[0]))
    length = len(b"".join(tokens))
    dropped_bits = length.bit_length() - 3 if length >= 64 else 0
    yield from b"".join(tokens)
    yield from zip([None, *shapes], shapes, strict=False)
    yield from [("first", tokens[0]), ("last", tokens[-1])]
    yield from [("length", length >> dropped_bits << dropped_bits), start, (start, tokens[-1])] * 2


def slow_words(text):
    tokens = _TOKEN.findall(text.lower())
    yield from tokens
    yield from pairwise(tokens)


def slow_columns(row):
    for column, cell in enumerate(row.cells.lower().split(b"\x1e")[:-1]):
        tokens = _TOKEN.findall(cell)
        yield column, "cell", *tokens
        yield from ((column, feature) for feature in slow_words(cell))
        for at, token in enumerate(tokens):
            yield column, "start", *tokens[: at + 1]
            if token.isdigit():
                number = (column, "number", *tokens[at - 1 : at][:at], len(token))
                yield from ((*number, token[:count]) for count in range(min(len(token), 4)))


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("name", "slow"), [("form", slow_form), ("words", slow_words), ("names", slow_columns)]
)
def test_features_are_those_of_a_slow_reference(name, slow):
    rng = random.Random(1)

    def text(most):
        return ("b" + "".join(rng.choices("aaB7771.- ", k=rng.randrange(most)))).encode()

    items = [text(120) for _ in range(8)]
    if name == "names":
        items = [with_cells(b"", [text(20), b"", text(20)]) for _ in range(8)]
    counted = views.ViewReader(name, 24, keeps_capitals=True).count(items)
    bounds = counted.slots.offsets
    ours = [
        dict(zip(counted.slots.values[a:b], (counted.counts[a:b] ** 2).round(), strict=True))
        for a, b in pairwise(bounds)
    ]
    theirs = [Counter(slow(item)) for item in items]

    def products(bags):
        """These do not depend on what the features are called."""
        return [[sum(n * y.get(key, 0) for key, n in x.items()) for y in bags] for x in bags]

    assert products(ours) == products(theirs)


@pytest.mark.kernels
@pytest.mark.parametrize("name", views.DESIGNS)
@pytest.mark.parametrize("byte", [b"", b"a", b".", b"1.", b"\x1e", b"\x80", b"\xe4", b"\0"])
def test_features_fit_the_room_that_is_made_for_them(name, byte):
    item = with_cells(byte * 70_000, [byte * 70_000, b"1", b"2"])
    counted = views.ViewReader(name, 10, keeps_capitals=False).count([item, b""])
    assert counted.counts.min(initial=1) >= 1
    assert len(set(counted.slots.row(0))) == len(counted.slots.row(0))


@pytest.mark.kernels
def test_averaged_margins_with_amounts_converge_to_the_linear_svm():
    rng = np.random.default_rng(0)
    vectors, labels = rng.random((60, 12), np.float32), np.arange(60, dtype=np.int32) % 3
    rows = Ragged(offsets_of([12] * 60), np.tile(np.arange(12, dtype=np.int32), 60))
    model = margins.Margins.train(
        views._Table(rows, np.full(12, 60)),
        np.ones(13),
        3,
        margins.Hyperparameters.usual(60, 3, passes=80),
        margins.one_each(labels),
        vectors.ravel(),
        is_averaged=True,
    )
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    svm = LinearSVC(intercept_scaling=0.1**0.5, tol=1e-7).fit(unit, labels)
    expected = svm.decision_function(unit)
    assert model.score(rows, vectors.ravel()) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("method", ["knn", "mix"])
def test_classes_that_differ_in_length_survive_saving(ncd, write, method):
    queries, truth = domains(40, seed=1)
    ncd("train", "--train", write("train.tsv", tsv(*domains(60, seed=0))), "-m", method, "-o", "m")
    saved = ncd("classify", "--model", "m", input=lines(queries))
    assert saved.column(0) == truth
    assert saved == ncd("classify", "--train", "train.tsv", "-m", method, input=lines(queries))


def test_classes_that_differ_in_letter_case():
    groups = ["", "C", "CC", "CCC", "CN", "CO", "Cl", "F", "N", "O"]
    texts = [group + ring for group in groups for ring in ("c1ccccc1", "C1CCCCC1")]
    labels = ["aromatic", "saturated"] * len(groups)
    assert predicted(ncdcli.train(texts, labels), texts) == labels


@pytest.mark.parametrize(("in_capitals", "are_alike"), [(9, True), (10, False)])
def test_capitals_are_only_emphasis_unless_a_tenth_of_the_rows_have_them(in_capitals, are_alike):
    texts, labels = domains(100, seed=0)
    texts[:in_capitals] = map(str.upper, texts[:in_capitals])
    classifier = ncdcli.train(texts, labels)
    assert kept(classifier) == ["form"]
    scores = classifier.predictor.model.score(["émile.com".encode(), "ÉMILE.COM".encode()]).by_class
    assert (scores[0] == scores[1]).all() == are_alike


def test_classes_that_differ_in_how_often_they_use_the_same_words():
    def passages(rows, seed):
        rng = random.Random(seed)
        shares = [((3, 2, 2), (2, 3, 2))[row % 2] for row in range(rows)]
        texts = [" ".join(rng.choices(["on", "no", "oon"], x, k=600)) for x in shares]
        return texts, list(map(str, shares))

    classifier = ncdcli.train(*passages(80, seed=0), cut=False)
    queries, truth = passages(30, seed=1)
    assert "words" in kept(classifier)
    assert predicted(classifier, queries) == truth


def test_views_that_do_not_help_are_dropped():
    assert kept(ncdcli.train(*corpus(300))) == []


@pytest.mark.parametrize(("k", "expected"), [(19, []), (20, ["form"])])
def test_fewer_neighbours_than_usual_decide_alone(k, expected):
    assert kept(ncdcli.train(*domains(60, seed=0), k=k)) == expected


def test_a_view_is_kept_only_if_it_gains_enough(monkeypatch):
    """Thirty rows that are all guesses cost 30 ln 2 = 21 nats, so no view can gain 25."""
    assert kept(ncdcli.train(*domains(30, seed=0))) == ["form"]
    assert kept(ncdcli.train(*domains(6, seed=0))) == []
    monkeypatch.setattr(views, "MIN_GAIN", 25)
    assert kept(ncdcli.train(*domains(30, seed=0))) == []


@pytest.mark.parametrize("trial_bytes", [5_000, 500_000])
def test_a_view_that_passes_on_a_sample_learns_from_all_rows(monkeypatch, trial_bytes):
    expected = ncdcli.train(*domains(200, seed=0)).predictor.model.views.weights
    monkeypatch.setattr(views, "TRIAL_BYTES", trial_bytes)
    assert (ncdcli.train(*domains(200, seed=0)).predictor.model.views.weights == expected).all()


def test_columns_count_however_the_queries_come(ncd, write):
    names = [*QUESTIONS, "label"]
    ncd("train", "--train", write("train.csv", csv_of(survey(300, seed=0), names)), "-o", "m")
    rows = survey(20, seed=1)
    classify = "classify", "--model", "m", "--columns", "label,confidence"
    expected = ncd(*classify, write("q.csv", csv_of(rows, QUESTIONS)))
    assert expected.column(0) == [row["label"] for row in rows]
    deliveries = {
        "labelled.csv": csv_of(rows, names),
        "reordered.csv": csv_of(rows, names[::-1]),
        "headless.csv": csv_of(rows, names).partition("\n")[2],
        "bare.csv": csv_of(rows, QUESTIONS).partition("\n")[2],
        "rows.jsonl": lines(json.dumps(dict(reversed(row.items()))) for row in rows),
    }
    for name, data in deliveries.items():
        assert ncd(*classify, write(name, data)) == expected, name
        assert ncd(*classify, input=data) == expected, name


def postal_table():
    rng = random.Random(0)
    texts, labels = corpus(200, signal=0.15)
    codes = [f"{label[1]}{rng.randrange(10**4):04}" for label in labels]
    return [
        {"note": x, "code": y, "label": z} for x, y, z in zip(texts, codes, labels, strict=True)
    ]


def test_a_plain_line_gets_the_answer_that_it_would_without_views(write, tmp_path):
    write("train.csv", csv_of(postal_table(), ["note", "code", "label"]))
    classifier = ncdcli.train(ncdcli.read(tmp_path / "train.csv"))
    queries, truth = corpus(20, seed=1, signal=0.7)
    assert kept(classifier)
    assert predicted(classifier, queries) == truth
    model, items = classifier.predictor.model, [query.encode() for query in queries]
    with_views = model.score(items).by_class
    model.views = None
    assert (model.score(items).by_class == with_views).all()


def test_a_missing_field_is_an_empty_cell(ncd, write):
    names = [*QUESTIONS, "label"]
    train = write("train.csv", csv_of(survey(300, seed=0), names))
    row = dict.fromkeys(QUESTIONS, "yes") | {"q0": "", "q2": "no", "q5": "no"}
    blank = ncd("classify", "--train", train, write("q.csv", csv_of([row], QUESTIONS)))
    del row["q0"]
    missing = ncd("classify", "--train", train, input=lines([json.dumps(row)]))
    assert blank.column(0) == ["south"]
    assert missing.column(1) == blank.column(1)


def test_cells_reach_other_processes():
    row = pickle.loads(pickle.dumps(with_cells(b"a b", [b"a", b"", b"b"])))
    assert (row, row.cells) == (b"a b", b"a\x1e\x1eb\x1e")
