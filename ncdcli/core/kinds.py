"""What kind of data some items are. `Records.kind` asks once, and all else asks that."""

import re
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

from ncdcli.core.items import Folder, Item, Part, Residues, content, total_bytes

_SAMPLED_ITEMS = 200  # evenly spaced; enough to tell a tenth from none
_HEAD_BYTES = 2048  # looked at in each

_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])  # all but white space and escape
_BYTES_PER_CONTROL = 50  # text has fewer than one in this many, and random bytes have one in ten
_MOST_BINARY_SHARE = 0.1  # of the items of a collection that is still text

_WORD_BREAK = re.compile(rb"[^A-Za-z0-9]")
_SHORTEST_RUN = 30  # of letters in a sequence, on average; no language has words as long

# A header, then a line that no quoted email would have: bases, or one long run of letters.
FASTA_START = re.compile(
    rb"(?i)(?:;.*\n|\s)*+>.*\n(?:;.*\n|\s)*+(?:[ACGTUN-]{8,}|[A-Z*.-]{20,}+)[ \t\r]*(?:\n|\Z)"
)
_FASTA_HEADER = re.compile(rb"(?m)^[>;].*|\s")

_CODE = """c h cc cpp cxx hpp hh cs java kt scala swift go rs py ipy rb php pl pm lua js jsx mjs ts
    tsx m r jl hs ml sql sh bash dart pas f90 v vhd"""
_CODE_SUFFIXES = tuple(f".{suffix}" for suffix in _CODE.split())

LIST_HEAD_BYTES = 1 << 18  # looked at in each file to tell a list; one line may be an article
_SAMPLED_LISTS = 50
_FEWEST_LINES = 4  # in a list, unless it is all that its class has
_PAGE_WIDTHS = range(40, 131)  # characters in a line of wrapped text


class Kind(Enum):
    TEXT = "text"
    CODE = "code"  # files of source code
    DNA = "DNA"
    PROTEIN = "protein"
    SEQUENCE = "sequence"  # any other long runs of letters
    BINARY = "binary"
    TABLE = "table"  # rows of attributes

    @property
    def is_text(self) -> bool:
        return self in (Kind.TEXT, Kind.CODE)

    @property
    def has_residues(self) -> bool:
        return self in (Kind.DNA, Kind.PROTEIN)

    @property
    def is_sequence(self) -> bool:
        return self.has_residues or self is Kind.SEQUENCE


def count_controls(data: bytes) -> int:
    return len(data) - len(data.translate(None, _CONTROLS))


def is_binary(data: bytes) -> bool:
    return count_controls(data) > len(data) // _BYTES_PER_CONTROL


def _heads(items: Sequence[Item]) -> list[bytes]:
    step = len(items) // _SAMPLED_ITEMS + 1
    heads = (content(item, _HEAD_BYTES) for item in items[::step])
    return [_FASTA_HEADER.sub(b"", head) if FASTA_START.match(head) else head for head in heads]


def _thinned(heads: list[bytes]) -> bytes:
    """About eight heads' worth of bytes. The step is odd, so that it meets no period."""
    return b"".join(heads)[:: len(heads) // 8 | 1]


def byte_sample(items: Sequence[Item]) -> bytes:
    return _thinned(_heads(items))


def is_dna(letters: bytes) -> bool:
    """In upper case: bases with a few strays such as X, or with no more ambiguity codes."""
    others = letters.translate(None, b"ACGTN")
    only_codes = not others.translate(None, b"RYKMSWBDHV")
    return len(others) <= len(letters) / (2 if only_codes else 10)


def _kind_of_sequence(first: Item, sample: bytes) -> Kind:
    """Outside FASTA, letters are no protein, and they are DNA only if they have all four bases."""
    letters = sample.upper().replace(b"U", b"T").translate(None, b"-.\r\n")
    is_fasta = isinstance(first, Residues) or FASTA_START.match(content(first, _HEAD_BYTES))
    if is_dna(letters) and (is_fasta or all(base in letters for base in b"ACGT")):
        return Kind.DNA
    return Kind.PROTEIN if is_fasta else Kind.SEQUENCE


def kind_of(items: Sequence[Item]) -> Kind:
    heads = _heads(items)
    if sum(map(is_binary, heads)) > _MOST_BINARY_SHARE * len(heads):
        return Kind.BINARY
    sample = _thinned(heads)
    has_long_runs = len(_WORD_BREAK.findall(sample)) < len(sample) / _SHORTEST_RUN
    if has_long_runs and total_bytes(items) > _SHORTEST_RUN * len(items):
        return _kind_of_sequence(items[0], sample)
    return Kind.TEXT


def is_code(name: str) -> bool:
    return name.lower().endswith(_CODE_SUFFIXES)


def code_parts(folder: Folder) -> Sequence[Part]:
    """Its source code, or all that it has if it has none."""
    return [part for part in folder.parts if is_code(part.name)] or folder.parts


def are_code(names: Sequence[str], items: Sequence[Item]) -> bool:
    """Whether most of some files are source code by their names, or are folders that have some."""
    flags = [
        any(is_code(part.name) for part in item.parts)
        if isinstance(item, Folder)
        else is_code(name)
        for name, item in zip(names, items, strict=True)
    ]
    return 2 * sum(flags) > len(flags)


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
