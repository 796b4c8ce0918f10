"""Bit-packed kNN against the same distances on unpacked rows."""

import json
import math
import random
from collections import Counter

import pytest

import ncdcli

pytestmark = pytest.mark.kernels

SIZES = [1, 2, 3, 4, 5, 8, 9, 16, 17, 40, 300]  # categories in each column: they need two words


def table(count, seed, strange=0.0):
    """Rows of categories and then two numbers, some missing; and labels that depend on them."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        row = [f"v{int(rng.random() ** 3 * size)}" for size in SIZES]
        row = ["unseen" if rng.random() < strange else cell for cell in row]
        row += [rng.randrange(20) * (1 + 40 * strange), round(rng.gauss(0, 1), 2)]
        rows.append([None if rng.random() < 0.03 else cell for cell in row])
    return rows, ["yes" if row[1] == "v0" and row[2] == "v0" else "no" for row in rows]


def unpacked(metric, rows):
    spans = [
        max(c) - min(c) for c in ([r[at] for r in rows if r[at] is not None] for at in (-2, -1))
    ]

    def distance(x, y):
        gaps = [float(a is None or a != b) for a, b in zip(x, y, strict=True)]
        if metric == "hamming":
            return sum(gaps)
        for at in (-2, -1):
            if None not in (x[at], y[at]):
                gaps[at] = (x[at] - y[at]) / spans[at]
        return math.sqrt(sum(gap * gap for gap in gaps))

    return distance


@pytest.mark.parametrize("metric", ["hamming", "heom"])
@pytest.mark.parametrize("search", ["linear", "cover-tree"])
def test_predictions_equal_the_unpacked_reference(metric, search):
    (rows, labels), (queries, _) = table(900, 0), table(40, 1, strange=0.05)
    classifier = ncdcli.train(rows, labels, metric=metric, search=search, k=6)
    distance = unpacked(metric, rows)
    for query, prediction in zip(queries, classifier.predict(queries, explain=True), strict=True):
        nearest = sorted((round(distance(query, row), 9), at) for at, row in enumerate(rows))[:6]
        assert [(round(n.distance, 9), int(n.id) - 1) for n in prediction.neighbours] == nearest
        assert prediction.label == Counter(labels[at] for _, at in nearest).most_common(1)[0][0]


def test_the_searches_agree_across_blocks_of_the_scan():
    rows, queries = table(20_000, 0)[0], table(50, 1, strange=0.05)[0]
    linear, tree = (
        ncdcli.nearest(queries, rows, k=9, metric="heom", search=s)
        for s in ("linear", "cover-tree")
    )
    assert (
        linear.references.tolist() == tree.references.tolist() and linear.references.max() > 17_000
    )


CLEAN = "colour,weight,count,class\n" + "".join(
    f"{('red', 'green', 'blue')[n % 3]},{n * 0.25},{'?' if n == 4 else n % 5},{'ab'[n > 11]}\n"
    for n in range(24)
)
BODY = CLEAN.partition("\n")[2]


@pytest.mark.parametrize(
    "form",
    [
        BODY,
        "A title\n" + BODY.replace(",", ", ") + "\n",
        "A title\n" + CLEAN.replace("?", "NA"),
        CLEAN.replace(",", ";").replace(".", ",").replace("?", ""),
        CLEAN.replace(",", "\t").replace("\n", "\t\r\n"),
        "".join(
            json.dumps(dict(zip(CLEAN.split()[0].split(","), row.split(","), strict=True))) + "\n"
            for row in BODY.split()
        ),
    ],
)
def test_forms_of_one_table(ncd, write, form):
    def answers(name):
        job = ("classify", "--metric", "heom", "--columns", "label,distance", "--train", name)
        return ncd(*job, input="red,1.1,2\nblue,5,?\npink,4,0\n").rows

    assert answers(write("form.data", form)) == answers(write("clean.csv", CLEAN))


def test_columns_are_chosen_and_a_saved_model_keeps_them(ncd, write):
    options = ("--train", write("t.csv", CLEAN), "--metric", "heom", "--label", "colour", "-k", 1)
    ncd("train", *options, "--ignore", "2,class", "--categorical", "count", "-o", "m")
    for query in ("class,count\nb,3\n", "green,9,3,a\n", "9,3,a\n", "3\n"):
        assert ncd("classify", "--model", "m", "--columns", "label,distance", input=query).rows == [
            ["red", "0.000000"]
        ]
    assert "2 cells" in ncd.fails("classify", "--model", "m", input="1,2\n")


def test_evaluate_runs_the_protocol_and_counts_bytes(ncd, write):
    rows = ncd(
        "evaluate", "--train", write("t.csv", CLEAN), "--metric", "hamming", "--protocol"
    ).rows
    assert [row[2] for row in rows if row[0] == "accuracy"] == ["5", "10", "15", "20"]
    assert ["packed_bytes", "96", "5"] in rows and ["unpacked_bytes", "288", "5"] in rows


def test_nearest_counts_differing_columns(ncd):
    result = ncd(
        "nearest", "--metric", "hamming", "--within", 2, input="a,1,x\na,1.0,y\nb,2,z\nb,3,w\n"
    )
    assert result.rows == [
        ["1", "2", "1.000000"],
        ["2", "1", "1.000000"],
        ["3", "4", "2.000000"],
        ["4", "3", "2.000000"],
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("red,heavy,1,a", "--categorical weight"),
        ('red,1,"1,200",a', "thousands"),
        ("red,1", "t.csv:26"),
    ],
)
def test_doubtful_cells_are_refused(ncd, write, row, message):
    assert message in ncd.fails(
        "evaluate", "--train", write("t.csv", f"{CLEAN}{row}\n"), "--metric", "heom"
    )


@pytest.mark.parametrize(
    "command",
    [
        "nearest --metric heom -c gzip",
        "nearest --search linear",
        "matrix --metric heom",
    ],
)
def test_options_of_text_and_of_tables_do_not_mix(ncd, command):
    ncd.fails(*command.split(), input=CLEAN, status=2)


def test_a_category_is_the_same_in_any_case(ncd, write):
    train = write("t.csv", "colour,size,label\n" + "Red,big,a\nred,small,b\nblue,big,c\n" * 2)
    job = "classify", "--train", train, "--metric", "hamming", "--columns", "distance"
    assert ncd(*job, input="RED,Small\n").out == "0.000000\n"
    assert ncd(*job, "--exact-labels", input="RED,small\n").out == "1.000000\n"
