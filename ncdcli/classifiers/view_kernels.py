"""Counts the features that each view finds in a text.

**The algorithm.** A text is read once, as *tokens*: runs of letters and digits, and single marks.
White space only separates them. Each feature is a few numbers, which are hashed to one of a fixed
number of *slots*, so there is no vocabulary. A tally of the slots gives each text's counts.

    form     each byte; the shapes of each pair of tokens; the first and the last token;
             the text's length; the first token's kinds of character and length, alone and
             with the last token
    words    each token, and each pair of tokens
    columns  those of `words`, each cell and its first few tokens, and the size and first digits of
             each number, all with the number of their column

A word's *shape* lists the kinds of its first runs of characters: `Paris` and `Rome` have one shape,
and `NATO` another. A mark is its own shape.

The hash, the kinds of byte and the features are part of the model format.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import GOLDEN, Array, Ragged
from ncdcli.core.items import BETWEEN_CELLS
from ncdcli.core.jit import helper, i64, kernel, u64

FORM, WORDS, COLUMNS = range(3)
MAX_PER_BYTE = 4  # features, beside those of the whole text,
MAX_PER_TEXT = 6  # which are at most these

_SPACE, _MARK, _CONTINUATION, _LOWER, _UPPER, _DIGIT, _OTHER_LETTER = range(7)
_KINDS = np.full(256, _MARK, np.uint8)
_KINDS[list(b" \t\n\r\v\f")] = _SPACE
_KINDS[ord("a") : ord("z") + 1] = _LOWER
_KINDS[ord("A") : ord("Z") + 1] = _UPPER
_KINDS[ord("0") : ord("9") + 1] = _DIGIT
_KINDS[0x80:0xC0] = _CONTINUATION
_KINDS[0xC0:0xE2] = _OTHER_LETTER
_EAST_ASIAN = 0xE3  # from this first byte on, a character is a word, but a run of them has a form
_NEXT_CELL = BETWEEN_CELLS[0]

# Equal numbers make different features under different salts.
_BYTE, _SHAPES, _FIRST, _LAST, _LENGTH, _START, _ENDS, _WORD, _PAIR, _CELL, _NUMBER = range(11)
_SALTS = 16  # for each column

_WHOLE_TEXT_COUNT = 2  # a feature of the whole text must stand out among those of its bytes
_EXACT_LENGTHS = 64  # a longer length keeps only its first three bits
_LEADING_DIGITS = 3  # enough for the area of a postal code
_CELL_START_BYTES = 40  # names in one series begin alike, but prose does not
_FULL_SHAPE = 1 << 6  # three runs of three bits each


class Counted(NamedTuple):
    """The features of some texts."""

    slots: Ragged  # int32: the distinct slots of each text; its offsets start with 0
    counts: Array  # float32, one for each of those
    tokens: Array  # int64 (texts): how many each has


class _Tally(NamedTuple):
    counts: Array  # uint16 (slots), a power of two; they start and end as zeros
    slots: Array  # int32: those that are not zero, in the order in which they were met


@helper
def _joined(first: int, second: int) -> int:
    value = (u64(first) ^ (u64(first) >> u64(32))) * GOLDEN + u64(second)
    return i64(value * GOLDEN)


@helper
def _add(tally: _Tally, used: int, salt: int, feature: int, count: int) -> int:
    """Count a feature, and return how many slots are now listed."""
    slot = (u64(_joined(feature, salt)) >> u64(40)) & u64(len(tally.counts) - 1)
    tally.slots[u64(used)] = slot  # and kept only if new, which spares a branch
    used += tally.counts[slot] == 0
    tally.counts[slot] += count
    return used


@helper
def _kind(byte: int, view: int) -> int:
    return i64(_OTHER_LETTER) if view == FORM and byte >= _EAST_ASIAN else i64(_KINDS[byte])


@helper
def _token(text: Array, start: int, view: int) -> tuple[int, int, int, int]:
    """The end of the token that starts here, its hash, its shape and its kinds as a set of bits."""
    word = i64(text[u64(start)])
    shape = last = _kind(word, view)
    kinds = 1 << last
    is_mark = last == _MARK
    end = start + 1
    while end < len(text):
        byte = i64(text[u64(end)])
        kind = _kind(byte, view)
        if kind != _CONTINUATION:
            if is_mark or kind <= _MARK:
                break
            if kind != last and shape < _FULL_SHAPE:
                shape = shape * 8 + kind
            last = kind
            kinds |= 1 << kind
        word = word * 257 + byte
        end += 1
    return end, word, -word if is_mark else shape, kinds


@helper
def _rounded(length: int) -> int:
    step = 1
    while length >= _EXACT_LENGTHS and length >= 8 * step:
        step *= 2
    return length - length % step


@kernel
def count_features(texts: Ragged, view: int, counts: Array, out: Counted) -> None:
    """Fill `out`, which has room for every feature and one more.

    texts: rows of uint8, each so short that no count overflows
    counts: as in `_Tally`
    """
    tally = _Tally(counts, out.slots.values)
    used = i64(0)
    for row in range(len(out.tokens)):
        text = texts.values[texts.offsets[row] : texts.offsets[row + 1]]
        position = tokens = length = column = cell_start = i64(0)
        start_form = previous = previous_shape = cell = i64(0)
        while position < len(text):
            if _KINDS[text[u64(position)]] == _SPACE:
                position += 1
                continue
            end, word, shape, kinds = _token(text, position, view)
            if view == FORM:
                for byte in text[position:end]:
                    used = _add(tally, used, i64(_BYTE), i64(byte), i64(1))
                used = _add(tally, used, i64(_SHAPES), _joined(previous_shape, shape), i64(1))
                if not tokens:
                    start_form = _joined(kinds, end - position)
                    used = _add(tally, used, i64(_FIRST), word, i64(1))
            elif view == COLUMNS and text[u64(position)] == _NEXT_CELL:
                used = _add(tally, used, column + _CELL, cell, i64(1))
                column += _SALTS
                word = cell = i64(0)
                end = cell_start = position + 1
            else:
                used = _add(tally, used, column + _WORD, word, i64(1))
                if previous:
                    used = _add(tally, used, column + _PAIR, _joined(previous, word), i64(1))
                cell = _joined(cell, word)
                if view == COLUMNS and position < cell_start + _CELL_START_BYTES:
                    used = _add(tally, used, column + _START, cell, i64(1))
                if view == COLUMNS and kinds == 1 << _DIGIT:
                    number = _joined(previous, end - position)
                    for digit in text[position : min(end, position + _LEADING_DIGITS + 1)]:
                        used = _add(tally, used, column + _NUMBER, number, i64(1))
                        number = _joined(number, i64(digit))
            previous, previous_shape = word, shape
            tokens += 1
            length += end - position
            position = end
        if view == FORM:
            count = i64(_WHOLE_TEXT_COUNT)
            used = _add(tally, used, i64(_LAST), previous, i64(1))
            used = _add(tally, used, i64(_LENGTH), _rounded(length), count)
            used = _add(tally, used, i64(_START), start_form, count)
            used = _add(tally, used, i64(_ENDS), _joined(start_form, previous), count)
        for entry in range(out.slots.offsets[row], used):
            slot = u64(tally.slots[u64(entry)])
            out.counts[u64(entry)] = counts[slot]
            counts[slot] = 0
        out.slots.offsets[row + 1] = used
        out.tokens[row] = tokens
