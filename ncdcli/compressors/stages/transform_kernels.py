"""The byte transforms of the single stages: Burrows-Wheeler, move-to-front and run lengths.

The Burrows-Wheeler transform sorts suffixes, which would be most of the cost of a pair. But a
reference's suffixes keep their order whatever comes before them, and the prefix's keep theirs too,
except the few that reach its end. So each side is sorted once, and a pair costs only a merge.
"""

from typing import NamedTuple

from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.core.arrays import PADDING, Array
from ncdcli.core.jit import helper, i64, kernel, load8, trailing_zeros, u64

BWT, MTF, RLE = 1, 2, 4  # flags; the transforms run in this order

_RUN = 4  # equal bytes, after which a count follows, as in bzip2
_EACH_BYTE = u64(0x0101010101010101)  # times a byte, it gives eight copies
_FIRST_EIGHT = u64(0x0706050403020100)


class Sorted(NamedTuple):
    """Texts that each fit a block, with their suffix arrays."""

    offsets: Array  # int64 (texts + 1)
    data: Array  # uint8: end to end
    orders: Array  # uint16, beside `data`: where each text's suffixes start, in sorted order


class Prefix(NamedTuple):
    data: Array  # uint8
    settled: Array  # uint16: the sorted suffixes whose order no following text can change


class TransformScratch(NamedTuple):
    """Each array except `recent` has room for a block and twice PADDING."""

    text: Array  # uint8
    output: Array  # uint8
    recent: Array  # uint64 (32): move-to-front's list of all bytes
    prefix_order: Array  # uint16
    order: Array  # uint16


@helper
def _precedes(text: Array, end: int, a: int, b: int) -> bool:
    """Whether the suffix at a sorts before the one at b. Zeros must follow text[:end]."""
    left, right = load8(text, a), load8(text, b)
    while left == right:
        a, b = a + 8, b + 8
        if max(a, b) >= end:
            return a > b
        left, right = load8(text, a), load8(text, b)
    shift = trailing_zeros(left ^ right) & u64(56)  # of the first byte that differs
    return ((left >> shift) & u64(255)) < ((right >> shift) & u64(255))


@helper
def _merge(text: Array, end: int, first: Array, second: Array, shift: int, out: Array) -> None:
    """Merge two sorted lists of suffixes; the second counts its positions from `shift`."""
    i = j = 0
    while i < len(first) and j < len(second):
        a, b = i64(first[u64(i)]), second[u64(j)] + shift
        takes_first = _precedes(text, end, a, b)
        out[u64(i + j)] = a if takes_first else b
        i += takes_first
        j += 1 - takes_first
    for rest in range(i, len(first)):
        out[u64(rest + j)] = first[u64(rest)]
    for rest in range(j, len(second)):
        out[u64(len(first) + rest)] = second[u64(rest)] + shift


@helper
def _place(text: Array, start: int, data: Array) -> int:
    """Copy data into a text, with zeros after it. Returns where it ends."""
    for position in range(len(data)):
        text[u64(start + position)] = data[u64(position)]
    for position in range(2 * PADDING):
        text[u64(start + len(data) + position)] = 0
    return start + len(data)


@kernel
def sort_suffixes(texts: Sorted, scratch: TransformScratch) -> None:
    """Fill `texts.orders`, by a merge sort from the bottom up."""
    for item in range(len(texts.offsets) - 1):
        first, last = texts.offsets[item], texts.offsets[item + 1]
        end = _place(scratch.text, i64(0), texts.data[first:last])
        order = texts.orders[first:last]
        for position in range(end):
            order[position] = position
        width = 1
        while width < end:
            for at in range(0, end, 2 * width):
                left, right = order[at : at + width], order[at + width : at + 2 * width]
                _merge(scratch.text, end, left, right, i64(0), scratch.order[at:])
            for position in range(end):
                order[u64(position)] = scratch.order[u64(position)]
            width *= 2


@helper
def _insert(text: Array, end: int, order: Array, suffix: int) -> None:
    """Add a suffix to `order`, which holds all those that start before it."""
    low, high = 0, suffix
    while low < high:
        middle = (low + high) >> 1
        if _precedes(text, end, i64(order[u64(middle)]), suffix):
            low = middle + 1
        else:
            high = middle
    for at in range(suffix, low, -1):
        order[u64(at)] = order[u64(at - 1)]
    order[u64(low)] = suffix


@helper
def _move_to_front(data: Array, recent: Array) -> None:
    """The list of recent bytes is kept in 64-bit words, to search and shift eight at a time."""
    for word in range(32):
        recent[word] = _FIRST_EIGHT + _EACH_BYTE * u64(8 * word)
    for position in range(len(data)):
        byte = carried = u64(data[u64(position)])
        for word in range(32):
            eight = recent[word]
            differing = eight ^ (byte * _EACH_BYTE)
            # The lowest bit of this is the top bit of the first zero byte, if there is one.
            found = (differing - _EACH_BYTE) & ~differing & (_EACH_BYTE << u64(7))
            moved = found ^ (found - u64(1))  # the bytes up to that one, or all
            recent[word] = (((eight << u64(8)) | carried) & moved) | (eight & ~moved)
            if found:
                data[u64(position)] = u64(8 * word) + (trailing_zeros(found) >> u64(3))
                break
            carried = eight >> u64(56)


@helper
def _count_bytes(data: Array, with_runs: bool, counts: Array) -> None:
    """Count the bytes of data or, `with_runs`, of its run-length code."""
    for symbol in range(256):
        counts[symbol] = 0
    position = 0
    run = 0
    previous = -1
    while position < len(data):
        byte = i64(data[u64(position)])
        counts[u64(byte)] += 1
        position += 1
        run = run * (byte == previous) + 1
        previous = byte
        if with_runs and run == _RUN:
            more = 0
            while more < 255 and position < len(data) and data[u64(position)] == byte:
                position += 1
                more += 1
            counts[u64(more)] += 1
            run = 0


@kernel
def count_pairs(
    transforms: int,
    prefix: Prefix,
    references: Sorted,
    columns: Array,
    scratch: TransformScratch,
    counts: Array,
    lengths: Array,
) -> None:
    """Count the transformed bytes of the prefix joined to each listed reference.

    counts: uint32 (columns, 256)
    lengths: int64 (columns); becomes -1 for a pair that is longer than a block, and a -1 stays
    """
    text, output, recent, prefix_order, order = scratch
    joint = _place(text, i64(0), prefix.data)
    for pair in range(len(columns)):
        first, last = references.offsets[columns[pair]], references.offsets[columns[pair] + 1]
        if lengths[pair] < 0 or joint + last - first > DEFLATE_WINDOW:
            lengths[pair] = -1
            continue
        end = _place(text, joint, references.data[first:last])
        if transforms & BWT:
            for at in range(len(prefix.settled)):
                prefix_order[u64(at)] = prefix.settled[u64(at)]
            for suffix in range(len(prefix.settled), joint):
                _insert(text, end, prefix_order, suffix)
            _merge(text, end, prefix_order[:joint], references.orders[first:last], joint, order)
            for at in range(end):  # the byte before each suffix, or the last for the whole text
                output[u64(at)] = text[u64((order[u64(at)] or end) - 1)]
        else:
            _place(output, i64(0), text[:end])
        if transforms & MTF:
            _move_to_front(output[:end], recent)
        _count_bytes(output[:end], (transforms & RLE) != 0, counts[pair])
