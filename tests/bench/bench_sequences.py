"""Rates, trees and reads of genomes. They need Debian's mash, minimap2 and ragout-examples."""

import shutil
from statistics import mean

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


PAIRS = [
    ("*H. pylori*", "G27", "SJM180"),
    ("*H. pylori*", "Gambia94_24", "Puno120"),
    ("*S. aureus*", "COL", "RF122"),
    ("*S. aureus*", "COL", "N315"),
    ("*V. cholerae*", "H1", "O395"),
    ("*S. aureus*", "COL", "JKD6008"),
    ("*S. aureus*", "COL", "USA300_FPR3757"),
    ("*S. aureus*", "USA300_FPR3757", "usa300_contigs"),
    ("*E. coli*", "MG1655-K12", "DH1"),
]


def real_bacteria(bench):
    """Mash gets, for each pair, whichever of three values of k comes closest."""
    yield "Strains", "Alignment", "`ncd`", "From an index", "Mash at its best"
    paths = genomes.real()
    used = sorted({paths[name] for _, *names in PAIRS for name in names})
    index = bench.scratch / "bacteria.index"
    bench.once("index", *used, "-o", index)
    for species, *names in PAIRS:
        one, other = (paths[name] for name in names)
        alignment = bench.time("minimap2", "-c", "--eqx", "-x", "asm20", one, other, budget=None)
        truth = genomes.changes_per_site(alignment.output.read_text())
        [ours] = bench.once("distance", one, other, "--metric", "mutation").column()
        saved = bench.once("nearest", one, "--against", index, "--metric", "mutation", "-k", 99)
        indexed = saved.column(2)[saved.column(1).index(str(other))]
        mash = (("mash", "dist", "-s", 10_000, "-k", k, one, other) for k in (16, 21, 31))
        theirs = [float(bench.time(*command, budget=None).column(2)[0]) for command in mash]
        best = min(theirs, key=lambda rate: abs(rate - truth))
        rates = (f"{float(rate):.5f}" for rate in (truth, ours, indexed, best))
        yield f"{species} {', '.join(names)}", *rates


def classified_reads(bench):
    yield "References", "Memory", "Time", "Right, 0.5% errors", "5%", "Confidence in strangers"
    for count in (5, 100):
        folder, reads = bench.scratch / "bacteria", bench.scratch / "reads.fastq"
        genomes.variants_and_reads(folder, reads, count)
        run = bench.once("classify", "--train", folder, reads)
        shutil.rmtree(folder)
        rows = [(label, float(sure), *name.split(":")) for label, sure, name in run.rows]
        exact, noisy, strangers = (
            [(label == truth, sure) for label, sure, own, truth in rows if own == kind]
            for kind in ("0.005", "0.05", "stranger")
        )
        right = (f"{mean(is_right for is_right, _ in some):.3f}" for some in (exact, noisy))
        confidence = f"{mean(sure for _, sure in strangers):.3f}"
        yield (
            f"{count} bacteria",
            f"{run.megabytes:,.0f} MB",
            seconds(run.seconds),
            *right,
            confidence,
        )


TABLES = [real_bacteria, genome_trees, many_genomes, classified_reads]
