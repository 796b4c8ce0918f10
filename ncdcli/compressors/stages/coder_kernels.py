"""The size of a block under each entropy coder, from its counts of symbols alone.

`codec.py` gives the formats. The adaptive arithmetic code needs no pass over the data: whatever
the order of the symbols, the product of their probabilities is the Dirichlet-multinomial's, which
is a ratio of gamma functions of the counts.
"""

import math

import numpy as np

from ncdcli.compressors.deflate.huffman_kernels import (
    END_OF_BLOCK,
    EXTRA_BITS,
    FIRST_DISTANCE,
    SYMBOLS,
    Workspace,
    build_code,
)
from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel

PLAIN, GAMMA, HUFFMAN, ARITHMETIC = range(4)

_LENGTH_BYTES = 2  # each block begins with its length
_SYMBOL_BITS = 9  # for an uncoded byte or token
_DISTANCE_BITS = 15  # for an uncoded distance; with a flag and its length, a match takes 24
_CODE_LENGTH_BITS = 5  # in a Huffman code's table
_NO_LIMIT = 63  # on the length of a Huffman code
_PSEUDO_COUNT = 1 / 16  # small, as a text uses few of the 256 bytes
_ARITHMETIC_END_BITS = 2.0
_GAMMA_BITS = np.array([2 * rank.bit_length() - 1 for rank in range(1, 257)], np.uint32)


@helper
def _log2_rising(start: float, count: int) -> float:
    """The logarithm of start (start + 1) ... (start + count - 1)."""
    return (math.lgamma(count + start) - math.lgamma(start)) / math.log(2)


@helper
def _alphabet_bits(counts: Array, coder: int, work: Workspace) -> float:
    if coder == HUFFMAN:
        coded_bits, leaves = build_code(counts, i64(_NO_LIMIT), work)
        return float(coded_bits + _SYMBOL_BITS + leaves * (_SYMBOL_BITS + _CODE_LENGTH_BITS))
    total = 0
    bits = 0.0
    for symbol in range(len(counts)):
        total += counts[symbol]
        if coder == GAMMA:
            bits += counts[symbol] * _GAMMA_BITS[symbol]
        elif counts[symbol]:
            bits -= _log2_rising(_PSEUDO_COUNT, i64(counts[symbol]))
    if coder == ARITHMETIC:
        bits += _log2_rising(len(counts) * _PSEUDO_COUNT, total)
    return bits


@kernel
def stage_sizes(counts: Array, coder: int, sizes: Array, work: Workspace) -> None:
    """Replace each of `sizes` by the bytes of its block. A -1 stays.

    counts: uint32 (blocks, 256) of bytes, or (blocks, SYMBOLS) of LZ77's tokens
    sizes: int64 (blocks)
    """
    are_tokens = counts.shape[1] == SYMBOLS
    for row in range(len(sizes)):
        if sizes[row] < 0:
            continue
        symbols = counts[row]
        bits = _ARITHMETIC_END_BITS if coder == ARITHMETIC else 0.0
        if coder == PLAIN:
            for symbol in range(len(symbols)):
                token_bits = _SYMBOL_BITS if symbol < FIRST_DISTANCE else _DISTANCE_BITS
                bits += symbols[symbol] * (token_bits if are_tokens else 8)
        else:
            for alphabet in range(2 if are_tokens else 1):
                some = symbols[FIRST_DISTANCE:] if alphabet else symbols[:FIRST_DISTANCE]
                bits += _alphabet_bits(some, coder, work)
            for symbol in range(END_OF_BLOCK, len(symbols)):
                bits += symbols[symbol] * EXTRA_BITS[symbol]
        sizes[row] = _LENGTH_BYTES + math.ceil(bits / 8)
