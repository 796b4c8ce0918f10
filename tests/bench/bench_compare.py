"""`distance`, `matrix`, `nearest` and `cluster`."""

import random
import statistics
import sysconfig
from functools import cache
from pathlib import Path

from Bio import Phylo
from harness import VERSUS, against, seconds, versus
from sklearn.metrics import normalized_mutual_info_score

APES = "human chimpanzee pigmyChimpanzee gorilla orangutan gibbon"
CLADES = [
    *(APES, f"{APES} baboon", "blueWhale finWhale", "graySeal harborSeal", "rat mouse"),
    *("graySeal harborSeal cat dog", "horse donkey indianRhinoceros whiteRhinoceros"),
    "opossum wallaroo",
]


@cache
def machine_code():
    """Real binaries: the compiled libraries installed beside ncd, end to end."""
    libraries = sorted(Path(sysconfig.get_path("platlib")).rglob("*.so"))
    return b"".join(path.read_bytes() for path in libraries)


def edited(data, changes, rng):
    copy = bytearray(data)
    for position in rng.sample(range(len(copy)), changes):
        copy[position] ^= 0x55
    return copy


def file_sizes(bench):
    def distance(x, y, *options):
        return bench.ncd("distance", bench.write("x", x), bench.write("y", y), *options, budget=0)

    yield "Size", "Random, edited", "Binary, edited", "Unrelated random", "Time", "zstd script"
    rng = random.Random(0)
    for size in (10_000, 16_000, 33_000, 1_000_000, 20_000_000, 200_000_000):
        noise, code = rng.randbytes(size), machine_code()[:size]
        runs = [distance(noise, other) for other in (edited(noise, 10, rng), rng.randbytes(size))]
        runs.insert(1, distance(code, edited(code, 10, rng)))
        files = bench.scratch / "x", bench.scratch / "y"
        times = bench.ncd("distance", *files), bench.peer("zstd_distance", *files)
        cells = [f"{float(run.column()[0]):.3f}" for run in runs]
        yield f"{size:,}", *cells, *(seconds(run.seconds) for run in times)
    code = machine_code()[:4_000_000]
    moved = code[2_000_000:] + rng.randbytes(40_000) + code[:2_000_000]
    for options in ("-c auto", "-c gzip --combiner shuffle"):
        run = distance(code, moved, *options.split())
        job = f"4 MB, halves swapped, 40 KB inserted, `{options}`"
        yield job, "", f"{float(run.column()[0]):.3f}", "", seconds(run.seconds), ""


def collections(bench):
    yield VERSUS
    rng = random.Random(0)
    for family in range(40):
        base = machine_code()[family * 2_000_000 :][:2_000_000]
        for copy in range(5):
            cut = rng.randrange(len(base))
            changed = edited(base[:cut] + rng.randbytes(20_000) + base[cut:], 2000, rng)
            bench.write(f"binaries/{family}-{copy}", changed)
    folder = bench.scratch / "binaries"
    ours, theirs = bench.ncd("nearest", folder), bench.peer("tlsh_nearest", folder, folder)
    a, b = (
        sum(x.rpartition("-")[0] == y.rpartition("-")[0] for x, y, *_ in run.rows)
        for run in (ours, theirs)
    )
    job, check = "`nearest`, 200 edited binaries of 2 MB", f"{a} in their family against {b}"
    yield versus(job, ours.seconds, "TLSH", theirs.seconds, check)

    labels, texts = bench.sample("tweet_sentiment", "train", 47_650)
    ours, theirs = bench.ncd("nearest", "-k", 5, texts), bench.peer("tfidf_neighbours", texts)
    shares = (
        statistics.mean(x == labels[int(line) - 1] for x, line in zip(labels, lines, strict=True))
        for lines in (ours.column(1)[::5], theirs.column())
    )
    job, check = "`nearest -k 5`, 47,650 tweets", f"the nearest has its label: {against(*shares)}"
    yield versus(job, ours.seconds, "TF-IDF, sparse_dot_topn", theirs.seconds, check)


def clusters(bench):
    yield "2,000 test rows", "NMI", "Time", "k-means on LSA", "Its time"
    scores = []
    for name in ("agnews", "banking77", "r8"):
        labels, texts = bench.sample(name, "test", 2000)
        k = len(set(labels))
        ours, theirs = bench.ncd("cluster", "-k", k, texts), bench.peer("tfidf_k_means", texts, k)
        a, b = (normalized_mutual_info_score(labels, run.column()) for run in (ours, theirs))
        scores.append((a, b))
        yield name, f"{a:.3f}", seconds(ours.seconds), f"{b:.3f}", seconds(theirs.seconds)
    a, b = map(statistics.mean, zip(*scores, strict=True))
    yield "mean", f"{a:.3f}", "", f"{b:.3f}", ""
    run = bench.ncd("cluster", "-f", "newick", bench.data / "mammals34")
    tree = Phylo.read(run.output, "newick")
    found = [{Path(leaf.name).name for leaf in node.get_terminals()} for node in tree.find_clades()]
    right = sum(set(clade.split()) in found for clade in CLADES)
    yield "mammals34, `-f newick`", f"{right} of {len(CLADES)} clades", seconds(run.seconds), "", ""


TABLES = [file_sizes, collections, clusters]
