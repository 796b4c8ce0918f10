"""Finds the files under folders, and the classes that a folder's entries name."""

import os
import unicodedata
from collections.abc import Callable, Iterator

from ncdcli.core import own_files
from ncdcli.core.errors import DataError
from ncdcli.core.source_files import is_code
from ncdcli.readers import formats, maildirs, streams

Skip = Callable[[OSError], None]  # called for each unreadable file; may raise to end the job

_CHECKPOINT = {own_files.CHECKPOINT_FILE, f"{own_files.CHECKPOINT_FILE}-journal"}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "_success", "table_of_contents", *_CHECKPOINT}
# Suffixes that `label_of` strips, besides those of record formats and source code.
_SUFFIXES = """txt text md rst tex html htm xml yaml yml toml ini css log out dat data bin exe dll
    so o seq gb eml pdf doc docx odt rtf ipynb zip tar png jpg jpeg gif wav mp3 mid"""


def refuse(error: OSError) -> None:
    """The `Skip` that skips nothing."""
    raise error


def _entries(folder: str) -> list[str]:
    """The paths in a folder, in order, without hidden files."""
    own_files.note_input_folder(os.path.realpath(folder))
    if maildirs.is_maildir(folder):
        return maildirs.contents(folder)
    names = {name for name in os.listdir(folder) if name[0] != "." and name.lower() not in _CLUTTER}
    names -= {f"{name}.msf" for name in names}  # Thunderbird keeps an index beside each mailbox
    prefix = os.path.join(folder, "")
    return [prefix + name for name in sorted(names)]


def _is_input(path: str) -> bool:
    """A pipe or a device could block for ever. A broken link counts, so that it is reported."""
    return not own_files.is_output(path) if os.path.isfile(path) else not os.path.exists(path)


def walk(path: str, skip: Skip) -> Iterator[str]:
    """The path itself or, for a folder, every file under it but our own outputs.

    Each folder is entered once.
    """
    pending, entered = [path], set()
    while pending:
        current = pending.pop()
        if current != "-" and os.path.isdir(current):
            if (real := os.path.realpath(current)) not in entered:
                entered.add(real)
                try:
                    pending += reversed(_entries(current))
                except OSError as error:
                    skip(error)
        elif current == path or _is_input(current):
            yield current


def _is_checkpoint(path: str) -> bool:
    names = set(os.listdir(path)) if os.path.isdir(path) else set()
    return bool(names) and names <= _CHECKPOINT


def label_of(path: str) -> str:
    """Return the class that a path names: `sci.med` for both `sci.med` and `sci.med.txt`."""
    name = os.path.basename(path)
    if not os.path.isdir(path) or name.endswith(".mbox"):  # Apple Mail exports such folders
        name = streams.without_compression(name)
        stem, suffix = os.path.splitext(name)
        is_known = suffix[1:].lower() in _SUFFIXES.split() or is_code(name)
        name = stem if is_known or formats.named_format(name) else name
    return unicodedata.normalize("NFC", name)


def _has_files(path: str) -> bool:
    return next(walk(path, lambda error: None), None) is not None


def class_entries(folder: str) -> list[tuple[str, str]]:
    """The label and path of each class: the subfolders or, if there are none, the files."""
    if maildirs.is_maildir(folder):  # mail programs make folders that stay empty
        return [(name, path) for name, path in maildirs.mail_folders(folder) if _has_files(path)]
    paths = [
        path for path in _entries(folder) if not (_is_checkpoint(path) or own_files.is_output(path))
    ]
    loose = [path for path in paths if not os.path.isdir(path)]
    if 0 < len(loose) < len(paths):
        raise DataError(f"{loose[0]}: lies beside the class folders; move it into one, or away")
    for path in paths:
        if not _has_files(path) and os.access(path, os.R_OK):
            raise DataError(f"{path}: this class has no files; add some, or remove the folder")
    return [(label_of(path), path) for path in paths]
