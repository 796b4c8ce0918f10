"""Detects what kind of data some items are. Other code uses the cached `Records.kind`."""

import re
from collections.abc import Sequence
from enum import Enum

from ncdcli.core.items import Item, Residues, content, total_bytes

_SAMPLED_ITEMS = 200  # evenly spaced; enough to detect a share of one in ten
_HEAD_BYTES = 2048  # examined at the start of each sampled item

_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])  # all but white space and escape
_BYTES_PER_CONTROL = 50  # text has under one control byte in this many; random data has one in ten
_MAX_BINARY_SHARE = 0.1  # a collection with up to this share of binary items is still text

_WORD_BREAK = re.compile(rb"[^A-Za-z0-9]")
_MIN_RUN = 30  # minimum mean run of letters in a sequence; no language has words so long

# A header, then bases or one long run of letters. The second line rules out quoted email.
FASTA_START = re.compile(
    rb"(?i)(?:;.*\n|\s)*+>.*\n(?:;.*\n|\s)*+(?:[ACGTUN-]{8,}|[A-Z*.-]{20,}+)[ \t\r]*(?:\n|\Z)"
)
_FASTA_HEADER = re.compile(rb"(?m)^[>;].*|\s")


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


def _subsampled(heads: list[bytes]) -> bytes:
    """Subsample to about eight heads' worth of bytes. An odd step avoids periodic patterns."""
    return b"".join(heads)[:: len(heads) // 8 | 1]


def byte_sample(items: Sequence[Item]) -> bytes:
    return _subsampled(_heads(items))


def is_dna(letters: bytes) -> bool:
    """Whether upper-case letters are 90% ACGTN, or half ACGTN and the rest ambiguity codes."""
    others = letters.translate(None, b"ACGTN")
    only_codes = not others.translate(None, b"RYKMSWBDHV")
    return len(others) <= len(letters) / (2 if only_codes else 10)


def _kind_of_sequence(first: Item, sample: bytes) -> Kind:
    """Only FASTA can be protein. Other input counts as DNA only if it has all four bases."""
    letters = sample.upper().replace(b"U", b"T").translate(None, b"-.\r\n")
    is_fasta = isinstance(first, Residues) or FASTA_START.match(content(first, _HEAD_BYTES))
    if is_dna(letters) and (is_fasta or all(base in letters for base in b"ACGT")):
        return Kind.DNA
    return Kind.PROTEIN if is_fasta else Kind.SEQUENCE


def kind_of(items: Sequence[Item]) -> Kind:
    heads = _heads(items)
    if sum(map(is_binary, heads)) > _MAX_BINARY_SHARE * len(heads):
        return Kind.BINARY
    sample = _subsampled(heads)
    has_long_runs = len(_WORD_BREAK.findall(sample)) < len(sample) / _MIN_RUN
    if has_long_runs and total_bytes(items) > _MIN_RUN * len(items):
        return _kind_of_sequence(items[0], sample)
    return Kind.TEXT
