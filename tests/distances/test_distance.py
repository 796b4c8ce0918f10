"""`ncd distance`, and the ways in which users of similar tools get hurt."""

import gzip
import json
import lzma
import random
import subprocess
import sys
import textwrap
from itertools import pairwise

import pytest
from support import TRAIN, corpus, edited, gzip_ncd, opposite

import ncdcli
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.shuffle import partners
from ncdcli.distances.edits import count_edits

RNG = random.Random(0)
ARTICLE = " ".join(corpus(60)[0])


def number(outcome):
    return float(outcome.out)


@pytest.mark.parametrize("size", [10_000, 16_253, 16_254, 33_000, 70_000, 3_000_000, 20_000_000])
def test_right_at_every_size(size):
    rng = random.Random(size)
    data = rng.randbytes(size)
    assert ncdcli.distance(data, data) == 0
    assert 0 < ncdcli.distance(data, edited(data, 10)) < 0.05
    assert ncdcli.distance(data, rng.randbytes(size)) > 0.95


def test_one_changed_byte_gives_a_graded_distance():
    assert 0 < ncdcli.distance("hello world!", "hello w0rld!") < 0.7
    assert 0 < ncdcli.distance(b"abc" * 4000, edited(b"abc" * 4000, 1)) < 0.8
    for unit, count in ((b"ab\n", 33_333), (b"hello world\n", 90_000), (b"A", 100_000)):
        assert 0 < ncdcli.distance(unit * count, edited(unit * count, 1)) < 0.8
    lines = b"connection closed by the remote host\n", b"wrote a checkpoint to the second disk\n"
    assert ncdcli.distance(lines[0] * 50_000, lines[1] * 50_000) > 0.6


def test_short_unrelated_strings_are_far(ncd):
    assert number(ncd("distance", "--strings", "cat", "dog")) >= 0.75


@pytest.mark.parametrize("compressor", ["auto", "phrase", "gzip", "zstd", "lz4", "bz2", "ppmd"])
def test_symmetric_and_within_bounds(compressor):
    texts = [*corpus(8)[0], "", "a", "b"]
    for x, y in pairwise(texts):
        one = ncdcli.distance(x, y, compressor=compressor)
        assert 0 <= one == ncdcli.distance(y, x, compressor=compressor) <= 1
        assert ncdcli.distance(x, x, compressor=compressor) == 0


@pytest.mark.parametrize("compressor", ["auto", "phrase"])
def test_a_small_file_inside_a_large_one(compressor):
    large = RNG.randbytes(400_000)
    small = large[100_000:120_000]
    assert ncdcli.distance(small, large, compressor=compressor) > 0.9
    assert ncdcli.distance(small, large, compressor=compressor, metric="containment") < 0.1


def test_an_article_wrapped_at_another_width():
    one, other = (textwrap.fill(ARTICLE, width).encode() for width in (60, 78))
    assert ncdcli.distance(one, other) < 0.35
    assert ncdcli.distance(one, other, compressor="phrase") == 0


def fasta(name, letters, width):
    return f">{name} sample\n" + "\n".join(textwrap.wrap(letters, width)) + "\n"


@pytest.mark.parametrize("compressor", ["auto", "phrase", "gzip"])
def test_a_genome_is_the_same_however_it_is_written(ncd, write, compressor):
    half = "".join(random.Random(1).choices("ACGT", k=1500))
    # Its strands are balanced, so that a mutation either way decides which one is read.
    genome = half + half.translate(str.maketrans("ACGT", "GTAC"))
    versions = [genome, opposite(genome).lower(), "A" + genome, "T" + genome, half[::-1] * 2]
    names = [write(f"{i}.fasta", fasta("g", text, 60 + i)) for i, text in enumerate(versions)]
    result = ncd("distance", *names, "-c", compressor)
    same, *mutants, unrelated = map(float, result.column(0))
    assert same == 0 and max(mutants) < 0.1 and unrelated > 0.8


def test_raw_is_the_textbook_value(ncd):
    x, y = corpus(2)[0]
    raw = ncd("distance", "--strings", x, y, x, "-c", "gzip", "--raw")
    assert raw.column(0) == [f"{gzip_ncd(x.encode(), z.encode()):.6f}" for z in (y, x)]


def test_json_shows_the_sizes(ncd, write):
    data = RNG.randbytes(40_000)
    answer = json.loads(ncd("distance", write("a", data), "-", "-f", "json", input=data[9:]).out)
    assert answer["compressor"] == "zstd"
    assert answer["distance"] == round((answer["cxy"] - answer["cy"]) / answer["cx"], 6)


def test_pairs_stream_and_agree_with_strings(ncd):
    texts = corpus(6)[0]
    with ncd.start("distance", "--pairs") as process:
        for x, y in [*zip(texts, texts[::-1], strict=True), (ARTICLE * 4, ARTICLE * 3)]:
            process.stdin.write(f"{x}\t{y}\n\n".encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == f"{ncdcli.distance(x, y):.6f}\n"
            assert process.stdout.readline() == b"\n"
        process.stdin.close()
    assert "stdin:2" in ncd.fails("distance", "--pairs", input="a\tb\nno tab\n")


def test_a_blind_compressor_is_named_once(ncd, write):
    data = RNG.randbytes(33_000)
    result = ncd.run("distance", write("a", data), write("b", edited(data, 3)), "b", "-c", "gzip")
    assert result.status == 0 and result.err.count("\n") == 1 and "32.5 KB" in result.err


def test_combiners_repair_a_small_window():
    data = RNG.randbytes(400_000)
    moved = data[200_001:] + RNG.randbytes(5000) + data[:200_001]

    def gzip(other, combiner):
        return ncdcli.distance(data, other, compressor="gzip", combiner=combiner)

    assert gzip(edited(data, 10), "interleave") < 0.1 < 0.9 < gzip(moved, "interleave:4K")
    assert gzip(moved, "shuffle") < 0.1 and ncdcli.distance(data, moved) < 0.1


@pytest.mark.parametrize("name", ["interleave:7", "shuffle:64"])
def test_a_combiner_loses_no_byte(name):
    for sizes in [(0, 0), (0, 300), (300, 0), (5, 900), (900, 333)]:
        x, y = map(RNG.randbytes, sizes)
        assert sorted(b"".join(Combiner.parse(name).parts(x, y))) == sorted(x + y)


@pytest.mark.kernels
def test_shuffle_pairs_each_block_with_its_source():
    blocks = [RNG.randbytes(512) for _ in range(6)]
    y = blocks[4] + blocks[1] + RNG.randbytes(512) + blocks[3]
    assert partners(b"".join(blocks), y, 512) == [4, 1, 1, 3]


def test_bad_input(ncd, write):
    write("a", "text")
    assert "gone" in ncd.fails("distance", "a", "gone")
    ncd.fails("distance", "a", status=2)
    ncd.fails("distance", "-", "-", status=2)
    ncd.fails("distance", ".", "a", status=2)
    partial = ncd.run("distance", "a", "gone", "a")
    assert (partial.status, partial.rows) == (1, [["0.000000", "a"]])
    with open(ncd.folder / "huge", "wb") as sparse:
        sparse.truncate((1 << 30) + 1)
    assert "1 GiB" in ncd.fails("distance", "a", "huge")


def test_one_pair_loads_neither_numpy_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "ncdcli", "distance", TRAIN, TRAIN]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "zlib" in imports and "numpy" not in imports and "numba" not in imports


@pytest.mark.parametrize("count", [100, 800, 300_000])
def test_few_edits_keep_repetitive_files_near(count):
    x = b"state=ok;\n" * count
    middle = len(x) // 2
    copies = [edited(x, 1), x[:middle] + b"!" + x[middle:], x[:middle] + x[middle + 1 :]]
    distances = [ncdcli.distance(x, y) for y in copies]
    assert 0 < min(distances) <= max(distances) < 0.1
    assert ncdcli.matrix([x, *copies])[0, 1:].tolist() == distances
    assert ncdcli.distance(x, b"other line" * count) > 0.5


def test_padding_does_not_make_files_alike():
    x, y = (RNG.randbytes(1000) + bytes(1_000_000) for _ in range(2))
    assert ncdcli.distance(x, y) > 0.9


def levenshtein(x, y):
    row = list(range(len(y) + 1))
    for i, a in enumerate(x, 1):
        above, row = row, [i]
        for j, b in enumerate(y, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    return row[-1]


def test_edits_are_never_undercounted():
    rng = random.Random(0)
    for _ in range(300):
        x, y = (bytes(rng.choices(b"aab", k=rng.randrange(20))) for _ in range(2))
        assert min(levenshtein(x, y), 9) <= count_edits(x, y, 9) <= 9
        assert count_edits(x, x, 9) == 0


def test_a_compressed_file_means_its_contents(ncd, write):
    x, y = ARTICLE.encode(), ("An " + ARTICLE).encode()
    plain = ncd("distance", write("a", x), write("b", y)).out
    packed = write("a.gz", gzip.compress(x)), write("b.unnamed", lzma.compress(y))
    assert ncd("distance", *packed).out == plain
    assert ncd("distance", "-", "b", input=gzip.compress(x)).out == plain
    assert ncd("matrix", *packed, "-f", "pairs").rows[0][2] == plain.strip()
    assert number(ncd("distance", *packed, "--bytes")) > 0.9
    assert "cut short" in ncd.fails("distance", "a", write("c.gz", gzip.compress(x)[:-9]))
    bomb = write("bomb.gz", gzip.compress(bytes(64 << 20), 1) * 17)
    assert "1 GiB" in ncd.fails("distance", "a", bomb)


def test_fasta_is_known_by_its_content(ncd, write):
    genome = "".join(random.Random(2).choices("ACGT", k=1500)) + "X" + "GATTACA" * 9
    names = [
        write("a.txt", fasta("a", genome, 60)),
        write("b.fsa", fasta("b", opposite(genome), 70)),
        write("c", "; made by hand\r\n" + fasta("c", genome, 80).replace("\n", "\r\n;\r\n", 3)),
        write("d.gz", gzip.compress(fasta("d", opposite(genome), 50).encode())),
    ]
    assert set(ncd("distance", *names).column(0)) == {"0.000000"}
    assert ncdcli.distance(*(ncd.folder / name for name in names[:2])) == 0
    assert ncd("nearest", input=fasta("a", genome, 60) * 2).rows == [["a", "a", "0.000000"]] * 2
    assert len(ncd("nearest", input=">quoted mail\nthanks\n>more\n").rows) == 3


def test_a_setting_suits_dna_or_is_reported(ncd, write):
    genome = "".join(random.Random(3).choices("ACGT", k=15_000))
    pair = write("a", genome), write("b", genome[:7000] + "N" + genome[7001:])
    assert number(ncd("distance", *pair, "-c", "ppmd")) < 0.1
    for compressor in ("ppmd:4", "lz4", "gzip:1"):
        # Whether lz4 finds the copy depends on its build.
        is_blind = compressor != "lz4" or number(ncd("distance", *pair, "-c", "lz4", "-q")) > 0.7
        for command in ("distance", "matrix", "nearest"):
            result = ncd.run(command, *pair, "-c", compressor)
            assert result.err.count("\n") == result.err.count("cannot see a copy") == is_blind


@pytest.mark.parametrize("compressor", ["auto", "gzip"])
def test_equal_items_have_one_cdm(ncd, compressor):
    options, twins = ("--metric", "cdm", "-c", compressor), "the same line\n" * 2
    assert ncd("matrix", *options, "-f", "pairs", input=twins).rows[0][2] == "0.500000"
    assert ncd("nearest", *options, input=twins).rows[0][2] == "0.500000"
    assert number(ncd("distance", *options, "--strings", "same", "same")) == 0.5
