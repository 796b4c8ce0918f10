"""Tracks the files that a run writes, so that an output never overwrites an input.

The check is made when an input is opened, so it does not matter how the input was named: by a link,
in a list, in a folder or on stdin.

An output may still be saved inside an input folder. It is then marked, with its checksum in an
extended attribute, so that a later run with the same output may replace it while it is unchanged.
Any other run treats it as an ordinary file.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from ncdcli.core import progress
from ncdcli.core.errors import UsageError

Identity = tuple[int, int]  # a file's device and inode

CHECKPOINT_FILE = "tiles.sqlite"
_MARK = "user.ncd.output"


def identity_of(file: str | int) -> Identity | None:
    """Identify a regular file by path or descriptor. Anything else cannot lose data: None."""
    with suppress(OSError):
        status = os.stat(file)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


class Outputs(NamedTuple):
    names: dict[Identity, str]  # the outputs that already exist, named as the user gave them
    streams: set[Identity]  # the files that stdout and stderr go to
    input_folders: set[str]  # real paths


current: ContextVar[Outputs | None] = ContextVar("outputs", default=None)


def declare(paths: dict[str, str | None]) -> None:
    """Record this run's output paths, keyed by option, and refuse two that are the same file."""
    output = paths.get("-o") or "-"
    files: dict[str, str | int] = {
        f"{option} {path}": path for option, path in paths.items() if path and path != "-"
    }
    if folder := paths.get("--checkpoint"):
        files[f"the checkpoint in {folder}"] = os.path.join(folder, CHECKPOINT_FILE)
    if output == "-":
        files["standard output"] = 1
    places: dict[object, str] = {}
    for name, file in files.items():
        place = identity_of(file) or (os.path.realpath(file) if isinstance(file, str) else file)
        if place in places:
            raise UsageError(f"{places[place]} and {name} are one file; give each its own")
        places[place] = name
    names = {place: name for place, name in places.items() if isinstance(place, tuple)}
    current.set(Outputs(names, set(filter(None, map(identity_of, (1, 2)))), input_folders=set()))


@contextmanager
def unchecked() -> Iterator[None]:
    """Suspend the checks, to read an output on purpose before adding to it."""
    token = current.set(None)
    try:
        yield
    finally:
        current.reset(token)


def check_input(name: str, status: os.stat_result) -> None:
    outputs = current.get()
    if outputs and (output := outputs.names.get((status.st_dev, status.st_ino))):
        raise UsageError(f"{name} is an input, and {output} would write over it; write elsewhere")


def note_input_folder(real_path: str) -> None:
    if outputs := current.get():
        outputs.input_folders.add(real_path)


def _checksum(file: str) -> bytes:
    import hashlib

    with open(file, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def mark_if_among_inputs(real_path: str) -> None:
    outputs = current.get()
    if outputs and os.path.dirname(real_path) in outputs.input_folders:
        with suppress(AttributeError, OSError):  # without the mark, the next run refuses it
            os.setxattr(real_path, _MARK, _checksum(real_path))


def is_output(path: str) -> bool:
    """Whether a file that was found in a folder is an output of this run, and no input."""
    outputs = current.get()
    if outputs is None or not (outputs.names or outputs.streams):
        return False
    identity = identity_of(path)
    with suppress(AttributeError, OSError):
        if identity in outputs.names and os.getxattr(path, _MARK) == _checksum(path):
            progress.note(f"{path}: passed over, as the earlier output that this run replaces")
            return True
    return identity in outputs.streams
