"""Tables: of mixed columns as text, and of attributes."""

import csv
import random

from harness import MIXED_SETS, seconds

CATEGORICAL = (1, 3, 5, 6, 7, 8, 9, 13, 14)  # of adult, with the label last


def tables(bench):
    def scores(*options):
        run = bench.ncd("evaluate", "-q", *options)
        found = dict(run.rows)
        sizes = f"{int(found['packed_bytes']):,} of {int(found['unpacked_bytes']):,}"
        return found["accuracy"], seconds(run.seconds), sizes

    yield "Job", "Accuracy", "Time", "Bytes, packed of unpacked"
    cancer = bench.data / "breast_cancer/breast-cancer-wisconsin.data"
    options = "--label", 11, "--ignore", 1, "--metric", "hamming", "--folds", 10
    yield "breast_cancer, Hamming, 10 folds", *scores("--train", cancer, *options)
    adult = [bench.data / "adult" / name for name in ("adult.data", "adult.test")]
    narrow = []
    for path in adult:
        rows = (
            line.rstrip(".").split(", ") for line in path.read_text().splitlines() if "," in line
        )
        lines = (",".join(row[at] for at in CATEGORICAL) + "\n" for row in rows)
        narrow.append(bench.write(f"{path.name}.csv", "".join(lines)))
    for job, (train, test), metric in (
        ("adult", adult, "heom"),
        ("its categories", narrow, "hamming"),
    ):
        for search in ("linear", "cover-tree"):
            options = "--metric", metric, "-k", 15, "--search", search
            yield f"{job}, {metric}, {search}", *scores("--train", train, "--test", test, *options)
    peer = bench.peer("hamming_knn", *narrow)
    truth = [line.rpartition(",")[2] for line in narrow[1].read_text().splitlines()]
    accuracy = sum(map(str.__eq__, peer.column(), truth)) / len(truth)
    yield "its categories, scikit-learn's brute force", f"{accuracy:.4f}", seconds(peer.seconds), ""


def _with_header(bench, path):
    """adult, in the form that the other sets have and that the peers expect."""
    rows = [line.rstrip(".").split(", ") for line in path.read_text().splitlines() if "," in line]
    names = [f"v{at}" for at in range(1, len(rows[0]))]
    return bench.write_lines(f"{path.name}.csv", map(",".join, [[*names, "income"], *rows]))


def mixed_columns(bench):
    yield "Set", "ncd", "skrub", "CatBoost"
    for name, (*files, label) in MIXED_SETS.items():
        train, test = (bench.data / name / file for file in files)
        if name == "adult":
            train, test, label = _with_header(bench, train), _with_header(bench, test), "income"
        with open(test, newline="") as rows:
            truth = [row[label] for row in csv.DictReader(rows)]
        runs = [bench.ncd("classify", "--train", train, "--label", label, test)]
        runs += [bench.peer(peer, train, test, label) for peer in ("skrub_table", "catboost_table")]
        shares = (sum(map(str.__eq__, run.column(), truth)) / len(truth) for run in runs)
        pairs = zip(shares, runs, strict=True)
        yield name, *(f"{share:.3f} in {seconds(run.seconds)}" for share, run in pairs)


def large_table(bench, count):
    """Rows of adult, each with a fresh weight so that none repeats."""
    rng = random.Random(0)
    rows = [
        line.split(", ")
        for line in (bench.data / "adult/adult.data").read_text().split("\n")
        if line
    ]
    fresh = (
        ",".join([*r[:2], str(rng.randrange(10**6)), *r[3:]]) for r in rng.choices(rows, k=count)
    )
    return bench.write(f"table{count}.csv", "\n".join(fresh) + "\n")


TABLES = [tables, mixed_columns]
