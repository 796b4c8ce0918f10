"""Kernels of the inverted index.

**The vocabulary** is a hash table with linear probing that gives each phrase an id, from 0. A slot
holds no key, only 32 bits that check it: `check << 32 | id + 1`, or 0 if the slot is free.

**The postings** list, for each id, the rows that hold it. To compare a query with every row, its
phrases add their costs along their postings, so rows that share nothing with it are never read.

An array of costs has one more entry than there are ids. Id -1, an unknown phrase, reads that last.
"""

from ncdcli.compressors.phrase.cutting_kernels import mix
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, i64, kernel, u64

ID_MASK = 0xFFFFFFFF


@helper
def _slot_and_check(key: int, mask: int) -> tuple[int, int]:
    code = mix(u64(key))
    return (code >> u64(32)) & mask, code << u64(32)


@kernel
def insert_all(slots: Array, keys: Array) -> None:
    """Give each key its position as its id, even one whose check an earlier key has by chance.

    slots: uint64, all free, a power of two of them and more than there are keys
    keys: uint64
    """
    mask = u64(len(slots) - 1)
    for position in range(len(keys)):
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
def invert(rows: Ragged, postings: Ragged) -> None:
    """Fill the postings, by a counting sort.

    rows: int32 ids
    postings: offsets (ids + 1) that start as zeros, and as many int32 values as `rows` has
    """
    offsets = postings.offsets
    for phrase in rows.values:
        offsets[u64(phrase)] += 1
    for phrase in range(1, len(offsets)):
        offsets[phrase] += offsets[phrase - 1]
    # Each offset is now the end of its list, and moves to the start as the list fills backwards.
    for row in range(len(rows.offsets) - 2, -1, -1):
        for phrase in rows.values[rows.offsets[row] : rows.offsets[row + 1]]:
            offsets[u64(phrase)] -= 1
            postings.values[u64(offsets[u64(phrase)])] = row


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
                for entry in range(u64(offsets[phrase]), u64(offsets[phrase + 1])):
                    sums[u64(references[entry])] += cost
