"""The choice of the nearest, against a sort."""

import numpy as np
import pytest
from support import INLINE, corpus

from ncdcli import compressors
from ncdcli.compressors.combiners import Combiner
from ncdcli.core.settings import SIZE_METRICS
from ncdcli.search.neighbours import ExactSearch

pytestmark = pytest.mark.kernels

TEXTBOOK = {
    "ncd": lambda x, y, xy: (xy - min(x, y)) / max(x, y),
    "cdm": lambda x, y, xy: xy / (x + y),
    "clm": lambda x, y, xy: 1 - (x + y - xy) / xy,
    "cosine": lambda x, y, xy: 1 - (x + y - xy) / (x * y) ** 0.5,
    "containment": lambda x, y, xy: (xy - max(x, y)) / min(x, y),
}


@pytest.mark.parametrize("metric", SIZE_METRICS)
@pytest.mark.parametrize("k", [1, 7, 300])
def test_search_equals_a_stable_sort_of_the_textbook_formula(metric, k):
    items = [text.encode() for text in corpus(300, length=5)[0]]  # short, so with many ties
    codec = compressors.create("gzip")
    search = ExactSearch(codec.prepare(items, Combiner("space"), metric, INLINE), metric)
    found = search.find(items[:4], k)
    for x, rows, distances in zip(items, *found, strict=False):
        sizes = [map(codec.size, (x, y, x + b" " + y)) for y in items]
        expected = np.array([TEXTBOOK[metric](*three) for three in sizes])
        assert rows.tolist() == np.argsort(expected, kind="stable")[:k].tolist()
        assert distances == pytest.approx(expected[rows])
