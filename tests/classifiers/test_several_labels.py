"""Several labels a row."""

import json

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from support import lines, tagged

import ncdcli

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
