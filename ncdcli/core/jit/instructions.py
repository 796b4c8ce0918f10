"""Machine instructions that kernels can call and numba lacks.

Each is written here in plain Python, which says what it means. `lowering` gives numba its code.
"""

from typing import Any

import numpy as np


def load8(data: Any, position: Any) -> Any:
    """The eight bytes of a uint8 array from any position, as a little-endian uint64."""
    return data[position : position + 8].view("<u8")[0]


def population(value: Any) -> Any:
    """The number of bits set in an integer, in the integer's own type."""
    return type(value)(np.bitwise_count(value))


def leading_zeros(value: Any) -> Any:
    return type(value)(8 * value.itemsize - int(value).bit_length())


def trailing_zeros(value: Any) -> Any:
    lowest_bit = int(value) & -int(value)
    return type(value)(lowest_bit.bit_length() - 1 if value else 8 * value.itemsize)


def prefetch(array: Any, position: Any) -> None:
    """Ask for an element to be brought into the CPU's cache. An out-of-range position is safe."""


def add_four(target: Any, source: Any, at: Any, scale: Any) -> None:
    """One vector operation, for a float32 `source` and `scale`."""
    target[at : at + 4] += scale * source[at : at + 4]
