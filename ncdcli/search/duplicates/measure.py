"""The distance of two records, as `uniq` measures it.

A text's phrases are its byte n-grams. Each costs the rarity of the word it starts in or the word it
ends in, whichever is rarer. Any other record is a sample of phrases, which all cost the same.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import ALL_HASHES, add_to_set, hash_of_span
from ncdcli.compressors.phrase.measures import copy_ngram
from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, load8, u64
from ncdcli.distances.metrics import formula
from ncdcli.search.duplicates.counts import WordCounts, rarity
from ncdcli.search.duplicates.words import Words

_formula = helper(formula)
ngram_for = helper(copy_ngram)


class Phrases(NamedTuple):
    """Buffers for the phrases of one record."""

    hashes: Array  # uint64
    costs: Array  # float32

    @classmethod
    def room_for(cls, nbytes: int) -> "Phrases":
        return cls(np.empty(nbytes + 1, np.uint64), np.empty(nbytes + 1, np.float32))


@kernel
def phrases_of_text(
    text: Array, size: int, words: Words, count: int, counts: WordCounts, n: int, out: Phrases
) -> int:
    """Fill `out`; return its length. text: `size` uint8, then PADDING; it has `count` `words`."""
    start, cost = 0, 1.0
    for word in range(count):
        cost = rarity(counts, words.hashes[word])
        for at in range(start, words.places[word + 1]):
            out.costs[at] = cost
        start = words.places[word + 1]
    for at in range(start, size):
        out.costs[at] = cost
    phrases = max(size - n + 1, 0)
    for at in range(phrases):
        out.hashes[at] = hash_of_span(text, at, n, i64(0))
        out.costs[at] = max(out.costs[at], out.costs[at + n - 1])
    # One more phrase stands for the whole text, so that only equal texts are at distance 0.
    out.hashes[phrases], out.costs[phrases] = hash_of_span(text, i64(0), size, i64(1)), cost
    return phrases + 1


@kernel
def phrases_of_sample(sample: Array, size: int, level: int, out: Phrases) -> int:
    """Fill `out` with the hashes in `sample` (bytes) that `level` keeps. Returns their number."""
    count = 0
    for at in range(0, size, 8):
        out.hashes[count], out.costs[count] = load8(sample, at), 1
        count += out.hashes[count] <= ALL_HASHES >> u64(level)
    return count


@helper
def slots_for(count: int) -> int:
    """The number of slots that a hash table needs for `count` keys."""
    slots = 64
    while slots < 2 * count:
        slots *= 2
    return slots


@kernel
def _held_by(holder: Array, own: Phrases, count: int, room: Array) -> tuple[float, float]:
    """The total cost of the `own` phrases, and the cost of those that are also in `holder`."""
    seen = room[: slots_for(len(holder))]
    mask = u64(len(seen) - 1)
    for slot in range(len(seen)):
        seen[slot] = 0
    for code in holder:
        add_to_set(seen, mask, code)
    size = shared = 0.0
    for at in range(count):
        slot = (own.hashes[at] >> u64(8)) & mask
        while seen[slot] != 0 and seen[slot] != own.hashes[at]:
            slot = (slot + u64(1)) & mask
        size += own.costs[at]
        shared += own.costs[at] * (seen[slot] != 0)
    return size, shared


@kernel
def distance(metric: int, a: Phrases, a_count: int, b: Phrases, b_count: int, room: Array) -> float:
    """room: uint64 scratch, with over four entries for each phrase of the larger record"""
    a_size, a_shared = _held_by(b.hashes[:b_count], a, a_count, room)
    b_size, b_shared = _held_by(a.hashes[:a_count], b, b_count, room)
    smaller, larger = max(min(a_size, b_size), 1.0), max(a_size, b_size, 1.0)
    return _formula(metric, smaller, larger, min(a_shared, b_shared))
