"""How many records have held each word, in a table of fixed size.

A word whose slot is taken lowers the other word's count by one, and takes the slot at zero. So
common words stay. A rare word may be forgotten, which does no harm: it still looks rare.
"""

import math
from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, prefetch, u32, u64

_SLOT_BITS = 19  # 8 MB, with room for the vocabulary of a large collection
_CHECK, _COUNT, _LAST_HOLDER, _LAST_KEPT = range(4)
_AHEAD = 24  # how many words ahead a slot is prefetched


class WordCounts(NamedTuple):
    slots: Array  # uint32 (slots, 4): the columns above. Record numbers start at 1 and wrap round
    records: Array  # int64 (1): how many have been counted

    @classmethod
    def empty(cls) -> "WordCounts":
        return cls(np.zeros((1 << _SLOT_BITS, 4), np.uint32), np.zeros(1, np.int64))


@helper
def _slot(word: int) -> int:
    """Use the middle bits, since the lowest and highest bits of a sampled hash may be zeros."""
    return u64(word) >> u64(29) & u64((1 << _SLOT_BITS) - 1)


@helper
def _check(word: int) -> int:
    return u32(u64(word) ^ u64(word) >> u64(32))


@helper
def count_of(counts: WordCounts, word: int) -> int:
    slot = _slot(word)
    return i64(counts.slots[slot, _COUNT]) * (counts.slots[slot, _CHECK] == _check(word))


@helper
def last_kept_with(counts: WordCounts, word: int) -> int:
    """The number, modulo 2**32, of the last kept record with this word. It must have a count."""
    return i64(counts.slots[_slot(word), _LAST_KEPT])


@helper
def rarity(counts: WordCounts, word: int) -> float:
    """The word's inverse document frequency in bits, as if one more record held it."""
    return math.log2(1 + (counts.records[0] + 1) / (count_of(counts, word) + 1))


@kernel
def add_record(counts: WordCounts, words: Array, count: int, number: int, is_kept: bool) -> None:
    """Count the first `count` of `words` (uint64 hashes, may repeat). The rest are prefetched."""
    slots, holder = counts.slots, u32(number)
    for at in range(count):
        prefetch(slots, 4 * i64(_slot(words[u64(min(at + _AHEAD, len(words) - 1))])))
        slot, check = _slot(words[at]), _check(words[at])
        if slots[slot, _CHECK] == check:
            slots[slot, _COUNT] += slots[slot, _LAST_HOLDER] != holder
        elif slots[slot, _COUNT] > 1:
            slots[slot, _COUNT] -= 1
            continue
        else:
            slots[slot, _CHECK], slots[slot, _COUNT], slots[slot, _LAST_KEPT] = check, 1, holder
        slots[slot, _LAST_HOLDER] = holder
        if is_kept:
            slots[slot, _LAST_KEPT] = holder
    counts.records[0] += 1
