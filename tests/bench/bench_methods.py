"""The other methods, saved models and languages."""

import statistics

from harness import SETS, TIMED_SETS, VERSUS, read_labelled, seconds, versus

METHODS = ("mix", "knn", "bow", "ppm", "forest", "dict", "tree")
FEATURES = ("words", "bigrams", "characters")
TWINS = {"bs": "hr", "ms": "id"}


def methods(bench):
    def cell(run, name):
        return bench.accuracy(run, name), run.seconds

    yield "Set", *METHODS, "best SVM", "character SVM"
    for method in METHODS:  # compiles its kernels
        bench.classify("trec", "-m", method, budget=0)
    table = {}
    for name in SETS:
        ours = [cell(bench.classify(name, "-m", method, budget=0), name) for method in METHODS]
        svms = [cell(bench.peer("svm", *bench.split(name), f, budget=0), name) for f in FEATURES]
        table[name] = [*ours, max(svms), svms[-1]]
        yield name, *(f"{accuracy:.3f} ({time:.1f} s)" for accuracy, time in table[name])
    columns = zip(*table.values(), strict=True)
    yield "mean", *(f"{statistics.mean(a for a, _ in column):.3f}" for column in columns)
    columns = zip(*(table[name] for name in TIMED_SETS), strict=True)
    yield "time of the first four", *(seconds(sum(t for _, t in column)) for column in columns)


def dictionaries(bench):
    yield VERSUS
    for name in SETS[:3]:
        ours = bench.classify(name, "-m", "dict")
        theirs = bench.peer("zstd_dictionaries", *bench.split(name))
        check = " against ".join(f"{bench.accuracy(run, name):.3f}" for run in (ours, theirs))
        yield versus(f"`-m dict`, {name}", ours.seconds, "5 dictionaries", theirs.seconds, check)


def saved_models(bench):
    yield "agnews", "`train`", "File", "First answer"
    model, query = bench.scratch / "model", bench.write("query", "Oil prices rise again\n")
    for method in METHODS:
        train = bench.ncd(
            "train", "--train", bench.split("agnews")[0], "-m", method, "-o", model, budget=0
        )
        first = bench.ncd("classify", "--model", model, query, budget=1)
        size = f"{model.stat().st_size / 1e6:.1f} MB"
        yield method, seconds(train.seconds), size, seconds(first.seconds)


def languages(bench):
    test = bench.data / "languages/test.tsv"
    truth = read_labelled(test)[0]
    job = "classify", "--model", "languages", test
    yield "14,828 sentences in 75 languages", "Accuracy", "German", "bs as hr, ms as id", "Time"
    for name, run in (
        ("all languages on", bench.ncd(*job)),
        ("`--only` the 75", bench.ncd(*job, "--only", ",".join(set(truth)))),
        ("py3langid", bench.peer("langid", test)),
    ):
        pairs = list(zip(truth, run.column(), strict=True))
        scores = (
            [a == b for a, b in pairs],
            [a == b for a, b in pairs if a == "de"],
            [TWINS.get(a, a) == TWINS.get(b, b) for a, b in pairs],
        )
        yield name, *(f"{statistics.mean(score):.3f}" for score in scores), seconds(run.seconds)


TABLES = [methods, dictionaries, saved_models, languages]
