"""The things that are compared: bytes, files that are read on demand, and strands of DNA."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Self, cast

from ncdcli.core.errors import DataError

_HEAD_BYTES = 512  # that tell most files of one length apart
_BACKUP = re.compile(r"(?:~|\.bak|\.orig|\.old)$")
_COMPLEMENT = bytes.maketrans(b"ACGTRYKMBVDH", b"TGCAYRMKVBHD")


class File:
    """A regular file, read each time that it is needed, so a collection need not fit in memory."""

    __slots__ = ("path", "size")

    def __init__(self, path: str, size: int) -> None:
        self.path = path
        self.size = size

    def __len__(self) -> int:
        return self.size


class Contig(NamedTuple):
    """One FASTA record's share of a sequence."""

    name: str
    length: int
    reversed: bool  # it is held as the reverse complement of what the file has


class Residues(bytes):
    """A sequence of DNA or protein in upper case: one FASTA record, or a file's end to end."""

    contigs: tuple[Contig, ...] = ()


class Strand(Residues):
    """A nucleotide sequence in upper case, which stands for its reverse complement as well."""

    def opposite(self) -> "Strand":
        return Strand(self.translate(_COMPLEMENT)[::-1])


class Part(NamedTuple):
    """One file's share of an item."""

    name: str  # empty unless the item is a folder
    suffix: str | None  # behind any of compression; None for what has no file name, as a pipe
    start: int
    stop: int


class Files(bytes):
    """Files end to end in memory, which still know their suffixes."""

    parts: Sequence[Part] = ()

    @classmethod
    def of(cls, files: Sequence[tuple[str, str | None, bytes]]) -> Self:
        """From the name, the suffix and the contents of each."""
        joined = cls(b"\n".join(data for _, _, data in files))
        starts = accumulate((len(data) + 1 for _, _, data in files), initial=0)
        joined.parts = [
            Part(name, suffix, start, start + len(data))
            for (name, suffix, data), start in zip(files, starts, strict=False)
        ]
        return joined


class Folder(Files):
    """All the files of a folder."""


Item = bytes | File


def suffix_of(path: str) -> str:
    """In lower case, without its dot, and behind any ending of a backup."""
    return os.path.splitext(_BACKUP.sub("", path))[1][1:].lower()


def parts_of(item: Item) -> Sequence[Part]:
    if isinstance(item, Files):
        return item.parts
    return [Part("", suffix_of(item.path) if isinstance(item, File) else None, 0, len(item))]


def content(item: Item, max_bytes: int | None = None) -> bytes:
    """An item's bytes, or the first `max_bytes` of them."""
    if not isinstance(item, File):
        return item if max_bytes is None else item[:max_bytes]
    wanted = item.size if max_bytes is None else min(max_bytes, item.size)
    with open(item.path, "rb") as stream:
        data = stream.read(wanted)
    if len(data) < wanted:
        raise DataError(f"{item.path}: the file shrank while it was in use; run again")
    return data


def contents(items: Sequence[Item]) -> Sequence[bytes]:
    """The same for many, with no call for each where none is a file."""
    return (
        list(map(content, items)) if File in set(map(type, items)) else cast(Sequence[bytes], items)
    )


def identical(x: Item, y: Item) -> bool:
    return len(x) == len(y) and content(x) == content(y)


def fingerprint(item: Item) -> bytes:
    """Equal for equal bytes, and for no others."""
    import hashlib

    return hashlib.sha256(content(item)).digest()


def ranks(items: Sequence[Item]) -> list[int]:
    """Each item's place, from 0, in an order that depends only on content: longest first.

    Identical items share a place. A file is read only if another item is as long.
    """
    lengths = Counter(map(len, items))
    keys = [(-len(item), fingerprint(item) if lengths[len(item)] > 1 else b"") for item in items]
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return [places[key] for key in keys]


def _keys_of_files(items: Sequence[Item]) -> list[object]:
    """Equal for identical items. A file is read whole only if another is as long, and so begins."""
    lengths = Counter(map(len, items))
    rough = [(len(x), content(x, _HEAD_BYTES) if lengths[len(x)] > 1 else b"") for x in items]
    counts = Counter(rough)
    return [fingerprint(x) if counts[key] > 1 else key for x, key in zip(items, rough, strict=True)]


def first_copies(items: Sequence[Item]) -> list[int]:
    """For each item, the position of the first that is identical to it."""
    keys: Sequence[object] = _keys_of_files(items) if File in set(map(type, items)) else items
    firsts: dict[object, int] = {}
    return list(map(firsts.setdefault, keys, range(len(items))))


def longest(items: Sequence[Item]) -> int:
    return max(map(len, items), default=0)


def total_bytes(items: Sequence[Item]) -> int:
    return sum(map(len, items))
