"""Kernels that cut items into phrases.

**The algorithm.** A phrase is a span of an item's bytes, known by a 64-bit hash. The rules name
the spans: n-grams of bytes at every position, and at each word its stem and runs of words. An item
is the set of its distinct phrases, its *sketch*.

**Blending.** Short texts use n-grams and runs of three words, and long ones use stems instead. For
texts in between, each phrase's hash puts it in one of `BLEND_STEPS` buckets. The first `blend`
buckets keep the phrases of short texts, and the others keep the stems.

**Sampling.** An item with more phrases than its cap keeps those whose hash begins with `level` zero
bits, for the least level that fits. Two items are then compared at the higher of their levels,
which estimates the same distance from a uniform sample of both.

**The speed.** Where a phrase may or may not be kept, it is written anyway and the count moves on
by 0 or 1, since such a branch cannot be predicted.

The hash, the classes of bytes and CHUNK are part of the model format.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import GOLDEN, Array, Ragged
from ncdcli.core.jit import helper, i64, kernel, load8, u64

CHUNK = 2048  # positions cut between two checks of the cap, and the most bytes in a token
ALL_HASHES = u64(2**64 - 1)
BLEND_STEPS = 256  # so that one step changes very few phrases
SPAN_SHIFT = 16  # a span is start << SPAN_SHIFT | length

_SPARSE_LEVEL = 4  # one phrase in 16 is kept
_BLANK = ord(" ")

# Equal bytes make different phrases under different rules.
_NGRAM_SALT, _STEM_SALT, _WORDS_SALT, _LONG_WORD_SALT, _WHOLE_SALT = range(5)

# Each byte is a space, a part of a word, a UTF-8 continuation, or starts a token of its own:
# punctuation, and the characters from U+2000 on, which include the scripts of East Asia.
_SPACE, _LETTER, _CONTINUATION, _OWN_TOKEN = range(4)
_CLASS = np.full(256, _OWN_TOKEN, np.uint8)
_CLASS[list(b" \t\n\r\v\f")] = _SPACE
_CLASS[[byte for byte in range(128) if chr(byte).isalnum()]] = _LETTER
_CLASS[0x80:0xC0] = _CONTINUATION
_CLASS[0xC0:0xE2] = _LETTER
_FOLDED = np.where(_CLASS == _SPACE, _BLANK, list(bytes(range(256)).lower())).astype(np.uint8)


class Rules(NamedTuple):
    """As in `Scheme`."""

    ngrams: Array  # int64
    stem: int
    words: int
    long_word: int
    long_word_ngram: int
    blend: int


class Found(NamedTuple):
    """Phrases as they are cut, repeats included."""

    hashes: Array  # uint64
    spans: Array  # int64, as long


class SketchScratch(NamedTuple):
    folded: Array  # uint8: room for the longest item, two blanks and PADDING
    found: Found  # room for the phrases of two chunks
    seen: Array  # uint64: a hash set, of a power of two that is over twice any sketch


@helper
def mix(value: np.uint64) -> np.uint64:
    value *= GOLDEN
    return (value ^ (value >> u64(32))) * GOLDEN


@helper
def hash_of_span(text: Array, start: int, length: int, salt: int) -> np.uint64:
    state = u64(length * 8 + salt) * GOLDEN
    while length > 8:
        state = mix(state ^ load8(text, start))
        start += 8
        length -= 8
    return mix(state ^ (load8(text, start) << u64(64 - 8 * length)))


@helper
def _bucket(code: np.uint64) -> int:
    """From the middle bits: sampling uses the highest, and short spans share the lowest."""
    return i64(code >> u64(32)) & (BLEND_STEPS - 1)


@helper
def _token_end(text: Array, start: int, size: int) -> int:
    """A token is a run of letters, or any other one character."""
    is_word = _CLASS[text[u64(start)]] == _LETTER
    limit = min(size, start + CHUNK)
    end = start + 1
    while end < limit:
        following = _CLASS[text[u64(end)]]
        if following != _CONTINUATION and not (following == _LETTER and is_word):
            break
        end += 1
    return end


@kernel
def fold(raw: Array, text: Array) -> int:
    """Copy in lower case, with one blank for each run of white space and at each end.

    raw, text: uint8, and `text` has room for two more. Returns the length of the copy.
    """
    text[0] = previous = np.uint8(_BLANK)
    size = 1
    for position in range(len(raw)):
        byte = _FOLDED[raw[u64(position)]]
        text[u64(size)] = byte
        size += (byte != _BLANK) | (previous != _BLANK)
        previous = byte
    text[size] = _BLANK
    return size + (previous != _BLANK)


@kernel
def fold_each(items: Ragged, out: Ragged) -> None:
    """`fold` each row of uint8. `out.offsets` starts with 0, and its values have room for all."""
    for item in range(len(items.offsets) - 1):
        raw = items.values[items.offsets[item] : items.offsets[item + 1]]
        start = out.offsets[item]
        out.offsets[item + 1] = start + fold(raw, out.values[start:])


@kernel
def cut(
    text: Array, size: int, start: int, stop: int, rules: Rules, limit: np.uint64, found: Found
) -> tuple[int, int]:
    """Find the phrases that begin in text[start:stop] and whose hashes are at most `limit`.

    text: uint8, of `size` bytes and then PADDING
    Returns how many there are, and where to go on: a little past `stop`, so that no word is split.
    """
    hashes, spans = found
    short_buckets = rules.blend or BLEND_STEPS
    count = 0
    position = start if rules.words else stop
    while position < stop:
        if text[u64(position)] == _BLANK:
            position += 1
            continue
        token_end = _token_end(text, position, size)
        if token_end - position > rules.long_word:
            length = rules.long_word_ngram
            for inner in range(position, token_end - length + 1):
                hashes[u64(count)] = code = hash_of_span(text, inner, length, i64(_LONG_WORD_SALT))
                spans[u64(count)] = (inner << SPAN_SHIFT) | length
                count += i64(code <= limit)
        if rules.stem and position + rules.stem <= size:
            hashes[u64(count)] = code = hash_of_span(text, position, rules.stem, i64(_STEM_SALT))
            spans[u64(count)] = (position << SPAN_SHIFT) | rules.stem
            count += i64((code <= limit) & (_bucket(code) >= rules.blend))
        end = token_end
        for word in range(rules.words):
            if word:
                end += end < size and text[u64(end)] == _BLANK
                if end >= size:
                    break
                end = _token_end(text, end, size)
            hashes[u64(count)] = code = hash_of_span(
                text, position, end - position, i64(_WORDS_SALT)
            )
            spans[u64(count)] = (position << SPAN_SHIFT) | (end - position)
            count += i64((code <= limit) & ((word < 2) | (_bucket(code) < short_buckets)))
        position = token_end
    # In a sparse sample the branch can be predicted after all, and then it is the quicker way.
    usually_skipped = limit if limit <= ALL_HASHES >> u64(_SPARSE_LEVEL) else ALL_HASHES
    for length in rules.ngrams:
        for inner in range(start, min(position, size - length + 1)):
            code = hash_of_span(text, inner, length, i64(_NGRAM_SALT))
            if code > usually_skipped:
                continue
            hashes[u64(count)] = code
            spans[u64(count)] = (inner << SPAN_SHIFT) | length
            is_inside_letter = (rules.words > 0) & (text[u64(inner)] & 0xC0 == 0x80)
            count += (code <= limit) & (_bucket(code) < short_buckets) & ~is_inside_letter
    return count, position


@helper
def add_to_set(seen: Array, mask: np.uint64, code: np.uint64) -> bool:
    """Add a hash to a set with linear probing, and say whether it is new. 0 marks a free slot."""
    slot = (code >> u64(8)) & mask
    while seen[slot] != 0 and seen[slot] != code:
        slot = (slot + u64(1)) & mask
    is_new = seen[slot] == 0
    seen[slot] = code
    return is_new


@kernel
def sketch(
    items: Ragged,
    folds: bool,
    rules: Rules,
    caps: Array,
    scratch: SketchScratch,
    out: Ragged,
    levels: Array,
) -> None:
    """Find each item's distinct phrases, and its level.

    The last phrase of an item stands for the whole of it, so that no sketch is empty and only
    equal items are at distance 0.

    items: rows of uint8, with PADDING after the last
    out: gets a row of uint64 for each item; its offsets start with 0
    caps: int64 (items); levels: uint8 (items), which start as the least that each may have
    """
    hashes, seen = out.values, scratch.seen
    for item in range(len(levels)):
        size = items.offsets[item + 1] - items.offsets[item]
        text = items.values[items.offsets[item] :]
        if folds:
            size = fold(text[:size], scratch.folded)
            text = scratch.folded

        # A short item uses only the start of the set, which is quicker to clear.
        slots = 64
        while slots < min(4 * size * (len(rules.ngrams) + 1), len(seen)):
            slots *= 2
        mask = u64(slots - 1)
        for slot in range(slots):
            seen[slot] = 0

        first = used = out.offsets[item]
        position = i64(0)
        level = i64(levels[item])
        while position < size:
            stop = min(position + CHUNK, size)
            limit = ALL_HASHES >> u64(level)
            count, position = cut(text, size, position, stop, rules, limit, scratch.found)
            for code in scratch.found.hashes[:count]:
                hashes[u64(used)] = code
                used += add_to_set(seen, mask, code)
            while used - first > caps[item]:  # keep about half
                level += 1
                for slot in range(slots):
                    seen[slot] = 0
                kept_so_far = hashes[first:used]
                used = first
                for code in kept_so_far:
                    hashes[u64(used)] = code
                    used += code <= (ALL_HASHES >> u64(level)) and add_to_set(seen, mask, code)
        hashes[used] = hash_of_span(text, i64(0), size, i64(_WHOLE_SALT)) if size else u64(1)
        out.offsets[item + 1] = used + 1
        levels[item] = level
