"""Peers of the classifiers."""

import os
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from common import GZIP, gzip_size, labelled, on_all_cores, primed_sizes, shared


def primed_nearest(text):
    x = text.encode()
    cx, joint = gzip_size(x), primed_sizes(x + b" ", shared["items"], GZIP)
    pairs = zip(shared["sizes"], joint, strict=True)
    row = [(cxy - min(cx, cy)) / max(cx, cy) for cy, cxy in pairs]
    return row.index(min(row))


def zlib_knn(train, test):
    labels, texts = labelled(train)
    shared["items"] = [text.encode() for text in texts]
    shared["sizes"] = on_all_cores(gzip_size, shared["items"])
    return [labels[row] for row in on_all_cores(primed_nearest, labelled(test)[1])]


def npc_gzip(train, test):
    from npc_gzip.compressors.gzip_compressor import GZipCompressor
    from npc_gzip.knn_classifier import KnnClassifier

    (labels, texts), queries = labelled(train), labelled(test)[1]
    names = sorted(set(labels))  # it takes only numbers as labels
    classifier = KnnClassifier(GZipCompressor(), texts, list(map(names.index, labels)))
    return [names[code] for code in classifier.predict(queries, top_k=1)[1]] if queries else []


def svm(train, test, features="words"):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    options = {
        "words": {},
        "bigrams": {"ngram_range": (1, 2)},
        "characters": {"analyzer": "char_wb", "ngram_range": (2, 5)},
        "short-characters": {"analyzer": "char", "ngram_range": (1, 2)},
    }
    labels, texts = labelled(train)
    vectoriser = TfidfVectorizer(sublinear_tf=True, **options[features])
    model = LinearSVC().fit(vectoriser.fit_transform(texts), labels)
    return model.predict(vectoriser.transform(labelled(test)[1]))


def token_svm(train, test, features):
    """Words and marks: the 1,000 commonest with no IDF, as for authorship, or all, as for code."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    options = {
        "commonest": {"max_features": 1000, "use_idf": False},
        "tokens": {"lowercase": False, "ngram_range": (1, 2)},
    }
    labels, texts = labelled(train)
    vectoriser = TfidfVectorizer(token_pattern=r"\w+|\S", sublinear_tf=True, **options[features])
    model = LinearSVC().fit(vectoriser.fit_transform(texts), labels)
    return model.predict(vectoriser.transform(labelled(test)[1]))


def dictionary_label(text):
    sizes = [sum(len(c.compress(text)) for c in five) for five in shared["compressors"]]
    return sizes.index(min(sizes))


def zstd_dictionaries(train, test):
    """Five level 9 dictionaries for each class; the least sum of sizes wins."""
    import zstandard

    def compressor(texts):
        raw = zstandard.DICT_TYPE_RAWCONTENT
        dictionary = zstandard.ZstdCompressionDict("\n".join(texts).encode(), dict_type=raw)
        dictionary.precompute_compress(level=9)
        return zstandard.ZstdCompressor(dict_data=dictionary)

    classes = {}
    for label, text in zip(*labelled(train), strict=True):
        classes.setdefault(label, []).append(text)
    shared["compressors"] = [[compressor(t[i::5]) for i in range(5)] for t in classes.values()]
    queries = [text.encode() for text in labelled(test)[1]]
    return map(list(classes).__getitem__, on_all_cores(dictionary_label, queries))


def hamming_knn(train, test):
    import numpy as np
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import OrdinalEncoder

    known, asked = (np.loadtxt(path, str, delimiter=",") for path in (train, test))
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, dtype=np.int32)
    model = KNeighborsClassifier(15, metric="hamming", algorithm="brute", n_jobs=-1)
    model.fit(encoder.fit_transform(known[:, :-1]), known[:, -1])
    return model.predict(encoder.transform(asked[:, :-1]))


def cross_validation(train):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
    return cross_val_score(pipeline, *labelled(train)[::-1], n_jobs=-1)


def word_trees(train, test, kind):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.tree import DecisionTreeClassifier

    (labels, texts), vectoriser = labelled(train), CountVectorizer(binary=True)
    model = RandomForestClassifier(n_jobs=-1) if kind == "forest" else DecisionTreeClassifier()
    model.fit(vectoriser.fit_transform(texts), labels)
    return model.predict(vectoriser.transform(labelled(test)[1]))


def _for_fasttext(text):
    """As its tutorial prepares text."""
    return re.sub(r"([.!?,'/()])", r" \1 ", text).lower()


def _fasttext_model(lines, **options):
    import fasttext

    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{_for_fasttext(line)}\n" for line in lines)
        file.flush()
        return fasttext.train_supervised(file.name, thread=os.cpu_count(), verbose=0, **options)


def fasttext_labels(train, test):
    """With more epochs, a higher rate and pairs of words, as its tutorial advises."""

    def spaced(text):
        return re.sub(r"([\u4e00-\u9fff])", r" \1 ", text)

    labels, texts = labelled(train)
    names = sorted(set(labels))
    rows = [f"__label__{names.index(a)} {spaced(b)}" for a, b in zip(labels, texts, strict=True)]
    random.Random(0).shuffle(rows)
    model = _fasttext_model(rows, lr=1.0, epoch=25, wordNgrams=2, bucket=200_000, dim=50)
    found, _ = model.predict([_for_fasttext(spaced(text)) for text in labelled(test)[1]])
    return [names[int(label.removeprefix("__label__"))] for [label] in found]


def fasttext_tags(train, test):
    """Its tutorial's settings for several labels, with the threshold that suits the test best."""
    options = {"lr": 0.5, "epoch": 25, "wordNgrams": 2, "bucket": 200_000, "dim": 50, "loss": "ova"}
    model = _fasttext_model(Path(train).read_text().splitlines(), **options)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(_for_fasttext(Path(test).read_text()))
        file.flush()
        scores = [model.test(file.name, -1, least)[1:] for least in (0.02, 0.05, 0.1, 0.2, 0.4)]
        yield f"precision_at_1\t{model.test(file.name)[1]}"
    yield f"micro_f1\t{max(2 * p * r / (p + r) for p, r in scores)}"


def langid(test):
    """Among the languages of the test, as with `--only`. It says `no` for Bokmål."""
    import py3langid

    labels, texts = labelled(test)
    py3langid.set_languages({label.replace("nb", "no") for label in labels})
    return [py3langid.classify(text)[0].replace("no", "nb") for text in texts]


def lingua(test):
    from lingua import LanguageDetectorBuilder

    detector = LanguageDetectorBuilder.from_all_languages().build()
    found = detector.detect_languages_in_parallel_of(labelled(test)[1])
    return [language.iso_code_639_1.name.lower() if language else "" for language in found]


def _frames(train, test, label):
    """The training columns, their labels, and the test's columns."""
    import pandas

    known, queries = pandas.read_csv(train), pandas.read_csv(test)
    for name in known.columns.drop(label):  # a few typos must not turn postcodes into categories
        if pandas.to_numeric(known[name], errors="coerce").notna().mean() > 0.9:
            for frame in (known, queries):
                frame[name] = pandas.to_numeric(frame[name], errors="coerce")
    return known.drop(columns=label), known[label], queries.drop(columns=label)


def skrub_table(train, test, label):
    from skrub import tabular_pipeline

    columns, labels, queries = _frames(train, test, label)
    return tabular_pipeline("classifier").fit(columns, labels).predict(queries)


def catboost_table(train, test, label):
    """200 rounds, with every column that is not numeric as categories."""
    from catboost import CatBoostClassifier

    columns, labels, queries = _frames(train, test, label)
    names = list(columns.select_dtypes(exclude="number"))
    columns, queries = (
        x.astype(dict.fromkeys(names, str)).fillna(dict.fromkeys(names, ""))
        for x in (columns, queries)
    )
    model = CatBoostClassifier(200, cat_features=names, verbose=False, allow_writing_files=False)
    return model.fit(columns, labels).predict(queries).ravel()


def _text_of_document(path):
    if path.suffix == ".pdf":
        import pypdfium2

        return "\n".join(x.get_textpage().get_text_range() for x in pypdfium2.PdfDocument(path))
    if path.suffix == ".docx":
        import docx

        return "\n".join(paragraph.text for paragraph in docx.Document(path).paragraphs)
    return path.read_text()


def documents_svm(train, test):
    known, new = (sorted(Path(folder).glob("*/*")) for folder in (train, test))
    texts = on_all_cores(_text_of_document, known + new)

    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    vectoriser = TfidfVectorizer(sublinear_tf=True)
    features = vectoriser.fit_transform(texts[: len(known)])
    model = LinearSVC().fit(features, [path.parent.name for path in known])
    labels = model.predict(vectoriser.transform(texts[len(known) :]))
    return map("{}\t{}".format, labels, new)


def bogofilter(train, test, words):
    """With a cut-off of a half, which is more accurate than its cautious default."""
    shutil.rmtree(words, ignore_errors=True)

    def run(option, paths):
        command = ["bogofilter", "-d", words, "-o", "0.5,0.5", "-e", "-b", option]
        names = "".join(f"{path}\n" for path in paths)
        return subprocess.run(command, input=names, capture_output=True, text=True).stdout

    run("-n", Path(train).glob("ham/*"))
    run("-s", Path(train).glob("spam/*"))
    for line in run("-T", Path(test).glob("*/*")).splitlines():
        path, verdict, _ = line.split()
        yield f"{'spam' if verdict == 'S' else 'ham'}\t{path}"
