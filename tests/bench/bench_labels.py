"""Few, several, skewed and wrong labels, and saying "none of these"."""

import random
import statistics
import string
from itertools import islice

from harness import SETS, VERSUS, read_labelled, seconds, versus
from scoring import calibration_error
from sklearn.metrics import f1_score, roc_auc_score

FEW_LABEL_SETS = [name for name in SETS if name not in ("20news", "tweet_sentiment")]


def labelled_file(bench, name, rows):
    return bench.write_lines(name, (f"{label}\t{text}" for label, text in rows))


def rows_of(path):
    return list(zip(*read_labelled(path), strict=True))


def few_labels(bench):
    def accuracies(name, shots, trials):
        train, test = bench.split(name)
        job = (
            "evaluate",
            "-q",
            "--train",
            train,
            "--test",
            test,
            "--shots",
            shots,
            "--trials",
            trials,
        )
        runs = bench.once(*job), bench.once(*job, "--unlabelled", train)
        return [float(run.rows[0][1]) for run in runs]

    yield "Set", "5 alone", "5 with `--unlabelled`", "5, MiniLM", "Gain at 20", "Gain at 100"
    table = []
    for name in FEW_LABEL_SETS:
        peer = bench.peer("minilm_shots", *bench.split(name), 5, 10, budget=None)
        gains = [b - a for a, b in (accuracies(name, shots, 3) for shots in (20, 100))]
        table.append([*accuracies(name, 5, 10), float(peer.column()[0]), *gains])
        yield name, *(f"{value:.3f}" for value in table[-1])
    for title, rows in (("mean", table), ("mean of the six in English", table[:6])):
        yield title, *(f"{statistics.mean(column):.3f}" for column in zip(*rows, strict=True))


def _draw(bench, name, shots):
    """From a training file: a few labelled rows of each class, unlabelled texts, and queries."""
    rows = rows_of(bench.split(name)[0])
    random.Random(shots).shuffle(rows)
    by_class = {}
    for row in rows[2000:]:
        by_class.setdefault(row[0], []).append(row)
    few = labelled_file(bench, "few.tsv", (row for own in by_class.values() for row in own[:shots]))
    pool = bench.write_lines("pool.txt", (text for _, text in rows[500:2000]))
    return few, pool, labelled_file(bench, "queries.tsv", rows[:500])


def few_label_confidence(bench):
    def cell(runs):
        error = statistics.mean(calibration_error(run, truth) for run, truth in runs)
        answers = [pair for run, truth in runs for pair in zip(run.rows, truth, strict=True)]
        sure = [row[0] == label for row, label in answers if float(row[1]) >= 0.9]
        right = f"{statistics.mean(sure):.2f} of {len(sure)}" if sure else "none"
        return f"{error:.3f}; {right}"

    yield "Rows a class", "ncd", "With `--unlabelled`", "Logistic regression"
    for shots in (1, 3, 10):
        table = []
        for name in ("r8", "ohsumed", "agnews", "banking77", "trec"):
            few, pool, queries = _draw(bench, name, shots)
            runs = (
                bench.once("classify", "--train", few, queries),
                bench.once("classify", "--train", few, queries, "--unlabelled", pool),
                bench.peer("logistic", few, queries, budget=None),
            )
            table.append([(run, read_labelled(queries)[0]) for run in runs])
        yield shots, *map(cell, zip(*table, strict=True))


def class_names(bench):
    yield "Set", "Classes", "Names alone", "With `--unlabelled`", "Logistic regression"
    for name in ("banking77", "20news", "agnews"):
        train, test = bench.split(name)
        labels = sorted(set(read_labelled(train)[0]))
        spaced = (label.translate(str.maketrans("_./-", "    ")) for label in labels)
        names = labelled_file(bench, "names.tsv", zip(labels, spaced, strict=True))
        queries = labelled_file(bench, "queries.tsv", random.Random(0).sample(rows_of(test), 500))
        runs = (
            bench.once("classify", "--train", names, queries),
            bench.once("classify", "--train", names, queries, "--unlabelled", train),
            bench.peer("logistic", names, queries, budget=None),
        )
        truth = read_labelled(queries)[0]
        scores = (statistics.mean(map(str.__eq__, run.column(), truth)) for run in runs)
        yield name, len(labels), *(f"{score:.3f}" for score in scores)


def _shifted(text, places):
    """Each letter moves along the alphabet, which gives new words and new labels."""
    letters = string.ascii_lowercase
    table = str.maketrans(letters, letters[places:] + letters[:places])
    return "__label__".join(part.translate(table) for part in text.lower().split("__label__"))


def many_labels(bench):
    yield "Copies of cooking, each with its own words and labels", "Micro-F1", "Time", "Peak memory"
    train, test = ((bench.data / f"cooking/{part}.txt").read_text() for part in ("train", "test"))
    for copies in (1, 4):
        own_train, own_test = (
            bench.write(name, "".join(_shifted(text, places) for places in range(copies)))
            for name, text in (("train.txt", train), ("test.txt", test))
        )
        run = bench.once("evaluate", "-q", "--train", own_train, "--test", own_test)
        micro_f1 = float(dict(run.rows)["micro_f1"])
        yield copies, f"{micro_f1:.3f}", seconds(run.seconds), f"{run.megabytes:,.0f} MB"


def several_labels(bench):
    train, test = (bench.data / f"cooking/{part}.txt" for part in ("train", "test"))
    yield "cooking", "Precision at 1", "Micro-F1", "Time"
    for name, run in (
        ("ncd", bench.ncd("evaluate", "-q", "--train", train, "--test", test)),
        ("fastText", bench.peer("fasttext_tags", train, test, budget=None)),
    ):
        scores = {metric: float(value) for metric, value in run.rows}
        cells = (f"{scores[metric]:.3f}" for metric in ("precision_at_1", "micro_f1"))
        yield name, *cells, seconds(run.seconds)


def _rare_class(bench):
    """Each class in turn is cut to a hundredth of the rest, and so weighted in the test."""
    rng, scores, kept = random.Random(0), [], 0.03
    train, test = bench.split("agnews")
    truth = read_labelled(test)[0]
    for rare in sorted(set(truth)):
        rows = (row for row in rows_of(train) if row[0] != rare or rng.random() < kept)
        skewed = labelled_file(bench, "train.tsv", rows)
        runs = (
            bench.once("classify", "--balanced", "--train", skewed, test),
            bench.peer("logistic", skewed, test, "balanced", budget=None),
        )
        weights = [kept if label == rare else 1 for label in truth]
        options = {"labels": [rare], "average": "macro", "sample_weight": weights}
        scores.append([f1_score(truth, run.column(), **options) for run in runs])
    return map(statistics.mean, zip(*scores, strict=True))


def _flipped_labels(bench):
    rng, rows = random.Random(0), rows_of(bench.split("banking77")[0])
    labels = sorted({label for label, _ in rows})
    flipped = set(rng.sample(range(len(rows)), 500))
    for at in flipped:
        rows[at] = rng.choice([x for x in labels if x != rows[at][0]]), rows[at][1]
    train = labelled_file(bench, "flipped.tsv", rows)
    runs = (
        bench.once("evaluate", "--train", train, "--errors"),
        bench.peer("logistic_doubts", train, budget=None),
    )
    return (statistics.mean(int(x) - 1 in flipped for x in run.column()[:500]) for run in runs)


def _unseen_classes(bench, name):
    train, test = bench.split(name)
    labels = sorted(set(read_labelled(train)[0]))
    unseen = set(random.Random(0).sample(labels, len(labels) // 5))
    some = labelled_file(bench, "some.tsv", (row for row in rows_of(train) if row[0] not in unseen))
    truth, texts = read_labelled(test)
    runs = (
        bench.once("classify", "--train", some, bench.write_lines("texts.txt", texts)),
        bench.peer("logistic", some, test, budget=None),
    )
    is_seen = [label not in unseen for label in truth]
    return (roc_auc_score(is_seen, list(map(float, run.column(1)))) for run in runs)


def imperfect_labels(bench):
    yield "Job", "ncd", "Logistic regression"
    for job, scores in (
        ("F1 of an agnews class at 100 to 1, with `--balanced`", _rare_class(bench)),
        ("flips in the first 500 `--errors`, of 500 in banking77", _flipped_labels(bench)),
        ("AUROC for a fifth of the classes unseen, banking77", _unseen_classes(bench, "banking77")),
        ("the same, 20news", _unseen_classes(bench, "20news")),
    ):
        yield job, *(f"{score:.3f}" for score in scores)


def much_unlabelled(bench):
    yield VERSUS
    rows = rows_of(bench.split("agnews")[0])
    few = labelled_file(bench, "few.tsv", random.Random(0).sample(rows, 20))
    others = (text for name in SETS[3:8] for text in read_labelled(bench.split(name)[0])[1])
    test, pool = bench.split("agnews")[1], bench.write_lines("pool.txt", islice(others, 100_000))
    ours = bench.ncd("classify", "--train", few, "--unlabelled", pool, test, budget=1)
    theirs = bench.peer("minilm", few, test, budget=None)
    check = " against ".join(f"{bench.accuracy(run, 'agnews'):.3f}" for run in (ours, theirs))
    job = "agnews from 20 labels, with 100,000 unlabelled rows of five sets"
    yield versus(job, ours.seconds, "MiniLM", theirs.seconds, check)


TABLES = [
    *(few_labels, few_label_confidence, class_names, much_unlabelled),
    *(several_labels, many_labels, imperfect_labels),
]
