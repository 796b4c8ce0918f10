"""The phrase compressor against sets of substrings."""

import math
import random
import re
from collections import Counter

import numpy as np
import pytest
from support import INLINE, corpus, edited

from ncdcli.classifiers.base import Training
from ncdcli.classifiers.phrase_knn import PhraseKnn
from ncdcli.compressors.phrase import Index
from ncdcli.compressors.phrases import Scheme
from ncdcli.engine.neighbours import ExactSearch
from ncdcli.engine.workers import Workers
from ncdcli.records.batch import Records
from ncdcli.settings import Settings

SCHEMES = [Scheme([3, 5], words=3), Scheme([], stem=5, words=2), Scheme([9], folded=False)]


def phrases(item, scheme):
    text = b" " + b"".join(word + b" " for word in item.lower().split()) if scheme.folded else item
    found = {("whole", text)}
    found |= {("any", text[i : i + n]) for n in scheme.lengths for i in range(len(text) - n + 1)}
    tokens = [m.span() for m in re.finditer(rb"[a-z0-9]+|\S", text)] if scheme.words else []
    for at, (start, end) in enumerate(tokens):
        found |= {("words", text[start:stop]) for _, stop in tokens[at : at + scheme.words]}
        if scheme.stem and start + scheme.stem <= len(text):
            found.add(("stem", text[start : start + scheme.stem]))
        if end - start > 24:
            found |= {("long", text[i : i + 12]) for i in range(start, end - 11)}
    return found


def sample():
    texts, labels = corpus(40)
    odd = ["", " ", "A, b!  A,\tB", "x" * 30 + "yz" * 9, texts[0].upper(), " ".join(texts) * 2]
    return [text.encode() for text in texts + odd], labels + labels[:6]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_sizes_are_the_costs_of_sets(scheme):
    items, _ = sample()
    asked = items + [text.encode() for text in corpus(5, seed=1)[0]]
    sets = {item: phrases(item, scheme) for item in asked}
    holders = Counter(phrase for item in items for phrase in sets[item])

    def cost(some):
        return sum(round(256 * math.log2(1 + len(items) / max(holders[p], 1))) for p in some)

    references = Index.build(items, INLINE, scheme).by_rarity()
    queries = references.encode(asked)
    assert queries.sizes.tolist() == [cost(sets[x]) for x in asked]
    shared = references.shared(queries, 0, len(asked))
    assert shared.tolist() == [[cost(sets[x] & sets[y]) for y in items] for x in asked]


def test_label_costs_and_the_vote_follow_their_formulas():
    items, names = sample()
    scheme, labels = SCHEMES[0], np.array([int(name[1]) for name in names], np.int32)
    training = Training(Records(items=items), labels, 4, Settings(k=6), Workers(1))
    model = PhraseKnn.price(Index.build(items, INLINE, scheme), training, labels)
    sets, priors = [phrases(item, scheme) for item in items], np.bincount(labels) / len(items)
    mass = np.bincount(labels, [len(s) for s in sets]) / sum(map(len, sets))

    scarcity = 4 / len(items)

    def tally(phrase):
        return np.bincount(labels[[phrase in s for s in sets]], minlength=4)

    def root(phrase):
        return math.sqrt(math.log2(1 + len(items) / max(tally(phrase).sum(), 1)))

    def cost(phrase):
        counts = tally(phrase)
        bits = [
            math.log2((counts[c] - 1 + 3 * priors[c]) / (counts.sum() + 2) / priors[c])
            for c in np.repeat(range(4), counts)
        ]
        information = max(np.mean(bits or [0]), 0)
        return round(
            256 * ((information + 0.02) * root(phrase) + scarcity / 10 * root(phrase) ** 4)
        )

    query = corpus(1, seed=5)[0][0].encode()
    own, poll = phrases(query, scheme), model.poll([query])
    rows, distances = (part[0] for part in poll.neighbours)
    size = {row: max(sum(map(cost, own)), sum(map(cost, sets[row]))) for row in rows}
    assert distances == pytest.approx([1 - sum(map(cost, own & sets[r])) / size[r] for r in rows])
    credit = np.zeros(4)
    for phrase in own:
        weights = (1 - distances) ** 2 * [phrase in sets[row] for row in rows]
        shares = cost(phrase) * weights / (weights.sum() or 1) / model.references.sizes[rows]
        credit += np.bincount(labels[rows], shares, 4)
    assert poll.terms[1, 0] == pytest.approx(credit / credit.sum())
    saved = sum(root(p) * np.log1p(tally(p) / (4 * (0.1 + 4.5 * scarcity) * mass)) for p in own)
    assert poll.terms[3, 0] == pytest.approx(saved / 3 / math.sqrt(len(own)), rel=1e-4)


def test_sampling_estimates_the_same_distances():
    rng = random.Random(0)
    base = rng.randbytes(60_000)
    items = [base, edited(base, 1500), base[:30_000] + rng.randbytes(30_000), base[:9000], b"abc"]

    def distances(cap, metric):
        references = Index.build(items, INLINE, Scheme([8], folded=False, cap=cap)).by_rarity(
            metric
        )
        found = ExactSearch(references, metric).find([base], 5)
        return found.distances[0][np.argsort(found.rows[0])]

    assert distances(4096, "ncd") == pytest.approx(distances(1 << 16, "ncd"), abs=0.06)
    assert distances(4096, "containment") == pytest.approx([0, 0.18, 0.5, 0, 1], abs=0.06)
    assert distances(4096, "ncd")[0] == 0


def test_the_scheme_follows_the_data():
    rng = random.Random(0)
    dna = [bytes(rng.choices(b"acgt", k=16_000)) for _ in range(5)]
    assert Scheme.choose(dna).lengths[0] >= 12
    assert not Scheme.choose([rng.randbytes(999) for _ in range(5)]).folded
    assert Scheme.choose([text.encode() for text in corpus(2000, length=80)[0]]).lengths == []
    assert Scheme.choose(["今天天气很好我们去公园散步吧".encode()] * 9).words
