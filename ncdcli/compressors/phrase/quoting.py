"""Turns weights on the bytes or phrases of a text into a few words that people can read."""

import re
from collections import Counter

import numpy as np

from ncdcli.compressors.phrase.scheme import Located, Scheme
from ncdcli.core.arrays import Array

MOST_QUOTED = 5  # what fits on a line beside a label
BINARY_PIECE_BYTES = 8  # where no scheme gives a length
_LEAST_WEIGHT = 1e-5  # less is what rounding leaves

# A word, or up to two characters of a script that has no spaces, or a mark.
_QUOTABLE = re.compile(
    rb"(?:[a-z0-9]|\b'\b|[\xc2-\xe1][\x80-\xbf]+){1,24}|(?:[\xe2-\xf4][\x80-\xbf]+){1,2}|\S"
)


def quote_bytes(text: bytes, weights: Array, piece_bytes: int | None) -> list[str]:
    """The words on which most weight lies, given a weight for each byte of a text.

    Data without words is quoted in pieces of `piece_bytes` instead.
    """
    if piece_bytes:
        starts = range(0, len(text), piece_bytes)
        spans = [(start, min(start + piece_bytes, len(text))) for start in starts]
    else:
        spans = [match.span() for match in _QUOTABLE.finditer(text)]
    cumulative = np.r_[0, np.cumsum(weights)].round(6).tolist()
    totals: Counter[bytes] = Counter()
    for start, end in spans:
        totals[text[start:end]] += cumulative[end] - cumulative[start]
    return [
        piece.hex(" ") if piece_bytes and not piece.isalnum() else piece.decode(errors="replace")
        for piece, weight in totals.most_common(MOST_QUOTED)
        if weight > _LEAST_WEIGHT
    ]


def quote_phrases(scheme: Scheme, located: Located, weights: Array) -> list[str]:
    """The same, given a weight for each located phrase, which its bytes share equally."""
    per_byte = weights / (located.ends - located.starts)
    changes = np.zeros(len(located.text) + 1)
    np.add.at(changes, located.starts, per_byte)
    np.subtract.at(changes, located.ends, per_byte)
    piece_bytes = None if scheme.words else scheme.ngrams[0]
    return quote_bytes(located.text, np.cumsum(changes[:-1]), piece_bytes)
