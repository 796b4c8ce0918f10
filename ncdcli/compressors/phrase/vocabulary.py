"""Gives an id to each distinct hash."""

from dataclasses import dataclass

import numpy as np

from ncdcli.compressors.phrase.index_kernels import identify, insert_all
from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.stored import ANY, Fields, Stored

_MOST_IDS = 1 << 30  # an id is an int32
_NO_KEYS = np.empty(0, np.uint64)


def _most_held(slots: int) -> int:
    """Linear probing slows sharply in a table that is over three quarters full."""
    return slots * 3 // 4


@dataclass
class Vocabulary:
    slots: Array  # see `index_kernels.py`
    size: int

    @classmethod
    def of(cls, keys: Array, room: int = 0) -> "Vocabulary":
        """Each key's id is its position. The table has room for `room` keys, if more."""
        least_slots = max(len(keys), room, 1) * 4 // 3
        slots = np.zeros(1 << least_slots.bit_length(), np.uint64)
        insert_all(slots, keys)
        return cls(slots, len(keys))

    def ids(self, hashes: Array) -> Array:
        """The id of each hash, or -1."""
        ids = np.empty(len(hashes), np.int32)
        identify(self.slots, hashes, 0, _NO_KEYS, ids)
        return ids

    def store(self) -> Fields:
        return {"slots": self.slots, "size": self.size}

    @classmethod
    def restore(cls, stored: Stored) -> "Vocabulary":
        slots = stored.array("slots", np.uint64, ANY)
        size = stored.integer("size", 0, _MOST_IDS)
        stored.require("slots", len(slots).bit_count() == 1)
        stored.require("slots", slots.min() == 0)  # or a search for a new phrase would never end
        low_halves = slots.view(np.uint32)[::2]
        stored.require("slots", low_halves.max() <= size)
        return cls(slots, size)


class VocabularyBuilder:
    """A vocabulary that grows. It keeps the hashes, which a finished one does not need."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary.of(_NO_KEYS)
        self._keys = _NO_KEYS

    def _make_room(self, needed: int) -> None:
        if needed >= _MOST_IDS:
            raise DataError("more than the limit of a billion distinct phrases; use fewer")
        known = self._keys[: self.vocabulary.size]
        self.vocabulary = Vocabulary.of(known, room=needed)
        self._keys = np.empty(_most_held(len(self.vocabulary.slots)) + 1, np.uint64)
        self._keys[: len(known)] = known

    def add(self, hashes: Array) -> Array:
        """The id of each hash, new or old."""
        needed = self.vocabulary.size + len(hashes)
        if needed > len(self._keys):
            self._make_room(needed)
        ids = np.empty(len(hashes), np.int32)
        vocabulary = self.vocabulary
        vocabulary.size = identify(vocabulary.slots, hashes, vocabulary.size, self._keys, ids)
        return ids
