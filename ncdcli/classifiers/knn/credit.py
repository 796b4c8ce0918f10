"""Pays out the cost of each phrase of a query, once, to the neighbours that hold it.

They split it by their weights. So neighbours that repeat each other share one vote, and one that
alone explains a part of the query gets all of that part.

**The algorithm.** Each of a query's phrases is marked with its place in the query. A first pass
over the neighbours adds each one's weight at the places of the phrases that it holds, and lists
those as its *hits*. A second pass over the hits gives it cost * weight / total weight.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import kernel, u64
from ncdcli.search.phrases.search import PhraseSearch

_MAX_PLACES = 0xFFFF  # that a mark can hold; the longest sketch has two phrases more


class _Scratch(NamedTuple):
    places: Array  # uint16 (phrases), which start and end as zeros: its place in the query, from 1
    totals: Array  # float64 (places): the weight behind each, and then its cost over that
    hits: Ragged  # int32 places, a row for each neighbour, with room for all their phrases and one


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
    places, totals, (hit_offsets, hits) = scratch
    offsets, ids = references
    k = credit.shape[1]
    for query in range(len(credit)):
        phrases = queries.values[queries.offsets[query] : queries.offsets[query + 1]]
        phrases = phrases[:_MAX_PLACES]
        for at, phrase in enumerate(phrases):
            totals[at + 1] = 0.0
            if phrase >= 0 and costs[phrase]:
                places[phrase] = at + 1

        used = 0
        for rank in range(k):
            row = neighbours[query, rank]
            weight = weights[query, rank]
            if weight > 0:
                for phrase in ids[offsets[row] : offsets[row + 1]]:
                    place = places[u64(phrase)]
                    hits[u64(used)] = place  # and kept only if it is a hit, which spares a branch
                    used += place != 0
                for hit in hits[hit_offsets[rank] : used]:
                    totals[u64(hit)] += weight
            hit_offsets[rank + 1] = used

        for at, phrase in enumerate(phrases):
            totals[at + 1] = costs[phrase] / totals[at + 1]
            places[phrase] = 0
        for rank in range(k):
            earned = 0.0
            for hit in hits[hit_offsets[rank] : hit_offsets[rank + 1]]:
                earned += totals[u64(hit)]
            credit[query, rank] = earned * weights[query, rank]


def credit_of(search: PhraseSearch, queries: Ragged, neighbours: Array, weights: Array) -> Array:
    """For each query and neighbour, what the neighbour earns as a share of its own size.

    A share, because a long reference holds many phrases by chance.
    """
    references = search.references
    rows = references.index.rows
    longest_query = int(queries.row_lengths().max())
    max_hits = (rows.offsets[neighbours + 1] - rows.offsets[neighbours]).clip(0).sum(axis=1).max()
    hits = Ragged(np.zeros(neighbours.shape[1] + 1, np.int64), np.empty(max_hits + 1, np.int32))
    credit = np.empty(weights.shape)
    with search.scratch(longest_query) as borrowed:
        scratch = _Scratch(borrowed.marks, np.empty(longest_query + 1), hits)
        _share_costs(queries, rows, references.costs, neighbours, weights, scratch, credit)
    return credit / references.sizes[neighbours].clip(1)
