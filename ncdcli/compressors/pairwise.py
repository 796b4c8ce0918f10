"""References for compressors that must compress every pair: by the library, or by the kernel."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.compressors.base import References, Spread
from ncdcli.compressors.codecs import Codec, Deflate
from ncdcli.compressors.combiners import Combiner
from ncdcli.items import Item, Strand, blocks_of, content, fingerprint

if TYPE_CHECKING:
    from ncdcli.jit import Array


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
    """Level 9 deflate through the length-only kernel. zlib gets the pairs that it declines."""

    codec: Deflate
    threads = True

    @staticmethod
    def suits(codec: Deflate, items: Sequence[Item], combiner: Combiner) -> bool:
        classic = "ng" not in zlib.ZLIB_RUNTIME_VERSION and not hasattr(zlib, "ZLIBNG_VERSION")
        short = [len(item) for item in items if len(item) < DEFLATE_WINDOW]
        # With fewer bytes than this, even all their pairs take zlib less time than loading numba.
        worthwhile = len(short) * (sum(short) + 200 * len(short)) > 2_000_000
        return classic and codec.level == 9 and not combiner.block and worthwhile

    def __init__(
        self, codec: Deflate, items: Sequence[Item], combiner: Combiner, spread: Spread
    ) -> None:
        from ncdcli.compressors.deflate_lengths import Matches

        super().__init__(codec, items, combiner, spread)
        self.matches = Matches.within(items, spread)
        self.ns_per_byte //= 4

    def _joint(self, x: bytes, columns: Array) -> Array:
        if isinstance(x, Strand):
            return np.minimum(*(self._joint(bytes(s), columns) for s in (x, x.opposite())))
        sizes = self.matches.deflated(x + self.combiner.separator, columns)
        declined = np.flatnonzero(sizes < 0)
        sizes += self.codec.wrapper
        if len(declined):
            sizes[declined] = super()._joint(x, columns[declined])
        return sizes
