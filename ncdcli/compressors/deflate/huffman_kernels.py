"""The size of a deflate block, from the counts of its tokens alone.

**The algorithm** (RFC 1951). A block has one Huffman code for literals and match lengths, and one
for distances. Their code lengths are run-length coded, and sent in a third Huffman code: the
header. zlib writes the shortest of that "dynamic" block, a block in fixed codes, and a stored one.

**Exactness.** The header depends on how equal weights are ordered, so the heap here is zlib's. A
block is *declined*, and left to zlib, if zlib would have ended it sooner or had to shorten a code.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, u32, u64

# Token counts lie in one array: literals, end of block, length symbols, then distance symbols.
END_OF_BLOCK, FIRST_LENGTH, FIRST_DISTANCE, SYMBOLS = 256, 257, 286, 316

# The tables of RFC 1951.
_LENGTH_EXTRA = [0] * 8 + [bits for bits in range(1, 6) for _ in range(4)] + [0]
_DISTANCE_EXTRA = [0, 0] + [bits for bits in range(14) for _ in range(2)]
EXTRA_BITS = np.array([0] * FIRST_LENGTH + _LENGTH_EXTRA + _DISTANCE_EXTRA, np.uint32)
_FIXED_BITS = np.repeat([8, 9, 7, 8, 5], [144, 112, 24, 6, 30]).astype(np.uint32)
_HEADER_ORDER = np.array([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15])
_HEADER_SYMBOLS = 19
_REPEAT, _FEW_ZEROS, _MANY_ZEROS = 16, 17, 18  # 3 to 6 again, 3 to 10 zeros, 11 to 138 zeros
_MAX_CODE, _MAX_HEADER_CODE = 15, 7
_BLOCK_TYPE_BITS = 3
_COUNTS_BITS = 14  # the header fields that say how many code lengths of each kind follow

_BLOCK_TOKENS = 16_383  # zlib ends a block after this many tokens

# n log2 n for each count, in fixed point so that sums vectorise. All rounding is under one bit.
_ENTROPY_SCALE = 1024
_COUNTS = np.arange(_BLOCK_TOKENS)
ENTROPIES = (_ENTROPY_SCALE * _COUNTS * np.log2(_COUNTS.clip(1))).astype(np.int32)
_MIN_HEADER_BITS = _COUNTS_BITS + 3 * 4 - 1  # it sends four code lengths; less one for rounding

# An entry of the heap is weight << 16 | depth << 10 | node. The node breaks no tie.
_WEIGHT_SHIFT, _DEPTH_SHIFT = 16, 10
_NODE_MASK, _DEPTH_MASK = 0x3FF, 0xFC00
_HEAVIEST = 0xFFFFFFFF  # follows the last entry, so that a lone left child needs no test
_TOO_LONG = -(1 << 40)  # as a number of bits: any sum with it stays negative


class Workspace(NamedTuple):
    """Scratch for building one code. Each array is uint32, with room for all nodes of a tree."""

    symbols: Array  # the symbol of each leaf
    heap: Array  # from index 1
    parents: Array
    code_lengths: Array  # of each node, leaves first
    header_counts: Array


def workspace() -> Workspace:
    return Workspace(*np.empty((len(Workspace._fields), 2 * SYMBOLS), np.uint32))


@helper
def _sift_down(heap: Array, size: np.uint64, node: np.uint64, entry: np.uint32) -> None:
    child = node + node
    while child <= size:
        left, right = heap[child], heap[child + u64(1)]
        is_right = right <= (left | _NODE_MASK)
        child += u64(is_right)
        smaller = right if is_right else left
        if entry <= (smaller | _NODE_MASK):
            break
        heap[node] = smaller
        node, child = child, child + child
    heap[node] = entry


@helper
def build_code(counts: Array, longest: int, work: Workspace) -> tuple[int, int]:
    """Build zlib's Huffman code. Returns the bits of the coded symbols, and the number of leaves.

    The bits are negative if some code is longer than `longest`.
    """
    symbols, heap, parents, code_lengths, _ = work
    leaves = u64(0)
    for symbol in range(len(counts)):
        symbols[leaves] = symbol
        leaves += u64(counts[u64(symbol)] != 0)
    if leaves < 2:  # zlib adds symbols until there are two, and each gets one bit
        only = i64(symbols[0]) if leaves else 0
        symbols[0], symbols[1] = (only, only + 1) if only < 2 else (0, only)
        code_lengths[0] = code_lengths[1] = 1
        return i64(counts[only]), 2

    for leaf in range(leaves):
        heap[leaf + u64(1)] = (counts[symbols[leaf]] << _WEIGHT_SHIFT) | leaf
    size = leaves
    heap[size + u64(1)] = _HEAVIEST
    for top in range(i64(leaves) // 2, 0, -1):
        _sift_down(heap, size, u64(top), heap[u64(top)])

    # Join the two lightest trees until one is left. Each join adds a bit to all that is under it.
    bits = 0
    node = leaves
    while size > 1:
        first, last = heap[1], heap[size]
        heap[size] = _HEAVIEST
        size -= u64(1)
        _sift_down(heap, size, u64(1), last)
        second = heap[1]
        parents[first & u64(_NODE_MASK)] = node
        parents[second & u64(_NODE_MASK)] = node
        weight = (first >> u64(_WEIGHT_SHIFT)) + (second >> u64(_WEIGHT_SHIFT))
        depth = max(first & u64(_DEPTH_MASK), second & u64(_DEPTH_MASK)) + u64(1 << _DEPTH_SHIFT)
        _sift_down(heap, size, u64(1), u32((weight << u64(_WEIGHT_SHIFT)) | depth | node))
        bits += i64(weight)
        node += u64(1)

    code_lengths[node - u64(1)] = 0
    for child in range(i64(node) - 2, -1, -1):
        code_lengths[u64(child)] = code_lengths[parents[u64(child)]] + 1
    height = (heap[1] & _DEPTH_MASK) >> _DEPTH_SHIFT
    return bits if height <= longest else _TOO_LONG, i64(leaves)


@helper
def _count_header(leaves: int, work: Workspace) -> None:
    """Count the symbols that describe the code just built, with zlib's run-length coding."""
    symbols, _, _, code_lengths, header = work
    leaf = 0
    next_symbol = 0
    while leaf < leaves:
        zeros = i64(symbols[u64(leaf)]) - next_symbol
        if zeros >= 138:
            header[_MANY_ZEROS] += zeros // 138
            zeros %= 138
        zeros_symbol = 0 if zeros < 3 else _FEW_ZEROS if zeros < 11 else _MANY_ZEROS
        header[u64(zeros_symbol)] += zeros if zeros < 3 else 1

        length = code_lengths[u64(leaf)]
        next_symbol = i64(symbols[u64(leaf)]) + 1
        leaf += 1
        run = 1
        while leaf < leaves and (
            (symbols[u64(leaf)] == next_symbol) & (code_lengths[u64(leaf)] == length)
        ):
            leaf += 1
            next_symbol += 1
            run += 1
        if run > 3:  # the length itself, then repeats of 3 to 6, then the 1 or 2 that are left
            header[_REPEAT] += (run + 2) // 6
            left = (run - 1) % 6
            run = 1 + (left if left < 3 else 0)
        header[length] += run


@helper
def _dynamic_bits(counts: Array, work: Workspace) -> int:
    """The bits of a dynamic block, without its tokens' extra bits. Negative if it is declined."""
    header = work.header_counts[:_HEADER_SYMBOLS]
    for symbol in range(_HEADER_SYMBOLS):
        header[symbol] = 0
    bits = _COUNTS_BITS
    # One loop, so that `build_code` is compiled into this once: lengths, distances, the header.
    for code in range(3):
        is_header = code == 2
        weights = counts[:FIRST_DISTANCE] if code == 0 else counts[FIRST_DISTANCE:]
        longest = _MAX_HEADER_CODE if is_header else _MAX_CODE
        coded_bits, leaves = build_code(header if is_header else weights, longest, work)
        bits += coded_bits
        if not is_header:
            _count_header(leaves, work)
    sent = _HEADER_SYMBOLS  # the header's own code lengths: 3 bits each, and no zeros at the end
    while sent > 4 and header[_HEADER_ORDER[sent - 1]] == 0:
        sent -= 1
    run_length_bits = 2 * header[_REPEAT] + 3 * header[_FEW_ZEROS] + 7 * header[_MANY_ZEROS]
    return bits + 3 * sent + run_length_bits


@helper
def _block_bytes(counts: Array, input_bytes: int, work: Workspace) -> int:
    """The bytes of the one block that holds these tokens, or -1."""
    counts[END_OF_BLOCK] = 1
    tokens = extra_bits = fixed_bits = 0
    for symbol in range(SYMBOLS):
        tokens += counts[symbol] if symbol < FIRST_DISTANCE else 0
        extra_bits += counts[symbol] * EXTRA_BITS[symbol]
        fixed_bits += counts[symbol] * _FIXED_BITS[symbol]
    if tokens >= _BLOCK_TOKENS:
        return -1
    dynamic_bits = _dynamic_bits(counts, work)
    if dynamic_bits < 0:
        return -1
    coded_bytes = (min(dynamic_bits, fixed_bits) + extra_bits + _BLOCK_TYPE_BITS + 7) >> 3
    stored_bytes = input_bytes + 4  # as zlib compares it: without the byte for the block's type
    return stored_bytes + 1 if stored_bytes <= coded_bytes else coded_bytes


@kernel
def deflate_sizes(tokens: Array, sizes: Array, work: Workspace) -> None:
    """Replace each input length by its deflated length, or by -1. A -1 stays.

    tokens: uint32 (inputs, SYMBOLS)
    sizes: int64 (inputs)
    """
    for row in range(len(sizes)):
        if sizes[row] >= 0:
            sizes[row] = _block_bytes(tokens[row], sizes[row], work)


@kernel
def min_sizes(tokens: Array, sizes: Array, entropies: Array) -> None:
    """Replace each input length by a lower bound on its deflated length, or by 0 if declined.

    No Huffman code beats the entropy, and a header spends at least half a bit on each symbol.

    entropies: int32, `ENTROPIES`
    """
    for row in range(len(sizes)):
        counts = tokens[row]
        counts[END_OF_BLOCK] = 1
        lengths = distances = used = extra_bits = fixed_bits = 0
        for symbol in range(SYMBOLS):
            lengths += counts[symbol] if symbol < FIRST_DISTANCE else 0
            distances += counts[symbol] if symbol >= FIRST_DISTANCE else 0
            used += counts[symbol] != 0
            extra_bits += counts[symbol] * EXTRA_BITS[symbol]
            fixed_bits += counts[symbol] * _FIXED_BITS[symbol]
        if sizes[row] < 0 or lengths >= _BLOCK_TOKENS:
            sizes[row] = 0
            continue
        scaled_bits = entropies[lengths] + entropies[distances]
        for symbol in range(SYMBOLS):
            scaled_bits -= entropies[counts[symbol]]
        dynamic_bits = scaled_bits // _ENTROPY_SCALE + _MIN_HEADER_BITS + used // 2
        coded_bytes = (min(dynamic_bits, fixed_bits) + extra_bits + _BLOCK_TYPE_BITS) >> 3
        sizes[row] = min(coded_bytes, sizes[row])
