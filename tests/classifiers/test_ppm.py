"""PPM against its recursive definition."""

import math
from collections import Counter

import numpy as np
import pytest
from support import corpus

from ncdcli.classifiers.ppm import model as ppm

pytestmark = pytest.mark.kernels


def ppm_nats(training, query, order):
    def grams(text):
        padded = b"\x0b" * order + b" " + text + b" \n"
        return [padded[i : i + order + 1] for i in range(len(padded) - order)]

    counts = {order + 1: Counter(gram for text in training for gram in grams(text))}
    for length in range(order, 0, -1):
        counts[length] = Counter(gram[1:] for gram in counts[length + 1])

    def chance(gram):
        if not gram:
            return 1 / 256
        seen = [n for other, n in counts[len(gram)].items() if other[:-1] == gram[:-1]]
        if not seen:
            return chance(gram[1:])
        own = max(counts[len(gram)][gram] - 0.85, 0)
        return (own + 0.85 * len(seen) * chance(gram[1:])) / sum(seen)

    return -sum(math.log(chance(gram)) for gram in grams(query))


@pytest.mark.parametrize("order", [0, 1, 4, 6])
def test_ppm_code_lengths(order):
    texts = [text.encode() for text in corpus(21, length=4)[0]]
    classes = [texts[at::7] for at in range(7)]
    weights = [ppm.estimate_class(order, "text", some) for some in classes]
    model = ppm.Ppm.merge(order, "text", weights, np.zeros((2, 7)))
    queries = [texts[0], b"x", *(text.encode() for text in corpus(3, seed=1, length=4)[0])]
    expected = [[ppm_nats(some, query, order) for some in classes] for query in queries]
    assert model.code_lengths(queries)[0] == pytest.approx(np.array(expected), rel=1e-5)
