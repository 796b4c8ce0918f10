"""From bytes to lines: compression, encodings and limits."""

import bz2
import csv
import gzip
import json
import lzma
import random
import struct
import unicodedata
from itertools import pairwise

import lz4.frame
import pytest
import zstandard
from support import ANSWERS, QUERIES, TRAIN
from tickets import OBJECTS, PLAIN, ROWS, SWAPPED, sheet

import ncdcli
from ncdcli.core import limits
from ncdcli.readers import streams

FORMS = {
    "plain.tsv": PLAIN,
    "no-suffix": PLAIN.rstrip("\n"),
    "header.tsv": " Label \tTEXT\n" + PLAIN,
    "title.tsv": "Tickets of March\n\ncategory\tmessage\n" + PLAIN,
    "padded-title.csv": sheet([["Tickets", ""], ["", ""], ["text", "label"], *SWAPPED]),
    "swapped.csv": sheet(SWAPPED),
    "swapped.tsv": "".join(f"{text}\t{label}\n" for label, text in ROWS),
    "semicolons.csv": sheet([["label", "text"], *ROWS], ";"),
    "tabs.csv": sheet(ROWS, "\t"),
    "quoted.tsv": sheet(ROWS, "\t", quoting=csv.QUOTE_ALL),
    "commas.txt": sheet(ROWS),
    "more-columns.csv": sheet(
        [["n", "Ticket Text", "date", "class"], *([n, t, n, c] for n, (c, t) in enumerate(ROWS))]
    ),
    "empty-columns.csv": sheet([*row, "", ""] for row in ROWS),
    "crlf.tsv": PLAIN.replace("\n", "\r\n"),
    "cr.tsv": PLAIN.replace("\n", "\r"),
    "blank-rows.tsv": "\n" + PLAIN.replace("\n", "\n\t\n\n"),
    "spaced-labels.tsv": "".join(f" {label} \t{text}\n" for label, text in ROWS),
    "decomposed.tsv": unicodedata.normalize("NFD", PLAIN),
    "bom.csv": sheet([["label", "text"], *ROWS], quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16.txt": sheet(ROWS, "\t").encode("utf-16"),
    "windows.csv": sheet(ROWS).encode("cp1252"),
    "objects.jsonl": "".join(json.dumps({"Text": t, "label": c}) + "\n" for c, t in ROWS),
    "objects.txt": "".join(json.dumps({"label": c, "said": t}) + "\n\n" for c, t in ROWS),
    "label-last.txt": "".join(f"{text} __label__{label}\n" for label, text in ROWS),
    "mixed-ends.tsv": PLAIN.replace("\n", "\r", 9),
    "bars.csv": sheet([["label", "text"], *ROWS], "|"),
    "spaced.csv": "".join(f"{label}, {sheet([[text]])}" for label, text in ROWS),
    "numbered.csv": sheet([["v1", "v2", "", ""], *([*row, "", ""] for row in ROWS)]),
    "pandas.csv": sheet([["", "0", "1"], *([n, *row] for n, row in enumerate(ROWS))]),
    "odd-names.csv": sheet(
        [
            ["UserNo", "SentOn", "Said", "TheClass"],
            *([n, f"1/{n}/20 9:00", t, c] for n, (c, t) in enumerate(ROWS)),
        ]
    ),
    "joined.csv": "".join(
        "\ufeff" + sheet([["Label", "text"], *ROWS[n : n + 4]]) for n in (0, 4, 8, 12)
    ),
    "comments.csv": "# Exported on Monday, by hand\n# of March\n"
    + sheet([["label", "text"], *ROWS]),
    "markdown.txt": "label|text\n---|:--\n" + sheet(ROWS, "|"),
    "text.xls": "label\ttext\n" + PLAIN,
    "array.json": json.dumps(OBJECTS, indent=2),
    "array": json.dumps(OBJECTS),
    "array.jsonl": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "jq.json": "".join(json.dumps(value, indent=2) + "\n" for value in OBJECTS),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for label, text in ROWS),
}
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstandard.compress,
    "lz4": lz4.frame.compress,
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_and_pipes(read, ncd, suffix):
    packed = COMPRESSORS[suffix](FORMS["swapped.csv"].encode())
    assert read(f"t.csv.{suffix}", packed) == ROWS
    with pytest.raises(ncdcli.DataError, match="cut short"):
        read(f"t.csv.{suffix}", packed[:-12])
    queries = COMPRESSORS[suffix](QUERIES.read_bytes())
    assert ncd("classify", "--train", TRAIN, input=queries).column(0) == ANSWERS


def test_one_stray_byte_changes_no_other_line(ncd):
    result = ncd(
        "classify",
        "--train",
        TRAIN,
        "--columns",
        "text",
        input="café\n".encode() + b"a\xffb\ncaf\xe9\n",
    )
    assert result.column(0) == ["café", "aÿb", "café"]
    job = ("classify", "--train", TRAIN, "--columns", "text", "--encoding", "koi8-r")
    assert ncd(*job, input="да\n".encode("koi8-r")).out == "да\n"


def test_typography_does_not_change_an_answer():
    classifier = ncdcli.train(ncdcli.read(TRAIN))
    plain, typeset = classifier.predict(["last month's invoice", "Last\u00a0month’s  INVOICE "])
    assert plain == typeset


def test_limits_are_met_while_reading(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    with pytest.raises(ncdcli.DataError, match=r"t\.gz:2: longer than the limit"):
        read("t.gz", gzip.compress(b"a\tb\n" + bytes(9 << 20)))
    monkeypatch.setattr(limits, "LOADED_BYTES", 1 << 20)
    with pytest.raises(ncdcli.DataError, match="past the limit"):
        read("t.gz", gzip.compress(PLAIN.encode() * 5000))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_stream_is_read_and_any_damage_is_refused(read, suffix):
    stream = COMPRESSORS[suffix](PLAIN.encode())
    assert read("t", stream + bytes(4) + stream + bytes(8)) == ROWS * 2
    for at in range(4 if suffix in ("gz", "zst", "lz4") else 16):
        damaged = stream[:at] + bytes([stream[at] ^ 0xE5]) + stream[at + 1 :]
        with pytest.raises(ncdcli.DataError, match="compressed data"):
            read("t", stream + damaged)
    with pytest.raises(ncdcli.DataError, match="compressed data"):
        read("t", stream + stream[:3])


def test_zstd_with_a_skippable_frame_or_a_long_window(read):
    skippable = struct.pack("<III", 0x184D2A50, 4, 0)
    assert read("t", skippable + zstandard.compress(PLAIN.encode())) == ROWS
    parameters = zstandard.ZstdCompressionParameters(window_log=30)
    stream = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    assert read("t", stream.compress(PLAIN.encode()) + stream.flush()) == ROWS


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_queries_are_answered_as_they_arrive(ncd, suffix):
    with ncd.start("classify", "--train", TRAIN) as process:
        for query, answer in zip(QUERIES.read_bytes().splitlines(True), ANSWERS, strict=True):
            process.stdin.write(COMPRESSORS[suffix](query))
            process.stdin.flush()
            assert process.stdout.readline().startswith(answer.encode())
        process.stdin.close()


@pytest.mark.parametrize("seed", range(6))
def test_records_do_not_depend_on_how_the_bytes_arrive(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices(["дом", "e\u0301", "\r\n", "\r", "\n", " ", "x"], k=300)) + "x"
    data = rng.choice(list(COMPRESSORS.values()))(text.encode(rng.choice(["utf-8", "utf-16"])))
    cuts = [0, *sorted(rng.sample(range(16, len(data)), 40)), len(data)]
    chunks = streams.contents("t", (data[a:b] for a, b in pairwise(cuts)))
    found = [
        line.decode() for block in streams.blocks_of("t", chunks, None) for line in block.lines()
    ]
    assert found == unicodedata.normalize("NFC", text).splitlines()


def test_a_cut_character_changes_no_other(ncd):
    line = "Дети шли домой из школы под сильным дождём"
    job = "classify", "--model", "languages", "--columns", "label,text"
    [[label, text]] = ncd(*job, input=line.encode()[1:-1]).rows
    assert (label, text[1:-1]) == ("ru", line[1:-1])


def test_a_file_is_not_raw_bytes_for_having_lost_its_signature(ncd, write):
    write("a.gz", b"\0" + gzip.compress(PLAIN.encode())[1:])
    write("a.lzma", lzma.compress(PLAIN.encode(), lzma.FORMAT_ALONE))
    for name in ("a.gz", "a.lzma"):
        assert "--bytes" in ncd.fails("distance", TRAIN, name)
