"""What the other tables leave out, beside its best peer: commands, readers, writers, the API."""

import csv
import gzip
import io
import json
import time

import numpy as np
from harness import VERSUS, read_labelled, versus

import ncdcli
from ncdcli.writers.matrices import write_matrix
from ncdcli.writers.rows import Output, RowWriter

LIBRARIES = {
    "zstd": "zstandard",
    "lz4": "lz4.block",
    "bz2": "bz2",
    "lzma": "lzma",
    "ppmd": "pyppmd",
}


def commands(bench):
    def row(job, ours, peer, *arguments):
        return versus(
            job, bench.ncd(*ours, budget=1).seconds, peer, bench.peer(*arguments, budget=1).seconds
        )

    yield VERSUS
    for name, module in LIBRARIES.items():
        texts = bench.sample("mr", "train", 1000 if name in ("zstd", "lz4") else 400)[1]
        job = f"`matrix -c {name}`, mr lines"
        yield row(
            job, ["matrix", "-c", name, texts], "library loop", "library_matrix", module, texts
        )
    texts = read_labelled(bench.split("tweet_sentiment")[0])[1]
    pairs = bench.write(
        "pairs", "".join(f"{x}\t{y}\n" for x, y in zip(texts, texts[::-1], strict=True))
    )
    yield row(
        "`distance --pairs`, 47,650",
        ["distance", "--pairs", pairs],
        "zlib loop",
        "zlib_pairs",
        pairs,
    )
    train, test = bench.split("banking77")
    yield row(
        "`evaluate`, banking77, 5 folds",
        ["evaluate", "--train", train],
        "scikit-learn",
        "cross_validation",
        train,
    )
    train, test = bench.split("mr")
    for method in ("tree", "forest"):
        ours = ["classify", "--train", train, test, "-m", method]
        yield row(
            f"`-m {method}`, mr", ours, "the same on words", "word_trees", train, test, method
        )


def best(function):
    times = []
    for _ in range(3):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def in_process(bench):
    """Timed inside one warm process. A reader's peer keeps the rows, as ncd does."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def row(job, ours, peer, theirs):
        return versus(job, best(ours), peer, best(theirs))

    def reading(job, name, content, peer, parse, opener=open):
        path = bench.write(name, content)

        def theirs():
            with opener(path, "rt", encoding="utf-8", newline="") as stream:
                return list(parse(stream))

        return row(f"read {job}", lambda: ncdcli.read(path), peer, theirs)

    def tabs(stream):
        return csv.reader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)

    yield VERSUS
    train = bench.split("agnews")[0]
    labels, texts = read_labelled(train)
    rows, sheet = list(zip(labels, texts, strict=True)) * 3, io.StringIO()
    csv.writer(sheet).writerows(rows)
    objects = "".join(json.dumps({"label": label, "text": text}) + "\n" for label, text in rows)
    yield reading("104 MB of TSV", "a.tsv", train.read_bytes() * 13, "`csv.reader`", tabs)
    chinese = bench.split("thucnews")[0].read_bytes() * 40
    yield reading("25 MB of Chinese TSV", "b.tsv", chinese, "`csv.reader`", tabs)
    packed = gzip.compress(train.read_bytes() * 3, 1)
    yield reading("24 MB of gzipped TSV", "a.tsv.gz", packed, "`csv.reader`", tabs, gzip.open)
    yield reading("24 MB of CSV", "a.csv", sheet.getvalue(), "`csv.reader`", csv.reader)
    yield reading(
        "26 MB of JSON Lines", "a.jsonl", objects, "`json.loads`", lambda s: map(json.loads, s)
    )

    values, ids = np.random.default_rng(0).random((1500, 1500)), list(map(str, range(1500)))
    matrix = ncdcli.Matrix(values, ids, ids, True, "zstd", "ncd")
    yield row(
        "write a matrix of 1,500",
        lambda: write_matrix(Output(io.BytesIO()), matrix),
        "`numpy.savetxt`",
        lambda: np.savetxt(io.BytesIO(), values, "%.6f", "\t"),
    )
    names, columns = (
        ["label", "confidence", "id"],
        [labels * 6, values.ravel()[: 6 * len(labels)].tolist(), labels * 6],
    )
    yield row(
        "write 196,000 rows of TSV",
        lambda: RowWriter(Output(io.BytesIO()), names).write_columns(columns),
        "`csv.writer`",
        lambda: csv.writer(io.StringIO()).writerows(zip(*columns, strict=True)),
    )
    yield row(
        "write them as JSON",
        lambda: RowWriter(Output(io.BytesIO(), "json"), names).write_columns(columns),
        "`json.dumps`",
        lambda: [
            json.dumps(dict(zip(names, row, strict=True))) for row in zip(*columns, strict=True)
        ],
    )

    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
    yield row(
        "`ncdcli.train`, agnews",
        lambda: ncdcli.train(texts, labels),
        "scikit-learn",
        lambda: pipeline.fit(texts, labels),
    )
    classifier, queries = ncdcli.train(texts, labels), read_labelled(bench.split("agnews")[1])[1]
    yield row(
        "`predict`, 7,600 at once",
        lambda: classifier.predict(queries),
        "scikit-learn",
        lambda: pipeline.predict(queries),
    )
    yield row(
        "`predict`, 500 one at a time",
        lambda: [classifier.predict([query]) for query in queries[:500]],
        "scikit-learn",
        lambda: [pipeline.predict([query]) for query in queries[:500]],
    )


TABLES = [commands, in_process]
