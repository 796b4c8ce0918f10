"""Every method behind the one interface."""

import json
import random

import numpy as np
import pytest
from support import QUERIES, TRAIN, corpus, lines, tsv

import ncdcli
from ncdcli.classifiers import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_accurate_and_calibrated(method):
    classifier = ncdcli.train(*corpus(1500, signal=0.2), method=method)
    texts, truth = corpus(1000, seed=1, signal=0.2)
    predictions = classifier.predict(texts)
    accuracy = np.mean([p.label == label for p, label in zip(predictions, truth, strict=True)])
    assert accuracy > 0.7
    assert np.mean([p.confidence for p in predictions]) == pytest.approx(accuracy, abs=0.08)


@every_method
def test_the_whole_interface_through_the_command(ncd, write, method):
    job = ("classify", "--train", write("t.tsv", tsv(*corpus(400))), "-m", method)
    queries = [*corpus(150, seed=1)[0], "", "ЖЖЖ ЩЩЩ"]
    options = ("--top", 2, "--explain", "--unknown-below", 0.2, "-f", "json")
    output = ncd(*job, *options, input=lines(queries)).out
    first, *_, blank, foreign = map(json.loads, output.splitlines())
    assert first["label"] == first["top"][0]["label"] and len(first["top"]) == 2
    assert first["phrases"] and blank["label"] == ""
    assert foreign["label"] == "unknown" or method == "tree"
    assert json.loads(ncd(*job, *options, input=queries[0]).out) == first


@every_method
@pytest.mark.kernels
def test_one_row_a_class_and_binary_files(method):
    texts = ["apples and pears and plums", "trains, buses, trams"]
    predictions = ncdcli.train(texts, "ab", method=method).predict(texts)
    assert [p.label for p in predictions] == ["a", "b"]
    rng = random.Random(0)
    stems = [rng.randbytes(2000) + bytes(500) for _ in range(2)]
    files = [stems[i % 2] + rng.randbytes(300) for i in range(12)]
    classifier = ncdcli.train(files[:10], "ab" * 5, method=method)
    assert [p.label for p in classifier.predict([*files[10:], b""], explain=True)][:2] == ["a", "b"]


@pytest.mark.parametrize("options", [{}, {"dictionaries": 5}, {"dict_size": 2000}])
def test_dictionaries_are_fair_to_a_small_class(options):
    texts, labels = corpus(600)
    classifier = ncdcli.train(
        [*texts, "zebra quokka wombat"], [*labels, "x"], method="dict", **options
    )
    assert "x" not in {p.label for p in classifier.predict(corpus(200, seed=1)[0])}
    assert classifier.predict(["zebra quokka wombat"])[0].label == "x"


@pytest.mark.parametrize(
    "options",
    [
        "-m ppm -k 3",
        "-m bow -c gzip",
        "--order 3",
        "-m ppm --order 7",
        "-m ppm --columns distance",
        "--rules",
    ],
)
def test_an_option_that_cannot_apply_is_refused(ncd, options):
    ncd.fails("classify", "--train", TRAIN, QUERIES, *options.split(), status=2)


def test_many_small_classes_are_right_or_refused():
    texts = corpus(600, signal=0)[0]  # nothing that a class's two rows share tells them apart
    labels = [row // 2 for row in range(400)] + list(range(200, 400))
    for method in ("knn", "mix", "ppm"):
        classifier = ncdcli.train(texts, labels, method=method)
        assert ncdcli.evaluate(classifier, texts, labels).accuracy > 0.97
    for method in ("mix", "dict", "bow"):
        with pytest.raises(ncdcli.DataError, match=f"000 for -m {method}; use -m knn"):
            ncdcli.train(["some text"] * 5001, range(5001), method=method)
