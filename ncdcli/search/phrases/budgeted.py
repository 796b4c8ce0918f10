"""The search with a budget, whose work does not grow with the collection.

It stops after a set number of postings, and verifies only the *leaders*: the references that their
sums put nearest. It may therefore miss a neighbour, but each distance that it gives is exact.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.references import PhraseQueries
from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, u64
from ncdcli.search.phrases import steps
from ncdcli.search.phrases.steps import Query, SearchState
from ncdcli.search.selection import Neighbours

MAX_K = 1000  # the time to rank the leaders grows as the square of their number
_AHEAD = 2  # how many leaders ahead their phrases are prefetched


class Budget(NamedTuple):
    postings: int  # how many postings one query may read,
    postings_per_phrase: int  # or this many for each of its phrases, if that comes to more
    leaders: int  # how many references are verified; at least a few more than k are
    longest_postings: int  # a phrase with more postings than this keeps only a sample of them


@helper
def _keep_findable(search: SearchState, count: int) -> int:
    """Unlist the references whose size is NaN, and clear their sums. Returns the new count."""
    sums, listed = search.scratch.sums, search.scratch.listed
    kept = 0
    for row in listed[:count]:
        is_findable = not np.isnan(search.collection.sizes[u64(row)])
        sums[u64(row)] *= is_findable
        listed[u64(kept)] = row
        kept += is_findable
    return kept


@helper
def _list_earliest(search: SearchState, count: int, wanted: int) -> int:
    """Pad the list to `wanted` with the earliest references that share nothing with the query."""
    sums, listed = search.scratch.sums, search.scratch.listed
    for row in range(len(sums)):
        if count >= wanted:
            break
        if sums[row] == 0 and not np.isnan(search.collection.sizes[row]):
            listed[count] = row
            count += 1
    return count


@helper
def _rank(distances: Array, rows: Array, limit: float, best: Array, best_rows: Array) -> None:
    """Fill `best` in order. Ranking by counting vectorises, so for a few it beats any sort."""
    for at in range(len(rows)):
        distance, row = distances[u64(at)], rows[u64(at)]
        rank = 0
        for other in range(len(rows)):
            wins_tie = (distances[u64(other)] == distance) & (rows[u64(other)] < row)
            rank += (distances[u64(other)] < distance) | wins_tie
        if rank < len(best) and distance <= limit:
            best[u64(rank)] = distance
            best_rows[u64(rank)] = row


@kernel
def search_within_budget(
    search: SearchState,
    budget: Budget,
    queries: PhraseQueries,
    asked: Array,
    excluded: Array,
    distances: Array,
    found: Neighbours,
) -> None:
    """Fill `found`, which starts empty. Places stay empty where too few references are near.

    asked: int64, the queries that are to be answered
    excluded: int64, for each asked query a reference that it must not find, or -1
    distances: float64 (leaders), scratch
    """
    offsets, holders = search.collection.postings
    sums, listed, ordered = search.scratch.sums, search.scratch.listed, search.scratch.ordered
    for place, row in enumerate(asked):
        size, level = queries.sizes[row], i64(queries.levels[row])
        known = steps.list_known(search, queries, row)
        steps.order_known(search, known)
        query = Query(size, level, known)
        if excluded[place] >= 0:
            sums[excluded[place]] = steps.VERIFIED

        count = i64(0)
        postings_left = max(budget.postings, budget.postings_per_phrase * known)
        for at, phrase in enumerate(ordered[:known]):
            if postings_left <= 0:
                break
            steps.prefetch_postings(search, query, at)
            some = holders[offsets[u64(phrase)] : offsets[u64(phrase + 1)]]
            postings_left -= len(some)
            count = steps.read_postings(search, i64(phrase), some, level, count)
        count = _keep_findable(search, count)

        leaders = steps.move_leaders_first(search, query, count)
        if search.goal.limit >= 1 and count <= search.goal.leaders:
            leaders = count = _list_earliest(search, count, search.goal.leaders)
        if leaders:
            steps.mark_known(search, query)
        for at in range(leaders):
            steps.prefetch_phrases(search, i64(listed[u64(min(at + _AHEAD, leaders - 1))]))
            leader = i64(listed[u64(at)])
            distances[at] = steps.distance_from(
                search, query, leader, steps.shared_cost(search, leader)
            )
        _rank(
            distances,
            listed[:leaders],
            search.goal.limit,
            found.distances[place],
            found.rows[place],
        )
        if leaders:
            steps.unmark_known(search, query)
        steps.clear_sums(search, count)
        if excluded[place] >= 0:
            sums[excluded[place]] = 0
