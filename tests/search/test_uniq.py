"""`ncd uniq`: what it drops, and that what it keeps is byte for byte what it read."""

import csv
import gzip
import io
import json
import os
import random
import re

import pytest
from support import corpus, edited, lines, words
from tickets import workbook

import ncdcli
from ncdcli.search.duplicates import arrivals

VOCABULARY = words(random.Random(1), 5000)
FOX = "the quick brown fox jumps over the lazy dog, and runs far away"
RAIN = "heavy rain is expected in the north on Tuesday, café owners say"
BANK = "the central bank left its interest rates unchanged this morning"
TEXTS = [FOX, RAIN, FOX.upper(), BANK, RAIN.replace("heavy", "heavey")]
KEPT = [0, 1, 3]


def prose(rng, length):
    return " ".join(rng.choices(VOCABULARY, k=length))


def with_typo(rng, text):
    """A letter twice, in one of the longer words."""
    at = rng.choice([match.end() for match in re.finditer(r"\b[a-z]{3}(?=[a-z]{2})", text)])
    return text[:at] + text[at - 1 :]


@pytest.mark.kernels
@pytest.mark.parametrize("length", [6, 15, 400])
def test_planted_copies_go_and_nothing_else(length):
    rng = random.Random(length)
    originals = [prose(rng, length) for _ in range(600)]
    copies = [with_typo(rng, text) for text in rng.sample(originals, 100)]
    assert ncdcli.uniq(originals + copies + originals[:9]) == list(range(600))


@pytest.mark.parametrize("options", [{"boilerplate": True}, {"compressor": "gzip"}])
def test_nothing_is_lost_through_a_chain(options):
    text = prose(random.Random(0), 400).split()
    windows = [" ".join(text[start : start + 60]) for start in range(0, 340, 3)]
    [batch] = ncdcli.stream_uniq(windows, **options)
    assert 10 < len(batch.kept) < len(windows) / 2
    for row, duplicate in batch.duplicates.items():
        keeper = int(duplicate.kept) - 1
        assert keeper in batch.kept and 0 < row - keeper < 12
        assert duplicate.distance <= 0.35
    assert sum(batch.counts) == len(windows)


@pytest.mark.kernels
@pytest.mark.parametrize("count", [2, 30, 700])
@pytest.mark.parametrize("others", [0, 1000])
def test_documents_that_share_a_preamble_or_a_form_are_kept(count, others):
    rng = random.Random(count)
    preamble, form = prose(rng, 500), "{}".join(prose(rng, 12) for _ in range(4))
    texts = [f"{preamble} {prose(rng, 20)}" for _ in range(count)]
    texts += [
        form.format(prose(rng, 2), rng.randrange(10**6), rng.randrange(10**4)) for _ in range(count)
    ]
    texts += [prose(rng, 50) for _ in range(others)]
    copies = [texts[0].upper(), with_typo(rng, texts[1]), texts[count] + " "]
    assert ncdcli.uniq(texts + copies) == list(range(len(texts)))
    assert len(ncdcli.uniq(texts, boilerplate=True)) < len(texts)


@pytest.mark.kernels
@pytest.mark.parametrize("layout", ["{form} {own}", "{own} {form}", "{form} {own} {form}"])
def test_a_distance_is_that_of_what_two_texts_put_in_one_form(layout):
    rng = random.Random(0)
    form, owns = prose(rng, 200), [prose(rng, count) for count in (2, 3, 15, 15)]
    texts = [layout.format(form=form, own=own) for own in owns]
    edited = layout.format(form=form, own=f"zebra {owns[3].split(maxsplit=1)[1]} yak")
    assert ncdcli.uniq([*texts, edited], within=0.35) == [0, 1, 2, 3]
    assert ncdcli.uniq(texts[:2], within=0.35, boilerplate=True) == [0]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_value_in_another_column_says_something_else(ncd, write, tmp_path, suffix):
    names = ["who", *"abcdef"]
    rows = [{"who": "Acme", name: "100"} for name in names[1:]] + [{"who": "Zeta", "b": "7"}]
    header = [",".join(names)] if suffix == "csv" else []
    cells = [",".join(row.get(name, "") for name in names) for row in rows]
    texts = cells if header else list(map(json.dumps, rows))
    twice = write(f"twice.{suffix}", lines(header + texts * 2))
    assert ncd("uniq", twice).out == lines(header + texts)

    history, index = write(f"old.{suffix}", lines(header + texts[:1] + texts[2:])), tmp_path / "i"
    ncd("index", history, "-o", index)
    for against in (history, index):
        assert ncd("uniq", twice, "--against", against).out == lines([*header, texts[1]])
    renamed = write("renamed.csv", "name,sum\nAcme,100\n")
    assert ncd("uniq", renamed, "--against", history).out == "name,sum\n"


def test_a_large_family_of_copies_is_no_form():
    rng = random.Random(0)
    original = prose(rng, 60)
    assert ncdcli.uniq([original, *(with_typo(rng, original) for _ in range(300))]) == [0]


def csv_row(*cells):
    out = io.StringIO()
    csv.writer(out).writerow(cells)
    return out.getvalue()


def json_array(pieces):
    return "[\n" + ",\n".join(pieces) + "\n]\n"


LAYOUTS = {
    "plain.txt": ("", lambda n, text: f"{text}\n"),
    "windows.txt": ("\ufeff", lambda n, text: f"{text}  \r\n"),
    "mac.txt": ("", lambda n, text: f"{text}\r"),
    "rows.tsv": ("id\ttext\n", lambda n, text: f"r{n}\t{text}\n"),
    "quoted.csv": ('"id",text\r\n', lambda n, text: csv_row(n, text.replace(" is ", '\n"is" '))),
    "objects.jsonl": (
        "",
        lambda n, text: json.dumps({"n": 1e3, "text": text}, indent=None) + " \n",
    ),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_kept_records_keep_their_bytes(ncd, write, name, encoding):
    header, record = LAYOUTS[name]
    header = header if encoding == "utf-8" else header.lstrip("\ufeff")
    rows = [record(n, text) for n, text in enumerate(TEXTS)]
    data = (header + "".join(rows)).encode(encoding)
    expected = (header + "".join(rows[n] for n in KEPT)).encode(encoding)
    assert ncd("uniq", write(name, data), "-q").raw == expected
    assert ncd("uniq", write(f"{name}.gz", gzip.compress(data)), "-q").raw == expected


@pytest.mark.parametrize("wrapping", ["{}", '{{"about": ["[{{"], "rows": {}, "more": 1}}'])
def test_a_json_document_stays_one(ncd, write, wrapping):
    objects = [json.dumps({"text": text}, indent=2, ensure_ascii=False) for text in TEXTS]
    name = write("in.json", wrapping.format(json_array(objects)))
    assert ncd("uniq", name).out == wrapping.format(json_array(objects[n] for n in KEPT))


def test_sequences_keep_their_wrapping(ncd, write):
    rng = random.Random(0)
    one, other = ("".join(rng.choices("ACGT", k=600)) for _ in range(2))
    kept = f">one a gene\n{one[:70]}\n{one[70:]}\n>other\n{other.lower()}\n"
    assert ncd("uniq", write("in.fasta", f"{kept}>again\n{one[:590]}\n")).out == kept


def test_parquet_stays_parquet_and_a_workbook_becomes_csv(ncd):
    import openpyxl
    import pyarrow
    from pyarrow import parquet

    table = pyarrow.table({"id": range(5), "text": TEXTS})
    parquet.write_table(table, ncd.folder / "in.parquet")
    ncd("uniq", "in.parquet", "-o", "out.parquet")
    assert parquet.read_table(ncd.folder / "out.parquet") == table.take(KEPT)
    book = openpyxl.Workbook()
    for row in [("id", "text"), *enumerate(TEXTS)]:
        book.active.append(row)
    book.save(ncd.folder / "in.xlsx")
    rows = list(csv.reader(io.StringIO(ncd("uniq", "in.xlsx").out)))
    assert rows == [["id", "text"], *([str(n), TEXTS[n]] for n in KEPT)]


def test_of_whole_files_it_prints_the_names(ncd, write):
    one, other = (random.Random(seed).randbytes(20_000) for seed in range(2))
    names = [write(f"in/{n}", data) for n, data in enumerate([one, edited(one, 30), other, one])]
    assert ncd("uniq", "in").column(0) == ["in/0", "in/2"]
    assert ncd("uniq", "-0", input="\0".join(names)).out == "in/0\0in/2\0"
    assert ncd("uniq", "in", "--count").rows == [["3", "in/0"], ["1", "in/2"]]
    assert ncd("uniq", "in/1", "in/2", "--against", "in/0").column(0) == ["in/2"]


def test_several_record_files_are_joined_under_one_header(ncd, write):
    first = write("a.csv", f"id,text\n1,{BANK}")
    second = write("b.csv", f'id,text\n2,{BANK}.\n3,"{FOX}"\n')
    assert ncd("uniq", "-i", "csv", first, second).out == f'id,text\n1,{BANK}\n3,"{FOX}"\n'


def test_several_files_of_rows_give_one_file_of_their_format(ncd, write):
    import pyarrow
    from pyarrow import parquet

    halves = [[{"text": text} for text in part] for part in (TEXTS[:2], TEXTS[2:])]
    expected = [{"text": TEXTS[n]} for n in KEPT]
    for at, objects in enumerate(halves):
        write(f"lines/{at}.jsonl", lines(map(json.dumps, objects)))
        write(f"arrays/{at}.json", json.dumps(objects, indent=1))
        table = pyarrow.Table.from_pylist(objects, pyarrow.schema({"text": pyarrow.string_view()}))
        parquet.write_table(table, ncd.folder / write(f"parts/day=d%2F{at}/0.parquet", ""))
        write(f"books/{at}.xlsx", workbook(data=[["text"], *([x["text"]] for x in objects)]))
    assert list(map(json.loads, ncd("uniq", "lines").out.splitlines())) == expected
    assert ncd("uniq", "arrays").out == json.dumps(expected, indent=1)
    assert list(csv.DictReader(io.StringIO(ncd("uniq", "books").out))) == expected
    kept = parquet.read_table(io.BytesIO(ncd("uniq", "parts").raw)).to_pydict()
    assert kept == {"text": [TEXTS[n] for n in KEPT], "day": ["d/0", "d/0", "d/1"]}
    assert ncd("uniq", "lines", "-i", "files").column(0) == ["lines/0.jsonl", "lines/1.jsonl"]
    assert "arrays/0.json: its format" in ncd.fails("uniq", "lines", "arrays")


def test_tables_with_other_columns_are_not_joined(ncd, write):
    first = write("a.csv", f"id,text\n1,{BANK}\n")
    second = write("b.csv", f'text,id\n"{FOX}",2\n')
    assert "b.csv" in ncd.fails("uniq", "-i", "csv", first, second)


def test_counts_and_duplicates(ncd):
    assert ncd("uniq", "--count", input=lines(TEXTS)).rows == [["2", FOX], ["2", RAIN], ["1", BANK]]
    rows = ncd("uniq", "--duplicates", input=lines(TEXTS)).rows
    assert [row[:2] for row in rows] == [["3", "1"], ["5", "2"]]
    assert float(rows[0][2]) == 0 < float(rows[1][2]) < 0.35


@pytest.mark.parametrize("data", ["", "\n", "one", "id,text\n"])
def test_next_to_nothing_comes_back_as_it_is(ncd, write, data):
    assert ncd("uniq", write("in.csv" if "," in data else "in.txt", data)).out == data


def test_rows_without_a_text_are_all_kept(ncd, write):
    data = f"id,text\n1,\n2,\n3,{BANK}\n"
    assert ncd("uniq", write("in.csv", data)).out == data


def test_against_answers_each_line_as_it_arrives(ncd, write):
    with ncd.start("uniq", "--against", write("old.txt", lines([FOX, "other"]))) as process:
        for sent, new in [([FOX + "!", RAIN], RAIN), ([TEXTS[4], RAIN, BANK], BANK)]:
            process.stdin.write(lines(sent).encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == f"{new}\n"
        assert process.communicate() == (b"", b"")


@pytest.mark.kernels
def test_a_stream_forgets_what_is_older_than_its_window(monkeypatch):
    monkeypatch.setattr(arrivals, "WINDOW_RECORDS", 50)
    texts = corpus(160)[0]
    assert ncdcli.uniq([*texts, texts[110], texts[0]], [FOX]) == [*range(160), 161]
    assert ncdcli.uniq([*texts, texts[110], texts[0]]) == list(range(160))
    recurring = [text for at in range(0, 160, 40) for text in (RAIN, *texts[at : at + 40])]
    assert len(ncdcli.uniq(recurring, [FOX])) == 161


def test_the_workers_and_a_checkpoint_change_nothing(tmp_path):
    rng = random.Random(0)
    texts = [prose(rng, 12) for _ in range(8000)]
    texts += [with_typo(rng, text) for text in texts[::9]]
    for options in ({"jobs": 1}, {"jobs": 2, "checkpoint": tmp_path / "tiles"}):
        assert ncdcli.uniq(texts, **options) == list(range(8000))


@pytest.mark.parametrize(
    "options",
    ["--within 1", "--count --duplicates", "-f json", "--columns id", "-c gzip --boilerplate"],
)
def test_usage_errors(ncd, options):
    ncd.fails("uniq", *options.split(), status=2)


def test_without_against_it_answers_each_line_as_it_arrives_too(ncd):
    with ncd.start("uniq") as process:
        process.stdin.write(lines([FOX, FOX.upper(), BANK]).encode())
        process.stdin.flush()
        assert [process.stdout.readline().decode() for _ in range(2)] == [f"{FOX}\n", f"{BANK}\n"]
        assert process.communicate() == (b"", b"")


@pytest.mark.parametrize(
    ("name", "rows", "report"),
    [
        ("in.txt", TEXTS, b"2 of 5 records"),
        ("in.csv", ["id,text", "1,Grocer", "2,Grocer"], b"1 of 2 records"),
        ("in.csv", ["payee,amount", "Grocer,5", "Grocer,7"], b"0 of 2 records"),
        (
            "in.csv",
            ["text,amount", "Grocer,5", "Grocer,7"],
            b"1 of 2 records, comparing only 'text'",
        ),
    ],
)
def test_a_terminal_is_told_what_was_dropped(ncd, write, name, rows, report):
    screen, terminal = os.openpty()
    with ncd.start("uniq", write(name, lines(rows)), stderr=terminal) as process:
        process.communicate()
    assert b"ncd: dropped " + report + b"\r\n" in os.read(screen, 1 << 16)
    os.close(screen), os.close(terminal)
