"""References for compressors that must compress every pair: by the library, or by a kernel."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from ncdcli.compressors.base import CALL_BYTES, References
from ncdcli.compressors.combiners import Combiner
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, Strand, content, fingerprint, total_bytes
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers

# Given a prefix and reference rows, returns each pair's size, or -1 for a pair that it declines.
SizeKernel = Callable[[bytes, Array], Array]

_KERNEL_COLUMNS = 1024  # references at a time, so that their symbol counts stay in the cache
_KERNEL_SPEED_UP = 4  # over the library, roughly


class Sizer(Protocol):
    """What these references need of a `Codec`."""

    ns_per_byte: int

    def sizes(self, items: Iterable[Item]) -> list[int]: ...

    def joint_sizes(self, x: bytes, ys: Iterable[Item], combiner: Combiner) -> list[int]: ...


class SizedItems(NamedTuple):
    items: Sequence[Item]
    sizes: Array


class Pairwise(References[SizedItems]):
    """The plain loop over a library's compressor."""

    def __init__(
        self, codec: Sizer, items: Sequence[Item], combiner: Combiner, workers: Workers
    ) -> None:
        self.codec = codec
        self.items = items
        self.combiner = combiner
        self._total_bytes = total_bytes(items)
        self._ns_per_byte = codec.ns_per_byte
        self._rows_by_fingerprint: dict[bytes, list[int]] = {}
        sizes = workers.map(codec.sizes, tiles_by_length(items), "compressing", releases_gil=False)
        self.sizes = np.fromiter(chain.from_iterable(sizes), np.float64)

    def recognise_copies(self) -> None:
        for row, item in enumerate(self.items):
            self._rows_by_fingerprint.setdefault(fingerprint(item), []).append(row)

    def encode(self, items: Sequence[Item]) -> SizedItems:
        return SizedItems(items, np.array(self.codec.sizes(items), np.float64))

    def as_queries(self, start: int, stop: int) -> SizedItems:
        return SizedItems(self.items[start:stop], self.sizes[start:stop])

    def shared(
        self, queries: SizedItems, start: int, stop: int, columns: Array | None = None
    ) -> Array:
        if columns is None:
            columns = np.arange(len(self.items))
        rows = [
            self.shared_from(item, size, columns, self._joint_sizes(content(item), columns))
            for item, size in zip(queries.items[start:stop], queries.sizes[start:stop], strict=True)
        ]
        return np.array(rows)

    def shared_from(self, item: Item, size: float, columns: Array, joint_sizes: Array) -> Array:
        shared = size + self.sizes[columns] - joint_sizes
        by_fingerprint = self._rows_by_fingerprint
        if by_fingerprint and (copies := by_fingerprint.get(fingerprint(item))):
            shared[np.isin(columns, copies)] = size
        return shared

    def estimated_ns(self, nbytes: int) -> int:
        return self._ns_per_byte * (self._total_bytes + len(self.items) * (nbytes + CALL_BYTES))

    def _joint_sizes(self, x: bytes, columns: Array) -> Array:
        ys = map(self.items.__getitem__, columns.tolist())
        return np.array(self.codec.joint_sizes(x, ys, self.combiner), np.int64)


class KernelPairwise(Pairwise):
    """Sizes pairs with a kernel, and falls back on the codec for those that it declines."""

    releases_gil = True

    def __init__(
        self,
        codec: Sizer,
        items: Sequence[Item],
        combiner: Combiner,
        workers: Workers,
        kernel: SizeKernel,
    ) -> None:
        super().__init__(codec, items, combiner, workers)
        self.kernel = kernel
        self._ns_per_byte //= _KERNEL_SPEED_UP

    def _joint_sizes(self, x: bytes, columns: Array) -> Array:
        if isinstance(x, Strand):
            forward = self._joint_sizes(bytes(x), columns)
            backward = self._joint_sizes(bytes(x.opposite()), columns)
            return np.minimum(forward, backward)
        prefix = x + self.combiner.separator
        starts = range(0, len(columns), _KERNEL_COLUMNS)
        parts = [self.kernel(prefix, columns[at : at + _KERNEL_COLUMNS]) for at in starts]
        sizes = np.concatenate(parts)
        self.fill_declined(x, columns, sizes)
        return sizes

    def fill_declined(self, x: bytes, columns: Array, sizes: Array) -> None:
        declined = np.flatnonzero(sizes < 0)
        if len(declined):
            sizes[declined] = super()._joint_sizes(x, columns[declined])
