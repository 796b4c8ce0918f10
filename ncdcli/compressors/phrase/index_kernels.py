"""Kernels of the inverted index.

**The vocabulary** is a hash table with linear probing that gives each phrase an id, from 0. A slot
holds no key, only 32 bits that check it: `check << 32 | id + 1`, or 0 if the slot is free.

**The postings** list, for each id, the rows that hold it. To compare a query with every row, its
phrases add their costs along their postings, so rows that share nothing with it are never read.

**The speed.** A large table misses the cache at nearly every phrase, so each loop prefetches the
entry that it will need a few iterations later.

An array of costs has one more entry than there are ids. Id -1, an unknown phrase, reads the last.
"""

from ncdcli.compressors.phrase.cutting_kernels import mix
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, i64, kernel, leading_zeros, prefetch, u64

ID_MASK = 0xFFFFFFFF
_AHEAD = 24  # iterations; about as many as pass during one fetch from memory


@helper
def _slot_and_check(key: int, mask: int) -> tuple[int, int]:
    code = mix(u64(key))
    return (code >> u64(32)) & mask, code << u64(32)


@kernel
def insert_all(slots: Array, keys: Array) -> None:
    """Give each key its position as its id, even if its check collides with an earlier key's.

    slots: uint64, all free, a power of two of them and more than there are keys
    keys: uint64
    """
    mask = u64(len(slots) - 1)
    for position in range(len(keys)):
        prefetch(slots, _slot_and_check(keys[min(position + _AHEAD, len(keys) - 1)], mask)[0])
        slot, check = _slot_and_check(keys[position], mask)
        while slots[slot] != 0:
            slot = (slot + u64(1)) & mask
        slots[slot] = check | u64(position + 1)


@kernel
def identify(slots: Array, hashes: Array, known: int, keys: Array, ids: Array) -> int:
    """Look phrases up. An unknown one is added if `keys` has room, and otherwise gets -1.

    slots: uint64, a power of two of them, of which one at least stays free
    hashes: uint64; ids: int32, as long
    keys: uint64; the hash of each of the `known` ids, from which a larger table can be made
    Returns the new number of ids.
    """
    mask = u64(len(slots) - 1)
    for position in range(len(hashes)):
        prefetch(
            slots, _slot_and_check(hashes[u64(min(position + _AHEAD, len(hashes) - 1))], mask)[0]
        )
        slot, check = _slot_and_check(hashes[position], mask)
        while slots[slot] != 0 and (slots[slot] ^ check) >> u64(32) != 0:
            slot = (slot + u64(1)) & mask
        if slots[slot] == 0 and known < len(keys):
            keys[known] = hashes[position]
            known += 1
            slots[slot] = check | u64(known)
        ids[position] = i64(slots[slot] & u64(ID_MASK)) - 1
    return known


@kernel
def count_leading_zeros(hashes: Array, counts: Array) -> None:
    """Fill the uint8 `counts` with the leading zero bits of the first len(counts) uint64 hashes."""
    for at in range(len(counts)):
        counts[at] = leading_zeros(hashes[at])


@helper
def add_to_each(totals: Array, places: Array, amount: int) -> None:
    """Add `amount` at each place. Four places are loaded first, so no load waits for a store."""
    fours = len(places) // 4 * 4
    for at in range(0, fours, 4):
        a, b, c, d = places[u64(at)], places[u64(at + 1)], places[u64(at + 2)], places[u64(at + 3)]
        totals[u64(a)] += amount
        totals[u64(b)] += amount
        totals[u64(c)] += amount
        totals[u64(d)] += amount
    for place in places[fours:]:
        totals[u64(place)] += amount


@kernel
def count_holders(ids: Array, step: int, frequencies: Array) -> None:
    """Add `step` to the int32 frequency of each of some int32 ids."""
    add_to_each(frequencies, ids, step)


@kernel
def invert(rows: Ragged, cursors: Array, holders: Array) -> None:
    """Fill every phrase's postings, by a counting sort.

    rows: int32 ids
    cursors: int64 (ids), where each one's postings start; they move on to where those end
    holders: int32, as many as `rows` has ids
    """
    ids = rows.values
    for row in range(len(rows.offsets) - 1):
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            prefetch(cursors, ids[u64(min(at + 2 * _AHEAD, len(ids) - 1))])
            prefetch(holders, cursors[u64(ids[u64(min(at + _AHEAD, len(ids) - 1))])])
            phrase = u64(ids[u64(at)])
            holders[u64(cursors[phrase])] = row
            cursors[phrase] += 1


@kernel
def invert_thinly(rows: Ragged, places: Array, holders: Array) -> None:
    """Fill postings that keep a phrase's first holder, and one in every few after that.

    places: int32 (ids, 2): each one's cursor into `holders`, and its stride << 16 | how many
        holders are to be passed over before the next is kept.
    holders: int32, with a spare last entry that takes those which are passed over
    """
    ids = rows.values
    spare = len(holders) - 1
    for row in range(len(rows.offsets) - 1):
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            prefetch(places, 2 * ids[u64(min(at + 2 * _AHEAD, len(ids) - 1))])
            prefetch(holders, places[u64(ids[u64(min(at + _AHEAD, len(ids) - 1))]), 0])
            phrase = u64(ids[u64(at)])
            cursor, state = places[phrase, 0], places[phrase, 1]
            is_kept = state & 0xFFFF == 0
            holders[u64(cursor if is_kept else spare)] = row
            places[phrase, 0] = cursor + is_kept
            places[phrase, 1] = state - 1 + is_kept * (state >> 16)


@kernel
def total_costs(rows: Ragged, costs: Array, totals: Array) -> None:
    """The cost of each row of int32 ids.

    costs: int32 (ids + 1)
    totals: float64 (rows)
    """
    for row in range(len(totals)):
        total = 0
        for phrase in rows.values[rows.offsets[row] : rows.offsets[row + 1]]:
            total += costs[phrase]
        totals[row] = total


@kernel
def add_shared_costs(queries: Ragged, costs: Array, postings: Ragged, shared: Array) -> None:
    """Add the cost of each query's phrases to every reference that holds them.

    queries: int32 ids
    costs: int32 (ids + 1)
    shared: int32 (queries, references), which starts as zeros
    """
    offsets, references = postings
    for query in range(len(shared)):
        sums = shared[query]
        for phrase in queries.values[queries.offsets[query] : queries.offsets[query + 1]]:
            cost = costs[phrase]
            if phrase >= 0 and cost:
                add_to_each(sums, references[offsets[phrase] : offsets[phrase + 1]], cost)
