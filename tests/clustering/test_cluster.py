"""`ncd cluster`."""

import io
import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from Bio import Phylo
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score
from support import INLINE, corpus, edited, lines, words

import ncdcli
from ncdcli.clustering import methods
from ncdcli.clustering.spectrum import spectrum_of


def log_lines(count):
    rng = random.Random(0)
    templates = [
        "connection from 10.0.{}.{} closed by the remote host",
        "user u{} failed to log in after {} attempts",
        "wrote checkpoint {} to disk in {} ms",
        "cache miss for key item-{}, fetching from shard {}",
    ]
    kinds = rng.choices(range(4), [8, 4, 2, 1], k=count)
    return [templates[k].format(rng.randrange(256), rng.randrange(999)) for k in kinds], kinds


@pytest.mark.parametrize(
    "linkage", ["auto", "average", "sampled", "single", "complete", "nj", "graph"]
)
@pytest.mark.parametrize("cut", [{}, {"k": 3}, {"threshold": 0.6}])
def test_families_of_files(linkage, cut):
    rng = random.Random(0)
    bases = [rng.randbytes(3000) for _ in range(3)]
    kinds = [2, 1, 1, 0, 0, 0, 1, 0, 2, 0, 1, 0]
    items = [edited(bases[kind], 20, seed) for seed, kind in enumerate(kinds)]
    assert ncdcli.cluster(items, linkage=linkage, **cut) == [kind + 1 for kind in kinds]


@pytest.mark.parametrize("k", [None, 4])
def test_many_short_texts(k):
    texts, labels = corpus(1200, signal=0.35)
    assert adjusted_rand_score(labels, ncdcli.cluster(texts, k)) > 0.85


@pytest.mark.parametrize("count", [100, 2000, 12_000])
def test_log_templates(count):
    texts, kinds = log_lines(count)
    assert adjusted_rand_score(kinds, ncdcli.cluster(texts)) > 0.99
    assert max(ncdcli.cluster(texts, 2)) == 2


def test_a_rare_line_in_a_long_log_is_a_cluster_of_its_own():
    rare = ["kernel panic, halting now", "certificate expires tomorrow", "fan 2 stopped spinning"]
    clusters = ncdcli.cluster(log_lines(20_000)[0] + rare)
    assert clusters[-3:] == [5, 6, 7]


def sliding_windows():
    text = words(random.Random(0), 560)
    return [" ".join(text[start : start + 60]) for start in range(0, 500, 5)]


def test_a_threshold_means_the_same_at_every_size():
    others = [" ".join(words(random.Random(n), 60)) for n in range(1, 4001)]
    counts = [
        len(set(ncdcli.cluster(sliding_windows() + others[:more], threshold=0.3)[:100]))
        for more in (0, 800, 4000)
    ]
    assert 15 < min(counts) <= max(counts) < 1.4 * min(counts)


@pytest.mark.parametrize("threshold", [0, 0.3, 0.75, 0.9])
def test_a_threshold_cuts_the_tree_of_average_linkage(threshold, monkeypatch):
    texts = [*sliding_windows(), *corpus(1200)[0], *corpus(50)[0]]
    by_components = ncdcli.cluster(texts, threshold=threshold)
    monkeypatch.setattr(methods, "_BATCH_ITEMS", len(texts))  # so that one matrix holds them all
    assert ncdcli.cluster(texts, threshold=threshold) == by_components


def test_a_piece_too_large_for_a_matrix_is_no_chain(monkeypatch):
    monkeypatch.setattr(methods, "_BATCH_ITEMS", 20)
    monkeypatch.setattr(methods, "_SAMPLE_ITEMS", 40)
    monkeypatch.setattr(methods, "MAX_LINKED", 40)
    assert 12 < max(ncdcli.cluster(sliding_windows(), threshold=0.3)) < 35


@pytest.mark.parametrize("count", [5, 30, 600])
def test_the_spectrum_is_that_of_a_dense_solver(count):
    rng = np.random.default_rng(count)
    places = rng.random((count, 2)) + 3 * (np.arange(count) % 2)[:, None]
    weights = np.exp(-30 * squareform(pdist(places)) ** 2) * (1 - np.eye(count))
    weights[0::2, 1::2] = weights[1::2, 0::2] = 0
    normalised = weights / np.sqrt(np.outer(weights.sum(0), weights.sum(0)))
    values, vectors = spectrum_of(csr_array(weights), 8, 0, INLINE)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(normalised)[::-1][:8], atol=3e-3)
    np.testing.assert_allclose(normalised @ vectors, vectors * values, atol=1e-2)


@pytest.mark.parametrize("count", [1, 2, 5, 400])
def test_identical_items_are_one_cluster_and_unrelated_ones_are_not(count):
    assert set(ncdcli.cluster(["the same"] * count)) == {1}
    rng = random.Random(0)
    assert max(ncdcli.cluster([rng.randbytes(300) for _ in range(count)])) == count


def test_names_survive_newick_the_terminal_and_plots(ncd, write):
    names = ["a b", "a_b", "(x),y:1;", "[bold]é", "$5 or $6", "it's"]
    for name, text in zip(names, corpus(6)[0], strict=True):
        write(name, text)
    output = ncd("cluster", *names, "-f", "newick", "--plot", "tree.svg").out
    leaves = {leaf.name for leaf in Phylo.read(io.StringIO(output), "newick").get_terminals()}
    assert leaves == set(names)
    drawn = ncd("cluster", *names, "-f", "tree").out
    assert all(name in drawn for name in names)
    ncd("matrix", *names, "--plot", "map.svg")
    for plot in ("tree.svg", "map.svg"):
        assert set(names) <= {
            text.strip() for text in ElementTree.parse(ncd.folder / plot).getroot().itertext()
        }


def test_summary(ncd):
    texts, kinds = log_lines(300)
    output = ncd("cluster", "--summary", "-f", "json", input=lines(texts)).out
    rows = [json.loads(line) for line in output.splitlines()]
    assert [row["size"] for row in rows] == np.bincount(kinds).tolist()
    assert [kinds[int(row["centre"]) - 1] for row in rows] == [0, 1, 2, 3]
    assert "checkpoint" in rows[2]["phrases"]


@pytest.mark.parametrize(
    "options",
    ["-k 2 --threshold 1", "-m graph -f newick", "--from-matrix m -c gzip", "--plot x.doc"],
)
def test_usage_errors(ncd, options):
    ncd.fails("cluster", *options.split(), status=2)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "id\ta\tb\na\t0\t1\n",
        "id\ta\tb\na\t0\tx\nb\t1\t0\n",
        "2\na 0 nan\nb 1 0\n",
        "3\na\nb 1\nc 1\n",
    ],
)
def test_a_bad_saved_matrix(ncd, write, text):
    assert "m.tsv" in ncd.fails("cluster", "--from-matrix", write("m.tsv", text))
