"""Cuts folded text into words, in any script, and leaves out its spacing and punctuation.

A word is a run of letters and digits. A symbol, such as `+`, `%` or an emoji, is a word by itself,
and so is each character of a script in which that is a syllable, or that has no spaces. A number
keeps its sign, and the marks between its digits, since 1.5 is neither 15 nor 1-5. A round
bracket counts beside an operator, and before a number, as in a loss of (500), unless that has the
four digits of a year.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import mix
from ncdcli.core.arrays import GOLDEN, Array
from ncdcli.core.jit import helper, i64, kernel, u64

# The classes of characters, and the kinds of word. LETTERS is a word of letters alone, and CODE one
# such as `user123`, or a part of a path or an address. A word that starts with a digit, or is as
# short as `v2`, is a NUMBER.
LETTERS, NUMBER, CODE, SYMBOL, UNSPACED, _SEPARATOR = range(6)

_MAX_NUMBERED = 3  # characters, in a word such as `v2` that counts as a NUMBER
_PLANE = 0x10000
_CLASS = np.full(_PLANE, LETTERS, np.uint8)
for _first, _last, _class in [
    *((0x00, 0xBF, _SEPARATOR), (0x30, 0x39, NUMBER), (0x41, 0x5A, LETTERS), (0x61, 0x7A, LETTERS)),
    *((0xA2, 0xA5, SYMBOL), (0xB0, 0xB1, SYMBOL), (0xD7, 0xD7, SYMBOL), (0xF7, 0xF7, SYMBOL)),
    *((0x0E00, 0x109F, UNSPACED), (0x1780, 0x17FF, UNSPACED)),  # Thai to Myanmar; Khmer
    *((0x2E80, 0x9FFF, UNSPACED), (0xF900, 0xFAFF, UNSPACED)),  # Chinese and Japanese
    (0xAC00, 0xD7AF, UNSPACED),  # Korean
    *((0x2000, 0x206F, _SEPARATOR), (0x2070, 0x2BFF, SYMBOL), (0x2030, 0x2031, SYMBOL)),
    *((0x3000, 0x3004, _SEPARATOR), (0x3008, 0x3020, _SEPARATOR), (0xFE00, 0xFE0F, _SEPARATOR)),
    *((0x0660, 0x0669, NUMBER), (0x06F0, 0x06F9, NUMBER)),  # Arabic
    *((zero, zero + 9, NUMBER) for zero in range(0x0966, 0x0DF0, 0x80)),  # the scripts of India
]:
    _CLASS[_first : _last + 1] = _class
_CLASS[list(map(ord, "$%*+<=>^|~¬"))] = SYMBOL
_CLASS[list(map(ord, "։،؛؟۔।॥።・"))] = _SEPARATOR
_FIRST_OTHER_IDEOGRAPH = 0x20000  # below it, the other planes hold mostly emoji

_MINUS, _DOT, _SHARP, _BANG, _EQUALS, _SLASH, _SPACE, _EXPONENT = b"-.#!=/ e"
_OPEN, _CLOSE = b"()"
_LOWER_A, _LOWER_Z = b"az"
_HYPHEN, _EN_DASH = 0x2010, 0x2013  # these, and those between, are typed for a minus
_IS_IN_ADDRESS = np.isin(np.arange(256), list(b"/\\@_"))
_IS_BETWEEN_DIGITS = np.isin(np.arange(256), list(b".,:/-"))
_IS_ROMAN = np.isin(np.arange(128), list(b"ivx"))


class Words(NamedTuple):
    """Buffers for the words of one text."""

    letters: Array  # uint32: the words' characters, end to end
    starts: Array  # int32: where each word starts in those, and where the last one ends
    places: Array  # int32: where each starts in the text
    hashes: Array  # uint64
    kinds: Array  # uint8

    @classmethod
    def room_for(cls, nbytes: int) -> "Words":
        types = np.uint32, np.int32, np.int32, np.uint64, np.uint8
        return cls(*(np.empty(nbytes + 1, dtype) for dtype in types))


def hash_of(word: str) -> int:
    """The hash that `split` gives this word."""
    state = 0
    for letter in word:
        state = (state + ord(letter)) * int(GOLDEN) % 2**64
    state = state * int(GOLDEN) % 2**64
    return (state ^ state >> 32) * int(GOLDEN) % 2**64


@helper
def _character(text: Array, at: int) -> tuple[int, int, int]:
    """The code point at `at`, its class, and where the next starts. Invalid UTF-8 is safe."""
    code = i64(text[u64(at)])
    stop = at + 1
    if code >= 0xC0:
        length = 2 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x7F >> length
        while stop < min(at + length, len(text)):
            code = code << 6 | text[u64(stop)] & 0x3F
            stop += 1
        code = _MINUS if _HYPHEN <= code <= _EN_DASH else code
    if code >= _PLANE:
        return code, i64(UNSPACED if code >= _FIRST_OTHER_IDEOGRAPH else SYMBOL), stop
    return code, i64(_CLASS[u64(code)]), stop


@helper
def _class_at(text: Array, at: int) -> int:
    """The class of a byte. Non-ASCII counts as a letter, and beyond either end as a separator."""
    if at < 0 or at >= len(text):
        return i64(_SEPARATOR)
    return i64(_CLASS[text[u64(at)]] if text[u64(at)] < 0x80 else LETTERS)


@helper
def _byte_at(text: Array, at: int) -> int:
    return i64(text[u64(at)] if 0 <= at < len(text) else _SPACE)


@helper
def _class_of_mark(text: Array, mark: int, at: int, stop: int) -> int:
    """Whether the ASCII punctuation at at:stop is part of a NUMBER, a SYMBOL or a separator."""
    before, after = _class_at(text, at - 1), _class_at(text, stop)
    previous, following = _byte_at(text, at - 1), _byte_at(text, stop)
    if after == NUMBER:
        is_exponent = previous == _EXPONENT and _class_at(text, at - 2) == NUMBER
        is_inside = (before == NUMBER or is_exponent) and _IS_BETWEEN_DIGITS[mark]  # 1.5, 1e-5
        if is_inside or (before > NUMBER and (mark == _MINUS or mark == _DOT)):  # noqa: SIM109
            return i64(NUMBER)
    ends_letter = before == LETTERS and _class_at(text, at - 2) > NUMBER and after > NUMBER
    is_prefix = before > NUMBER and previous != mark and following != mark and following != _SPACE
    if mark == _MINUS:
        is_symbol = ends_letter or is_prefix  # A-, -$5
    elif mark == _BANG:
        is_symbol = following == _EQUALS or (is_prefix and after == LETTERS)  # !=, !ok
    elif mark == _OPEN:
        is_loss = before > NUMBER and after == NUMBER and _byte_at(text, stop + 4) != _CLOSE
        is_symbol = is_loss or _class_at(text, at - 1 - (previous == _SPACE)) == SYMBOL
    elif mark == _CLOSE:
        is_symbol = _class_at(text, stop + (following == _SPACE)) == SYMBOL
    elif mark == _SLASH:
        is_symbol = previous == _SPACE and following == _SPACE
    else:
        is_symbol = mark == _SHARP and ends_letter  # C#
    return i64(SYMBOL if is_symbol else _SEPARATOR)


@helper
def _is_joint(text: Array, at: int, beyond: int) -> bool:
    """Whether a byte beside a word joins it to the rest of a path or an address."""
    byte = _byte_at(text, at)
    return bool(_IS_IN_ADDRESS[byte] or (byte == _DOT and _class_at(text, beyond) <= NUMBER))


@helper
def is_digit(letter: int) -> bool:
    return letter < _PLANE and _CLASS[u64(letter)] == NUMBER


@helper
def _kind(letters: Array, has_digit: bool, is_joined: bool) -> int:
    """The kind of a word that starts with a letter. A lone i, v or x is not a Roman numeral."""
    if has_digit:
        return i64(NUMBER if len(letters) <= _MAX_NUMBERED else CODE)
    if len(letters) == 1:
        return i64(LETTERS)
    for letter in letters:
        if letter >= len(_IS_ROMAN) or not _IS_ROMAN[letter]:
            return i64(CODE if is_joined else LETTERS)
    return i64(NUMBER)


@kernel
def split(text: Array, words: Words, with_kinds: bool) -> int:
    """Fill `words` from a uint8 text, and return their number."""
    letters = words.letters
    count = used = at = i64(0)
    while at < len(text):
        code, first_class, stop = _character(text, at)
        if first_class == _SEPARATOR and 0x20 < code < 0x80:
            first_class = _class_of_mark(text, code, at, stop)
        if first_class == _SEPARATOR:
            at = stop
            continue
        words.starts[u64(count)], words.places[u64(count)] = used, at
        start, state, has_digit, own_class = used, u64(0), False, first_class
        while True:
            letters[u64(used)] = code
            used += 1
            state = (state + u64(code)) * GOLDEN
            has_digit |= own_class == NUMBER
            at = stop
            if at == len(text) or first_class > NUMBER:
                break
            while at < len(text) - 1 and _LOWER_A <= text[u64(at)] <= _LOWER_Z:  # the usual case
                letters[u64(used)] = text[u64(at)]
                state = (state + u64(text[u64(at)])) * GOLDEN
                used, at = used + 1, at + 1
            code, own_class, stop = _character(text, at)
            if own_class > NUMBER:
                may_be_inside = has_digit and code < 0x80
                if not (may_be_inside and _class_of_mark(text, code, at, stop) == NUMBER):
                    break
                own_class = i64(NUMBER)
        words.hashes[u64(count)], words.kinds[u64(count)] = mix(state), first_class
        if with_kinds and first_class == LETTERS:
            place = i64(words.places[u64(count)])
            is_joined = _is_joint(text, place - 1, place - 2) or _is_joint(text, at, at + 1)
            words.kinds[u64(count)] = _kind(letters[start:used], has_digit, is_joined)
        count += 1
    words.starts[u64(count)], words.places[u64(count)] = used, len(text)
    return count
