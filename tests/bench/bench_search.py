"""`uniq`, fuzzy joins, and saved indexes."""

import random
import statistics
import sys
from itertools import islice
from pathlib import Path

import corpora
from harness import VERSUS, seconds, versus

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".pyc")


def near_duplicates(bench):
    yield "Texts", "ncd", "Recall, precision", "rensa", "Recall, precision", "Lead"
    for count, long in ((100_000, False), (1_000_000, False), (50_000, True)):
        texts, families = corpora.with_copies(bench.data, count, long)
        path = bench.write_lines("texts.txt", texts)
        ours = bench.ncd("uniq", path, budget=4)
        theirs = bench.peer("rensa_uniq", path, "words" if long else "chars", 0.7, budget=4)
        remaining = iter(enumerate(texts))
        kept = [
            next(row for row, text in remaining if text == line)
            for line in ours.output.read_text().split("\n")[:-1]
        ]
        cells = []
        for run, rows in ((ours, kept), (theirs, list(map(int, theirs.column())))):
            recall, precision = corpora.recall_and_precision(families, rows)
            cost = f"{seconds(run.seconds)}, {run.megabytes:,.0f} MB"
            cells += [cost, f"{recall:.4f}, {precision:.4f}"]
        lead = f"{theirs.seconds / ours.seconds:.1f}×"
        yield f"{count:,} {'long' if long else 'short'}", *cells, lead


def fuzzy_join(bench):
    yield VERSUS
    names, damaged, truth = corpora.names_to_join(bench.data, 100_000, 10_000)
    paths = bench.write_lines("damaged.txt", damaged), bench.write_lines("names.txt", names)
    ours = bench.ncd("nearest", paths[0], "--against", paths[1], "--columns", "neighbour")
    theirs = bench.peer("rapidfuzz_join", *paths, "sorted")
    a, b = (
        statistics.mean(
            int(found) - 1 == row for found, row in zip(run.column(), truth, strict=True)
        )
        for run in (ours, theirs)
    )
    check = f"{a:.3f} right against {b:.3f}"
    yield versus(
        "10,000 damaged names among 100,000", ours.seconds, "rapidfuzz", theirs.seconds, check
    )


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
        made = bench.ncd("index", files[0].parent, "-o", saved, "--bytes-per-phrase", density)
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


TABLES = [near_duplicates, fuzzy_join, indexes]
