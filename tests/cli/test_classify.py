"""`ncd classify` with its default method."""

import json
import os
import random

import numpy as np
import pytest
from support import ANSWERS, QUERIES, TEST, TRAIN, corpus, gzip_ncd, lines, tsv

import ncdcli

CLASSIFY = ("classify", "--train", TRAIN)


def test_the_main_job(ncd):
    result = ncd(*CLASSIFY, input=QUERIES.read_bytes())
    assert result.column(0) == ANSWERS
    assert result.column(2) == ["1", "2", "3", "4"]
    assert all(0.5 < float(confidence) <= 1 for confidence in result.column(1))


def test_an_answer_depends_on_nothing_but_the_query(ncd):
    expected = ncd(*CLASSIFY, QUERIES).rows
    assert ncd(*CLASSIFY, TEST).rows[:4] == expected
    assert ncd(*CLASSIFY, input=TEST.read_bytes()).rows[:4] == expected
    last = QUERIES.read_text().splitlines()[-1]  # and without its newline
    assert ncd(*CLASSIFY, input=last).rows[0][:2] == expected[-1][:2]


def test_a_row_for_every_line(ncd):
    result = ncd(*CLASSIFY, input=b"refund my card\n\n \t\nbad \xff\xfe byte\n\xff\xfe\n")
    assert [bool(label) for label in result.column(0)] == [True, False, False, True, True]
    assert ncd(*CLASSIFY).out == ""


def test_each_line_is_answered_as_it_arrives(ncd):
    with ncd.start(*CLASSIFY) as process:
        for query, answer in zip(QUERIES.read_bytes().splitlines(True), ANSWERS, strict=True):
            process.stdin.write(query)
            process.stdin.flush()
            assert process.stdout.readline().startswith(answer.encode())
        process.stdin.close()
        assert process.wait(60) == 0


def test_gzip_is_the_papers_classifier(ncd, write):
    (texts, labels), (queries, _) = corpus(300), corpus(12, seed=1)
    options = ("--train", write("t.tsv", tsv(texts, labels)), "-c", "gzip", "-k", 1)
    result = ncd("classify", *options, "--columns", "label,distance", input=lines(queries))
    for query, row in zip(queries, result.rows, strict=True):
        distances = [gzip_ncd(query.encode(), text.encode()) for text in texts]
        assert row == [labels[np.argmin(distances)], f"{min(distances):.6f}"]


def test_a_shortlist_of_everything_is_the_exact_search():
    data, queries = corpus(80), corpus(20, seed=1)[0]
    exact = ncdcli.train(*data, compressor="gzip").predict(queries, explain=True)
    listed = ncdcli.train(*data, compressor="gzip", shortlist=80).predict(queries, explain=True)
    assert listed == exact


@pytest.mark.parametrize("compressor", ["phrase", "gzip", "zstd", "lz4", "bz2", "lzma", "ppmd"])
@pytest.mark.parametrize("vote", ["weighted", "majority"])
def test_an_exact_match_wins_a_vote_of_two(compressor, vote):
    texts = [" ".join(corpus(3, seed=1)[0]), " ".join(corpus(3, seed=2)[0])]
    classifier = ncdcli.train(texts, ["a first", "z last"], compressor=compressor, k=2, vote=vote)
    assert [p.label for p in classifier.predict(texts)] == ["a first", "z last"]


@pytest.mark.parametrize("compressor", ["phrase", "gzip"])
def test_ties_go_to_the_earlier_reference_and_k_may_exceed_the_rows(compressor):
    for labels in (["x", "y"], ["y", "x"]):
        classifier = ncdcli.train(["same text"] * 2, labels, compressor=compressor, k=99)
        assert classifier.predict(["same text"])[0].label == labels[0]


def test_with_one_neighbour_its_label_wins():
    classifier = ncdcli.train(*corpus(400, signal=0.1), k=1)
    predictions = classifier.predict(corpus(200, seed=1, signal=0.1)[0], explain=True)
    assert all(p.label == p.neighbours[0].label for p in predictions)


def test_a_class_of_one_competes_fairly():
    texts, labels = corpus(200)
    classifier = ncdcli.train([*texts, "zebra quokka wombat kiwi"], [*labels, "rare"])
    assert "rare" not in {p.label for p in classifier.predict(corpus(100, seed=1)[0])}
    assert classifier.predict(["a quokka and a wombat"])[0].label == "rare"


def test_a_marker_that_half_the_rows_hold_still_counts():
    texts, _ = corpus(1000, signal=0)
    rows = [f"{('INFO', 'ERROR')[i % 2]} {text}" for i, text in enumerate(texts)]
    labels = [row.split()[0].lower() for row in rows]
    assert (
        ncdcli.evaluate(ncdcli.train(rows[:800], labels[:800]), rows[800:], labels[800:]).accuracy
        > 0.97
    )


@pytest.mark.parametrize("options", [{}, {"vote": "majority"}, {"compressor": "gzip", "k": 1}])
def test_confidence_is_calibrated(options):
    classifier = ncdcli.train(*corpus(2000, signal=0.12), **options)
    texts, truth = corpus(1500, seed=1, signal=0.12)
    predictions = classifier.predict(texts)
    confidence = np.array([p.confidence for p in predictions])
    right = np.array([p.label for p in predictions]) == truth
    assert 0.3 < right.mean() < 0.95
    assert (
        np.abs(np.bincount((confidence * 10).astype(int), confidence - right)).sum() < 0.07 * 1500
    )


def test_gibberish_is_unknown(ncd):
    queries = "xq zzkw vvjj qqp\nрыба плывёт\nplease refund the charge on my card\n"
    labels = ncd(*CLASSIFY, "--unknown-below", 0.3, input=queries).column(0)
    assert labels == ["unknown", "unknown", "billing"]


def test_top_and_explain(ncd):
    query = "refund the charge on my card\n"
    head, row = ncd(*CLASSIFY, "--top", 2, "--header", input=query).rows
    assert head == ["label", "confidence", "label_2", "confidence_2", "id"]
    assert row[0] == "billing" != row[2] and float(row[1]) > float(row[3])
    answer = json.loads(ncd(*CLASSIFY, "--top", 9, "--explain", "-f", "json", input=query).out)
    assert sum(entry["confidence"] for entry in answer["top"]) == pytest.approx(1, abs=0.001)
    assert answer["neighbours"][0]["label"] == "billing"
    assert "refund" in answer["phrases"]
    assert answer["compressor"] == "phrase"


def test_text_stays_text(ncd):
    query = "a\\b\tc \x1b[31m é\n"
    assert ncd(*CLASSIFY, "--columns", "text", input=query).out == "a\\\\b\\tc \x1b[31m é\n"
    as_json = ncd(*CLASSIFY, "--columns", "text", "-f", "json", input=query).out
    assert json.loads(as_json)["text"] == query[:-1]


def test_a_folder_trains_on_whole_files(ncd, write):
    rng = random.Random(0)
    stems = {name: rng.randbytes(50_000) for name in ("one", "two words")}
    for name, stem in stems.items():
        for copy in range(2):
            write(f"train/{name}/{copy}", stem + rng.randbytes(5000))
        write(f"train/{name}/.DS_Store", stems["one"])
    query = write("q.bin", rng.randbytes(9000) + stems["two words"])
    assert ncd("classify", "--train", "train", query).rows[0][::2] == ["two words", "q.bin"]
    blind = ncd.run("classify", "--train", "train", "-c", "gzip", query, query)
    assert blind.status == 0 and blind.err.count("\n") == 1 and "-c zstd" in blind.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "t.tsv: No such file"),
        ("", "t.tsv: is empty"),
        ("\n\n", "t.tsv: is empty"),
        ("a\tsome words here\nno tab on this line\nb\tmore words\n", "t.tsv:2: no text"),
        ("no tab on this line\na\tsome words here\nb\tmore words\n", "t.tsv:1: no text"),
        ("a\tsome words here\n\tno label\nb\tmore words\n", "t.tsv:2: no label"),
        ("a\tsome words here\nb\t \nb\tmore words\n", "t.tsv:2: no text"),
        ("just some text\nand some more\n", "t.tsv:1: no text"),
        ("a\tsome words here\na\tmore words\n", "t.tsv: has only one class"),
    ],
)
def test_bad_training_data(ncd, write, content, message):
    if content is not None:
        write("t.tsv", content)
    assert message in ncd.fails("classify", "--train", "t.tsv", input="x\n")


@pytest.mark.parametrize(
    "options",
    [
        "-c nope",
        "-c gzip:0",
        "-c phrase:1",
        "-k 0",
        "--shortlist 5",
        "--combiner space",
        "--columns label,,id",
    ],
)
def test_usage_errors(ncd, options):
    ncd.fails(*CLASSIFY, *options.split(), status=2)


def test_a_missing_query_file(ncd):
    assert "gone.txt" in ncd.fails(*CLASSIFY, "gone.txt")


def test_a_damaged_or_unwritable_cache_does_not_stop_a_run(ncd, tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    expected = ncd(*CLASSIFY, QUERIES, env=env).out
    entries = sorted((tmp_path / "cache").rglob("*.o"))
    assert len(entries) > 8
    entries[0].write_bytes(b"")
    entries[3].write_bytes(b"garbage")
    entries[5].unlink()
    entries[5].mkdir()  # not even root can write here
    assert ncd(*CLASSIFY, QUERIES, env=env).out == expected


def test_compressors_are_listed(ncd):
    names = ncd("compressors").column(0)
    assert names[:8] == ["phrase", "fuzzy", "topics", "copies", "kmers", "code", "template", "gzip"]


def test_files_are_judged_and_blank_lines_are_not_however_it_was_trained(ncd, write):
    assert ncd(*CLASSIFY, "-i", "files", write("q", "refund my card\n")).column(0) == ["billing"]
    write("train/a/1", "hello there")
    write("train/b/1", "")
    assert ncd("classify", "--train", "train", input="hello\n\n").column(0) == ["a", ""]
