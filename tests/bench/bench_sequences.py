"""Trees of genomes, beside Mash, which must be on the path."""

import shutil

import genomes
from harness import seconds

TREES = [
    ("100 of 1 Mb, close", 100, 1_000_000, 0.0003, False),
    ("100 of 1 Mb", 100, 1_000_000, 0.003, False),
    ("100 of 1 Mb, distant", 100, 1_000_000, 0.012, False),
    ("drafts, close", 100, 1_000_000, 0.0003, True),
    ("drafts", 100, 1_000_000, 0.003, True),
    ("drafts, distant", 100, 1_000_000, 0.012, True),
]


def _row(bench, name, *shape):
    """Mash's time is that of its matrix alone. Ours is of the whole tree."""
    folder = bench.scratch / "genomes"
    truth = genomes.simulate(folder, *shape)
    ours = bench.ncd("cluster", folder, "-f", "newick", budget=1)
    wrong, length = genomes.against_truth(ours.output, truth)
    cells = [name, f"{wrong} of {2 * len(truth.splits)}", f"{length:.2f}", seconds(ours.seconds)]
    for sketch in (10_000, 1000):
        theirs = bench.time("mash", "triangle", "-p", 2, "-s", sketch, *folder.iterdir(), budget=0)
        tree = bench.ncd(
            "cluster", "--from-matrix", theirs.output, "-m", "nj", "-f", "newick", budget=0
        )
        cells.append(genomes.against_truth(tree.output, truth)[0])
    shutil.rmtree(folder)
    return *cells, seconds(theirs.seconds), f"{theirs.seconds / ours.seconds:.1f}×"


_COLUMNS = (
    *("Genomes", "Wrong splits", "Length over the true", "Time"),
    *("Mash `-s 10000`, wrong", "Mash, wrong", "Its time", "Lead"),
)


def genome_trees(bench):
    yield _COLUMNS
    for tree in TREES:
        yield _row(bench, *tree)


def many_genomes(bench):
    yield _COLUMNS
    yield _row(bench, "1,000 of 4 Mb", 1000, 4_000_000, 0.002, False)


TABLES = [genome_trees, many_genomes]
