"""What kind of data some items are. `Records.kind` asks once, and all else asks that."""

import re
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

from ncdcli.core.items import Item, content, total_bytes

_SAMPLED_ITEMS = 200  # evenly spaced; enough to tell a tenth from none
_HEAD_BYTES = 2048  # looked at in each

_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])  # all but white space and escape
_BYTES_PER_CONTROL = 50  # text has fewer than one in this many, and random bytes have one in ten
_MOST_BINARY_SHARE = 0.1  # of the items of a collection that is still text

_WORD_BREAK = re.compile(rb"[^A-Za-z0-9]")
_SHORTEST_RUN = 30  # of letters in a sequence, on average; no language has words as long

LIST_HEAD_BYTES = 1 << 18  # looked at in each file to tell a list; one line may be an article
_SAMPLED_LISTS = 50
_FEWEST_LINES = 4  # in a list, unless it is all that its class has
_PAGE_WIDTHS = range(40, 131)  # characters in a line of wrapped text


class Kind(Enum):
    TEXT = "text"
    SEQUENCE = "sequence"  # DNA, proteins, or any other long runs of letters
    BINARY = "binary"
    TABLE = "table"  # rows of attributes


def count_controls(data: bytes) -> int:
    return len(data) - len(data.translate(None, _CONTROLS))


def is_binary(data: bytes) -> bool:
    return count_controls(data) > len(data) // _BYTES_PER_CONTROL


def _heads(items: Sequence[Item]) -> list[bytes]:
    step = len(items) // _SAMPLED_ITEMS + 1
    return [content(item, _HEAD_BYTES) for item in items[::step]]


def _thinned(heads: list[bytes]) -> bytes:
    """About eight heads' worth of bytes. The step is odd, so that it meets no period."""
    return b"".join(heads)[:: len(heads) // 8 | 1]


def byte_sample(items: Sequence[Item]) -> bytes:
    return _thinned(_heads(items))


def kind_of(items: Sequence[Item]) -> Kind:
    heads = _heads(items)
    if sum(map(is_binary, heads)) > _MOST_BINARY_SHARE * len(heads):
        return Kind.BINARY
    sample = _thinned(heads)
    has_long_runs = len(_WORD_BREAK.findall(sample)) < len(sample) / _SHORTEST_RUN
    if has_long_runs and total_bytes(items) > _SHORTEST_RUN * len(items):
        return Kind.SEQUENCE
    return Kind.TEXT


def _is_wrapped(texts: list[list[str]]) -> bool:
    """Whether most lines end only because the next word would not fit."""
    pairs = [pair for lines in texts for pair in pairwise(lines) if all(map(str.split, pair))]
    widths = sorted(len(line) for line, _ in pairs) or [0]
    page = widths[len(widths) * 98 // 100]  # a few lines overrun any page
    nearly_page = 0.92 * page  # text that was wrapped by hand has a ragged edge
    full = sum(len(line) + len(following.split()[0]) > nearly_page for line, following in pairs)
    with_spaces = sum(" " in line for line, _ in pairs)
    return page in _PAGE_WIDTHS and min(full, with_spaces) > len(pairs) * 3 / 4


def are_lists(items: Sequence[Item], lone: bool = False) -> bool:
    """Whether each line of some texts stands alone. Prose and code have paragraphs, or are wrapped.

    Texts that are `lone`, each all that its class has, get the benefit of the doubt.
    """
    from statistics import median  # which takes 3 ms, and most runs never come here

    heads = (content(item, LIST_HEAD_BYTES) for item in items[:: len(items) // _SAMPLED_LISTS + 1])
    texts = [re.split(r"\r\n?|\n", head.decode(errors="replace").strip()) for head in heads]
    are_whole = all(len(item) < LIST_HEAD_BYTES for item in items)
    if are_whole and median(map(len, texts)) < (2 if lone else _FEWEST_LINES):
        return False
    lines = [line for text in texts for line in text]
    blank_share = sum(not line.strip() for line in lines) / len(lines)
    is_double_spaced = blank_share > 0.45
    has_paragraphs = blank_share >= 0.05
    return (lone and is_double_spaced) or not (has_paragraphs or _is_wrapped(texts))
