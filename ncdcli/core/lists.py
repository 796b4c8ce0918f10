"""Tells a list, whose every line stands alone, from prose."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ncdcli.core.items import Item, content

LIST_HEAD_BYTES = 1 << 18  # looked at in each file to tell a list; one line may be an article
_SAMPLED_LISTS = 50
_FEWEST_LINES = 4  # in a list, unless it is all that its class has
_PAGE_WIDTHS = range(40, 131)  # characters in a line of wrapped text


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
