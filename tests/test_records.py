"""Files as people save them give the same records as a clean one, or a message with the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import unicodedata

import lz4.frame
import pytest
import zstandard
from support import ANSWERS, QUERIES, TRAIN

import ncdcli
from ncdcli import limits
from ncdcli.records import streams

ROWS = [line.split("\t") for line in TRAIN.read_text().splitlines()[:16]]
ROWS[2][1] += ' café; "naïve", 5 €'
PLAIN = "".join(f"{label}\t{text}\n" for label, text in ROWS)
SWAPPED = [row[::-1] for row in ROWS]


def sheet(rows, delimiter=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, **options).writerows(rows)
    return out.getvalue()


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
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for label, text in ROWS),
}
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstandard.compress,
    "lz4": lz4.frame.compress,
}


@pytest.fixture
def read(write, tmp_path):
    def read(name, data, **layout):
        records = ncdcli.read(tmp_path / write(name, data), **layout)
        return [
            [label, item.decode()]
            for label, item in zip(records.labels, records.items, strict=True)
        ]

    return read


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_records(read, name):
    assert read(name, FORMS[name]) == ROWS


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_and_pipes(read, ncd, suffix):
    packed = COMPRESSORS[suffix](FORMS["swapped.csv"].encode())
    assert read(f"t.csv.{suffix}", packed) == ROWS
    with pytest.raises(ncdcli.DataError, match="cut short"):
        read(f"t.csv.{suffix}", packed[:-12])
    queries = COMPRESSORS[suffix](QUERIES.read_bytes())
    assert ncd("classify", "--train", TRAIN, input=queries).column(0) == ANSWERS


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("seed", range(4))
def test_whatever_a_csv_writer_quotes_is_read_back(read, monkeypatch, delimiter, seed):
    rng, pieces = random.Random(seed), ["word ", "other ", '"', ",", ";", "\n", "é", "'", "\\"]
    rows = [[rng.choice("ab"), "x" + "".join(rng.choices(pieces, k=12))] for _ in range(40)]
    monkeypatch.setattr(streams, "_BLOCK_BYTES", 97)
    name = "t.tsv" if delimiter == "\t" else "t.csv"
    assert read(name, sheet([["label", "text"], *rows], delimiter)) == rows


def test_quotes_and_tabs_in_a_plain_tsv_are_text(read):
    rows = [
        ["a", '"opens and never closes'],
        ["b", "a\ttab inside"],
        ["a", 'only closes"'],
        ["b", '"both"'],
    ]
    assert read("t.tsv", "".join(f"{label}\t{text}\n" for label, text in rows)) == rows


def test_a_first_column_of_labels_wins_and_a_word_among_numbers_is_a_label(read):
    logs = [[label, f"INFO\t{text}"] for label, text in ROWS]
    numbered = [["other", "money back please"], *([str(len(label)), text] for label, text in ROWS)]
    for rows in (logs, numbered):
        assert read("t.tsv", "".join(f"{label}\t{text}\n" for label, text in rows)) == rows


def test_a_cell_of_many_megabytes(read):
    rows, before = [*ROWS, ["bug", "long, " * 1_000_000]], csv.field_size_limit()
    assert read("t.csv", sheet(rows)) == rows and csv.field_size_limit() == before


def test_columns_by_name_or_number_and_joined(read):
    data = sheet([["A", "B", "C"], ["one", "x", "two"], ["three", "y", "four"]])
    expected = [["x", "two one"], ["y", "four three"]]
    assert read("t.csv", data, label="b", text=["c", "a"]) == expected
    assert read("t.csv", data, label=2, text=[3, 1], header=True) == expected


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.tsv", "Kategorie\tBeschreibung\n" + PLAIN, "t.tsv:1: .* --input-header"),
        ("t.csv", sheet([["a", "b", "some words here"]] * 5), "--label"),
        ("t.csv", sheet([["label", "first", "second"], *([c, t, t] for c, t in ROWS)]), "--text"),
        ("t.csv", sheet([["id", "label"], *enumerate("abab")]), "--text"),
        ("t.csv", sheet(ROWS) + 'bug,"never closed\nbug,swallowed\n', "t.csv:17: .* quote"),
        ("t.csv", sheet(ROWS) + "bug,one, two\n", "t.csv:17: 3 cells"),
        ("t.jsonl", FORMS["objects.jsonl"] + "{oops\n", "t.jsonl:17: not JSON"),
        ("t.jsonl", '{"label": "a", "text": ' + "[" * 5000 + "]" * 5000 + "}", "deeper than"),
        ("t.txt", "__label__a __label__b text\n", "t.txt:1: several labels"),
    ],
)
def test_an_ambiguous_or_broken_file_names_its_cause(read, name, data, message):
    with pytest.raises(ncdcli.DataError, match=message):
        read(name, data)


def test_the_flags_settle_a_header(ncd, write):
    job = ("evaluate", "-q", "--train", write("t.tsv", "Kategorie\tBeschreibung\n" + PLAIN))
    assert ["rows", "16"] in ncd(*job, "--input-header").rows
    assert ["rows", "17"] in ncd(*job, "--no-input-header").rows


def test_output_carries_the_id_or_the_whole_record(ncd, write):
    texts = QUERIES.read_text().splitlines()
    table = write("q.csv", sheet([["key", "body"], *zip("wxyz", texts, strict=True)]))
    job = ("classify", "--train", TRAIN)
    assert ncd(*job, table, "--id", "key").column(2) == list("wxyz")
    assert ncd(*job, table, "--columns", "record,label").rows[0] == ["w", texts[0], "billing"]
    line = json.dumps({"id": 7, "text": texts[1], "more": [1]})
    answer = json.loads(
        ncd(*job, "-i", "jsonl", "-f", "json", "--columns", "id,label,record", input=line).out
    )
    assert (answer["id"], answer["label"], answer["record"]) == ("7", "shipping", json.loads(line))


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


def test_fasta_with_blank_lines_and_labels(read):
    assert read("g.fa", "\n>a cat\nAAC\n\nCA\n>b dog\ntggtt\n\n") == [
        ["cat", "AACCA"],
        ["dog", "AACCA"],
    ]


def test_limits_are_met_while_reading(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    with pytest.raises(ncdcli.DataError, match=r"t\.gz:2: longer than the limit"):
        read("t.gz", gzip.compress(b"a\tb\n" + bytes(9 << 20)))
    monkeypatch.setattr(limits, "LOADED_BYTES", 1 << 20)
    with pytest.raises(ncdcli.DataError, match="past the limit"):
        read("t.gz", gzip.compress(PLAIN.encode() * 5000))


def test_no_row_is_lost_to_a_guess(ncd, write):
    job = ("classify", "--train", TRAIN)
    one_comma = "I was charged twice\nmy parcel is late\nHi, quick question\nthe app crashes\n"
    assert len(ncd(*job, write("q.csv", one_comma)).rows) == 4
    for first in ("question\thow much\n", "greeting\thello there\n"):
        for command in (["cluster"], ["evaluate", "--train"]):
            assert "--no-input-header" in ncd.fails(*command, write("t.tsv", first + PLAIN))
    kept = ncd("evaluate", "-q", "--train", write("t.tsv", "spam\tFree text message\n" + PLAIN))
    assert ["rows", "17"] in kept.rows
    table = write("t.csv", "a,x,yes\n" + "b,y,no\nc,z,maybe\n" * 3)
    assert "--no-input-header" in ncd.fails("evaluate", "--train", table, "--metric", "hamming")


def test_column_options_find_the_file_that_they_are_meant_for(ncd, write):
    table = sheet([["ticket", "note"], *zip("wxyz", QUERIES.read_text().splitlines(), strict=True)])
    job, chosen = ("classify", "--train", TRAIN), ("--text", "note", "--id", "ticket")
    expected = [[*row[:2], key] for row, key in zip(ncd(*job, QUERIES).rows, "wxyz", strict=True)]
    assert ncd(*job, write("q.csv", table), *chosen, "--input-header").rows == expected
    assert ncd("nearest", *chosen, input=table).column(0) == list("wxyz")
    job = "classify", "--train", write("t.csv", sheet([["class", "note"], *ROWS])), *chosen
    assert ncd(*job, input=table).column(2) == list("wxyz")
    assert ncd(*job, input="please note my card\n").column(2) == ["1"]
    ncd.fails("matrix", TRAIN, QUERIES, "--text", "note", status=2)


def test_a_loose_file_is_no_class(ncd, write):
    write("train/only/one", "some text")
    write("train/README.md", "about this folder")
    assert "README.md" in ncd.fails("classify", "--train", "train")
