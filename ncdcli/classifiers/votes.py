"""Kernels of the weighted vote among `phrase` neighbours."""

from ncdcli.arrays import Array, Ragged
from ncdcli.jit import kernel, u64


@kernel
def share_credit(
    queries: Ragged,
    references: Ragged,
    costs: Array,
    neighbours: Array,
    weights: Array,
    scratch: tuple[Array, Array, Array, Array, Array],
    credit: Array,
) -> None:
    """Pay out each query phrase's cost once, among the neighbours that hold it, by their weights.

    So neighbours that repeat each other split one vote, and one that alone explains a part of
    the query gets all of that part. `slots` and `totals` are a hash table of the query's phrases
    and the weight behind each; `hits` lists the slots that each neighbour holds.
    """
    (query_ends, query_ids), (ends, ids) = queries, references
    slots, totals, filled, hits, hit_ends = scratch
    mask = u64(len(slots) - 1)
    for query in range(len(credit)):
        count = 0
        for phrase in query_ids[query_ends[query] : query_ends[query + 1]]:
            if phrase >= 0 and costs[phrase]:
                slot = u64(phrase) * u64(0x9E3779B1) >> u64(12) & mask
                while slots[slot] >= 0:
                    slot = slot + u64(1) & mask
                slots[slot], totals[slot], filled[count] = phrase, 0.0, slot
                count += 1
        used = 0
        for rank in range(credit.shape[1]):
            row, weight = neighbours[query, rank], weights[query, rank]
            if weight > 0:
                first = used
                for phrase in ids[ends[row] : ends[row + 1]]:
                    slot = u64(phrase) * u64(0x9E3779B1) >> u64(12) & mask
                    while (slots[slot] >= 0) & (slots[slot] != phrase):
                        slot = slot + u64(1) & mask
                    hits[u64(used)] = slot
                    used += slots[slot] >= 0
                for hit in hits[first:used]:
                    totals[u64(hit)] += weight
            hit_ends[rank + 1] = used
        for rank in range(credit.shape[1]):
            earned = 0.0
            for hit in hits[hit_ends[rank] : hit_ends[rank + 1]]:
                earned += costs[u64(slots[u64(hit)])] / totals[u64(hit)]
            credit[query, rank] = earned * weights[query, rank]
        for hit in filled[:count]:
            slots[u64(hit)] = -1


@kernel
def known_share(queries: Ragged, rarities: Array, shares: Array) -> None:
    """The share of each query's rarity that lies in phrases which some training row holds.

    Any other phrase has a negative rarity; id -1 reads the last one.
    """
    ends, ids = queries
    for query in range(len(shares)):
        known, everything = 0.0, 1e-9
        for phrase in ids[ends[query] : ends[query + 1]]:
            known += max(rarities[phrase], 0.0)
            everything += abs(rarities[phrase])
        shares[query] = known / everything
