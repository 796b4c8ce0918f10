"""The LZ77 parse of one prefix with many references: the arrays around its kernels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.arrays import PADDING, Array, offsets_of, pack
from ncdcli.compressors import DEFLATE_WINDOW, code_kernels, lz77_kernels
from ncdcli.compressors.base import Spread
from ncdcli.items import Item, blocks_of, content


def _scratch(start: bytes = b"") -> tuple[Array, Array, Array]:
    """A window that begins with some bytes, and the heads and links of its empty hash chains."""
    window = np.zeros(DEFLATE_WINDOW + 2 * PADDING, np.uint8)
    window[: len(start)] = np.frombuffer(start, np.uint8)
    return window, np.zeros(lz77_kernels.BUCKETS, np.uint16), np.zeros(len(window), np.uint16)


def tokens_of(block: bytes) -> Array:
    """The counts of the tokens of at most one window of data."""
    (window, head, links), counts = _scratch(block), np.zeros(code_kernels.SYMBOLS, np.uint32)
    lz77_kernels.count_alone(window, len(block), head, links, counts[:0], counts)
    return counts


def pack_short(items: Sequence[Item]) -> tuple[Array, Array, Array]:
    """The items end to end, their offsets, and which fit a window; the others are left empty."""
    fits = np.array([len(item) <= DEFLATE_WINDOW for item in items])
    return *pack([content(x) if ok else b"" for x, ok in zip(items, fits, strict=True)]), fits


def _match_block(items: Sequence[Item]) -> tuple[Array, Array, Array, Array]:
    data, offsets, fits = pack_short(items)
    best, crowding = np.zeros(offsets[-1], np.uint32), np.empty(len(items), np.int64)
    tally = np.zeros(lz77_kernels.BUCKETS, np.uint16)
    lz77_kernels.match_within(data, offsets, *_scratch(), tally, best, crowding)
    crowding[~fits] = lz77_kernels.CHAIN_LIMIT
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

    def count(self, prefix: bytes, columns: Array) -> tuple[Array, Array]:
        """The token counts and the length of prefix + reference; length -1 where declined."""
        tokens = np.empty((len(columns) + 1, code_kernels.SYMBOLS), np.uint32)
        tokens[-1], lengths = 0, np.full(len(columns), -1, np.int64)
        if 3 <= len(prefix) < DEFLATE_WINDOW:
            window, head, links = _scratch(prefix)
            references = self.data, self.offsets, self.best, self.crowding
            lz77_kernels.count_pairs(
                window,
                len(prefix),
                head,
                links,
                np.zeros_like(head),
                references,
                columns,
                tokens,
                lengths,
            )
        return tokens, lengths

    def deflated(self, prefix: bytes, columns: Array, wrapper: int = 0) -> Array:
        """The deflated length of prefix + reference at level 9, or -1 where zlib must say."""
        tokens, sizes = self.count(prefix, columns)
        code_kernels.deflate_sizes(tokens, sizes, np.empty(code_kernels.WORK_SHAPE, np.uint32))
        return sizes + wrapper * (sizes >= 0)
