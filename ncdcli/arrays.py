"""Rows of different lengths in flat arrays, which is how kernels take them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ragged = tuple[Array, Array]  # (ends, values): row i is values[ends[i]:ends[i + 1]]

PADDING = 8  # bytes that `jit.load8` may read past the end of the data


def offsets_of(lengths: Sequence[int] | Array) -> Array:
    """Where each of consecutive pieces starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def pack(texts: Sequence[bytes]) -> tuple[Array, Array]:
    """Texts end to end in one padded uint8 array, and their offsets."""
    data = np.frombuffer(bytearray().join([*texts, bytes(PADDING)]), np.uint8)
    return data, offsets_of(list(map(len, texts)))
