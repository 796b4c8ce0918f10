"""Keeps a compressor's work area in the heap between calls, in the processes that work for ncd.

glibc returns large freed blocks to the kernel, and Dask tells it to do so eagerly. Each call of a
compressor then faults its work area in again, which costs several times more than a short text.
"""

import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_BLOCK_BYTES = 16 << 20  # above the work area of any compressor on a short text


def keep_freed_memory() -> None:
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # other C libraries have no such setting
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, _BLOCK_BYTES)
            mallopt(_M_TRIM_THRESHOLD, 2 * _BLOCK_BYTES)
