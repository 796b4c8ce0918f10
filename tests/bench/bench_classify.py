"""The default classifier, and gzip kNN."""

import os
import statistics

import numpy as np
from harness import HERE, SETS, TIMED_SETS, VERSUS, read_labelled, seconds, versus


def calibration_error(run, truth):
    confidence = np.array(run.column(1), float)
    right = np.array(run.column(0)) == truth
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(truth)


def default(bench):
    yield "Set", "Accuracy", "Calibration error", "Time", "Peak memory"
    scores = []
    for name in SETS:
        run = bench.classify(name)
        scores.append(bench.accuracy(run, name))
        error = calibration_error(run, read_labelled(bench.split(name)[1])[0])
        cost = seconds(run.seconds), f"{run.megabytes:.0f} MB"
        yield name, f"{scores[-1]:.3f}", f"{error:.3f}", *cost
    yield "mean", f"{statistics.mean(scores):.3f}", "", "", ""


def knn(bench):
    yield VERSUS
    ours = {name: bench.classify(name) for name in TIMED_SETS}
    words = sum(bench.peer("svm", *bench.split(name)).seconds for name in TIMED_SETS)
    total = sum(run.seconds for run in ours.values())
    yield versus("default, four sets", total, "TF-IDF words + LinearSVC", words)
    npc = bench.scaled("npc_gzip", "r8", 20)
    yield versus("default, r8", ours["r8"].seconds, "npc-gzip*", npc)
    for name, queries in (("r8", 300), ("agnews", 60)):
        peer = "primed zlib*", bench.scaled("zlib_knn", name, queries)
        yield versus(f"default, {name}", ours[name].seconds, *peer)
        for options in ("-c gzip -k 1", "-c gzip -k 1 --shortlist 200"):
            run = bench.classify(name, *options.split())
            accuracy = bench.accuracy(run, name)
            check = f"{accuracy:.4f}, {accuracy * len(run.rows):,.0f} right"
            yield versus(f"`{options}`, {name}", run.seconds, *peer, check)


def passages(bench):
    yield "One file for each class", "Method", "Accuracy", "As rows", "Calibration error"
    for name in ("trec", "r8", "20news"):
        train, test = bench.split(name)
        labels, texts = read_labelled(train)
        for label in set(labels):
            own = (f"{text}\n" for text, its in zip(texts, labels, strict=True) if its == label)
            folder = bench.write(f"{name}/{label}.txt", "".join(own)).parent
        for method in ("knn", "mix"):
            run = bench.ncd("classify", "--train", folder, "-m", method, stdin=test, budget=0)
            rows = bench.classify(name, "-m", method, budget=0)
            scores = bench.accuracy(run, name), bench.accuracy(rows, name)
            error = calibration_error(run, read_labelled(test)[0])
            yield name, method, *(f"{value:.3f}" for value in (*scores, error))


def start_up(bench):
    yield "Job", "Time", 'Against `python -c "import click"`'
    examples = HERE.parent.parent / "docs/examples"
    example = "classify", "--train", examples / "train.tsv", examples / "test.txt"
    cold = os.environ | {"NUMBA_CACHE_DIR": str(bench.scratch / "cold")}
    click = bench.python("import click").seconds
    for job, run in (
        ("`ncd --help`", bench.ncd("--help")),
        ("`ncd distance` on two small files", bench.ncd("distance", *example[2:])),
        ("the README's example", bench.ncd(*example)),
        ("the same, first run after install", bench.ncd(*example, env=cold, budget=0)),
    ):
        yield job, seconds(run.seconds), f"{run.seconds / click:.1f}×"


TABLES = [default, passages, knn, start_up]
