"""How kernels are compiled and cached.

A kernel releases the GIL and never allocates: its caller passes every array, scratch space
included. That frees it from numba's runtime, so it counts no references, compiles sooner and
loads from the cache without the 0.2 s that numba otherwise spends on its registries.

numba checks only a kernel's own file for changes. After editing a helper or a constant that another
file's kernels use, delete the `__pycache__` folders; an installation always starts afresh.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.core.caching import FunctionCache
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _ForgivingCache(FunctionCache):
    """A cache whose faults (a damaged entry, a full disk) cost a compilation, never the run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            loaded = self._load_overload(sig, target_context)
            # Two first runs can give one file name to the code for two signatures.
            return loaded if loaded and tuple(loaded.signature.args) == tuple(sig) else None
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # raised when no cache folder is writable
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Let kernels call a function, which is compiled into them."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def _load8(context: Any, array: Any, position: Any) -> Any:
    """The eight bytes of a uint8 array from any position, as a little-endian uint64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        word = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [args[1]]), word), align=1)

    return types.uint64(array, types.intp), generate


def _population(context: Any, value: Any) -> Any:
    """The number of bits set in an integer."""
    return value(value), lambda context, builder, signature, args: builder.ctpop(args[0])


load8: Any = intrinsic(_load8)
population: Any = intrinsic(_population)
trailing_zeros: Any = numbers.trailing_zeros

# Casts for kernels. An unsigned index spares numba's check for a negative one, and a cast constant
# keeps numba from compiling a helper again for that one value.
u64: Any = np.uint64
i64: Any = np.int64
