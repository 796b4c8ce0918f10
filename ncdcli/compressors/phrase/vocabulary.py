"""Gives an id to each distinct hash."""

from dataclasses import dataclass

import numpy as np

from ncdcli.compressors.phrase.index_kernels import count_leading_zeros, identify, insert_all
from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.stored import ANY, Fields, Stored

_MAX_IDS = 1 << 30  # an id is an int32
_MIN_ROOM = 20_000  # keys; a sparse table is quicker, and one of this size still fits the cache
_NO_KEYS = np.empty(0, np.uint64)


def _max_held(slots: int) -> int:
    """Linear probing slows sharply in a table that is over three quarters full."""
    return slots * 3 // 4


@dataclass
class Vocabulary:
    slots: Array  # see `index_kernels.py`
    size: int

    @classmethod
    def of(cls, keys: Array, room: int = 0) -> "Vocabulary":
        """Each key's id is its position. The table has room for `room` keys, if more."""
        min_slots = max(len(keys), room, _MIN_ROOM) * 4 // 3
        slots = np.zeros(1 << min_slots.bit_length(), np.uint64)
        insert_all(slots, keys)
        return cls(slots, len(keys))

    def ids(self, hashes: Array) -> Array:
        """The id of each hash, or -1."""
        ids = np.empty(len(hashes), np.int32)
        identify(self.slots, hashes, 0, _NO_KEYS, ids)
        return ids

    def store(self) -> Fields:
        is_filled = self.slots != 0
        return {"filled": np.packbits(is_filled), "entries": self.slots[is_filled]}

    @classmethod
    def restore(cls, stored: Stored) -> "Vocabulary":
        is_filled = np.unpackbits(stored.array("filled", np.uint8, ANY)).view(bool)
        size = int(np.count_nonzero(is_filled))
        # Without a free slot, a search for a new phrase would never end.
        stored.require("filled", len(is_filled).bit_count() == 1 and size < len(is_filled))
        entries = stored.array("entries", np.uint64, size)
        stored.require("entries", entries.view(np.uint32)[::2].max(initial=0) <= size)
        slots = np.zeros(len(is_filled), np.uint64)
        slots[np.flatnonzero(is_filled)] = entries
        return cls(slots, size)


class VocabularyBuilder:
    """A vocabulary that grows. It keeps the hashes, which a finished one does not need."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary.of(_NO_KEYS)
        self._keys = _NO_KEYS

    def _make_room(self, needed: int) -> None:
        if needed >= _MAX_IDS:
            raise DataError("more than the limit of a billion distinct phrases; use fewer")
        known = self._keys[: self.vocabulary.size]
        del self.vocabulary  # free its memory before the larger table is made
        self.vocabulary = Vocabulary.of(known, room=needed)
        self._keys = np.empty(_max_held(len(self.vocabulary.slots)) + 1, np.uint64)
        self._keys[: len(known)] = known

    def add(self, hashes: Array, ids: Array) -> None:
        """Fill `ids` with the id of each hash, new or old."""
        needed = self.vocabulary.size + len(hashes)
        if needed > len(self._keys):
            self._make_room(needed)
        vocabulary = self.vocabulary
        vocabulary.size = identify(vocabulary.slots, hashes, vocabulary.size, self._keys, ids)

    def depths(self) -> Array:
        """For each id, the number of zero bits that its hash begins with."""
        depths = np.empty(self.vocabulary.size, np.uint8)
        count_leading_zeros(self._keys, depths)
        return depths
