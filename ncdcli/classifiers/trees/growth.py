"""Grows one decision tree whose every split is the substring with the highest information gain.

A *cell* counts the rows of one class, in the current node, that hold one substring. Most splits
peel a few rows off many, so the counts are never rebuilt for the larger side: the smaller side is
subtracted and waits on a stack. A substring that few rows hold cannot gain more than the entropy
of its split, which rules out most substrings without a look at their cells.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.jit import helper, i64, kernel, u64

# Columns of a node: its range of rows, depth, substring or -1, and the child that holds it.
# The child that does not is the next node.
START, STOP, DEPTH, SPLIT, CHILD = range(5)

_CELL_MASK = 0xFFFFFFFF  # an entry is candidate << 32 | cell


class GrowthLimits(NamedTuple):
    min_leaf: int
    depth: int
    min_gain: float  # nats that a split must save over all of its rows


class _Data(NamedTuple):
    """A *candidate* is a position in `chosen`."""

    postings: Ragged  # int32: the rows that hold each substring
    chosen: Array  # int64: the substrings that this tree may split on
    labelling: Array  # int32 (rows)
    cells: Ragged  # int32: for each candidate, the class of each of its cells
    entries: Ragged  # int64: for each row, an entry for each candidate that it holds


class _Counts(NamedTuple):
    """Of the rows in the current node. All are int32, and start as zeros."""

    by_cell: Array
    by_candidate: Array
    by_class: Array
    live: Array  # the candidates that can still split the node, with room for one more


class _Scratch(NamedTuple):
    stack: Array  # int32 (rows): nodes that wait to be split
    sent_to: Array  # int32 (rows), zeros: the last child that each row was marked for
    x_log_x: Array  # float64 (rows + 1)


@kernel
def _count_entries(postings: Ragged, chosen: Array, labelling: Array, counts: Array) -> None:
    """counts: int64 (rows), zeros, to which each chosen substring that a row holds adds one."""
    for substring in chosen:
        for row in postings.values[postings.offsets[substring] : postings.offsets[substring + 1]]:
            counts[u64(row)] += labelling[u64(row)] >= 0


@kernel
def _list_cells(data: _Data, next_entry: Array, latest_cell: Array) -> None:
    """Fill `data.cells`, and the values of `data.entries`.

    next_entry: int64 (rows), a copy of where the entries of each row start
    latest_cell: int64 (classes), scratch that starts as -1
    """
    offsets, rows = data.postings
    used = 0
    for candidate, substring in enumerate(data.chosen):
        first = used
        for row in rows[offsets[substring] : offsets[substring + 1]]:
            label = data.labelling[u64(row)]
            if label >= 0:
                if latest_cell[u64(label)] < first:
                    latest_cell[u64(label)] = used
                    data.cells.values[u64(used)] = label
                    used += 1
                entry = candidate << 32 | latest_cell[u64(label)]
                data.entries.values[u64(next_entry[u64(row)])] = entry
                next_entry[u64(row)] += 1
        data.cells.offsets[candidate + 1] = used


@helper
def _count(rows: Array, step: int, data: _Data, counts: _Counts) -> int:
    """Add rows to the counts, or take them away. Adding to empty counts lists the live ones."""
    offsets, entries = data.entries
    live = 0
    for row in rows:
        counts.by_class[data.labelling[row]] += step
        for entry in entries[offsets[row] : offsets[row + 1]]:
            candidate = entry >> 32
            if step > 0:
                counts.live[u64(live)] = candidate  # and kept only if new, which spares a branch
                live += counts.by_candidate[u64(candidate)] == 0
            counts.by_candidate[u64(candidate)] += step
            counts.by_cell[u64(entry & _CELL_MASK)] += step
    return live


@helper
def _split_entropy(total: int, part: int, x_log_x: Array) -> float:
    """The nats that it takes to say which of some rows are in a part of them."""
    return x_log_x[u64(total)] - x_log_x[u64(part)] - x_log_x[u64(total - part)]


@helper
def _best_split(
    size: int, live: int, limits: GrowthLimits, cells: Ragged, counts: _Counts, x_log_x: Array
) -> tuple[int, int]:
    """The best candidate or -1, the first of equals, and how many are still live."""
    best = -1
    best_gain = limits.min_gain
    still_live = 0
    for candidate in counts.live[:live]:
        holding = i64(counts.by_candidate[u64(candidate)])
        counts.live[u64(still_live)] = candidate
        still_live += holding >= limits.min_leaf
        gain = _split_entropy(size, holding, x_log_x)
        if gain >= best_gain and limits.min_leaf <= holding <= size - limits.min_leaf:
            for cell in range(cells.offsets[u64(candidate)], cells.offsets[u64(candidate + 1)]):
                class_size = counts.by_class[u64(cells.values[u64(cell)])]
                gain -= _split_entropy(i64(class_size), i64(counts.by_cell[u64(cell)]), x_log_x)
            if gain > best_gain or (gain == best_gain and candidate < best):
                best = candidate
                best_gain = gain
    return best, still_live


@helper
def _partition(rows: Array, holders: Array, child: int, sent_to: Array) -> int:
    """Move the rows that are among `holders` to the front, and count them."""
    for row in holders:
        sent_to[row] = child
    front = 0
    for at in range(len(rows)):
        if sent_to[rows[at]] == child:
            rows[at], rows[front] = rows[front], rows[at]
            front += 1
    return front


@kernel
def _grow(
    data: _Data, limits: GrowthLimits, counts: _Counts, scratch: _Scratch, rows: Array, nodes: Array
) -> int:
    """Fill `nodes`, reorder `rows` to suit them, and return the number of nodes.

    rows: int64, those to learn from
    nodes: int64 (2 * rows, 5), zeros but for a SPLIT of -1
    """
    offsets, holders = data.postings
    stack = scratch.stack
    nodes[0, STOP] = len(rows)
    stack[0] = 0
    pending = 1
    made = 1
    while pending:
        pending -= 1
        node = i64(stack[pending])
        start, stop = nodes[node, START], nodes[node, STOP]
        live = _count(rows[start:stop], i64(1), data, counts)
        while nodes[node, DEPTH] < limits.depth:
            size = stop - start
            if counts.by_class[data.labelling[rows[start]]] == size:  # all of one class
                break
            best, live = _best_split(size, live, limits, data.cells, counts, scratch.x_log_x)
            if best < 0:
                break
            substring = data.chosen[best]
            has, lacks = made, made + 1
            made += 2
            holding = holders[offsets[substring] : offsets[substring + 1]]
            middle = start + _partition(rows[start:stop], holding, has, scratch.sent_to)
            nodes[node, SPLIT] = substring
            nodes[node, CHILD] = has
            nodes[has, START], nodes[has, STOP] = start, middle
            nodes[lacks, START], nodes[lacks, STOP] = middle, stop
            nodes[has, DEPTH] = nodes[lacks, DEPTH] = nodes[node, DEPTH] + 1

            smaller, node = (lacks, has) if middle - start > stop - middle else (has, lacks)
            _count(rows[nodes[smaller, START] : nodes[smaller, STOP]], i64(-1), data, counts)
            stack[pending] = smaller
            pending += 1
            start, stop = nodes[node, START], nodes[node, STOP]
        _count(rows[start:stop], i64(-1), data, counts)
    return made


def _listed(postings: Ragged, chosen: Array, labelling: Array, classes: int) -> _Data:
    entry_counts = np.zeros(len(labelling), np.int64)
    _count_entries(postings, chosen, labelling, entry_counts)
    offsets = offsets_of(entry_counts)
    data = _Data(
        postings=postings,
        chosen=chosen,
        labelling=labelling,
        cells=Ragged(np.zeros(len(chosen) + 1, np.int64), np.empty(offsets[-1], np.int32)),
        entries=Ragged(offsets, np.empty(offsets[-1], np.int64)),
    )
    _list_cells(data, offsets[:-1].copy(), np.full(classes, -1))
    return data


def grow(
    postings: Ragged, chosen: Array, labelling: Array, classes: int, limits: GrowthLimits
) -> tuple[Array, Array]:
    """A tree over the `chosen` substrings: its nodes, and the rows that their ranges refer to."""
    data = _listed(postings, chosen, labelling, classes)
    rows = np.flatnonzero(labelling >= 0)
    counts = _Counts(
        by_cell=np.zeros(data.cells.offsets[-1], np.int32),
        by_candidate=np.zeros(len(chosen), np.int32),
        by_class=np.zeros(classes, np.int32),
        live=np.zeros(len(chosen) + 1, np.int32),
    )
    numbers = np.arange(len(labelling) + 1)
    scratch = _Scratch(
        stack=np.zeros(len(rows), np.int32),
        sent_to=np.zeros(len(labelling), np.int32),
        x_log_x=numbers * np.log(np.maximum(numbers, 1)),
    )
    nodes = np.zeros((2 * len(rows), 5), np.int64)
    nodes[:, SPLIT] = -1
    made = _grow(data, limits, counts, scratch, rows, nodes)
    return nodes[:made], rows
