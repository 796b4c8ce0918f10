"""A file is what its name says, or the name is refused before the work starts."""

import bz2
import gzip
import json
import lzma
import subprocess
import sys

import lz4.frame
import numpy
import pandas
import pytest
import zstandard
from support import QUERIES, ROOT, TEST, TRAIN

import ncdcli

READERS = {
    "csv": pandas.read_csv,
    "xlsx": lambda path: pandas.read_excel(path, engine="openpyxl"),
    "parquet": pandas.read_parquet,
    "json": lambda path: pandas.DataFrame(json.loads(path.read_text())),
    "jsonl": lambda path: pandas.read_json(path, lines=True),
}
UNPACKERS = {
    "gz": gzip.decompress,
    "bz2": bz2.decompress,
    "xz": lzma.decompress,
    "zst": lambda data: zstandard.ZstdDecompressor().decompressobj().decompress(data),
    "lz4": lz4.frame.decompress,
}
JOBS = [
    ["classify", "--train", TRAIN, QUERIES, "--explain", "--top", 2],
    ["evaluate", "--train", TRAIN, "--test", TEST, "--confusion"],
    ["ablate", "--axioms", TRAIN, "--largest", 1500, "-c", "gzip"],
    ["cluster", TRAIN, "--summary"],
    ["nearest", QUERIES],
    ["distance", QUERIES, TEST],
    ["matrix", QUERIES],
    ["uniq", QUERIES, "--count"],
    ["compressors"],
]


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job[0])
def test_every_command_writes_the_same_table_in_every_format(ncd, job):
    header, *rows = ncd(*job, *["--header"] * (job[0] != "ablate")).rows
    for suffix, read in READERS.items():
        ncd(*job, "-o", f"out.{suffix}")
        frame = read(ncd.folder / f"out.{suffix}")
        assert (list(map(str, frame.columns)), len(frame)) == (header, len(rows))
    assert ncd(*job, "-f", "csv").raw == (ncd.folder / "out.csv").read_bytes()


def test_a_matrix_has_the_same_numbers_in_every_format(ncd):
    ncd("matrix", QUERIES, "-o", "out.npy")
    for suffix, read in READERS.items():
        ncd("matrix", QUERIES, "-o", f"out.{suffix}")
        values = read(ncd.folder / f"out.{suffix}").to_numpy()[:, 1:].astype(float)
        assert values == pytest.approx(numpy.load(ncd.folder / "out.npy"), abs=1e-6)


@pytest.mark.parametrize("suffix", UNPACKERS)
def test_a_name_may_ask_for_compression(ncd, suffix):
    for name in ("OUT.CSV", "out.xlsx", "out.jsonl"):
        ncd("compressors", "-o", name)
        ncd("compressors", "-o", f"{name}.{suffix}")
        packed = (ncd.folder / f"{name}.{suffix}").read_bytes()
        assert UNPACKERS[suffix](packed) == (ncd.folder / name).read_bytes()
    ncd("train", "--train", TRAIN, "-o", f"model.{suffix}")
    assert ncd("classify", "--model", f"model.{suffix}", QUERIES).rows[0][0] == "billing"


def test_a_compressed_index_can_be_added_to(ncd):
    for texts in (QUERIES, QUERIES):
        ncd("index", texts, "-o", "seen.ncdx.gz", "--add")
    assert gzip.decompress((ncd.folder / "seen.ncdx.gz").read_bytes())
    assert ncd("uniq", QUERIES, "--against", "seen.ncdx.gz").out == ""


@pytest.mark.parametrize(
    "command",
    [
        "classify --train missing -o out.xls",
        "classify --train missing -o out.csv.zip",
        "classify --train missing -o out.tar.gz",
        "classify --train missing -o out.npy",
        "classify --train missing -f csv -o out.xlsx",
        "classify --train missing -m tree --rules -o out.csv",
        "train --train missing -o out.json",
        "index missing -o out.parquet",
        "classify --train missing -o out.pdf",
        "cluster missing -o out.docx",
        "nearest missing -o out.mbox",
        "uniq missing --duplicates -o out.mbox",
        "uniq missing -o out.ods",
        "uniq missing -f tsv -o out.npy",
        "matrix missing -f phylip --names out.xls",
    ],
)
def test_a_false_name_is_refused_before_any_input_is_read(ncd, command):
    assert "missing" not in ncd.fails(*command.split(), status=2)
    assert not list(ncd.folder.iterdir())


def test_a_stated_format_decides_and_an_unknown_suffix_is_tsv(ncd):
    ncd("compressors", "-f", "tsv", "-o", "a.csv")
    ncd("compressors", "-o", "b.txt")
    assert {path.read_bytes() for path in ncd.folder.iterdir()} == {ncd("compressors").raw}


@pytest.mark.parametrize("source", READERS)
def test_uniq_writes_any_table_in_any_format(ncd, write, source):
    kept = [["a1", "the quick brown fox"], ["a3", "rain, then sun"]]
    write(
        "all.csv", 'code,text\na1,the quick brown fox\na2,the quick brown fox\na3,"rain, then sun"'
    )
    ncd("cluster", "all.csv", "--columns", "record", "-o", f"in.{source}")
    for suffix, read in (READERS | {"tsv": pandas.read_table}).items():
        ncd("uniq", f"in.{source}", "-o", f"out.{suffix}")
        frame = read(ncd.folder / f"out.{suffix}")
        assert (list(frame.columns), frame.to_numpy().tolist()) == (["code", "text"], kept)


def test_uniq_keeps_the_bytes_of_a_file_that_has_the_format_already(ncd):
    data = b'code;text\r\n"1";one\r\n'
    ncd("uniq", "-o", "out.csv", input=data)
    assert (ncd.folder / "out.csv").read_bytes() == data


def test_only_the_messages_of_a_mailbox_are_written_as_one(ncd, write):
    stored = (ROOT / "docs/examples/inbox.mbox").read_bytes()
    ncd("uniq", write("Inbox", stored), "-o", "kept.mbox")
    assert (ncd.folder / "kept.mbox").read_bytes() == stored
    source = ncdcli.Source(ncd.folder / "Inbox", keep_originals=True)
    ncdcli.write(ncdcli.stream_uniq(source), ncd.folder / "again.mbox")
    assert (ncd.folder / "again.mbox").read_bytes() == stored
    for others in ([QUERIES], ["-i", "files", "Inbox", "kept.mbox"]):
        assert "mbox" in ncd.fails("uniq", *others, "-o", "other.mbox", status=2)
    assert not (ncd.folder / "other.mbox").exists()


def test_csv_loads_no_library_of_another_format(tmp_path):
    job = "classify", "--train", TRAIN, QUERIES, "--columns", "record,label", "-o", "out.csv"
    command = [sys.executable, "-X", "importtime", "-m", "ncdcli", *job]
    loaded = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stderr
    assert "xlsxwriter" not in loaded and "pyarrow" not in loaded
