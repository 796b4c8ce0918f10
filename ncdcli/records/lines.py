"""Records from plain lines, and from fastText's `__label__` lines."""

import re
from collections.abc import Iterator

from ncdcli.errors import DataError
from ncdcli.items import Item
from ncdcli.records.batch import Layout, Records, check_labelled
from ncdcli.records.streams import Block

_LABEL = re.compile(rb"(?<!\S)__label__(\S*)[ \t]*")


def read(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    known = {label.encode() for label in layout.known or ()}

    def text_of(line: bytes) -> bytes:
        """A query from a test file is judged without the label in front of it."""
        label, tab, text = line.partition(b"\t")
        return text if tab and label.strip() in known else line

    for block in blocks:
        lines = block.lines()
        ids = list(map(str, range(block.line, block.line + len(lines))))
        items: list[Item] = list(map(text_of, lines) if known and b"\t" in block.data else lines)
        yield Records(ids, items, wholes=[line.decode() for line in lines] if layout.keep else [])


def read_fasttext(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    for block in blocks:
        batch, numbers = Records(), []
        for number, line in enumerate(block.lines(), block.line):
            if layout.known is None and not line.strip():
                continue
            pieces = _LABEL.split(line)
            labels = list(dict.fromkeys(pieces[1::2]))
            if layout.labelled and len(labels) > 1:
                raise DataError(f"{name}:{number}: several labels; give each row one")
            numbers.append(number)
            batch.items.append(b"".join(pieces[::2]).strip())
            if layout.labelled:
                batch.labels.append(b"".join(labels).decode())
            if layout.keep:
                batch.wholes.append(line.decode())
        batch.ids = list(map(str, numbers))
        if layout.labelled:
            check_labelled(name, numbers, batch)
        yield batch


def read_pairs(name: str, blocks: Iterator[Block]) -> Iterator[list[list[bytes]]]:
    """Two texts from each line, or none from a blank one."""
    for block in blocks:
        pairs = [line.split(b"\t") if line.strip(b" ") else [] for line in block.lines()]
        for number, pair in enumerate(pairs, block.line):
            if len(pair) not in (0, 2):
                raise DataError(f"{name}:{number}: {len(pair) - 1} tabs; put one between two texts")
        yield pairs
