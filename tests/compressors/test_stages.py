"""Each stage's size is that of a real code: one written here, and decoded again."""

import heapq
import math
import random
import re
from collections import Counter
from fractions import Fraction

import pytest
from support import INLINE, corpus

from ncdcli import UsageError, compressors
from ncdcli.compressors.combiners import Combiner

pytestmark = pytest.mark.kernels

RNG = random.Random(0)
SAMPLES = [
    *(b"", b"a", b"banana", b"\0" * 600, b"ab" * 150 + b"\0\0", b"aaaab" * 9, RNG.randbytes(200)),
    *(text.encode() for text in corpus(3, length=40)[0]),
    bytes(RNG.choices(b"\0\1", k=150)),
]
PIPELINES = [
    *("lz77", "huffman", "arithmetic", "rle", "bwt-mtf", "mtf", "bwt+rle", "lz77+huffman"),
    *("lz77+arithmetic", "bwt+mtf+rle+huffman", "bwt+mtf+arithmetic"),
]
LENGTH_BASES = [
    *range(3, 11),
    *(3 + (base << bits) for bits in range(1, 6) for base in range(4, 8)),
    258,
]
DISTANCE_BASES = [1, 2, 3, 4, *(base << bits | 1 for bits in range(1, 14) for base in (2, 3))]


def bwt(data):
    order = sorted(range(len(data)), key=lambda at: data[at:])
    out = bytes(data[at - 1] for at in order)
    if data:  # undo it, from the row at which the text starts
        start = order.index(0)
        last = [out[start], *out[:start], -1, *out[start + 1 :]]
        links, row, text = sorted(range(len(last)), key=last.__getitem__), start + 1, []
        for _ in data:
            row = links[row]
            text.append(last[row])
        assert bytes(text) == data
    return out


def mtf(data):
    recent, again, ranks = list(range(256)), list(range(256)), []
    for byte in data:
        ranks.append(recent.index(byte))
        recent.insert(0, recent.pop(ranks[-1]))
        again.insert(0, again.pop(ranks[-1]))
        assert again[0] == byte
    return bytes(ranks)


def rle(data):
    out = re.sub(rb"(?s)(.)\1{3,258}", lambda m: m[1] * 4 + bytes([len(m[0]) - 4]), data)
    assert re.sub(rb"(?s)(.)\1{3}(.)", lambda m: m[1] * (4 + m[2][0]), out) == data
    return out


def lz77(data):
    def longest(at):
        for length in range(min(258, len(data) - at), 2, -1):
            source = data.rfind(data[at : at + length], 1, at + length - 1)
            if source > 0:
                return length, at - source
        return 0, 0

    tokens, at, decoded = [], 0, bytearray()
    while at < len(data):
        length, distance = longest(at)
        if length and length >= longest(at + 1)[0]:
            tokens.append((length, distance))
            for _ in range(length):
                decoded.append(decoded[-distance])
        else:
            tokens.append(data[at])
            decoded.append(data[at])
        at = len(decoded)
    assert decoded == data
    return tokens


def huffman_bits(symbols, alphabet):
    heap = [(count, [symbol]) for symbol, count in Counter(symbols).items()]
    codes = dict.fromkeys(symbols, "" if len(heap) > 1 else "0")
    heapq.heapify(heap)
    while len(heap) > 1:
        pair = heapq.heappop(heap), heapq.heappop(heap)
        for bit, (_, members) in zip("01", pair, strict=True):
            codes.update({member: bit + codes[member] for member in members})
        heapq.heappush(heap, (pair[0][0] + pair[1][0], pair[0][1] + pair[1][1]))
    assert not any(a != b and a.startswith(b) for a in codes.values() for b in codes.values())
    return 9 + 14 * max(len(codes), 2) + sum(len(codes[symbol]) for symbol in symbols)


def arithmetic_bits(symbols, alphabet):
    """The width of the final interval. Two more bits name a range of numbers inside it."""
    counts, width = [1] * alphabet, Fraction(1)
    for symbol in symbols:
        width *= Fraction(counts[symbol], sum(counts))
        counts[symbol] += 16
    return math.log2(width.denominator) - math.log2(width.numerator)


def token_bits(tokens, coder):
    symbols, distances, extra = [], [], 0
    for token in tokens:
        if isinstance(token, int):
            symbols.append(token)
            continue
        for value, bases, stream, first in zip(
            token, (LENGTH_BASES, DISTANCE_BASES), (symbols, distances), (257, 0), strict=True
        ):
            code = max(at for at, base in enumerate(bases) if base <= value)
            stream.append(first + code)
            extra += ([*bases, bases[-1] + 1][code + 1] - bases[code] - 1).bit_length()
    return coder(symbols, 286) + coder(distances, 30) + extra


def reference_size(name, data):
    stages = compressors.stages_of(name)
    coder = {"huffman": huffman_bits, "arithmetic": arithmetic_bits}.get(stages[-1])
    for stage in (bwt, mtf, rle, lz77):
        data = stage(data) if stage.__name__ in stages else data
    if "lz77" in stages:
        bits = (
            token_bits(data, coder) if coder else sum(9 if isinstance(t, int) else 24 for t in data)
        )
    elif coder:
        bits = coder(data, 256)
    else:
        bits = sum(2 * (rank + 1).bit_length() - 1 if stages[-1] == "mtf" else 8 for rank in data)
    return 2 + 2 * ("bwt" in stages) + math.ceil((bits + 2 * (coder is arithmetic_bits)) / 8)


@pytest.mark.parametrize("name", PIPELINES)
def test_sizes_are_those_of_real_codes(name):
    codec = compressors.create(name)
    assert [codec.size(data) for data in SAMPLES] == [
        reference_size(name, data) for data in SAMPLES
    ]


@pytest.mark.parametrize("name", PIPELINES)
def test_the_pair_kernels_equal_sizing_each_pair_alone(name):
    codec, items = (
        compressors.create(name),
        [*SAMPLES, RNG.randbytes(32_506), RNG.randbytes(40_000)],
    )
    references = codec.prepare(items, Combiner("concat"), "ncd", INLINE)
    shared = references.shared(references.as_queries(0, len(items)), 0, len(items))
    joint = references.sizes[:, None] + references.sizes - shared
    assert joint.tolist() == [[codec.size(x + y) for y in items] for x in items]


@pytest.mark.parametrize("name", ["bwt", "huffman+lz77", "lz77+rle", "rle+", "lz77:3", ""])
def test_impossible_pipelines_are_refused(name):
    with pytest.raises(UsageError):
        compressors.parse(name)
