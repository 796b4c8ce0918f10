"""`ncd evaluate` and `ncd ablate`."""

import json
import random
import sys
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from support import TEST, TRAIN, corpus, gzip_ncd, tsv

import ncdcli
from ncdcli.core.settings import Settings
from ncdcli.evaluation.splits import Dataset
from ncdcli.jobs.inputs import labelled_records


@pytest.fixture
def sets(write):
    train, test = corpus(120, signal=0.12), corpus(80, seed=1, signal=0.12)
    return "--train", write("train.tsv", tsv(*train)), "--test", write("test.tsv", tsv(*test))


def scores(outcome):
    return {row[0]: float(row[1]) for row in outcome.rows}


def objects(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_every_view_agrees_with_scikit_learn(ncd, sets):
    predicted = ncd("classify", *sets[:2], sets[3]).column(0)
    truth = corpus(80)[1]
    summary = scores(ncd("evaluate", *sets))
    interval = stats.binomtest(int(summary["correct"]), 80).proportion_ci(method="wilson")
    expected = (
        metrics.accuracy_score(truth, predicted),
        metrics.f1_score(truth, predicted, average="macro"),
    )
    assert 0.3 < expected[0] < 1
    found = [summary[name] for name in ("accuracy", "macro_f1", "low", "high")]
    assert found == pytest.approx([*expected, *interval], abs=1e-4)
    table = np.array([row[1:] for row in ncd("evaluate", *sets, "--per-class").rows], float)
    assert (
        pytest.approx(np.array(metrics.precision_recall_fscore_support(truth, predicted)), abs=1e-4)
        == table.T
    )
    confusion = [list(map(int, row[1:])) for row in ncd("evaluate", *sets, "--confusion").rows[1:]]
    assert confusion == metrics.confusion_matrix(truth, predicted).tolist()
    wrong = [
        [str(n), t, p] for n, (t, p) in enumerate(zip(truth, predicted, strict=True), 1) if t != p
    ]
    errors = ncd("evaluate", *sets, "--errors")
    assert sorted(row[:3] for row in errors.rows) == sorted(wrong)
    assert errors.column(-1) == sorted(errors.column(-1))


def test_test_rows_that_are_in_training_are_counted(ncd, write):
    leaky = write("t.tsv", TEST.read_text().replace("bug\t", "billing\t") + TRAIN.read_text())
    summary = scores(ncd("evaluate", "--train", TRAIN, "--test", leaky))
    assert (summary["overlap"], summary["rows"], summary["without_overlap"]) == (60, 68, 0.75)


def test_the_oracle_has_a_row_of_its_own(ncd, sets):
    summary = scores(ncd("evaluate", *sets, "-c", "gzip", "-k", 2, "--oracle-ties"))
    (texts, labels), first, either = corpus(120, signal=0.12), 0, 0
    for query, label in zip(*corpus(80, seed=1, signal=0.12), strict=True):
        two = np.argsort([gzip_ncd(query.encode(), t.encode()) for t in texts], kind="stable")[:2]
        first, either = (
            first + (labels[two[0]] == label),
            either + (label in {labels[r] for r in two}),
        )
    assert (summary["accuracy"], summary["oracle_ties"]) == (first / 80, either / 80)


def test_folds_shots_and_samples_are_stratified():
    dataset = Dataset.of(labelled_records(*corpus(103)), None, Settings())
    folds = dataset.folds(5)
    assert sorted(np.concatenate([split.test for split in folds])) == list(range(103))
    for split in [*folds, *dataset.shots(3, 4)]:
        assert (
            not set(split.train) & set(split.test)
            and np.ptp(np.bincount(dataset.labels[split.test])) <= 1
        )
    assert {len(split.train) for split in dataset.shots(3, 4)} == {12}
    assert set(Counter(dataset.sample(40).records.labels).values()) == {10}


def test_nothing_leaks_a_label(ncd, write):
    texts, labels = corpus(300, signal=0)
    rows = ncd("ablate", "--train", write("t.tsv", tsv(texts, labels)), "--vary", "method").rows[1:]
    rows += ncd("ablate", "--train", "t.tsv", "--vary", "compressor=gzip,lz77").rows[1:]
    assert len(rows) == 9 and all(float(row[1]) < 0.35 for row in rows)


def test_shots_have_intervals_and_a_curve(ncd, sets):
    rows = objects(
        ncd("evaluate", *sets, "--shots", "2,20", "--trials", 4, "-f", "json", "--plot", "p.png")
    )
    value = {(row["metric"], row["shots"]): row["value"] for row in rows}
    assert value["low", 2] < value["accuracy", 2] < value["high", 2]
    assert value["accuracy", 2] < value["accuracy", 20] and value["rows", 2] == 320
    assert (ncd.folder / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("options", ["--folds 99", "--shots 50 --trials 2 --test t.tsv"])
def test_small_classes_are_reported(ncd, write, options):
    write("t.tsv", "a\tone two three\na\ttwo three four\nb\tfive six seven\n")
    result = ncd.run("evaluate", "--train", "t.tsv", *options.split())
    assert result.status == 0 and "fewer rows" in result.err and "accuracy" in result.out


def test_test_labels_that_training_lacks(ncd, write):
    text = TEST.read_text()
    new = ncd.run(
        "evaluate", "--train", TRAIN, "--test", write("t.tsv", text.replace("bug", "new"))
    )
    assert scores(new)["accuracy"] == 0.75 and "'new'" in new.err
    dotted = ncd.run(
        "evaluate", "--train", TRAIN, "--test", write("t.tsv", text.replace("\t", ".\t"))
    )
    assert scores(dotted)["accuracy"] == 1 and "scored as" in dotted.err
    other = write("t.tsv", text.replace("\t", "2\t"))
    assert "none of its labels" in ncd.fails("evaluate", "--train", TRAIN, "--test", other)


def test_the_default_ablation(ncd, sets):
    head, *rows = ncd("ablate", *sets, "--plot", "p.svg").rows
    assert head[:7] == ["variant", "accuracy", "low", "high", "macro_f1", "ratio", "seconds"]
    accuracy = {row[0]: float(row[1]) for row in rows}
    assert {"phrase", "gzip", "lz77", "huffman", "bwt-mtf", "majority", "length", "bow"} < set(
        accuracy
    )
    assert accuracy["majority"] == 0.25 and accuracy["lz77"] > accuracy["huffman"]
    assert "lz77+huffman" in (ncd.folder / "p.svg").read_text()


def test_variants_that_share_pairs_score_as_they_do_alone(ncd, sets):
    rows = ncd(
        "ablate", *sets, "-c", "gzip", "--vary", "k=1,5", "--vary", "metric=ncd,cosine"
    ).rows[1:]
    for row, (k, metric) in zip(
        rows, [(1, "ncd"), (1, "cosine"), (5, "ncd"), (5, "cosine")], strict=True
    ):
        alone = scores(ncd("evaluate", *sets, "-c", "gzip", "-k", k, "--metric", metric))
        assert (row[0], float(row[1])) == (f"k={k},{metric}", alone["accuracy"])


def test_per_item_is_leave_one_out(ncd):
    texts = ncdcli.read(TRAIN).items
    job = ("ablate", "--train", TRAIN, "--vary", "compressor=gzip", "--per-item", "-f", "json")
    for at, row in enumerate(objects(ncd(*job))):
        distances = [9 if y is texts[at] else gzip_ncd(texts[at], y) for y in texts]
        assert (row["neighbour"], row["distance"]) == (
            str(np.argmin(distances) + 1),
            round(min(distances), 6),
        )
    assert at == 59


def test_a_variant_that_cannot_run_says_why(ncd):
    rows = objects(
        ncd("ablate", "--train", TRAIN, "--vary", "method=knn,ppm", "--vary", "k=3", "-f", "json")
    )
    assert rows[0]["accuracy"] > 0.5 and rows[1]["accuracy"] is None and "-k" in rows[1]["note"]
    levels = ncd("ablate", "--train", TRAIN, "--vary", "level").column(0)
    assert levels[1:] == ["level=1", "level=3", "level=6", "level=9"]
    ncd.fails("ablate", "--train", TRAIN, "--vary", "colour", status=2)


def test_baselines_and_tables_without_a_test_set(ncd, write):
    assert ["majority", "0.2500"] in [
        row[:2] for row in ncd("ablate", "--train", TRAIN, "-c", "lz4").rows
    ]
    table = write("t.csv", "".join(f"{n},{n % 3},{'ab'[n > 19]}\n" for n in range(40)))
    rows = ncd("ablate", "--train", table, "--vary", "metric=hamming,heom").rows
    assert float(rows[2][1]) > 0.8 > float(rows[1][1])


def test_a_sample_is_announced(ncd, sets):
    result = ncd.run("ablate", *sets[:2], "-c", "lz4", "--sample", 40, "-f", "table")
    assert "40 of 120" in result.err and "40 of 120" in result.out


def test_axioms_find_the_windows(ncd, write):
    files = [write(name, random.Random(name).randbytes(100_000)) for name in "ab"]
    rows = objects(ncd("ablate", "--axioms", *files, "-f", "json", "--plot", "p.pdf"))
    blind = {row["compressor"]: row["blind_from"] for row in rows}
    assert blind["gzip"] == pytest.approx(32_506, rel=0.02)
    assert blind["lz4"] == pytest.approx(65_536, rel=0.02)
    assert blind["zstd"] is blind["phrase"] is None
    assert not any(row["broken"] for row in rows if row["compressor"] == "phrase")


def test_without_scikit_learn_only_bow_is_missing(monkeypatch, tmp_path):
    ncdcli.train(ncdcli.read(TRAIN), method="bow").save(tmp_path / "bow")
    monkeypatch.setitem(sys.modules, "sklearn", None)
    *others, bow = ncdcli.ablate(ncdcli.read(TEST)).rows
    assert all("accuracy" in row for row in others) and ".[bow]" in bow["note"]
    assert ncdcli.load(tmp_path / "bow").predict(["refund my card"])[0].label == "billing"


def test_ablate_shows_what_each_part_of_the_default_adds(ncd):
    def scores(*vary):
        return {row[0]: row[1] for row in ncd("ablate", "--train", TRAIN, "--vary", *vary).rows[1:]}

    usual = scores("parts")
    assert list(usual)[::3] == ["neighbours", "neighbours+bayes+svm+views"]
    assert usual["neighbours+bayes+svm+views"] == scores("method=knn")["knn"]
    alone = scores("parts=svm,bayes,views")
    assert float(alone["views"]) < min(float(alone["svm"]), float(alone["bayes"]))
    assert "join some of" in ncd.fails("ablate", "--train", TRAIN, "--vary", "parts=x", status=2)
