"""Distances between packed rows, and the search of a tree of them.

**The distance.** A *total* is the number of differing categories plus the squared, range-scaled
differences of the numbers. It is the Hamming distance, and the square of HEOM.

**The speed.** Two words differ in as many fields as are non-zero in their XOR. Adding ones to a
field's lower bits carries into its top bit exactly when one of them is set, so an addition, two
masks and a population count give the number for a whole word, with no unpacking.

**The search.** Each node of the tree is a ball: a range of rows within a radius of its first row.
By the triangle inequality no row of a node is nearer than its centre less its radius, so a node is
passed over if that bound is beyond the k-th best so far.
"""

import math
from typing import NamedTuple

from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, population, u32, u64
from ncdcli.search.selection import STRIP, Neighbours, replace_worst

# Columns of a node: its range of rows, and its range of children.
START, STOP, FIRST_CHILD, LAST_CHILD = range(4)

_ROUNDING = 1e-9  # slack in a bound, so that rounding never loses a tie


class Packed(NamedTuple):
    """Rows lie along the second axis, so that one attribute of many rows is a vector."""

    words: Array  # uint32 (words, rows)
    unmatched: Array  # like `words`: the top bit of each field that is missing or unseen
    numbers: Array  # float64 (numeric columns, rows); NaN where missing


class PackedTable(NamedTuple):
    """The packed references, with the masks and scales that compare them."""

    words: Array
    numbers: Array
    masks: Array  # uint32 (words, 2): the top bit of each field, and the fields' other bits
    scales: Array  # float64 (numeric columns): 1 / range


class CoverTree(NamedTuple):
    nodes: Array  # int64 (nodes, 4)
    radii: Array  # float64 (nodes)
    input_rows: Array  # int32 (rows): each row's place in the input


class TreeScratch(NamedTuple):
    strip: Array  # float64 (STRIP)
    stack: Array  # int64 (nodes): the nodes that are still to be visited
    bounds: Array  # float64 (nodes): a lower bound on the distance to each node on the stack


@helper
def _totals(queries: Packed, query: int, table: PackedTable, start: int, out: Array) -> None:
    """Fill `out` with the totals from one query to the len(out) rows that begin at `start`."""
    for row in range(len(out)):
        out[u64(row)] = 0
    for at in range(len(queries.words)):
        word, unmatched = queries.words[at, query], queries.unmatched[at, query]
        top_bits, lower_bits = table.masks[at, 0], table.masks[at, 1]
        words = table.words[at, start:]
        for row in range(len(out)):
            differing = u32(word ^ words[u64(row)])
            carried = u32((differing & lower_bits) + lower_bits)
            out[u64(row)] += population(u32(((carried | differing) & top_bits) | unmatched))
    for at in range(len(queries.numbers)):
        number, scale = queries.numbers[at, query], table.scales[at]
        numbers = table.numbers[at, start:]
        for row in range(len(out)):
            gap = (number - numbers[u64(row)]) * scale
            out[u64(row)] += gap * gap if gap == gap else 1.0  # NaN is unequal to itself


@kernel
def totals(queries: Packed, query: int, table: PackedTable, out: Array) -> None:
    """Fill `out`, float64 (rows), with the totals from one query to every row."""
    _totals(queries, query, table, i64(0), out)


@helper
def _offer(strip: Array, strip_rows: Array, best: Array, rows: Array) -> None:
    """Offer totals to a heap. The first loop is vectorised, and usually shows that none enters."""
    worst, worst_row = best[0], rows[0]
    candidates = 0
    for at in range(len(strip)):
        wins_tie = (strip[u64(at)] == worst) & (strip_rows[u64(at)] < worst_row)
        candidates += (strip[u64(at)] < worst) | wins_tie
    if candidates:
        for at in range(len(strip)):
            if strip[at] < best[0] or (strip[at] == best[0] and strip_rows[at] < rows[0]):
                replace_worst(best, rows, len(best), strip[at], strip_rows[at])


@kernel
def search(
    queries: Packed,
    table: PackedTable,
    tree: CoverTree,
    root: int,
    slack: Array,
    squared: bool,
    scratch: TreeScratch,
    found: Neighbours,
) -> None:
    """Offer the rows under `root` to each query's heap in `found`, as totals and input rows.

    slack: float64 (queries), by which to lower every bound
    squared: whether a distance is the square root of a total
    """
    strip, stack, bounds = scratch
    for query in range(len(slack)):
        rows, best = found.rows[query], found.distances[query]
        stack[0] = root
        bounds[0] = 0.0
        pending = 1
        while pending:
            pending -= 1
            node = tree.nodes[stack[pending]]
            if bounds[pending] > (math.sqrt(best[0]) if squared else best[0]) + _ROUNDING:
                continue
            if node[FIRST_CHILD] == node[LAST_CHILD]:
                for start in range(node[START], node[STOP], STRIP):
                    part = strip[: node[STOP] - start]
                    _totals(queries, query, table, start, part)
                    _offer(part, tree.input_rows[start:], best, rows)
            # The children go on the stack by insertion sort, so that the nearest is entered first.
            bottom = pending
            for child in range(node[FIRST_CHILD], node[LAST_CHILD]):
                _totals(queries, query, table, tree.nodes[child, START], strip[:1])
                to_centre = math.sqrt(strip[0]) if squared else strip[0]
                bound = to_centre - tree.radii[child] - slack[query]
                at = pending
                while at > bottom and bounds[at - 1] < bound:
                    stack[at], bounds[at] = stack[at - 1], bounds[at - 1]
                    at -= 1
                stack[at], bounds[at] = child, bound
                pending += 1
