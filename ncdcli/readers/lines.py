"""Records from plain lines, and from fastText's `__label__` lines."""

from collections.abc import Iterator

from ncdcli.core.errors import DataError
from ncdcli.core.records import Records, joined_labels
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.leaks import FASTTEXT_LABEL
from ncdcli.readers.streams import Block, Text


def parse(text: Text, layout: Layout) -> Iterator[Records]:
    for block in text:
        lines = block.lines()
        like, are_queries = layout.like.columns, layout.labels is Labels.HIDDEN
        yield Records(
            items=[layout.known.text_of(x, like) for x in lines] if are_queries else list(lines),
            originals=[line.decode() for line in lines] if layout.keep else [],
            lines=range(block.line, block.line + len(lines)),
        )


def parse_fasttext(text: Text, layout: Layout) -> Iterator[Records]:
    are_queries = layout.labels is Labels.HIDDEN
    for block in text:
        numbers: list[int] = []
        batch = Records(lines=numbers)
        for number, line in enumerate(block.lines(), block.line):
            if not (are_queries or line.strip()):
                continue
            pieces = FASTTEXT_LABEL.split(line)
            numbers.append(number)
            batch.items.append(b"".join(pieces[::2]).strip())
            if not are_queries:
                batch.labels.append(joined_labels(label.decode() for label in pieces[1::2]))
            if layout.keep:
                batch.originals.append(line.decode())
        yield batch


def read_pairs(name: str, blocks: Iterator[Block]) -> Iterator[list[list[bytes]]]:
    """Yield each line as a pair of texts, or as an empty list if it is blank."""
    for block in blocks:
        pairs = [line.split(b"\t") if line.strip(b" ") else [] for line in block.lines()]
        for number, pair in enumerate(pairs, block.line):
            if len(pair) not in (0, 2):
                raise DataError(f"{name}:{number}: {len(pair) - 1} tabs; put one between two texts")
        yield pairs
