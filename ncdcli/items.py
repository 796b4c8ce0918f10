"""The things that are compared: bytes, files that are read on demand, and strands of DNA."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ncdcli import limits
from ncdcli.errors import DataError

_COMPLEMENT = bytes.maketrans(b"ACGTRYKMBVDH", b"TGCAYRMKVBHD")


class File:
    """A regular file, read each time that it is needed, so a collection need not fit in memory."""

    __slots__ = ("path", "size")

    def __init__(self, path: str, size: int) -> None:
        self.path = path
        self.size = size

    def __len__(self) -> int:
        return self.size


class Strand(bytes):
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


def file_item(path: str) -> Item:
    """The item for a path, or for `-`. Raises OSError now if it cannot be read."""
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as stream:
        size = os.fstat(stream.fileno()).st_size
        # Pipes can be read only once, and files under /proc report no size.
        again = path != "-" and size > 0 and os.path.isfile(path)
        item = File(os.path.abspath(path), size) if again else stream.read(limits.FILE_BYTES + 1)
    if len(item) > limits.FILE_BYTES:
        raise DataError(f"{path}: larger than the limit of 1 GiB a file; split it")
    return item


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
