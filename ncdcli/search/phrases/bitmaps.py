"""The postings of common phrases as bitmaps, which add to hundreds of references at a time.

**The layout.** A bitmap is W words of 16 bits, and reference r is bit r // W of word r % W. So any
one bit of consecutive words belongs to consecutive references, and every loop here is vectorised.

**The algorithm.** A query's phrases are taken in groups of 15, in order of cost. A group's bitmaps
are added up in fields of four bits, which count how many of its phrases each reference holds. That
count times the group's greatest cost is a close upper bound on the cost that they share.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, kernel, prefetch, u16, u64

_REFERENCES_PER_HOLDER = 48  # a bitmap beats postings for a phrase in one reference in this many
_MIN_REFERENCES = 2048  # with fewer, a bitmap is too short to vectorise
_GROUP = 15  # the most that four bits can count
_BITS = 16
_MAX_BOUND = 0xFFFF


class Bitmaps(NamedTuple):
    phrases: Array  # int64, sorted: the phrases that have a bitmap
    words: Array  # uint16 (phrases + 1, W); the last is empty
    min_holders: int  # a phrase in at least this many references has a bitmap

    @classmethod
    def none(cls) -> "Bitmaps":
        return cls(np.empty(0, np.int64), np.empty((1, 0), np.uint16), 2**62)

    @classmethod
    def of(cls, postings: Ragged, references: int) -> "Bitmaps":
        if references < _MIN_REFERENCES:
            return cls.none()
        min_holders = references // _REFERENCES_PER_HOLDER
        phrases = np.flatnonzero(postings.row_lengths() >= min_holders)
        words = np.zeros((len(phrases) + 1, width_for(references)), np.uint16)
        bitmaps = cls(phrases, words, min_holders)
        _set_bits(postings, bitmaps)
        return bitmaps


def width_for(references: int) -> int:
    """W, the words in a bitmap, rounded up to a whole number of the widest SIMD vectors."""
    return -(-references // (_BITS * 128)) * 128


class Tallies(NamedTuple):
    """Scratch arrays for `add_bounds`."""

    fields: Array  # uint16 (4, W): field f of row j counts for bit 4f + j
    bounds: Array  # uint16 (16, W), in the order of the references
    group: Array  # int64 (_GROUP): rows of the bitmaps

    @classmethod
    def like(cls, bitmaps: Bitmaps) -> "Tallies":
        width = bitmaps.words.shape[1]
        return cls(
            np.zeros((4, width), np.uint16),
            np.zeros((_BITS, width), np.uint16),
            np.empty(_GROUP, np.int64),
        )


@kernel
def _set_bits(postings: Ragged, bitmaps: Bitmaps) -> None:
    width = bitmaps.words.shape[1]
    for number, phrase in enumerate(bitmaps.phrases):
        words = bitmaps.words[number]
        bit = 0
        for row in postings.values[postings.offsets[phrase] : postings.offsets[phrase + 1]]:
            while row >= (bit + 1) * width:
                bit += 1
            words[u64(row - bit * width)] |= 1 << bit


@helper
def count_below(ordered: Array, value: int) -> int:
    """How many of the sorted values are below `value`, by a binary search without branches."""
    low = 0
    length = len(ordered)
    while length > 1:
        half = length >> 1
        low += half * (ordered[u64(low + half - 1)] < value)
        length -= half
    return low + (length > 0 and ordered[u64(low)] < value)


@helper
def _count_three(a: Array, b: Array, c: Array, fields: Array) -> None:
    """Add three bitmaps to `fields`. Summing them in two-bit fields first halves the work."""
    first, second, third, fourth = fields[0], fields[1], fields[2], fields[3]
    for at in range(len(a)):
        x, y, z = a[u64(at)], b[u64(at)], c[u64(at)]
        even = u16((x & 0x5555) + (y & 0x5555) + (z & 0x5555))
        odd = u16((x >> 1 & 0x5555) + (y >> 1 & 0x5555) + (z >> 1 & 0x5555))
        first[u64(at)] += even & 0x3333
        second[u64(at)] += odd & 0x3333
        third[u64(at)] += even >> 2 & 0x3333
        fourth[u64(at)] += odd >> 2 & 0x3333


@helper
def _add_counts(fields: Array, weight: int, bounds: Array) -> None:
    """Add the counts times `weight` to the bounds, and reset the counts to zero."""
    for row in range(4):
        counts = fields[row]
        first, second, third, fourth = (
            bounds[row],
            bounds[row + 4],
            bounds[row + 8],
            bounds[row + 12],
        )
        for at in range(len(counts)):
            four = counts[u64(at)]
            counts[u64(at)] = 0
            first[u64(at)] += (four & 15) * u16(weight)
            second[u64(at)] += (four >> 4 & 15) * u16(weight)
            third[u64(at)] += (four >> 8 & 15) * u16(weight)
            fourth[u64(at)] += (four >> 12) * u16(weight)


@helper
def add_bounds(
    phrases: Array, costs: Array, bitmaps: Bitmaps, tallies: Tallies, sums: Array
) -> None:
    """Add to each reference's sum an upper bound on the cost of the `phrases` that it holds.

    phrases: int32 ids that all have bitmaps, nearly in order of cost
    sums: int32 (references)
    """
    words = bitmaps.words
    fields, bounds, group = tallies
    max_cost = 1
    for phrase in phrases:
        max_cost = max(max_cost, costs[u64(phrase)])
    unit = max_cost // max(_MAX_BOUND // max(len(phrases), 1) - 1, 1) + 1  # so bounds fit uint16
    for start in range(0, len(phrases), _GROUP):
        some = phrases[start : start + _GROUP]
        cost = 0
        for at in range(_GROUP):
            group[at] = count_below(bitmaps.phrases, some[at]) if at < len(some) else len(words) - 1
            for line in range(4):
                prefetch(words, group[at] * words.shape[1] + 32 * line)
        for phrase in some:
            cost = max(cost, costs[u64(phrase)])
        for at in range(0, len(some), 3):
            _count_three(words[group[at]], words[group[at + 1]], words[group[at + 2]], fields)
        _add_counts(fields, cost // unit + 1, bounds)
    width = words.shape[1]
    for bit in range(_BITS if len(phrases) else 0):
        some_sums, some_bounds = sums[bit * width : (bit + 1) * width], bounds[bit]
        for at in range(len(some_sums)):
            some_sums[u64(at)] += some_bounds[u64(at)] * unit
            some_bounds[u64(at)] = 0
