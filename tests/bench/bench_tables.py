"""Tables of attributes."""

import random

from harness import seconds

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


TABLES = [tables]
