"""Where output goes: a stream that is already open, or a file that appears whole or not at all.

A file is replaced as a shell's `>` would replace it: only if we may write to it, and with its
owner, permissions and other links kept. A name such as `out.gz` is compressed as it says.
"""

import errno
import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, BinaryIO

from ncdcli.core import own_files

_MAX_LINKS = 40  # in a chain, as Linux allows
_CANNOT_RESERVE = errno.EBADF, errno.EINVAL, errno.EOPNOTSUPP  # errors that mean no fallocate
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d+)")
# The library that writes each suffix. The readers know the same ones.
_COMPRESSORS = {
    ".gz": "gzip",
    ".bz2": "bz2",
    ".xz": "lzma",
    ".zst": "zstandard",
    ".lz4": "lz4.frame",
}
_GZIP_LEVEL = 6  # that of the gzip command; Python's 9 is much slower, for little gain

_unfinished: set[str] = set()


def discard_unfinished() -> None:
    """Remove the temporary files, for a process that is about to end without unwinding."""
    for path in list(_unfinished):
        with suppress(OSError):
            os.unlink(path)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Put the output's name in any OSError, which would have no name or a temporary one."""
    try:
        yield
    except OSError as error:
        error.filename = name
        raise


class _Output(io.BufferedWriter):
    def __init__(self, descriptor: int, name: str) -> None:
        super().__init__(io.FileIO(descriptor, "wb"))
        self._shown = name

    def write(self, data: Any) -> int:
        with _naming(self._shown):
            return super().write(data)

    def flush(self) -> None:
        with _naming(self._shown):
            super().flush()

    def close(self) -> None:
        with _naming(self._shown):
            super().close()


def _open_stream(path: str) -> int | None:
    """Open a device, a pipe or an already open file. Return None for a file to be replaced."""
    step = path
    for _ in range(_MAX_LINKS):
        folder = os.path.realpath(os.path.dirname(step))
        if found := _DESCRIPTOR.fullmatch(os.path.join(folder, os.path.basename(step))):
            if found[1] in (None, str(os.getpid())):
                return os.dup(int(found[2]))
            return os.open(path, os.O_WRONLY | os.O_APPEND)
        if not os.path.islink(step):
            break
        step = os.path.join(folder, os.readlink(step))
    identity = own_files.identity_of(path)
    if identity is None:
        return os.open(path, os.O_WRONLY) if os.path.exists(path) else None
    return next((os.dup(n) for n in (1, 2) if own_files.identity_of(n) == identity), None)


def _open_draft(temporary: str) -> int:
    """Open a temporary file. On Linux it is unnamed, so even `kill -9` leaves nothing behind."""
    with suppress(AttributeError, OSError):
        if os.path.isdir("/proc/self/fd"):
            return os.open(os.path.dirname(temporary), os.O_TMPFILE | os.O_RDWR, 0o666)
    return os.open(temporary, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)


def _give_name(draft: int, path: str) -> None:
    descriptors = os.open("/proc/self/fd", os.O_RDONLY)
    try:
        os.link(str(draft), path, src_dir_fd=descriptors)
    finally:
        os.close(descriptors)


def _copy_metadata(draft: int, target: str) -> bool:
    """Give the draft the target's owner and permissions. False if renaming would lose something."""
    old = os.stat(target)
    try:
        os.fchmod(draft, stat.S_IMODE(old.st_mode))
        os.fchown(draft, old.st_uid, old.st_gid)
    except OSError:
        return False
    with suppress(AttributeError, OSError):  # access control lists are among these
        for name in os.listxattr(target):
            os.setxattr(draft, name, os.getxattr(target, name))
    return old.st_nlink == 1 and old.st_dev == os.fstat(draft).st_dev


def _copy_over(draft: int, target: str) -> None:
    """Overwrite the target in place, after reserving disk space for the new contents."""
    import shutil

    # Where the file system has no fallocate, the C library reads and writes each block instead.
    access = os.O_RDWR if os.access(target, os.R_OK) else os.O_WRONLY
    with (
        open(draft, "rb", closefd=False) as source,
        open(os.open(target, access), "wb") as sink,
    ):
        size, old_size = source.seek(0, os.SEEK_END), os.fstat(sink.fileno()).st_size
        if size > old_size and hasattr(os, "posix_fallocate"):
            try:
                os.posix_fallocate(sink.fileno(), 0, size)
            except OSError as error:
                sink.truncate(old_size)
                if error.errno not in _CANNOT_RESERVE:
                    raise
        source.seek(0)
        shutil.copyfileobj(source, sink)
        sink.truncate()


def _publish(draft: int, temporary: str, target: str) -> None:
    os.fsync(draft)
    if not os.path.exists(temporary):
        _give_name(draft, temporary)
    try:
        os.replace(temporary, target)
    except OSError as error:
        if error.errno != errno.EBUSY:  # EBUSY means a bind-mounted file, as in Docker
            raise
        _copy_over(draft, target)


@contextmanager
def _replacement(path: str) -> Iterator[BinaryIO]:
    target = os.path.realpath(path)
    exists, folder = os.path.exists(target), os.path.dirname(target)
    in_place = exists and not os.access(folder, os.W_OK)
    if in_place:
        import tempfile

        folder = tempfile.gettempdir()
    temporary = os.path.join(folder, f".ncd-{os.urandom(6).hex()}.tmp")
    _unfinished.add(temporary)
    try:
        with _naming(path):
            if exists:
                os.close(os.open(target, os.O_WRONLY))  # check for write permission
            draft = _open_draft(temporary)
        with _Output(draft, path) as stream:
            in_place |= exists and not _copy_metadata(draft, target)
            yield stream
            stream.flush()
            with _naming(path):
                if in_place:
                    _copy_over(draft, target)
                else:
                    _publish(draft, temporary, target)
            own_files.mark_if_among_inputs(target)
    finally:
        with suppress(OSError):
            os.unlink(temporary)
        _unfinished.discard(temporary)


@contextmanager
def _opened(path: str | None) -> Iterator[BinaryIO]:
    name = "stdout" if path is None or path == "-" else path
    with _naming(name):
        descriptor = os.dup(1) if path is None or path == "-" else _open_stream(path)
    if descriptor is None:
        with _replacement(name) as stream:
            yield stream
    else:
        with _Output(descriptor, name) as stream:
            yield stream


def suffixes_of(path: str | None) -> tuple[str, str]:
    """Return the suffix that names a file's format, and that of its compression, or empty ones."""
    stem, last = os.path.splitext((path or "").lower())
    return (os.path.splitext(stem)[1], last) if last in _COMPRESSORS else (last, "")


def _compressing(stream: BinaryIO, suffix: str) -> BinaryIO:
    """The buffer passes no flush on, so the bytes do not depend on how the rows were batched."""
    library = import_module(_COMPRESSORS[suffix])
    if suffix == ".gz":  # with no name and no time, the same output gives the same bytes
        return io.BufferedWriter(library.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0))
    if suffix == ".zst":  # it alone would close the stream
        return io.BufferedWriter(library.open(stream, "wb", closefd=False))
    return io.BufferedWriter(library.open(stream, "wb"))


@contextmanager
def destination(path: str | None) -> Iterator[BinaryIO]:
    """Open a stream to `path`, or to standard output if it is `None` or `-`."""
    _, compression = suffixes_of(path)
    with _opened(path) as stream:
        if compression:
            with _compressing(stream, compression) as compressed:
                yield compressed
        else:
            yield stream
