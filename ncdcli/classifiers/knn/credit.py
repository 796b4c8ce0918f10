"""Pays out the cost of each phrase of a query, once, to the neighbours that hold it.

They split it by their weights. So neighbours that repeat each other share one vote, and one that
alone explains a part of the query gets all of that part.

**The algorithm.** A query's phrases go into a small hash table. A first pass over the neighbours
adds each one's weight to the slots of the phrases that it holds, and lists those slots as its
*hits*. A second pass over the hits gives each neighbour cost * weight / total weight.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.compressor import PhraseReferences
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, kernel, u64

_FREE = -1
_SLOTS_PER_PHRASE = 8  # most lookups miss, and in so empty a table a miss is one probe


class _Scratch(NamedTuple):
    phrases: Array  # int32 (slots), all free; the slots are a power of two
    total_weights: Array  # float64 (slots)
    filled: Array  # int32 (phrases of a query): the slots in use
    hits: Ragged  # int32 slots, a row for each neighbour, with room for all their phrases and one


@helper
def _first_slot(phrase: int, mask: int) -> int:
    """Fibonacci hashing, which scatters ids that are close together."""
    return (u64(phrase) * u64(0x9E3779B1) >> u64(12)) & mask


@kernel
def _share_costs(
    queries: Ragged,
    references: Ragged,
    costs: Array,
    neighbours: Array,
    weights: Array,
    scratch: _Scratch,
    credit: Array,
) -> None:
    """Fill `credit`.

    queries, references: int32 ids of phrases
    neighbours: int64 (queries, k) rows of `references`; weights, credit: float64 (queries, k)
    """
    phrases, total_weights, filled, (hit_offsets, hits) = scratch
    mask = u64(len(phrases) - 1)
    k = credit.shape[1]
    for query in range(len(credit)):
        count = 0
        for phrase in queries.values[queries.offsets[query] : queries.offsets[query + 1]]:
            if phrase >= 0 and costs[phrase]:
                slot = _first_slot(phrase, mask)
                while phrases[slot] != _FREE:
                    slot = (slot + u64(1)) & mask
                phrases[slot] = phrase
                total_weights[slot] = 0.0
                filled[count] = slot
                count += 1

        used = 0
        for rank in range(k):
            row = neighbours[query, rank]
            weight = weights[query, rank]
            if weight > 0:
                for phrase in references.values[
                    references.offsets[row] : references.offsets[row + 1]
                ]:
                    slot = _first_slot(phrase, mask)
                    while (phrases[slot] != _FREE) & (phrases[slot] != phrase):
                        slot = (slot + u64(1)) & mask
                    hits[u64(used)] = slot  # and kept only if it is a hit, which spares a branch
                    used += phrases[slot] != _FREE
                for hit in hits[hit_offsets[rank] : used]:
                    total_weights[u64(hit)] += weight
            hit_offsets[rank + 1] = used

        for rank in range(k):
            earned = 0.0
            for hit in hits[hit_offsets[rank] : hit_offsets[rank + 1]]:
                earned += costs[u64(phrases[u64(hit)])] / total_weights[u64(hit)]
            credit[query, rank] = earned * weights[query, rank]

        for hit in filled[:count]:
            phrases[u64(hit)] = _FREE


def credit_of(
    references: PhraseReferences, queries: Ragged, neighbours: Array, weights: Array
) -> Array:
    """For each query and neighbour, what the neighbour earns as a share of its own size.

    A share, because a long reference holds many phrases by chance.
    """
    rows = references.index.rows
    longest_query = int(queries.row_lengths().max())
    most_hits = (rows.offsets[neighbours + 1] - rows.offsets[neighbours]).clip(0).sum(axis=1).max()
    slots = _SLOTS_PER_PHRASE << longest_query.bit_length()
    scratch = _Scratch(
        phrases=np.full(slots, _FREE, np.int32),
        total_weights=np.empty(slots),
        filled=np.empty(longest_query, np.int32),
        hits=Ragged(np.zeros(neighbours.shape[1] + 1, np.int64), np.empty(most_hits + 1, np.int32)),
    )
    credit = np.empty(weights.shape)
    _share_costs(queries, rows, references.costs, neighbours, weights, scratch, credit)
    return credit / references.sizes[neighbours].clip(1)
