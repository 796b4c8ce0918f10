"""The default classifier, and gzip kNN."""

import os
import statistics

from harness import HERE, SETS, TIMED_SETS, VERSUS, against, read_labelled, seconds, versus
from scoring import calibration_error


def default(bench):
    yield "Set", "Calibration error", "Time", "Peak memory"
    for name in SETS:
        run = bench.classify(name, budget=1)
        error = calibration_error(run, read_labelled(bench.split(name)[1])[0])
        yield name, f"{error:.3f}", seconds(run.seconds), f"{run.megabytes:.0f} MB"


def parts(bench):
    table = []
    for name in SETS:
        train, test = bench.split(name)
        job = "ablate", "-q", "--train", train, "--test", test, "--sample", 0, "--vary", "parts"
        rows = bench.once(*job).rows[1:]
        if not table:
            yield "Set", *(row[0] for row in rows)
        table.append([float(row[1]) for row in rows])
        yield name, *(f"{accuracy:.3f}" for accuracy in table[-1])
    yield "mean", *(f"{statistics.mean(column):.3f}" for column in zip(*table, strict=True))


def knn(bench):
    yield VERSUS
    ours = {name: bench.classify(name, budget=5) for name in TIMED_SETS}
    for name, run in ours.items():
        theirs = bench.peer("svm", *bench.split(name), budget=5)
        check = against(bench.accuracy(run, name), bench.accuracy(theirs, name))
        yield versus(
            f"default, {name}", run.seconds, "TF-IDF words, LinearSVC", theirs.seconds, check
        )
    primed, answers = bench.scaled("zlib_knn", "r8", 300)
    exact = bench.classify("r8", "-c", "gzip", "-k", 1, budget=None)
    check = against(bench.accuracy(ours["r8"], "r8"), bench.accuracy(exact, "r8"))
    yield versus("default, r8", ours["r8"].seconds, "primed zlib*", primed, check)
    shortlisted = bench.classify("r8", "-c", "gzip", "-k", 1, "--shortlist", 200)
    for job, run, peer, (theirs, labels) in (
        ("`-c gzip -k 1`, r8", exact, "primed zlib*", (primed, answers)),
        ("the same", exact, "npc-gzip*", bench.scaled("npc_gzip", "r8", 20)),
        ("with `--shortlist 200`", shortlisted, "primed zlib*", (primed, answers)),
    ):
        found = run.column()
        same = sum(found[row] == label for row, label in labels.items())
        check = f"{bench.accuracy(run, 'r8'):.4f}; {same} of {len(labels)} labels the same"
        yield versus(job, run.seconds, peer, theirs, check)


def passages(bench):
    yield "One file for each class", "Method", "Accuracy", "Calibration error"
    for name in ("trec", "r8", "20news"):
        train, test = bench.split(name)
        labels, texts = read_labelled(train)
        for label in set(labels):
            own = (f"{text}\n" for text, its in zip(texts, labels, strict=True) if its == label)
            folder = bench.write(f"{name}/{label}.txt", "".join(own)).parent
        for method in ("knn", "mix"):
            run = bench.ncd("classify", "--train", folder, "-m", method, stdin=test, budget=0)
            error = calibration_error(run, read_labelled(test)[0])
            yield name, method, f"{bench.accuracy(run, name):.3f}", f"{error:.3f}"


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
        ("the same, first run after install", bench.ncd(*example, env=cold, budget=None)),
        ("`ncd compile`, after that", bench.ncd("compile", env=cold, budget=None)),
    ):
        yield job, seconds(run.seconds), f"{run.seconds / click:.1f}×"


TABLES = [default, parts, passages, knn, start_up]
