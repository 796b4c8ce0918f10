"""The phrase compressor against sets of substrings."""

import math
import random
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from support import INLINE, corpus, edited

from ncdcli.classifiers.knn import phrase as knn
from ncdcli.classifiers.training import Training
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.compressors.phrase.vocabulary import Vocabulary
from ncdcli.core.kinds import Kind, kind_of
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.core.stored import Stored
from ncdcli.parallel.workers import Workers
from ncdcli.search.neighbours import ExactSearch

pytestmark = pytest.mark.kernels

SCHEMES = [Scheme([3, 5], words=3), Scheme([], stem=5, words=2), Scheme([9], folded=False)]


def phrases(item, scheme):
    text = b" " + b"".join(word + b" " for word in item.lower().split()) if scheme.folded else item
    found = {("whole", text)}
    found |= {("any", text[i : i + n]) for n in scheme.ngrams for i in range(len(text) - n + 1)}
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

    references = PhraseReferences.by_rarity(Index.build(items, scheme, INLINE))
    queries = references.encode(asked)
    assert queries.sizes.tolist() == [cost(sets[x]) for x in asked]
    shared = references.shared(queries, 0, len(asked))
    assert shared.tolist() == [[cost(sets[x] & sets[y]) for y in items] for x in asked]


def test_label_costs_and_the_vote_follow_their_formulas():
    items, names = sample()
    scheme, labels = SCHEMES[0], np.array([int(name[1]) for name in names], np.int32)
    training = Training(Records(items=items), labels, 4, Settings(k=6), Workers(1))
    model = knn.build_each(training, [labels])[0]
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
    own, evidence = phrases(query, scheme), model.evidence([query])
    rows, distances = (part[0] for part in evidence.neighbours)
    size = {row: max(sum(map(cost, own)), sum(map(cost, sets[row]))) for row in rows}
    assert distances == pytest.approx([1 - sum(map(cost, own & sets[r])) / size[r] for r in rows])
    credit = np.zeros(4)
    for phrase in own:
        weights = (1 - distances) ** 2 * [phrase in sets[row] for row in rows]
        shares = cost(phrase) * weights / (weights.sum() or 1) / model.references.sizes[rows]
        credit += np.bincount(labels[rows], shares, 4)
    assert evidence.terms[1, 0] == pytest.approx(credit / credit.sum())
    saved = sum(root(p) * np.log1p(tally(p) / (4 * (0.1 + 4.5 * scarcity) * mass)) for p in own)
    assert evidence.terms[3, 0] == pytest.approx(saved / 3 / math.sqrt(len(own)), rel=1e-4)


def test_sampling_estimates_the_same_distances():
    rng = random.Random(0)
    base = rng.randbytes(60_000)
    items = [base, edited(base, 1500), base[:30_000] + rng.randbytes(30_000), base[:9000], b"abc"]

    def distances(cap, metric):
        references = PhraseReferences.by_rarity(
            Index.build(items, Scheme([8], folded=False, cap=cap), INLINE), metric
        )
        found = ExactSearch(references, metric).find([base], 5)
        return found.distances[0][np.argsort(found.rows[0])]

    assert distances(4096, "ncd") == pytest.approx(distances(1 << 16, "ncd"), abs=0.06)
    assert distances(4096, "containment") == pytest.approx([0, 0.18, 0.5, 0, 1], abs=0.06)
    assert distances(4096, "ncd")[0] == 0


def test_the_scheme_follows_the_data():
    def chosen(items):
        return Scheme.choose(items, kind_of(items))

    rng = random.Random(0)
    dna = [bytes(rng.choices(b"acgt", k=16_000)) for _ in range(5)]
    assert chosen(dna).ngrams[0] >= 12
    assert not chosen([rng.randbytes(999) for _ in range(5)]).folded
    assert chosen([text.encode() for text in corpus(2000, length=80)[0]]).stem
    assert chosen(["今天天气很好我们去公园散步吧".encode()] * 9).words


def phrases_of(scheme, text):
    return set(scheme.sketch([text]).phrases.values.tolist())


def test_one_more_row_changes_few_phrases():
    rows = [text.encode() for text in corpus(1800, length=80)[0]]  # from 360 to 930 KB
    text = b" ".join(rows[:10])
    sets = [phrases_of(Scheme.choose(rows[:n], Kind.TEXT), text) for n in range(700, 1800)]
    assert sets[0] == phrases_of(SCHEMES[0], text) and sets[-1] == phrases_of(SCHEMES[1], text)
    assert max(len(before ^ after) for before, after in pairwise(sets)) < 0.02 * len(sets[0])


@pytest.mark.parametrize(
    ("length", "rows", "share"),
    [
        (115, 9000, 1),
        (172, 9000, 0.5),
        (230, 9000, 0),
        (4000, 100, 1),
        (4000, 150, 0.5),
        (4000, 200, 0),
    ],
)
def test_ngrams_give_way_to_stems(length, rows, share):
    text = " ".join(corpus(100)[0]).encode()
    short, long = (phrases_of(scheme, text) for scheme in SCHEMES[:2])
    scheme = Scheme.choose([text[:length]] * rows, Kind.TEXT)
    found = phrases_of(Scheme.restore(Stored(scheme.store() | {"cap": 1 << 16})), text)
    assert short & long <= found <= short | long
    assert len(found - long) / len(short - long) == pytest.approx(share, abs=0.05)
    assert len(found - short) / len(long - short) == pytest.approx(1 - share, abs=0.08)


@pytest.mark.parametrize(("rows", "blend", "ngrams"), [(1000, 0, 3), (1500, 128, 3), (2000, 0, 0)])
def test_mix_keeps_ngrams_for_ten_times_as_much_text(rows, blend, ngrams):
    items = [b"word " * 800] * rows
    scheme = Scheme.choose(items, Kind.TEXT).richer(items)
    assert (scheme.blend, len(scheme.ngrams)) == (blend, ngrams)


def test_two_keys_with_one_check_shift_no_other_id():
    keys = np.array([7, 7, 8, 9], np.uint64)  # equal keys stand for a collision
    assert Vocabulary.of(keys).ids(keys).tolist() == [0, 0, 2, 3]


@pytest.mark.parametrize(("nbytes", "length"), [(1, 4), (64, 4), (256, 5), (4096, 8), (10**6, 8)])
def test_the_phrases_of_binary_data_grow_with_its_items(nbytes, length):
    assert Scheme.choose([bytes(nbytes)], Kind.BINARY).ngrams == [length]
