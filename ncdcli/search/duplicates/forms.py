"""Tells documents that were made from one form, or that share one preamble, from true copies.

Two of either kind look the same: much in common, and a little that differs. A *crowd* of them does
not. The phrases that most of a crowd hold are its *mould*. A copy with typos lacks about as much of
the mould as it adds, and one that was cut short only lacks. But each filled form holds all of the
mould and adds to it. If most members do that, the mould is boilerplate and counts for nothing: two
of them are duplicates only if their own parts are.

**The algorithm.** Each member of a crowd has a bit. One pass marks every phrase with the bits of
the members that hold it, and a second counts, for each member, what it has in the mould and out.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.references import PhraseQueries
from ncdcli.compressors.phrase.scheme import Sketches
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, i64, kernel, population, u64
from ncdcli.search.phrases.search import PhraseSearch
from ncdcli.search.phrases.steps import BINS, Collection, Scratch, rarity_rank
from ncdcli.search.selection import Neighbours

CROWD = 5  # beside the pair itself; enough for a majority, and each costs a pass
OWN_STRICTNESS = 2 / 3  # of the limit, for own parts: two invoices to one customer are not one

_FEWEST_FILLED = 3  # an original and two forwarded copies have only two that add to it
_LEAST_HELD = 0.75  # of what the pair shares, by a member of its crowd
_ADDS_PER_LACK = 1.5  # of a filled form; a field's commonest value is a part of the mould
_MOST_OWNERS = 2  # of what is filled in: a member and its copy. Overlapping excerpts have more
_FURTHEST_MEMBER = 0.99  # from what the pair shares; its own part may be much the longer
_QUERY_BIT, _PAIR_BITS = 1, 3


class _Crowd(NamedTuple):
    """Member 0 is the query, and member 1 its nearest candidate."""

    rows: Array  # int64 (CROWD + 2): each member's reference
    marks: Array  # uint16 (phrases + 1), which start and end as zeros
    depths: Array  # as in `Collection`
    level: int  # members are compared by the phrases that are at least this deep


@helper
def _keep_commonest(phrases: Array, costs: Array, counts: Array) -> int:
    """Move the commonest _LEAST_HELD of some phrases to their front. Returns their number."""
    for rank in range(BINS):
        counts[rank] = 0
    for phrase in phrases:
        counts[rarity_rank(costs[u64(phrase)])] += 1
    rarest = BINS - 1
    kept = counts[rarest]
    while kept < _LEAST_HELD * len(phrases):
        rarest -= 1
        kept += counts[rarest]
    kept = 0
    for phrase in phrases:
        phrases[u64(kept)] = phrase
        kept += rarity_rank(costs[u64(phrase)]) >= rarest
    return kept


@kernel
def _find_likely_moulds(
    collection: Collection,
    queries: Ragged,
    asked: Array,
    partners: Array,
    scratch: Scratch,
    out: Ragged,
) -> None:
    """For each asked query, the commoner of the phrases that its partner holds too.

    The rarer are what two filled forms share by chance, and would lead a search astray.

    out: int32 values, with room for all of the queries' phrases and one more
    """
    offsets, ids = collection.rows
    marks = scratch.marks
    for at, query in enumerate(asked):
        start = used = out.offsets[at]
        theirs = ids[offsets[partners[at]] : offsets[partners[at] + 1]]
        for phrase in theirs:
            marks[u64(phrase)] = 1
        for phrase in queries.values[queries.offsets[query] : queries.offsets[query + 1]]:
            out.values[u64(used)] = phrase
            used += marks[phrase]
        for phrase in theirs:
            marks[u64(phrase)] = 0
        kept = _keep_commonest(out.values[start:used], collection.costs, scratch.counts)
        out.offsets[at + 1] = start + kept


@helper
def _is_compared(crowd: _Crowd, phrase: int) -> bool:
    return phrase < 0 or not len(crowd.depths) or crowd.depths[phrase] >= crowd.level


@helper
def _mark(crowd: _Crowd, phrases: Array, member: int) -> None:
    for phrase in phrases:
        if phrase >= 0 and _is_compared(crowd, i64(phrase)):
            crowd.marks[phrase] |= 1 << member


@helper
def _count_of_pair(crowd: _Crowd, phrases: Array) -> int:
    """Those that both the query and its nearest hold."""
    count = 0
    for phrase in phrases:
        count += crowd.marks[phrase] & _PAIR_BITS == _PAIR_BITS
    return count


@helper
def _gather(crowd: _Crowd, phrases: Array, others: Array, collection: Collection) -> int:
    """Mark the pair, and those of the others that hold what it shares. Returns how many in all."""
    offsets, ids = collection.rows
    nearest = crowd.rows[1]
    _mark(crowd, phrases, i64(0))
    _mark(crowd, ids[offsets[nearest] : offsets[nearest + 1]], i64(1))
    least = _LEAST_HELD * _count_of_pair(crowd, phrases)
    count = 2
    for row in others:
        if (
            row >= 0
            and row != nearest
            and count < len(crowd.rows)
            and collection.levels[row] <= crowd.level
        ):
            theirs = ids[offsets[row] : offsets[row + 1]]
            if _count_of_pair(crowd, theirs) >= least:
                _mark(crowd, theirs, count)
                crowd.rows[count] = row
                count += 1
    return count


@helper
def _is_mould(crowd: _Crowd, phrase: int, count: int) -> bool:
    """Whether two thirds of so many members hold it."""
    return 3 * i64(population(u64(crowd.marks[phrase]))) >= 2 * count


@helper
def _count_filled(crowd: _Crowd, phrases: Array, count: int, rows: Ragged) -> int:
    """The members that add what few others have, and lack little of the mould."""
    offsets, ids = rows
    mould = 0
    for member in range(count):
        row = crowd.rows[member]
        for phrase in ids[offsets[row] : offsets[row + 1]] if member else phrases:
            is_first_holder = crowd.marks[phrase] & ((1 << member) - 1) == 0
            mould += is_first_holder and _is_mould(crowd, i64(phrase), count)
    filled = 0
    for member in range(count):
        row = crowd.rows[member]
        lacking = mould
        own = -1  # for the phrase that stands for the whole item
        for phrase in ids[offsets[row] : offsets[row + 1]] if member else phrases:
            is_mould = _is_mould(crowd, i64(phrase), count)
            lacking -= is_mould
            is_rare = i64(population(u64(crowd.marks[phrase]))) <= _MOST_OWNERS
            own += is_rare and not is_mould and _is_compared(crowd, i64(phrase))
        filled += own > _ADDS_PER_LACK * lacking
    return filled


@helper
def _own_cost(crowd: _Crowd, phrases: Array, bits: int, count: int, costs: Array) -> int:
    """Of those phrases outside the mould that have these bits."""
    total = 0
    for phrase in phrases:
        is_own = _is_compared(crowd, i64(phrase)) and not _is_mould(crowd, i64(phrase), count)
        total += costs[phrase] * (is_own and crowd.marks[phrase] & bits == bits)
    return total


@kernel
def _clear_siblings(
    collection: Collection,
    queries: PhraseQueries,
    asked: Array,
    others: Array,
    limit: float,
    marks: Array,
    members: Array,
    found: Neighbours,
) -> None:
    """Set to -1 each row in `found` that is near its query only through their mould.

    others: int64 (asked, any): references that may hold what each shares with its nearest, or -1
    marks, members: scratch, as in `_Crowd`
    """
    offsets, ids = collection.rows
    query_offsets, query_ids = queries.phrases
    costs = collection.costs
    for place, query in enumerate(asked):
        phrases = query_ids[query_offsets[query] : query_offsets[query + 1]]
        members[0] = members[1] = nearest = found.rows[place, 0]
        level = i64(max(queries.levels[query], collection.levels[nearest]))
        crowd = _Crowd(members, marks, collection.depths, level)
        count = _gather(crowd, phrases, others[place], collection)
        least_filled = max(_FEWEST_FILLED, count // 2 + 1)
        if (
            count >= least_filled
            and _count_filled(crowd, phrases, count, collection.rows) >= least_filled
        ):
            own = _own_cost(crowd, phrases, i64(0), count, costs)
            for rank, row in enumerate(found.rows[place]):
                theirs = ids[offsets[row] : offsets[row + 1]]
                larger = max(own, _own_cost(crowd, theirs, i64(0), count, costs))
                shared = _own_cost(crowd, theirs, i64(_QUERY_BIT), count, costs)
                whole_item = costs[-1]  # a phrase that differs between any two
                if not shared or larger - shared - whole_item > OWN_STRICTNESS * limit * larger:
                    found.rows[place, rank] = -1
        for member in range(count):
            row = members[member]
            for phrase in ids[offsets[row] : offsets[row + 1]] if member else phrases:
                marks[phrase] = 0


def without_siblings(
    search: PhraseSearch,
    queries: PhraseQueries,
    asked: Array,
    excluded: Array,
    limit: float,
    found: Neighbours,
) -> None:
    """Of what a search `found` for the `asked` queries, set to -1 what is only a sibling."""
    has_any = found.rows[:, 0] >= 0
    if not has_any.any():
        return
    asked, excluded = asked[has_any], excluded[has_any]
    near = Neighbours(found.rows[has_any], found.distances[has_any])
    references = search.references
    room = (queries.phrases.offsets[asked + 1] - queries.phrases.offsets[asked]).sum() + 1
    common = Ragged(np.zeros(len(asked) + 1, np.int64), np.empty(room, np.int32))
    nearest = np.ascontiguousarray(near.rows[:, 0])
    with search.scratch(0) as scratch:
        _find_likely_moulds(search.collection, queries.phrases, asked, nearest, scratch, common)
    levels = np.maximum(queries.levels[asked], references.index.levels[nearest])
    shared = references.with_sizes(Sketches(common, levels))
    crowds = search.find_encoded(shared, CROWD + 1, _FURTHEST_MEMBER, excluded).rows
    with search.scratch(0) as scratch:
        _clear_siblings(
            search.collection,
            queries,
            asked,
            crowds,
            limit,
            scratch.marks,
            np.empty(CROWD + 2, np.int64),
            near,
        )
    found.rows[has_any] = near.rows
