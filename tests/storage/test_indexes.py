"""`ncd index`, and searching what it saves."""

import fcntl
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


def test_adding_nothing_changes_nothing(ncd, write):
    ncd("index", TRAIN, "-o", "saved")
    before = (ncd.folder / "saved").read_bytes()
    ncd("index", write("quiet.tsv", ""), "-o", "saved", "--add")
    assert (ncd.folder / "saved").read_bytes() == before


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


def test_a_file_replaces_only_its_own_earlier_version(tmp_path, write, monkeypatch):
    def added_from(folder, name, seed):
        write(f"{folder}/sample", random.Random(seed).randbytes(9000))
        monkeypatch.chdir(tmp_path / folder)
        return ncdcli.index(ncdcli.Source(name, format="files"), tmp_path / "saved", add=True)

    runs = [("a", "sample", 0), ("b", "sample", 1), ("b", "./sample", 2), ("a", "sample", 0)]
    assert [added_from(*run) for run in runs] == [1, 2, 2, 2]
    queries = [random.Random(seed).randbytes(9000) for seed in range(3)]
    found = ncdcli.nearest(queries, ncdcli.Source(tmp_path / "saved"))
    assert (found.distances == 0).tolist() == [True, False, True]


@pytest.mark.parametrize("length", [14, 900])
def test_a_record_is_added_once_for_each_time_that_its_file_has_it(tmp_path, write, length):
    texts = corpus(6, length=length)[0]

    def added(name, some):
        source = ncdcli.Source(tmp_path / write(name, lines(some)))
        return ncdcli.index(source, tmp_path / "saved", add=True)

    assert [added("today", [*texts[:3], texts[0]]) for _ in range(2)] == [4, 4]
    assert added("today", [texts[3], *texts[:2]]) == 5
    assert added("other", texts[:1]) == 6


def test_without_locks_a_second_run_fails_and_loses_nothing(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(37, "No locks available")

    def while_another_runs():
        with pytest.raises(ncdcli.NcdError, match="another run"):
            ncdcli.index(["second"], tmp_path / "saved", add=True)
        yield "first"

    monkeypatch.setattr(fcntl, "flock", unsupported)
    assert ncdcli.index(while_another_runs(), tmp_path / "saved", add=True) == 1
    assert ncdcli.index(["second"], tmp_path / "saved", add=True) == 2
