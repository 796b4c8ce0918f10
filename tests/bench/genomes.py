"""Real bacteria, genomes that evolve along a known tree, and how near another tree comes to it."""

import gzip
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from Bio import Phylo

_BASES = np.frombuffer(b"ACGT", np.uint8)
_EXAMPLES = Path("/usr/share/doc/ragout/examples")


class Truth(NamedTuple):
    splits: set[frozenset[str]]
    length: float  # of all branches, in substitutions a site


def _evolved(rng, genome, rate):
    """With one short insertion or deletion for every twenty substitutions."""
    genome = genome.copy()
    sites = rng.integers(len(genome), size=rng.poisson(rate * len(genome)))
    np.add.at(genome, sites, rng.integers(1, 4, len(sites), np.uint8))
    lost, gained = rng.integers(len(genome) - len(sites) // 20 - 3, size=(2, len(sites) // 40))
    genome = np.delete(genome & 3, np.r_[lost, lost + 1])
    return np.insert(genome, np.repeat(gained, 2), rng.integers(4, size=2 * len(gained)))


def _draft(rng, genome):
    """Up to a fifth is missing, and the rest is in contigs on either strand, with runs of N."""
    contigs = np.split(genome, np.sort(rng.integers(len(genome), size=100)))
    kept = rng.permutation(len(contigs))[: rng.integers(80, 102)]
    letters = [_BASES[3 - contigs[at][::-1] if at % 2 else contigs[at]] for at in kept]
    for contig in letters[::5]:
        contig[len(contig) // 2 :][:500] = ord("N")
    return letters


def _fasta(contigs):
    pieces = []
    for number, contig in enumerate(contigs):
        whole = len(contig) // 80 * 80
        lines = np.pad(contig[:whole].reshape(-1, 80), [(0, 0), (0, 1)], constant_values=10)
        pieces += [b">contig%d\n" % number, lines.tobytes(), contig[whole:].tobytes(), b"\n"]
    return b"".join(pieces)


def _split(side, names):
    return frozenset(side if names[0] not in side else set(names) - set(side))


def simulate(folder, count, length, branch, drafts=False):
    """Writes a FASTA file for each leaf. `branch` is the mean length of one."""
    rng = np.random.default_rng(count)
    names = [f"g{number}" for number in range(count)]
    splits, total = set(), 0
    folder.mkdir(exist_ok=True)
    pending = [(rng.integers(4, size=length, dtype=np.uint8), names)]
    while pending:
        genome, leaves = pending.pop()
        if len(leaves) == 1:
            contigs = _draft(rng, genome) if drafts else [_BASES[genome]]
            (folder / f"{leaves[0]}.fa").write_bytes(_fasta(contigs))
            continue
        cut = rng.integers(1, len(leaves))
        for side in (leaves[:cut], leaves[cut:]):
            rate = branch * (0.1 + rng.exponential(0.9))
            total += rate
            splits |= {_split(side, names)} if 1 < len(side) < count - 1 else set()
            pending.append((_evolved(rng, genome, rate), side))
    return Truth(splits, total)


def against_truth(newick, truth):
    """The Robinson-Foulds distance, and the tree's length over the true one."""
    tree = Phylo.read(newick, "newick")

    def names_in(node):
        return [leaf.name.rpartition("/")[2].removesuffix(".fa") for leaf in node.get_terminals()]

    names = sorted(names_in(tree))
    sides = map(names_in, tree.get_nonterminals())
    splits = {_split(side, names) for side in sides if 1 < len(side) < len(names) - 1}
    return len(splits ^ truth.splits), tree.total_branch_length() / truth.length


def real():
    """The path of each genome in Debian's ragout-examples, by the name of its strain."""
    return {path.name.removesuffix(".fasta.gz"): path for path in _EXAMPLES.rglob("*.fasta.gz")}


def changes_per_site(paf):
    """Of the primary alignments. An insertion or deletion of any length is one change."""
    counts = Counter()
    for cigar in re.findall(r"tp:A:P.*cg:Z:(\S+)", paf):
        for length, operation in re.findall(r"(\d+)([=XID])", cigar):
            counts[operation] += int(length) if operation in "=X" else 1
    return 1 - counts["="] / counts.total()


def variants_and_reads(folder, fastq, count):
    """Five real bacteria, then variants with a tenth of sites changed, and reads of 150 bases."""
    rng = np.random.default_rng(0)
    codes = np.zeros(256, np.uint8)
    codes[_BASES] = range(4)
    texts = (gzip.decompress(real()[x].read_bytes()) for x in ("DH1", "G27", "COL", "H1", "RF122"))
    five = [codes[np.frombuffer(re.sub(rb">.*|\n", b"", text), np.uint8)] for text in texts]

    def reads(name, genome, errors, number):
        for start in rng.integers(len(genome) - 150, size=number):
            read = _BASES[_evolved(rng, genome[start : start + 150], errors)].tobytes()
            yield b"@%s\n%s\n+\n%s\n" % (name.encode(), read, b"I" * len(read))

    folder.mkdir()
    with fastq.open("wb") as out:
        for n in range(count):
            genome = _evolved(rng, five[n % 5], 0.1 * (n >= 5))
            (folder / f"g{n}.fa").write_bytes(_fasta([_BASES[genome]]))
            for errors in (0.005, 0.05):
                out.writelines(reads(f"{errors}:g{n}", genome, errors, 2000 // count))
        out.writelines(reads("stranger:", rng.integers(4, size=10**6, dtype=np.uint8), 0, 1000))
