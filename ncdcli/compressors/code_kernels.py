"""The sizes of entropy codes, from counts of symbols alone.

Deflate builds Huffman codes for a block's tokens, and writes the shortest of a stored, a
fixed-code and a dynamic-code block. The header of a dynamic block depends on how equal weights
are ordered, so the heap here is zlib's. A block is declined if zlib would have ended it sooner,
or would have had to shorten a code.

The coders of the single stages are here too; `stages.py` gives their formats.
"""

import math

import numpy as np

from ncdcli.arrays import Array
from ncdcli.jit import helper, i64, kernel, u64

_BLOCK_TOKENS = 16_383

# Token counts lie in one array: literals, end of block, length codes, then distance codes.
END_OF_BLOCK, FIRST_DISTANCE, SYMBOLS = 256, 286, 316
_LENGTH_EXTRA = [0] * 8 + [bits for bits in range(1, 6) for _ in range(4)] + [0]
_DISTANCE_EXTRA = [0, 0] + [bits for bits in range(14) for _ in range(2)]
EXTRA_BITS = np.array([0] * 257 + _LENGTH_EXTRA + _DISTANCE_EXTRA, np.uint32)
_FIXED_BITS = np.repeat([8, 9, 7, 8, 5], [144, 112, 24, 6, 30]).astype(np.uint32)
_HEADER_ORDER = np.array([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15])

_GAMMA_BITS = np.array([2 * rank.bit_length() - 1 for rank in range(1, 257)], np.uint32)

PLAIN, GAMMA, HUFFMAN, ARITHMETIC = range(4)

# Rows of the scratch array.
_HEADER, _USED, _HEAP, _PARENT, _BITS = range(5)
WORK_SHAPE = 5, 640


@helper
def _sift(heap: Array, size: np.uint64, node: np.uint64, entry: np.uint32) -> None:
    """zlib's sift-down. An entry is weight << 16 | depth << 10 | node; the node breaks no tie."""
    child = node + node
    while child <= size:
        left, right = heap[child], heap[child + u64(1)]
        child += u64(right <= left | 1023)
        smaller = right if right <= left | 1023 else left
        if entry <= smaller | 1023:
            break
        heap[node] = smaller
        node, child = child, child + child
    heap[node] = entry


@helper
def _code_bits(counts: Array, limit: int, work: Array) -> tuple[int, int]:
    """Build zlib's Huffman code. Returns the bits of the coded symbols and how many are used.

    Row _USED lists those symbols, and row _BITS their code lengths. A code that would exceed
    `limit` bits gives a negative total.
    """
    used, heap, parent, bits = work[_USED], work[_HEAP], work[_PARENT], work[_BITS]
    leaves = u64(0)
    for symbol in range(len(counts)):
        used[leaves] = symbol
        leaves += u64(counts[u64(symbol)] != 0)
    if leaves < 2:  # zlib adds symbols until there are two, and each gets one bit
        only = i64(used[0]) if leaves else 0
        used[0], used[1] = (only, only + 1) if only < 2 else (0, only)
        bits[0] = bits[1] = 1
        return i64(counts[only]), 2
    for leaf in range(leaves):
        heap[leaf + u64(1)] = counts[used[leaf]] << 16 | leaf
    size = node = leaves
    heap[size + u64(1)] = 0xFFFFFFFF  # loses every comparison, so a lone left child needs no test
    for top in range(i64(leaves) // 2, 0, -1):
        _sift(heap, size, u64(top), heap[u64(top)])
    total = 0
    while size > 1:
        first, last = heap[1], heap[size]
        heap[size] = 0xFFFFFFFF
        size -= u64(1)
        _sift(heap, size, u64(1), last)
        second = heap[1]
        parent[first & u64(1023)] = parent[second & u64(1023)] = node
        weight = (first >> u64(16)) + (second >> u64(16))
        depth = max(first & u64(0xFC00), second & u64(0xFC00)) + u64(1024)
        _sift(heap, size, u64(1), np.uint32(weight << u64(16) | depth | node))
        total += i64(weight)
        node += u64(1)
    bits[node - u64(1)] = 0
    for child in range(i64(node) - 2, -1, -1):
        bits[u64(child)] = bits[parent[u64(child)]] + 1
    return total if heap[1] >> 10 & 63 <= limit else -(1 << 40), i64(leaves)


@helper
def _count_header(leaves: int, work: Array) -> None:
    """Count the symbols that describe the code just built, with zlib's run-length coding."""
    used, bits, header = work[_USED], work[_BITS], work[_HEADER]
    leaf = expected = 0
    while leaf < leaves:
        zeros = i64(used[u64(leaf)]) - expected
        if zeros >= 138:
            header[18] += zeros // 138
            zeros %= 138
        header[u64(0 if zeros < 3 else 17 if zeros < 11 else 18)] += zeros if zeros < 3 else 1
        length, expected, run = bits[u64(leaf)], i64(used[u64(leaf)]) + 1, 1
        leaf += 1
        while leaf < leaves and (used[u64(leaf)] == expected) & (bits[u64(leaf)] == length):
            leaf, expected, run = leaf + 1, expected + 1, run + 1
        if run > 3:  # the length itself, then repeats of 3 to 6
            header[16] += (run + 2) // 6
            run = 1 + ((run - 1) % 6 if (run - 1) % 6 < 3 else 0)
        header[length] += run


@helper
def _deflate_bytes(counts: Array, nbytes: int, work: Array) -> int:
    """The bytes of the one block that holds these tokens, or -1."""
    header = work[_HEADER]
    counts[END_OF_BLOCK] = 1
    tokens = extra = fixed = 0
    for symbol in range(SYMBOLS):
        tokens += counts[symbol] if symbol < FIRST_DISTANCE else 0
        extra += counts[symbol] * EXTRA_BITS[symbol]
        fixed += counts[symbol] * _FIXED_BITS[symbol]
    if tokens >= _BLOCK_TOKENS:
        return -1
    for symbol in range(19):
        header[symbol] = 0
    dynamic = 14
    for tree in range(3):  # literals and lengths, distances, then the code of those two codes
        start, stop = (FIRST_DISTANCE, SYMBOLS) if tree else (0, FIRST_DISTANCE)
        weights = header[:19] if tree == 2 else counts[start:stop]
        bits, leaves = _code_bits(weights, 7 if tree == 2 else 15, work)
        dynamic += bits
        if tree < 2:
            _count_header(leaves, work)
    if dynamic < 0:
        return -1
    sent = 19
    while sent > 4 and header[_HEADER_ORDER[sent - 1]] == 0:
        sent -= 1
    dynamic += 3 * sent + 2 * header[16] + 3 * header[17] + 7 * header[18]
    coded = (min(dynamic, fixed) + extra + 3 + 7) >> 3
    return nbytes + 5 if nbytes + 4 <= coded else coded


@kernel
def deflate_sizes(tokens: Array, sizes: Array, work: Array) -> None:
    """Replace each input length in `sizes` by its deflated length, or by -1. -1 stays."""
    for row in range(len(sizes)):
        if sizes[row] >= 0:
            sizes[row] = _deflate_bytes(tokens[row], sizes[row], work)


@helper
def _stage_bits(counts: Array, coder: int, work: Array) -> float:
    """The bits for the symbols of one alphabet."""
    total, bits = 0, 0.0
    if coder == HUFFMAN:
        coded, leaves = _code_bits(counts, i64(63), work)
        return coded + 9.0 + leaves * (9 + 5)
    for symbol in range(len(counts)):
        total += counts[symbol]
        if coder == GAMMA:
            bits += counts[symbol] * _GAMMA_BITS[symbol]
        elif counts[symbol]:
            bits -= (math.lgamma(counts[symbol] + 1 / 16) - math.lgamma(1 / 16)) / math.log(2)
    if coder == ARITHMETIC:
        bits += (math.lgamma(total + len(counts) / 16) - math.lgamma(len(counts) / 16)) / math.log(
            2
        )
    return bits


@kernel
def stage_sizes(counts: Array, coder: int, sizes: Array, work: Array) -> None:
    """The bytes of a block for each row of counts, of bytes or of tokens. A size of -1 stays."""
    tokens = counts.shape[1] == SYMBOLS
    for row in range(len(sizes)):
        if sizes[row] < 0:
            continue
        bits, symbols = 2.0 * (coder == ARITHMETIC), counts[row]
        if coder == PLAIN:
            for symbol in range(len(symbols)):
                bits += symbols[symbol] * (
                    8 if not tokens else 9 if symbol < FIRST_DISTANCE else 15
                )
        else:
            for alphabet in range(1 + tokens):
                some = symbols[FIRST_DISTANCE:] if alphabet else symbols[:FIRST_DISTANCE]
                bits += _stage_bits(some, coder, work)
            for symbol in range(END_OF_BLOCK, len(symbols)):
                bits += symbols[symbol] * EXTRA_BITS[symbol]
        sizes[row] = 2 + math.ceil(bits / 8)
