"""Distances between packed rows, and the search of a tree of them.

Two words differ in as many fields as are non-zero in their XOR. Adding ones to a field's lower
bits carries into its top bit exactly when one of them is set, so an addition, two masks and a
population count give the number for a whole word, with no unpacking.

A *total* is the number of differing categories plus the squared, range-scaled differences of the
numbers. It is the Hamming distance, and the square of HEOM.
"""

import math

import numpy as np

from ncdcli.arrays import Array
from ncdcli.engine.selection import STRIP, sink
from ncdcli.jit import helper, i64, kernel, population, u64

Queries = tuple[Array, Array, Array]  # as `Packed`
Table = tuple[Array, Array, Array, Array]  # words, numbers, masks, and 1 / range of each number

# Columns of a node: its range of rows, the first of which is its centre, and of children.
START, STOP, FIRST_CHILD, LAST_CHILD = range(4)
u32 = np.uint32


@helper
def _totals(queries: Queries, query: int, table: Table, start: int, out: Array) -> None:
    (words, unmatched, numbers), (row_words, row_numbers, masks, scales) = queries, table
    for row in range(len(out)):
        out[u64(row)] = 0
    for at in range(len(words)):
        own, forced, others = words[at, query], unmatched[at, query], row_words[at, start:]
        tops, lows = masks[at, 0], masks[at, 1]
        for row in range(len(out)):
            differ = u32(own ^ others[u64(row)])
            out[u64(row)] += population(u32((u32((differ & lows) + lows) | differ) & tops | forced))
    for at in range(len(numbers)):
        own, scale, others = numbers[at, query], scales[at], row_numbers[at, start:]
        for row in range(len(out)):
            gap = (own - others[u64(row)]) * scale
            out[u64(row)] += gap * gap if gap == gap else 1.0


@kernel
def totals(queries: Queries, query: int, table: Table, out: Array) -> None:
    """From one query to every row."""
    _totals(queries, query, table, i64(0), out)


@kernel
def search(
    queries: Queries,
    table: Table,
    tree: tuple[Array, Array, Array],
    root: int,
    slack: Array,
    squared: bool,
    scratch: tuple[Array, Array, Array],
    found: tuple[Array, Array],
) -> None:
    """Offer the rows under `root` to each query's heap of totals and row numbers.

    No row of a node is nearer than the distance to its centre less its radius and the query's
    `slack`. Children are entered nearest first.
    """
    (nodes, radii, numbers), (strip, stack, bounds) = tree, scratch
    for query in range(len(slack)):
        rows, best = found[0][query], found[1][query]
        stack[0], bounds[0], pending = root, 0.0, 1
        while pending:
            pending -= 1
            node, base = nodes[stack[pending]], pending
            if bounds[pending] > (math.sqrt(best[0]) if squared else best[0]) + 1e-9:
                continue
            for child in range(node[FIRST_CHILD], node[LAST_CHILD]):
                _totals(queries, query, table, nodes[child, START], strip[:1])
                bound = (math.sqrt(strip[0]) if squared else strip[0]) - radii[child] - slack[query]
                at, pending = pending, pending + 1
                while at > base and bounds[at - 1] < bound:
                    stack[at], bounds[at], at = stack[at - 1], bounds[at - 1], at - 1
                stack[at], bounds[at] = child, bound
            for start in range(node[START], node[STOP] * (pending == base), STRIP):
                part, worst, last, hopeful = strip[: node[STOP] - start], best[0], rows[0], 0
                _totals(queries, query, table, start, part)
                own = numbers[start:]
                for at in range(len(part)):
                    hopeful += (part[u64(at)] < worst) | (part[u64(at)] == worst) & (
                        own[u64(at)] < last
                    )
                for at in range(len(part) if hopeful else 0):
                    if part[at] < best[0] or (part[at] == best[0] and own[at] < rows[0]):
                        sink(best, rows, len(best), part[at], own[at])
