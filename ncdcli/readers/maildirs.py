"""The layout of a Maildir: a message in each file of cur and new, and folders named `.Junk`."""

import os
import re

_INBOX = "INBOX"  # IMAP's name for the top folder
_MESSAGE_FOLDERS = ("cur", "new")  # tmp has messages that are still being written


def subfolders(folder: str) -> list[str]:
    """The names of the visible ones."""
    return sorted(x.name for x in os.scandir(folder) if x.name[0] != "." and x.is_dir())


def is_maildir(folder: str) -> bool:
    """Git and zip leave out empty folders, so any two of the three will do, or cur alone."""
    present = [name for name in (*_MESSAGE_FOLDERS, "tmp") if os.path.isdir(f"{folder}/{name}")]
    return len(present) > 1 or (present == ["cur"] and subfolders(folder) == present)


def holds(path: str) -> bool:
    """Whether a file is one of a Maildir's messages."""
    parent, name = os.path.split(os.path.dirname(path))
    return name in _MESSAGE_FOLDERS and is_maildir(parent or ".")


def contents(maildir: str) -> list[str]:
    """The paths that hold mail. Its loose files are a server's own records."""
    return [os.path.join(maildir, name) for name in subfolders(maildir) if name != "tmp"]


def _decoded(name: str) -> str:
    """IMAP writes the names of folders in a variant of UTF-7: `Entw&APw-rfe`."""

    def letters(run: re.Match[str]) -> str:
        return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace")

    return re.sub(r"&([A-Za-z0-9+,]{3,})-", letters, name).replace("&-", "&")


def mail_folders(maildir: str) -> list[tuple[str, str]]:
    """Pairs of a folder's name and a path that holds its mail. The inbox comes first."""
    paths = {name: os.path.join(maildir, name) for name in sorted(os.listdir(maildir))}
    inbox = [(_INBOX, paths[name]) for name in _MESSAGE_FOLDERS if name in paths]
    others = (name for name in paths if is_maildir(paths[name]))
    return inbox + [(_decoded(name.lstrip(".")), paths[name]) for name in others]
