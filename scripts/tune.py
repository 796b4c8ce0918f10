"""Repeats the tuning of constants: python scripts/tune.py --data DIR [NAME...]

DIR has a folder for each set, with a `train.tsv`; `docs/benchmarks.md` names the sets. No test row
is read. For each constant whose name holds one of the NAMEs, this prints the mean score over the
sets at each of a few values, and the seconds that took. Today's value has a star. Where scores are
within about 0.002, which is the noise, the faster or the simpler value is the one to keep.
"""

import argparse
import random
import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from sklearn.metrics import normalized_mutual_info_score

import ncdcli
from ncdcli import Records

Trial = Callable[[Records], float]


def accuracy(records: Records, **options: Any) -> float:
    return ncdcli.cross_validate(records, folds=3, **options).accuracy


def few_shot_accuracy(records: Records, shots: int = 5, **options: Any) -> float:
    return ncdcli.cross_validate(records, shots=shots, trials=3, **options).accuracy


def unlabelled_accuracy(records: Records) -> float:
    """Five labels a class, and the texts of half of the rows."""
    middle = len(records.items) // 2
    train, test = (records.pick(range(start, start + middle)) for start in (0, middle))
    return few_shot_accuracy(train, test=test, unlabelled=train)


def accuracy_from_books(records: Records) -> float:
    """Each class trains as one long text of paragraphs, and a fifth of the rows are queries."""
    rows = range(len(records.items))
    paragraphs = defaultdict(list)
    for row in rows:
        if row % 5:
            paragraphs[records.labels[row]].append(records.items[row])
    books = [
        b"\n".join(b"\n" * (at % 4 == 0) + x for at, x in enumerate(own))
        for own in paragraphs.values()
    ]
    return ncdcli.evaluate(ncdcli.train(books, paragraphs), records.pick(rows[::5])).accuracy


def cluster_quality(records: Records) -> float:
    clusters = ncdcli.cluster(records, len(records.classes()), linkage="graph")
    return normalized_mutual_info_score(records.labels, clusters)


class Constant(NamedTuple):
    module: str
    name: str
    values: Sequence[Any]  # to try beside today's
    trial: Trial


def constants(module: str, trial: Trial, **values: Sequence[Any]) -> list[Constant]:
    return [Constant(module, name, some, trial) for name, some in values.items()]


def of_method(method: str) -> Trial:
    return partial(accuracy, method=method)


with_gzip = partial(accuracy, compressor="gzip", shortlist=64)

CONSTANTS = [
    *constants(
        "compressors.phrase.scheme",
        accuracy,
        SHORT_TEXT_BYTES=[60, 240],
        SMALL_COLLECTION_BYTES=[100_000, 2_000_000],
        SHORT_TEXT_NGRAMS=[(4,), (3, 4, 5)],
        LONG_TEXT_STEM=[4, 6],
    ),
    *constants(
        "classifiers.knn.costs",
        accuracy,
        PSEUDO_ROWS=[1.0, 8.0],
        INFORMATION_FLOOR=[0.005, 0.08],
        SMOOTHING=[0.03, 0.3],
        COMMON_ROWS=[30, 1000],
    ),
    *constants(
        "classifiers.knn.costs",
        few_shot_accuracy,
        RARITY_PER_SCARCITY=[0.03, 0.3],
        SMOOTHING_PER_SCARCITY=[1.5, 13.0],
    ),
    *constants(
        "classifiers.knn.phrase",
        accuracy,
        K=[10, 40],
        PLAIN_K=[5, 40],
        CLOSENESS_POWER=[1, 4],
        CREDIT_FLOOR=[0.005, 0.08],
        POSTINGS=[300, 2000, 1_000_000],
        POSTINGS_PER_PHRASE=[1, 16],
        LEADERS=[23, 60],
        MAX_PHRASE_POSTINGS=[125, 4000],
        MIN_VALUE=[0.01, 0.2],
        MARGIN_PASSES=[1, 3],
    ),
    *constants("classifiers.knn.phrase", few_shot_accuracy, SAVINGS_PER_SCARCITY=[0, 2]),
    *constants(
        "classifiers.views",
        accuracy,
        PASSES=[2, 6],
        MIN_GAIN=[2.0, 15.0],
        TRIAL_BYTES=[200_000, 2_000_000],
        TRIAL_SHARE=[0.1, 1.0],
    ),
    *constants("classifiers.margins", accuracy, MANY_ROWS=[0, 1_000_000]),
    *constants(
        "classifiers.unlabelled.spreading",
        unlabelled_accuracy,
        NEIGHBOURS=[7, 20],
        ROUNDS=[1, 4],
        CARRIED=[0.8, 0.95],
        CENTRING=[0.2, 1.0],
        SHARPNESS=[3, 12],
    ),
    *constants("classifiers.knn.codec", with_gzip, CLOSENESS_POWER=[2, 16]),
    *constants("classifiers.knn.votes", with_gzip, MAX_K=[5, 10]),
    *constants(
        "classifiers.passages",
        accuracy_from_books,
        MAX_PAGE_BYTES=[600, 3000],
        LINE_BYTES=[100, 400],
    ),
    *constants(
        "classifiers.passages", partial(few_shot_accuracy, shots=2), MIN_PAGE_BYTES=[300, 1500]
    ),
    *constants("classifiers.ppm.model", of_method("ppm"), ORDER=[3, 5]),
    *constants("classifiers.ppm.counts", of_method("ppm"), DISCOUNT=[0.7, 0.95]),
    *constants(
        "classifiers.margins",
        of_method("mix"),
        PASSES=[2, 8],
        SOFTNESS=[0.1, 2.0],
        BIAS=[0.01, 1.0],
    ),
    *constants(
        "classifiers.dictionaries",
        of_method("dict"),
        LEVEL=[3, 12],
        MIN_MATCH=[4, 6],
        SEARCH_LOG=[3, 8],
        DICTIONARIES=[2, 5],
        FINALISTS=[2, 100],
    ),
    *constants("classifiers.trees.tree", of_method("tree"), SPLIT_COST=[0.01, 1.6]),
    *constants(
        "classifiers.trees.forest",
        of_method("forest"),
        TREES=[30, 300],
        SUBSTRING_SHARE=[0.01, 0.15],
        MIN_SUBSTRINGS=[500, 8000],
    ),
    *constants(
        "clustering.graph", cluster_quality, CANDIDATES=[30, 120], KEPT=[8, 30], WALK_STEPS=[1, 12]
    ),
    *constants("compressors.phrase.measures", cluster_quality, TOPIC_NGRAM=[3, 6]),
    *constants(
        "search.topics",
        cluster_quality,
        POSTINGS=[3000, 50_000],
        POSTINGS_PER_PHRASE=[10, 200],
        LEADERS=[80, 300],
    ),
]


def sample(path: Path, rows: int) -> Records:
    records = ncdcli.read(path)
    count = len(records.items)
    return records.pick(random.Random(0).sample(range(count), min(rows, count)))


def report(constant: Constant, sets: Sequence[Records]) -> None:
    module = import_module(f"ncdcli.{constant.module}")
    today = getattr(module, constant.name)
    for value in sorted([today, *constant.values]):
        started = time.perf_counter()
        with mock.patch.object(module, constant.name, value):
            score = statistics.mean(map(constant.trial, sets))
        seconds = time.perf_counter() - started
        shown = f"{value}*" if value == today else value
        print(f"{constant.module}.{constant.name}\t{shown}\t{score:.4f}\t{seconds:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=6000, help="the most to use of each set")
    parser.add_argument("names", nargs="*", default=[""], metavar="NAME")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ncdcli.NcdWarning)
    sets = [sample(path, arguments.rows) for path in sorted(arguments.data.glob("*/train.tsv"))]
    if not sets:
        parser.error(f"{arguments.data} has no folder with a train.tsv")
    for constant in CONSTANTS:
        if any(name in f"{constant.module}.{constant.name}" for name in arguments.names):
            report(constant, sets)


if __name__ == "__main__":
    main()
