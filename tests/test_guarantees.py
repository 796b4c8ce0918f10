"""The guarantees of docs/guarantees.md, on generated tables in every format and way of delivery."""

import gzip
import json
import os
import random
import shlex
import threading
import time
from itertools import count, pairwise

import pandas
import polars
import pytest
from sklearn.metrics import adjusted_rand_score
from support import corpus, lines, words
from tickets import parquet, sheet, workbook

import ncdcli
from ncdcli import Source

SEEDS = range(4)
COLUMN_SETS = [
    ["id", "text", "agent", "label"],
    ["label", "subject", "body", "town"],
    ["payee", "memo", "town", "label"],
    ["id", "label", "maker", "model", "note"],
]


def prose_column(header):
    return next(name for name in header if name in ("text", "body", "memo", "model"))


def generated(seed, rows):
    """Rows under one of those headers, with gaps, quotes, line breaks and a few copies."""
    rng, header = random.Random(seed), COLUMN_SETS[seed % len(COLUMN_SETS)]
    texts, labels = corpus(rows, seed=rng.randrange(999), classes=3, signal=0.5, length=7)
    vocabulary = words(random.Random(5), 25)
    table = []
    for number, (text, label) in enumerate(zip(texts, labels, strict=True)):
        row = {
            name: " ".join(rng.sample(vocabulary, rng.randint(number < 2, 2))) for name in header
        }
        oddity = rng.choice(["", "", "", ", café", ' "so"', "\nmore"])
        row |= {prose_column(header): text + oddity, "label": label}
        if number > 5 and rng.random() < 0.15:
            row = dict(rng.choice(table))
        table.append({name: f"r{number}" if name == "id" else row[name] for name in header})
    return table


def cells(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def without_gaps(rows):
    return [{name: cell for name, cell in row.items() if cell} for row in rows]


FORMATS = {
    "csv": lambda rows: sheet(cells(rows)).encode(),
    "semicolons.csv": lambda rows: sheet(cells(rows), ";").encode("cp1252"),
    "tsv": lambda rows: sheet(cells(rows), "\t").encode(),
    "jsonl": lambda rows: lines(map(json.dumps, without_gaps(rows))).encode(),
    "json": lambda rows: json.dumps(rows, indent=1).encode(),
    "parquet": parquet,
    "xlsx": lambda rows: workbook(data=cells(rows)),
}


class Deliveries:
    """Makes inputs that hold some rows. A pipe can be read once, so each call makes a new one."""

    def __init__(self, folder, seed):
        self._folder, self._rng, self._numbers = folder, random.Random(seed), count()

    def file(self, suffix, data):
        path = self._folder / f"{next(self._numbers)}.{suffix}"
        path.write_bytes(data)
        return path

    def pipe(self, data, pause):
        path = self._folder / str(next(self._numbers))
        os.mkfifo(path)
        cuts = [0, 1, *sorted(self._rng.sample(range(2, len(data)), 12)), len(data)]

        def feed():
            with open(path, "wb", buffering=0) as pipe:
                for start, stop in pairwise(cuts) if pause else [(0, None)]:
                    pipe.write(data[start:stop])
                    time.sleep(pause)

        threading.Thread(target=feed, daemon=True).start()
        return path

    def all(self, rows):
        """Pairs of a name and a function that makes the input."""
        cut = self._rng.randrange(2, len(rows) - 1)
        for suffix, saved in FORMATS.items():
            data, halves = saved(rows), (saved(rows[:cut]), saved(rows[cut:]))
            ways = {
                "file": lambda s=suffix, d=data: Source(self.file(s, d)),
                "gzip": lambda s=suffix, d=data: Source(self.file(f"{s}.gz", gzip.compress(d))),
                "pipe": lambda d=data: Source(self.pipe(d, pause=0)),
                "slow pipe": lambda d=data: Source(self.pipe(d, pause=0.002)),
                "two files": lambda s=suffix, h=halves: Source(*(self.file(s, d) for d in h)),
            }
            yield from ((f"{suffix}, {way}", make) for way, make in ways.items())
        gaps = [{name: cell or None for name, cell in row.items()} for row in rows]
        yield "pandas", lambda: pandas.DataFrame(gaps)
        yield "polars", lambda: polars.DataFrame(gaps)
        yield "dicts", lambda: rows
        yield "dict", lambda: {name: [row[name] for row in rows] for name in rows[0]}
        yield "read", lambda: ncdcli.read(self.file("csv", FORMATS["csv"](rows)))


@pytest.fixture
def deliveries(tmp_path, seed):
    return Deliveries(tmp_path, seed)


def answers(classifier, queries):
    return [(answer.label, answer.confidence) for answer in classifier.predict(queries)]


def edges(found):
    return found.references.tolist(), found.distances.round(9).tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_1_the_same_data_gives_the_same_answer(deliveries, seed):
    rows, others = generated(seed, 30), generated(seed + 100, 24)
    classifier = ncdcli.train(others)
    jobs = {
        "train": lambda x: answers(ncdcli.train(x), others),
        "classify": lambda x: answers(classifier, x),
        "evaluate": lambda x: ncdcli.evaluate(classifier, x).metrics(),
        "unlabelled": lambda x: answers(ncdcli.train(others, unlabelled=x), others[:5]),
        "nearest": lambda x: edges(ncdcli.nearest(x, k=2)),
        "nearest, as queries": lambda x: edges(ncdcli.nearest(x, others)),
        "nearest, as references": lambda x: edges(ncdcli.nearest(others, x)),
        "matrix": lambda x: ncdcli.matrix(x).tolist(),
        "cluster": lambda x: ncdcli.cluster(x, 3),
        "uniq": ncdcli.uniq,
        "uniq, as queries": lambda x: ncdcli.uniq(x, rows[3:9]),
    }
    expected = {name: job(rows) for name, job in jobs.items()}
    assert len(expected["uniq"]) < len(rows)
    for way, make in deliveries.all(rows):
        for name, job in jobs.items():
            assert job(make()) == expected[name], f"{name} of {way}"


@pytest.mark.parametrize("seed", SEEDS)
def test_1_a_model_or_an_index_answers_as_its_data_does(ncd, write, seed):
    rng = random.Random(seed)
    rows, queries = generated(seed, 30), generated(seed + 100, 12)
    suffix, other_suffix = rng.sample(sorted(FORMATS), 2)
    data = write(f"t.{suffix}", FORMATS[suffix](rows))
    reordered = [dict(reversed(row.items())) for row in queries + rows[:3]]
    asked = write(f"q.{other_suffix}", FORMATS[other_suffix](reordered))
    prose, other = prose_column(rows[0]), next(x for x in rows[0] if x in ("agent", "town", "note"))
    for chosen in ([], ["--text", other, "--text", prose], ["--ignore", other]):
        ncd("train", "-q", "--train", data, *chosen, "-o", "model")
        ncd("index", data, *chosen, "-o", "index")
        for job, saved, direct in (
            (["classify", asked], ["--model", "model"], ["--train", data]),
            (["nearest", asked], ["--against", "index"], ["--against", data]),
            (["uniq", asked, "--duplicates"], ["--against", "index"], ["--against", data]),
        ):
            assert ncd(*job, *saved).out == ncd(*job, "-q", *direct, *chosen).out, (job, chosen)


@pytest.mark.parametrize("seed", SEEDS)
def test_2_no_column_is_left_out_by_a_guess(deliveries, seed):
    """Whichever column alone tells the rows apart, however the others look, every job sees it."""
    rng = random.Random(seed)
    header = rng.sample(["name", "description", "comment", "type", "category", "town", "title"], 5)
    filler = [" ".join(words(rng, length)) for length in (1, 2, 12)]
    constant = {name: rng.choice(filler) for name in header}
    for telling in rng.sample(header, 2):
        values = [f"{word} {number}0" for number, word in enumerate(words(rng, 3))]
        rows = [
            constant | {telling: f"{values[n % 3]} {n % 2}", "label": "abc"[n % 3]}
            for n in range(12)
        ]
        expected = [row["label"] for row in rows]
        for way, make in rng.sample(list(deliveries.all(rows)), 12):
            assert [label for label, _ in answers(ncdcli.train(make()), make())] == expected, way
            assert ncdcli.nearest(make()).references.tolist() == [(n + 6) % 12 for n in range(12)]
            assert (ncdcli.matrix(make())[0, 1:6] > 0).all(), way
            assert ncdcli.uniq(make(), within=0) == list(range(6)), way


LABELLED_QUERIES = {
    "a.tsv": lambda text, label: f"{label}\t{text}",
    "b.tsv": lambda text, label: f"{text}\t{label}",
    "c.csv": lambda text, label: f"{label},{text}",
    "d.txt": lambda text, label: f"__label__{label}, {text}",
    "e.jsonl": lambda text, label: json.dumps({"text": text, "label": label}),
    "f.jsonl": lambda text, label: json.dumps({"input": text, "output": label.upper()}),
    "g.jsonl": lambda text, label: json.dumps({"data": {"said": text, "label": label}}),
    "h.jsonl": lambda text, label: json.dumps({"q": text, "notes": [{"result": {"y": [label]}}]}),
    "i.jsonl": lambda text, label: json.dumps({"turns": [{"says": text}, {"says": label}]}),
    "j.jsonl": lambda text, label: json.dumps(
        {"q": text, "labels": [{"name": label, "id": label[1]}]}
    ),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_3_a_true_label_in_a_query_changes_nothing(ncd, deliveries, seed):
    rng, rows = random.Random(seed), generated(seed, 30)
    texts, labels = corpus(30, seed, classes=3)
    queries = corpus(8, seed + 1, classes=3, signal=0.1)[0]
    classifier = ncdcli.train(texts, labels)
    expected = answers(classifier, queries)
    taught = answers(ncdcli.train(texts, labels, unlabelled=queries), queries)
    for name, form in LABELLED_QUERIES.items():
        data = lines(form(text, rng.choice(labels)) for text in queries).encode()
        for make in (
            lambda n=name, d=data: deliveries.file(n, d),
            lambda d=data: deliveries.pipe(d, 0.002),
        ):
            assert answers(classifier, Source(make())) == expected, name
            assert answers(ncdcli.train(texts, labels, unlabelled=make()), queries) == taught, name
    classifier.save(ncd.folder / "model")
    printed = ncd("classify", "--model", "model", input=data).rows
    assert [(label, float(confidence)) for label, confidence, _ in printed] == expected

    coded = [row | {"code": f"k{row['label'][1]}"} for row in rows]
    classifier = ncdcli.train(coded)
    expected = answers(classifier, [{k: x for k, x in row.items() if k != "label"} for row in rows])
    shuffled = [
        row | {"label": rng.choice(labels), "code": f"k{rng.randrange(3)}"} for row in coded
    ]
    for way, make in deliveries.all(shuffled):
        assert answers(classifier, make()) == expected, way


@pytest.mark.parametrize("seed", SEEDS)
def test_4_an_answer_depends_on_no_other_query_and_on_no_worker(deliveries, seed):
    rng, references = random.Random(seed), generated(seed, 40)
    rows = generated(seed + 100, 20)
    some = rng.sample(range(len(rows)), 8)
    jobs = {
        "table": lambda x, jobs: answers(ncdcli.train(references, jobs=jobs), x),
        "texts": lambda x, jobs: answers(ncdcli.train(*corpus(40, classes=3), jobs=jobs), x),
        "nearest": lambda x, jobs: ncdcli.nearest(x, references, jobs=jobs).distances.tolist(),
        "matrix": lambda x, jobs: ncdcli.matrix(x, references, jobs=jobs).tolist(),
    }
    for name, job in jobs.items():
        together = job(rows, 1)
        for way, make in deliveries.all([rows[row] for row in some]):
            assert job(make(), 2) == [together[row] for row in some], f"{name} of {way}"


@pytest.mark.parametrize("seed", SEEDS)
def test_4_each_object_of_a_stream_is_read_by_its_own_fields(write, tmp_path, seed):
    rng, (texts, labels) = random.Random(seed), corpus(60, classes=3)
    fields = ["text", "title", "note", "from", "label"]
    objects = [
        {key: rng.choice(texts) for key in rng.sample(fields, rng.randint(1, 4))} for _ in range(25)
    ]
    classifier = ncdcli.train(texts, labels)

    def judged(some):
        return answers(
            classifier, Source(tmp_path / write("q.jsonl", lines(map(json.dumps, some))))
        )

    assert judged(objects) == [judged([value])[0] for value in objects]


def program(rng):
    names = words(rng, 9)

    def statement():
        a, b, c = rng.sample(names, 3)
        sign = rng.choice("+-*/%")
        forms = [f"{a} = {b} {sign} {c}", f"{a}({b}, {rng.randrange(99)})", f"{a}[{b}] {sign}= {c}"]
        return rng.choice([*forms, f"while {a} < {b}: {c}.{a}()", f"assert {a}, '{b}'"])

    return lines(statement() for _ in range(40))


def dump(rng):
    rows = (f"{rng.randrange(9999)}, '{' '.join(words(rng, 2))}'" for _ in range(40))
    return lines(f"INSERT INTO people VALUES ({row});" for row in rows)


# By its suffix, what makes a file that is unlike any other of its kind.
FILES = {
    "txt": lambda rng: " ".join(words(rng, 80)),
    "long.txt": lambda rng: " ".join(words(rng, 4000)),
    "bin": lambda rng: rng.randbytes(2000),
    "fasta": lambda rng: f">one\n{''.join(rng.choices('ACGT', k=2000))}\n",
    "py": program,
    "sql": dump,
    "sh": lambda rng: f"ls /tmp/*\n{program(rng)}",
    "log": lambda rng: lines(f"10:02:03 INFO {' '.join(words(rng, 5))}" for _ in range(30)),
}


@pytest.mark.parametrize("suffix", FILES)
def test_5_equal_items_are_at_0_and_unlike_ones_are_far(write, tmp_path, suffix):
    rng = random.Random(suffix)
    contents = [FILES[suffix](rng) for _ in range(4)]
    paths = [
        tmp_path / write(f"{row}.{suffix}", x) for row, x in enumerate([*contents, contents[0]])
    ]
    strays = [tmp_path / write(f"notes{row}.txt", FILES["txt"](rng)) for row in range(6)]
    ncdcli.index(Source(*paths[1:]), tmp_path / "index")
    first, others = Source(paths[0], format="files"), Source(*paths[1:])

    def nearest(against):
        edges = ncdcli.nearest(first, against, k=4)
        return edges.distances[edges.references.argsort()]

    for *unlike, equal in (
        [x.distance for x in ncdcli.compare(Source(*paths))],
        ncdcli.matrix(Source(*paths))[0, 1:],
        ncdcli.matrix(Source(*paths, *strays))[0, 1:5],
        nearest(others),
        nearest(Source(tmp_path / "index")),
    ):
        assert equal == 0 and min(unlike) > 0.5
    assert ncdcli.cluster(Source(*paths), threshold=0.5) == [1, 2, 3, 4, 1]
    assert ncdcli.uniq(Source(*paths)) == [0, 1, 2, 3]


def similar_sentences(rng, number):
    """Distinct ones, of which many differ from another in only a number, a word or a negation."""
    vocabulary = [f"{word}{rng.choice('éöß')}" for word in words(rng, 12)]
    frame = rng.sample(vocabulary, rng.randint(3, 10))
    choices = [range(30), ["", "not"], ["red", "blue", "green", "black"]]
    sentences = (
        " ".join([frame[0], *(str(rng.choice(x)) for x in choices), *frame[1:]])
        for _ in range(number)
    )
    return list(dict.fromkeys(sentences))


@pytest.mark.parametrize("seed", SEEDS)
def test_6_uniq_drops_every_repeat_and_nothing_that_says_something_else(
    ncd, write, deliveries, seed
):
    rng = random.Random(seed)
    distinct = [text for _ in range(8) for text in similar_sentences(rng, 200)]
    texts = rng.choices(distinct, k=2500)
    firsts = sorted({text: row for row, text in reversed(list(enumerate(texts)))}.values())
    unrelated = corpus(300, seed)[0]
    assert ncdcli.uniq(texts) == ncdcli.uniq(iter(texts), unrelated) == firsts
    assert ncdcli.uniq(texts, texts[:900]) == [row for row in firsts if row >= 900]
    printed = ncd("uniq", "--against", write("history", lines(unrelated)), input=lines(texts)).out
    assert printed == lines(texts[row] for row in firsts)
    alone = ncdcli.uniq(texts, within=0.3)
    assert ncdcli.uniq(iter(texts), unrelated, within=0.3) == alone and set(alone) < set(firsts)
    rows = [{"id": row, "text": text, "label": "a"} for row, text in enumerate(texts[:300])]
    for way, make in deliveries.all(rows):
        assert ncdcli.uniq(make(), unrelated) == [row for row in firsts if row < 300], way


def check_repeats(ncd, command, inputs, typed=(), **streams):
    """The options that -v prints give the same output, alone or after those that were typed."""
    first = ncd.run(command, *inputs, *typed, "-v", **streams)
    [line] = [x for x in first.err.splitlines() if x.startswith("ncd: options: ")]
    options = shlex.split(line.removeprefix("ncd: options: "))
    assert first.status == 0 and first.raw and "auto" not in options
    for before in ((), typed) if typed else ((),):
        assert ncd(command, *inputs, *before, *options, "-q", **streams).raw == first.raw, line
    return options


@pytest.mark.parametrize(("seed", "suffix"), list(enumerate(FORMATS)))
def test_7_the_options_of_v_repeat_a_run_on_rows(ncd, write, seed, suffix):
    rows = generated(seed, 50)
    old = write(f"old rows.{suffix}", FORMATS[suffix](rows[:40]))
    new = write(f"new.{suffix}", FORMATS[suffix](rows[40:]))
    plain = write("plain", lines(corpus(5, seed)[0]))
    for command in ("matrix", "nearest", "uniq", "cluster"):
        typed = ["--count"] if command == "uniq" else []
        assert {"-c", "--metric", "--text"} <= {*check_repeats(ncd, command, [old], typed)}
    check_repeats(ncd, "nearest", [new, "--against", old], ["-k", "2"])
    check_repeats(ncd, "evaluate", ["--train", old, "--test", new])
    check_repeats(ncd, "classify", [random.Random(seed).choice([new, plain]), "--train", old])


@pytest.mark.parametrize("suffix", FILES)
def test_7_the_options_of_v_repeat_a_run_on_files(ncd, write, suffix):
    rng = random.Random(suffix)
    files = [write(f"in/{row}.{suffix}", FILES[suffix](rng)) for row in range(rng.choice([5, 20]))]
    assert "-c" in check_repeats(ncd, "distance", files[:2])
    check_repeats(ncd, rng.choice(["matrix", "nearest", "uniq"]), ["in"])
    check_repeats(ncd, "cluster", ["in"], rng.choice([["-k", "2"], ["--threshold", "0.9"]]))
    check_repeats(ncd, "cluster", ["in"], ["-f", rng.choice(["tree", "newick"])])


def test_7_the_options_of_v_repeat_a_run_on_logs_and_repetitive_files(ncd, write):
    rng = random.Random(0)
    events = [
        {"time": f"10:02:{row % 60:02}", "level": rng.choice("IE"), "message": f"got {row}"}
        for row in range(80)
    ]
    log = lines(map(json.dumps, events))
    assert "template" in check_repeats(ncd, "cluster", [write("log.jsonl", log)], ["--summary"])
    assert "template" in check_repeats(ncd, "cluster", [], ["-k", "1"], input=log)
    repetitive = [write(f"{n}", "on;" * 9000 + "x" * n + "on;" * 9000) for n in (1, 2)]
    assert "zstd" in check_repeats(ncd, "distance", repetitive)


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_8_one_more_item_makes_no_cluster_bad(seed):
    texts, labels = corpus(301, seed, signal=0.5)
    for size in (40, 75, 150, 300):
        before, after = (
            adjusted_rand_score(labels[:n], ncdcli.cluster(texts[:n], 4)) for n in (size, size + 1)
        )
        assert min(before, after) > 0.6 and abs(before - after) < 0.25, size


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_8_a_few_more_bytes_make_no_answer_bad(seed):
    """The texts grow a word at a time, from 120 bytes to 230."""
    texts, labels = corpus(500, seed, signal=0.2, length=36)
    accuracies, matched = [], []
    for length in range(18, 37, 2):
        cut = [" ".join(text.split()[:length]) for text in texts]
        classifier = ncdcli.train(cut[:300], labels[:300])
        accuracies.append(ncdcli.evaluate(classifier, cut[300:], labels[300:]).accuracy)
        halves = [text[: len(text) // 2] for text in cut[:100]]
        matched.append((ncdcli.nearest(halves, cut).references == range(100)).mean())
    assert all(b > a - 0.06 for figures in (accuracies, matched) for a, b in pairwise(figures))


def test_8_a_copy_stays_near_as_a_pair_outgrows_a_window():
    text = " ".join(words(random.Random(0), 6000))
    for size in (1000, 16_000, 16_252, 16_253, 16_254, 17_000, 33_000):
        assert ncdcli.distance(text[:size], text[9 : size + 9]) < 0.1
        assert ncdcli.distance(text[:size], text[:size][::-1]) > 0.8
