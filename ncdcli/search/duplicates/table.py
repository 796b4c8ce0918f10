"""A hash table from 32-bit keys to the last few records that had each.

A slot is `key << 32 | record + 1`, or 0 if it is free. Probing is linear, from a place that the
key's highest bits give. What a key leads to depends only on the order of the records, and never on
the table's size.
"""

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, prefetch, u64

HOLDERS = 3  # records kept for each key. A commoner key says little, and this bounds the work
_RECORD_MASK = 0xFFFFFFFF


@helper
def _home(slots: Array, key: int) -> int:
    return u64(key) * u64(len(slots)) >> u64(32)


@helper
def fetch(slots: Array, key: int) -> None:
    prefetch(slots, i64(_home(slots, key)))


@helper
def list_holders(slots: Array, key: int, out: Array, count: int) -> int:
    """Append the key's records to `out`, which holds `count` already. Returns the new count."""
    slot, mask = _home(slots, key), u64(len(slots) - 1)
    while slots[slot] != 0:
        out[u64(count)] = i64(slots[slot] & u64(_RECORD_MASK)) - 1
        count += slots[slot] >> u64(32) == key
        slot = (slot + u64(1)) & mask
    return count


@helper
def insert(slots: Array, key: int, record: int) -> bool:
    """Add a record, evicting the oldest if the key is full. Returns whether a slot was used up."""
    slot, mask = _home(slots, key), u64(len(slots) - 1)
    oldest, holders = slot, 0
    while slots[slot] != 0:
        if slots[slot] >> u64(32) == key:
            oldest = slot if not holders or slots[slot] < slots[oldest] else oldest
            holders += 1
        slot = (slot + u64(1)) & mask
    slots[slot if holders < HOLDERS else oldest] = u64(key) << u64(32) | u64(record + 1)
    return holders < HOLDERS


@kernel
def _move(old: Array, slots: Array) -> None:
    mask = u64(len(slots) - 1)
    for entry in old:
        if entry:
            slot = _home(slots, entry >> u64(32))
            while slots[slot] != 0:
                slot = (slot + u64(1)) & mask
            slots[slot] = entry


def with_room(slots: Array, keys: int) -> Array:
    """The table, or a larger copy if `keys` would fill over two thirds, where probing slows."""
    if 3 * keys <= 2 * len(slots):
        return slots
    larger = np.zeros(1 << (3 * keys // 2).bit_length(), np.uint64)
    _move(slots, larger)
    return larger
