"""Whole genomes: clustered mutations, files of reads, indexes, and other species in a run."""

import numpy as np
import pytest

import ncdcli
from ncdcli.compressors.phrase import genomes, kmers
from ncdcli.compressors.phrase.format2 import KmersOfFormat2
from ncdcli.compressors.phrase.scheme import MAX_CAP, Scheme
from ncdcli.core.items import Reads
from ncdcli.core.kinds import Kind
from ncdcli.jobs.inputs import collection
from ncdcli.parallel.workers import Workers

BASES = np.frombuffer(b"ACGT", np.uint8)


def drawn(length, seed=0):
    return np.random.default_rng(seed).integers(4, size=length)


def mutated(genome, rate, seed=1):
    rng = np.random.default_rng([seed, 1])
    return (genome + (rng.random(genome.shape) < rate) * rng.integers(1, 4, genome.shape)) % 4


def text(genome):
    return BASES[genome].tobytes()


def fasta(*contigs):
    return b"".join(b">c%d\n%s\n" % (n, text(contig)) for n, contig in enumerate(contigs))


def fastq(genome, depth, seed, length=150, errors=0.005):
    count = int(len(genome) * depth / length)
    starts = np.random.default_rng(seed).integers(len(genome) - length, size=count)
    reads = mutated(genome[starts[:, None] + np.arange(length)], errors, seed)
    reads[::2] = 3 - reads[::2, ::-1]
    return b"".join(b"@r%d\n%s\n+\n%s\n" % (n, text(x), b"I" * length) for n, x in enumerate(reads))


def rate(one, other):
    return ncdcli.distance(one, other, metric="mutation")


@pytest.mark.kernels
def test_flanks_are_the_letters_beside_a_kmer_on_either_strand():
    codes = drawn(300)
    scheme = Scheme(ngrams=[16], alphabet="DNA", of_genomes=True, has_flanks=True)

    def word(letters):
        return sum((int(x) >> 1 << 32 | int(x) & 1) << at for at, x in enumerate(letters))

    expected = set()
    for at in range(len(codes) - 79):
        window = codes[at : at + 80]
        window = min(window, 3 - window[::-1], key=lambda letters: letters[32:48].tolist())
        expected.add((word(window[:32][::-1]), word(window[48:])))
    for strand in (codes, 3 - codes[::-1]):
        flanks = scheme.sketch([text(strand)]).flanks
        assert set(map(tuple, flanks[flanks[:, 0] != kmers.NO_FLANK].tolist())) == expected


@pytest.mark.kernels
def test_mutations_count_the_same_however_they_are_spread(ncd, write):
    genome = drawn(400_000)
    patches = np.where(np.arange(len(genome)) // 1000 % 10 == 0, 0.1, 0)
    write("in/even.fa", fasta(mutated(genome, 0.01)))
    write("in/patchy.fa", fasta(mutated(genome, patches)))
    write("base.fa", fasta(genome))
    ncd("index", "in/even.fa", "-i", "files", "-o", "index", "--bytes-per-phrase", "16")
    ncd("index", "in/patchy.fa", "--add", "-o", "index")
    for against in ("in", "index"):
        found = ncd("nearest", "base.fa", "--against", against, "-k", "2", "--metric", "mutation")
        assert list(map(float, found.column(2))) == pytest.approx([0.01, 0.01], rel=0.15)


def test_an_index_knows_gaps_from_mutations(ncd, write):
    genome = drawn(500_000)
    write("in/a.fa", fasta(*np.split(mutated(genome, 0.0005), 50)[10:]))
    write("in/b.fa", fasta(drawn(500_000, 5)))
    ncd("index", "in", "-o", "index")
    query = write("query.fa", fasta(*np.split(genome, 50)[:40]))
    [[_, name, found]] = ncd("nearest", query, "--against", "index", "--metric", "mutation").rows
    assert name == "in/a.fa" and float(found) == pytest.approx(0.0005, rel=0.2)


@pytest.mark.parametrize(("shared", "least", "most"), [(4_000, 0.2, 0.3), (100_000, 0, 0.001)])
def test_a_plasmid_does_not_make_two_species_one(shared, least, most):
    one, other = (fasta(drawn(300_000, seed), drawn(shared, 9)) for seed in range(2))
    assert least <= rate(one, other) < most


def test_an_insertion_counts_about_once():
    genome = drawn(500_000)
    places = np.arange(500, len(genome), 1000).repeat(5)
    longer = np.insert(genome, places, drawn(len(places), 1))
    assert 0.001 < rate(text(genome), text(longer)) < 0.0015


def test_copies_of_a_repeat_are_not_compared_with_each_other():
    contigs = [drawn(200_000), *(mutated(drawn(20_000, 9), 0.03, seed) for seed in range(3))]
    assert rate(fasta(*contigs), fasta(*contigs[::-1])) < 1e-6


@pytest.mark.parametrize(
    ("length", "depth", "read_length"), [(100_000, 5, 150), (100_000, 20, 60), (10_000, 200, 150)]
)
def test_errors_of_reading_are_no_mutations(ncd, write, length, depth, read_length):
    genome = drawn(length)
    write("in/genome.fa", fasta(genome))
    write("in/strain.fa", fasta(strain := mutated(genome, 0.003)))
    mates = [write(f"{seed}.fq", fastq(genome, depth, seed, read_length)) for seed in (2, 3)]
    found = ncd("distance", *mates, "in", "--metric", "mutation").column(0)
    expected = [0, 0, (strain != genome).mean()]
    assert list(map(float, found)) == pytest.approx(expected, abs=0.0004)
    found = ncd("nearest", *mates, "--against", "in", "--metric", "mutation")
    assert found.column(1) == ["in/genome.fa"] * 2 and max(map(float, found.column(2))) < 0.0004


@pytest.mark.parametrize(("pairs", "kept"), [(5, 100), (6, 12)])
def test_reads_that_hardly_overlap_are_all_kept(pairs, kept):
    keys = np.r_[np.arange(100 - pairs), np.arange(pairs)]
    assert genomes._are_solid(keys).sum() == kept


@pytest.mark.parametrize(("depth", "is_kept"), [(10, True), (11, False)])
def test_an_error_may_recur_in_deep_reads(depth, is_kept):
    assert genomes._are_solid(np.r_[0, 0, np.arange(1, 9).repeat(depth)])[0] == is_kept


def test_a_draft_beside_whole_genomes_is_one_item(ncd, write):
    genome = drawn(100_000)
    draft = write("draft.fa", fasta(*np.split(genome, 5)))
    names = write("base.fa", fasta(genome)), write("other.fa", fasta(mutated(genome, 0.01)))
    against = "--against", names[0], "--against", names[1]
    assert [row[:2] for row in ncd("nearest", draft, *against).rows] == [["draft.fa", "base.fa"]]
    assert len(ncd("nearest", draft, "-i", "fasta", "--against", names[0]).rows) == 5
    assert len(ncd("nearest", write("r.fq", fastq(genome, 0.015, 0)), *against).rows) == 10
    assert set(ncd("nearest", *names, "--against", draft).column(1)) <= {f"c{n}" for n in range(5)}


@pytest.mark.filterwarnings("ignore:some pairs share too little")
def test_other_species_move_no_distance():
    strains = [text(mutated(drawn(150_000), 0.005, seed)) for seed in range(3)]
    others = [text(drawn(1_500_000, seed)) for seed in range(1, 5)]
    alone, among = (ncdcli.matrix(x, metric="mutation") for x in (strains, strains + others))
    assert among[:3, :3] == pytest.approx(alone, abs=1e-6)


@pytest.mark.parametrize(("length", "k"), [(MAX_CAP, 13), (MAX_CAP + 1, 16), (1 << 23, 16)])
def test_genomes_share_one_k(length, k):
    item = (text(drawn(2048)) * (length // 2048 + 1))[:length]
    scheme = Scheme.for_search([item], Kind.DNA)
    assert scheme.of_genomes == (k == 16) and scheme.ngrams[0] in (k, k + (k < 16))
    assert Scheme.for_search([Reads(item * 16)], Kind.DNA).ngrams == [16]


@pytest.mark.parametrize(
    ("megabases", "level", "k"), [(4, 0, 16), (5, 1, 16), (8, 2, 16), (230, 2, 18), (250, 3, 18)]
)
def test_more_references_are_sampled_further_with_longer_kmers(megabases, level, k):
    scheme = Scheme.choose([text(drawn(1_000_000))] * megabases, Kind.DNA, uncut_bytes=2e6)
    assert (scheme.thinned_level, scheme.ngrams) == (level, [k])


def test_reads_are_classified_by_a_sample_of_kmers(ncd, write):
    known = [drawn(2_200_000, seed) for seed in range(2)]
    for n, genome in enumerate(known):
        write(f"known/g{n}.fa", fasta(genome))
    reads = b"".join(fastq(x, 0.00205, 7, errors=0.02) for x in (*known, drawn(2_200_000, 8)))
    ncd("train", "--train", "known", "-o", "model")
    found = ncd("classify", "--model", "model", write("r.fq", reads))
    assert found.out == ncd("classify", "--train", "known", "r.fq").out
    assert found.column(0)[:60] == ["g0"] * 30 + ["g1"] * 30
    confidences = list(map(float, found.column(1)))
    assert min(confidences[:60]) > 0.9 and max(confidences[60:]) < 0.6


@pytest.mark.kernels
def test_a_model_of_format_2_measures_as_it_did():
    genome = drawn(200_000)
    known = collection([fasta(*np.split(genome, 20)[3:]), fasta(mutated(genome, 0.05))]).items
    compressor = KmersOfFormat2("phrase", 0, None, Kind.DNA)
    references = compressor.prepare(known, None, "mutation", Workers(1))
    queries = references.encode(collection([fasta(mutated(genome, 0.01, 2))]).items)
    [shared] = references.shared(queries, 0, 1)
    rates = 1 - shared / np.minimum(queries.sizes, references.sizes)
    of_release_0_2 = [0.0102958004, 0.060822132]
    assert rates.tolist() == pytest.approx(of_release_0_2, abs=1e-9)
