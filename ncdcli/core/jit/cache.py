"""Keeps the object code of kernels, in files whose names hash all that the code depends on.

A fault, such as a damaged file or a full disk, only causes a recompilation. Loading a kernel
executes it, so a file that another user could have written is never read.
"""

import hashlib
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ncdcli.core.jit import trusted_files

_PACKAGE = Path(__file__).parents[2]
_SETTINGS = ("NUMBA_BOUNDSCHECK", "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX")
_CHECKSUM_BYTES = 4
_CHUNK_BYTES = 1 << 16  # more than any source file has


class ObjectCode(NamedTuple):
    symbol: str  # of its entry
    result_format: str  # what it returns, as `struct` writes it
    code: bytes


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _sources_digest() -> str:
    """Hash every source file, since a kernel can inline helpers and constants from any."""
    state = hashlib.sha256()
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(names):
            if name.endswith(".py") and not name.startswith("."):  # editors hide locks so
                source = os.open(f"{folder}/{name}", os.O_RDONLY)  # twice as quick as `open`
                while chunk := os.read(source, _CHUNK_BYTES):
                    state.update(chunk)
                os.close(source)
    return state.hexdigest()[:16]


_SOURCES = _sources_digest()  # as they were when the kernels were imported


@cache
def _machine() -> tuple[object, ...]:
    """With NUMBA_CPU_NAME=generic, the code suits every processor of one architecture."""
    import llvmlite
    from llvmlite import binding

    processor = None
    if "NUMBA_CPU_NAME" not in os.environ:
        with suppress(RuntimeError):  # LLVM cannot list the features of every processor
            processor = binding.get_host_cpu_name()
            processor += binding.get_host_cpu_features().flatten()
    settings = [os.environ.get(name) for name in _SETTINGS]
    return binding.get_process_triple(), processor, settings, llvmlite.__version__, sys.version


@cache
def folders() -> list[Path]:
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


def key_of(kernel: str, signature: str) -> str:
    return f"{kernel}-{_SOURCES}-{_digest(signature, _machine())}"


def _fields(path: Path) -> list[bytes]:
    """A file has a checksum, lines for the signature, symbol and result's format, and the code."""
    stored = trusted_files.read(path)
    checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if not data or zlib.crc32(data).to_bytes(_CHECKSUM_BYTES) != checksum:
        raise OSError(f"{path} is damaged")
    return data.split(b"\n", 3)


def load(key: str) -> ObjectCode | None:
    for folder in folders():
        with suppress(OSError):
            _, symbol, result_format, code = _fields(folder / f"{key}.o")
            return ObjectCode(symbol.decode(), result_format.decode(), code)
    return None


@cache
def has_any(kernel: str) -> bool:
    """Whether a kernel was compiled from today's sources when this was first asked."""
    for folder in folders():
        with suppress(OSError):
            names = os.listdir(trusted_files.checked_folder(folder))
            if any(name.startswith(f"{kernel}-{_SOURCES}") for name in names):
                return True
    return False


def held() -> Iterator[tuple[str, str]]:
    """Each kernel and signature that has been compiled from today's sources, for any machine."""
    for folder in folders():
        for path in folder.glob(f"*-{_SOURCES}-*.o"):
            with suppress(OSError):
                yield path.name.partition("-")[0], _fields(path)[0].decode()


def _replace(path: Path, data: bytes) -> None:
    temporary = path.with_suffix(f".{os.urandom(4).hex()}")
    try:
        trusted_files.write(temporary, zlib.crc32(data).to_bytes(_CHECKSUM_BYTES) + data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def save(key: str, signature: str, compiled: ObjectCode) -> None:
    """Keep the code if any folder can be written, and remove what other sources left there."""
    if _sources_digest() != _SOURCES:  # after an upgrade, the code may be from either release
        return
    header = f"{signature}\n{compiled.symbol}\n{compiled.result_format}\n"
    for folder in folders():
        with suppress(OSError):
            trusted_files.make_folder(folder)
            trusted = trusted_files.checked_folder(folder)
            _replace(trusted / f"{key}.o", header.encode() + compiled.code)
            for other in trusted.glob("ncdcli.*"):
                if _SOURCES not in other.name:
                    other.unlink(missing_ok=True)
            return
