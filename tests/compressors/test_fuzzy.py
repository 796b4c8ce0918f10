"""`fuzzy`, and the joins that it is for."""

import random
import re

import numpy as np
import pytest
from support import corpus, lines

import ncdcli
from ncdcli.compressors.phrase.fuzzy import respelt

CATALOGUE = [
    "Brisa Two Slice Toaster In Brushed Steel With Bagel Setting And Crumb Tray - TS220S",
    "Brisa Toaster Cover - TC10",
    "Brisa Toaster Rack - TR31",
    "Corvo Glass Kettle - GK900",
]


def slowly_respelt(text):
    folded = f" {' '.join(text.lower().split())} " if text.strip() else " "
    bare = re.sub(" +", " ", re.sub(r"[!\"'(),\-./:;?\[\\\]_`{|}–]", "", folded))
    bare = bare if bare.strip() else folded
    numbered = "".join(f"{word} " for word in bare.split() if re.search(r"\d", word))
    again = re.sub(rb"\d", lambda x: bytes([0xC0 + int(x[0])]), numbered.encode().upper())
    return bare.encode() + again + b" " * (len(folded.encode()) - len(bare.encode()) + 8)


@pytest.mark.kernels
def test_respelling_is_as_described():
    rng = random.Random(0)
    texts = ["".join(rng.choices("aB7 -/.+–ж0", k=rng.randrange(12))) for _ in range(2000)]
    assert respelt([text.encode() for text in texts]) == list(map(slowly_respelt, texts))


def test_a_model_number_decides_however_it_is_punctuated(ncd, write):
    catalogue = write("catalogue", lines(CATALOGUE))
    ncd("index", catalogue, "-o", "index")
    answers = [
        ncd("nearest", "--against", against, input="Brisa TS-220/S Toaster\n").rows
        for against in (catalogue, "index")
    ]
    assert answers[0][0][1] == "1" and answers[0] == answers[1]
    assert ncdcli.nearest(["Brisa TS-220/S Toaster"], CATALOGUE).references == [0]


@pytest.mark.parametrize("pair", [("1.5", "15"), ("C++", "C"), (":-)", ";-("), ("-5", "5")])
def test_an_equal_record_beats_one_with_other_marks(pair):
    edges = ncdcli.nearest(pair[1:], pair, k=2)
    assert edges.references.tolist() == [1, 0] and edges.distances[0] == 0 < edges.distances[1]


@pytest.mark.kernels
def test_the_search_is_exact():
    references, queries = corpus(2500, length=4)[0], corpus(200, seed=1, length=4)[0]
    distances = ncdcli.matrix(queries, references, compressor="fuzzy")
    found = ncdcli.nearest(queries, references, k=3).distances.reshape(-1, 3)
    np.testing.assert_allclose(found, np.sort(distances)[:, :3], atol=1e-9)


@pytest.mark.parametrize(("nbytes", "name"), [(4096, "fuzzy"), (4097, "phrase")])
def test_only_short_records_are_joined_so(nbytes, name):
    references = [text[:nbytes] for text in corpus(3, length=900)[0]]
    assert ncdcli.stream_nearest(["a query"], references).compressor == name
    assert ncdcli.stream_nearest(references).compressor == "phrase"
