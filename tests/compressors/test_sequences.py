"""DNA and proteins: what `auto` means for them, `--metric mutation`, and their trees."""

import gzip
import io
import math
import random
import shutil
import subprocess

import numpy as np
import pytest
from Bio import Phylo
from support import lines, opposite

import ncdcli
from ncdcli.compressors.phrase.scheme import Scheme

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def drawn(length, seed=0, letters="ACGT"):
    return "".join(random.Random(seed).choices(letters, k=length))


def mutated(sequence, share, seed=0, letters="ACGT"):
    rng, copy = random.Random(seed), list(sequence)
    for site in rng.sample(range(len(copy)), round(share * len(copy))):
        copy[site] = rng.choice(letters.replace(copy[site], ""))
    return "".join(copy)


def fasta(**sequences):
    return lines(f">{name}\n{letters}" for name, letters in sequences.items())


def draft(genome, seed, kept=40):
    """Of 40 contigs, some in any order and on either strand."""
    rng, size = random.Random(seed), len(genome) // 40
    contigs = [genome[start : start + size] for start in range(0, len(genome), size)]
    chosen = rng.sample(contigs, kept)
    return fasta(**{f"c{n}": rng.choice([str, opposite])(x) for n, x in enumerate(chosen)})


def masked(genome, start, stop):
    return genome[:start] + "N" * (stop - start) + genome[stop:]


@pytest.mark.kernels
@pytest.mark.parametrize(("alphabet", "letters"), [("DNA", "ACGT"), ("protein", AMINO_ACIDS)])
def test_the_kernel_finds_each_known_kmer_once(alphabet, letters):
    rng = random.Random(0)
    scheme = Scheme(ngrams=[5], alphabet=alphabet)
    for length in [*range(12), 300, 9000]:
        text = "".join(rng.choices(letters * 9 + "X", k=length))
        kmers = {text[at : at + 5] for at in range(length - 4) if "X" not in text[at : at + 5]}
        kmers = {min(kmer, opposite(kmer)) if alphabet == "DNA" else kmer for kmer in kmers}
        laid_out = ">title acgt\r\n" + "\r\n".join(text[at : at + 7] for at in range(0, length, 7))
        found = scheme.sketch([laid_out.lower().encode()]).phrases.values
        expected = scheme.sketch([kmer.encode() for kmer in kmers]).phrases.values
        assert sorted(found) == sorted(expected) if kmers else len(found) == 1


@pytest.mark.kernels
@pytest.mark.parametrize("length", [20_000, 400_000])
def test_strand_order_and_unknown_letters_are_no_difference(ncd, write, length):
    genome = drawn(length)
    forms = [
        fasta(whole=genome),
        fasta(reverse=opposite(genome).lower()),
        draft(genome, seed=1),
        fasta(early=masked(genome, 0, length // 4)),
        fasta(late=masked(genome, length // 2, length * 5 // 8)),
        fasta(codes="".join("R" if at % 200 == 7 else x for at, x in enumerate(genome))),
    ]
    names = [write(f"in/{n}.fa", form) for n, form in enumerate(forms)]
    source = ncdcli.Source(ncd.folder / "in")
    matrix = ncdcli.matrix(source)
    assert matrix.max() < 0.05
    edges = ncdcli.nearest(source, k=5)
    np.testing.assert_allclose(edges.distances, matrix[edges.queries, edges.references], atol=1e-9)
    assert set(ncdcli.cluster(source, threshold=0.05)) == {1}
    assert ncdcli.matrix(source, metric="mutation").max() < 0.002
    assert float(ncd("distance", names[0], names[2]).out) == pytest.approx(matrix[0, 2], abs=0.005)
    assert float(ncd("distance", names[0], names[2], "-c", "zstd").out) > 0.2


def test_unknown_letters_are_no_likeness(write, tmp_path):
    one, other = drawn(9000), mutated(drawn(9000), 0.03)
    text = fasta(a=one, b=other, c=masked(one, 0, 5000), d=masked(other, 0, 5000), e="N" * 9000)
    matrix = ncdcli.matrix(ncdcli.Source(tmp_path / write("all.fa", text)))
    assert matrix[2, 3] == pytest.approx(matrix[0, 1], abs=0.04)
    assert matrix[4, :4].tolist() == [1] * 4


@pytest.mark.parametrize("share", [0.002, 0.02, 0.15])
@pytest.mark.parametrize("length", [30_000, 500_000])
def test_mutation_estimates_substitutions_a_site(length, share):
    genome = drawn(length)
    estimate = ncdcli.distance(genome, mutated(genome, share), metric="mutation")
    assert estimate == pytest.approx(-math.log(1 - share), rel=0.1)


def test_short_gaps_at_the_same_places_hide_no_mutation():
    pair = [drawn(30_000), mutated(drawn(30_000), 0.002)]
    for start in range(1000, 30_000, 3000):
        pair = [masked(genome, start, start + 300) for genome in pair]
    assert ncdcli.distance(*pair, metric="mutation") == pytest.approx(0.002, rel=0.15)


def test_what_two_drafts_lack_is_no_mutation():
    genome = drawn(500_000)
    drafts = draft(genome, 1, kept=32).encode(), draft(mutated(genome, 0.002), 2, kept=30).encode()
    assert ncdcli.distance(*drafts, metric="mutation") == pytest.approx(0.002, rel=0.15)


def test_proteins(ncd, write):
    proteins = {f"p{n}": drawn(300, n, AMINO_ACIDS) for n in range(50)}
    partners = {name: mutated(x, 0.5, 1, AMINO_ACIDS) for name, x in proteins.items()}
    known, asked = write("known.fa", fasta(**proteins)), write("asked.fa", fasta(**partners))
    assert ncd("nearest", asked, "--against", known).column(1) == list(proteins)
    long = drawn(3000, 0, AMINO_ACIDS)
    pair = [fasta(x=x).encode() for x in (long, mutated(long, 0.1, 0, AMINO_ACIDS))]
    assert ncdcli.distance(*pair, metric="mutation") == pytest.approx(0.105, rel=0.1)


def test_a_pair_too_distant_is_reported(ncd, write):
    names = [write(f"{seed}.fa", fasta(x=drawn(50_000, seed))) for seed in range(2)]
    outcome = ncd.run("distance", *names, "--metric", "mutation")
    assert (outcome.status, outcome.out) == (0, "1.000000\n") and "too little" in outcome.err
    assert "DNA" in ncd.fails("distance", "--strings", "a b", "c d", "--metric", "mutation")
    ncd.fails("distance", *names, "--metric", "mutation", "-c", "gzip", status=2)


@pytest.fixture
def family(write):
    """((a, b), (c, d)) and an outgroup, where b and the outgroup's branches are long."""
    root = drawn(40_000)
    left, right = mutated(root, 0.01, 1), mutated(root, 0.01, 2)
    parents = {"a": (left, 0.005), "b": (left, 0.06), "c": (right, 0.01), "d": (right, 0.01)}
    parents["out"] = root, 0.02
    for seed, (name, (parent, share)) in enumerate(parents.items(), 3):
        write(f"in/isolate_number_{name}.fa", fasta(x=mutated(parent, share, seed)))
    return sum(share for _, share in parents.values()) + 0.02


def clades(newick):
    tree = Phylo.read(io.StringIO(newick), "newick")
    leaves = (node.get_terminals() for node in tree.get_nonterminals())
    return {"".join(sorted(x.name.split("_")[-1][0] for x in some)) for some in leaves}, tree


def test_a_tree_joins_neighbours_by_their_mutations(ncd, family):
    found, tree = clades(
        ncd("cluster", "in", "-f", "newick", "--outgroup", "isolate_number_out").out
    )
    assert found == {"ab", "cd", "abcd", "abcdo"}
    assert tree.total_branch_length() == pytest.approx(family, rel=0.1)
    assert "--outgroup" in ncd.fails("cluster", "in", "-f", "tree", "--outgroup", "zebra", status=2)
    ncd.fails("cluster", "in", "--outgroup", "isolate_number_out", status=2)


def test_strict_phylip_has_ten_characters_and_a_way_back(ncd, family):
    ncd("matrix", "in", "-f", "phylip-strict", "-o", "infile", "--names", "names.tsv")
    rows = (ncd.folder / "infile").read_text().splitlines()[1:]
    ids = dict(line.split("\t") for line in (ncd.folder / "names.tsv").read_text().splitlines())
    assert [ids[row[:10].strip()] for row in rows] == ncd("cluster", "in").column(1)
    assert all(len(list(map(float, row[10:].split()))) == 5 for row in rows)
    if phylip := shutil.which("phylip"):
        subprocess.run([phylip, "neighbor"], input=b"Y\n", cwd=ncd.folder, capture_output=True)
        assert all(name in (ncd.folder / "outtree").read_text() for name in ids)


@pytest.mark.parametrize(
    "text",
    [
        "\t3\nmy a.fa\nb.fa\t0.1\nc.fa\t0.4\t0.5\n",
        "3\nmy a.fa   0\nb.fa      0.1 0\nc.fa      0.4 0.5 0\n",
        "    3\nmy a.fa   0.0 0.1\n  0.4\nb.fa      0.1 0.0\n  0.5\nc.fa      0.4 0.5\n  0.0\n",
    ],
)
def test_a_matrix_as_mash_and_phylip_write_it(ncd, write, text):
    output = ncd("cluster", "--from-matrix", write("m", text), "-f", "newick").out
    assert output == "(c.fa:0.225000,('my a.fa':0.050000,b.fa:0.050000):0.175000);\n"


def fastq(reads):
    return lines(f"@read{n} x\n{read}\n+\n{'@' * len(read)}" for n, read in enumerate(reads))


def test_reads_are_classified_and_strangers_get_no_confidence(ncd, write):
    genomes = [masked(drawn(60_000, seed), 30_000, 31_000) for seed in range(3)]
    train = write("known.fa", lines(f">g{n} kind{n}\n{genomes[n]}" for n in range(2)))
    reads = [mutated(opposite(genomes[n % 3][n * 200 :][:150]), 0.02, n) for n in range(90)]
    data = fastq([*reads, "N" * 150])
    outcome = ncd("classify", "--train", train, write("r.fq.gz", gzip.compress(data.encode())))
    assert ncd("classify", "--train", train, input=data).out == outcome.out
    for n in range(2):
        write(f"known/kind{n}.fa", fasta(x=genomes[n]))
    assert ncd("classify", "--train", "known", "r.fq.gz").column(2) == outcome.column(2)
    for n, (label, confidence, name) in enumerate(outcome.rows):
        assert name == f"read{n}"
        if n % 3 == 2 or n == 90:
            assert float(confidence) < 0.6, n
        else:
            assert label == f"kind{n % 3}" and float(confidence) > 0.9, n


def test_fastq_is_filtered_whole_and_damage_is_named(ncd, write):
    data = fastq([drawn(80), drawn(80, 1), opposite(drawn(80))])
    assert ncd("uniq", write("r.fastq", data)).out == fastq([drawn(80), drawn(80, 1)])
    assert "r.fastq:9: this read is cut short" in ncd.fails("uniq", write("r.fastq", data[:-9]))


def test_a_saved_model_may_count_mutations(tmp_path):
    genomes = [drawn(3000, seed) for seed in range(6)]
    ncdcli.train(genomes, "aabbcc", metric="mutation", k=1).save(tmp_path / "model")
    [answer] = ncdcli.load(tmp_path / "model").predict([mutated(genomes[3], 0.02)])
    assert answer.label == "b" and answer.distance == pytest.approx(0.02, rel=0.2)
