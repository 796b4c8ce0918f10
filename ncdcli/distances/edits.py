"""A bound on the distance between repetitive items, from the edits that turn one into the other.

A repetitive file compresses to a few dozen bytes, and describing one changed byte costs about as
many, so the textbook distance calls two nearly equal files half unrelated. For such items
`deflate` and `zstd` report no more than their edits can justify.
"""

from ncdcli.core.items import Item, content
from ncdcli.distances.metrics import floor_of

_REPETITIVE = 10  # an item is repetitive if its compression ratio is above this
_EDITS_APART = 200  # edits for distance 1; matches 10 KB of random data, where 10 give < 0.05
_BYTES_PER_EDIT = 50  # a short item reaches distance 1 sooner, at one edit per this many bytes
_MAX_STEP = 1 << 20  # bytes compared at a time


def is_repetitive(item: Item, compressed_size: float) -> bool:
    return compressed_size * _REPETITIVE < len(item)


def _equal_run(x: bytes, i: int, y: bytes, j: int) -> int:
    """Return the length of the common prefix of x[i:] and y[j:], by galloping search."""
    most = min(len(x) - i, len(y) - j)
    length = 0
    step = 1
    is_growing = True
    while step:
        end = length + step
        is_equal = end <= most and x[i + length : i + end] == y[j + length : j + end]
        if is_equal:
            length = end
        is_growing &= is_equal
        step = min(2 * step, _MAX_STEP) if is_growing else step // 2
    return length


def count_edits(x: bytes, y: bytes, most: int) -> int:
    """Return an upper bound on the Levenshtein distance, capped at `most`.

    It greedily takes the substitution, insertion or deletion that the longest match follows.
    """
    i = j = _equal_run(x, 0, y, 0)
    for edits in range(most):
        surplus = (len(x) - i) - (len(y) - j)
        if i == len(x) or j == len(y) or edits + abs(surplus) >= most:
            return min(edits + abs(surplus), most)
        # Of equally good edits, prefer the one that leaves the two most alike in length.
        moves = sorted([(1, 1), (1, 0), (0, 1)], key=lambda move: abs(surplus - move[0] + move[1]))
        runs = [_equal_run(x, i + di, y, j + dj) for di, dj in moves]
        di, dj = moves[runs.index(max(runs))]
        i, j = i + di + max(runs), j + dj + max(runs)
    return most


def bounded(distance: float, metric: str, x: Item, y: Item) -> float:
    """Lower the distance between two repetitive items if only a few edits separate them."""
    apart = min(_EDITS_APART, max(len(x), len(y)) // _BYTES_PER_EDIT)
    if abs(len(x) - len(y)) >= apart:
        return distance
    first, second = sorted([content(x), content(y)])  # so that the order does not matter
    edits = count_edits(first, second, most=apart)
    floor = floor_of(metric)
    return min(distance, floor + (1 - floor) * edits / apart)
