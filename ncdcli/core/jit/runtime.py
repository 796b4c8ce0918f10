"""Runs a kernel: finds or compiles its object code, links it, and calls it without the GIL."""

import ctypes
import functools
import inspect
import os
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple, TypeVar, cast

from ncdcli.core import limits, progress
from ncdcli.core.jit import cache, signatures

Function = TypeVar("Function", bound=Callable[..., Any])

# numba's convention: a status, from where to put the result, where to put an exception, and the
# arguments.
_Entry = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_GOOD_STATUSES = (0, -2)  # the second is for a function that returns None
_Result = ctypes.c_uint64 * 4  # room for the longest tuple that a kernel returns

_lock = threading.RLock()  # held to compile or link
_unregistered: list[tuple[Callable[..., Any], Callable[..., Any]]] = []  # see `compiler.register`
_waits: dict[str, Callable[[], object]] = {}  # for the processes of `compile_aside`
functions: dict[str, Callable[..., Any]] = {}  # of every imported kernel, by its full name

# A child that was forked while another thread compiled would wait for that thread for ever.
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


class _Linked(NamedTuple):
    entry: Callable[..., int]
    pack: Callable[..., bytes]
    unpack: Callable[[Any], tuple[Any, ...]]


def object_code(name: str, signature: str) -> cache.ObjectCode:
    """Read it from the cache, or else compile and save it."""
    key = cache.key_of(name, signature)
    if found := cache.load(key):
        return found
    progress.waiting_for("compiling for this machine, which takes a few seconds, once")
    with _lock:
        from ncdcli.core.jit import compiler

        while _unregistered:
            compiler.register(*_unregistered.pop())
        compiled = compiler.compiled(functions[name], signature, key)
    cache.save(key, signature, compiled)
    return compiled


@functools.cache
def _engine() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine()
    return binding.create_mcjit_compiler(binding.parse_assembly(""), machine)


@functools.cache
def linked(name: str, signature: str) -> _Linked:
    limits.check_address_space()
    from llvmlite import binding

    if name in _waits:
        _waits[name]()
    symbol, result_format, code = object_code(name, signature)
    if b"__svml_" in code:  # Intel's vector functions, which numba uses and loads if it finds them
        import_module("numba")
    _engine().add_object_file(binding.ObjectFileRef.from_data(code))
    _engine().finalize_object()
    entry = _Entry(_engine().get_function_address(symbol))
    result = struct.Struct(result_format)
    return _Linked(entry, signatures.slots_of(signature).pack, result.unpack_from)


def _name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. Another kernel may call it too."""
    name = _name_of(function)
    versions: dict[tuple[Any, ...], _Linked] = {}
    parameters = functools.cache(lambda: inspect.signature(function))

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if keywords:
            arguments = parameters().bind(*arguments, **keywords).args
        kinds: list[Any] = []
        slots: list[Any] = []
        signatures.flatten(arguments, kinds, slots)
        if (version := versions.get(key := tuple(kinds))) is None:
            with _lock:
                version = versions[key] = linked(name, signatures.signature_of(kinds))
        result = _Result()  # it is unused if there is an exception, so it takes that too
        if version.entry(result, result, version.pack(*slots)) not in _GOOD_STATUSES:
            raise IndexError(f"an index is out of bounds in {name}")  # all that a kernel can raise
        values = version.unpack(result)
        return values if len(values) > 1 else values[0] if values else None

    functions[name] = function
    _unregistered.append((call, function))
    return cast(Function, call)


def helper(function: Function) -> Function:
    """Let kernels call a function, which is compiled into them."""
    _unregistered.append((function, function))
    return function


def compile_aside(slow_kernel: Callable[..., Any]) -> None:
    """In a first run, start another process to compile a kernel, as numba uses only one core.

    If that process fails, the kernel is compiled here as usual. It ends when its stdin is closed,
    and so when this process ends, however that happens.
    """
    name = _name_of(slow_kernel)
    if name in _waits or cache.has_any(name):
        return
    import subprocess

    with suppress(OSError):
        quiet: Any = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        command = [sys.executable, "-P", "-m", "ncdcli.core.jit.catalogue", name]
        _waits[name] = subprocess.Popen(command, stdin=subprocess.PIPE, **quiet).wait
