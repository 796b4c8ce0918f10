"""Whole files as records: named one by one, listed in a file, or found under folders."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator

from ncdcli.errors import DataError
from ncdcli.items import Item, Strand, file_item
from ncdcli.records import formats, streams
from ncdcli.records.batch import Layout, Records

Skip = Callable[[OSError], None]  # hears of each unreadable file; it may raise to end the job

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def entries(folder: str) -> list[str]:
    """The paths in a folder, in order, without hidden files."""
    names = (name for name in os.listdir(folder) if name[0] != "." and name.lower() not in _CLUTTER)
    return [os.path.join(folder, name) for name in sorted(names)]


def walk(path: str, skip: Skip) -> Iterator[str]:
    """The path itself or, for a folder, every file under it. Each folder is entered once."""
    pending, entered = [path], set()
    while pending:
        current = pending.pop()
        if current != "-" and os.path.isdir(current):
            if (real := os.path.realpath(current)) not in entered:
                entered.add(real)
                try:
                    pending += reversed(entries(current))
                except OSError as error:
                    skip(error)
        elif current == path or os.path.isfile(current) or not os.path.exists(current):
            yield current  # a pipe or device found under a folder could block for ever


def _item(path: str, layout: Layout) -> Item:
    if layout.format == "files" or formats.named_format(path) != "fasta":
        return file_item(path)
    parts = Records.join(path, formats.read(path, Layout(encoding=layout.encoding))).items
    sequences = [part for part in parts if isinstance(part, bytes)]
    joined = b"".join(sequences)
    return Strand(joined) if all(isinstance(part, Strand) for part in parts) else joined


def read(paths: Iterable[str], layout: Layout, skip: Skip) -> Records:
    """One item for each file. A FASTA file is its sequences, unless the format is `files`."""
    found = Records(whole_files=True)
    for path in (path for top in paths for path in walk(top, skip)):
        try:
            found.items.append(_item(path, layout))
        except OSError as error:
            skip(error)
        else:
            found.ids.append(path)
    found.wholes = list(found.ids) if layout.keep else []
    return found


def listed(path: str, layout: Layout, skip: Skip) -> Iterator[Records]:
    """The files whose paths a file lists. Paths are bytes, so the list is not decoded."""
    end = b"\0" if layout.null else b"\n"
    for block in streams.cut_at(end, streams.name_of(path), streams.chunks(path)):
        if b"\0" in block.data and not layout.null:
            raise DataError(f"{streams.name_of(path)}: its paths end with NUL; add -0")
        data = block.data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        names = (block.data if layout.null else data).split(end)
        yield read((os.fsdecode(name) for name in names if name), layout, skip)


def classes(folder: str, layout: Layout, skip: Skip) -> Records:
    """Labelled files: each subfolder is a class, or else each file is one."""
    paths = entries(folder)
    subfolders = [path for path in paths if os.path.isdir(path)]
    if 0 < len(subfolders) < len(paths):
        loose = next(path for path in paths if path not in subfolders)
        raise DataError(f"{loose}: lies beside the class folders; move it into one, or away")
    batches = []
    for path in paths:
        batch, name = read([path], layout, skip), os.path.basename(path)
        if not batch.items and path in subfolders:
            raise DataError(f"{path}: this class has no files; add some, or remove the folder")
        label = name if path in subfolders else os.path.splitext(name)[0]
        batch.labels = [unicodedata.normalize("NFC", label)] * len(batch.items)
        batches.append(batch)
    return Records.join(folder, batches)
