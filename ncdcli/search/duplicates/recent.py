"""The memory of a stream: finds a recent record that a new one may duplicate, in flat memory.

**The algorithm** is that of an LZ77 match finder. A hash table of fixed size gives, for a phrase,
the latest record that had it. A new record looks up a sample of its phrases, each of which votes
for that record, and then takes their slots over. The one with most votes is the candidate. Slots
are overwritten in time, so what is older than the window is forgotten.
"""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import mix
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.items import File, Item, identical
from ncdcli.core.jit import i64, kernel, u64
from ncdcli.distances.metrics import NUMBER_OF, floor_of, formula
from ncdcli.parallel.tiles import TILE_BYTES, spans
from ncdcli.search.duplicates.forms import OWN_STRICTNESS

WINDOW = 100_000  # records
_WINDOW_BYTES = 32 << 20  # of their texts
_SLOTS = 1 << 22  # about one for each sampled phrase of the window
_SAMPLED = 40  # phrases of a record, on average; a duplicate shares over half of them
_LEAST_VOTES = 0.25  # of those
_LONGEST_SHARED = 150  # bytes; see `_distance`
_CACHED_SKETCHES = 256


class Kept(NamedTuple):
    id: str
    item: Item


class _Sketch(NamedTuple):
    hashes: Array  # sorted
    costs: Array
    level: int


@kernel
def _vote(hashes: Ragged, first_number: int, slots: Array, votes: Array, candidates: Array) -> None:
    """Give each record, in turn, the number of its candidate or -1, and enter its own.

    slots: uint64, a power of two: 24 bits that check a phrase << 40 | its record's number + 1
    votes: int64 (4 * _SAMPLED), scratch
    """
    mask = u64(len(slots) - 1)
    for record in range(len(candidates)):
        phrases = hashes.values[hashes.offsets[record] : hashes.offsets[record + 1]]
        threshold = (_SAMPLED << 16) // len(phrases) + 1
        sampled = 0
        count = 0
        for code in phrases:
            mixed = mix(code)  # since a sampled hash begins with zeros
            if mixed & u64(0xFFFF) < threshold and sampled < len(votes):
                sampled += 1
                slot, check = mixed >> u64(40) & mask, mixed >> u64(16) << u64(40)
                if slots[slot] and (slots[slot] ^ check) >> u64(40) == 0:
                    votes[count] = i64(slots[slot] ^ check) - 1
                    count += 1
                slots[slot] = check | u64(first_number + record + 1)
        candidates[record] = -1
        most = _LEAST_VOTES * sampled
        for vote in votes[:count]:
            total = 0
            for other in votes[:count]:
                total += other == vote
            if total > most:
                candidates[record] = vote
                most = total


class Recent:
    """Distances take their costs from the references, where a new phrase is as rare as can be."""

    def __init__(
        self, references: PhraseReferences, metric: str, limit: float, discounts_forms: bool
    ) -> None:
        self._references = references
        self._metric = metric
        self._limit = limit
        self._discounts_forms = discounts_forms
        self._slots = np.zeros(_SLOTS, np.uint64)
        self._keepers: OrderedDict[int, Kept] = OrderedDict()  # of each record, by its number
        self._held_bytes = 0
        self._count = 0
        self._sketch = lru_cache(_CACHED_SKETCHES)(self._new_sketch)

    def _new_sketch(self, item: Item) -> _Sketch:
        index = self._references.index
        (_, hashes), [level], *_ = index.scheme.sketch([item])
        hashes.sort()
        return _Sketch(hashes, self._references.costs[index.vocabulary.ids(hashes)], int(level))

    def _distance(self, item: Item, kept: Item) -> float | None:
        """If the item duplicates the kept one.

        The second filled form of a stream has no crowd yet to show what it is. So however much it
        shares, it may add only as much as a short text could.
        """
        if identical(item, kept):
            return floor_of(self._metric)
        own, other = self._sketch(item), self._sketch(kept)
        places = np.minimum(np.searchsorted(other.hashes, own.hashes), len(other.hashes) - 1)
        size = int(own.costs.sum()) << own.level
        smaller, larger = sorted([size, int(other.costs.sum()) << other.level])
        common = int(own.costs[other.hashes[places] == own.hashes].sum())
        shared = min(common << max(own.level, other.level), smaller)
        distance = formula(NUMBER_OF[self._metric], smaller, larger, shared)
        short_size = size * min(_LONGEST_SHARED / max(len(item), 1), 1)
        adds_much = size - shared > OWN_STRICTNESS * self._limit * short_size + own.costs.max()
        return None if distance > self._limit or (self._discounts_forms and adds_much) else distance

    def _remember(self, keeper: Kept) -> None:
        self._keepers[self._count] = keeper
        self._count += 1
        self._held_bytes += _held(keeper.item)
        while len(self._keepers) > WINDOW or self._held_bytes > _WINDOW_BYTES:
            _, forgotten = self._keepers.popitem(last=False)
            self._held_bytes -= _held(forgotten.item)

    def add(self, ids: Sequence[str], items: Sequence[Item]) -> Iterator[tuple[str, float] | None]:
        """For each record, the id and distance of a kept one that it duplicates, if any."""
        for start, stop in spans(list(map(len, items)), TILE_BYTES):
            hashes = self._references.index.scheme.sketch(items[start:stop]).phrases
            candidates = np.empty(stop - start, np.int64)
            _vote(hashes, self._count, self._slots, np.empty(4 * _SAMPLED, np.int64), candidates)
            for row, candidate in enumerate(candidates.tolist(), start):
                keeper = self._keepers.get(candidate)
                distance = self._distance(items[row], keeper.item) if keeper else None
                if keeper and distance is not None:
                    self._remember(keeper)
                    yield keeper.id, distance
                else:
                    self._remember(Kept(ids[row], items[row]))
                    yield None


def _held(item: Item) -> int:
    return 0 if isinstance(item, File) else len(item)
