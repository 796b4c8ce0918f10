"""Records from plain lines, and from fastText's `__label__` lines."""

from collections.abc import Iterator

from ncdcli.core.errors import DataError
from ncdcli.core.records import Records, joined_labels
from ncdcli.readers.layout import Layout
from ncdcli.readers.leaks import FASTTEXT_LABEL
from ncdcli.readers.streams import Block


def read(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    for block in blocks:
        lines = block.lines()
        yield Records(
            items=list(map(layout.known.line_without_label, lines) if layout.known else lines),
            originals=[line.decode() for line in lines] if layout.keep else [],
            lines=range(block.line, block.line + len(lines)),
        )


def read_fasttext(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    for block in blocks:
        numbers: list[int] = []
        batch = Records(lines=numbers)
        for number, line in enumerate(block.lines(), block.line):
            if layout.known is None and not line.strip():
                continue
            pieces = FASTTEXT_LABEL.split(line)
            numbers.append(number)
            batch.items.append(b"".join(pieces[::2]).strip())
            if layout.labelled:
                batch.labels.append(joined_labels(label.decode() for label in pieces[1::2]))
            if layout.keep:
                batch.originals.append(line.decode())
        yield batch


def read_pairs(name: str, blocks: Iterator[Block]) -> Iterator[list[list[bytes]]]:
    """Two texts from each line, or none from a blank one."""
    for block in blocks:
        pairs = [line.split(b"\t") if line.strip(b" ") else [] for line in block.lines()]
        for number, pair in enumerate(pairs, block.line):
            if len(pair) not in (0, 2):
                raise DataError(f"{name}:{number}: {len(pair) - 1} tabs; put one between two texts")
        yield pairs
