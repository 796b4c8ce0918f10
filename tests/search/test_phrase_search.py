"""The pruned search gives what a comparison with every reference would."""

import random

import numpy as np
import pytest
from support import INLINE, corpus, edited, lines

import ncdcli
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.settings import SIZE_METRICS
from ncdcli.distances.metrics import NUMBER_OF, formula
from ncdcli.search.phrases.budgeted import Budget
from ncdcli.search.phrases.search import PhraseSearch

pytestmark = pytest.mark.kernels


def texts_with_copies(count, seed):
    rng = random.Random(seed)
    texts = [text.encode() for text in corpus(count, seed, length=6)[0]]
    texts += [edited(text, 2, seed) for text in rng.sample(texts, count // 5)]
    texts += [b" ".join(rng.sample(texts, 9)) for _ in range(count // 20)]
    return [*texts, b"", b"?", b"nothing in common: 0123"]


def references_of(texts, metric, cap):
    index = Index.build(texts, Scheme(ngrams=[3, 5], words=2, cap=cap), INLINE)
    return PhraseReferences.by_rarity(index, metric)


def full_scan(references, queries, metric):
    shared = references.shared(queries, 0, len(queries.sizes))
    own, others = queries.sizes[:, None], references.sizes
    return formula(NUMBER_OF[metric], np.minimum(own, others), np.maximum(own, others), shared)


def assert_nearest(found, distances, limit):
    order = np.argsort(distances, axis=1, kind="stable")[:, : found.rows.shape[1]]
    best = np.take_along_axis(distances, order, axis=1)
    np.testing.assert_array_equal(found.rows, np.where(best <= limit, order, -1))
    np.testing.assert_allclose(found.distances[best <= limit], best[best <= limit], atol=1e-12)


@pytest.mark.parametrize("metric", SIZE_METRICS)
@pytest.mark.parametrize("cap", [64, 4096], ids=["sampled", "whole"])
@pytest.mark.parametrize("count", [40, 2400], ids=["lists", "bitmaps"])
def test_the_exact_search_is_a_full_scan(metric, cap, count):
    texts = texts_with_copies(count, seed=count)
    references = references_of(texts, metric, cap)
    search = PhraseSearch(references, metric)
    queries = references.encode(texts_with_copies(40, seed=1) + texts[::50])
    distances = full_scan(references, queries, metric)
    rows = np.arange(len(texts))[-200:]
    own = full_scan(references, references.as_queries(rows[0], len(texts)), metric)
    own[np.arange(len(rows)), rows] = np.inf
    for k, limit in [(1, np.inf), (7, np.inf), (30, 0.3), (30, 0.7), (5, 0.95), (3, 0)]:
        assert_nearest(search.find_encoded(queries, k, limit), distances, limit)
        assert_nearest(search.find_others(rows, k, limit), own, limit)


def test_a_search_within_a_budget_gives_exact_distances():
    texts = texts_with_copies(2400, seed=0)
    references = references_of(texts, "ncd", 4096)
    queries = references.encode(texts_with_copies(100, seed=1))
    distances = full_scan(references, queries, "ncd")
    found = PhraseSearch(references, "ncd", Budget(3000, 1, 60, 500)).find_encoded(queries, 10)
    np.testing.assert_allclose(found.distances, np.take_along_axis(distances, found.rows, axis=1))
    assert np.mean(found.rows[:, 0] == distances.argmin(axis=1)) > 0.8


def test_references_that_are_left_out_take_no_place_from_the_rest():
    texts = texts_with_copies(100, seed=0)
    references = references_of(texts, "ncd", 4096)
    references.sizes[10:] = np.nan
    found = PhraseSearch(references, "ncd", Budget(100, 1, 12, 100)).find(texts, 10)
    assert (np.sort(found.rows) == np.arange(10)).all()


def test_thin_postings_are_an_even_sample():
    index = references_of(texts_with_copies(300, seed=0), "ncd", 4096).index
    thin = index.thin_postings(10)
    for phrase in range(index.vocabulary.size):
        holders = index.postings.row(phrase)
        assert thin.row(phrase).tolist() == holders[:: -(-len(holders) // 10)].tolist()


@pytest.mark.parametrize("metric", ["ncd", "cdm", "containment"])
@pytest.mark.parametrize("options", [{"k": 1}, {"k": 4}, {"within": 0.6}, {"within": 0}])
def test_nearest_is_the_matrix_sorted_with_equal_items_too(metric, options):
    rng = random.Random(0)
    texts = [text.decode(errors="replace") for text in texts_with_copies(60, seed=2)]
    texts = rng.choices(texts, k=150) + [texts[0]] * 40
    matrix = ncdcli.matrix(texts, compressor="phrase", metric=metric)
    np.fill_diagonal(matrix, np.inf)
    expected = [
        (query, int(row))
        for query, distances in enumerate(matrix)
        for row in np.argsort(distances, kind="stable")[: options.get("k")]
        if distances[row] <= options.get("within", 1)
    ]
    edges = ncdcli.nearest(texts, metric=metric, **options)
    assert list(zip(edges.queries.tolist(), edges.references.tolist(), strict=True)) == expected
    np.testing.assert_allclose(edges.distances, matrix[edges.queries, edges.references])


def test_a_fuzzy_join_ignores_accents_and_prints_the_other_record(ncd, write):
    people = write("people.csv", "id,text,town\n7,José Müller,Köln\n8,Josh Miller,York\n")
    columns = ("--columns", "text,neighbour_text,distance,neighbour_record")
    rows = ncd("nearest", "--against", people, *columns, input="JOSE MULLER\n").rows
    assert rows == [["JOSE MULLER", "José Müller", "0.000000", "7", "José Müller", "Köln"]]


def test_against_answers_each_line_as_it_arrives(ncd, write):
    texts = corpus(30)[0]
    with ncd.start("nearest", "--against", write("all.txt", lines(texts))) as process:
        for number, row in enumerate([5, 20], 1):
            process.stdin.write(f"{texts[row]}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == f"{number}\t{row + 1}\t0.000000\n"
        assert process.communicate() == (b"", b"")
