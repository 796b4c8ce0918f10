"""Every method behind the one interface, and each against a slow reference."""

import json
import math
import random
import re
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from support import INLINE, QUERIES, TRAIN, corpus, lines, tsv

import ncdcli
from ncdcli.classifiers import METHODS, margins, ppm
from ncdcli.classifiers.substrings import Substrings
from ncdcli.classifiers.tree_growth import FIRST, LAST, SPLIT, Limits, grow
from ncdcli.compressors.phrase import Index
from ncdcli.compressors.phrases import normalised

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
    output = ncd(*job, *options, "-j", 2, input=lines(queries)).out
    assert output == ncd(*job, *options, "-j", 1, input=lines(queries)).out
    first, *_, blank, foreign = map(json.loads, output.splitlines())
    assert first["label"] == first["top"][0]["label"] and len(first["top"]) == 2
    assert first["phrases"] and blank["label"] == ""
    assert foreign["label"] == "unknown" or method == "tree"
    assert json.loads(ncd(*job, *options, input=queries[0]).out) == first


@every_method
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


def ppm_nats(training, query, order):
    def grams(text):
        padded = b"\x0b" * order + b" " + text + b" \n"
        return [padded[i : i + order + 1] for i in range(len(padded) - order)]

    counts = {order + 1: Counter(gram for text in training for gram in grams(text))}
    for length in range(order, 0, -1):
        counts[length] = Counter(gram[1:] for gram in counts[length + 1])

    def chance(gram):
        if not gram:
            return 1 / 256
        seen = [n for other, n in counts[len(gram)].items() if other[:-1] == gram[:-1]]
        if not seen:
            return chance(gram[1:])
        own = max(counts[len(gram)][gram] - 0.85, 0)
        return (own + 0.85 * len(seen) * chance(gram[1:])) / sum(seen)

    return -sum(math.log(chance(gram)) for gram in grams(query))


@pytest.mark.parametrize("order", [0, 1, 4, 6])
def test_ppm_code_lengths(order):
    texts = [text.encode() for text in corpus(21, length=4)[0]]
    classes = [texts[at::7] for at in range(7)]
    weights = [ppm.estimate_class(order, "text", some) for some in classes]
    model = ppm.Ppm.merge(order, "text", weights, np.zeros((2, 7)))
    queries = [texts[0], b"x", *(text.encode() for text in corpus(3, seed=1, length=4)[0])]
    expected = [[ppm_nats(some, query, order) for some in classes] for query in queries]
    assert model.code_lengths(queries)[0] == pytest.approx(np.array(expected), rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_every_split_is_the_best_of_all_substrings(seed):
    rng = random.Random(seed)
    texts = [bytes(rng.choices(b"abc", k=rng.randrange(14))) for _ in range(60)]
    labels = np.array([rng.randrange(3) for _ in texts], np.int32)
    everything = {t[i:j] for t in texts for j in range(len(t) + 1) for i in range(j)}

    def entropy(rows):
        counts = np.bincount(labels[rows])
        return -sum(n * math.log(n / len(rows)) for n in counts if n)

    def gain(rows, substring):
        holds = np.array([substring in texts[row] for row in rows])
        if min(holds.sum(), (~holds).sum()) < 2:
            return 0
        return entropy(rows) - entropy(rows[holds]) - entropy(rows[~holds])

    found = Substrings.find(normalised(texts, False), 2, INLINE)
    nodes, members = grow(
        found.postings, np.arange(len(found.spans)), labels, 3, Limits(2, 99, 1e-6)
    )
    assert len(nodes) > 9
    for node in nodes:
        rows = members[node[FIRST] : node[LAST]]
        chosen = gain(rows, found[node[SPLIT]]) if node[SPLIT] >= 0 else 0
        assert chosen == pytest.approx(max(gain(rows, s) for s in everything), abs=1e-6)


def test_a_tree_prints_as_rules_and_explains_its_path(ncd, write):
    rows = [f"{word} {filler}" for filler in corpus(30)[0] for word in ("ZZ", "QQ")]
    train = write("t.tsv", tsv(rows, ["yes", "no"] * 30))
    test, *rest = ncd("train", "--train", train, "-m", "tree", "--rules").out.splitlines()
    assert re.fullmatch(r'if has " ?(q+|z+) ?":', test)
    assert [line.split()[0] for line in rest] in (["no", "else:", "yes"], ["yes", "else:", "no"])
    path = ncd("classify", "--train", train, "-m", "tree", "--explain", input="zz\nqq\n").column(3)
    assert sorted(path) == [test[3:-1], "lacks" + test[6:-1]]


def test_the_forest_kernel_follows_the_same_paths_as_a_plain_search():
    forest = ncdcli.train(*corpus(200), method="forest", trees=7).model
    for text in corpus(20, seed=1)[0]:
        for node, leaf in zip(forest.roots, forest._reach([text.encode()])[0][0], strict=True):
            while forest.nodes[node, 0] >= 0:
                test, child = forest.nodes[node]
                node = child + (forest.tests[test] not in f" {text} ".encode())
            assert node == leaf


def test_bow_is_scikit_learns_pipeline():
    (texts, labels), (queries, _) = corpus(300), corpus(40, seed=1)
    vectoriser = TfidfVectorizer(sublinear_tf=True)
    svm = LinearSVC(random_state=0).fit(vectoriser.fit_transform(texts), labels)
    poll = ncdcli.train(texts, labels, method="bow").model.poll([q.encode() for q in queries])
    assert poll.terms[0] == pytest.approx(
        svm.decision_function(vectoriser.transform(queries)), abs=1e-3
    )


def test_margins_converge_to_the_linear_svm(monkeypatch):
    monkeypatch.setattr(margins, "_PASSES", 60)
    texts, names = corpus(80)
    labels = np.array([int(name[1]) for name in names], np.int32)
    index = Index.build([text.encode() for text in texts], INLINE)
    vectors = np.zeros((80, index.vocabulary.size))
    for row in range(80):
        vectors[row, index.rows.row(row)] = index.rarities()[index.rows.row(row)]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    svm = LinearSVC(intercept_scaling=0.1**0.5, tol=1e-7).fit(vectors, labels)
    ours = margins.Margins.train(index, 4, 0, labels).score(index.rows.rows)
    assert ours == pytest.approx(svm.decision_function(vectors), abs=1e-3)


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
    with pytest.raises(ncdcli.DataError, match="limit of 5,000 for -m mix"):
        ncdcli.train(["some text"] * 5001, range(5001), method="mix")
