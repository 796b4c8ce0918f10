"""Compressors whose size is the length of a real compressed string.

This module loads no numpy, so one pair is quick.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

from ncdcli.compressors.base import CALL_BYTES, Compressor, PairSizes, References
from ncdcli.compressors.combiners import Combiner
from ncdcli.core.items import Item, Strand, content, total_bytes
from ncdcli.parallel.tiles import TILE_BYTES, tiles_of
from ncdcli.parallel.workers import Workers

_COPIED_BYTES = 1 << 20  # a longer x is not copied to make each pair
_MIN_TELLING_SIZE = 62  # bytes; below it, a compressor's own overhead decides a distance


class Codec(Compressor):
    releases_gil = True  # threads pay off only on long input

    @abstractmethod
    def size(self, data: bytes) -> int:
        """C(data), in bytes."""

    def size_of_parts(self, parts: Sequence[bytes]) -> int:
        return self.size(b"".join(parts))

    def sizes(self, items: Iterable[Item]) -> list[int]:
        return [self.size(content(item)) for item in items]

    def joint_sizes(self, x: bytes, ys: Iterable[Item], combiner: Combiner) -> list[int]:
        """C(xy) for each y. For a DNA strand x, the smaller size of its two orientations."""
        if not isinstance(x, Strand):
            return self._joint_sizes(x, ys, combiner)
        ys = list(ys)
        forward = self._joint_sizes(x, ys, combiner)
        backward = self._joint_sizes(x.opposite(), ys, combiner)
        return list(map(min, forward, backward))

    def _joint_sizes(self, x: bytes, ys: Iterable[Item], combiner: Combiner) -> list[int]:
        if combiner.block or len(x) > _COPIED_BYTES:
            return [self.size_of_parts(combiner.parts(x, content(y))) for y in ys]
        prefix = x + combiner.separator
        size = self.size  # looked up once: with lz4 a pair takes under a microsecond
        return [size(prefix + (y if type(y) is bytes else content(y))) for y in ys]

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, workers: Workers
    ) -> References[Any]:
        from ncdcli.compressors.pairwise import Pairwise

        return Pairwise(self, items, combiner, workers)

    def _sizes_of_strings(self, combiner: Combiner, strings: Sequence[Sequence[Item]]) -> list[int]:
        """Each string is one item alone, or two joined."""
        return [
            self.joint_sizes(content(first), rest, combiner)[0]
            if rest
            else self.size(content(first))
            for first, *rest in strings
        ]

    def sizes_against(
        self,
        x: Item,
        ys: Sequence[Item],
        x_first: Sequence[bool],
        combiner: Combiner,
        metric: str,
        workers: Workers,
    ) -> list[PairSizes]:
        pairs = [[x, y] if first else [y, x] for y, first in zip(ys, x_first, strict=True)]
        strings = [*pairs, [x], *([y] for y in ys)]  # the longest first, to share the work evenly
        tiles = tiles_of(
            strings, [total_bytes(parts) + CALL_BYTES for parts in strings], TILE_BYTES
        )
        task = partial(self._sizes_of_strings, combiner)
        with workers.pool(task, releases_gil=self.releases_gil and len(x) > TILE_BYTES) as pool:
            sizes = list(chain.from_iterable(pool.map(tiles, "compressing")))
        joint_sizes, (x_size, *y_sizes) = sizes[: len(ys)], sizes[len(ys) :]
        return [PairSizes(x_size, *two) for two in zip(y_sizes, joint_sizes, strict=True)]

    def pair_sizes(
        self, x: Item, y: Item, x_first: bool, combiner: Combiner, metric: str
    ) -> PairSizes:
        first, second = (x, y) if x_first else (y, x)
        [joint] = self.joint_sizes(content(first), [second], combiner)
        return PairSizes(self.size(content(x)), self.size(content(y)), joint)

    def self_distance(self, data: bytes, combiner: Combiner) -> float:
        alone = self.size(data)
        if alone < _MIN_TELLING_SIZE:
            return 0.0
        [twice] = self.joint_sizes(data, [data], combiner)
        return (twice - alone) / alone
