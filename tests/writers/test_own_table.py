"""The user's own table comes back with the answer added, as other libraries read it."""

import csv
import io
import json
import os
import random
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import polars
import pyarrow
import pytest
from pyarrow import parquet
from support import ANSWERS, QUERIES, TRAIN, corpus

import ncdcli
from ncdcli.writers.workbooks import write_workbook

TEXTS = QUERIES.read_text().splitlines()
CLASSIFY = "classify", "--train", TRAIN
LABELLED = *CLASSIFY, "--columns", "record,label"
SUFFIXES = ["csv", "xlsx", "parquet", "json", "jsonl"]
AWKWARD = [
    *("007", "1e5", "41.20", "TRUE", "null", 'a "b"', "a,b", "a;b", "a\nb", "a\tb", "a\\n", " a "),
    *("=1+1", "+49 30", "-5", "@x", "'x", "é", "猫", "🙂", "<r>x</r>", "<b>&amp;", "http://a.b"),
]


def csv_of(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def jsonl_of(objects):
    return "".join(json.dumps(fields) + "\n" for fields in objects)


def save(path, rows):
    """Write rows of text, the first being the header, in the format that the name says."""
    objects = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    match path.suffix:
        case ".csv":
            path.write_text(csv_of(rows))
        case ".json":
            path.write_text(json.dumps(objects))
        case ".jsonl":
            path.write_text(jsonl_of(objects))
        case ".parquet":
            polars.DataFrame(objects).write_parquet(path)
        case ".xlsx":
            book = openpyxl.Workbook()
            for line, row in enumerate(rows, 1):
                for column, text in enumerate(row, 1):
                    book.active.cell(line, column, text).data_type = "s"
            book.save(path)
    return path


def load(path):
    """The header and the rows of a file."""
    match path.suffix:
        case ".csv":
            return list(csv.reader(io.StringIO(path.read_bytes().decode(), newline="")))
        case ".xlsx":
            rows = list(openpyxl.load_workbook(path).active.rows)
            assert not any(cell.data_type == "f" or cell.hyperlink for row in rows for cell in row)
            return [[cell.value for cell in row] for row in rows]
        case ".parquet":
            frame = polars.read_parquet(path)
            return [frame.columns, *map(list, frame.rows())]
        case ".json":
            objects = json.loads(path.read_text())
        case ".jsonl":
            objects = [json.loads(line) for line in path.read_text().split("\n")[:-1]]
    return [list(objects[0]), *(list(fields.values()) for fields in objects)]


@pytest.fixture
def written(ncd):
    """Runs a command into a file, and loads that."""

    def written(name, *arguments, **options):
        ncd(*arguments, "-o", name, **options)
        return load(ncd.folder / name)

    return written


@pytest.fixture(scope="module")
def classifier():
    return ncdcli.train(ncdcli.Source(TRAIN))


@pytest.mark.parametrize("target", SUFFIXES)
@pytest.mark.parametrize("source", SUFFIXES)
def test_any_table_comes_back_in_any_format(tmp_path, classifier, source, target):
    rng = random.Random(f"{source} {target}")
    header = ["name", "text", "a, b", "=né"]

    def cell():
        return "".join(rng.choices(AWKWARD, k=rng.randint(1, 3)))

    rows = [[code, rng.choice(TEXTS), cell(), cell()] for code in AWKWARD]
    table = ncdcli.Source(save(tmp_path / f"in.{source}", [header, *rows]), keep_originals=True)
    out = tmp_path / f"out.{target}"
    ncdcli.write(classifier.stream(table), out, columns=["record", "label"])
    expected = [[*header, "label"], *([*row, ANSWERS[TEXTS.index(row[1])]] for row in rows)]
    if target == "csv" and source != "csv":
        expected = [
            ["'" + x if x[0] in "=+-@" and not is_number(x) else x for x in row] for row in expected
        ]
    assert load(out) == expected


def is_number(text):
    try:
        float(text)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_command_adds_its_answer(ncd, written, suffix):
    rows = [["code", "text"], ["01", TEXTS[0]], ["02", TEXTS[1]], ["03", TEXTS[0] + " now"]]
    table, out = save(ncd.folder / f"in.{suffix}", rows), f"out.{suffix}"
    labels = ["label", "billing", "shipping", "billing"]
    assert written(out, *LABELLED, table) == [[*x, y] for x, y in zip(rows, labels, strict=True)]
    clusters = written(out, "cluster", table, "-k", 2, "--columns", "code,cluster")
    assert [f"{x} {y}" for x, y in clusters] == ["code cluster", "01 1", "02 2", "03 1"]
    job = "nearest", table, "--against", table, "-k", 3
    header, *pairs = written(out, *job, "--columns", "record,neighbour_record,distance")
    assert header == ["code", "text", "neighbour_code", "neighbour_text", "distance"]
    assert [pair[:4] for pair in pairs[:2]] == [rows[1] + rows[1], rows[1] + rows[3]]
    assert len(pairs) == len(ncd(*job).rows)


def test_semicolons_become_commas_and_no_cell_changes(written, write):
    rows = [["id", "sum ", "text", "", "sum "], ["1", "41,20", TEXTS[0], "=x", "007"]]
    table = write("in.csv", csv_of(rows, delimiter=";"))
    job = *LABELLED, table, "--text", "text"
    assert written("out.csv", *job) == [[*rows[0], "label"], [*rows[1], "billing"]]
    assert written("out.parquet", *job)[0] == [*rows[0][:4], "sum _2", "label"]


def test_a_column_of_the_input_is_never_replaced(written, write):
    rows = [["text", "Label", "ncd_label"], [TEXTS[0], "", "x"], [TEXTS[1], "mine", "y"]]
    table = write("in.csv", csv_of(rows))
    answers = ["ncd_ncd_label", "billing", "shipping"]
    expected = [[*row, answer] for row, answer in zip(rows, answers, strict=True)]
    assert written("out.csv", *LABELLED, table) == expected


def test_rows_with_no_header_and_plain_lines(ncd, write):
    rows = write("in.tsv", f"bug\t{TEXTS[0]}\n")
    assert ncd(*LABELLED, rows, "-f", "csv").out.startswith("1,2,label\nbug,")
    assert ncd(*CLASSIFY, rows, "-f", "csv", "--columns", "1,label").out == "1,label\nbug,billing\n"
    lines = ncd(*LABELLED, "-f", "csv", input="=refund my card\n\n").out
    assert lines == "record,label\n'=refund my card,billing\n,\n"
    assert ncd(*CLASSIFY, "-f", "csv", "--columns", "label", input="\n").out == 'label\n""\n'


def test_blank_short_and_long_rows_stay_under_the_header(ncd, write):
    table = write("in.tsv", f"code\ttext\n1\t{TEXTS[0]}\n\n2\n3\t{TEXTS[1]}\tmore\n")
    assert ncd(*LABELLED, table, "--header").rows == [
        ["code", "text", "label"],
        ["1", TEXTS[0], "billing"],
        ["", "", ""],
        ["2", "", ""],
        ["3", f"{TEXTS[1]}\\tmore", "shipping"],
    ]


def test_an_empty_input_gives_a_file_with_no_rows(ncd, written):
    for suffix in ("csv", "xlsx", "parquet"):
        assert written(f"out.{suffix}", *LABELLED) == [["record", "label"]]
    ncd(*LABELLED, "-o", "out.json")
    assert json.loads((ncd.folder / "out.json").read_text()) == []


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_header_with_no_rows_is_still_given_back(ncd, written, suffix):
    table = save(ncd.folder / f"in.{suffix}", [["name", "text"]])
    if suffix == "parquet":
        polars.DataFrame(schema={"name": str, "text": str}).write_parquet(table)
    assert written(f"out.{suffix}", *LABELLED, table) == [["name", "text", "label"]]


def test_a_join_with_no_match_has_the_header_of_both(ncd, written):
    table = save(ncd.folder / "in.csv", [["name", "text"], *zip("ab", TEXTS, strict=False)])
    job = "nearest", table, "--within", 0, "--columns", "record,neighbour_record"
    assert written("out.csv", *job) == [["name", "text", "neighbour_name", "neighbour_text"]]


def test_several_files_share_one_header(ncd, written, write):
    first = write("a.csv", csv_of([["text", "sum"], [TEXTS[0], "=1"]]))
    second = write("b.jsonl", jsonl_of([{"town": "York", "text": TEXTS[1], "sum": "=2"}]))
    rows = [["text", "sum", "town"], [TEXTS[0], "=1", ""], [TEXTS[1], "'=2", "York"]]
    printed = ncd(*LABELLED, first, second, "-f", "csv").out
    assert [row[:3] for row in csv.reader(io.StringIO(printed))] == rows
    assert written("out.csv", "cluster", first, second, "--columns", "record") == rows


def test_objects_keep_their_own_fields_and_values(ncd, written, write):
    objects = [
        {"text": TEXTS[0], "n": 0.1234567891, "tags": ["a", {"b": None}], "method": 1},
        {"n": None, "text": TEXTS[1], "user": {"name": "Ann"}, "method": "post"},
    ]
    table = write("in.jsonl", jsonl_of(objects))
    ncd(*LABELLED, table, "-o", "out.json")
    labelled = [x | {"label": label} for x, label in zip(objects, ANSWERS, strict=False)]
    assert json.loads((ncd.folder / "out.json").read_text()) == labelled
    assert written("out.csv", *LABELLED, table) == [
        ["text", "n", "tags", "method", "user", "label"],
        [TEXTS[0], "0.1234567891", '["a", {"b": null}]', "1", "", "billing"],
        [TEXTS[1], "", "", "post", '{"name": "Ann"}', "shipping"],
    ]
    some = written("out.parquet", *CLASSIFY, table, "--columns", "n,method,user.name")
    assert some[1:] == [[0.1234567891, "1", None], [None, "post", "Ann"]]


def test_a_late_column_is_waited_for_or_refused(ncd, written, write):
    early = [{"text": TEXTS[0], "pad": "x" * 999}] * 3000  # more than one batch
    data = jsonl_of([*early, {"text": TEXTS[1], "late": 1}])
    assert written("out.csv", *LABELLED, input=data)[-1] == [TEXTS[1], "", "1", "shipping"]
    printed = ncd(*LABELLED, "-f", "csv", write("in.jsonl", data)).raw
    assert printed == (ncd.folder / "out.csv").read_bytes()
    assert "'late' came after the header" in ncd.fails(*LABELLED, "-f", "csv", input=data)


def test_csv_answers_each_row_as_it_arrives(ncd):
    with ncd.start(*LABELLED, "-i", "csv", "-f", "csv") as process:
        process.stdin.write(b"code,text\n01,refund my card\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"code,text,label\n"
        assert process.stdout.readline() == b"01,refund my card,billing\n"


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_an_unknown_column_is_refused(ncd, suffix):
    table = save(ncd.folder / f"in.{suffix}", [["code", "text"], ["1", TEXTS[0]]])
    message = ncd.fails(*CLASSIFY, table, "--columns", "cod,label", "-o", "out.csv", status=2)
    assert "has code, text" in message and not (ncd.folder / "out.csv").exists()


def test_parquet_keeps_its_types(ncd, written):
    columns = {
        "text": pyarrow.array(TEXTS[:2], pyarrow.large_string()),
        "small": pyarrow.array([1, None], pyarrow.int8()),
        "big": pyarrow.array([2**63 + 1, 0], pyarrow.uint64()),
        "short": pyarrow.array([0.1, None], pyarrow.float32()),
        "sum": pyarrow.array([Decimal("41.20"), None]),
        "day": pyarrow.array([date(2026, 1, 5), date(1850, 1, 1)]),
        "when": pyarrow.array([datetime(2026, 1, 5, 9, 30), None], pyarrow.timestamp("ns")),
        "fine": pyarrow.array([1, 2], pyarrow.timestamp("ns")),
        "zoned": pyarrow.array([datetime(2026, 1, 5, tzinfo=UTC), None]),
        "key": pyarrow.array([uuid.UUID(int=1).bytes, None], pyarrow.binary(16)),
        "kind": pyarrow.array(["a", "b"]).dictionary_encode(),
        "nested": pyarrow.array([{"a": [1]}, None]),
    }
    parquet.write_table(pyarrow.table(columns), ncd.folder / "in.parquet")
    stored = parquet.read_table(ncd.folder / "in.parquet")
    ncd(*LABELLED, "in.parquet", "-o", "out.parquet")
    assert parquet.read_table(ncd.folder / "out.parquet").drop_columns("label").equals(stored)
    ncd("nearest", "in.parquet", "--columns", "neighbour_record", "-o", "near.parquet")
    near = parquet.read_table(ncd.folder / "near.parquet").rename_columns(list(columns))
    assert near.to_string(preview_cols=99) == stored.take([1, 0]).to_string(preview_cols=99)
    _, first, second = written("out.xlsx", *LABELLED, "in.parquet")
    day, when = datetime(2026, 1, 5), datetime(2026, 1, 5, 9, 30)
    assert first[1:8] == [1, str(2**63 + 1), 0.1, 41.2, day, when, "1970-01-01 00:00:00.000000001"]
    assert second[5] == "1850-01-01"
    assert written("out.json", *LABELLED, "in.parquet")[1][1:6] == [
        *(1, 2**63 + 1, 0.1, 41.2, "2026-01-05")
    ]


@pytest.mark.parametrize("job", [LABELLED, ["uniq"]], ids=["classify", "uniq"])
def test_a_workbook_keeps_its_types_and_number_formats(ncd, job):
    cells = [
        *((123, "00000"), (0.15, "0%"), (41.2, '"$"#,##0.00'), (7, "General"), (True, "General")),
        *((datetime(2026, 1, 5), "dd/mm/yyyy"), (time(9, 30), "h:mm"), ("007", "General")),
        *((timedelta(hours=30), "[h]:mm"), (None, "General"), (TEXTS[0], "General")),
    ]
    book = openpyxl.Workbook()
    for at, (value, code) in enumerate(cells):
        book.active.cell(2, 3 + at).value = "text" if value == TEXTS[0] else f"c{at}"
        book.active.cell(3, 3 + at, value).number_format = code
    book.save(ncd.folder / "in.xlsx")
    ncd(*job, "in.xlsx", "-o", "out.xlsx")
    row = openpyxl.load_workbook(ncd.folder / "out.xlsx").active[2]
    assert [(cell.value, cell.number_format) for cell in row[: len(cells)]] == cells
    ncd(*job, "in.xlsx", "-o", "out.parquet")
    values = ["00123", 0.15, 41.2, 7, True, date(2026, 1, 5), time(9, 30), "007"]
    assert load(ncd.folder / "out.parquet")[1][:10] == [*values, timedelta(hours=30), None]


def test_worker_processes_need_none_of_the_table(ncd, written):
    texts = corpus(150, length=60)[0]
    table = save(ncd.folder / "in.parquet", [["text"], *([text] for text in texts)])
    job = "nearest", table, "-c", "lzma", "-j", 2, "--columns", "record"
    spawning = os.environ | {"NCD_START_METHOD": "spawn"}
    assert written("out.parquet", *job, env=spawning) == load(table)


def test_a_number_keeps_every_digit_in_a_workbook(written, write):
    table = write("in.jsonl", jsonl_of([{"text": "a", "sum": 0.1 + 0.2, "key": 10**15 + 1}]))
    assert written("out.xlsx", *LABELLED, table)[1][1:3] == [0.1 + 0.2, "1000000000000001"]


@pytest.mark.parametrize(
    ("cell", "name", "reason"),
    [
        ("x" * 32_768, "out.xlsx", "B2 of the output has over 32,767 characters"),
        ("🙂" * 16_384, "out.xlsx", "over 32,767 characters"),
        ("a\x1bb", "out.xlsx", "U+001B"),
        ("\ud83d", "out.parquet", "'note' has text that is not Unicode"),
    ],
    ids=["long", "wide", "control", "surrogate"],
)
def test_what_a_format_cannot_hold_is_refused(ncd, write, cell, name, reason):
    table = write("in.jsonl", jsonl_of([{"text": "a", "note": cell}]))
    assert reason in ncd.fails(*LABELLED, table, "-o", write(name, "earlier"))
    assert (ncd.folder / name).read_text() == "earlier"


@pytest.mark.parametrize(("rows", "columns"), [(1_048_576, 1), (1, 16_385)])
def test_a_workbook_has_a_largest_size(rows, columns):
    with pytest.raises(ncdcli.DataError, match="a workbook holds at most"):
        write_workbook(io.BytesIO(), ["n"] * columns, [[[1] * rows] * columns])


def test_python_writes_what_the_commands_do(ncd, classifier):
    path = save(ncd.folder / "in.csv", [["code", "text"], *enumerate(TEXTS * 2)])
    table, out = ncdcli.Source(path, keep_originals=True), ncd.folder / "python.xlsx"
    for job, result, columns in (
        ([*CLASSIFY, "--top", 2], classifier.stream(table, top=2), "code,label"),
        (["cluster"], ncdcli.find_clusters(table), "record,cluster"),
        (["nearest"], ncdcli.stream_nearest(table), "record,neighbour_code"),
        (["uniq"], ncdcli.stream_uniq(table), ""),
    ):
        ncd(*job, path, *["--columns", columns] * bool(columns), "-o", "command.xlsx")
        ncdcli.write(result, out, columns=columns.split(",") if columns else ())
        assert out.read_bytes() == (ncd.folder / "command.xlsx").read_bytes()
    with pytest.raises(ncdcli.UsageError, match="keep_originals"):
        ncdcli.write(classifier.stream(ncdcli.Source(path)), out, columns=["record"])
    with pytest.raises(ncdcli.UsageError, match=r"Classifier\.stream"):
        ncdcli.write(classifier.predict(TEXTS), out)
