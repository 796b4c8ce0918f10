"""The matching rule of the `shuffle` combiner.

An *anchor* is an 8-byte string whose hash falls in the lowest part of the range, so the same
content gives the same anchors wherever it lies. Each distinct anchor of a block of y votes for
the block of x in which it first occurs. The block with most votes is its partner, the earlier on
a tie. A block without votes stays behind the block of y before it.
"""

import numpy as np

from ncdcli.arrays import Array

_ANCHORS_PER_BLOCK = 128
_STEP = 1 << 20  # positions hashed at a time, which bounds the temporary arrays


def _anchors(data: bytes, block: int) -> tuple[Array, Array]:
    """The anchors' hashes, and the block in which each starts."""
    windows = np.ndarray(max(len(data) - 7, 0), "<u8", data, strides=(1,))
    limit = np.uint64((2**64 - 1) // max(block // _ANCHORS_PER_BLOCK, 1))
    hashes, blocks = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
    for start in range(0, len(windows), _STEP):
        # The constant keeps runs of zeros, which say nothing, from all being anchors.
        mixed = (windows[start : start + _STEP] + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        kept = np.flatnonzero(mixed <= limit)
        kept = kept[np.diff(mixed[kept], prepend=np.uint64(0)) != 0]
        hashes.append(mixed[kept])
        blocks.append((kept + start) // block)
    return np.concatenate(hashes), np.concatenate(blocks)


def partners(x: bytes, y: bytes, block: int) -> list[int]:
    """For each block of y, the block of x that it should follow."""
    x_blocks, y_blocks = -(-len(x) // block), -(-len(y) // block)
    x_hashes, x_homes = _anchors(x, block)
    y_hashes, y_homes = _anchors(y, block)
    known, first = np.unique(x_hashes, return_index=True)
    found = np.isin(y_hashes, known)
    width = max(len(known), 1)
    voter, anchor = np.divmod(
        np.unique(y_homes[found] * width + np.searchsorted(known, y_hashes[found])), width
    )
    pairs, votes = np.unique(voter * x_blocks + x_homes[first[anchor]], return_counts=True)
    winners: dict[int, int] = {}
    for pair in pairs[np.argsort(-votes, kind="stable")].tolist():
        winners.setdefault(*divmod(pair, x_blocks))
    chosen = [x_blocks - 1]
    for position in range(y_blocks):
        chosen.append(winners.get(position, chosen[-1]))
    return chosen[1:]
