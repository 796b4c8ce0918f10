"""The length-only kernel against zlib itself."""

import gzip
import random
import warnings
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from support import INLINE, corpus, words
from zlib_ng import zlib_ng

import ncdcli
from ncdcli import compressors
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.deflate import codec
from ncdcli.compressors.deflate.matches import ReferenceMatches
from ncdcli.compressors.deflate.references import DeflateReferences
from ncdcli.search.neighbours import ExactSearch

pytestmark = [
    pytest.mark.kernels,
    pytest.mark.skipif("ng" in zlib.ZLIB_RUNTIME_VERSION, reason="zlib-ng has no kernel"),
]
SIZERS = codec._sized_as_pairs, codec._sized_singly


def text(rng):
    vocabulary = words(random.Random(1), rng.choice([5, 50, 500]))
    return " ".join(rng.choices(vocabulary, k=rng.choice([1, 4, 30, 200, 1500]))).encode()


def binary(rng):
    alphabet = rng.sample(range(256), rng.choice([2, 4, 20, 256]))
    return bytes(rng.choices(alphabet, k=rng.choice([5, 40, 300, 2500])))


def skewed(rng):
    """Steep frequencies make deep trees, which pass the limit on code lengths."""
    weights = [rng.uniform(1.1, 1.7) ** -rank for rank in range(60)]
    return bytes(rng.choices(rng.sample(range(256), 60), weights, k=rng.choice([100, 3000])))


def repetitive(rng):
    unit = bytes(rng.choices(b"ab c", k=rng.choice([1, 2, 3, 7, 260])))
    return (unit * 3000)[: rng.choice([3, 257, 258, 259, 261, 520, 1030, 2500])]


def tiny(rng):
    return bytes(rng.choices(b"ab \0", k=rng.randrange(7)))


def window_edge(rng):
    """Shared content near the 4,096 limit of short matches, the block size and the window."""
    shared = random.Random(2).randbytes(rng.choice([3, 4, 300]))
    length = rng.choice([4093, 4096, 8190, 16_252, 16_380, 32_505]) + rng.randrange(-3, 4)
    filler = rng.choice([rng.randbytes(length), " ".join(words(rng, length // 5)).encode()])
    return (shared + filler)[:length]


KINDS = [text, binary, skewed, repetitive, tiny, window_edge]


@pytest.mark.parametrize("kind", [*KINDS, None])
@pytest.mark.parametrize("combiner", ["space", "concat"])
def test_every_pair_equals_gzip(kind, combiner):
    rng, joiner = random.Random(f"{combiner}{kind and kind.__name__}"), Combiner.parse(combiner)
    items = [(kind or rng.choice(KINDS))(rng) for _ in range(14 if kind is window_edge else 40)]
    items.append(b"")
    references = DeflateReferences(compressors.create("gzip"), items, joiner, INLINE, 18)
    queries = references.encode(items)
    joint = queries.sizes[:, None] + references.sizes - references.shared(queries, 0, len(items))
    expected = [[len(gzip.compress(x + joiner.separator + y, 9)) for y in items] for x in items]
    assert joint.tolist() == expected
    columns = np.arange(len(items))
    for query, shared in enumerate(references.shared(queries, 0, len(items))):
        bounded = references.bounded(queries, query, columns)
        assert (bounded.max_shared >= shared).all() and (bounded.shared(columns) == shared).all()


@pytest.mark.parametrize("kind", KINDS)
def test_each_size_in_bulk_equals_gzip(kind):
    rng = random.Random(kind.__name__)
    texts = [b"", *(kind(rng) + kind(rng) for _ in range(40))]
    assert compressors.create("gzip").bulk_sizes(texts) == [len(gzip.compress(x, 9)) for x in texts]


@pytest.mark.parametrize("metric", ["ncd", "cdm", "clm", "cosine", "containment"])
def test_bounds_change_no_neighbour(metric):
    items = [text.encode() for text in corpus(300, length=40)[0] * 2 + corpus(2000, length=9)[0]]
    references = DeflateReferences(
        compressors.create("gzip"), items, Combiner.parse("space"), INLINE, 18
    )
    references.recognise_copies()
    queries = [*items[:5], *items[-5:], b"", b"something else"]
    search = ExactSearch(references, metric)
    pruned = search.find(queries, 3)
    references.has_bounds = False
    np.testing.assert_equal(pruned, search.find(queries, 3))


@pytest.mark.parametrize("options", [{}, {"raw": True}, {"compressor": "gzip", "metric": "cdm"}])
def test_pairs_in_bulk_equal_single_pairs(monkeypatch, options):
    rng = random.Random(0)
    texts = [kind(rng).decode("latin-1") for kind in KINDS * 8] + ["ACGTTGCA" * 9]
    pairs = [*zip(texts, texts[::-1], strict=True), *zip(texts, texts, strict=True)]
    with warnings.catch_warnings(action="ignore"):  # of pairs that gzip cannot see
        expected = ncdcli.compare_pairs(pairs, **options)
        monkeypatch.setattr("ncdcli.jobs.distance._BULK_PAIRS", 1)
        assert ncdcli.compare_pairs(pairs, **options) == expected


def test_a_library_with_other_sizes_gets_no_kernel(monkeypatch):
    assert all(map(codec._library_agrees.__wrapped__, SIZERS))
    monkeypatch.setattr(codec, "zlib", SimpleNamespace(compress=zlib_ng.compress))
    assert not any(map(codec._library_agrees.__wrapped__, SIZERS))


def test_the_kernel_answers_ordinary_text_itself():
    items = [text.encode() for text in corpus(200, length=40)[0]]
    sizes = ReferenceMatches.within(items, INLINE).count(items[0] + b" ", np.arange(200)).deflated()
    assert sizes.tolist() == [len(zlib.compress(items[0] + b" " + y, 9, -15)) for y in items]
