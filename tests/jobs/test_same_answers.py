"""The API and the commands give the same answers, for each kind of data."""

import gzip
import io
import itertools
import json
import random
import warnings

import numpy as np
import pytest
from support import QUERIES, TEST, TRAIN, corpus, edited, lines, tsv

import ncdcli
from ncdcli import Source


def short_text(write):
    return write("t.tsv", tsv(*corpus(60))), write("q.tsv", tsv(*corpus(9, seed=1))), {}


def long_text(write):
    rows = corpus(220, length=400), corpus(6, seed=1, length=400)
    return write("t.tsv", tsv(*rows[0])), write("q.tsv", tsv(*rows[1])), {}


def named_compressor(write):
    return *short_text(write)[:2], {"compressor": "gzip", "metric": "cosine"}


def sequences(write):
    def fasta(seeds):
        for seed in seeds:
            bases = random.Random(seed % 3).choices("ACGT", k=400)
            bases[seed * 7 : seed * 7 + 9] = random.Random(seed).choices("ACGT", k=9)
            yield f">s{seed} label=c{seed % 3}\n{''.join(bases)}\n"

    return (
        write("t.fasta", "".join(fasta(range(18)))),
        write("q.fasta", "".join(fasta(range(30, 36)))),
        {},
    )


def binary(write):
    for seed in range(24):
        folder = "t" if seed < 18 else "q"
        write(
            f"{folder}/c{seed % 3}/{seed}", edited(random.Random(seed % 3).randbytes(900), 30, seed)
        )
    return "t", "q", {}


def lists(write):
    for folder, (texts, labels) in {"t": corpus(120), "q": corpus(24, seed=1)}.items():
        for label in set(labels):
            write(f"{folder}/{label}.txt", lines(texts[labels.index(label) :: 4]))
    return "t", "q", {}


def table(write):
    rng = random.Random(0)
    rows = [(rng.choice("rgb"), rng.randrange(50), rng.choice("xy")) for _ in range(80)]
    train = lines(
        ["colour,size,shape,class", *(f"{c},{n},{s},{c}{n > 24}" for c, n, s in rows[:70])]
    )
    test = lines(
        ["class,shape,colour,size", *(f"{c}{n > 24},{s},{c},{n}" for c, n, s in rows[70:])]
    )
    return write("t.csv", train), write("q.csv", test), {"metric": "heom"}


KINDS = [short_text, long_text, named_compressor, sequences, binary, lists, table]


@pytest.fixture(params=KINDS)
def data(request, write, tmp_path, monkeypatch):
    """Training data, test data and options, and those options as flags."""
    monkeypatch.chdir(tmp_path)
    train, test, options = request.param(write)
    return train, test, options, [f"--{name}={value}" for name, value in options.items()]


def test_classify_and_evaluate(ncd, data):
    train, test, options, flags = data
    on_table = options.get("metric") == "heom"
    expected = ncd(
        "classify", "--train", train, test, *flags, "--columns", "label,confidence,phrases"
    ).rows
    classifier = ncdcli.train(ncdcli.read(train, table=on_table), **options)
    for queries in (Source(test), ncdcli.read(test, table=on_table)):
        answers = classifier.predict(queries, explain=True)
        assert [[a.label, f"{a.confidence:.4f}", ", ".join(a.phrases)] for a in answers] == expected

    def printed(*more):
        output = ncd("evaluate", "-q", "--train", train, *flags, *more, "-f", "json").out
        rows = map(json.loads, output.splitlines())
        return pytest.approx({row["metric"]: row["value"] for row in rows}, abs=1e-6)

    on_test = ncdcli.cross_validate(Source(train), test=Source(test), **options)
    assert on_test.metrics() == printed("--test", test)
    trained = ncdcli.evaluate(classifier, ncdcli.read(test, table=on_table))
    assert trained.predictions == on_test.predictions
    assert ncdcli.cross_validate(Source(train), folds=3, **options).metrics() == printed(
        "--folds", 3
    )


def test_compare_and_cluster(ncd, data):
    train, test, options, flags = data
    edges = ncdcli.nearest(Source(test), Source(train), k=2, **options)
    printed = ncd("nearest", test, "--against", train, "-k", 2, *flags).column(2)
    assert [f"{distance:.6f}" for distance in edges.distances] == printed
    if options.get("metric") == "heom":
        return
    records = ncdcli.read(test, labelled=False)
    saved = np.load(io.BytesIO(ncd("matrix", test, *flags, "-f", "npy").raw))
    assert ncdcli.matrix(records, **options).tolist() == saved.tolist()
    printed = ncd("cluster", test, "-k", 2, *flags).column(0)
    assert list(map(str, ncdcli.cluster(records, 2, **options))) == printed
    with warnings.catch_warnings(action="ignore"):  # of unrelated sequences
        tree = ncdcli.newick(ncdcli.build_tree(records, linkage="nj", **options))
    assert tree + "\n" == ncd("cluster", test, "-m", "nj", "-f", "newick", "-q", *flags).out


def test_a_named_metric_reaches_the_graph(ncd):
    texts = corpus(400, signal=0.15)[0]
    printed = ncd("cluster", "-k", 4, "--metric", "ncd", input=lines(texts)).column(0)
    assert list(map(str, ncdcli.cluster(texts, 4, metric="ncd"))) == printed


def test_a_label_in_a_string_never_reaches_the_classifier():
    classifier = ncdcli.train(ncdcli.read(TRAIN))
    assert classifier.predict(TEST.read_text().splitlines()) == classifier.predict(Source(TEST))


def test_a_table_that_was_read_as_text_is_refused(write, tmp_path):
    path = tmp_path / write("t.csv", "size,colour,class\n1,red,a\n2,blue,b\n")
    with pytest.raises(ncdcli.UsageError, match="table=True"):
        ncdcli.train(ncdcli.read(path, text="colour"), metric="heom")


def test_summaries_pairs_ablation_and_plots(ncd, tmp_path):
    found = ncdcli.find_clusters(Source(TRAIN), 4, tree=True)
    rows = ncd("cluster", TRAIN, "-k", 4, "--summary", "--plot", "command.svg").rows
    assert [[str(c.size), ", ".join(c.phrases)] for c in found.summary()] == [
        r[1:4:2] for r in rows
    ]
    ncdcli.plot(found, tmp_path / "api.svg")
    assert (tmp_path / "api.svg").read_bytes() == (tmp_path / "command.svg").read_bytes()

    pairs = list(zip(corpus(5)[0], corpus(5, seed=1)[0], strict=True))
    printed = ncd("distance", "--pairs", input=lines(map("\t".join, pairs))).column(0)
    assert [f"{result.distance:.6f}" for result in ncdcli.compare_pairs(pairs)] == printed

    table = ncdcli.ablate(Source(TRAIN), vary=["compressor=phrase,lz4"])
    printed = ncd("ablate", "--train", TRAIN, "--vary", "compressor=phrase,lz4").column(1)
    assert [f"{row['accuracy']:.4f}" for row in table.rows] == printed[1:]
    for result in (
        table,
        ncdcli.sweep(Source(TRAIN), shots=[2, 4], trials=2),
        ncdcli.labelled_matrix(Source(TEST)),
    ):
        ncdcli.plot(result, tmp_path / "p.png")
        assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
        (tmp_path / "p.png").unlink()


def test_bytes_are_the_file_that_they_were_read_from(write, tmp_path):
    for name, data in {
        "a.gz": gzip.compress(TRAIN.read_bytes()),
        "b": b">x\nACGTTGCA\nACGTAAAC\n",
    }.items():
        assert ncdcli.distance(tmp_path / write(name, data), data) == 0


def test_no_value_changes_the_answer_to_another():
    classifier = ncdcli.train(ncdcli.read(TRAIN))
    values = [b"bug\tbilling is wrong", "bug\tbilling is wrong", b"", ""]
    assert classifier.predict(values) == [classifier.predict([value])[0] for value in values]
    classifier.labels.sort()
    _, answers = next(classifier.stream(itertools.repeat("refund my card")))
    assert answers[0].label == "billing"


def test_open_files_and_arrays_are_items(ncd):
    with QUERIES.open() as stream:
        assert ncdcli.matrix(stream).tolist() == ncdcli.matrix(Source(QUERIES)).tolist()
    rows = np.array([[1.0, 2], [1, 3], [9, 8], [9, np.nan]])
    classifier = ncdcli.train(rows, [b"low", b"low", 7, 7], metric="heom")
    assert [answer.label for answer in classifier.predict(rows[1:3], only=["low", 7])] == [
        "low",
        "7",
    ]


def test_a_model_never_replaces_its_training_data(write, tmp_path):
    path = tmp_path / write("t.tsv", TRAIN.read_bytes())
    for items in (Source(path), ncdcli.read(path)):
        with pytest.raises(ncdcli.UsageError, match="is the training data"):
            ncdcli.train(items).save(path)
