"""Files as people save them give the same records as a clean one, or a message with the cause."""

import csv
import io
import json
import random
import sqlite3
import sys
import zipfile
from contextlib import closing

import pyarrow
import pyarrow.parquet
import pytest
from support import ANSWERS, QUERIES, TEST, TRAIN
from tickets import FORMS, OBJECTS, PLAIN, ROWS, SWAPPED, parquet, sheet, workbook

import ncdcli
from ncdcli.readers import streams


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_records(read, name):
    assert read(name, FORMS[name]) == ROWS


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
        ("t.tsv", "kategorie\tbeschreibung\n" + PLAIN, "t.tsv:1: .* --input-header"),
        ("t.csv", sheet([["a", "b", "some words here"]] * 5), "--label"),
        ("t.csv", sheet([["id", "label"], *enumerate("abab")]), "--text"),
        ("t.csv", sheet(ROWS) + 'bug,"never closed\nbug,swallowed\n', "t.csv:17: .* quote"),
        ("t.csv", sheet(ROWS) + "bug,one, two\n", "t.csv:17: 3 cells"),
        ("t.jsonl", FORMS["objects.jsonl"] + "{oops\n", "t.jsonl:17: not JSON"),
        ("t.jsonl", '{"label": "a", "text": ' + "[" * 5000 + "]" * 5000 + "}", "deeper than"),
        ("t.jsonl", '{"text": [1\n2]}\n{"text": "a"},{"text": "b"}\n', "t.jsonl:1: not JSON"),
        ("t.jsonl", '{"label": {"a": 1, "b": 2}, "text": "b"}\n', "label.a and label.b could"),
    ],
)
def test_an_ambiguous_or_broken_file_names_its_cause(read, name, data, message):
    with pytest.raises(ncdcli.DataError, match=message):
        read(name, data)


def test_the_flags_settle_a_header(ncd, write):
    job = ("evaluate", "-q", "--train", write("t.tsv", "kategorie\tbeschreibung\n" + PLAIN))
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


def test_fasta_with_blank_lines_and_labels(read):
    assert read("g.fa", "\n>a cat\nAAC\n\nCA\n>b dog\ntggtt\n\n") == [
        ["cat", "AACCA"],
        ["dog", "AACCA"],
    ]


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


def test_workbooks_and_parquet(read, ncd, write):
    for name in ("t.xlsx", "t.csv"):
        assert read(name, workbook(one=[["Tickets"], [], ["text", "label"], *SWAPPED])) == ROWS
    timed = [value | {"at": pyarrow.scalar(1, pyarrow.timestamp("ns"))} for value in OBJECTS]
    assert read("t.parquet", parquet(timed)) == read("t", parquet(OBJECTS)) == ROWS
    assert read("t.xlsx", workbook(notes=[["about"]], data=ROWS)) == ROWS
    two = workbook(notes=ROWS, data=[[len(label), text] for label, text in ROWS])
    assert read("t.xlsx", two, sheet="Data")[0] == [str(len(ROWS[0][0])), ROWS[0][1]]
    assert "notes, data; name one with --sheet" in ncd.fails("evaluate", "--train", "t.xlsx")
    for name, data in (("cut.xlsx", two[:-99]), ("cut.parquet", parquet(OBJECTS)[:-99])):
        assert "not a whole" in ncd.fails("evaluate", "--train", write(name, data))
    queries = [{"id": n, "text": text} for n, text in enumerate(QUERIES.read_text().splitlines())]
    result = ncd("classify", "--train", TRAIN, input=parquet(queries))
    assert (result.column(0), result.column(2)) == (ANSWERS, list("0123"))


@pytest.mark.parametrize(("module", "extra"), [("python_calamine", "xlsx"), ("pyarrow", "parquet")])
def test_a_missing_reader_names_its_extra(read, monkeypatch, module, extra):
    data = workbook(one=ROWS) if extra == "xlsx" else parquet(OBJECTS)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ncdcli.NcdError, match=rf"\[{extra}\]"):
        read("t", data)


def test_a_format_that_is_not_read_is_named(ncd, write):
    with zipfile.ZipFile(ncd.folder / "zip", "w") as archive:
        archive.writestr("t.tsv", PLAIN)
    with closing(sqlite3.connect(ncd.folder / "SQLite")) as database:
        database.execute("create table t (label, text)")
    write("ARFF", "% tickets\n@RELATION t\n@data\n")
    write("PDF", "%PDF-1.4\n")
    write("XML", '<?xml version="1.0"?>\n<rows/>')
    write("UTF-16", PLAIN.encode("utf-16-le"))
    for name in ("zip", "SQLite", "ARFF", "PDF", "XML", "UTF-16"):
        assert ncd.fails("evaluate", "--train", name).count(name) == 2
    assert "damaged" in ncd.fails("classify", "--train", TRAIN, "PDF")


def test_text_may_begin_like_a_binary_format(read):
    for label in ("BZh9", "BMW", "PAR1", "MZ", "ID3"):
        rows = [[label, "some words of text"]] * 2 + ROWS[3:]
        assert read("t.tsv", sheet(rows, "\t")) == rows


@pytest.mark.parametrize(
    ("name", "data", "titles"),
    [
        (
            "t.tsv",
            sheet(([f"s{n % 3}", c, "", t] for n, (c, t) in enumerate(ROWS)), "\t"),
            "1 and 2",
        ),
        (
            "t.csv",
            sheet([["topic", "intent", "text"], *([c[0], c, t] for c, t in ROWS)]),
            "topic and intent",
        ),
        (
            "t.json",
            json.dumps([{"class": c, "type": c[0], "text": t} for c, t in ROWS]),
            "class and type",
        ),
    ],
)
def test_two_columns_that_could_be_the_label_are_both_named(read, name, data, titles):
    with pytest.raises(ncdcli.DataError, match=f"{titles} could each be the label"):
        read(name, data)
    found = read(name, data, label=2 if name != "t.json" else "class")
    assert [[label, text.split("\t")[-1]] for label, text in found] == ROWS


def test_headers_in_two_orders_are_refused(read):
    with pytest.raises(ncdcli.DataError, match=r"t\.csv:18: a second header"):
        read("t.csv", sheet([["label", "text"], *ROWS, ["text", "label"], *SWAPPED]))


def test_csv_is_read_as_python_reads_it(read):
    data = sheet(ROWS) + 'bug,    indented\nbug, "quoted" word\n'
    assert read("t.csv", data) == list(csv.reader(io.StringIO(data)))


def test_a_text_that_spilt_into_spare_columns_is_whole(read):
    data = sheet([["v1", "v2", "", ""], *([*row, "", ""] for row in ROWS)]) + "bug,one, two,\n"
    assert read("t.csv", data) == [*ROWS, ["bug", "one  two"]]


def test_own_ids_stay_as_they_are_in_several_files(ncd, write):
    files = write("a.csv", "id,text\n101,my card\n,no id\n"), write("b.txt", "my parcel\n")
    assert ncd("classify", "--train", TRAIN, *files).column(2) == ["101", "a.csv:3", "b.txt:1"]


def test_several_training_files_are_joined(ncd, write):
    rows = TRAIN.read_text().splitlines(True)
    later = sheet([["text", "label"], *(row.strip().split("\t")[::-1] for row in rows[30:])])
    parts = "--train", write("a.tsv", "".join(rows[:30])), "--train", write("b.csv", later)
    assert ncd("classify", *parts, QUERIES).out == ncd("classify", "--train", TRAIN, QUERIES).out
    assert ["rows", "16"] in ncd("evaluate", *parts, "--test", TEST, "--test", TEST).rows


def test_no_repeated_option_is_ignored(ncd):
    job = "classify", "--train", TRAIN, QUERIES
    for twice in ("-k 1 -k 3", "--only bug --only billing", "--cut --no-cut", "-o a --output b"):
        assert "twice" in ncd.fails(*job, *twice.split(), status=2)
    assert ncd(*job, "-k", 3, "-k", 3).column(0) == ANSWERS
    varied = ncd("ablate", "--train", TRAIN, "--vary", "k=1", "--vary", "k=3")
    assert varied.column(0) == ["variant", "k=1", "k=3"]


def test_verbose_names_the_format_header_and_columns(ncd, write):
    said = ncd.run("evaluate", "-v", "--train", write("t.csv", FORMS["more-columns.csv"])).err
    assert "format csv with ',', header on line 1, text Message, label class" in said


def test_a_folder_of_record_files_gives_their_rows(write, tmp_path):
    for name, part in (("jan", ROWS[:8]), ("feb", ROWS[8:])):
        write(f"named/{name}.csv", sheet([["label", "text"], *part]))
    for label in {label for label, _ in ROWS}:
        own = [text for its, text in ROWS if its == label]
        write(f"bare/{label}.tsv", "".join(f"{label}\t{text}\n" for text in own))
        write(f"strings/{label}.json", json.dumps(own))
        write(f"unlabelled/{label}.csv", sheet([["from", "text"], *(["web", t] for t in own)]))
    for folder in tmp_path.iterdir():
        records = ncdcli.read(folder)
        found = zip(records.labels, map(bytes.decode, records.items), strict=True)
        assert sorted(map(list, found)) == sorted(ROWS), folder
