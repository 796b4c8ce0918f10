"""Grows one decision tree whose every split is the substring with the highest information gain.

A *cell* counts the rows of one class, in the current node, that hold one substring. Most splits
peel a few rows off many, so the counts are never rebuilt for the larger side: the smaller side is
subtracted and waits on a stack. A substring that few rows hold cannot gain more than the entropy
of its split, which rules out most substrings without a look at their cells.
"""

from typing import Any, NamedTuple

import numpy as np

from ncdcli.arrays import Array, Ragged, offsets_of
from ncdcli.jit import helper, i64, kernel, u64

# Columns of a node: its range of rows, depth, substring or -1, and the child that holds it.
# The child that does not is the next node.
FIRST, LAST, DEPTH, SPLIT, CHILD = range(5)


@kernel
def _list_cells(
    postings: Ragged, chosen: Array, labels: Array, places: Array, cells: Ragged, rows: Ragged
) -> None:
    """Number the cells of the chosen substrings, and list each row's as substring << 32 | cell.

    A first call, with no room for the lists, counts their lengths into the rows' ends.
    """
    (ends, holders), (cell_ends, classes), (row_ends, entries) = postings, cells, rows
    used = 0
    for slot in range(len(chosen)):
        first = used
        for row in holders[ends[chosen[slot]] : ends[chosen[slot] + 1]]:
            label = labels[u64(row)]
            if label >= 0:
                if len(entries):
                    if places[u64(label)] < first:
                        places[u64(label)], classes[u64(used)] = used, label
                        used += 1
                    entries[u64(row_ends[u64(row + 1)])] = slot << 32 | places[u64(label)]
                row_ends[u64(row + 1)] += 1
        cell_ends[slot + 1] = used


class Limits(NamedTuple):
    rows: int  # the fewest in a leaf
    depth: int
    gain: float  # nats that a split must save over all of its rows


class _Counts(NamedTuple):
    cells: Array
    holding: Array  # for each substring, the rows of the node that hold it
    classes: Array  # for each class, the rows of the node
    live: Array  # the substrings that can still split the node


@helper
def _count(members: Array, step: int, rows: Ragged, labels: Array, counts: _Counts) -> int:
    """Add rows to the counts, or take them away. Adding to empty counts lists the substrings."""
    ends, entries = rows
    listed = 0
    for row in members:
        counts.classes[labels[row]] += step
        for entry in entries[ends[row] : ends[row + 1]]:
            if step > 0:
                counts.live[u64(listed)] = entry >> 32
                listed += counts.holding[u64(entry >> 32)] == 0
            counts.holding[u64(entry >> 32)] += step
            counts.cells[u64(entry & 0xFFFFFFFF)] += step
    return listed


@helper
def _best(
    size: int, listed: int, limits: Limits, cells: Ragged, counts: _Counts, xlogx: Array
) -> tuple[int, int]:
    """The best substring or -1, the first of equals, and how many are still live."""
    (ends, classes), least = cells, limits.rows
    best, most, kept = -1, limits.gain, 0
    for slot in counts.live[:listed]:
        holding = i64(counts.holding[u64(slot)])
        counts.live[u64(kept)] = slot
        kept += holding >= least
        gain = xlogx[u64(size)] - xlogx[u64(holding)] - xlogx[u64(size - holding)]
        if gain >= most and least <= holding <= size - least:
            for cell in range(ends[u64(slot)], ends[u64(slot + 1)]):
                inside, total = counts.cells[u64(cell)], counts.classes[u64(classes[u64(cell)])]
                gain -= xlogx[u64(total)] - xlogx[u64(inside)] - xlogx[u64(total - inside)]
            if gain > most or (gain == most and slot < best):
                best, most = slot, gain
    return best, kept


@kernel
def _grow(
    postings: Ragged,
    chosen: Array,
    labels: Array,
    lists: tuple[Ragged, Ragged],
    limits: Limits,
    scratch: tuple[Array, Array, Array, Array, Array, Array, Array],
    members: Array,
    nodes: Array,
) -> int:
    cells, rows = lists
    counts = _Counts(scratch[0], scratch[1], scratch[2], scratch[3])
    stack, marks, xlogx = scratch[4:]
    nodes[0, LAST], stack[0], pending, made = len(members), 0, 1, 1
    while pending:
        pending -= 1
        node = stack[pending]
        first, last = nodes[node, FIRST], nodes[node, LAST]
        listed = _count(members[first:last], i64(1), rows, labels, counts)
        while (
            nodes[node, DEPTH] < limits.depth
            and counts.classes[labels[members[first]]] < last - first
        ):
            best, listed = _best(last - first, listed, limits, cells, counts, xlogx)
            if best < 0:
                break
            for row in postings[1][postings[0][chosen[best]] : postings[0][chosen[best] + 1]]:
                marks[row] = made
            middle = first
            for at in range(first, last):
                if marks[members[at]] == made:
                    members[at], members[middle] = members[middle], members[at]
                    middle += 1
            nodes[node, SPLIT], nodes[node, CHILD] = chosen[best], made
            nodes[made, FIRST], nodes[made, LAST] = first, middle
            nodes[made + 1, FIRST], nodes[made + 1, LAST] = middle, last
            nodes[made, DEPTH] = nodes[made + 1, DEPTH] = nodes[node, DEPTH] + 1
            small = made + (middle - first > last - middle)
            _count(members[nodes[small, FIRST] : nodes[small, LAST]], i64(-1), rows, labels, counts)
            stack[pending], node = small, 2 * made + 1 - small
            first, last, pending, made = (
                nodes[node, FIRST],
                nodes[node, LAST],
                pending + 1,
                made + 2,
            )
        _count(members[first:last], i64(-1), rows, labels, counts)
    return made


def grow(
    postings: Ragged, chosen: Array, labels: Array, classes: int, limits: Limits
) -> tuple[Array, Array]:
    """A tree over the `chosen` substrings and the rows whose label is not -1.

    Returns its nodes, and the rows in the order to which the nodes' ranges refer.
    """
    places, sizes = np.full(classes, -1), np.zeros(len(labels) + 1, np.int64)
    cell_ends, nothing = np.zeros(len(chosen) + 1, np.int64), np.empty(0, np.int64)
    _list_cells(
        postings, chosen, labels, places, (cell_ends, np.empty(0, np.int32)), (sizes, nothing)
    )
    row_ends = np.r_[0, offsets_of(sizes[1:])]  # each entry moves on to its row's end as it fills
    cells = cell_ends, np.empty(row_ends[-1], np.int32)
    rows = row_ends[:-1], np.empty(row_ends[-1], np.int64)
    if row_ends[-1]:
        _list_cells(postings, chosen, labels, places, cells, rows)
    members, numbers = np.flatnonzero(labels >= 0), np.arange(len(labels) + 1)
    lengths = cell_ends[-1], len(chosen), classes, len(chosen) + 1, len(members), len(labels)
    counts = (np.zeros(length, np.int32) for length in lengths)
    scratch: Any = (*counts, numbers * np.log(np.maximum(numbers, 1)))
    nodes = np.zeros((2 * len(members), 5), np.int64)
    nodes[:, SPLIT] = -1
    made = _grow(postings, chosen, labels, (cells, rows), limits, scratch, members, nodes)
    return nodes[:made], members
