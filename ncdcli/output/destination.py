"""Where output goes: standard output, or a file that appears whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

_unfinished: set[str] = set()


def discard_unfinished() -> None:
    """Remove the temporary files, for a process that is about to end without unwinding."""
    for path in list(_unfinished):
        with suppress(OSError):
            os.unlink(path)


@contextmanager
def _naming(name: str, *aliases: str) -> Iterator[None]:
    """Make errors in writing name the output, which the system leaves out or gives by an alias."""
    try:
        yield
    except OSError as error:
        if error.filename is None or error.filename in aliases:
            error.filename = name
        raise


def _unnamed(folder: str) -> int | None:
    """A file that has no name yet, so that even `kill -9` leaves nothing, where Linux allows."""
    with suppress(AttributeError, OSError):
        if os.path.isdir("/proc/self/fd"):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _name(descriptor: int, path: str) -> None:
    descriptors = os.open("/proc/self/fd", os.O_RDONLY)
    try:
        os.link(str(descriptor), path, src_dir_fd=descriptors)
    finally:
        os.close(descriptors)


@contextmanager
def destination(path: str | None) -> Iterator[BinaryIO]:
    """A stream to `path`, or to standard output for `None` or `-`."""
    if path is None or path in ("-", "/dev/stdout"):
        with _naming("stdout"), open(1, "wb", closefd=False) as stream:
            yield stream
        return
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or device cannot be replaced
        with _naming(path), open(path, "wb") as stream:
            yield stream
        return
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".ncd-{os.urandom(6).hex()}.tmp")
    _unfinished.add(temporary)
    try:
        with _naming(path, temporary):
            unnamed = _unnamed(os.path.dirname(target))
            with open(unnamed or temporary, "xb") as stream:
                with suppress(FileNotFoundError):
                    os.fchmod(stream.fileno(), stat.S_IMODE(os.stat(target).st_mode))
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                if unnamed:
                    _name(unnamed, temporary)
            os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.unlink(temporary)
        _unfinished.discard(temporary)
