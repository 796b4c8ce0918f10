"""How kernels are compiled and cached.

A kernel releases the GIL and never allocates: its caller passes every array, scratch space
included. That frees it from numba's runtime, so it counts no references, compiles sooner and
loads from the cache without the 0.2 s that numba otherwise spends on its registries.

This is the only module that uses numba's private names.
"""

import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, serialize, types
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic, register_jitable

from ncdcli.core import limits, progress, trusted_files

limits.check_address_space()

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


_PACKAGE = Path(__file__).parent.parent


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


@cache
def _sources_digest() -> str:
    """Hash every source file, since a kernel can inline helpers and constants from any."""
    state = hashlib.sha256()
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(names):
            if name.endswith(".py"):
                with open(f"{folder}/{name}", "rb", buffering=0) as source:
                    state.update(source.read())
    return state.hexdigest()[:16]


@cache
def _cache_folders() -> list[Path]:
    """Return the cache folders. Any trusted one is read; the first writable one is written."""
    installation = f"ncd-{_digest(str(_PACKAGE))}"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        preferred = Path(chosen, installation)
    else:
        preferred = _PACKAGE / "__pycache__" / "kernels"  # Python makes its own folder by the umask
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if not os.path.isabs(users):  # there is no home, so the ~ was left as it was
        return [preferred]
    return [preferred, Path(users, "numba", installation)]


class _KernelCache(NullCache):
    """Caches compiled code in files whose names hash everything that the code depends on.

    numba's own cache checks only the kernel's file, so it would run old code after an upgrade. It
    also ignores read-only folders, and two concurrent first runs can corrupt its index. Here a
    fault, such as a damaged file or a full disk, only causes a recompilation.

    Loading a kernel executes it, so files that another user could have written are never loaded.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._kernel = f"{function.__module__}.{function.__qualname__}"
        self.wait_for_other_process: Callable[[], object] | None = None

    def is_empty(self) -> bool:
        pattern = f"{self._kernel}-{_sources_digest()}-*"
        for folder in _cache_folders():
            with suppress(OSError):
                if any(trusted_files.checked_folder(folder).glob(pattern)):
                    return False
        return True

    def _file_name(self, signature: Any, codegen: Any) -> str:
        tools = sys.version, numba.__version__, np.__version__, os.environ.get("NUMBA_BOUNDSCHECK")
        target = _digest(signature, codegen.magic_tuple(), tools)
        return f"{self._kernel}-{_sources_digest()}-{target}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self.wait_for_other_process:
            self.wait_for_other_process()
        for folder in _cache_folders():
            with suppress(OSError):
                stored = trusted_files.read(folder / self._file_name(signature, context.codegen()))
                checksum, code = stored[:4], stored[4:]
                if code and zlib.crc32(code).to_bytes(4) == checksum:
                    return CompileResult._rebuild(context, *pickle.loads(code))
        progress.waiting_for("compiling for this machine, which takes a few seconds, once")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        code = serialize.dumps(compiled._reduce())
        for folder in _cache_folders():
            with suppress(OSError):
                trusted_files.make_folder(folder)
                name = self._file_name(signature, compiled.codegen)
                self._save(trusted_files.checked_folder(folder) / name, code)
                return

    def _save(self, path: Path, code: bytes) -> None:
        temporary = path.with_suffix(f".{os.urandom(4).hex()}")
        try:
            trusted_files.write(temporary, zlib.crc32(code).to_bytes(4) + code)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
        for other in path.parent.glob(f"{self._kernel}-*"):
            if _sources_digest() not in other.name:
                other.unlink()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def compile_aside(slow_kernel: Any, module: str) -> None:
    """If a kernel is not cached, start a process that runs `module`, which compiles it.

    numba compiles on one core. If the process fails, the kernel is compiled here as usual.
    """
    kernels = slow_kernel._cache
    if slow_kernel.overloads or kernels.wait_for_other_process or not kernels.is_empty():
        return
    import subprocess

    with suppress(OSError):
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen([sys.executable, "-P", "-m", module], **quiet)
        kernels.wait_for_other_process = process.wait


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


def _prefetch(context: Any, array: Any, position: Any) -> Any:
    """Prefetch an array element into the CPU cache. An out-of-range position is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep cached, data
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


def _add_four(context: Any, target: Any, source: Any, position: Any, scale: Any) -> Any:
    """target[at : at + 4] += scale * source[at : at + 4], for float32 `source` and `scale`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def four_of(number: int) -> Any:
            data = context.make_array(signature.args[number])(context, builder, args[number]).data
            vector = ir.VectorType(context.get_value_type(signature.args[number].dtype), 4)
            return builder.bitcast(builder.gep(data, [args[2]]), vector.as_pointer())

        sums, terms = (builder.load(four_of(number), align=1) for number in (0, 1))
        scales = terms
        for lane in range(4):
            scales = builder.insert_element(scales, args[3], cgutils.int32_t(lane))
        terms = builder.fmul(scales, terms)
        terms = terms if terms.type == sums.type else builder.fpext(terms, sums.type)
        builder.store(builder.fadd(sums, terms), four_of(0), align=1)
        return context.get_dummy_value()

    return types.void(target, source, types.intp, types.float32), generate


_LONG_ROW = 128  # from this many values on, LLVM's own wider vectors are faster
add_four: Any = intrinsic(_add_four)


@helper
def add_scaled(target: Any, source: Any, scale: Any) -> None:
    """Add scale * source to target, both contiguous. LLVM vectorises only from 32 values on."""
    fours = len(target) & ~3 if len(target) < _LONG_ROW else 0
    for at in range(0, fours, 4):
        add_four(target, source, at, scale)
    for at in range(fours, len(target)):
        target[u64(at)] += scale * source[u64(at)]


prefetch: Any = intrinsic(_prefetch)
leading_zeros: Any = numbers.leading_zeros
load8: Any = intrinsic(_load8)
population: Any = intrinsic(_population)
trailing_zeros: Any = numbers.trailing_zeros

# Casts for kernels. An unsigned index spares numba's check for a negative one, and a cast constant
# keeps numba from compiling a helper again for that one value.
boolean: Any = np.bool_
u16: Any = np.uint16
u32: Any = np.uint32
u64: Any = np.uint64
i64: Any = np.int64
