"""peers.py NAME ARGUMENT...: short versions of what people use instead of ncd."""

import os
import re
import sys
import tempfile
import unicodedata
import zlib
from importlib import import_module
from itertools import combinations, islice
from multiprocessing import get_context
from pathlib import Path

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
    }
    labels, texts = labelled(train)
    vectoriser = TfidfVectorizer(sublinear_tf=True, **options[features])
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


def library_size(data):
    return len(shared["compress"](data))


def library_row(x):
    return [library_size(x + b" " + y) for y in shared["items"]]


def library_matrix(module, path):
    """The plain loop over a library's one-shot function, for each pair in both orders."""
    shared["compress"] = import_module(module).compress
    shared["items"] = Path(path).read_bytes().splitlines()
    return map(len, on_all_cores(library_row, shared["items"]))


def zlib_pair(line):
    x, y = line.split(b"\t")
    cx, cy, cxy = map(gzip_size, (x, y, x + b" " + y))
    return f"{(cxy - min(cx, cy)) / max(cx, cy):.6f}"


def zlib_pairs(path):
    return on_all_cores(zlib_pair, Path(path).read_bytes().splitlines())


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


def _embedded(texts):
    """By all-MiniLM-L6-v2 in ONNX Runtime, in batches of like length."""
    import numpy as np
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    name = "Xenova/all-MiniLM-L6-v2"
    session = InferenceSession(hf_hub_download(name, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(256)
    vectors = np.empty((len(texts), 384))
    for rows in np.array_split(np.argsort(list(map(len, texts))), len(texts) // 16 + 1):
        encoded = tokenizer.encode_batch([texts[row] for row in rows])
        ids, mask = np.array([(each.ids, each.attention_mask) for each in encoded]).swapaxes(0, 1)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        vectors[rows] = (session.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _logistic(**options):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=10, max_iter=300, **options)


def minilm(train, test):
    labels, texts = labelled(train)
    model = _logistic(class_weight="balanced").fit(_embedded(texts), labels)
    return model.predict(_embedded(labelled(test)[1]))


def minilm_shots(train, test, shots, trials):
    """The mean accuracy over draws of a few rows from each class."""
    import numpy as np

    (labels, texts), (truth, queries) = labelled(train), labelled(test)
    rng, labels, vectors = np.random.default_rng(0), np.array(labels), _embedded(queries)
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    scores = []
    for _ in range(int(trials)):
        rows = np.concatenate([rng.permutation(own)[: int(shots)] for own in classes])
        model = _logistic().fit(_embedded([texts[row] for row in rows]), labels[rows])
        scores.append(model.score(vectors, truth))
    return [np.mean(scores)]


def _logistic_on_words(**options):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    return make_pipeline(TfidfVectorizer(sublinear_tf=True), _logistic(**options))


def logistic(train, test, class_weight=None):
    """Each query's label and confidence."""
    model = _logistic_on_words(class_weight=class_weight).fit(*labelled(train)[::-1])
    probabilities = model.predict_proba(labelled(test)[1])
    return (f"{model.classes_[row.argmax()]}\t{row.max()}" for row in probabilities)


def logistic_doubts(train):
    """Line numbers, from that whose label is least likely under cross-validation."""
    import numpy as np
    from sklearn.model_selection import cross_val_predict

    labels, texts = labelled(train)
    numbers = np.unique(labels, return_inverse=True)[1]
    probabilities = cross_val_predict(_logistic_on_words(), texts, numbers, method="predict_proba")
    return probabilities[np.arange(len(texts)), numbers].argsort() + 1


def _for_fasttext(text):
    """As its tutorial prepares text."""
    return re.sub(r"([.!?,'/()])", r" \1 ", text).lower()


def _fasttext_model(lines, **options):
    import fasttext

    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{_for_fasttext(line)}\n" for line in lines)
        file.flush()
        return fasttext.train_supervised(file.name, thread=os.cpu_count(), verbose=0, **options)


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


def zlib_matrix(path):
    items = set_references(Path(path).read_text().splitlines())
    return [len(row) for row in on_all_cores(primed_row, items)]


def zstd_size(paths):
    import zstandard

    data = b"".join(Path(path).read_bytes() for path in paths)
    parameters = zstandard.ZstdCompressionParameters.from_level(3, window_log=31, enable_ldm=True)
    return len(zstandard.ZstdCompressor(compression_params=parameters).compress(data))


def zstd_pairs(folder, count):
    """The sizes of the first `count` pairs of a folder's files."""
    pairs = combinations(sorted(Path(folder).iterdir()), 2)
    return on_all_cores(zstd_size, list(islice(pairs, int(count))))


def zstd_distance(x, y):
    cx, cy, cxy = map(zstd_size, ([x], [y], [x, y]))
    return [(cxy - min(cx, cy)) / max(cx, cy)]


def tfidf(path):
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(sublinear_tf=True).fit_transform(Path(path).read_text().split("\n")[:-1])


def tfidf_neighbours(path):
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=5, metric="cosine", algorithm="brute", n_jobs=-1)
    return search.fit(tfidf(path)).kneighbors()[1][:, 0]


def tfidf_k_means(path, clusters):
    from sklearn.cluster import KMeans

    return KMeans(int(clusters), n_init=10, random_state=0).fit_predict(tfidf(path))


def _signatures(texts):
    """Bytes and slices are the quickest way to shingle in Python."""
    from rensa import RMinHash

    def shingles(text):
        if shared["shingle"] == "words":
            words = text.lower().split()
            return list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or words
        text = text.lower()
        return [text[at : at + 5] for at in range(max(len(text) - 4, 1))]

    return RMinHash.from_token_sets(list(map(shingles, texts)), 128, 42)


def rensa_uniq(path, shingle, threshold):
    """The numbers of the lines to keep, by rensa's MinHash and LSH, with each candidate checked."""
    from rensa import RMinHashLSH

    shared["shingle"], threshold = shingle, float(threshold)
    index, kept = RMinHashLSH(threshold, 128, 32), {}
    with open(path, encoding="utf-8", newline="\n") as lines:
        start = 0
        while texts := list(islice(lines, 500)):
            for row, signature in enumerate(_signatures(texts), start):
                if not any(
                    signature.jaccard(kept[near]) >= threshold for near in index.query(signature)
                ):
                    kept[row] = signature
                    index.insert(row, signature)
            start += len(texts)
    return list(kept)


def rapidfuzz_join(queries, names, scorer):
    from rapidfuzz import fuzz, process, utils

    queries, names = (
        [
            utils.default_process(
                unicodedata.normalize("NFKD", line).encode("ascii", "ignore").decode()
            )
            for line in Path(path).read_text().splitlines()
        ]
        for path in (queries, names)
    )
    if scorer == "sorted":  # token_sort_ratio, with the sorting done once
        queries, names = ([" ".join(sorted(x.split())) for x in some] for some in (queries, names))
    blocks = (queries[at : at + 1000] for at in range(0, len(queries), 1000))
    scores = (
        process.cdist(block, names, scorer=fuzz.ratio, dtype="uint8", workers=-1)
        for block in blocks
    )
    return [row + 1 for block in scores for row in block.argmax(axis=1).tolist()]


def drain(path, masking):
    """Each line's cluster. The masks are those of Drain3's own sample configuration, in brief."""
    from drain3 import TemplateMiner
    from drain3.masking import MaskingInstruction
    from drain3.template_miner_config import TemplateMinerConfig

    config = TemplateMinerConfig()
    values = [
        r"[0-9a-f]{2,}(:[0-9a-f]{2,}){3,}",
        r"\d{1,3}(\.\d{1,3}){3}",
        r"0x[0-9a-fA-F]+",
        r"[-+]?\d+",
    ]
    patterns = [rf"(?<![A-Za-z0-9]){value}(?![A-Za-z0-9])" for value in values]
    with open(path, encoding="utf-8", newline="\n") as lines:
        if masking == "none":  # the bare algorithm, which is the fastest way to run it
            add = TemplateMiner(config=config).drain.add_log_message
            return [add(line)[0].cluster_id for line in lines]
        config.masking_instructions = [MaskingInstruction(pattern, "*") for pattern in patterns]
        config.drain_extra_delimiters = ["_"]
        miner = TemplateMiner(config=config)
        return [miner.add_log_message(line)["cluster_id"] for line in lines]


def copydetect_pairs(submissions, starter):
    """Each pair of folders, with 1 less the greatest share that two of their files have."""
    from copydetect import CopyDetector

    detector = CopyDetector(
        [submissions], boilerplate_dirs=[starter], extensions=["py"], silent=True
    )
    detector.run()
    folders = [Path(file).parent.name for file in detector.test_files]
    shares = detector.similarity_matrix.min(axis=2)
    pairs = combinations(range(len(folders)), 2)
    return (
        f"{folders[a]}\t{folders[b]}\t{1 - shares[a, b]}"
        for a, b in pairs
        if folders[a] != folders[b]
    )


def _tlsh_of(path):
    import tlsh

    return tlsh.hash(path.read_bytes())


def tlsh_nearest(queries, references):
    import tlsh

    queries, references = (sorted(Path(folder).iterdir()) for folder in (queries, references))
    digests = dict(
        zip(queries + references, on_all_cores(_tlsh_of, queries + references), strict=True)
    )
    return (
        f"{x}\t{min(references, key=lambda y: tlsh.diff(digests[x], digests[y]))}" for x in queries
    )


def ssdeep_nearest(queries, references):
    import subprocess

    known = subprocess.check_output(["ssdeep", "-r", references])
    matches = subprocess.check_output(
        ["ssdeep", "-r", "-m", "/dev/stdin", queries], input=known, text=False
    )
    found = re.findall(r"(?m)^(.*) matches .*?:(.*) \((\d+)\)$", matches.decode())
    return map("\t".join, {x: y for x, y, _ in sorted(found, key=lambda row: int(row[2]))}.items())


if __name__ == "__main__":
    bytes(16 << 20)  # glibc then keeps freed memory, as ncd makes it do: see parallel/heap.py
    sys.stdout.writelines(f"{line}\n" for line in globals()[sys.argv[1]](*sys.argv[2:]))
