"""Several labels a row."""

import json

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from support import corpus, lines, tagged

import ncdcli
from ncdcli.classifiers import several

TEXTS, TAGS = tagged(300)
QUERIES, TRUTH = tagged(60, seed=1)


def rows(form, texts=TEXTS, tags=TAGS):
    return "".join(form(text, names) + "\n" for text, names in zip(texts, tags, strict=True))


def with_commas(text, names):
    return f"{','.join(names)}\t{text}"


FORMS = {
    "commas.tsv": (with_commas, ["--label-separator", ","]),
    "bars.csv": (lambda text, names: f"{text},{' | '.join(names)}", ["--label-separator", "|"]),
    "pandas.tsv": (lambda text, names: f"{names}\t{text}", ["--label-separator", ","]),
    "lists.jsonl": (lambda text, names: json.dumps({"tags": names, "text": text}), []),
    "fasttext.txt": (lambda text, names: "".join(f"__label__{n} " for n in names) + text, []),
}


@pytest.fixture(scope="module")
def classifier():
    return ncdcli.train(TEXTS, TAGS)


@pytest.mark.kernels
def test_the_scores_agree_with_scikit_learn(classifier):
    answers = classifier.predict(QUERIES)
    binary = MultiLabelBinarizer().fit(TAGS).transform
    true, predicted = binary(TRUTH), binary([answer.labels for answer in answers])
    result = ncdcli.evaluate(classifier, QUERIES, TRUTH)
    assert result.micro_f1 == pytest.approx(f1_score(true, predicted, average="micro"))
    assert result.macro_f1 == pytest.approx(f1_score(true, predicted, average="macro"))
    assert result.accuracy == (true == predicted).all(axis=1).mean()
    assert result.micro_f1 > 0.85 and result.precision_at_1 > 0.9
    assert {len(answer.labels) for answer in answers} >= {1, 2}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_model_and_leaks_nothing(ncd, write, classifier, name):
    form, options = FORMS[name]
    expected = [",".join(answer.labels) for answer in classifier.predict(QUERIES)]
    ncd("train", "--train", write(name, rows(form)), *options, "-o", "m")
    assert ncd("classify", "--model", "m", input=lines(QUERIES)).column(0) == expected
    misleading = write(f"test-{name}", rows(form, QUERIES, TRUTH[::-1]))
    assert ncd("classify", "--model", "m", misleading).column(0) == expected


def test_json_has_a_list(ncd, classifier):
    classifier.save(ncd.folder / "m")
    answer = json.loads(ncd("classify", "--model", "m", "-f", "json", input=QUERIES[0]).out)
    assert answer["labels"] == answer["label"].split(",")


def test_labels_that_look_like_lists_get_a_hint(ncd, write):
    outcome = ncd.run("train", "--train", write("t.tsv", rows(with_commas)), "-o", "m")
    assert "--label-separator ','" in outcome.err
    places = [[("Paris, France", "Oslo, Norway")[row % 2]] for row in range(len(TEXTS))]
    ncd("train", "--train", write("places.tsv", rows(with_commas, tags=places)), "-o", "m")


@pytest.mark.parametrize("options", ["-m ppm", "-c gzip", "--balanced"])
def test_a_method_that_takes_one_label_says_so(ncd, write, options):
    train = write("t.txt", rows(FORMS["fasttext.txt"][0]))
    message = ncd.fails("train", "--train", train, "-o", "m", *options.split(), status=2)
    assert f"several labels a row, and {options} takes one" in message


def with_untagged(texts, tags, seed):
    """A third as many rows again, which have only common words."""
    plain = corpus(len(texts) // 3, seed, signal=0)[0]
    return [*texts, *plain], [*tags, *([] for _ in plain)]


SOME, SOME_QUERIES = with_untagged(TEXTS, TAGS, seed=2), with_untagged(QUERIES, TRUTH, seed=3)


@pytest.fixture(scope="module")
def with_none():
    return ncdcli.train(*SOME)


def test_no_label_is_a_lesson_and_an_answer(classifier, with_none):
    answers = with_none.predict(SOME_QUERIES[0])
    tagged_answers, plain_answers = answers[: len(QUERIES)], answers[len(QUERIES) :]
    assert sum(not answer.labels for answer in tagged_answers) <= 1
    nones = [answer for answer in plain_answers if not answer.labels]
    assert len(nones) >= 18 and all(x.label == "" and x.confidence > 0.3 for x in nones)
    assert with_none.predict([""])[0].confidence == 0
    assert with_none.labels == classifier.labels
    assert all(answer.labels for answer in classifier.predict(SOME_QUERIES[0]))
    assert with_none.predict(SOME_QUERIES[0][-1:], only=["c0", "c1"])[0].labels == []


def test_no_label_is_scored_as_scikit_learn_scores_it(with_none):
    binary = MultiLabelBinarizer().fit(TAGS).transform
    result = ncdcli.evaluate(with_none, *SOME_QUERIES)
    true, predicted = binary(SOME_QUERIES[1]), binary([x.labels for x in result.predictions])
    assert result.micro_f1 == pytest.approx(f1_score(true, predicted, average="micro"))
    assert result.macro_f1 == pytest.approx(f1_score(true, predicted, average="macro"))
    assert result.accuracy == (true == predicted).all(axis=1).mean()


@pytest.mark.parametrize("name", FORMS)
def test_every_form_can_say_no_label(ncd, write, with_none, name):
    form, options = FORMS[name]
    ncd("train", "--train", write(name, rows(form, *SOME)), *options, "-o", "m")
    answers = ncd("classify", "--model", "m", input=lines(SOME_QUERIES[0])).column(0)
    assert answers == [answer.label for answer in with_none.predict(SOME_QUERIES[0])]


def test_one_label_or_none_is_enough_and_none_alone_is_not():
    texts, labels = corpus(60, classes=2, signal=0.6)
    tags = [[label] if label == "c0" else [] for label in labels]
    assert ncdcli.cross_validate(texts, tags).accuracy > 0.95
    with pytest.raises(ncdcli.DataError, match="every list of labels is empty"):
        ncdcli.train(texts, [[] for _ in texts])


@pytest.mark.kernels
@pytest.mark.parametrize("limit", [6, 7, 8])
def test_labels_share_columns_past_a_limit_and_lose_little(monkeypatch, tmp_path, limit):
    monkeypatch.setattr(several, "_MAX_COLUMNS", limit)
    classifier = ncdcli.train(TEXTS, TAGS)
    model = classifier.predictor.model
    assert model.parts().margins.arrays.weights.shape[1] == min(limit, 7)
    assert len(set(map(tuple, model._label_columns))) == 7
    assert ncdcli.evaluate(classifier, QUERIES, TRUTH).micro_f1 > 0.85
    classifier.save(tmp_path / "m")
    monkeypatch.undo()
    assert ncdcli.load(tmp_path / "m").predict(QUERIES) == classifier.predict(QUERIES)


@pytest.mark.parametrize("wrap", [str, lambda name: {"name": name}], ids=["plain", "nested"])
def test_an_empty_list_is_a_lesson_and_a_null_is_a_gap(ncd, write, with_none, wrap):
    def form(text, names):
        return json.dumps({"text": text, "labels": names and list(map(wrap, names))})

    train = ncd.folder / write("t.jsonl", rows(form, *SOME) + form("not labelled yet", None))
    with pytest.warns(ncdcli.NcdWarning, match="passed over 1 of 401 rows"):
        classifier = ncdcli.train(ncdcli.Source(train))
    assert classifier.predict(SOME_QUERIES[0]) == with_none.predict(SOME_QUERIES[0])
