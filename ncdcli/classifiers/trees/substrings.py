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
from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.jit import helper, i64, kernel, u64
from ncdcli.parallel.workers import Workers

_EDGE = 256  # stands between rows, and is part of no substring
_PERIODIC = 64
_PERIODIC_REPEATS = 8  # in each of its rows, on average
_POSITION_MASK = 0xFFFFFFFF  # an occurrence is row << 32 | position
_FIRST_POSTINGS = 16  # for each occurrence; the room doubles until it is enough

# The columns of a substring that was found.
_POSITION, _LENGTH, _ROWS = range(3)


class _Scratch(NamedTuple):
    """All are int64."""

    stack: Array  # (occurrences + 1, 4): a group's start, stop, length, and its parent's rows
    copy: Array  # (occurrences)
    counts: Array  # (bytes and the edge), zeros
    places: Array  # (bytes and the edge)
    next_bytes: Array  # (bytes and the edge, and one more): those that follow a group


@helper
def _push(stack: Array, top: int, start: int, stop: int, length: int, parent_rows: int) -> int:
    stack[top, 0] = start
    stack[top, 1] = stop
    stack[top, 2] = length
    stack[top, 3] = parent_rows
    return top + 1


@kernel
def _list_substrings(
    text: Array,
    occurrences: Array,
    least_rows: int,
    scratch: _Scratch,
    found: Array,
    postings: Array,
) -> int:
    """List the substrings that begin with one byte. Returns their number, or -1 for lack of room.

    text: uint16, the rows with an edge around each
    occurrences: int64, of that byte and in order; they are reordered
    found: int64 (any, 3); postings: int32, the rows of each substring in turn
    """
    stack, copy, counts, places, next_bytes = scratch
    pending = _push(stack, i64(0), i64(0), len(occurrences), i64(1), i64(-1))
    substrings = 0
    used = 0
    while pending:
        pending -= 1
        start, stop, length, parent_rows = stack[pending]
        group = occurrences[start:stop]
        if used + len(group) >= len(postings) or substrings == len(found):
            return -1

        position = group[0] & _POSITION_MASK
        byte_before = text[position - 1]
        has_many_before = byte_before == _EDGE
        rows = 0
        previous_row = -1
        for occurrence in group:
            row = occurrence >> 32
            postings[u64(used + rows)] = row  # and kept only if new, which spares a branch
            rows += row != previous_row
            previous_row = row
            has_many_before |= text[u64((occurrence & _POSITION_MASK) - 1)] != byte_before
        if rows < least_rows or not has_many_before:
            continue
        if rows != parent_rows:
            found[substrings, _POSITION] = position
            found[substrings, _LENGTH] = length
            found[substrings, _ROWS] = rows
            substrings += 1
            used += rows
        if length >= _PERIODIC and len(group) > _PERIODIC_REPEATS * rows:
            continue

        # A counting sort by the next byte. Each bucket is the group of a longer substring.
        distinct = 0
        for at in range(len(group)):
            copy[u64(at)] = group[u64(at)]
            byte = text[u64((group[u64(at)] & _POSITION_MASK) + length)]
            next_bytes[u64(distinct)] = byte
            distinct += counts[byte] == 0
            counts[byte] += 1
        for byte in next_bytes[:distinct]:
            if byte != _EDGE and counts[byte] >= least_rows:
                pending = _push(stack, pending, start, start + counts[byte], length + 1, rows)
            places[byte] = start
            start += counts[byte]
            counts[byte] = 0
        for occurrence in copy[: len(group)]:
            byte = text[u64((occurrence & _POSITION_MASK) + length)]
            occurrences[u64(places[byte])] = occurrence
            places[byte] += 1
    return substrings


def _starting_with(text: Array, edges: Array, least_rows: int, byte: int) -> tuple[Array, Array]:
    positions = np.flatnonzero(text == byte)
    rows = np.searchsorted(edges, positions, "right") - 1
    count = len(positions)
    scratch = _Scratch(
        stack=np.empty((count + 1, 4), np.int64),
        copy=np.empty(count, np.int64),
        counts=np.zeros(_EDGE + 1, np.int64),
        places=np.zeros(_EDGE + 1, np.int64),
        next_bytes=np.zeros(_EDGE + 2, np.int64),
    )
    found = np.empty((count + 1, 3), np.int64)
    room = _FIRST_POSTINGS * count
    while True:
        postings = np.empty(room, np.int32)
        listed = _list_substrings(
            text, rows << 32 | positions, least_rows, scratch, found, postings
        )
        if listed >= 0:
            return found[:listed].copy(), postings[: found[:listed, _ROWS].sum()].copy()
        room *= 2


@dataclass
class Substrings:
    text: Array
    found: Array
    postings: Ragged

    @classmethod
    def find(cls, texts: Ragged, least_rows: int, workers: Workers) -> "Substrings":
        data = texts.values[: texts.offsets[-1]]
        text = np.insert(data.astype(np.uint16), texts.offsets, _EDGE)
        edges = texts.offsets + np.arange(len(texts.offsets))
        task = partial(_starting_with, text, edges, least_rows)
        first_bytes = np.flatnonzero(np.bincount(data)).tolist()
        parts = workers.map(task, first_bytes, "finding substrings", releases_gil=True)
        nothing = np.empty((0, 3), np.int64), np.empty(0, np.int32)
        found, postings = map(np.concatenate, zip(nothing, *parts, strict=True))
        return cls(text, found, Ragged(offsets_of(found[:, _ROWS]), postings))

    def __len__(self) -> int:
        return len(self.found)

    def __getitem__(self, number: int) -> bytes:
        position, length, _ = self.found[number]
        return self.text[position : position + length].astype(np.uint8).tobytes()
