"""`ncd matrix` and `ncd nearest`."""

import json
import os
import random

import numpy as np
import pytest
from support import corpus, edited, gzip_ncd, lines

import ncdcli
from ncdcli.writers.matrices import decimals

TEXTS = [*corpus(120)[0], "", corpus(1)[0][0]]


def values(outcome):
    return np.array([row[1:] for row in outcome.rows[1:]], float)


def test_raw_gzip_is_the_formula_in_every_cell(ncd):
    result = ncd("matrix", "-c", "gzip", "--raw", input=lines(TEXTS))
    items = [text.encode() for text in TEXTS]
    assert result.rows[0] == ["id", *map(str, range(1, 123))]
    assert [row[1:] for row in result.rows[1:]] == [
        [f"{gzip_ncd(x, y):.6f}" for y in items] for x in items
    ]


@pytest.mark.parametrize("compressor", ["auto", "zstd"])
def test_every_route_gives_the_same_distance(compressor):
    square = ncdcli.matrix(TEXTS, compressor=compressor)
    assert (square == square.T).all() and not square.diagonal().any() and square[0, -1] == 0
    assert (ncdcli.matrix(TEXTS[:30], TEXTS[20:], compressor=compressor) == square[:30, 20:]).all()
    assert [ncdcli.distance(TEXTS[3], y, compressor=compressor) for y in TEXTS] == square[
        3
    ].tolist()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes_give_the_same_bytes(ncd, method):
    job, data = ("matrix", "-c", "lzma"), lines(TEXTS)
    env = os.environ | {"NCD_START_METHOD": method}
    assert ncd(*job, "-j", 2, input=data, env=env).raw == ncd(*job, "-j", 1, input=data).raw


def test_numbers_are_formatted_as_python_would():
    numbers = np.array([a / b for b in range(600, 700) for a in range(b + 9)])
    assert decimals(numbers).decode() == "".join(f"\t{x:.6f}" for x in numbers)
    assert decimals(np.array([-0.5, 12.0])) == b"\t-0.500000\t12.000000"


def test_formats_agree_and_are_read_back(ncd, write):
    names = ["a b", "a_b", "it's (new)", "tab\there"]
    for name, text in zip(names, ["", *TEXTS[:2], TEXTS[1] + "!"], strict=True):
        write(name, text)
    table = values(ncd("matrix", *names))
    assert [float(d) for d in ncd("matrix", *names, "-f", "pairs").column(2)] == table[
        np.triu_indices(4, 1)
    ].tolist()
    rows = map(json.loads, ncd("matrix", *names, "-f", "json").out.splitlines())
    assert [row["distances"] for row in rows] == [dict(zip(names, r, strict=True)) for r in table]
    phylip = [line.split() for line in ncd("matrix", *names, "-f", "phylip").out.splitlines()]
    assert phylip[0] == ["4"] and len({row[0] for row in phylip[1:]}) == 4
    assert np.array([row[1:] for row in phylip[1:]], float).tolist() == table.tolist()
    for kind in ("tsv", "pairs", "json", "phylip", "npy"):
        ncd("matrix", *names, "-f", kind, "-o", f"m.{kind}")
        result = ncd("cluster", "--from-matrix", f"m.{kind}", "-k", 3)
        assert result.column(0) == ["2", "3", "1", "1"]
        assert kind in ("phylip", "npy") or result.column(1)[3] == "tab\\there"
    assert np.load(ncd.folder / "m.npy") == pytest.approx(table, abs=1e-6)


def test_a_matrix_that_cannot_fit_is_refused(ncd):
    assert "ncd nearest" in ncd.fails("matrix", input="x\n" * 2_000_000)


@pytest.mark.parametrize("command", ["matrix", "nearest", "cluster"])
def test_odd_collections(ncd, write, command):
    for name in ("one", "two", "empty"):
        write(f"d/{name}", "" if name == "empty" else "the same text")
    (ncd.folder / "d/loop").symlink_to(ncd.folder / "d")
    assert len(ncd(command, "d").rows) == 3 + (command == "matrix")
    assert (
        len(ncd(command, input="alone\n").rows)
        == {"matrix": 2, "nearest": 0, "cluster": 1}[command]
    )
    (ncd.folder / "d/dangling").symlink_to("nowhere")
    result = ncd.run(command, "d")
    assert result.status == 1 and "d/dangling" in result.err and len(result.rows) >= 3
    assert ncd.run(command, "d", "-o", "out").status == 1 and not (ncd.folder / "out").exists()
    assert "no items" in ncd.fails(command)


@pytest.mark.parametrize("compressor", ["phrase", "gzip"])
def test_nearest_agrees_with_the_matrix(compressor):
    table = ncdcli.matrix(TEXTS, compressor=compressor, raw=True).clip(0, 1)
    table[0, -1] = table[-1, 0] = 0
    np.fill_diagonal(table, 9)
    edges = ncdcli.nearest(TEXTS, k=3, compressor=compressor)
    assert (
        edges.references.reshape(-1, 3).tolist() == np.argsort(table, kind="stable")[:, :3].tolist()
    )
    limit = round(float(np.median(table)), 6)
    edges = ncdcli.nearest(TEXTS, within=limit, compressor=compressor)
    found = set(zip(edges.queries, edges.references, strict=True))
    assert found == set(zip(*np.nonzero(table.round(6) <= limit), strict=True))


def test_nearest_among_large_files(ncd, write):
    rng = random.Random(0)
    for family in "abc":
        base = rng.randbytes(1_000_000)
        for copy in range(3):
            write(f"d/{family} {copy}", edited(base, 500, copy)[copy * 999 :])
    result = ncd("nearest", "d")
    assert all(row[0][:3] == row[1][:3] and float(row[2]) < 0.1 for row in result.rows)
    assert ncd("nearest", "d/b 1", "--against", "d", "-k", 99).rows[0] == [
        "d/b 1",
        "d/b 1",
        "0.000000",
    ]
    listed = "".join(f"{name}\0" for name in result.column(0))
    assert ncd("nearest", "-0", input=listed).rows == result.rows
    assert ncd("nearest", "-i", "paths", input=lines(result.column(0))).rows == result.rows


def test_fasta_headers_are_ids(ncd, write):
    name = write(
        "g.fa", ">one first\nACGTACGGTTAC\nGGATCCA\n>two\ntggatccgtaaccgtacgt\n>three\nAAAA\n"
    )
    assert ncd("nearest", name, "--within", 0).rows == [
        ["one", "two", "0.000000"],
        ["two", "one", "0.000000"],
    ]
