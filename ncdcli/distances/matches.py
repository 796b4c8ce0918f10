"""Finds the runs of symbols that a target shares with a source, as an LZ77 parser does.

Short runs of the source are chained in a hash table. The target is scanned from left to right.
Where the table has the next run, a few candidates are extended in both directions. If the longest
is long enough, it is a match and the scan resumes after it. So each symbol of the target lies in at
most one match, and the time is linear in the two lengths.

Only every `stride`-th run of the source is inserted. Any long enough match covers one of them.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import hash_of_span
from ncdcli.core.arrays import PADDING, Array
from ncdcli.core.jit import helper, i64, kernel, u64

_CANDIDATES = 16  # tried at each position; text that repeats more often may get a shorter match


class _Table(NamedTuple):
    source: Array  # uint8, with PADDING
    heads: Array  # int32, length a power of two: each hash's first entry, from 1; 0 for none
    following: Array  # int32 (entries): the next entry with the same hash, numbered the same way
    run: int
    stride: int


@helper
def _slot(table: _Table, symbols: Array, at: int) -> np.uint64:
    return hash_of_span(symbols, at, table.run, i64(0)) >> u64(32) & u64(len(table.heads) - 1)


@kernel
def _fill_table(table: _Table) -> None:
    for entry in range(len(table.following) - 1, -1, -1):
        slot = _slot(table, table.source, entry * table.stride)
        table.following[entry] = table.heads[slot]
        table.heads[slot] = entry + 1


@helper
def _match_length(source: Array, one: int, target: Array, other: int, step: int, limit: int) -> int:
    count = 0
    while count < limit and source[u64(one + step * count)] == target[u64(other + step * count)]:
        count += 1
    return count


@kernel
def _parse(table: _Table, target: Array, start: int, stop: int, shortest: int, out: Array) -> int:
    """Find the matches within target[start:stop]. Returns their number.

    target: uint8, with PADDING
    out: int64 (enough, 3): where each starts in the source, where in the target, and its length
    """
    source = table.source
    size = len(source) - PADDING
    count = 0
    at = start
    while at + table.run <= stop:
        longest = 0
        entry = i64(table.heads[_slot(table, target, at)])
        for _ in range(_CANDIDATES):
            if not entry:
                break
            place = (entry - 1) * table.stride
            entry = i64(table.following[u64(entry - 1)])
            after = _match_length(source, place, target, at, i64(1), min(size - place, stop - at))
            if after >= table.run:
                limit = min(place, at - start)
                before = _match_length(source, place - 1, target, at - 1, i64(-1), limit)
                if before + after > longest:
                    longest = before + after
                    out[count, 0] = place - before
                    out[count, 1] = at - before
                    out[count, 2] = longest
        at += 1
        if longest >= shortest:
            at = start = out[count, 1] + longest
            count += 1
    return count


class Match(NamedTuple):
    source: int  # the start in the source; `target` is the start in the target
    target: int
    length: int


def _padded(symbols: Array) -> Array:
    return np.concatenate([symbols, np.zeros(PADDING, np.uint8)])


class MatchFinder:
    def __init__(self, source: Array, shortest: int) -> None:
        """`source` is uint8. No match is shorter than `shortest`."""
        run = shortest * 3 // 4
        stride = shortest - run + 1
        entries = max((len(source) - run) // stride + 1, 0)
        heads = np.zeros(2 << entries.bit_length(), np.int32)
        self._table = _Table(_padded(source), heads, np.empty(entries, np.int32), run, stride)
        self._shortest = shortest
        _fill_table(self._table)

    def matches(self, target: Array, apart_from: list[Match] | None = None) -> list[Match]:
        """Return matches in target order, outside the ranges that `apart_from` covers."""
        padded = _padded(target)
        out = np.empty((len(target) // self._shortest + 1, 3), np.int64)
        found: list[Match] = []
        start = 0
        for other in [*(apart_from or ()), Match(0, len(target), 0)]:
            count = _parse(self._table, padded, start, other.target, self._shortest, out)
            found += map(Match._make, out[:count].tolist())
            start = other.target + other.length
        return found
