"""The single stages of real compressors, alone or in a pipeline, each sized as a real code.

Input is cut into blocks of deflate's window. A block is two bytes for its length, then:

- `lz77`: zlib's parse. Uncoded, a literal is 9 bits and a match 24 (flag, length, distance).
  Under a coder, tokens use deflate's two alphabets and extra bits.
- `bwt`: two bytes for the row at which the text starts, and the transformed bytes.
- `mtf`: each byte's rank among the most recent. Without a coder, rank + 1 in Elias's gamma code.
- `rle`: four equal bytes are followed by a byte that counts further ones.
- `huffman`: 9 bits for the number of symbols, 9 + 5 for each with its code length, and the codes.
- `arithmetic`: adaptive, order 0; each count starts at 1/16. Two bits end the code.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ncdcli.arrays import PADDING, Array
from ncdcli.compressors import DEFLATE_WINDOW, code_kernels, stages_of
from ncdcli.compressors import transform_kernels as transforms
from ncdcli.compressors.base import References, Spread
from ncdcli.compressors.codecs import Codec
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.lz77 import Matches, pack_short, tokens_of
from ncdcli.compressors.pairwise import KernelPairwise, Pairwise
from ncdcli.items import Item

_FLAGS = {"bwt": transforms.BWT, "mtf": transforms.MTF, "rle": transforms.RLE}
_CODERS = {
    "huffman": code_kernels.HUFFMAN,
    "arithmetic": code_kernels.ARITHMETIC,
    "mtf": code_kernels.GAMMA,
}
_MOST_LOOSE = 64  # suffixes of a prefix that are sorted again for each pair

Counter = Callable[[bytes, Array], tuple[Array, Array]]


def _buffer(dtype: type) -> Array:
    return np.empty(DEFLATE_WINDOW + 2 * PADDING, dtype)


class _Transformed:
    """References for the byte transforms, with their suffixes sorted if that is needed."""

    def __init__(self, stages: int, items: Sequence[Item]) -> None:
        self.stages = stages
        self.data, self.offsets, self.fits = pack_short(items)
        self.orders = np.zeros(len(self.data) if stages & transforms.BWT else 0, np.uint16)
        if len(self.orders):
            scratch = _buffer(np.uint8), _buffer(np.uint16)
            transforms.sort_suffixes(self.data, self.offsets, *scratch, self.orders)

    def count(self, prefix: bytes, columns: Array) -> tuple[Array, Array]:
        counts, lengths = np.empty((len(columns), 256), np.uint32), self.fits[columns] - np.int64(1)
        # A suffix that occurs earlier too is ordered by what follows the prefix.
        tails = range(1, min(len(prefix), _MOST_LOOSE) + 1)
        repeated = sum(prefix[-tail:] in prefix[:-1] for tail in tails if len(self.orders))
        if len(prefix) >= DEFLATE_WINDOW or repeated == _MOST_LOOSE:
            return counts, np.full(len(columns), -1)
        own, loose = _Transformed(self.stages, [prefix]), len(prefix) - repeated
        order = own.orders[: len(prefix)]
        scratch: Any = (*map(_buffer, (np.uint8, np.uint8, np.uint64, np.uint16, np.uint16)),)
        head, references = own.data[: len(prefix)], (self.data, self.offsets, self.orders)
        transforms.count_pairs(
            self.stages,
            (head, order[order < loose], loose),
            references,
            columns,
            scratch,
            counts,
            lengths,
        )
        return counts, lengths


class Stages(Codec):
    finds_matches = False  # only some pipelines do, and the rest are there to show that

    def __init__(self, name: str, level: int, window: int | None) -> None:
        super().__init__(name, level, window)
        stages = stages_of(name)
        self.lz77 = "lz77" in stages
        self.flags = sum(_FLAGS.get(stage, 0) for stage in stages)
        self.coder = _CODERS.get(stages[-1], code_kernels.PLAIN)
        self.ns_per_byte = 60 if "bwt" in stages else 16

    def _coded(self, counts: Array, sizes: Array) -> Array:
        code_kernels.stage_sizes(
            counts, self.coder, sizes, np.empty(code_kernels.WORK_SHAPE, np.uint32)
        )
        return sizes + 2 * (sizes >= 0) * (self.flags & transforms.BWT)

    def _block_size(self, block: bytes) -> int:
        only = np.zeros(1, np.int64)
        if self.lz77:
            return int(self._coded(tokens_of(block)[None], only)[0])
        return int(self._coded(*_Transformed(self.flags, [block]).count(b"", only))[0])

    def size(self, data: bytes) -> int:
        starts = range(0, len(data) or 1, DEFLATE_WINDOW)
        return sum(self._block_size(data[at : at + DEFLATE_WINDOW]) for at in starts)

    def _pair_sizes(self, count: Counter, prefix: bytes, columns: Array) -> Array:
        return self._coded(*count(prefix, columns))

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, spread: Spread
    ) -> References[Any]:
        if combiner.block:
            return Pairwise(self, items, combiner, spread)
        counter = Matches.within(items, spread) if self.lz77 else _Transformed(self.flags, items)
        return KernelPairwise(
            self, items, combiner, spread, partial(self._pair_sizes, counter.count)
        )
