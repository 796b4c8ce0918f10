"""Skewed and wrong labels, leaks between groups, and choosing when to answer."""

import random

import pytest
from support import corpus, lines, tsv

import ncdcli

TRAINING, TEST = corpus(300, signal=0.15), corpus(200, seed=1, signal=0.15)


def test_balanced_finds_more_of_a_rare_class(tmp_path):
    def skewed(rows, seed):
        pairs = zip(*corpus(rows, seed, classes=2, signal=0.12), strict=True)
        return zip(*(x for at, x in enumerate(pairs) if at % 2 or at % 80 == 0), strict=True)

    plain, balanced = (ncdcli.train(*skewed(2400, 0), balanced=flag) for flag in (False, True))
    balanced.save(tmp_path / "m")
    before, after, saved = (
        ncdcli.evaluate(classifier, *skewed(6000, 1)).per_class[0]
        for classifier in (plain, balanced, ncdcli.load(tmp_path / "m"))
    )
    assert after == saved
    assert after["recall"] > before["recall"] and after["f1"] > before["f1"]


def test_errors_begin_with_the_flipped_labels(ncd, write):
    texts, labels = corpus(400)
    flipped = random.Random(0).sample(range(400), 20)
    for row in flipped:
        labels[row] = f"c{(row + 1) % 4}"
    errors = ncd("evaluate", "--train", write("t.tsv", tsv(texts, labels)), "--errors")
    assert len({int(line) - 1 for line in errors.column(0)[:20]}.intersection(flipped)) >= 18


def test_coverage_is_what_unknown_below_would_give(ncd, write):
    train, test = write("t.tsv", tsv(*TRAINING)), write("test.tsv", tsv(*TEST))
    view = ncd("evaluate", "--train", train, "--test", test, "--coverage", "--plot", "c.svg")
    [(_, coverage, accuracy, rows)] = [row for row in view.rows if float(row[0]) == 0.7]
    answers = ncd("classify", "--train", train, test, "--unknown-below", 0.7).column(0)
    right = [a == b for a, b in zip(answers, TEST[1], strict=True) if a != "unknown"]
    assert 0 < len(right) == int(rows) < 200
    expected = len(right) / 200, sum(right) / len(right)
    assert (float(coverage), float(accuracy)) == pytest.approx(expected, abs=1e-4)
    assert "<svg" in (ncd.folder / "c.svg").read_text()


def test_a_saved_model_scores_as_its_training_does(ncd, write):
    train, test = write("t.tsv", tsv(*TRAINING)), write("test.tsv", tsv(*TEST))
    ncd("train", "--train", train, "-o", "m")
    saved = ncd("evaluate", "--model", "m", "--test", test).rows
    assert saved == ncd("evaluate", "--train", train, "--test", test).rows[: len(saved)]
    assert "--test" in ncd.fails("evaluate", "--model", "m", status=2)


def test_a_group_stays_in_one_fold(ncd, write):
    """Each author has one text and a random label, which only a leak could predict."""
    texts, labels = corpus(60, signal=0)
    rows = [(author, labels[author], f"{texts[author]} {n}") for author in range(60) for n in "abc"]
    table = lines(["author,label,text", *(",".join(map(str, row)) for row in rows)])
    job = "evaluate", "--train", write("t.csv", table)
    leaky, grouped = (float(ncd(*job, *more).rows[0][1]) for more in ([], ["--group", "author"]))
    assert leaky > 0.9 and grouped < 0.45
    assert "names the labels" in ncd.fails(*job, "--group", "label", status=2)
    authors, labels, texts = zip(*rows, strict=True)
    result = ncdcli.cross_validate(texts, labels, group=authors)
    assert result.accuracy == pytest.approx(grouped, abs=1e-4)


def test_the_margin_is_the_gap_between_the_top_two():
    for answer in ncdcli.train(*TRAINING).predict(TEST[0], top=2):
        assert answer.margin == pytest.approx(answer.top[0][1] - answer.top[1][1])
