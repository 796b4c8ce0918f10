"""References for compressors that must compress every pair: by the library, or by the kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from ncdcli.compressors.base import References, Spread
from ncdcli.compressors.codecs import Codec
from ncdcli.compressors.combiners import Combiner
from ncdcli.items import Item, Strand, blocks_of, content, fingerprint

if TYPE_CHECKING:
    from ncdcli.arrays import Array


Kernel = Callable[[bytes, "Array"], "Array"]  # sizes of a prefix with some references, or -1
_KERNEL_COLUMNS = 1024  # at a time, so that their counts of symbols stay in the cache


@dataclass
class Texts:
    items: Sequence[Item]
    sizes: Array


class Pairwise(References[Texts]):
    """The plain loop over a library's compressor."""

    def __init__(
        self, codec: Codec, items: Sequence[Item], combiner: Combiner, spread: Spread
    ) -> None:
        self.codec = codec
        self.items = items
        self.combiner = combiner
        self.nbytes = sum(map(len, items))
        self.ns_per_byte = codec.ns_per_byte
        self._places: dict[bytes, list[int]] = {}
        sizes = spread(codec.sizes, blocks_of(items), "compressing", threads=False)
        self.sizes = np.fromiter(chain.from_iterable(sizes), np.float64)

    def recognise_copies(self) -> None:
        for row, item in enumerate(self.items):
            self._places.setdefault(fingerprint(item), []).append(row)

    def encode(self, items: Sequence[Item]) -> Texts:
        return Texts(items, np.array(self.codec.sizes(items), np.float64))

    def own(self, start: int, stop: int) -> Texts:
        return Texts(self.items[start:stop], self.sizes[start:stop])

    def shared(self, queries: Texts, start: int, stop: int, columns: Array | None = None) -> Array:
        if columns is None:
            columns = np.arange(len(self.items))
        joint = np.array([self._joint(content(x), columns) for x in queries.items[start:stop]])
        shared = queries.sizes[start:stop, None] + self.sizes[columns] - joint
        for query in range(start, stop) if self._places else ():
            copies = np.isin(columns, self._places.get(fingerprint(queries.items[query]), []))
            shared[query - start, copies] = queries.sizes[query]
        return shared

    def effort(self, nbytes: int) -> int:
        return self.ns_per_byte * (self.nbytes + len(self.items) * (nbytes + 200))

    def _joint(self, x: bytes, columns: Array) -> Array:
        ys = map(self.items.__getitem__, columns.tolist())
        return np.array(self.codec.joint_sizes(x, ys, self.combiner), np.int64)


class KernelPairwise(Pairwise):
    """A kernel sizes a prefix with many references. The codec gets the pairs that it declines."""

    threads = True

    def __init__(
        self,
        codec: Codec,
        items: Sequence[Item],
        combiner: Combiner,
        spread: Spread,
        kernel: Kernel,
    ) -> None:
        super().__init__(codec, items, combiner, spread)
        self.kernel = kernel
        self.ns_per_byte //= 4

    def _joint(self, x: bytes, columns: Array) -> Array:
        if isinstance(x, Strand):
            return np.minimum(*(self._joint(bytes(s), columns) for s in (x, x.opposite())))
        prefix, starts = x + self.combiner.separator, range(0, len(columns), _KERNEL_COLUMNS)
        sizes = np.concatenate(
            [self.kernel(prefix, columns[at : at + _KERNEL_COLUMNS]) for at in starts]
        )
        if len(declined := np.flatnonzero(sizes < 0)):
            sizes[declined] = super()._joint(x, columns[declined])
        return sizes
