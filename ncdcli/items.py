"""The things that are compared: bytes, files that are read on demand, and strands of DNA."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ncdcli.errors import DataError

_COMPLEMENT = bytes.maketrans(b"ACGTRYKMBVDH", b"TGCAYRMKVBHD")
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])  # all but white space and escape
_WORD_BREAK = re.compile(rb"[^A-Za-z0-9]")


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


Item = bytes | File


def content(item: Item, most: int | None = None) -> bytes:
    """An item's bytes, or the first `most` of them."""
    if not isinstance(item, File):
        return item if most is None else item[:most]
    wanted = item.size if most is None else min(most, item.size)
    with open(item.path, "rb") as stream:
        data = stream.read(wanted)
    if len(data) < wanted:
        raise DataError(f"{item.path}: the file shrank while it was in use; run again")
    return data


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
    keys = [(-len(x), fingerprint(x) if lengths[len(x)] > 1 else b"") for x in items]
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return [places[key] for key in keys]


def count_controls(data: bytes) -> int:
    return len(data) - len(data.translate(None, _CONTROLS))


def is_binary(data: bytes) -> bool:
    """Random bytes are a tenth control characters, and text has hardly any."""
    return count_controls(data) > len(data) // 50


def heads_of(items: Sequence[Item]) -> list[bytes]:
    """The starts of up to 200 evenly spaced items, which tell what kind of data they all are."""
    return [content(item, 2048) for item in items[:: len(items) // 200 + 1]]


def is_text(items: Sequence[Item]) -> bool:
    heads = heads_of(items)
    return sum(map(is_binary, heads)) <= len(heads) / 10


def letter_sample(items: Sequence[Item]) -> bytes:
    heads = heads_of(items)
    return b"".join(heads)[:: len(heads) // 8 | 1]


def is_sequence(items: Sequence[Item]) -> bool:
    """Whether items are long runs of letters, as DNA and proteins are."""
    sample = letter_sample(items)
    is_long = sum(map(len, items)) > 30 * len(items)
    return is_long and len(_WORD_BREAK.findall(sample)) < len(sample) / 30


def runs(weights: Sequence[int], budget: float) -> Iterator[tuple[int, int]]:
    """Cut a sequence into (start, stop) runs whose weights reach about `budget` each."""
    cuts, total = [0], 0
    for position, weight in enumerate(weights, 1):
        total += weight
        if total >= budget or position == len(weights):
            cuts.append(position)
            total = 0
    return pairwise(cuts)


def blocks_of(items: Sequence[Item], nbytes: int = 1 << 18) -> list[Sequence[Item]]:
    """Consecutive items in blocks of about `nbytes`."""
    return [items[a:b] for a, b in runs([len(item) + 16 for item in items], nbytes)]
