"""`fuzzy`: the measure for joining short records, such as names, titles and products.

A record is first respelt. It loses the marks that people put in or leave out at will, so that
`DSC-W150/B` meets `DSCW150B`. Each word that has a digit is then repeated in another alphabet, so
that a model number or a year counts twice. The phrases are every three bytes, the words and their
stems, and each costs its rarity squared. With the cosine, that is TF-IDF on those phrases.
"""

from collections.abc import Sequence

import numpy as np

from ncdcli.compressors.phrase.compressor import Phrase
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.measures import by_squared_rarity
from ncdcli.compressors.phrase.references import PhraseReferences, Rewrite
from ncdcli.compressors.phrase.scheme import Scheme, normalised
from ncdcli.core.arrays import Array, Ragged, unpack
from ncdcli.core.items import Item
from ncdcli.core.jit import helper, kernel, u64
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers

# Chosen on half of the queries of twelve public joins.
_NGRAM = 3
_STEM = 4

_BLANK, _ZERO, _NINE = b" 09"
_IS_MARK = np.isin(np.arange(256), list(b"!\"'(),-./:;?[\\]_`{|}"))
_MARKS_LEAD, _MARKS_SECOND = 0xE2, 0x80  # in UTF-8, these begin the dashes and other marks

# Folded text has neither capitals nor these ten bytes, which the index takes for letters.
_OTHER_ALPHABET = np.frombuffer(bytearray(bytes(range(256)).upper()), np.uint8)
_OTHER_ALPHABET[_ZERO : _NINE + 1] = np.arange(0xC0, 0xCA)
_END_BLANKS = 8  # so that the blanks which stand for marks change no phrase but the whole text


@helper
def _without_marks(text: Array, out: Array) -> int:
    """Copy a folded text, and return the length of the copy."""
    size = at = 0
    while at < len(text):
        byte = text[u64(at)]
        if byte == _MARKS_LEAD and at + 2 < len(text) and text[u64(at + 1)] == _MARKS_SECOND:
            at += 2
        elif not (_IS_MARK[byte] or (size and byte == out[u64(size - 1)] == _BLANK)):
            out[u64(size)] = byte
            size += 1
        at += 1
    return size


@helper
def _with_numbers_again(out: Array, size: int) -> int:
    """Append each word of `out[:size]` that has a digit, and return the new length."""
    end, start, has_digit = size, 0, False
    for at in range(size):
        has_digit |= _ZERO <= out[u64(at)] <= _NINE
        if out[u64(at)] == _BLANK:
            for letter in out[start : at + 1 if has_digit else start]:
                out[u64(end)] = _OTHER_ALPHABET[letter]
                end += 1
            start, has_digit = at + 1, False
    return end


@kernel
def _respell(texts: Ragged, out: Ragged) -> None:
    """Each mark leaves a blank at the end, so that `1.5` and `15` are not at distance 0.

    texts: uint8, folded
    out: offsets that start with 0, and blanks: twice as many as `texts`, and _END_BLANKS a row
    """
    for row in range(len(texts.offsets) - 1):
        text = texts.values[texts.offsets[row] : texts.offsets[row + 1]]
        own = out.values[out.offsets[row] :]
        size = _without_marks(text, own)
        if size <= 1:  # a text of marks alone keeps them
            for at in range(len(text)):
                own[at] = text[at]
            size = len(text)
        marks = len(text) - size
        out.offsets[row + 1] = out.offsets[row] + _with_numbers_again(own, size) + marks
        out.offsets[row + 1] += _END_BLANKS


def respelt(items: Sequence[Item]) -> Sequence[Item]:
    texts = normalised(items, folded=True, unaccented=True)
    room = 2 * texts.offsets[-1] + _END_BLANKS * len(items)
    out = Ragged(np.zeros_like(texts.offsets), np.full(room, _BLANK, np.uint8))
    _respell(texts, out)
    return unpack(out)


class Fuzzy(Phrase):
    def rewritten(self, items: Sequence[Item], workers: Workers) -> tuple[Sequence[Item], Rewrite]:
        tiles = workers.map(respelt, tiles_by_length(items), "respelling", releases_gil=True)
        return [text for tile in tiles for text in tile], respelt

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        cap = Scheme.choose(rewritten, self.kind).cap
        return Scheme(ngrams=[_NGRAM], stem=_STEM, words=1, folded=False, cap=cap)

    def costed(self, index: Index, metric: str, copies: Sequence[int] = ()) -> PhraseReferences:
        return by_squared_rarity(index, copies)
