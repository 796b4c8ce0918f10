"""The options that the readers record repeat a run, byte for byte."""

import json
import random

import pytest
from support import corpus, lines, words
from tickets import parquet, sheet, workbook

from ncdcli.cli.main import ncd as cli
from ncdcli.cli.run_state import Run
from ncdcli.core import progress
from ncdcli.core.errors import NcdError

FLAGS = {"input_format": "-i", "text": "--text", "label": "--label", "id": "--id"}
HEADERS = [
    ["label", "text"],
    ["text", "label"],
    ["text"],
    ["id", "text", "town", "label"],
    ["label", "subject", "body"],
    ["payee", "memo", "label"],
    ["id", "memo", "payee"],
    ["", "note", "category"],
]


def cells(rows):
    return [list(row.values()) for row in rows]


def with_gaps(rows):
    return [{name: cell for name, cell in row.items() if cell} for row in rows]


FORMS = {
    "csv": lambda rows: sheet([list(rows[0]), *cells(rows)]),
    "tsv": lambda rows: sheet([list(rows[0]), *cells(rows)], "\t"),
    "header": lambda rows: sheet([list(rows[0]), *cells(rows)], ";"),
    "title.csv": lambda rows: "Of March\n" + sheet(cells(rows)),
    "bare.csv": lambda rows: sheet(cells(rows)),
    "bare.tsv": lambda rows: sheet(cells(rows), "\t"),
    "tabs": lambda rows: sheet(cells(rows), "\t"),
    "jsonl": lambda rows: lines(map(json.dumps, with_gaps(rows))),
    "objects": lambda rows: lines(map(json.dumps, rows)),
    "json": json.dumps,
    "parquet": parquet,
    "xlsx": lambda rows: workbook(data=[list(rows[0]), *cells(rows)]),
    "txt": lambda rows: lines(", ".join(row) for row in cells(rows)),
}


def generated(rng, header):
    texts, labels = corpus(18, seed=rng.randrange(999), classes=3, length=6)
    rows = []
    for number, (text, label) in enumerate(zip(texts, labels, strict=True)):
        row = {name: " ".join(words(rng, rng.randint(number < 2, 2))) for name in header}
        row |= {"": str(number), "id": f"r{number}", "label": label, "category": label}
        row |= dict.fromkeys(("text", "body", "memo", "note"), text)
        rows.append({name: row[name] for name in header})
    return rows


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process. Gives its output, and the options that the readers chose."""
    monkeypatch.chdir(tmp_path)
    output = tmp_path / "output"

    def run(*args):
        chosen = {}

        def record(options):
            for key, value in options.items():
                chosen[key] = value if chosen.get(key, value) == value else None

        output.unlink(missing_ok=True)
        token = progress.recorder.set(record)
        try:
            cli.main([*args, "-q", "-j", "1", "-o", output.name], obj=Run(), standalone_mode=False)
        finally:
            progress.recorder.reset(token)
        options = []
        for key, flag in FLAGS.items():
            values = chosen.get(key) or () if flag not in args else ()
            for value in values if isinstance(values, tuple) else [values]:
                options += [flag, value]
        if chosen.get("input_header") is not None:
            options.append("--input-header" if chosen["input_header"] else "--no-input-header")
        return output.read_bytes(), options

    return run


@pytest.mark.parametrize("seed", range(24))
def test_the_recorded_options_repeat_a_run(run, write, seed):
    rng = random.Random(seed)
    first = rng.choice(HEADERS)
    headers = first, rng.choice([first, first, first[::-1], rng.choice(HEADERS)]), first
    a, b, c = (
        write(f"{n}.{form}", FORMS[form](generated(rng, header)))
        for n, (header, form) in enumerate(zip(headers, rng.choices(list(FORMS), k=3), strict=True))
    )
    typed = rng.choice([[], [], [], ["--text", "2"], ["--ignore", "1"], ["--label", "1"]])
    shown = "--columns", "id,label,confidence,text"
    jobs = [
        ("model", "train", "--train", a, *typed),
        ("index", "index", a, *typed),
        (None, "classify", "--train", a, b, *shown, *typed),
        (None, "classify", "--train", a, b, c, *shown, *typed),
        (None, "classify", "--train", a, "--unlabelled", c, b, *shown, *typed),
        (None, "classify", "--train", a, b, "--metric", "hamming", *shown),
        (None, "classify", "--model", "model", b, *shown),
        (None, "classify", "--model", "model", b, c, *shown),
        (None, "evaluate", "--train", a, "--test", b, "--errors", *typed),
        (None, "evaluate", "--model", "model", "--test", b),
        (None, "nearest", b, *typed),
        (None, "nearest", b, "--against", a, *typed),
        (None, "nearest", b, "--against", a, "--given", c),
        (None, "nearest", b, "--against", "index"),
        (None, "uniq", a, "--within", "0.9", "--duplicates"),
        (None, "uniq", b, "--against", a, "-c", "template"),
        (None, "matrix", a, b, "-c", "gzip", *typed),
        (None, "cluster", a, "-k", "3"),
        (None, "distance", a, b),
    ]
    repeated = 0
    for saved, *job in jobs:
        try:
            output, options = run(*job)
        except (NcdError, FileNotFoundError):
            continue  # the files do not fit this job, or each other
        assert run(*job, *options)[0] == output, (job, options)
        repeated += 1
        if saved:
            write(saved, output)
    assert repeated > 3


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ("nearest t.csv", "-i csv --text payee --text memo --label label --input-header"),
        ("evaluate --train t.tsv", "-i tsv --text 2 --label 1 --no-input-header"),
        ("classify --train t.tsv q.txt", "-i lines --text 2 --label 1"),
        ("classify --train t.csv q.jsonl", "-i jsonl --text payee --text memo --label label"),
        ("uniq q.txt --against t.csv", "--text payee --text memo --label label"),
        ("nearest q.jsonl --given q.txt", "-i jsonl --text payee --text memo"),
        ("matrix q.txt t.tsv", "-i files"),
        ("index q.txt t.tsv", "-i files"),
        ("index q.txt", "-i lines"),
        ("index a.fa b.fa", ""),
        ("matrix a.fa b.fa -c gzip", ""),
        ("classify --train classes q.txt", "-i files"),
    ],
)
def test_the_usual_runs_show_their_format_and_columns(run, write, job, expected):
    rng = random.Random(0)
    write("t.csv", FORMS["csv"](generated(rng, ["payee", "memo", "label"])))
    write("t.tsv", FORMS["tabs"](generated(rng, ["label", "text"])))
    write("q.jsonl", FORMS["objects"](generated(rng, ["payee", "memo"])))
    write("q.txt", lines(corpus(9)[0]))
    for name in "ab":
        write(f"{name}.fa", f">{name}\n{''.join(rng.choices('ACGT', k=500))}\n")
        write(f"classes/{name}.txt", " ".join(words(rng, 50)))
    output, options = run(*job.split())
    if "q.jsonl" in job and "t.csv" in job:
        expected += " --input-header"
    assert " ".join(options) == expected
    assert run(*job.split(), *options)[0] == output
