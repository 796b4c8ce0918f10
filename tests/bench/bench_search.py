"""`uniq`, fuzzy joins, and saved indexes."""

import csv
import random
import statistics
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import corpora
from harness import TITLE_SETS, VERSUS, read_labelled, seconds, versus

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".pyc")


def _kept_by_ncd(bench, path, *options, budget=4):
    """A run, and the rows that it kept."""
    run = bench.ncd("uniq", "-i", "lines", path, *options, budget=budget)
    remaining = enumerate(path.read_bytes().split(b"\n"))
    lines = run.output.read_bytes().split(b"\n")[:-1]
    return run, [next(row for row, text in remaining if text == line) for line in lines]


def _kept_by_rensa(bench, path, long=False, budget=4):
    run = bench.peer("rensa_uniq", path, "words" if long else "chars", 0.7, budget=budget)
    return run, list(map(int, run.column()))


def _joined_rows(path):
    """Each row's cells but its id, as one line."""
    with open(path, encoding="utf-8", newline="") as file:
        return [" ".join(" ".join(row[1:]).split()) for row in list(csv.reader(file))[1:]]


def duplicates_found(bench):
    yield "", "cora: recall", "cora: wrong drops", "Distinct titles lost"
    citations = bench.write_lines("cora", _joined_rows(bench.data / "cora/records.csv"))
    families = list(range(len(citations.read_bytes().splitlines())))
    with open(bench.data / "cora/matches.csv", newline="") as file:
        for pair in list(csv.reader(file))[1:]:  # every pair of a family is listed
            first, later = sorted(map(int, pair))
            families[later] = min(families[later], first)
    titles = [_joined_rows(bench.data / "joins" / x / "references.csv") for x in TITLE_SETS]
    paths = [bench.write_lines(f"titles{at}", some) for at, some in enumerate(titles)]
    total = sum(map(len, titles))
    ways = {"`ncd uniq`": partial(_kept_by_ncd, bench)}
    for within in (0.2, 0.3, 0.4, 0.5):
        ways[f"`--within {within}`"] = lambda path, d=within, **o: _kept_by_ncd(
            bench, path, "--within", d, **o
        )
    for name, keep in (ways | {"rensa": partial(_kept_by_rensa, bench)}).items():
        kept = keep(citations, budget=None)[1]
        recall, precision = corpora.recall_and_precision(families, kept)
        wrong = round((1 - precision) * (len(families) - len(kept)))
        lost = total - sum(len(keep(path, budget=None)[1]) for path in paths)
        yield name, f"{recall:.3f}", wrong, f"{lost:,} of {total:,}"


def near_duplicates(bench):
    yield "Texts", "ncd", "rensa", "Lead", "Check"
    real = [(30_000, False, True), (100_000, False, True), (18_000, True, True)]
    for count, long, is_real in [*real, (1_000_000, False, False), (50_000, True, False)]:
        if is_real:
            texts, families = corpora.real_texts(bench.data, count, long), None
        else:
            texts, families = corpora.with_copies(bench.data, count, long)
        path = bench.write_lines("texts.txt", texts)
        runs, kept = zip(_kept_by_ncd(bench, path), _kept_by_rensa(bench, path, long), strict=True)
        check = "{:,} dropped against {:,}".format(*(count - len(rows) for rows in kept))
        if families:
            kept = kept[0], _kept_by_ncd(bench, path, "--within", 0.35, budget=None)[1], kept[1]
            scores = (
                "{:.3f}, {:.3f}".format(*corpora.recall_and_precision(families, x)) for x in kept
            )
            check = "{} (`--within 0.35`: {}) against {}".format(*scores)
        name = f"{count:,} {'long' if long else 'short'}, {'real' if is_real else 'made up'}"
        costs = (f"{seconds(run.seconds)}, {run.megabytes:,.0f} MB" for run in runs)
        yield name, *costs, f"{runs[1].seconds / runs[0].seconds:.1f}×", check


def _share_right(run, truth):
    return statistics.mean(int(x) - 1 == row for x, row in zip(run.column(), truth, strict=True))


def _joined(bench, queries, references, **options):
    """The runs of ncd and of TF-IDF, and the paths that they were given."""
    paths = bench.write_lines("queries", queries), bench.write_lines("references", references)
    job = "nearest", paths[0], "--against", paths[1], "-i", "lines", "--columns", "neighbour"
    return bench.ncd(*job, **options), bench.peer("tfidf_join", *paths, **options), paths


def _real_join(bench, name):
    """The queries that have a match, the references, and the position of each match."""
    queries, references, matches = (
        list(csv.reader((bench.data / "joins" / name / f"{part}.csv").open(newline="")))[1:]
        for part in ("queries", "references", "matches")
    )
    texts = {row[0]: " ".join(row[1:]) for row in queries}
    places = {row[0]: place for place, row in enumerate(references)}
    return (
        [texts[query] for query, _ in matches],
        [" ".join(row[1:]) for row in references],
        [places[reference] for _, reference in matches],
    )


def real_joins(bench):
    yield "Share of queries matched", "ncd", "TF-IDF"
    sets = {"abt-buy": ["abt-buy"], "dblp-acm": ["dblp-acm"], "ten sets of titles": TITLE_SETS}
    for title, names in sets.items():
        shares = []
        for name in names:
            queries, references, truth = _real_join(bench, name)
            runs = _joined(bench, queries, references, budget=None)[:2]
            shares.append([_share_right(run, truth) for run in runs])
        yield title, *(f"{statistics.mean(column):.3f}" for column in zip(*shares, strict=True))


def fuzzy_join(bench):
    yield VERSUS
    names, damaged, truth = corpora.names_to_join(bench.data, 100_000, 10_000)
    ours, tfidf, paths = _joined(bench, damaged, names)
    rapidfuzz = bench.peer("rapidfuzz_join", *paths, "sorted")
    for peer, theirs in (("TF-IDF", tfidf), ("rapidfuzz", rapidfuzz)):
        check = f"{_share_right(ours, truth):.3f} right against {_share_right(theirs, truth):.3f}"
        job = "10,000 damaged names among 100,000"
        yield versus(job, ours.seconds, peer, theirs.seconds, check)
    tweets = read_labelled(bench.split("tweet_sentiment")[0])[1]
    real = [*tweets, *(text for name in TITLE_SETS for text in _real_join(bench, name)[1])]
    real += read_labelled(bench.split("banking77")[0])[1]
    queries = read_labelled(bench.split("tweet_sentiment")[1])[1][:6000]
    queries = [*queries, *(text for name in TITLE_SETS for text in _real_join(bench, name)[0])]
    ours, theirs, _ = _joined(bench, queries, real)
    job = f"{len(queries):,} real titles and tweets among {len(real):,}"
    yield versus(job, ours.seconds, "TF-IDF", theirs.seconds, "")


def installed_files(bench, count):
    """Distinct files of 8 KB to 1 MB, of code, text and binaries, from this machine."""
    found = [path for top in (sys.prefix, "/usr/lib") for path in sorted(Path(top).rglob("*"))]
    random.Random(0).shuffle(found)
    contents = {}
    for path in found:
        is_plain = path.suffix not in _COMPRESSED and path.is_file()
        if len(contents) < count and is_plain and 8000 < path.stat().st_size < 1_000_000:
            contents[path.read_bytes()] = None
    return [bench.write(f"files/{number}", data) for number, data in enumerate(contents)]


def indexes(bench):
    yield (
        "Index",
        "Time",
        "Share of the files' size",
        "One query",
        "Fragments placed",
    )
    files = installed_files(bench, 5000)
    total = sum(path.stat().st_size for path in files)
    rng = random.Random(0)
    for path in islice(files, 100):
        data = path.read_bytes()
        bench.write(f"fragments/{path.name}", data[rng.randrange(len(data) - 4096) :][:4096])
    saved = bench.scratch / "saved"
    for density in (256, 64, 8):
        options = "--bytes", "--bytes-per-phrase", density
        made = bench.ncd("index", files[0].parent, "-o", saved, *options)
        query = bench.ncd("nearest", files[7], "--against", saved)
        search = "nearest", bench.scratch / "fragments", "--against", saved
        rows = bench.ncd(*search, "--metric", "containment", budget=0).rows
        placed = sum(Path(a).read_bytes() in Path(b).read_bytes() for a, b, _ in rows)
        share = f"{saved.stat().st_size / total:.1%} of {total / 1e6:.0f} MB"
        name = f"`--bytes-per-phrase {density}`"
        yield name, seconds(made.seconds), share, seconds(query.seconds), f"{placed} of 100"
    on_all_cores = 'find "$0" -type f | xargs -n 500 -P "$(nproc)" ssdeep'
    made = bench.time("sh", "-c", on_all_cores, files[0].parent)
    saved.write_bytes(bench.time("ssdeep", "-r", files[0].parent, budget=None).output.read_bytes())
    query = bench.time("ssdeep", "-m", saved, files[7])
    rows = bench.peer(
        "ssdeep_nearest", bench.scratch / "fragments", files[0].parent, budget=None
    ).rows
    placed = sum(Path(a).read_bytes() in Path(b).read_bytes() for a, b in rows)
    share = f"{saved.stat().st_size / total:.1%}"
    yield "ssdeep", seconds(made.seconds), share, seconds(query.seconds), f"{placed} of 100"


TABLES = [duplicates_found, near_duplicates, real_joins, fuzzy_join, indexes]
