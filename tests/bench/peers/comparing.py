"""Peers of `distance`, `matrix`, `nearest` and `cluster`."""

import os
import sys
import zlib
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path

from common import RAW, on_all_cores, primed_sizes, shared


def _size_function(name):
    """Each library with its set-up done once, and no more memory than short texts need."""
    if name == "zstd":
        return import_module("zstandard").ZstdCompressor(write_content_size=False).compress
    if name == "lz4":
        return partial(import_module("lz4.block").compress, store_size=False)
    if name == "lzma":
        lzma = import_module("lzma")
        filters = [{"id": lzma.FILTER_LZMA2, "dict_size": 4096}]
        return partial(lzma.compress, format=lzma.FORMAT_RAW, filters=filters)
    if name == "ppmd":
        return partial(import_module("pyppmd").compress, mem_size=1 << 20)
    return partial(import_module("bz2").compress, compresslevel=1)


def _later_sizes(row):
    """C(xy) for one x and each y after it."""
    x, ys = shared["items"][row] + b" ", shared["items"][row + 1 :]
    if compress := shared["compress"]:
        return [len(compress(x + y)) for y in ys]
    return primed_sizes(x, ys, RAW)


def library_matrix(name, path):
    """Each pair once, longer first, as ncd takes it."""
    import numpy as np

    items = Path(path).read_bytes().splitlines()
    order = np.argsort([-len(item) for item in items], kind="stable")
    shared["items"] = items = [items[at] for at in order]
    shared["compress"] = compress = None if name == "deflate" else _size_function(name)
    sizes = np.array([len(compress(x) if compress else zlib.compress(x, 9, RAW)) for x in items])
    matrix = np.zeros((len(items), len(items)))
    for row, joint in enumerate(on_all_cores(_later_sizes, range(len(items)))):
        pairs = sizes[row], sizes[row + 1 :]
        matrix[order[row], order[row + 1 :]] = (joint - np.minimum(*pairs)) / np.maximum(*pairs)
    np.savetxt(sys.stdout, matrix + matrix.T, "%.6f", "\t")
    return []


def zlib_pair(line):
    x, y = sorted(line.split(b"\t"), key=len, reverse=True)
    cx, cy, cxy = (len(zlib.compress(data, 9, RAW)) for data in (x, y, x + b" " + y))
    return f"{(cxy - min(cx, cy)) / max(cx, cy):.6f}"


def zlib_pairs(path):
    return on_all_cores(zlib_pair, Path(path).read_bytes().splitlines())


def zstd_size(paths):
    import zstandard

    data = b"".join(Path(path).read_bytes() for path in paths)
    parameters = zstandard.ZstdCompressionParameters.from_level(3, window_log=31, enable_ldm=True)
    return len(zstandard.ZstdCompressor(compression_params=parameters).compress(data))


def zstd_distance(x, y):
    cx, cy, cxy = map(zstd_size, ([x], [y], [x, y]))
    return [(cxy - min(cx, cy)) / max(cx, cy)]


def tfidf(path, **options):
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = Path(path).read_text().split("\n")[:-1]
    return TfidfVectorizer(sublinear_tf=True, **options).fit_transform(texts)


def tfidf_neighbours(path):
    """The line number of the nearest of five, by sparse_dot_topn."""
    from sparse_dot_topn import sp_matmul_topn

    vectors = tfidf(path)
    top = sp_matmul_topn(vectors, vectors.T.tocsr(), 6, sort=True, n_threads=os.cpu_count())
    for row, (start, end) in enumerate(pairwise(top.indptr)):
        yield next((other for other in top.indices[start:end] if other != row), 0) + 1


def tfidf_join(queries, references):
    """The line number of each query's match, by TF-IDF on three characters within words."""
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    queries, references = (
        Path(path).read_text().split("\n")[:-1] for path in (queries, references)
    )
    vectoriser = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 3), strip_accents="unicode", dtype=np.float32
    )
    vectors = vectoriser.fit_transform(queries + references)  # which matches more than either alone
    columns = vectors[len(queries) :].T.tocsr()
    top = sp_matmul_topn(vectors[: len(queries)], columns, 1, n_threads=os.cpu_count())
    return [top.indices[start] + 1 if end > start else 0 for start, end in pairwise(top.indptr)]


def tfidf_k_means(path, clusters):
    """With stop words and latent semantic analysis, as scikit-learn's guide advises."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import normalize

    vectors = tfidf(path, stop_words="english", min_df=2)
    topics = normalize(TruncatedSVD(100, random_state=0).fit_transform(vectors))
    return KMeans(int(clusters), n_init=10, random_state=0).fit_predict(topics)
