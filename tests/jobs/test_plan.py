"""What `auto` stands for, and the measures that it chooses among."""

import json
import random

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from support import corpus, edited, lines, opposite, tsv, words

import ncdcli
from ncdcli.clustering import cuts, graph, methods, trees
from ncdcli.compressors import DEFLATE_WINDOW, INDEXED
from ncdcli.compressors.phrase.measures import copy_ngram
from ncdcli.core.kinds import Kind, is_binary, is_dna, kind_of
from ncdcli.distances.edits import is_repetitive


def genomes(count, length=900):
    rng = random.Random(0)
    base = rng.choices("ACGT", k=length)
    return [
        "".join(rng.choice("ACGT") if rng.random() < 0.01 * row else x for x in base)
        for row in range(count)
    ]


@pytest.mark.parametrize("name", INDEXED)
def test_every_command_takes_every_named_measure(ncd, write, name):
    texts, labels = corpus(24, signal=0.9)
    write("train.tsv", tsv(texts, labels))
    write("items", lines([*texts, texts[0]]))
    write("query", texts[3])
    assert name in ncd("compressors").column(0)
    assert ncd("distance", "query", "query", "-c", name).out == "0.000000\n"
    assert ncd("matrix", "items", "-c", name).rows[1][25] == "0.000000"
    assert ncd("nearest", "items", "-c", name).rows[0] == ["1", "25", "0.000000"]
    assert ncd("uniq", "items", "-c", name).out.count(texts[0]) == 1
    clusters = ncd("cluster", "items", "-c", name, "-k", 4).column(0)
    assert clusters[0] == clusters[24] and len(set(clusters)) == 4
    ncd("train", "--train", "train.tsv", "-c", name, "-o", "model")
    assert ncd("classify", "--model", "model", "query").column(0) == [labels[3]]
    ncd("index", "items", "-c", name, "-o", "index")
    assert ncd("nearest", "query", "--against", "index").rows == [["1", "4", "0.000000"]]


@pytest.mark.parametrize("name", sorted(set(INDEXED) - {"template"}))
def test_an_index_of_files_keeps_its_measure(ncd, write, name):
    texts, _ = corpus(6, length=300)
    files = [write(f"files/{row}.py", text) for row, text in enumerate(texts)]
    write("query.py", texts[0][:900] + texts[1][900:])
    ncd("index", *files[:3], "-c", name, "--bytes-per-phrase", 1, "-o", "index")
    ncd("index", *files[3:], "--add", "-o", "index")

    def distances(*against):
        [row] = ncd("matrix", "query.py", "-i", "files", "-f", "json", *against).out.splitlines()
        return list(json.loads(row)["distances"].values())

    direct = distances("--against", "files", "-c", name)
    assert distances("--against", "index") == pytest.approx(direct, abs=0.06)
    other = "topics" if name != "topics" else "code"
    refusal = ncd.fails("nearest", "query.py", "--against", "index", "-c", other, status=2)
    assert f"those of {name}" in refusal


def test_copies_has_the_scale_of_uniq():
    rng = random.Random(0)
    texts, _ = corpus(150, length=18)
    copies = [
        " ".join(words(rng, 1)[0] if rng.random() < row / 400 else x for x in text.split())
        for row, text in enumerate(texts)
    ]
    batches = ncdcli.stream_uniq([*texts, *copies], within=0.6)
    dropped = {row: x.distance for batch in batches for row, x in batch.duplicates.items()}
    nearest = ncdcli.nearest([*texts, *copies], compressor="copies").distances
    errors = [nearest[row] - distance for row, distance in dropped.items()]
    assert len(errors) > 100 and np.abs(errors).mean() < 0.07


@pytest.mark.parametrize(("nbytes", "length"), [(29, 3), (30, 4), (149, 7), (150, 8), (9999, 8)])
def test_the_phrases_of_copies_grow_with_the_text(nbytes, length):
    assert copy_ngram(nbytes) == length


def test_kmers_takes_short_strings_for_dna_on_either_strand():
    letters = "ACGGTCATTGCAAGCT"
    assert ncdcli.distance(letters, opposite(letters), compressor="kmers") == 0
    assert ncdcli.distance(letters, opposite(letters)) > 0.2


def test_sequences_get_kmers_in_every_job():
    items = genomes(5)
    assert ncdcli.compare(items[:2])[0].compressor == "kmers"
    assert ncdcli.labelled_matrix(items).compressor == "kmers"
    assert ncdcli.stream_nearest(items).compressor == "kmers"
    assert ncdcli.find_clusters(items).measure == "ncd by kmers"
    assert ncdcli.build_tree(items).measure == "mutation by kmers"
    assert (ncdcli.matrix(items, compressor="phrase") == ncdcli.matrix(items)).all()


@pytest.mark.parametrize(("excess", "name"), [(0, "deflate"), (1, "zstd")])
def test_a_pair_past_the_window_of_deflate_gets_zstd(excess, name):
    data = random.Random(0).randbytes(DEFLATE_WINDOW + excess)
    assert ncdcli.compare([data[:9000], data[9000:]])[0].compressor == name


@pytest.mark.parametrize(("controls", "expected"), [(2, False), (3, True)])
def test_an_item_is_binary_past_one_control_in_fifty_bytes(controls, expected):
    assert is_binary(b"\1" * controls + b"a" * (100 - controls)) is expected


@pytest.mark.parametrize(("binary", "kind"), [(2, Kind.TEXT), (3, Kind.BINARY)])
def test_a_collection_is_binary_past_one_such_item_in_ten(binary, kind):
    assert kind_of([b"\1\2\3"] * binary + [b"plain text"] * (20 - binary)) is kind


@pytest.mark.parametrize(("run", "kind"), [(28, Kind.TEXT), (31, Kind.SEQUENCE)])
def test_runs_of_over_thirty_letters_are_sequences(run, kind):
    assert kind_of([(b"q" * run + b" ") * 20]) is kind


@pytest.mark.parametrize(
    ("others", "expected"),
    [("X" * 10, True), ("X" * 11, False), ("R" * 50, True), ("R" * 51, False)],
)
def test_dna_may_have_a_few_other_letters(others, expected):
    assert is_dna(others.ljust(100, "A").encode()) is expected


@pytest.mark.parametrize(("between", "linkage"), [(0.94, "graph"), (0.95, "average")])
def test_groups_are_clear_from_a_silhouette_of_015(between, linkage):
    groups = np.arange(20) % 2
    values = np.where(groups[:, None] == groups, 0.8, between) * (1 - np.eye(20))
    assert cuts.silhouette(values, groups) == pytest.approx(0.153, abs=0.006)
    ids = list(map(str, range(20)))
    found = ncdcli.find_clusters(ncdcli.Matrix(values, ids, ids, True, "", "ncd"), 2)
    assert (found.linkage, found.clusters) == (linkage, list(groups + 1))


@pytest.mark.parametrize(("count", "linkage"), [(15, "average"), (16, "graph")])
def test_a_handful_of_items_are_linked(count, linkage):
    assert ncdcli.find_clusters(corpus(count)[0], 4).linkage == linkage


@pytest.mark.parametrize(
    ("within", "between", "count"),
    [(0.6, 0.603, 8), (0.6, 0.604, 2), (0.091, 0.18, 1), (0.089, 0.18, 2), (0.11, 0.2, 2)],
)
def test_a_tree_is_cut_where_a_cut_stands_out(within, between, count):
    groups = np.arange(8) % 2
    values = np.where(groups[:, None] == groups, within, between) * (1 - np.eye(8))
    assert cuts.natural_count(trees.linkage(values, "average"), values) == count


@pytest.mark.parametrize(("size", "expected"), [(99, True), (100, False)])
def test_a_repetitive_item_shrinks_tenfold(size, expected):
    assert is_repetitive(bytes(1000), size) is expected


@pytest.mark.parametrize(("count", "kept"), [(20, [0, 1]), (21, [0])])
def test_uniq_needs_the_same_words_in_a_text_of_twenty(count, kept):
    text = [word * 2 for word in words(random.Random(0), count)]
    longer = [*text[:10], "really", *text[10:]]
    assert ncdcli.uniq([" ".join(text), " ".join(longer)]) == kept


@pytest.mark.parametrize(("large", "is_divided"), [(80, False), (81, True)])
def test_a_graph_is_divided_if_one_piece_has_over_four_fifths(monkeypatch, large, is_divided):
    divided = []
    partition = graph.NeighbourGraph.partition
    monkeypatch.setattr(
        graph.NeighbourGraph, "partition", lambda *args: divided.append(1) or partition(*args)
    )
    places = np.r_[np.arange(large), 1000 + np.arange(100 - large)]
    values = (np.abs(places[:, None] - places) / 100).clip(max=1)
    ids = list(map(str, places))
    matrix = ncdcli.Matrix(values, ids, ids, True, "", "ncd")
    assert max(ncdcli.cluster(matrix, 2, linkage="graph")) == 2 and bool(divided) is is_divided


def test_topics_are_not_hidden_by_pairs_of_copies():
    """The pairs are clear groups, but not the ones that were asked for."""
    texts, labels = corpus(100, signal=0.4)
    found = ncdcli.find_clusters([*texts, *(f"{text} too" for text in texts)], 4)
    assert adjusted_rand_score(labels * 2, found.clusters) > 0.6


@pytest.mark.parametrize(("count", "has_tree"), [(40, True), (41, False)])
def test_only_a_sample_is_linked_past_the_limit(monkeypatch, count, has_tree):
    monkeypatch.setattr(methods, "MAX_LINKED", 40)
    monkeypatch.setattr(methods, "_SAMPLE_ITEMS", 15)
    bases = [random.Random(seed).randbytes(500) for seed in range(3)]
    found = ncdcli.find_clusters([edited(bases[row % 3], 3, row) for row in range(count)])
    assert found.clusters == [row % 3 + 1 for row in range(count)]
    assert found.linkage == ("average" if has_tree else "sampled")


def orders(count, mark=""):
    rng = random.Random(0)
    verbs = rng.choices(["cancel", "return", "change", "track"], k=count)
    return [f"{mark}I want to {verb} my order {rng.randint(1000, 9999)}" for verb in verbs], verbs


@pytest.mark.parametrize("k", [None, 4])
@pytest.mark.parametrize("count", [40, 400])
def test_requests_that_people_type_are_no_log(count, k):
    texts, verbs = orders(count)
    assert adjusted_rand_score(verbs, ncdcli.cluster(texts, k)) > 0.95  # numbers may coincide


@pytest.mark.parametrize("names", [["timestamp"], ["level"], ["timestamp", "level"]])
def test_rows_are_a_log_only_with_both_a_time_and_a_level(write, tmp_path, names):
    cells = ",".join("x" for _ in names)
    rows = [",".join([*names, "text"]), *(f"{cells},{text}" for text in orders(40)[0])]
    source = ncdcli.Source(tmp_path / write("rows.csv", lines(rows)))
    assert ncdcli.find_clusters(source).has_templates is (len(names) == 2)


def test_a_json_log_has_the_same_kinds_from_a_file_and_a_pipe(ncd, write):
    levels = ["info", "info", "error"] * 10
    events = ({"ts": n, "level": x, "message": f"got {n} rows"} for n, x in enumerate(levels))
    log = lines(map(json.dumps, events))
    path = write("log.jsonl", log)
    for arguments in ([path], [], [path, "-i", "jsonl"], [path, "-c", "template"]):
        assert ncd("cluster", *arguments, input=log).column(0) == ["1", "1", "2"] * 10
    assert ncd("cluster", path, "--text", "message").column(0) == ["1"] * 30


def test_a_level_inside_a_sentence_is_no_mark():
    assert not ncdcli.find_clusters(orders(40, "I get an ERROR when ")[0]).has_templates


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("count", [40, 400])
def test_links_are_no_log(count, k):
    rng = random.Random(0)
    forms = [
        "https://shop.example.com/product?item_id={}",
        "https://news.example.org/2026/05/{}.html",
        "http://wiki.example.net/page/{}",
    ]
    sites = rng.choices(forms, k=count)
    links = [site.format(rng.randint(10_000, 99_999)) for site in sites]
    assert adjusted_rand_score(sites, ncdcli.cluster(links, k)) == 1


@pytest.mark.parametrize(
    "mark", ["10:02:03 ", "INFO ", "[warn] ", "10.0.0.1 ", "pid=7 ", "[ 2.5] ", "error: "]
)
@pytest.mark.parametrize(("marked", "is_log"), [(7, False), (8, True)])
def test_a_log_has_a_mark_on_a_fifth_of_its_lines(mark, marked, is_log):
    texts = orders(marked, mark)[0] + orders(40 - marked)[0]
    assert ncdcli.find_clusters(texts).has_templates is is_log


@pytest.mark.parametrize(("own", "is_log"), [(13, True), (14, False)])
def test_a_log_has_at_most_seven_templates_for_ten_lines(own, is_log):
    rng = random.Random(0)
    texts = [" ".join(words(rng, 6)) for _ in range(own)]
    texts += [f"the disk has {number} free blocks" for number in range(20 - own)]
    assert ncdcli.find_clusters([f"10:02:03 {text}" for text in texts]).has_templates is is_log


def test_a_structured_log_may_have_constant_messages(ncd, write):
    statuses = [200, 200, 503, 201] * 5
    rows = [
        {"time": f"10:00:{second:02}", "level": "INFO", "message": "served", "status": status}
        for second, status in enumerate(statuses)
    ]
    log = write("log.jsonl", lines(map(json.dumps, rows)))
    assert [row[0] for row in ncd("cluster", log).rows] == ["1", "1", "2", "1"] * 5


@pytest.mark.parametrize(("nbytes", "has_texts"), [(4096, True), (4097, False)])
def test_an_index_keeps_records_of_up_to_4_kb(ncd, write, nbytes, has_texts):
    write("items", lines(text[:nbytes] for text in corpus(3, length=900)[0]))
    ncd("index", "items", "-o", "index")
    assert (ncd.run("nearest", "items", "--against", "index", "-c", "lz4").status == 0) is has_texts


def test_one_folder_has_no_neighbour(ncd, write):
    write("class/a/main.py", "x = 1\n")
    assert "write class/*" in ncd.fails("nearest", "-i", "folders", "class")
