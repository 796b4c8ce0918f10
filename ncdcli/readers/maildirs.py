"""The layout of a Maildir: a message in each file of cur and new, and folders named `.Junk`."""

import os
import re

_INBOX = "INBOX"  # IMAP's name for the top folder
_MESSAGE_FOLDERS = ("cur", "new")  # tmp has messages that are still being written


def is_maildir(folder: str) -> bool:
    """Git and zip leave out empty folders, so any two of the three will do, or cur alone."""
    present = {name for name in (*_MESSAGE_FOLDERS, "tmp") if os.path.isdir(f"{folder}/{name}")}
    return "cur" in present and (len(present) > 1 or os.listdir(folder) == ["cur"])


def holds(path: str) -> bool:
    """Whether a file is one of a Maildir's messages."""
    parent, name = os.path.split(os.path.dirname(path))
    return name in _MESSAGE_FOLDERS and is_maildir(parent or ".")


def message_folders(maildir: str) -> list[str]:
    return list(filter(os.path.isdir, (os.path.join(maildir, name) for name in _MESSAGE_FOLDERS)))


def _decoded(name: str) -> str:
    """IMAP writes the names of folders in a variant of UTF-7: `Entw&APw-rfe`."""

    def letters(run: re.Match[str]) -> str:
        return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace")

    return re.sub(r"&([A-Za-z0-9+,]{3,})-", letters, name).replace("&-", "&")


def mail_folders(maildir: str) -> list[tuple[str, str]]:
    """The name and path of the inbox, and of each folder in it."""
    paths = {name: os.path.join(maildir, name) for name in sorted(os.listdir(maildir))}
    inside = [(name, path) for name, path in paths.items() if is_maildir(path)]
    return [(_INBOX, maildir), *((_decoded(name.lstrip(".")), path) for name, path in inside)]
