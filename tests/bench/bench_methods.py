"""The other methods, saved models and languages."""

import random
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from harness import SETS, TIMED_SETS, VERSUS, against, read_labelled, seconds, versus

METHODS = ("mix", "knn", "bow", "ppm", "forest", "dict", "tree")
FEATURES = ("words", "bigrams", "characters", "short-characters")
NOT_IN_LANGID = b"mi", b"tn", b"ts"
SUFFIXES = {
    "C": "c",
    "C++": "cc cpp hpp",
    "CMake": "cmake",
    "CSS": "css",
    "Cython": "pyx pxd",
    "Fortran": "f f90",
    "HTML": "html",
    "INI": "cfg ini",
    "JavaScript": "js",
    "JSON": "json",
    "Make": "mk",
    "Markdown": "md",
    "Perl": "pl pm",
    "Python": "py",
    "reST": "rst",
    "Shell": "sh",
    "SQL": "sql",
    "Tcl": "tcl",
    "TypeScript": "ts",
    "Vim": "vim",
    "XML": "xml",
    "YAML": "yaml yml",
}
FILES_A_LANGUAGE = 24  # half of them train
FILES_A_FOLDER = 4  # since those of one folder are much alike
PASSAGE_WORDS = 1000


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


def _source_files():
    """Files that are installed here, by language, in the order of their paths."""
    languages = {f".{x}": name for name, some in SUFFIXES.items() for x in some.split()}
    folders = defaultdict(list)
    for root in (Path("/usr"), Path(sys.prefix)):
        for path in sorted(x for x in root.rglob("*.*") if x.suffix in languages):
            if path.is_file() and not path.is_symlink() and 300 < path.stat().st_size < 40_000:
                folders[languages[path.suffix], path.parent].append(path)
    rng, files = random.Random(0), defaultdict(dict)
    for (language, _), paths in folders.items():
        for path in rng.sample(paths, min(len(paths), FILES_A_FOLDER)):
            files[language][path.read_bytes()] = path  # which drops copies
    for language, paths in files.items():
        if len(paths) >= FILES_A_LANGUAGE // 4:
            count = min(len(paths), FILES_A_LANGUAGE)
            yield language, sorted(rng.sample(list(paths.values()), count))


def _row(label, words):
    return f"{label}\t{' '.join(words)}"


def _words(path):
    return path.read_text(errors="replace").split()


def form_and_style(bench):
    def row(name, ours, test, peer, *arguments):
        truth = read_labelled(test)[0]
        runs = bench.ncd("classify", "--train", *ours), bench.peer(*arguments, budget=None)
        shares = [statistics.mean(map(str.__eq__, run.column(), truth)) for run in runs]
        cells = [f"{x:.3f} in {seconds(run.seconds)}" for x, run in zip(shares, runs, strict=True)]
        return name, cells[0], peer, cells[1]

    yield "Set", "ncd", "Features of the SVM", "Its accuracy"
    train, test = bench.split("domains")
    peer = "svm", train, test, "characters"
    yield row("domains", [train, test], test, "2 to 5 characters", *peer)

    folder, test = bench.data / "novels/train", bench.data / "novels/test.tsv"
    books = [(path.parent.name, _words(path)) for path in sorted(folder.glob("*/*"))]
    passages = [
        _row(author, words[at : at + PASSAGE_WORDS])
        for author, words in books
        for at in range(0, len(words), PASSAGE_WORDS)
    ]
    peer = "token_svm", bench.write_lines("passages.tsv", passages), test, "commonest"
    yield row("novels, by author", [folder, test], test, "the commonest words and marks", *peer)

    rows, queries = {"train": [], "test": []}, []
    for language, paths in _source_files():
        for at, path in enumerate(paths):
            part = "train" if at < len(paths) / 2 else "test"
            copy = bench.write(f"source/{part}/{language}/{at}", path.read_bytes())
            rows[part].append(_row(language, _words(path)))
            queries += [copy] if part == "test" else []
    train, test = (bench.write_lines(f"source/{part}.tsv", some) for part, some in rows.items())
    ours = [bench.scratch / "source/train", *queries]
    peer = "token_svm", train, test, "tokens"
    yield row("source files, by language", ours, test, "tokens and their pairs", *peer)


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


TABLES = [methods, form_and_style, dictionaries, saved_models, languages]
