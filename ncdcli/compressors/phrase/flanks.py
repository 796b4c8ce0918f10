"""The mutation rate between two genomes, from the letters beside the k-mers that they share.

A shared k-mer shows that both genomes have the place, so its two *flanks* can be compared letter by
letter. What one genome lacks, such as a plasmid or a gap in a draft, is never looked at.

**Clusters.** Real mutations lie close together, and where they are dense few k-mers survive. So
each flank is weighted by the changes in the opposite one. Of the ways to place m changes in a k-mer
and n letters beside it, C(n, m) in C(n + k, m) spare the k-mer, and the weight is the inverse of
that. If changes are spread evenly, the two flanks are independent, so the weights add no bias.

**Insertions and deletions.** Changes are counted in the inner letters of a flank. If the outer ones
mostly differ, the genomes have lost step there. The flank then counts as one change at no sites,
and gives no weight to the other. A k-mer that is shared by chance has two such flanks, so it counts
for nothing.

**The speed.** A flank is one word: the high bits of its letters' codes, and then the low bits. The
flanks of a k-mer's holders lie side by side, so they are compared in a loop that vectorises.
"""

import math
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.kmers import FLANK, NO_FLANK
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, kernel, population, prefetch, u64

_INNER = 24  # letters; the other 8 of a flank are the outer ones
_MAX_OUTER_CHANGES = 3  # unrelated letters have more 97% of the time
_MAX_INNER_CHANGES = 10  # unrelated letters have more all but once in 2,000 times
_LOST_STEP = 15  # stands in place of a number of changes
_MAX_WEIGHT = 60  # reached with a third of the letters changed; greater weights only add noise
_WEIGHT_UNITS = 16  # weights are whole numbers, so that sums do not depend on their order
_INNER_BITS = u64((1 << _INNER) - 1)
_OUTER_BITS = u64((1 << FLANK) - (1 << _INNER))
_AHEAD = 8  # k-mers, whose holders are fetched before they are needed
_LINES_AHEAD = 16  # of the cache, for each; the processor sees for itself that a longer run is read


class _Holders(NamedTuple):
    postings: Ragged
    flanks: Array  # uint64, two for each posting
    first_row: int = 0  # earlier references are passed over


class FlankComparison(NamedTuple):
    """For each query and reference."""

    shared: Array  # the number of sampled k-mers that both hold
    compared: Array  # about how many of those had flanks to compare
    rates: Array


def _scores(k: int) -> Array:
    """For each pair of flanks' changes: their weighted changes << 32 | their weights."""
    counts = range(_MAX_INNER_CHANGES + 1)
    weights, changes = np.zeros(_LOST_STEP + 1), np.ones(_LOST_STEP + 1, np.uint64)
    weights[counts] = [math.comb(_INNER + k, m) / math.comb(_INNER, m) for m in counts]
    changes[counts] = counts
    units = np.rint(_WEIGHT_UNITS * weights.clip(max=_MAX_WEIGHT)).astype(np.uint64)
    is_counted = np.arange(_LOST_STEP + 1) != _LOST_STEP
    one_way = np.outer(units, changes << u64(32) | is_counted)
    return (one_way + one_way.T).ravel()


@helper
def _changes(one: np.uint64, other: np.uint64) -> np.uint64:
    differing = one ^ other
    differing |= differing >> u64(FLANK)
    inner = u64(population(differing & _INNER_BITS))
    is_in_step = u64(population(differing & _OUTER_BITS)) <= u64(_MAX_OUTER_CHANGES)
    return inner if is_in_step & (inner <= u64(_MAX_INNER_CHANGES)) else u64(_LOST_STEP)


@kernel
def _invert(ids: Array, flanks: Array, cursors: Array, out: Array) -> None:
    """Put the flanks of the rows in the order of the postings, as `invert` does the rows."""
    for at in range(len(ids)):
        prefetch(cursors, ids[u64(min(at + 4 * _AHEAD, len(ids) - 1))])
        prefetch(out, 2 * cursors[u64(ids[u64(min(at + 2 * _AHEAD, len(ids) - 1))])])
        place = u64(cursors[u64(ids[at])])
        out[place, 0], out[place, 1] = flanks[at, 0], flanks[at, 1]
        cursors[u64(ids[at])] += 1


@kernel
def _compare(
    ids: Array, flanks: Array, holders: _Holders, scores: Array, room: Array, sums: Array
) -> None:
    """Add the scores of one query's flanks to the sums of the references that hold their k-mers.

    ids: int32; flanks: uint64 (ids, 2)
    room: uint64, longer than any k-mer's postings
    sums: uint64 (references, 2), whose second column counts the k-mers
    """
    (offsets, rows), words = holders.postings, holders.flanks
    for at in range(len(ids)):
        prefetch(offsets, ids[u64(min(at + 2 * _AHEAD, len(ids) - 1))] + 1)
        soon = offsets[u64(ids[u64(min(at + _AHEAD, len(ids) - 1))] + 1)]
        for line in range(_LINES_AHEAD):
            prefetch(rows, soon - 1 - 4 * line)  # a line holds the flanks of four holders
            prefetch(words, 2 * soon - 1 - 8 * line)
        left, right = flanks[at, 0], flanks[at, 1]
        if ids[at] < 0:
            continue
        start, stop = offsets[u64(ids[at])], offsets[u64(ids[at] + 1)]
        count = stop - start
        while count > 1:  # a binary search for the first holder that is wanted, or the one before
            half = count >> 1
            start += half * (rows[u64(start + half - 1)] < holders.first_row)
            count -= half
        theirs, own_rows = words[2 * start : 2 * stop], rows[start:stop]
        for n in range(len(own_rows)):
            pair = _changes(left, theirs[u64(2 * n)]) << u64(4)
            room[n] = pair | _changes(right, theirs[u64(2 * n + 1)])
        for n in range(len(own_rows)):
            sums[u64(own_rows[n]), 0] += scores[room[n]] if left != NO_FLANK else u64(0)
            sums[u64(own_rows[n]), 1] += u64(1)


class Flanks:
    """The flanks of an index's references."""

    def __init__(self, index: Index) -> None:
        assert index.flanks is not None
        self._references = index.rows.row_count
        self._max_holders = int(index.frequencies.max())
        self._scores = _scores(index.scheme.ngrams[0])
        flanks = np.empty_like(index.flanks)
        _invert(index.rows.values, index.flanks, index.postings.offsets[:-1].copy(), flanks)
        self._holders = _Holders(index.postings, flanks.ravel())

    def compare(self, queries: Ragged, flanks: Array, first_row: int) -> FlankComparison:
        """The values for references before `first_row` mean nothing. That spares half a matrix."""
        sums = np.zeros((queries.row_count, self._references, 2), np.uint64)
        room = np.empty(self._max_holders, np.uint64)
        holders = self._holders._replace(first_row=first_row)
        for query, row in enumerate(sums):
            own = slice(*queries.offsets[query : query + 2])
            _compare(queries.values[own], flanks[own], holders, self._scores, room, row)
        changes, weights = np.divmod(sums[..., 0], u64(1 << 32))
        shares = (changes / weights.clip(1) / _INNER).clip(max=0.5)  # more only if few are in step
        return FlankComparison(sums[..., 1], weights / (2 * _WEIGHT_UNITS), -np.log1p(-shares))
