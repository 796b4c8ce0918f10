"""The LZ77 parse of one prefix with many references: the arrays around its kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.compressors.deflate import huffman_kernels, lz77_kernels
from ncdcli.compressors.deflate.huffman_kernels import SYMBOLS
from ncdcli.compressors.deflate.lz77_kernels import BUCKETS, CHAIN_LIMIT, Matched, Window
from ncdcli.core.arrays import PADDING, Array, Ragged, offsets_of, pack
from ncdcli.core.items import Item, content
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers


class TokenCounts(NamedTuple):
    """The tokens of some inputs, such as a prefix with each of some references."""

    symbols: Array  # uint32 (references, symbols)
    lengths: Array  # int64: each input's bytes, or -1 where a kernel declined it

    def pick(self, rows: Array) -> "TokenCounts":
        return TokenCounts(self.symbols[rows], self.lengths[rows])

    def deflated(self, wrapper_bytes: int = 0) -> Array:
        """The deflated length of each input at level 9, or -1 where zlib itself must be asked."""
        sizes = self.lengths.copy()
        huffman_kernels.deflate_sizes(self.symbols, sizes, huffman_kernels.workspace())
        return np.where(sizes < 0, sizes, sizes + wrapper_bytes)

    def min_deflated(self, wrapper_bytes: int) -> Array:
        sizes = self.lengths.copy()
        huffman_kernels.min_sizes(self.symbols, sizes, huffman_kernels.ENTROPIES)
        return sizes + wrapper_bytes


def _window(start: bytes = b"") -> Window:
    """A window that begins with some bytes, and has empty hash chains."""
    data = np.zeros(DEFLATE_WINDOW + 2 * PADDING, np.uint8)
    data[: len(start)] = np.frombuffer(start, np.uint8)
    return Window(
        data=data,
        heads=np.zeros(BUCKETS, np.uint16),
        links=np.zeros(len(data), np.uint16),
        chain_lengths=np.zeros(BUCKETS, np.uint16),
    )


def count_tokens(block: bytes) -> Array:
    """The counts of the tokens of at most one window of data."""
    counts = np.zeros(SYMBOLS, np.uint32)
    lz77_kernels.count_alone(_window(block), len(block), counts)
    return counts


def count_each(texts: Sequence[bytes]) -> TokenCounts:
    counts = TokenCounts(
        np.zeros((len(texts), SYMBOLS), np.uint32), np.full(len(texts), -1, np.int64)
    )
    lz77_kernels.count_each(_window(), pack(texts), *counts)
    return counts


def pack_short(items: Sequence[Item]) -> tuple[Ragged, Array]:
    """The items, and which of them fit a window. The others are left empty."""
    fits = [len(item) <= DEFLATE_WINDOW for item in items]
    texts = [content(item) if fit else b"" for item, fit in zip(items, fits, strict=True)]
    return pack(texts), np.array(fits)


def _match_tile(items: Sequence[Item]) -> Matched:
    texts, fits = pack_short(items)
    matched = Matched(
        offsets=texts.offsets,
        data=texts.values[:-PADDING],
        best=np.zeros(texts.offsets[-1], np.uint32),
        longest_chains=np.empty(len(items), np.int64),
    )
    lz77_kernels.match_within(matched, _window())
    matched.longest_chains[~fits] = CHAIN_LIMIT  # so that all their pairs are declined
    return matched


class ReferenceMatches:
    """References, with the best match that each position has within its own reference."""

    def __init__(self, references: Matched) -> None:
        self.references = references

    @classmethod
    def within(cls, items: Sequence[Item], workers: Workers) -> "ReferenceMatches":
        tiles = list(
            workers.map(_match_tile, tiles_by_length(items), "matching", releases_gil=True)
        )
        references = Matched(
            offsets=offsets_of(np.concatenate([np.diff(tile.offsets) for tile in tiles])),
            data=np.concatenate([tile.data for tile in tiles]),
            best=np.concatenate([tile.best for tile in tiles]),
            longest_chains=np.concatenate([tile.longest_chains for tile in tiles]),
        )
        return cls(references)

    def count(self, prefix: bytes, columns: Array) -> TokenCounts:
        """The tokens of the prefix with each listed reference."""
        tokens = np.empty((len(columns), SYMBOLS), np.uint32)
        lengths = np.full(len(columns), -1, np.int64)
        if lz77_kernels.MIN_MATCH <= len(prefix) < DEFLATE_WINDOW:
            lz77_kernels.count_pairs(
                window=_window(prefix),
                joint=len(prefix),
                references=self.references,
                columns=columns,
                prefix_tokens=np.zeros(SYMBOLS, np.uint32),
                tokens=tokens,
                lengths=lengths,
            )
        return TokenCounts(tokens, lengths)
