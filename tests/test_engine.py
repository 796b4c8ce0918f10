"""Codecs, formulas, selection and workers."""

import random

import numpy as np
import pytest
from support import INLINE, corpus, lines, tsv

from ncdcli import compressors
from ncdcli.compressors.combiners import Combiner
from ncdcli.engine.metrics import METRICS
from ncdcli.engine.neighbours import ExactSearch

CODECS = ["gzip", "gzip:1", "deflate", "zstd", "zstd:19", "lz4", "lz4:9", "bz2", "lzma", "ppmd"]
TEXTBOOK = {
    "ncd": lambda x, y, xy: (xy - min(x, y)) / max(x, y),
    "cdm": lambda x, y, xy: xy / (x + y),
    "clm": lambda x, y, xy: 1 - (x + y - xy) / xy,
    "cosine": lambda x, y, xy: 1 - (x + y - xy) / (x * y) ** 0.5,
    "containment": lambda x, y, xy: (xy - max(x, y)) / min(x, y),
}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("k", [1, 7, 300])
def test_search_equals_a_stable_sort_of_the_textbook_formula(metric, k):
    items = [text.encode() for text in corpus(300, length=5)[0]]  # short, so with many ties
    codec = compressors.create("gzip")
    search = ExactSearch(codec.prepare(items, Combiner("space"), metric, INLINE), metric)
    found = search.find(items[:4], k)
    for x, rows, distances in zip(items, *found, strict=False):
        sizes = [map(codec.size, (x, y, x + b" " + y)) for y in items]
        expected = np.array([TEXTBOOK[metric](*three) for three in sizes])
        assert rows.tolist() == np.argsort(expected, kind="stable")[:k].tolist()
        assert distances == pytest.approx(expected[rows])


@pytest.mark.parametrize("spec", CODECS)
def test_joint_sizes_equal_one_shot_compression(spec):
    codec = compressors.create(spec)
    x, *ys = [text.encode() for text in corpus(6, length=70)[0]] + [b""]
    assert codec.joint_sizes(x, ys, Combiner("space")) == [codec.size(x + b" " + y) for y in ys]


@pytest.mark.parametrize("name", ["gzip", "lz4", "zstd", "lzma", "ppmd"])
def test_a_codec_sees_a_copy_within_its_stated_window(name):
    codec = compressors.create(name)
    data = random.Random(0).randbytes(min(codec.window // 2, 600_000))
    assert codec.size(data * 2) < 1.35 * codec.size(data)


@pytest.mark.parametrize("options", [[], ["-c", "gzip"], ["-c", "lz4", "--shortlist", "30"]])
def test_output_is_the_same_for_any_number_of_workers(ncd, write, options):
    train = write("train.tsv", tsv(*corpus(600)))
    queries = lines(corpus(900, seed=1)[0])
    runs = [
        ncd("classify", "--train", train, "-j", jobs, "--top", 2, *options, input=queries).raw
        for jobs in (1, 2, 5)
    ]
    assert runs[0] == runs[1] == runs[2]
