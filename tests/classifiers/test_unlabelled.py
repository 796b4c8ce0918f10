"""Learning from texts that have no labels."""

import pytest
from support import corpus, lines, tsv

import ncdcli

FEW = corpus(8, signal=0.25)
POOL = corpus(600, seed=1, signal=0.25)
TEST = corpus(200, seed=2, signal=0.25)


@pytest.fixture
def files(write):
    return write("few.tsv", tsv(*FEW)), write("pool.txt", lines(POOL[0]))


@pytest.mark.kernels
@pytest.mark.parametrize("method", ["knn", "mix", "ppm"])
def test_it_helps_a_few_labels(method):
    alone, with_unlabelled = (
        ncdcli.evaluate(ncdcli.train(*FEW, method=method, unlabelled=pool), *TEST).accuracy
        for pool in (None, POOL[0])
    )
    assert with_unlabelled > alone + 0.15


def test_it_does_not_spoil_many_labels():
    many = corpus(400, seed=3, signal=0.12)
    off_topic = corpus(600, seed=4, signal=0)[0]
    alone, with_unlabelled = (
        ncdcli.evaluate(ncdcli.train(*many, unlabelled=pool), *TEST).accuracy
        for pool in (None, off_topic)
    )
    assert with_unlabelled > alone - 0.02


def test_a_saved_model_keeps_it_and_no_answer_depends_on_another(ncd, files):
    few, pool = files
    queries = [*TEST[0][:20], *POOL[0][:20]]
    expected = ncd("classify", "--train", few, "--unlabelled", pool, input=lines(queries))
    ncd("train", "--train", few, "--unlabelled", pool, "-o", "m")
    assert ncd("classify", "--model", "m", input=lines(queries)).out == expected.out
    classifier = ncdcli.load(ncd.folder / "m")
    singly = [classifier.predict([query])[0] for query in queries]
    assert singly == classifier.predict(queries)
    assert [answer.label for answer in singly] == expected.column(0)


def test_labels_in_the_unlabelled_file_are_never_seen(ncd, write, files):
    few, pool = files
    job = "classify", "--train", few, write("q.txt", lines(TEST[0])), "--unlabelled"
    assert ncd(*job, write("pool.tsv", tsv(*POOL))).out == ncd(*job, pool).out


def test_evaluate_uses_it_with_shots(ncd, write):
    train = write("t.tsv", tsv(*POOL))
    job = "evaluate", "--train", train, "--shots", 2, "--trials", 2
    alone, with_unlabelled = (
        float(ncd(*job, *more).rows[0][1]) for more in ([], ["--unlabelled", train])
    )
    assert with_unlabelled > alone + 0.1


@pytest.mark.kernels
@pytest.mark.parametrize("pool", [[], [""], ["x"], FEW[0], ["漢字"] * 5, [*FEW[0], "a", "b"]])
def test_a_pool_with_nothing_to_teach_is_harmless(pool):
    answers = ncdcli.train(*FEW, unlabelled=pool).predict(FEW[0])
    assert [answer.label for answer in answers] == FEW[1]
    assert all(0 <= answer.confidence <= 1 for answer in answers)
