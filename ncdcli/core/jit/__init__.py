"""Kernels: Python functions that run as machine code.

numba compiles a kernel once for each signature (`compiler`), and its object code is kept in a file
(`cache`). Later runs load that file with llvmlite and call it through ctypes (`runtime`), so they
never import numba, which would take longer than most small jobs do.

That is possible because a kernel never allocates: its caller passes every array, scratch space
included. It takes arrays, numbers, None and tuples of those, and returns None, a number or a tuple
of numbers. It releases the GIL, checks no index, and must not be given a read-only array to fill.
"""

from typing import Any

import numpy as np

from ncdcli.core.jit.instructions import (
    add_four,
    leading_zeros,
    load8,
    population,
    prefetch,
    trailing_zeros,
)
from ncdcli.core.jit.runtime import compile_aside, helper, kernel

__all__ = [
    "add_scaled",
    "boolean",
    "compile_aside",
    "helper",
    "i64",
    "kernel",
    "leading_zeros",
    "load8",
    "population",
    "prefetch",
    "trailing_zeros",
    "u16",
    "u32",
    "u64",
]

# Casts for kernels. An unsigned index spares numba's check for a negative one, and a cast constant
# keeps numba from compiling a helper again for that one value.
boolean: Any = np.bool_
u16: Any = np.uint16
u32: Any = np.uint32
u64: Any = np.uint64
i64: Any = np.int64

_LONG_ROW = 128  # from this many values on, LLVM's own wider vectors are faster


@helper
def add_scaled(target: Any, source: Any, scale: Any) -> None:
    """Add scale * source to target, both contiguous. LLVM vectorises only from 32 values on."""
    fours = len(target) & ~3 if len(target) < _LONG_ROW else 0
    for at in range(0, fours, 4):
        add_four(target, source, at, scale)
    for at in range(fours, len(target)):
        target[u64(at)] += scale * source[u64(at)]
