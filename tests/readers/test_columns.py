"""Which columns count, which files give rows, and what a model or an index remembers of that."""

import gzip
import json
import uuid

import numpy
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from support import ANSWERS, QUERIES, ROOT, TRAIN, lines
from tickets import PLAIN, ROWS, sheet

import ncdcli

PAYMENTS = [
    ["payee", "memo", "account"],
    *(
        [f"{place} FUEL", memo, "fuel"]
        for place, memo in zip("NEW", ["by ann", "late", "cash"], strict=True)
    ),
    *(
        [f"{place} BOOKS", memo, "books"]
        for place, memo in zip("ABC", ["by bob", "early", "card"], strict=True)
    ),
]
NEW_PAYMENTS = [
    ["memo", "payee"],
    ["early card by bob", "LAKE FUEL"],
    ["late cash by ann", "D BOOKS"],
]


@pytest.fixture
def texts(write, tmp_path):
    """Writes a file, and reads its texts back as a job does that needs no labels."""

    def texts(name, data, **layout):
        records = ncdcli.read(tmp_path / write(name, data), labelled=False, **layout)
        return [item.decode() for item in records.items]

    return texts


def objects(values):
    return lines(map(json.dumps, values))


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("id,name,description,label", {}, "b c"),
        ("title,comment,category,ticket", {}, "a b c d"),
        ("Subject,from,Body,summary", {}, "a c d"),
        ("name,town,note,type", {"ignore": ["town", 4]}, "a c"),
        ("name,text,note,label", {"ignore": "text"}, "a c"),
        (",name,town,id", {}, "b c"),
        ("Unnamed: 0,name,town,__index_level_0__", {}, "b c"),
    ],
)
def test_the_text_is_chosen_by_names_alone(texts, header, options, expected):
    assert texts("t.csv", f"{header}\na,b,c,d\n", **options) == [expected]


@pytest.mark.parametrize(
    "data",
    [
        "first_name,last_name,email\nAnn,Lee,ann@x.org\n",
        "id,artist,title,tracks\na,Miles,Blue,five\n",
        "Ort,Einwohner\nKiel,250000\n",
        "artist,album\nMiles Davis,Kind of Blue\n",
        "Sent at,How did you first hear of our shop?,Age\n2024-01-02 10:00,radio,31\n",
    ],
)
def test_names_that_are_unlike_their_cells_are_a_header(texts, data):
    assert len(texts("t.csv", data)) == len(texts("no-suffix", data)) == 1


@pytest.mark.parametrize(
    "data",
    [
        "Smith,John\nSmith,Ann\nJones,Bob\n",
        "Name, please\nyes, at once\n",
        "2015-10-18 18:01:47,978 INFO up\n2015-10-18 18:01:47,999 INFO down\n",
        "\tindented\n\tcode\n",
    ],
)
def test_commas_alone_make_no_table_of_lines(texts, data):
    assert texts("no-suffix", data) == data.splitlines()


def test_a_log_keeps_its_json_whole(texts):
    line = '{"level": "error", "message": "disk full"}'
    assert texts("app.log.1", line) == [line]
    assert texts("app.log", line, text="level") == ["error"]
    assert texts("app", line) == ["disk full"]


def test_the_label_of_two_columns_is_the_first_unless_only_the_second_repeats(read, texts):
    paths = [["Home and Garden > Kitchen > Kettles", f"{x} kettle"] for x in ("red", "old", "new")]
    paths += [["Sport > Camping and Hiking > Tents", f"{x} tent"] for x in ("dome", "small")]
    assert read("t.tsv", sheet(paths, "\t")) == paths
    assert read("t.tsv", sheet([row[::-1] for row in ROWS + ROWS[:1]], "\t")) == ROWS + ROWS[:1]
    assert texts("t.tsv", sheet(paths, "\t")) == [text for _, text in paths]
    assert texts("t.tsv", "7\tsame words\n8\tsame words\n") == ["7\tsame words", "8\tsame words"]


def test_a_label_with_a_usual_name_is_only_a_candidate(read):
    rows = [["web", text, label] for label, text in ROWS]
    assert read("t.csv", sheet([["type", "text", "queue"], *rows])) == ROWS
    rows[0][0] = "app"
    with pytest.raises(ncdcli.DataError, match="type and queue could each be the label"):
        read("t.csv", sheet([["type", "text", "queue"], *rows]))


def test_a_column_that_renames_the_label_is_no_text_though_the_rows_are_sorted(write, tmp_path):
    for label in {label for label, _ in ROWS}:
        rows = [[text, label[::-1], label] for its, text in ROWS if its == label]
        write(f"in/{label}.csv", sheet([["ticket", "code", "label"], *rows]))
    found = ncdcli.read(tmp_path / "in").items
    assert sorted(map(bytes.decode, found)) == sorted(text for _, text in ROWS)


@pytest.mark.parametrize("form", [list, lambda flags: list(map(bool, flags)), str])
def test_a_list_of_flags_means_the_position_of_each_one(read, form):
    flags = [[0, 1, 0], [1, 0, 0], [1, 0, 1]]
    found = read("t.jsonl", objects({"text": "x", "labels": form(row)} for row in flags))
    assert [label.split("\x1f") for label, _ in found] == [["1"], ["0"], ["0", "2"]]


def test_nested_fields_have_dotted_names(read):
    issues = [
        {
            "key": n,
            "fields": {"summary": text, "kind": {"name": label}},
            "labels": [{"id": n, "name": label}],
        }
        for n, (label, text) in enumerate(ROWS)
    ]
    data = json.dumps(issues)
    assert read("t.json", data, text="fields.summary", label="fields.kind.name") == ROWS
    assert read("t.json", data, ignore="key") == ROWS


def test_objects_that_each_have_fields_of_their_own(texts):
    rows = [{"scores": {f"user{n}": n}} for n in range(3000)]
    assert texts("t.jsonl", objects(rows)) == list(map(str, range(3000)))


def test_fasttext_labels_with_commas_between(read):
    data = "__label__a, __label__b one\n__label__a,__label__c two\n__label__a; three, four\n"
    assert read("t", data) == [["a\x1fb", "one"], ["a\x1fc", "two"], ["a", "three, four"]]


def test_a_class_is_its_files_name_without_known_suffixes(write, tmp_path):
    for name in ("sci.med", "sci.space.txt", "comp.lang.c.txt", "python.py"):
        write(f"in/{name}", "some text")
    write("in/rec.autos.txt.gz", gzip.compress(b"some text"))
    expected = ["comp.lang.c", "python", "rec.autos", "sci.med", "sci.space"]
    assert ncdcli.read(tmp_path / "in").labels == expected


def test_text_may_hold_the_signature_of_an_archive(texts):
    line = "é" * 128 + "gustar mucho"
    assert line.encode()[257:262] == b"ustar" and texts("t.txt", line) == [line]


def test_a_model_reads_queries_by_its_columns_or_names_both_sets(ncd, write):
    options = "--train", write("t.csv", sheet(PAYMENTS)), "--text", "payee", "--label", "account"
    ncd("train", *options, "-o", "m")
    job = "classify", "--model", "m"
    headless = [[payee, memo] for memo, payee in NEW_PAYMENTS[1:]]
    for queries in (NEW_PAYMENTS, headless, [["id", "text"], *enumerate(["X FUEL", "X BOOKS"])]):
        assert ncd(*job, write("q.csv", sheet(queries))).column(0) == ["fuel", "books"]
        assert ncd(*job, input=sheet(queries)).column(0) == ["fuel", "books"]
    assert ncd(*job, input="early, by bob, FUEL\n").column(0) != [""]
    said = ncd.fails(*job, write("q.csv", sheet([["note", "shop"], *NEW_PAYMENTS[1:]])))
    assert "note, shop" in said and "payee" in said
    assert ncd(*job, "q.csv", "--text", "shop").column(0) == ["fuel", "books"]
    assert ["correct", "6"] in ncd("evaluate", "--model", "m", "--test", "t.csv").rows


def test_a_model_remembers_its_separator_and_its_bytes(ncd, write):
    train = write("t.tsv", "".join(f"{label}+all\t{text}\n" for label, text in ROWS))
    ncd("train", "--train", train, "--label-separator", "+", "-o", "m")
    assert ["correct", "16"] in ncd("evaluate", "--model", "m", "--test", train).rows
    for name, data in (("packed", gzip.compress(PLAIN.encode())), ("plain", PLAIN)):
        write(f"classes/{name}/1", data)
    ncd("train", "--train", "classes", "--bytes", "-o", "m")
    ncd("index", "classes", "--bytes", "-o", "i")
    assert ncd("classify", "--model", "m", "classes/packed/1").column(0) == ["packed"]
    found = ncd("nearest", "classes/packed/1", "--against", "i", "--columns", "neighbour_record")
    assert found.column(0) == ["classes/packed/1"]


def test_a_model_of_json_texts_takes_json_queries_whole(ncd, write):
    rows = [
        [level, json.dumps({"level": level, "message": text})]
        for level in ("info", "fatal")
        for _, text in ROWS
    ]
    job = "classify", "--train", write("t.tsv", lines(map("\t".join, rows)))
    assert ncd(*job, input=lines([rows[0][1], rows[-1][1]])).column(0) == ["info", "fatal"]


def test_rows_never_meet_whole_files_unasked(ncd, write):
    write("docs/a.txt", "LAKE FUEL and more"), write("docs/b.txt", "D BOOKS and more")
    rows = write("q.csv", sheet(NEW_PAYMENTS))
    assert "-i files" in ncd.fails("nearest", rows, "--against", "docs", status=2)
    assert "-i files" in ncd.fails("uniq", "docs", "--against", rows, status=2)
    assert ncd("nearest", rows, "--against", "docs", "-i", "files").column(0) == [rows]
    asked = ncd("nearest", rows, "--against", "docs", "--text", "payee")
    assert asked.column(1) == ["docs/a.txt", "docs/b.txt"]


def test_a_misspelt_column_is_never_passed_over(ncd, write):
    files = write("t.csv", sheet(PAYMENTS)), write("q.csv", sheet(NEW_PAYMENTS))
    for option in ("--text", "--ignore", "--id"):
        assert "'mmeo'" in ncd.fails("classify", "--train", *files, option, "mmeo")
        assert "'mmeo'" in ncd.fails("nearest", "--against", *files, option, "mmeo")


@pytest.mark.parametrize(
    "first", ["billing\tmy card\n", "id,note\n7,my card\n", '{"q": "my card"}\n', "Hi, my card\n"]
)
def test_a_stream_is_answered_at_its_first_row(ncd, first):
    with ncd.start("classify", "--train", TRAIN) as process:
        process.stdin.write(first.encode())
        process.stdin.flush()
        assert process.stdout.readline().startswith(b"billing\t")
        process.stdin.close()


def saved_parquet(path, columns, metadata=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata=metadata), path)
    return path


def test_parquet_as_other_programs_write_it(tmp_path):
    for label in ("billing", "a b"):
        saved_parquet(
            tmp_path / f"hive/label={label.replace(' ', '%20')}/0.parquet", {"text": ["x"]}
        )
    assert ncdcli.read(tmp_path / "hive").labels == ["a b", "billing"]

    features = {"label": {"_type": "ClassLabel", "names": ["no", "yes"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    path = saved_parquet(tmp_path / "hf", {"text": ["x", "y"], "label": [1, 0]}, metadata)
    assert ncdcli.read(path).labels == ["yes", "no"]

    keys = [uuid.UUID(int=(0xF0 + n) << 120) for n in range(2)]
    moment = pyarrow.list_(pyarrow.struct({"at": pyarrow.timestamp("ns")}))
    columns = {
        "id": pyarrow.array([key.bytes for key in keys], pyarrow.binary(16)),
        "note": pyarrow.array(["x", "y"], pyarrow.string_view()),
        "seen": pyarrow.array([[{"at": 1}], []], moment),
    }
    records = ncdcli.read(saved_parquet(tmp_path / "odd", columns), labelled=False)
    assert records.ids == [key.hex for key in keys]
    assert records.items == [b"x 1970-01-01 00:00:00.000000001", b"y"]


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_data_frame_takes_the_options_of_a_file(library):
    frame, queries = (
        library.DataFrame([dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
        for rows in (PAYMENTS, NEW_PAYMENTS)
    )
    classifier = ncdcli.train(ncdcli.read(frame, text="payee", label="account"))
    for given in (queries, ncdcli.read(queries, labelled=False)):
        assert [answer.label for answer in classifier.predict(given)] == ["fuel", "books"]
    by_name, by_values = ncdcli.train(frame, "account"), ncdcli.train(frame, frame["account"])
    assert by_name.predict(queries) == by_values.predict(queries)


def test_a_missing_value_is_named_by_its_row():
    texts, labels = QUERIES.read_text().splitlines(), ANSWERS
    classifier = ncdcli.train(texts, labels)
    with pytest.raises(ncdcli.UsageError, match="item 2: is missing"):
        classifier.predict(pandas.Series(["my card", None]))
    with pytest.warns(ncdcli.NcdWarning, match="input:9: no label"):
        ncdcli.train(
            pandas.DataFrame({"text": [*texts, *texts, "x"], "label": [*labels * 2, None]})
        )


def test_an_object_that_lacks_the_text_of_another_is_read_by_its_own_fields(ncd, write, texts):
    events = [{"event": "login", "user": "zed"}, {"event": "error", "message": "disk full"}]
    events += [{"user": "zed", "event": "login"}, {"labels": {"en": "Earth"}}]
    assert texts("e.jsonl", objects(events)) == ["login zed", "disk full", "login zed", "Earth"]
    assert ncd("uniq", "e.jsonl").out == objects(events[:2] + events[3:])
    assert ncd("uniq", "e.jsonl", "--against", "e.jsonl").out == ""


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (",ticket\n0,late\n1,lost\n", ["late", "lost"]),
        (
            "Blue kettle,,\nGreen mug,Acme,4\nRed pan,Zed,9\n",
            ["Blue kettle", "Green mug Acme 4", "Red pan Zed 9"],
        ),
    ],
)
def test_a_first_row_of_one_cell_may_be_no_title(texts, data, expected):
    assert texts("t.csv", data) == expected


def test_an_object_that_lacks_the_named_text_is_empty_in_a_file_and_in_a_stream(ncd, write, texts):
    data = objects([{"said": "my card", "by": "zed"}, {"by": "ann"}, {"text": "other"}])
    assert texts("e.jsonl", data, text="said") == ["my card", "", ""]
    job = "classify", "--train", TRAIN, "e.jsonl", "--text", "said", "--columns", "text"
    assert ncd(*job).out == "my card\n\n\n"


def test_a_label_under_a_usual_name_is_set_aside_beside_labelled_references(ncd, write):
    old, new = sheet([["label", "text"], *ROWS]), sheet([["intent", "question"], *ROWS])
    assert (
        ncd("uniq", write("new.csv", new), "--against", write("old.csv", old)).out
        == "intent,question\r\n"
    )
    job = "classify", "--train", TRAIN, "--columns", "text"
    assert ncd(*job, input="query,category\ncharged twice,unheard\n").out == "charged twice\n"


def test_what_is_nested_with_the_label_is_no_text(read):
    rows = [
        {"said": text, "kind": {"name": label, "url": f"{label}/{n}"}}
        for n, (label, text) in enumerate(ROWS)
    ]
    assert read("t.jsonl", objects(rows), label="kind.name") == ROWS


def test_a_frame_has_the_cells_and_ids_of_its_files(tmp_path):
    cells = {"day": pandas.to_datetime(["2024-01-02"]), "share": numpy.float32([0.1])}
    frame = pandas.DataFrame(cells, index=[9])
    (tmp_path / "lr=1").mkdir()
    frame.to_csv(tmp_path / "t.csv"), frame.to_parquet(tmp_path / "lr=1/t.parquet", index=True)
    for source in (frame, tmp_path / "t.csv", tmp_path / "lr=1/t.parquet"):
        records = ncdcli.read(source, labelled=False)
        assert (records.ids, records.items) == (["9"], [b"2024-01-02 0.1"])
    assert ncdcli.read(frame.to_dict(), labelled=False).items == [b"2024-01-02 0.10000000149011612"]


def test_a_model_of_format_2_knows_the_columns_by_the_names_that_it_did(ncd, write):
    model = ROOT / "tests/fixtures/models/v2/short-text/knn.ncd.gz"
    queries = write("q.csv", "date,description,comment,amount\n2024-01-02,some words,more,9\n")
    assert (
        ncd("classify", "--model", model, queries, "--columns", "text").out == "some words more\n"
    )
