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

from ncdcli.compressors import DEFLATE_WINDOW, stages_of
from ncdcli.compressors.base import References
from ncdcli.compressors.codec import Codec
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.deflate.huffman_kernels import workspace
from ncdcli.compressors.deflate.matches import (
    ReferenceMatches,
    TokenCounts,
    count_tokens,
    pack_short,
)
from ncdcli.compressors.pairwise import KernelPairwise, Pairwise
from ncdcli.compressors.stages import coder_kernels, transform_kernels
from ncdcli.compressors.stages.transform_kernels import (
    BWT,
    MTF,
    RLE,
    Prefix,
    Sorted,
    TransformScratch,
)
from ncdcli.core.arrays import PADDING, Array
from ncdcli.core.items import Item
from ncdcli.core.kinds import Kind
from ncdcli.parallel.workers import Workers

_TRANSFORMS = {"bwt": BWT, "mtf": MTF, "rle": RLE}
_CODER_BY_LAST_STAGE = {
    "huffman": coder_kernels.HUFFMAN,
    "arithmetic": coder_kernels.ARITHMETIC,
    "mtf": coder_kernels.GAMMA,
}
_BWT_ROW_BYTES = 2
_MAX_UNSETTLED = 64  # limit on a prefix's suffixes that must be sorted again for every pair


def _scratch() -> TransformScratch:
    length = DEFLATE_WINDOW + 2 * PADDING
    return TransformScratch(
        text=np.empty(length, np.uint8),
        output=np.empty(length, np.uint8),
        recent=np.empty(256 // 8, np.uint64),
        prefix_order=np.empty(length, np.uint16),
        order=np.empty(length, np.uint16),
    )


class _Transformed:
    """References for the byte transforms, with their suffixes sorted if that is needed."""

    def __init__(self, transforms: int, items: Sequence[Item]) -> None:
        self._transforms = transforms
        texts, self._fits = pack_short(items)
        orders = np.zeros(len(texts.values) if transforms & BWT else 0, np.uint16)
        self.texts = Sorted(texts.offsets, texts.values, orders)
        if transforms & BWT:
            transform_kernels.sort_suffixes(self.texts, _scratch())

    def _unsettled(self, prefix: bytes) -> int:
        """Count the prefix's suffixes that also occur earlier. Later text decides their order."""
        if not self._transforms & BWT:
            return 0
        lengths = range(1, min(len(prefix), _MAX_UNSETTLED) + 1)
        return sum(prefix[-length:] in prefix[:-1] for length in lengths)

    def count(self, prefix: bytes, columns: Array) -> TokenCounts:
        """Count the transformed bytes of the prefix joined to each listed reference."""
        counts = np.empty((len(columns), 256), np.uint32)
        unsettled = self._unsettled(prefix)
        if len(prefix) >= DEFLATE_WINDOW or unsettled == _MAX_UNSETTLED:
            return TokenCounts(counts, np.full(len(columns), -1))
        own = _Transformed(self._transforms, [prefix]).texts
        order = own.orders[: len(prefix)]
        lengths = np.where(self._fits[columns], 0, -1)
        transform_kernels.count_pairs(
            transforms=self._transforms,
            prefix=Prefix(own.data[: len(prefix)], order[order < len(prefix) - unsettled]),
            references=self.texts,
            columns=columns,
            scratch=_scratch(),
            counts=counts,
            lengths=lengths,
        )
        return TokenCounts(counts, lengths)


class Stages(Codec):
    def __init__(self, name: str, level: int, window: int | None, kind: Kind) -> None:
        super().__init__(name, level, window, kind)
        stages = stages_of(name)
        self._is_lz77 = "lz77" in stages
        self._transforms = sum(_TRANSFORMS.get(stage, 0) for stage in stages)
        self._coder = _CODER_BY_LAST_STAGE.get(stages[-1], coder_kernels.PLAIN)
        self.ns_per_byte = 60 if "bwt" in stages else 16

    def _coded_sizes(self, counts: TokenCounts) -> Array:
        sizes = counts.lengths
        coder_kernels.stage_sizes(counts.symbols, self._coder, sizes, workspace())
        if self._transforms & BWT:
            sizes[sizes >= 0] += _BWT_ROW_BYTES
        return sizes

    def _block_size(self, block: bytes) -> int:
        if self._is_lz77:
            counts = TokenCounts(count_tokens(block)[None], np.array([len(block)]))
        else:
            counts = _Transformed(self._transforms, [block]).count(b"", np.array([0]))
        return int(self._coded_sizes(counts)[0])

    def size(self, data: bytes) -> int:
        starts = range(0, len(data) or 1, DEFLATE_WINDOW)
        return sum(self._block_size(data[at : at + DEFLATE_WINDOW]) for at in starts)

    def self_distance(self, data: bytes, combiner: Combiner) -> float:
        return 0.0  # most stages cannot detect a copy, which is what they are here to show

    def _pair_sizes(
        self, count: Callable[[bytes, Array], TokenCounts], prefix: bytes, columns: Array
    ) -> Array:
        return self._coded_sizes(count(prefix, columns))

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, workers: Workers
    ) -> References[Any]:
        if combiner.block:
            return Pairwise(self, items, combiner, workers)
        if self._is_lz77:
            count = ReferenceMatches.within(items, workers).count
        else:
            count = _Transformed(self._transforms, items).count
        return KernelPairwise(self, items, combiner, workers, partial(self._pair_sizes, count))
