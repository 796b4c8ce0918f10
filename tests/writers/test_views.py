"""What people read: tables, explanations and plots, at sizes that must be folded."""

import random
import re

import numpy as np
import pytest
from support import QUERIES, TRAIN, corpus, lines, tsv

import ncdcli
from ncdcli.clustering import trees
from ncdcli.compressors.phrase.quoting import quote_bytes
from ncdcli.jobs.overview import Overview
from ncdcli.writers.distance_plots import _colour_scale
from ncdcli.writers.explanations import shared_spans

MANY = corpus(300, signal=0.7)[0]


def words_of_plot(ncd, *arguments):
    ncd(*arguments, "--plot", "plot.svg")
    return re.findall(r">([^<>]+)</text>", (ncd.folder / "plot.svg").read_text())


def test_tables_hold_the_rows_of_tsv(ncd):
    for job in (("classify", "--train", TRAIN, QUERIES), ("nearest", QUERIES)):
        table = ncd(*job, "-f", "table").out.splitlines()[2:]
        for line, row, text in zip(table, ncd(*job).rows, QUERIES.open(), strict=True):
            assert line.split()[0] == row[0] and text.strip() in line


def test_an_explanation_marks_what_the_neighbours_share(ncd):
    job = "classify", QUERIES, "--explain", "-f", "table"
    assert "I was [charged] [twice] for my" in ncd(*job, "--train", TRAIN).out
    ncd("train", "--train", TRAIN, "-o", "m")
    assert re.search(r"(?m)^ +0\.\d\d billing 1$", ncd(*job, "--model", "m").out)


def test_short_words_are_marked_only_in_pairs():
    text = "so it is a Refund of my card 考研英语"
    marked = [text[a:b] for a, b in shared_spans(text, "refund it to my card, a 英语")]
    assert marked == ["Refund", "my card", "英语"]


def test_a_small_matrix_shows_its_numbers_and_short_names(ncd, write):
    paths = [write(f"essays/{name}.txt", text) for name, text in zip("abc", MANY, strict=False)]
    expected = [f"{float(x):.2f}" for x in ncd("matrix", *paths).rows[1][1:]]
    assert ncd("matrix", *paths, "-f", "table").out.splitlines()[2].split() == ["1", "a", *expected]
    assert {"a", *expected} < set(words_of_plot(ncd, "matrix", *paths))


@pytest.mark.parametrize("command", ["matrix", "cluster"])
def test_a_large_plot_names_its_clusters_and_its_measure(ncd, write, command):
    words = words_of_plot(ncd, command, write("t.txt", lines(MANY)))
    sizes = [int(x[1]) for word in words if (x := re.match(r"\[\d+\] (\d+) items?: \w", word))]
    assert sum(sizes) == len(MANY) and any(word.startswith("ncd by ") for word in words)


def test_a_large_table_has_the_mean_distances_of_clusters(ncd, write):
    matrix = ncdcli.labelled_matrix(MANY)
    clusters = ncdcli.find_clusters(matrix)
    first, second = (np.equal(clusters.clusters, number) for number in (1, 2))
    inside = matrix.values[first][:, first][np.triu_indices(first.sum(), 1)].mean()
    expected = [inside, matrix.values[first][:, second].mean()]
    assert Overview(matrix, 40).mean_distances(2)[0] == pytest.approx(expected)
    assert f"{inside:.2f}" in ncd("matrix", write("t.txt", lines(MANY)), "-f", "table").out


def test_only_identical_items_have_the_colour_of_zero():
    matrix = ncdcli.labelled_matrix(MANY[:20])
    scale = _colour_scale("ncd", 0, matrix.values)
    assert scale(0) == 0 and scale(matrix.values[matrix.values > 0].min()) > 0.3


def test_a_pruned_tree_keeps_the_paths_between_its_leaves():
    def path_length(tree, a, b):
        return tree.pruned([a, b]).lengths.sum()

    points = np.random.default_rng(0).random(30)
    distances = abs(points[:, None] - points)
    tree, leaves = trees.build(distances, "nj"), [17, 3, 9, 28, 4]
    pruned = tree.pruned(leaves)
    for at in range(1, 5):
        assert path_length(pruned, 0, at) == pytest.approx(distances[leaves[0], leaves[at]])


def test_nearest_plots_every_item_once(ncd, write):
    job = "nearest", write("t.txt", lines(MANY)), "-k", 3
    assert "ncd by phrase, 300 items" in words_of_plot(ncd, *job)
    nearest = ncdcli.nearest(MANY, k=3).nearest_distances
    assert nearest.tolist() == ncdcli.nearest(MANY).distances.tolist()


def test_many_classes_give_the_most_confused_pairs(ncd, write):
    job = "evaluate", "--train", write("t.tsv", tsv(*corpus(450, classes=45, signal=0.15)))
    pairs = ncd(*job, "--confused")
    counts = list(map(int, pairs.column(2)))
    assert counts == sorted(counts, reverse=True) and sum(counts) == len(ncd(*job, "--errors").rows)
    true, predicted, *_ = pairs.rows[0]
    assert re.search(rf"(?m)^{true} +{predicted} ", ncd(*job, "-f", "table").out)
    assert f"{true} → {predicted}" in words_of_plot(ncd, *job)


def test_the_bars_of_ablate_are_sorted_with_baselines_last(ncd):
    job = "ablate", "--train", TRAIN
    scores = {row[0]: float(row[1]) for row in ncd(*job).rows[1:]}
    names = [word for word in words_of_plot(ncd, *job) if word.split()[0] in scores]
    assert [name.endswith("(baseline)") for name in names[-4:]] == [False, True, True, True]
    assert sorted(names[:-3], key=lambda name: -scores[name]) == names[:-3]


@pytest.mark.parametrize(
    ("data", "piece_bytes", "expected"),
    [
        ("well, — “yes” a ！".encode(), None, ["well", "yes"]),
        (b"x" * 40, None, ["x" * 24 + "…", "…" + "x" * 16]),
        (bytes(64) + b"GetProcAddress\0" + random.Random(0).randbytes(32), 8, ["GetProcAddress"]),
        (bytes(64) + bytes(range(1, 9)), 8, ["01 02 03 04 05 06 07 08"]),
        (b"acgtacggtt ", 5, ["acgta", "cggtt"]),
    ],
)
def test_evidence_is_readable(data, piece_bytes, expected):
    assert quote_bytes(data, np.ones(len(data)), piece_bytes) == expected


def test_identical_items_leave_one_fork_of_a_tree(ncd):
    drawn = ncd("cluster", "-f", "tree", input="the same line\n" * 60).out.splitlines()
    assert [line[:2] for line in drawn] == ["┬─", *["├─"] * 58, "└─"]


def test_a_picture_warns_of_letters_that_its_font_lacks(ncd):
    assert "use .svg" in ncd.run("cluster", "--plot", "p.png", input="北京\n上海\n").err
