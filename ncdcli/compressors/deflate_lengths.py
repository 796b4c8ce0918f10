"""Deflate's exact length for one prefix and many references: the arrays around the kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.compressors import DEFLATE_WINDOW, deflate_kernel
from ncdcli.compressors.base import Spread
from ncdcli.items import Item, blocks_of, content
from ncdcli.jit import PADDING, Array, offsets_of, pack


def _scratch() -> tuple[Array, Array, Array]:
    """An empty window, and the heads and links of its hash chains."""
    return (
        np.zeros(DEFLATE_WINDOW + 2 * PADDING, np.uint8),
        np.zeros(deflate_kernel.BUCKETS, np.uint16),
        np.empty(DEFLATE_WINDOW + PADDING, np.uint16),
    )


def _match_block(items: Sequence[Item]) -> tuple[Array, Array, Array, Array]:
    fits = np.array([len(item) < DEFLATE_WINDOW for item in items])
    data, offsets = pack([content(x) if ok else b"" for x, ok in zip(items, fits, strict=True)])
    best = np.zeros(offsets[-1], np.uint32)
    crowding = np.empty(len(items), np.int64)
    tally = np.zeros(deflate_kernel.BUCKETS, np.uint16)
    deflate_kernel.match_within(data, offsets, *_scratch(), tally, best, crowding)
    crowding[~fits] = deflate_kernel.CHAIN_LIMIT
    return data[:-PADDING], np.diff(offsets), best, crowding


@dataclass
class Matches:
    """References, with the best match that each position has within its own reference."""

    data: Array  # uint8, end to end
    offsets: Array
    best: Array  # uint32 for each byte: length << 16 | distance
    crowding: Array  # for each reference, the length of zlib's longest hash chain

    @classmethod
    def within(cls, items: Sequence[Item], spread: Spread) -> "Matches":
        blocks = spread(_match_block, blocks_of(items), "matching", threads=True)
        data, lengths, best, crowding = map(np.concatenate, zip(*blocks, strict=True))
        return cls(data, offsets_of(lengths), best, crowding)

    def deflated(self, prefix: bytes, columns: Array) -> Array:
        """The raw deflate length of prefix + reference at level 9, or -1 where zlib must say."""
        sizes = np.full(len(columns), -1, np.int64)
        if 3 <= len(prefix) < DEFLATE_WINDOW:
            window, head, links = _scratch()
            window[: len(prefix)] = np.frombuffer(prefix, np.uint8)
            deflate_kernel.deflated_sizes(
                window,
                len(prefix),
                head,
                links,
                np.zeros(deflate_kernel.BUCKETS, np.uint16),
                (self.data, self.offsets, self.best, self.crowding),
                columns,
                np.zeros((deflate_kernel.WORK_ROWS, deflate_kernel.WORK_COLUMNS), np.uint32),
                sizes,
            )
        return sizes
