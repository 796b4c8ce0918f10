"""`ncd index`, and searching what it saves."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import TRAIN, corpus, edited, lines, opposite

import ncdcli


@pytest.fixture
def files(write):
    contents = [random.Random(n).randbytes(9000 * (1 + n * n)) for n in range(8)]
    for n, data in enumerate(contents):
        write(f"in/{n}", data)
    return contents


@pytest.mark.parametrize(
    "command",
    ["nearest -k 3 --columns id,neighbour,distance,neighbour_record", "uniq", "matrix -c gzip"],
)
def test_an_index_of_records_answers_as_they_do(ncd, write, command):
    queries = write("new.txt", "please refund my card\nI was charged twice for my order\n")
    ncd("index", TRAIN, "-o", "saved")
    asked = (*command.split(), queries, "--against")
    assert ncd(*asked, "saved").out == ncd(*asked, TRAIN).out


def test_an_index_of_files_is_small_and_needs_none_of_them(ncd, write, files):
    ncd("index", "in", "-o", "saved")
    (ncd.folder / "in").rename(ncd.folder / "gone")
    assert (ncd.folder / "saved").stat().st_size < 0.05 * sum(map(len, files))
    for n, data in enumerate(files):
        write(f"new/{n}", edited(data, len(data) // 100))
    rows = ncd("nearest", "new", "--against", "saved").rows
    assert [row[1] for row in rows] == [f"in/{n}" for n in range(8)]
    assert all(0.02 < float(row[2]) < 0.2 for row in rows)
    assert ncd("nearest", "gone/3", "--against", "saved").rows == [["gone/3", "in/3", "0.000000"]]
    assert ncd("uniq", "new", TRAIN, "--against", "saved").column(0) == [str(TRAIN)]
    assert ncd("matrix", "gone/0", "--against", "saved").rows[1][1:3] == ["0.000000", "1.000000"]
    assert "-c" in ncd.fails("nearest", "new", "--against", "saved", "-c", "gzip", status=2)


def test_a_larger_index_finds_smaller_fragments(ncd, write, files):
    for n in range(20):
        write(f"parts/{n}", files[7][n * 1000 :][:150])
    found = []
    for density in (64, 4):
        ncd("index", "in", "-o", "saved", "--bytes-per-phrase", density)
        search = ncd("nearest", "parts", "--against", "saved", "--metric", "containment")
        found.append(search.column(1).count("in/7"))
    assert found[0] < 15 < found[1]


def test_sequences_are_found_from_either_strand(ncd, write):
    genomes = ["".join(random.Random(n).choices("ACGT", k=30_000)) for n in range(4)]
    ncd(
        "index", write("all.fa", lines(f">g{n}\n{g}" for n, g in enumerate(genomes))), "-o", "saved"
    )
    query = write("q.fa", f">q\n{opposite(genomes[2][:25_000])}\n")
    assert ncd("nearest", query, "--against", "saved").column(1) == ["g2"]


def test_adding_gives_what_indexing_at_once_does(ncd, write, files):
    ncd("index", "in", "-o", "whole")
    ncd("index", "in/0", "in/1", "in/2", "-o", "grown", "--add")
    ncd("index", "in/3", "-o", "grown", "--add")
    ncd("index", *(f"in/{n}" for n in range(3, 8)), "-o", "grown", "--add")
    assert (ncd.folder / "grown").read_bytes() == (ncd.folder / "whole").read_bytes()


def test_runs_that_add_at_once_lose_nothing(ncd, write):
    texts = corpus(8)[0]
    names = [write(f"{n}.txt", lines(texts[n::4])) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: ncd("index", name, "-o", "saved", "--add"), names))
    rows = ncd("nearest", "--against", "saved", input=lines(texts)).rows
    assert {row[2] for row in rows} == {"0.000000"} and len({row[1] for row in rows}) == 8


def test_a_failed_add_leaves_the_index_as_it_was(ncd, write, files):
    ncd("index", "in", "-o", "saved")
    before = sorted(ncd.folder.iterdir()), (ncd.folder / "saved").read_bytes()
    for inputs in (["in/1", "missing"], [TRAIN], ["in/1", "--bytes-per-phrase", 8]):
        assert ncd.run("index", *inputs, "-o", "saved", "--add").status
        assert (sorted(ncd.folder.iterdir()), (ncd.folder / "saved").read_bytes()) == before


def test_what_is_no_index_is_never_overwritten(ncd, write):
    assert "would be lost" in ncd.fails("index", TRAIN, "-o", write("notes", "mine"), status=2)
    assert (ncd.folder / "notes").read_text() == "mine"


def test_a_damaged_or_newer_index_is_named(ncd, write, files):
    ncdcli.index(ncdcli.Source(ncd.folder / "in"), ncd.folder / "saved")
    data = (ncd.folder / "saved").read_bytes()
    faults = {
        "cut short": data[:-70],
        "damaged": data[:-70] + bytes([data[-70] ^ 1]) + data[-69:],
        "upgrade": data[:8] + b"\x63" + data[9:],
    }
    for message, bad in faults.items():
        assert message in ncd.fails("nearest", "in/0", "--against", write("bad", bad))
    assert "index" in ncd.fails("cluster", "saved")
