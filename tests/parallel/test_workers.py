"""The number of workers changes no output."""

import pytest
from support import corpus, lines, tsv

import ncdcli
from ncdcli.classifiers import METHODS
from ncdcli.parallel import backends, workers


@pytest.mark.parametrize("options", [[], ["-c", "gzip"], ["-c", "lz4", "--shortlist", "30"]])
def test_output_is_the_same_for_any_number_of_workers(ncd, write, options):
    train = write("train.tsv", tsv(*corpus(600)))
    queries = lines(corpus(900, seed=1)[0])
    runs = [
        ncd("classify", "--train", train, "-j", jobs, "--top", 2, *options, input=queries).raw
        for jobs in (1, 2, 5)
    ]
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize(
    "options",
    [*({"method": name} for name in METHODS), {"compressor": "lz4", "shortlist": 3}],
    ids=str,
)
def test_each_method_answers_on_two_workers_as_on_one(monkeypatch, options):
    training, queries = corpus(400), corpus(300, seed=1)[0] * 40
    expected = ncdcli.train(*training, jobs=1, **options).predict(queries, top=2)
    classifier = ncdcli.train(*training, jobs=2, **options)
    submitted = []
    for backend in (backends.Threads, backends.Processes):

        def counting(self, tiles, submit=backend.submit):
            submitted.extend(tiles)
            return submit(self, tiles)

        monkeypatch.setattr(backend, "submit", counting)
    monkeypatch.setattr(workers, "_INLINE_SECONDS", 0)
    assert classifier.predict(queries, top=2) == expected
    assert len(submitted) >= 2
