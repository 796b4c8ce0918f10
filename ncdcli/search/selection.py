"""The k nearest of each row of shared sizes, without keeping the distances of the others.

**The algorithm.** The best k so far are a heap with the worst on top, so most candidates are
rejected by one comparison. At the end a heap sort puts them in order.

**The speed.** Distances are computed a strip at a time, in a loop without branches that the
compiler vectorises. Most strips hold nothing better than the heap's worst, and are not read again.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, kernel, u64
from ncdcli.distances import metrics

_formula = helper(metrics.formula)

STRIP = 256  # long enough to vectorise, and short enough that the heap's worst is recent


class Neighbours(NamedTuple):
    """For each query, rows of the references and their distances, nearest first."""

    rows: Array  # int64 (queries, k)
    distances: Array  # float64 (queries, k)

    @classmethod
    def empty(cls, queries: int, k: int) -> "Neighbours":
        return cls(np.full((queries, k), -1, np.int64), np.full((queries, k), np.inf))

    def without(self, own_rows: Array) -> "Neighbours":
        """Drop one neighbour of each query: its own row if that was found, or else the furthest."""
        dropped = self.rows == own_rows[:, None]
        dropped[~dropped.any(axis=1), -1] = True
        shape = len(own_rows), self.rows.shape[1] - 1
        return Neighbours(
            self.rows[~dropped].reshape(shape), self.distances[~dropped].reshape(shape)
        )


@helper
def replace_worst(distances: Array, rows: Array, size: int, distance: float, row: int) -> None:
    """Replace the top of a heap of `size` entries, ordered by distance and then by row."""
    node = 0
    child = 1
    while child < size:
        if child + 1 < size:
            left, right = distances[u64(child)], distances[u64(child + 1)]
            right_is_later = rows[u64(child + 1)] > rows[u64(child)]
            child += (right > left) | ((right == left) & right_is_later)
        worse = distances[u64(child)]
        if worse < distance or (worse == distance and rows[u64(child)] < row):
            break
        distances[u64(node)] = worse
        rows[u64(node)] = rows[u64(child)]
        node = child
        child = 2 * child + 1
    distances[u64(node)] = distance
    rows[u64(node)] = row


@helper
def sort_heap(distances: Array, rows: Array) -> None:
    for last in range(len(rows) - 1, 0, -1):
        distance, row = distances[last], rows[last]
        distances[last], rows[last] = distances[0], rows[0]
        replace_worst(distances, rows, last, distance, row)


@kernel
def select(
    metric: int, query_sizes: Array, sizes: Array, shared: Array, strip: Array, found: Neighbours
) -> None:
    """Fill `found`, which starts empty. Places stay empty if there are too few references.

    Ties go to the earlier reference, and one whose size is NaN is never chosen.

    query_sizes: float64 (queries)
    sizes: float64 (references)
    shared: int32 or float64 (queries, references)
    strip: float64 (STRIP), scratch
    """
    k = found.rows.shape[1]
    for query in range(len(shared)):
        distances, rows = found.distances[query], found.rows[query]
        own = max(query_sizes[query], 1.0)
        for start in range(0, len(sizes), STRIP):
            strip_sizes = sizes[start : start + STRIP]
            strip_shared = shared[query, start : start + STRIP]
            worst = distances[0]
            candidates = 0
            for at in range(len(strip_sizes)):
                # Unlike `min` and `max`, these keep a NaN.
                other = 1.0 if strip_sizes[u64(at)] < 1 else strip_sizes[u64(at)]
                smaller = own if own < other else other
                larger = own if own > other else other
                distance = _formula(metric, smaller, larger, strip_shared[u64(at)])
                strip[u64(at)] = distance
                candidates += distance < worst
            if candidates:
                for at in range(len(strip_sizes)):
                    if strip[u64(at)] < distances[0]:
                        replace_worst(distances, rows, k, strip[u64(at)], start + at)
        sort_heap(distances, rows)


def nearest_of(metric: str, query_sizes: Array, sizes: Array, shared: Array, k: int) -> Neighbours:
    """The k nearest columns in each row of shared sizes. A column of size NaN is passed over."""
    found = Neighbours.empty(len(shared), k)
    select(metrics.NUMBER_OF[metric], query_sizes, sizes, shared, np.empty(STRIP), found)
    return found
