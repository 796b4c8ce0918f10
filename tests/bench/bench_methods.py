"""The other methods, saved models and languages."""

import statistics

from harness import SETS, TIMED_SETS, VERSUS, against, read_labelled, seconds, versus

METHODS = ("mix", "knn", "bow", "ppm", "forest", "dict", "tree")
FEATURES = ("words", "bigrams", "characters", "short-characters")
NOT_IN_LANGID = b"mi", b"tn", b"ts"


def methods(bench):
    def cell(run, name):
        return bench.accuracy(run, name), run.seconds

    yield "Set", *METHODS, "best SVM", "fastText"
    for method in METHODS:  # compiles its kernels
        bench.classify("trec", "-m", method, budget=0)
    table = {}
    for name in SETS:
        ours = [cell(bench.classify(name, "-m", method, budget=None), name) for method in METHODS]
        svms = [cell(bench.peer("svm", *bench.split(name), f, budget=None), name) for f in FEATURES]
        fasttext = cell(bench.peer("fasttext_labels", *bench.split(name), budget=None), name)
        table[name] = [*ours, max(svms), fasttext]
        yield name, *(f"{accuracy:.3f}" for accuracy, _ in table[name])
    columns = zip(*table.values(), strict=True)
    yield "mean", *(f"{statistics.mean(a for a, _ in column):.3f}" for column in columns)
    columns = zip(*(table[name] for name in TIMED_SETS), strict=True)
    yield "time of the first four", *(seconds(sum(t for _, t in column)) for column in columns)


def dictionaries(bench):
    yield VERSUS
    for name in SETS[:2]:
        ours = bench.classify(name, "-m", "dict")
        theirs = bench.peer("zstd_dictionaries", *bench.split(name))
        check = against(bench.accuracy(ours, name), bench.accuracy(theirs, name))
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
    def row(name, run_on, files):
        runs = list(map(run_on, files))
        scores = (
            statistics.mean(map(str.__eq__, run.column(), read_labelled(file)[0]))
            for run, file in zip(runs, files, strict=True)
        )
        return name, *(f"{score:.3f}" for score in scores), seconds(runs[-1].seconds)

    def ours(file, *options):
        return bench.ncd("classify", "--model", "languages", file, *options, budget=1)

    def ours_among_its_labels(file):
        return ours(file, "--only", ",".join(set(read_labelled(file)[0])))

    def shared_with_langid(file):
        rows = file.read_bytes().splitlines(keepends=True)
        return bench.write(file.name, b"".join(x for x in rows if x[:2] not in NOT_IN_LANGID))

    files = [
        bench.data / f"languages/{name}.tsv" for name in ("single-words", "word-pairs", "test")
    ]
    yield "Choosing among", "Single words", "Pairs", "Sentences", "Time for the sentences"
    yield row("all 158: ncd", ours, files)
    yield row("the test's 75: ncd", ours_among_its_labels, files)
    yield row("the test's 75: Lingua", lambda file: bench.peer("lingua", file, budget=None), files)
    files = list(map(shared_with_langid, files))
    yield row("the 72 of those that py3langid knows: ncd", ours_among_its_labels, files)
    yield row("the same: py3langid", lambda file: bench.peer("langid", file, budget=1), files)


TABLES = [methods, dictionaries, saved_models, languages]
