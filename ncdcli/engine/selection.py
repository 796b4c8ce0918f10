"""The k nearest of each row of shared sizes, without keeping the distances of the others."""

from ncdcli.arrays import Array
from ncdcli.engine import metrics
from ncdcli.jit import helper, kernel, u64

_formula = helper(metrics.formula)

STRIP = 256  # distances are computed this many at a time, in a loop that the compiler vectorises


@helper
def sink(distances: Array, rows: Array, size: int, distance: float, row: int) -> None:
    """Replace the root of a heap that keeps its worst entry, by distance and then row, on top."""
    node, child = 0, 1
    while child < size:
        if child + 1 < size:
            left, right = distances[u64(child)], distances[u64(child + 1)]
            child += (right > left) | (right == left) & (rows[u64(child + 1)] > rows[u64(child)])
        worse = distances[u64(child)]
        if worse < distance or (worse == distance and rows[u64(child)] < row):
            break
        distances[u64(node)], rows[u64(node)] = worse, rows[u64(child)]
        node, child = child, 2 * child + 1
    distances[u64(node)], rows[u64(node)] = distance, row


@kernel
def select(
    metric: int,
    query_sizes: Array,
    sizes: Array,
    shared: Array,
    strip: Array,
    distances: Array,
    rows: Array,
) -> None:
    """Fill `distances` and `rows`, nearest first; ties go to the earlier row.

    They start as infinity and -1, and stay so where there are too few references. A reference
    whose size is NaN is never chosen.
    """
    k = distances.shape[1]
    for query in range(len(shared)):
        best, chosen, own = distances[query], rows[query], max(query_sizes[query], 1.0)
        for start in range(0, len(sizes), STRIP):
            others, common = sizes[start : start + STRIP], shared[query, start : start + STRIP]
            worst, hopeful = best[0], 0
            for i in range(len(others)):
                other = 1.0 if others[u64(i)] < 1 else others[u64(i)]
                smaller, larger = own if own < other else other, own if own > other else other
                strip[u64(i)] = distance = _formula(metric, smaller, larger, common[u64(i)])
                hopeful += distance < worst
            for i in range(len(others) if hopeful else 0):
                if strip[u64(i)] < best[0]:
                    sink(best, chosen, k, strip[u64(i)], start + i)
        for size in range(k - 1, 0, -1):
            distance, row = best[size], chosen[size]
            best[size], chosen[size] = best[0], chosen[0]
            sink(best, chosen, size, distance, row)
