"""Labels as people type them, and queries that still have theirs."""

import json
from itertools import cycle

import pytest
from support import ANSWERS, QUERIES, TRAIN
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


def test_a_missing_label_is_no_class():
    with pytest.raises(ncdcli.DataError, match="item 3: no label"):
        ncdcli.train(["a", "b", "c"], [1, 2, float("nan")])
