"""Finds the paragraphs of a text. In a list, each line is a paragraph of its own."""

from collections.abc import Sequence
from itertools import pairwise

from ncdcli.core.items import Item, content

LIST_HEAD_BYTES = 1 << 18  # read from a file to detect a list; one line may be a whole article
_PAGE_WIDTHS = range(40, 131)  # characters in a line of wrapped text
_PAGE_QUANTILE = 0.9  # the quantile of line widths taken as the page width; a few lines overrun
_MIN_LIST_SHARE = 0.75  # paragraphs per line; even in a list, a few lines look wrapped by chance


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def paragraph_lengths(text: bytes) -> list[int]:
    """Return lengths in bytes. A line continues a paragraph if indented or after a full line."""
    lines = [line.decode(errors="replace").rstrip() for line in text.splitlines()]
    widths = sorted(len(line) for line in lines if line) or [0]
    page = widths[int(len(widths) * _PAGE_QUANTILE)]
    margin = min((_indent(line) for line in lines if line), default=0)
    lengths: list[int] = []
    for previous, line in pairwise(["", *lines]):
        if not line:
            continue
        would_not_fit = len(previous) + len(line.split()[0]) >= page
        is_wrapped = would_not_fit and page in _PAGE_WIDTHS and " " in previous
        if not (previous and (is_wrapped or _indent(line) > margin)):
            lengths.append(0)
        lengths[-1] += len(line.encode()) + 1
    return lengths


def are_lists(items: Sequence[Item]) -> bool:
    """Whether the texts are lists, in which most lines are paragraphs of their own."""
    heads = [content(item, LIST_HEAD_BYTES) for item in items]
    paragraphs = sum(len(paragraph_lengths(head)) for head in heads)
    return paragraphs > _MIN_LIST_SHARE * sum(len(head.splitlines()) for head in heads)
