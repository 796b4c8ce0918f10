"""What a record is looked up by: MinHash, with one permutation and bands of two.

Each phrase falls into one of 32 bins, and each bin keeps its least hash. Two records agree in a bin
about as often as a phrase of one is in the other. Each pair of bins makes a *key*, and records that
share any key are candidates.

The phrases of a short text are runs of four letters, and those of a longer one are pairs of words.
Texts in between have both, so that two copies on either side of the boundary still share keys.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import ALL_HASHES, hash_of_span, mix
from ncdcli.core.arrays import GOLDEN, PADDING, Array, Ragged
from ncdcli.core.jit import helper, i64, kernel, load8, u32, u64
from ncdcli.search.duplicates.words import Words, split

BINS = 32  # their 16 keys find 98% of the pairs that share two thirds of their phrases
KEYS = BINS + 1  # 16 for each kind of phrase, and one for a hash of the text's letters
TEXT = 255  # in place of a sampling level: the record is a whole text, not a sample

_MAX_SHORT_LETTERS, _MIN_LONG_LETTERS = 90, 45
_LETTER_BITS = 16  # for each letter of a 64-bit run, which thus holds four
_LONG_WORD = 24  # letters; a longer word, such as a line of DNA, also adds its runs of twelve
_LONG_RUN_BITS = 5


class Signed(NamedTuple):
    """Records with their signatures, ready to be looked up and stored."""

    contents: Ragged  # uint8: folded text, or the bytes of a sample's sorted hashes; and PADDING
    levels: Array  # uint8: TEXT, or how far each is sampled
    wholes: Array  # uint64: a hash of all of its contents
    words: Ragged  # uint64: the hashes of its words, or its sample
    bins: Array  # uint8 (records, 2 * BINS): a byte of each least hash, or 0 if a bin is empty
    keys: Array  # uint32 (records, KEYS): odd, or 0 for none


@helper
def _offer(least: Array, code: np.uint64) -> None:
    """Keep the least hash in its bin. The lowest 24 bits are unused, as saved samples lack them."""
    at = code >> u64(24) & u64(BINS - 1)
    least[at] = min(least[at], code)


@helper
def _offer_runs(least: Array, letters: Array, bits: int) -> None:
    """Offer each run of as many letters as fill 64 bits. The first few runs are shorter."""
    run = u64(0)
    for letter in letters:
        run = run << u64(bits) ^ u64(letter)
        _offer(least, mix(run))


@helper
def _offer_text(least: Array, words: Words, count: int) -> None:
    letters = words.letters[: words.starts[count]]
    if len(letters) <= _MAX_SHORT_LETTERS:
        _offer_runs(least[:BINS], letters, i64(_LETTER_BITS))
    long, previous = least[BINS:], u64(0)
    for at in range(count if len(letters) >= _MIN_LONG_LETTERS else 0):
        _offer(long, mix(previous * GOLDEN ^ words.hashes[at]))
        previous = words.hashes[at]
        if words.starts[at + 1] - words.starts[at] > _LONG_WORD:
            word = letters[words.starts[at] : words.starts[at + 1]]
            _offer_runs(long, word, i64(_LONG_RUN_BITS))


@helper
def _key(code: np.uint64) -> int:
    return u32(mix(code) >> u64(32) | u64(1))


@helper
def _key_of_letters(words: Words, count: int) -> int:
    """A key that is equal for short texts that differ only in spacing and punctuation."""
    state = u64(words.starts[count])
    for letter in words.letters[: min(words.starts[count], 4 * _MAX_SHORT_LETTERS)]:
        state = state * u64(0x100000001B3) + u64(letter)  # FNV's prime
    return _key(state)


@kernel
def _sign(out: Signed, words: Words, least: Array) -> None:
    """Fill in all but the contents and the levels. least: uint64 (2 * BINS), scratch"""
    offsets, contents = out.contents
    for record in range(len(out.levels)):
        data, size = contents[offsets[record] :], offsets[record + 1] - offsets[record]
        out.wholes[record] = hash_of_span(data, i64(0), size, i64(out.levels[record]))
        for at in range(len(least)):
            least[at] = ALL_HASHES
        own_words = out.words.values[out.words.offsets[record] :]
        if out.levels[record] == TEXT:
            count = split(data[:size], words, False)
            _offer_text(least, words, count)
            out.keys[record, BINS] = _key_of_letters(words, count)
            for at in range(count):
                own_words[at] = words.hashes[at]
        else:
            count = size // 8
            for at in range(count):
                own_words[at] = load8(data, 8 * at)
                _offer(least, own_words[at])
        out.words.offsets[record + 1] = out.words.offsets[record] + count
        for at in range(len(least)):
            if least[at] != ALL_HASHES:
                out.bins[record, at] = mix(least[at]) >> u64(56) | u64(1)
                out.keys[record, at // 2] = _key(mix(least[at & ~1]) ^ least[at | 1])


def signed(contents: Ragged, levels: Array) -> Signed:
    count, nbytes = len(levels), int(contents.offsets[-1])
    assert len(contents.values) >= nbytes + PADDING
    out = Signed(
        contents=contents,
        levels=levels,
        wholes=np.empty(count, np.uint64),
        words=Ragged(np.zeros(count + 1, np.int64), np.empty(nbytes, np.uint64)),
        bins=np.zeros((count, 2 * BINS), np.uint8),
        keys=np.zeros((count, KEYS), np.uint32),
    )
    longest = int(contents.row_lengths().max(initial=0))
    _sign(out, Words.room_for(longest), np.empty(2 * BINS, np.uint64))
    return out
