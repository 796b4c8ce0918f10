"""Rows of different lengths in flat arrays, which is how kernels take them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PADDING = 8  # bytes that `jit.load8` may read past the end of the data
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which mixes bits well


class Ragged(NamedTuple):
    """Row i is `values[offsets[i] : offsets[i + 1]]`, as in a compressed sparse row matrix."""

    offsets: Array  # int64, one more than there are rows
    values: Array

    @property
    def row_count(self) -> int:
        return len(self.offsets) - 1

    def row(self, at: int) -> Array:
        return self.values[self.offsets[at] : self.offsets[at + 1]]

    def row_lengths(self) -> Array:
        return np.diff(self.offsets)

    def between(self, start: int, stop: int) -> "Ragged":
        """Return rows `start` to `stop`, exclusive, without copying them."""
        return Ragged(self.offsets[start : stop + 1], self.values)

    def pick(self, rows: Array) -> "Ragged":
        """Return a copy of the given rows."""
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        offsets = offsets_of(lengths)
        places = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return Ragged(offsets, self.values[places])


class GrowingArray:
    """An array that grows in place. Concatenating pieces would hold the data in memory twice."""

    def __init__(self, dtype: type) -> None:
        self._array: Array = np.empty(0, dtype)
        self._length = 0

    def extended(self, count: int) -> Array:
        """Grow by `count` values and return a view of them, valid until the next call."""
        start = self._length
        self._length += count
        if self._length > len(self._array):
            self._array.resize(self._length + self._length // 16, refcheck=False)
        return self._array[start : self._length]

    def shorten(self, count: int) -> None:
        """Drop the last `count` values."""
        self._length -= count

    def finished(self) -> Array:
        self._array.resize(self._length, refcheck=False)
        return self._array


def offsets_of(lengths: Sequence[int] | Array) -> Array:
    """Return the start of each consecutive piece, followed by the end of the last one."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def quantile(values: Sequence[float] | Array, share: float) -> float:
    """As `np.quantile`, which would import `numpy.ma`, and so slow a small run by a twentieth."""
    ordered = np.sort(values)
    return float(np.interp(share * (len(ordered) - 1), np.arange(len(ordered)), ordered))


def median(values: Sequence[float] | Array) -> float:
    return quantile(values, 0.5)


def pack(texts: Sequence[bytes]) -> Ragged:
    """Concatenate texts into one uint8 array, with padding after the last."""
    data = np.frombuffer(bytearray().join([*texts, bytes(PADDING)]), np.uint8)
    return Ragged(offsets_of(list(map(len, texts))), data)


def unpack(texts: Ragged) -> list[bytes]:
    data = texts.values.data
    return [data[start:end].tobytes() for start, end in pairwise(texts.offsets.tolist())]
