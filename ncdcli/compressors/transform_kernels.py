"""The byte transforms of the single stages: Burrows-Wheeler, move-to-front and run lengths.

The Burrows-Wheeler transform sorts suffixes, which would be most of the cost of a pair. But a
reference's suffixes keep their order whatever comes before them, and the prefix's keep theirs too,
except the few that reach its end. So each side is sorted once, and a pair costs only a merge.
"""

from ncdcli.arrays import PADDING, Array
from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.jit import helper, i64, kernel, load8, trailing_zeros, u64

BWT, MTF, RLE = 1, 2, 4  # flags; the stages run in this order
_ONES = u64(0x0101010101010101)


@helper
def _precedes(text: Array, end: int, a: int, b: int) -> bool:
    """Whether the suffix at a sorts before the one at b. Zeros must follow text[:end]."""
    left, right = load8(text, a), load8(text, b)
    while left == right:
        a, b = a + 8, b + 8
        if max(a, b) >= end:
            return a > b
        left, right = load8(text, a), load8(text, b)
    shift = trailing_zeros(left ^ right) & u64(56)
    return left >> shift & u64(255) < right >> shift & u64(255)


@helper
def _merge(text: Array, end: int, first: Array, second: Array, shift: int, out: Array) -> None:
    """Merge two sorted lists of suffixes; the second counts its positions from `shift`."""
    i = j = 0
    while i < len(first) and j < len(second):
        a, b = i64(first[u64(i)]), second[u64(j)] + shift
        earlier = _precedes(text, end, a, b)
        out[u64(i + j)] = a if earlier else b
        i, j = i + earlier, j + 1 - earlier
    for rest in range(i, len(first)):
        out[u64(rest + j)] = first[u64(rest)]
    for rest in range(j, len(second)):
        out[u64(len(first) + rest)] = second[u64(rest)] + shift


@helper
def _place(text: Array, start: int, data: Array) -> int:
    for position in range(len(data)):
        text[u64(start + position)] = data[u64(position)]
    for position in range(2 * PADDING):
        text[u64(start + len(data) + position)] = 0
    return start + len(data)


@kernel
def sort_suffixes(data: Array, offsets: Array, text: Array, spare: Array, orders: Array) -> None:
    """For each item, the positions of its suffixes in order, by merge sort."""
    for item in range(len(offsets) - 1):
        end = _place(text, i64(0), data[offsets[item] : offsets[item + 1]])
        order, width = orders[offsets[item] : offsets[item + 1]], 1
        for position in range(end):
            order[position] = position
        while width < end:
            for at in range(0, end, 2 * width):
                halves = order[at : at + width], order[at + width : at + 2 * width]
                _merge(text, end, halves[0], halves[1], i64(0), spare[at:])
            for position in range(end):
                order[u64(position)] = spare[u64(position)]
            width *= 2


@helper
def _insert(text: Array, end: int, order: Array, count: int, suffix: int) -> None:
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        if _precedes(text, end, i64(order[u64(middle)]), suffix):
            low = middle + 1
        else:
            high = middle
    for at in range(count, low, -1):
        order[u64(at)] = order[u64(at - 1)]
    order[u64(low)] = suffix


@helper
def _move_to_front(data: Array, recent: Array) -> None:
    """The list of recent bytes is kept in 64-bit words, to search and shift eight at a time."""
    for word in range(32):
        recent[word] = u64(0x0706050403020100) + _ONES * u64(8 * word)
    for position in range(len(data)):
        byte = carried = u64(data[u64(position)])
        for word in range(32):
            eight = recent[word]
            differ = eight ^ byte * _ONES
            found = differ - _ONES & ~differ & _ONES << u64(7)  # its lowest bit marks a zero byte
            moved = found ^ found - u64(1)
            recent[word] = (eight << u64(8) | carried) & moved | eight & ~moved
            if found:
                data[u64(position)] = u64(8 * word) + (trailing_zeros(found) >> u64(3))
                break
            carried = eight >> u64(56)


@helper
def _count(data: Array, runs: bool, counts: Array) -> None:
    """Count bytes; with `runs`, those of the run-length code."""
    for symbol in range(256):
        counts[symbol] = 0
    position, run, previous = 0, 0, -1
    while position < len(data):
        byte = i64(data[u64(position)])
        counts[u64(byte)] += 1
        position, run, previous = position + 1, run * (byte == previous) + 1, byte
        if runs and run == 4:
            more = 0
            while more < 255 and position < len(data) and data[u64(position)] == byte:
                position, more = position + 1, more + 1
            counts[u64(more)] += 1
            run = 0


@kernel
def count_pairs(
    stages: int,
    prefix: tuple[Array, Array, int],
    references: tuple[Array, Array, Array],
    columns: Array,
    scratch: tuple[Array, Array, Array, Array, Array],
    counts: Array,
    lengths: Array,
) -> None:
    """Count the bytes that the stages make of the prefix with each listed reference.

    The prefix is its bytes, its settled suffixes in order, and where the others begin. A length
    of -1 marks a pair that is longer than a block.
    """
    (head, settled, loose), (data, offsets, orders) = prefix, references
    text, out, recent, own, both = scratch
    joint = _place(text, i64(0), head)
    for slot in range(len(columns)):
        first, last = offsets[columns[slot]], offsets[columns[slot] + 1]
        if lengths[slot] < 0 or joint + last - first > DEFLATE_WINDOW:
            lengths[slot] = -1
            continue
        end = _place(text, joint, data[first:last])
        if stages & BWT:
            for at in range(len(settled)):
                own[u64(at)] = settled[u64(at)]
            for suffix in range(loose, joint):
                _insert(text, end, own, suffix, suffix)
            _merge(text, end, own[:joint], orders[first:last], joint, both)
            for at in range(end):
                out[u64(at)] = text[u64((both[u64(at)] or end) - 1)]
        else:
            _place(out, i64(0), text[:end])
        if stages & MTF:
            _move_to_front(out[:end], recent)
        _count(out[:end], stages & RLE != 0, counts[slot])
