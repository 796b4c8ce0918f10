"""Turns weights on the bytes or phrases of a text into a few words that people can read."""

import re
import unicodedata
from collections import Counter
from itertools import islice

import numpy as np

from ncdcli.compressors.phrase.scheme import Located, Scheme
from ncdcli.core.arrays import Array

MAX_QUOTED = 5  # what fits on a line beside a label
BINARY_PIECE_BYTES = 8  # where no scheme gives a length
_MIN_WEIGHT = 1e-5  # less is what rounding leaves

_ELLIPSIS = "…".encode()
_MAX_STRING_BYTES = 40  # about half a line
_MIN_BYTE_VALUES = 3  # in a piece of binary data; with fewer it is padding

# Up to 24 letters of a word, or up to two characters of a script without spaces, or a symbol.
_WORD = re.compile(
    rb"(?:[a-z0-9]|\b'\b|[\xc3-\xe1][\x80-\xbf]+){1,24}"
    rb"|(?:[\xe4-\xed][\x80-\xbf]+|\xe3[\x81-\xbf][\x80-\xbf]){1,2}|[\xc2-\xf4][\x80-\xbf]+"
)
_STRING = re.compile(rb"[A-Za-z_][\w .:/%-]{4,}[A-Za-z0-9]")  # in binary data; seldom by chance
_SEQUENCE = re.compile(rb"[A-Za-z* \n]*")


def _spans(text: bytes, piece_bytes: int | None) -> list[tuple[int, int]]:
    if not piece_bytes:
        return [match.span() for match in _WORD.finditer(text)]
    strings = [] if _SEQUENCE.fullmatch(text) else [x.span() for x in _STRING.finditer(text)]
    spans, start = [], 0
    for string in [*strings, (len(text), len(text))]:
        starts = range(start, string[0] - piece_bytes + 1, piece_bytes)
        spans += [*((at, at + piece_bytes) for at in starts), string]
        start = string[1]
    return spans


def _with_ellipses(text: bytes, start: int, end: int) -> bytes:
    """The span, with an ellipsis at each end where it cuts through a word."""
    before, after = (text[max(at - 1, 0) : at + 1] for at in (start, end))
    left, right = (_ELLIPSIS if len(two) == 2 and two.isalnum() else b"" for two in (before, after))
    return left + text[start:end] + right


def _as_text(piece: bytes, is_binary: bool) -> str:
    """Decode a piece for display. Empty for punctuation, a lone letter, or non-text bytes."""
    if len(piece) < 2 or (is_binary and not (piece.isalnum() or _STRING.fullmatch(piece))):
        return ""
    text = piece.decode(errors="ignore")
    if not any(letter.isalnum() or unicodedata.category(letter) == "So" for letter in text):
        return ""
    is_cut = is_binary and len(text) > _MAX_STRING_BYTES
    return text[:_MAX_STRING_BYTES] + "…" if is_cut else text


def quote_bytes(text: bytes, weights: Array, piece_bytes: int | None) -> list[str]:
    """The words on which most weight lies, given a weight for each byte of a text.

    Data without words is quoted by its strings, and failing those in pieces of `piece_bytes`.
    """
    cumulative = np.r_[0, np.cumsum(weights)].round(6).tolist()
    totals: Counter[bytes] = Counter()
    for start, end in _spans(text, piece_bytes):
        piece = text[start:end] if piece_bytes else _with_ellipses(text, start, end)
        totals[piece] += cumulative[end] - cumulative[start]
    pieces = [piece for piece, weight in totals.most_common() if weight > _MIN_WEIGHT]
    words = filter(None, (_as_text(piece, bool(piece_bytes)) for piece in pieces))
    quoted = list(dict.fromkeys(islice(words, MAX_QUOTED)))
    if quoted or not piece_bytes:
        return quoted
    varied = (piece for piece in pieces if len(set(piece)) >= _MIN_BYTE_VALUES)
    return [piece.hex(" ") for piece in islice(varied, MAX_QUOTED)]


def quote_phrases(scheme: Scheme, located: Located, weights: Array) -> list[str]:
    """Like `quote_bytes`, given a weight for each located phrase, which its bytes share equally."""
    per_byte = weights / (located.ends - located.starts)
    changes = np.zeros(len(located.text) + 1)
    np.add.at(changes, located.starts, per_byte)
    np.subtract.at(changes, located.ends, per_byte)
    piece_bytes = None if scheme.words else scheme.ngrams[0]
    return quote_bytes(located.text, np.cumsum(changes[:-1]), piece_bytes)
