"""The things that are compared: bytes, files that are read on demand, and strands of DNA."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Self, cast

from ncdcli.core.errors import DataError

BETWEEN_CELLS = b"\x1e"  # the ASCII record separator, which text does not use

_HEAD_BYTES = 512  # enough to tell apart most files of equal length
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
    """The name and length of one FASTA record within a joined sequence."""

    name: str
    length: int
    reversed: bool  # it is held as the reverse complement of what the file has


class Residues(bytes):
    """An upper-case DNA or protein sequence: one FASTA record, or all of a file's joined."""

    contigs: tuple[Contig, ...] = ()


class Strand(Residues):
    """A nucleotide sequence in upper case, which stands for its reverse complement as well."""

    def opposite(self) -> "Strand":
        return Strand(self.translate(_COMPLEMENT)[::-1])


class Reads(Strand):
    """All the reads of a FASTQ file, joined. They cover one genome many times, with errors."""


class JoinedCells(bytes):
    """The joined cells of a table's row, which also knows the column of each."""

    cells: bytes  # in the order of the training columns, each ended by BETWEEN_CELLS


class Part(NamedTuple):
    """The byte range that one file occupies within an item."""

    name: str  # empty unless the item is a folder
    suffix: str | None  # ignoring any such as .gz; None if there is no file name, as for a pipe
    start: int
    stop: int


class Files(bytes):
    """The joined contents of several files, with each file's suffix and byte range."""

    parts: Sequence[Part] = ()

    @classmethod
    def of(cls, files: Sequence[tuple[str, str | None, bytes]]) -> Self:
        """Join files, given as (name, suffix, contents), with a newline between them."""
        joined = cls(b"\n".join(data for _, _, data in files))
        starts = accumulate((len(data) + 1 for _, _, data in files), initial=0)
        joined.parts = [
            Part(name, suffix, start, start + len(data))
            for (name, suffix, data), start in zip(files, starts, strict=False)
        ]
        return joined


class Folder(Files):
    """All the files of a folder."""


class Document(Files):
    """The text of a container: a PDF, a Word file, a notebook or a message."""

    unread = ""  # a digest of the pictures or attachments that may set it apart


class Textless(Document):
    """Stands for a document with too little text to judge, such as a scan. It holds a digest."""


class Mail(Document):
    """A message's sender, subject and text, each from a new line."""

    id = ""  # its Message-ID, if it has one

    @classmethod
    def of_fields(cls, sender: bytes, subject: bytes, text: bytes) -> Self:
        return cls.of([("", "txt", b"\n".join([sender, subject, text]))])

    def fields(self) -> dict[str, str]:
        return dict(zip(("from", "subject", "text"), self.decode().split("\n", 2), strict=True))


Item = bytes | File


def with_cells(text: bytes, cells: Sequence[bytes]) -> bytes:
    """A row's text, with its cells. A row that fills only one is no more than a plain line."""
    if len(cells) - cells.count(b"") < 2:
        return text
    row = JoinedCells(text)
    row.cells = BETWEEN_CELLS.join(cells) + BETWEEN_CELLS
    return row


def suffix_of(path: str) -> str:
    """Return the suffix in lower case without its dot, ignoring a backup ending such as .bak."""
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
    """Return the bytes of each item. If none is a `File`, skip the call per item."""
    if File in set(map(type, items)):
        return list(map(content, items))
    return cast(Sequence[bytes], items)


def identical(x: Item, y: Item) -> bool:
    return len(x) == len(y) and content(x) == content(y)


def fingerprint(item: Item) -> bytes:
    import hashlib

    return hashlib.sha256(content(item)).digest()


def ranks(items: Sequence[Item]) -> list[int]:
    """Rank the items from 0, in an order that depends only on content: longest first.

    Identical items share a rank. A file is read only if another item has the same length.
    """
    lengths = Counter(map(len, items))
    keys = [(-len(item), fingerprint(item) if lengths[len(item)] > 1 else b"") for item in items]
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return [places[key] for key in keys]


def _keys_of_files(items: Sequence[Item]) -> list[object]:
    """Return keys that are equal for identical items. Hash only if length and head collide."""
    lengths = Counter(map(len, items))
    rough = [(len(x), content(x, _HEAD_BYTES) if lengths[len(x)] > 1 else b"") for x in items]
    counts = Counter(rough)
    return [fingerprint(x) if counts[key] > 1 else key for x, key in zip(items, rough, strict=True)]


def first_copies(items: Sequence[Item]) -> list[int]:
    """For each item, return the index of the first item with the same content."""
    keys: Sequence[object] = _keys_of_files(items) if File in set(map(type, items)) else items
    firsts: dict[object, int] = {}
    return list(map(firsts.setdefault, keys, range(len(items))))


def longest(items: Sequence[Item]) -> int:
    return max(map(len, items), default=0)


def total_bytes(items: Sequence[Item]) -> int:
    return sum(map(len, items))
