"""Every substring that a tree could split on, with the rows that hold it.

Positions are sorted by their next byte, again and again, as in a radix sort of suffixes. A group
of positions is a substring, and it grows only while enough rows hold it. Two kinds are left out,
because another substring makes the same split:

- one that the same rows hold as hold it without its last byte;
- one that always follows the same byte. Its extensions do too, which keeps long repeats linear.

A substring that repeats within its rows (a run of zeros) stops growing at `_PERIODIC` bytes.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ncdcli.arrays import Array, Ragged, offsets_of
from ncdcli.compressors.base import Spread
from ncdcli.jit import kernel, u64

EDGE = 256  # stands between rows, and is part of no substring
_PERIODIC = 64


@kernel
def _grow(
    text: Array,
    spots: Array,
    least: int,
    scratch: tuple[Array, Array, Array],
    spans: Array,
    holders: Array,
) -> int:
    """List the substrings that start at `spots`, which share a first byte, or return -1 if the
    output is too small. A spot is row << 32 | position; a span is (start, length, rows)."""
    stack, spare, buckets = scratch
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, len(spots), 1, -1
    pending, found, used = 1, 0, 0
    while pending:
        pending -= 1
        first, last, length, parent = stack[pending]
        group, start = spots[first:last], spots[first] & 0xFFFFFFFF
        if used + len(group) >= len(holders) or found == len(spans):
            return -1
        rows, previous, before, varied = 0, -1, text[start - 1], text[start - 1] == EDGE
        for spot in group:
            holders[u64(used + rows)] = spot >> 32
            rows += spot >> 32 != previous
            previous = spot >> 32
            varied |= text[u64((spot & 0xFFFFFFFF) - 1)] != before
        if rows < least or not varied:
            continue
        if rows != parent:
            spans[found, 0], spans[found, 1], spans[found, 2] = start, length, rows
            found, used = found + 1, used + rows
        if length >= _PERIODIC and len(group) > 8 * rows:
            continue
        counts, places, seen = buckets[0], buckets[1], buckets[2]
        kinds = 0
        for at in range(len(group)):
            spare[u64(at)] = group[u64(at)]
            byte = text[u64((group[u64(at)] & 0xFFFFFFFF) + length)]
            seen[u64(kinds)] = byte
            kinds += counts[byte] == 0
            counts[byte] += 1
        for byte in seen[:kinds]:
            if byte != EDGE and counts[byte] >= least:
                stack[pending, 0], stack[pending, 1] = first, first + counts[byte]
                stack[pending, 2], stack[pending, 3] = length + 1, rows
                pending += 1
            places[byte], first, counts[byte] = first, first + counts[byte], 0
        for spot in spare[: len(group)]:
            byte = text[u64((spot & 0xFFFFFFFF) + length)]
            spots[u64(places[byte])] = spot
            places[byte] += 1
    return found


def _starting_with(text: Array, ends: Array, least: int, byte: int) -> tuple[Array, Array]:
    positions = np.flatnonzero(text == byte)
    spots = (np.searchsorted(ends, positions, "right") - 1) << 32 | positions
    stack, buckets = np.empty((len(spots) + 1, 4), np.int64), np.zeros((3, EDGE + 2), np.int64)
    scratch, room, found = (stack, np.empty_like(spots), buckets), 8 * len(spots), -1
    while found < 0:
        room *= 2
        spans, holders = np.empty((len(spots) + 1, 3), np.int64), np.empty(room, np.int32)
        found = _grow(text, spots.copy(), least, scratch, spans, holders)
    return spans[:found].copy(), holders[: spans[:found, 2].sum()].copy()


@dataclass
class Substrings:
    text: Array  # uint16: the rows, with EDGE around each
    spans: Array  # (start, length) of each substring
    postings: Ragged

    @classmethod
    def find(cls, texts: Ragged, least: int, spread: Spread) -> "Substrings":
        """The substrings that at least `least` rows hold."""
        ends, data = texts
        text = np.insert(data[: ends[-1]].astype(np.uint16), ends, EDGE)
        task = partial(_starting_with, text, ends + np.arange(len(ends)), least)
        bytes_used = np.flatnonzero(np.bincount(data[: ends[-1]])).tolist()
        nothing = np.empty((0, 3), np.int64), np.empty(0, np.int32)
        parts = spread(task, bytes_used, "finding substrings", threads=True)
        spans, holders = map(np.concatenate, zip(nothing, *parts, strict=True))
        return cls(text, spans[:, :2], (offsets_of(spans[:, 2]), holders))

    def __getitem__(self, at: int) -> bytes:
        start, length = self.spans[at]
        return self.text[start : start + length].astype(np.uint8).tobytes()
