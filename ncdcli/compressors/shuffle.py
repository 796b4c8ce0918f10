"""The matching rule of the `shuffle` combiner.

An *anchor* is an 8-byte string whose hash falls in the lowest part of the range, so the same
content gives the same anchors wherever it lies. Each distinct anchor of a block of y votes for
the block of x in which it first occurs. The block with most votes is its partner, the earlier on
a tie. A block without votes gets the same partner as the previous block of y.
"""

import math

import numpy as np

from ncdcli.core.arrays import GOLDEN, Array

_ANCHORS_PER_BLOCK = 128  # on average: enough that a block which is a tenth shared gets a dozen
_STEP = 1 << 20  # positions hashed at a time, which bounds the temporary arrays


def _anchors(data: bytes, block: int) -> tuple[Array, Array]:
    """The anchors' hashes, and the block in which each starts."""
    windows = np.ndarray(max(len(data) - 7, 0), "<u8", data, strides=(1,))
    limit = np.uint64((2**64 - 1) // max(block // _ANCHORS_PER_BLOCK, 1))
    hashes, blocks = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
    for start in range(0, len(windows), _STEP):
        # Adding one keeps runs of zeros, which say nothing, from all being anchors.
        mixed = (windows[start : start + _STEP] + np.uint64(1)) * GOLDEN
        kept = np.flatnonzero(mixed <= limit)
        kept = kept[np.diff(mixed[kept], prepend=np.uint64(0)) != 0]
        hashes.append(mixed[kept])
        blocks.append((kept + start) // block)
    return np.concatenate(hashes), np.concatenate(blocks)


def partners(x: bytes, y: bytes, block: int) -> list[int]:
    """For each block of y, the block of x that it should follow."""
    x_count, y_count = math.ceil(len(x) / block), math.ceil(len(y) / block)
    x_hashes, x_blocks = _anchors(x, block)
    y_hashes, y_blocks = _anchors(y, block)
    anchors, first_places = np.unique(x_hashes, return_index=True)
    home_of_anchor = x_blocks[first_places]

    # A pair of numbers is packed into one, so that `unique` can count pairs.
    in_x = np.isin(y_hashes, anchors)
    base = max(len(anchors), 1)
    distinct = np.unique(y_blocks[in_x] * base + np.searchsorted(anchors, y_hashes[in_x]))
    voters, voted_anchors = np.divmod(distinct, base)
    pairs, votes = np.unique(voters * x_count + home_of_anchor[voted_anchors], return_counts=True)

    winners: dict[int, int] = {}
    for pair in pairs[np.argsort(-votes, kind="stable")].tolist():
        y_block, x_block = divmod(pair, x_count)
        winners.setdefault(y_block, x_block)
    chosen = []
    partner = x_count - 1
    for y_block in range(y_count):
        partner = winners.get(y_block, partner)
        chosen.append(partner)
    return chosen
