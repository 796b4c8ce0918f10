"""Labels as people type them, and queries that still have theirs."""

import json
from itertools import cycle

import pytest
from support import ANSWERS, QUERIES, TRAIN, lines
from tickets import ROWS, sheet

import ncdcli


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("t.csv", sheet),
        (
            "t.jsonl",
            lambda rows: "".join(
                json.dumps(
                    {k: v for k, v in zip(("label", "text"), row, strict=True) if v}
                    | {"from": "web"}
                )
                + "\n"
                for row in rows
            ),
        ),
    ],
)
def test_a_few_incomplete_rows_are_passed_over_and_many_stop_the_run(read, name, form):
    gaps = [["bug", ""], ["", "some words without a label"]]
    with pytest.warns(ncdcli.NcdWarning, match=rf"{name}:17: .* 2 of 18 rows") as caught:
        assert read(name, form(ROWS + gaps)) == ROWS
    assert len(caught) == 1
    with pytest.raises(ncdcli.DataError, match="8 of 24 rows"):
        read(name, form(ROWS + gaps * 4))


def test_spellings_of_a_label_are_one_class(ncd, write):
    names = {"billing": ["Billing", "billing", "billing"], "bug": ["1", "1.0", "1"]}
    rows = [line.split("\t") for line in TRAIN.read_text().splitlines()]
    spelt = {label: cycle(names.get(label, [label])) for label, _ in rows}
    train = write("t.tsv", "".join(f"{next(spelt[label])}\t{text}\n" for label, text in rows))
    result = ncd.run("classify", "--train", train, QUERIES)
    assert result.column(0) == [*ANSWERS[:3], "1"] and result.err.count("\n") == 1
    apart = ncd("classify", "--train", train, "--exact-labels", "--top", 9, QUERIES)
    assert {"Billing", "billing", "1", "1.0"} < set(apart.rows[0])
    test = write("test.tsv", "BILLING\trefund my card\n1.00\tthe app crashes\n")
    assert ["correct", "2"] in ncd("evaluate", "-q", "--train", train, "--test", test).rows


def test_an_abstention_is_told_from_a_class_named_unknown(ncd, write):
    train = write("t.tsv", TRAIN.read_text().replace("billing\t", "unknown\t"))
    job = "classify", "--train", train, "--unknown-below", 0.3
    assert ncd(*job, input="refund my card\nxq zzkw\n").column(0) == ["unknown", "unknown?"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "__label__{} TEXT"),
        ("", "TEXT __label__{}"),
        ("", "{}\tTEXT"),
        ("", "TEXT\t{}"),
        ("", "{},TEXT"),
        ("", "TEXT,{}"),
        ("", "{},TEXT,,"),
        ("", '"TEXT";"{}"'),
        ("", '{{"text": "TEXT", "label": "{}"}}'),
        ("text\tlabel\n", "TEXT\t{}"),
        ("id,label,text\n", "7,{},TEXT"),
        ("v1,v2\n", "{},TEXT"),
        ("subject,body\n", "{},TEXT"),
    ],
)
def test_a_label_is_never_part_of_a_query(ncd, write, header, row):
    data = header + "".join(row.format(label) + "\n" for label in ANSWERS)
    data = data.replace("TEXT", "please look into this")
    job = "classify", "--train", TRAIN, "--columns", "text"
    assert ncd(*job, write("q.txt", data)).out == "please look into this\n" * 4


def test_a_query_that_only_mentions_a_label_is_whole(ncd):
    queries = "billing, please\nbilling\na bug, and billing, too\nquestion, how much\n"
    assert ncd("classify", "--train", TRAIN, "--columns", "text", input=queries).out == queries


PROSE = [
    "please look into this,billing",
    "my card,billing,and shipping are all wrong",
    "thanks for your help;bug|account",
    "card_arrival is what the page says",
    "1,000 people were charged twice",
    "we were 1,000,000 short",
    "Hi,billing, and more",
    "apples,pears,plums are missing",
]


@pytest.mark.parametrize("header", [["label", "text"], ["id", "label", "text"]])
def test_a_line_of_prose_is_judged_whole(ncd, write, tmp_path, header):
    rows = [*ROWS, ["card_arrival", "where is it"], ["1", "one more"]]
    rows = [[n, *row][-len(header) :] for n, row in enumerate(rows)]
    ncd("train", "--train", write("t.csv", sheet([header, *rows])), "-o", "m")
    job = "classify", "--model", "m", "--columns", "text"
    prose = PROSE[:1] + PROSE[2:] if "id" in header else PROSE  # or it would be a whole row
    data = lines(["hello there", *prose])
    assert ncd(*job, input=data).out == data
    classifier = ncdcli.load(tmp_path / "m")
    for queries in (prose, *([line] for line in prose)):
        source = queries if queries[1:] else ncdcli.Source(tmp_path / write("q", lines(queries)))
        [(batch, _)] = classifier.stream(source)
        assert list(map(bytes.decode, batch.items)) == queries


def test_a_row_with_the_columns_of_training_loses_its_label_among_plain_lines(ncd, write):
    table = sheet([["id", "label", "text"], *([n, *row] for n, row in enumerate(ROWS))])
    job = "classify", "--train", write("t.csv", table), "--columns", "text"
    queries = 'hello there\n7,bug,"it crashes, again"\n8\tbug\tso slow\nbug\tno sound\n'
    assert ncd(*job, input=queries).out == "hello there\nit crashes, again\nso slow\nno sound\n"


def test_a_missing_label_is_no_class():
    with pytest.raises(ncdcli.DataError, match="item 3: no label"):
        ncdcli.train(["a", "b", "c"], [1, 2, float("nan")])


def texts_for(labels):
    return [f"item number {row}" for row in range(len(labels))]


@pytest.mark.parametrize(
    "labels",
    [
        [410.5, 395.0, 428.25, 12.5, 11.25],
        ["$1,200", "$35", "$980", "$7.50", "$61"],
        [215000, 98000, 180500, 1250000, 75000],
        [0.5, 1.5, 2.5, 3.5] * 2 + [4.5, 5.5, 6.5, 7.5, 8.5, 9.5],  # six of ten occur once
    ],
)
def test_measurements_are_refused_unless_the_labels_are_exact(labels):
    for job in (ncdcli.train, ncdcli.cross_validate):
        with pytest.raises(ncdcli.DataError, match="measurements"):
            job(texts_for(labels), labels)
    assert len(ncdcli.train(texts_for(labels), labels, exact_labels=True).labels) == len({*labels})


@pytest.mark.parametrize(
    "labels",
    [
        [1.0, 2.0, 3.0, 4.0, 5.0],
        [0.5, 1.5, 2.5, 3.5, 4.5] * 2 + [5.5, 6.5, 7.5, 8.5, 9.5],  # five of ten occur once
        [1999, 2004, 2010, 2015, 2020],
        [f"{code:05}" for code in range(501, 99000, 331)],
        list(range(300)),
        [code**2 for code in range(100)] * 2,
        [410.5, 395.0, 428.25, 12.5, "free"],
    ],
)
def test_stars_years_and_codes_are_classes(labels):
    assert len(ncdcli.train(texts_for(labels), labels).labels) == len(set(labels))


def test_the_refusal_of_measurements_names_a_recipe(ncd, write):
    train = write("t.tsv", "".join(f"{row * 7.25}\titem {row}\n" for row in range(8)))
    assert '"Predict a number"' in ncd.run("train", "--train", train, "-o", "m").err
    assert "## Predict a number" in (TRAIN.parent.parent / "recipes.md").read_text()
