"""Checks that no other user could have written a file, so that code may be loaded from it.

Anyone who can write to a folder can replace what is in it, so every ancestor is checked too.
"""

import grp
import os
import pwd
import stat
from contextlib import suppress
from pathlib import Path

_WRITABLE_BY_OTHERS = stat.S_IWGRP | stat.S_IWOTH


def _has_trusted_owner(status: os.stat_result) -> bool:
    """Trust root and this user. In a user namespace, root's uid is that of the owner of /."""
    return status.st_uid in (0, os.geteuid()) or status.st_uid == os.stat("/").st_uid


def _is_protected(status: os.stat_result) -> bool:
    return _has_trusted_owner(status) and not status.st_mode & _WRITABLE_BY_OTHERS


def _has_private_group(folder: Path, status: os.stat_result) -> bool:
    """Systems with a umask of 002 give each user a group of the same name, with no one else."""
    with suppress(AttributeError, OSError):
        if "system.posix_acl_access" in os.listxattr(folder):  # it may name other writers
            return False
    try:
        owner, group = pwd.getpwuid(status.st_uid).pw_name, grp.getgrgid(status.st_gid)
    except KeyError:
        return False
    return {group.gr_name, *group.gr_mem} == {owner}


def _protects_entries(parent: Path) -> bool:
    status = parent.lstat()
    if _is_protected(status):
        return True
    if not _has_trusted_owner(status):
        return False
    if status.st_mode & stat.S_ISVTX:  # as in /tmp, where only an entry's owner may move it
        return True
    return not status.st_mode & stat.S_IWOTH and _has_private_group(parent, status)


def checked_folder(folder: Path) -> Path:
    """Return the real path, as a link could change. Raise OSError if missing or untrusted."""
    real = Path(os.path.realpath(folder))
    if not all(map(_protects_entries, reversed(real.parents))) or not _is_protected(real.lstat()):
        raise PermissionError(f"another user could write to {folder}")
    return real


def read(path: Path) -> bytes:
    """Raises OSError if the file is absent or not trusted."""
    with open(checked_folder(path.parent) / path.name, "rb") as file:
        if not _is_protected(os.fstat(file.fileno())):
            raise PermissionError(f"another user could write to {path}")
        return file.read()


def make_folder(folder: Path) -> None:
    """Create a folder and its parents, writable only by their owner whatever the umask."""
    for step in reversed((folder, *folder.parents)):
        if not step.is_dir():
            step.mkdir(0o755, exist_ok=True)


def write(path: Path, data: bytes) -> None:
    """Create a new file, writable only by its owner whatever the umask."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644), "wb") as file:
        file.write(data)
