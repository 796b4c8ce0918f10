"""Model files, and the built-in model of languages."""

import gzip
import os
import random

import pytest
from support import ANSWERS, QUERIES, TEST, TRAIN, corpus, lines, tsv

import ncdcli
from ncdcli.classifiers import METHODS


@pytest.mark.parametrize(
    "options", [*(f"-m {name}" for name in METHODS), "-c gzip --shortlist 9 -k 3"]
)
def test_a_saved_model_answers_as_training_does(ncd, options):
    for jobs in (1, 2):
        env = os.environ | {"PYTHONHASHSEED": str(jobs)}
        ncd("train", "--train", TRAIN, *options.split(), "-o", f"{jobs}.ncd", "-j", jobs, env=env)
    assert (ncd.folder / "1.ncd").read_bytes() == (ncd.folder / "2.ncd").read_bytes()
    asked = (TEST, "--top", 3, "--explain")
    expected = ncd("classify", "--train", TRAIN, *options.split(), *asked).out
    assert ncd("classify", "--model", "1.ncd", *asked).out == expected


@pytest.mark.parametrize(("classes", "is_stored"), [(2, True), (40, False)])
def test_a_saved_svm_answers_as_one_that_is_trained_on_loading(tmp_path, classes, is_stored):
    trained = ncdcli.train(*corpus(2500, classes=classes, signal=0.1))
    trained.save(tmp_path / "model")
    loaded = ncdcli.load(tmp_path / "model")
    assert (loaded.predictor.model.stored_margins is not None) == is_stored
    queries = corpus(200, seed=1, classes=classes, signal=0.1)[0]
    assert loaded.predict(queries, top=2) == trained.predict(queries, top=2)


def test_overwriting_a_model_in_use_changes_no_answer(ncd, write):
    texts, labels = corpus(6000, length=60)
    texts = [f"{text} {random.Random(text).randbytes(99).hex()}" for text in texts]
    ncd("train", "--train", write("t.tsv", tsv(texts, labels)), "-o", "live.ncd")
    live, queries = ncd.folder / "live.ncd", lines(corpus(50, seed=1)[0]).encode()
    assert live.stat().st_size > 8 << 20
    expected = ncd("classify", "--model", live, input=b"first\n" + queries).raw
    with ncd.start("classify", "--model", live) as process:
        process.stdin.write(b"first\n")
        process.stdin.flush()
        first = process.stdout.readline()
        live.write_bytes(b"another, and much shorter")
        assert first + process.communicate(queries)[0] == expected


def test_a_model_may_be_compressed_or_piped(ncd, write):
    model = ncd("train", "--train", TRAIN, "-o", "-").raw
    assert ncd("classify", "--model", "-", QUERIES, input=model).column(0) == ANSWERS
    packed = write("m.ncd.gz", gzip.compress(model))
    assert ncd("classify", "--model", packed, QUERIES).column(0) == ANSWERS


def test_a_model_is_never_taken_for_data(ncd):
    ncd("train", "--train", TRAIN, "-o", "m")
    for job in (
        ["nearest", QUERIES, "--against", "m"],
        ["nearest", QUERIES, TEST, "--against", "m"],
        ["classify", "--train", "m"],
    ):
        assert "m: is an ncd model" in ncd.fails(*job)


def test_a_model_named_as_a_built_in_one_is_a_clash(ncd):
    ncd("train", "--train", TRAIN, "-o", "languages")
    assert "./languages" in ncd.fails("classify", "--model", "languages", QUERIES, status=2)
    assert ncd("classify", "--model", "./languages", QUERIES).column(0) == ANSWERS


def test_any_damage_is_noticed(tmp_path):
    path, rng = tmp_path / "m", random.Random(0)
    ncdcli.train(ncdcli.read(TRAIN)).save(path)
    good = path.read_bytes()
    for at in [*range(40), *rng.sample(range(len(good)), 60)]:
        for bad in (
            good[:at],
            good[:at] + bytes([good[at] ^ 1 << rng.randrange(8)]) + good[at + 1 :],
        ):
            path.write_bytes(bad)
            with pytest.raises(ncdcli.DataError):
                ncdcli.load(path)


def test_each_kind_of_bad_model_has_its_message(ncd, write):
    ncd("train", "--train", TRAIN, "-o", "m")
    good = (ncd.folder / "m").read_bytes()
    for data, message in [
        (good[:-9], "cut short"),
        (good[:-9] + b"different", "damaged"),
        (good[:8] + b"\x63" + good[9:], "newer"),
        (TRAIN.read_bytes(), "not an ncd model"),
    ]:
        assert message in ncd.fails("classify", "--model", write("bad", data), QUERIES)
    ncd.fails("classify", "--model", "m", "-k", 3, status=2)


def test_a_failed_training_leaves_the_earlier_model(ncd, write):
    write("m", "earlier")
    ncd.fails("train", "--train", write("t.tsv", "a\tone class\n"), "-o", "m")
    assert (ncd.folder / "m").read_text() == "earlier"
    assert sorted(os.listdir(ncd.folder)) == ["m", "t.tsv"]
