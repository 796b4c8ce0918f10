"""Compiles a kernel with numba, into object code that needs nothing of numba's to run.

Beyond numba's public names, this relies on three things, which is why its release is pinned: the
`_nrt` option, the object code of a compiled function's `library`, and its calling convention.
"""

import inspect
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from ncdcli.core.errors import NcdError
from ncdcli.core.jit import lowering  # noqa: F401 - it registers the instructions
from ncdcli.core.jit.cache import ObjectCode
from ncdcli.core.jit.signatures import NONE

# No reference counts, no check for a zero divisor, and no wrappers, since ctypes makes the call.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
_TUPLES: Any = types.BaseTuple
_WORD = ir.IntType(64)
# The places of fields in numpy's PyArrayObject, counted in words.
_DATA, _DIMENSIONS, _STRIDES = (object.__basicsize__ // 8 + field for field in (0, 2, 3))


def register(called: Callable[..., Any], function: Callable[..., Any]) -> None:
    """Compile `function` wherever a kernel calls `called`. A helper is its own, and is inlined."""
    options: Any = _OPTIONS | {"forceinline": called is function}
    overload(called, jit_options=options, strict=False)(lambda *args, **keywords: function)


def _next_type(words: Iterator[str], word: str) -> Any:
    if "/" in word:
        module, name, length = word.replace("/", ":").split(":")
        members = [_next_type(words, next(words)) for _ in range(int(length))]
        return types.BaseTuple.from_types(members, getattr(import_module(module), name))
    if word == NONE:
        return types.none
    dtype, _, axes = word.partition("[")
    number = numba.from_dtype(np.dtype(dtype))
    if not axes:
        return number
    return types.Array(number, axes.count(",") + 1, "C" if "::1" in axes else "A")


def _word_at(builder: Any, address: Any, place: int) -> Any:
    return builder.load(builder.gep(builder.inttoptr(address, _WORD.as_pointer()), [_WORD(place)]))


def _array_at(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    def each_axis(field: int) -> list[Any]:
        values = _word_at(builder, address, field)
        return [_word_at(builder, values, axis) for axis in range(kind.ndim)]

    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array,
        data=builder.inttoptr(_word_at(builder, address, _DATA), array.data.type),
        shape=each_axis(_DIMENSIONS),
        strides=each_axis(_STRIDES),
        itemsize=context.get_abi_sizeof(context.get_data_type(kind.dtype)),
        meminfo=None,
    )
    return builder.load(array._getpointer())


def _value(context: Any, builder: Any, kind: Any, next_slot: Callable[[], Any]) -> Any:
    if isinstance(kind, _TUPLES):
        members = [_value(context, builder, member, next_slot) for member in kind.types]
        return context.make_tuple(builder, kind, members)
    slot = next_slot()
    if isinstance(kind, types.Array):
        return _array_at(context, builder, kind, slot)
    if isinstance(kind, types.Float):
        return context.cast(builder, builder.bitcast(slot, ir.DoubleType()), types.float64, kind)
    if kind is types.none:
        return context.get_dummy_value()
    return context.cast(builder, slot, types.int64, kind)


def _unpacker(arguments: Any) -> Any:
    """Make a function that turns the address of the slots into a tuple of these types."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = count()
        return _value(context, builder, arguments, lambda: _word_at(builder, args[0], next(places)))

    return intrinsic(lambda context, slots: (arguments(slots), generate))


def _entry(function: Callable[..., Any], signature: str) -> Any:
    """The kernel behind a function of one argument. It is inlined, or LLVM would work twice."""
    words = iter(signature.split())
    arguments = [_next_type(words, word) for word in words]
    names = ", ".join(inspect.signature(function).parameters)
    namespace = {
        "__name__": function.__module__,
        "_unpacked": _unpacker(types.Tuple(arguments)),
        "_kernel": numba.njit(inline="always", **_OPTIONS)(function),
    }
    exec(f"def entry(_slots): {names}, = _unpacked(_slots); return _kernel({names})", namespace)
    return namespace["entry"]


def _result_format(returned: Any) -> str:
    """As `struct` writes it."""
    if returned is types.none:
        return ""
    numbers = returned.types if isinstance(returned, _TUPLES) else [returned]
    return "".join(np.dtype(str(types.unliteral(number))).char for number in numbers)


def compiled(function: Callable[..., Any], signature: str, name: str) -> ObjectCode:
    """`name` must be unique to the kernel and signature, as it becomes part of a symbol."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise NcdError("kernels cannot run as plain Python; unset NUMBA_DISABLE_JIT")
    entry = _entry(function, signature)
    entry.__qualname__ = name
    dispatcher: Any = numba.njit((types.int64,), **_OPTIONS)(entry)
    [result] = dispatcher.overloads.values()
    _, _, (code, _) = result.library.serialize_using_object_code()
    return ObjectCode(
        result.fndesc.mangled_name, _result_format(result.signature.return_type), code
    )
