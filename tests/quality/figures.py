"""Measures `ncd` on public data, through its command line.

Each function takes the bench and the name of a set, and gives one or more named figures.
"""

import csv
import statistics

import bench_documents
import genomes
from harness import MIXED_SETS, TITLE_SETS, read_labelled
from scoring import calibration_error, grouping_accuracy
from sklearn.metrics import normalized_mutual_info_score

CLUSTERED_ROWS = 2000  # as in the benchmarks, so that the figures compare


def _csv_rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _evaluate(bench, train, test, *options):
    run = bench.once("evaluate", "--train", train, "--test", test, *options)
    return {metric: float(value) for metric, value in run.rows}


def classify(bench, name, *options):
    run = bench.classify(name, *options, budget=None)
    truth = read_labelled(bench.split(name)[1])[0]
    return {
        "accuracy": bench.accuracy(run, name),
        "ECE": calibration_error(run, truth),
    }


def mix(bench, name):
    return classify(bench, name, "-m", "mix")


def authors(bench, name):
    folder = bench.data / name
    return {"accuracy": _evaluate(bench, folder / "train", folder / "test.tsv", "-q")["accuracy"]}


def document_files(bench, suffix):
    return {
        "accuracy": _evaluate(bench, *bench_documents.stories(bench, suffix, 200, 100))["accuracy"]
    }


def several_labels(bench, name):
    train, test = (bench.data / name / f"{part}.txt" for part in ("train", "test"))
    return {"micro-F1": _evaluate(bench, train, test)["micro_f1"]}


def mixed_columns(bench, name):
    train, test, label = MIXED_SETS[name]
    folder = bench.data / name
    return {
        "accuracy": _evaluate(bench, folder / train, folder / test, "-q", "--label", label)[
            "accuracy"
        ]
    }


def cluster(bench, name):
    labels, texts = bench.sample(name, "test", CLUSTERED_ROWS)
    run = bench.once("cluster", "-k", len(set(labels)), texts)
    return {"NMI": normalized_mutual_info_score(labels, run.column())}


def _share_matched(bench, name):
    """Of the queries that have a match, the share whose nearest reference is that match."""
    folder = bench.data / "joins" / name
    run = bench.once("nearest", folder / "queries.csv", "--against", folder / "references.csv")
    nearest = dict(zip(run.column(0), run.column(1), strict=True))
    matches = _csv_rows(folder / "matches.csv")
    return statistics.mean(nearest.get(pair["query"]) == pair["reference"] for pair in matches)


def join(bench, name):
    names = TITLE_SETS if name == "titles" else [name]
    return {"share matched": statistics.mean(_share_matched(bench, each) for each in names)}


def _drops(bench, path, *options):
    """The id of each record that `uniq` drops, with that of the one that it keeps instead."""
    return bench.once("uniq", "--duplicates", "--columns", "id,kept", path, *options).rows


def uniq_of_distinct(bench, name):
    """Every reference of a set in `joins` is a thing of its own, so every drop is wrong."""
    return {"wrong drops": len(_drops(bench, bench.data / "joins" / name / "references.csv"))}


def uniq(bench, name, *options):
    """A drop is right if the record that is kept instead is its true duplicate."""
    folder = bench.data / name
    pairs = {frozenset(pair.values()) for pair in _csv_rows(folder / "matches.csv")}
    # Every pair of a family is listed, so all but one of each family is the later of some pair.
    duplicates = len({max(pair, key=int) for pair in pairs})
    drops = _drops(bench, folder / "records.csv", *options)
    right = sum(frozenset(drop) in pairs for drop in drops)
    return {"recall": right / duplicates, "wrong drops": len(drops) - right}


def uniq_within(bench, name):
    return uniq(bench, name, "--within", 0.35)


def logs(bench, name):
    """The mean over the systems. The name is `raw` or `message`."""
    scores = []
    for path in sorted(bench.data.glob(f"logs/*.{name}.tsv")):
        truth, lines = read_labelled(path)
        run = bench.once("cluster", bench.write_lines("log", lines))
        scores.append(grouping_accuracy(truth, run.column()))
    return {"grouping accuracy": statistics.mean(scores)}


# Changes for each aligned site, by `minimap2 -c --eqx -x asm20`.
_ALIGNED = {
    ("G27", "SJM180"): 0.04699,
    ("COL", "RF122"): 0.01896,
    ("COL", "N315"): 0.00910,
    ("H1", "O395"): 0.00594,
}


def mutation(bench, name):
    """The bacteria come from the Debian package of this name."""
    paths, errors = genomes.real(), []
    for pair, truth in _ALIGNED.items():
        run = bench.once("distance", *(paths[strain] for strain in pair), "--metric", "mutation")
        errors.append(abs(float(run.column()[0]) / truth - 1))
    return {"worst error": max(errors)}
