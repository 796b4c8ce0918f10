"""What the other tables leave out, beside its best peer: commands, readers and the API."""

import csv
import gzip
import io
import json
import time
import unicodedata

import numpy as np
from harness import VERSUS, against, read_labelled, versus

import ncdcli

# The lines of mr in a matrix, for each compressor.
MATRIX_LINES = {"deflate": 2000, "zstd": 2000, "lz4": 3000, "bz2": 600, "lzma": 600, "ppmd": 600}


def matrices(bench):
    yield VERSUS
    for name, count in MATRIX_LINES.items():
        texts = bench.sample("mr", "train", count)[1]
        ours = bench.ncd("matrix", "-c", name, texts, budget=1)
        theirs = bench.peer("library_matrix", name, texts, budget=1)
        pairs = np.triu_indices(count, 1)
        values = np.loadtxt(ours.output, skiprows=1)[:, 1:][pairs], np.loadtxt(theirs.output)[pairs]
        check = f"correlation {np.corrcoef(*values)[0, 1]:.3f}"
        job = f"`matrix -c {name}`, {count:,} mr lines"
        yield versus(job, ours.seconds, "library loop", theirs.seconds, check)
    texts = read_labelled(bench.split("tweet_sentiment")[0])[1]
    lines = "".join(f"{x}\t{y}\n" for x, y in zip(texts, texts[::-1], strict=True))
    for copies in (1, 20):
        pairs = bench.write("pairs", lines * copies)
        ours, theirs = bench.ncd("distance", "--pairs", pairs), bench.peer("zlib_pairs", pairs)
        same = np.mean(np.equal(ours.column(), theirs.column()))
        job = f"`distance --pairs`, {copies * len(texts):,} pairs of tweets"
        yield versus(job, ours.seconds, "zlib loop", theirs.seconds, f"{same:.1%} the same")


def commands(bench):
    yield VERSUS
    train = bench.split("banking77")[0]
    ours, theirs = bench.ncd("evaluate", "--train", train), bench.peer("cross_validation", train)
    check = against(float(ours.rows[0][1]), np.array(theirs.column(), float).mean())
    yield versus("`evaluate`, banking77", ours.seconds, "scikit-learn", theirs.seconds, check)
    for method in ("tree", "forest"):
        ours = bench.classify("mr", "-m", method)
        theirs = bench.peer("word_trees", *bench.split("mr"), method)
        check = against(bench.accuracy(ours, "mr"), bench.accuracy(theirs, "mr"))
        yield versus(f"`-m {method}`, mr", ours.seconds, "scikit-learn's", theirs.seconds, check)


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

    def row(job, ours, peer, theirs, check):
        return versus(job, best(ours), peer, best(theirs), check(ours(), theirs()))

    def same_texts(records, rows):
        texts = (row["text"] if isinstance(row, dict) else row[1] for row in rows)
        composed = (unicodedata.normalize("NFC", text).encode() for text in texts)
        return "the same texts" if records.items == list(composed) else "other texts"

    def reading(job, name, content, peer, parse, opener=open):
        path = bench.write(name, content)

        def theirs():
            with opener(path, "rt", encoding="utf-8", newline="") as stream:
                return list(parse(stream))

        return row(f"read {job}", lambda: ncdcli.read(path), peer, theirs, same_texts)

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

    truth, queries = read_labelled(bench.split("agnews")[1])
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC()).fit(texts, labels)
    classifier = ncdcli.train(texts, labels)

    def accuracies(answers, their_labels):
        both = [answer.label for answer in answers], their_labels
        return against(*(np.mean(np.equal(found, truth[: len(found)])) for found in both))

    yield row(
        "`train` and `predict`, agnews",
        lambda: ncdcli.train(texts, labels).predict(queries),
        "scikit-learn",
        lambda: pipeline.fit(texts, labels).predict(queries),
        accuracies,
    )
    yield row(
        "`predict`, 7,600 at once",
        lambda: classifier.predict(queries),
        "scikit-learn",
        lambda: pipeline.predict(queries),
        accuracies,
    )
    yield row(
        "`predict`, 500 one at a time",
        lambda: [classifier.predict([query])[0] for query in queries[:500]],
        "scikit-learn",
        lambda: [pipeline.predict([query])[0] for query in queries[:500]],
        accuracies,
    )


TABLES = [matrices, commands, in_process]
