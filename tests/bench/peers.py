"""peers.py NAME ARGUMENT...: short versions of what people use instead of ncd."""

import sys
import zlib
from multiprocessing import get_context

shared = {}  # inherited by forked workers


def labelled(path):
    with open(path, encoding="utf-8", newline="\n") as rows:
        pairs = [row.rstrip("\n").split("\t", 1) for row in rows]
    return [label for label, _ in pairs], [text for _, text in pairs]


def on_all_cores(function, items):
    with get_context("fork").Pool() as pool:
        return pool.map(function, items, chunksize=1 + len(items) // 500)


def gzip_size(data):
    return len(zlib.compress(data, 9, 31))


def primed_row(x):
    """The gzip distances from x to every reference: the fastest published way."""
    primed = zlib.compressobj(9, zlib.DEFLATED, 31)
    head, cx, row = len(primed.compress(x + b" ")), gzip_size(x), []
    for y, cy in shared["references"]:
        stream = primed.copy()
        cxy = head + len(stream.compress(y)) + len(stream.flush())
        row.append((cxy - min(cx, cy)) / max(cx, cy))
    return row


def set_references(texts):
    items = [text.encode() for text in texts]
    shared["references"] = list(zip(items, on_all_cores(gzip_size, items), strict=True))
    return items


def primed_nearest(text):
    row = primed_row(text.encode())
    return row.index(min(row))


def zlib_knn(train, test):
    labels, texts = labelled(train)
    set_references(texts)
    return [labels[row] for row in on_all_cores(primed_nearest, labelled(test)[1])]


def npc_gzip(train, test):
    from npc_gzip.compressors.gzip_compressor import GZipCompressor
    from npc_gzip.knn_classifier import KnnClassifier

    (labels, texts), queries = labelled(train), labelled(test)[1]
    classifier = KnnClassifier(GZipCompressor(), texts, labels)
    return classifier.predict(queries, top_k=1)[1] if queries else []


def svm(train, test, features="words"):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    options = {
        "words": {},
        "bigrams": {"ngram_range": (1, 2)},
        "characters": {"analyzer": "char_wb", "ngram_range": (2, 5)},
    }
    labels, texts = labelled(train)
    vectoriser = TfidfVectorizer(sublinear_tf=True, **options[features])
    model = LinearSVC().fit(vectoriser.fit_transform(texts), labels)
    return model.predict(vectoriser.transform(labelled(test)[1]))


if __name__ == "__main__":
    sys.stdout.writelines(f"{line}\n" for line in globals()[sys.argv[1]](*sys.argv[2:]))
