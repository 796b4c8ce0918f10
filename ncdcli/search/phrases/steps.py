"""The steps of a search, for one query at a time. The package's docstring has the algorithm.

**Sampled references.** A reference at level L holds only phrases of depth L or more, and what it
shares counts 2**L times. So the cost that is still unread is kept for each level.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.references import PhraseQueries
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, i64, prefetch, u64
from ncdcli.distances import metrics

_formula = helper(metrics.formula)
_min_shared = helper(metrics.min_shared)

BINS = 256  # of the counting sorts, which order numbers by their logarithms
VERIFIED = -(1 << 30)  # the sum that marks a verified reference; no additions can make it positive
ROUNDING = 1e-9  # relative slack in a bound, so that rounding never loses a tie
_SPREAD = 16  # equally rare phrases are read from this many parts of an item in turn

# Reading more postings than strictly needed saves verifications. These change the speed only.
_UNREAD_SHARE = 0.7  # this share of the needed size may be left unread, or, if it is more,
_MARGIN = 0.04  # the needed size less this share of the query's size
_RANK_COST = 32  # an eighth of a bit of rarity
_AHEAD = 4  # how many phrases ahead postings are prefetched
_LINE_IDS = 16  # phrase ids in a cache line
_PREFETCHED_LINES = 8  # of the reference that is verified next


class IndexArrays(NamedTuple):
    rows: Ragged
    postings: Ragged
    costs: Array  # int32 (phrases + 1), each below 2**16
    sizes: Array  # float64 (references); one whose size is NaN is never found
    levels: Array  # uint8 (references)
    depths: Array  # uint8 (phrases); or empty, which makes each phrase count at every level
    top_level: int


class Goal(NamedTuple):
    metric: int
    limit: float  # the greatest distance
    leaders: int  # how many references to verify at a time; at least k
    is_by_rarity: bool  # whether a higher cost always means that fewer references hold the phrase
    private_cost: int  # a phrase that costs this much is in the query's own row alone


class SearchScratch(NamedTuple):
    sums: Array  # int32 (references), which start and end as zeros
    listed: Array  # int32 (references + 1): the references whose sum is not zero
    bins: Array  # uint8, as many as there are references or phrases in a query
    counts: Array  # int32 (BINS + 1)
    known: Array  # int32: the query's phrases that some reference may share
    ordered: Array  # the same, rarest first
    marks: Array  # uint16 (phrases): the cost of each phrase in `known`; zeros between queries
    unread: Array  # int64 (levels)


class SearchState(NamedTuple):
    goal: Goal
    collection: IndexArrays
    scratch: SearchScratch


class Query(NamedTuple):
    size: float
    level: int
    known: int  # how many of its phrases are in `scratch.known`


@helper
def _log_bin(value: float, octave_bits: int, min_power: int) -> int:
    """The logarithmic bin of a value: 2**octave_bits bins per doubling, from 2**min_power up."""
    bits = i64(np.float32(value).view(np.int32)) >> (23 - octave_bits)
    return min(max(bits - ((127 + min_power) << octave_bits), 0), BINS - 1)


@helper
def rarity_rank(cost: int) -> int:
    """The sort bin of a phrase whose cost is its rarity. The rarest get the lowest bins."""
    return max(BINS - 1 - cost // _RANK_COST, 0)


@helper
def count_unread(search: SearchState, phrase: int, sign: int, level: int) -> None:
    collection = search.collection
    deepest = collection.top_level
    if len(collection.depths):
        deepest = min(max(i64(collection.depths[u64(phrase)]), level), deepest)
    for at in range(deepest + 1):
        search.scratch.unread[u64(at)] += sign * collection.costs[u64(phrase)]


@helper
def scale_at(level: int) -> float:
    return float(u64(1) << u64(level))


@helper
def max_unread(search: SearchState, level: int) -> float:
    """The most that the unread phrases can add to a shared size."""
    most = 0.0
    for at in range(search.collection.top_level + 1):
        most = max(most, search.scratch.unread[u64(at)] * scale_at(max(at, level)))
    return most


@helper
def needed_size(search: SearchState, size: float, distance: float) -> float:
    return _min_shared(search.goal.metric, max(size, 1.0), distance) * (1 - ROUNDING)


@helper
def may_stay_unread(needed: float, size: float) -> float:
    return max(_UNREAD_SHARE * needed, needed - _MARGIN * size)


@helper
def list_known(search: SearchState, queries: PhraseQueries, asked: int) -> int:
    """Fill `known` with the query's phrases, and count them all as unread. Returns their number."""
    scratch, collection = search.scratch, search.collection
    offsets, ids = queries.phrases
    count = 0
    total = 0
    for phrase in ids[offsets[asked] : offsets[asked + 1]]:
        cost = collection.costs[phrase]
        scratch.known[u64(count)] = phrase  # and kept only if it is known, which spares a branch
        is_known = (phrase >= 0) & (cost > 0) & (cost < search.goal.private_cost)
        count += is_known
        total += cost * is_known
    has_depths = len(collection.depths) > 0
    for at in range(collection.top_level + 1):
        scratch.unread[at] = 0 if has_depths else total
    for phrase in scratch.known[: count * has_depths]:
        count_unread(search, i64(phrase), i64(1), i64(queries.levels[asked]))
    return count


@helper
def order_known(search: SearchState, count: int) -> None:
    """Fill `ordered`, by a counting sort."""
    scratch, costs = search.scratch, search.collection.costs
    offsets, holders = search.collection.postings
    counts = scratch.counts
    for at in range(BINS + 1):
        counts[at] = 0
    for at in range(count):
        phrase = i64(scratch.known[u64(at)])
        if search.goal.is_by_rarity:  # the cost gives the rank, which saves a cache miss
            rank = rarity_rank(costs[u64(phrase)])
        else:
            start = offsets[u64(phrase)]
            prefetch(holders, start)
            rank = _log_bin(
                (offsets[u64(phrase + 1)] - start) / costs[u64(phrase)], i64(2), i64(-20)
            )
        scratch.bins[u64(at)] = rank
        counts[u64(rank + 1)] += 1
    for at in range(BINS):
        counts[at + 1] += counts[at]
    stride = count // _SPREAD + 1
    for first in range(stride):
        for at in range(first, count, stride):
            rank = u64(scratch.bins[u64(at)])
            scratch.ordered[u64(counts[rank])] = scratch.known[u64(at)]
            counts[rank] += 1


@helper
def mark_known(search: SearchState, query: Query) -> None:
    for phrase in search.scratch.known[: query.known]:
        search.scratch.marks[u64(phrase)] = search.collection.costs[u64(phrase)]


@helper
def unmark_known(search: SearchState, query: Query) -> None:
    for phrase in search.scratch.known[: query.known]:
        search.scratch.marks[u64(phrase)] = 0


@helper
def prefetch_postings(search: SearchState, query: Query, at: int) -> None:
    """Prefetch the postings of the phrases that come a little after `ordered[at]`."""
    offsets, holders = search.collection.postings
    ordered = search.scratch.ordered
    prefetch(offsets, ordered[u64(min(at + 2 * _AHEAD, query.known - 1))])
    prefetch(holders, offsets[u64(ordered[u64(min(at + _AHEAD, query.known - 1))])])


@helper
def read_postings(search: SearchState, phrase: int, holders: Array, level: int, count: int) -> int:
    """Add a phrase's cost to the sums of its holders. Returns how many are listed now."""
    sums, listed = search.scratch.sums, search.scratch.listed
    cost = search.collection.costs[u64(phrase)]
    for row in holders:
        total = sums[u64(row)]
        sums[u64(row)] = total + cost
        listed[u64(count)] = row  # and kept only if it is new, which spares a branch
        count += total == 0
    count_unread(search, phrase, i64(-1), level)
    return count


@helper
def min_sum(search: SearchState, query: Query, needed: float) -> int:
    """The least sum with which a reference can still reach the needed shared size."""
    scale = scale_at(max(query.level, search.collection.top_level))
    return max(i64((needed - max_unread(search, query.level)) / scale), 1)


@helper
def keep_promising(search: SearchState, count: int, least: int) -> int:
    """Unlist unverified references with sums below `least`, and clear those. Returns the count."""
    sums, listed = search.scratch.sums, search.scratch.listed
    kept = 0
    for row in listed[:count]:
        if 0 <= sums[u64(row)] < least:
            sums[u64(row)] = 0
        else:
            listed[u64(kept)] = row
            kept += 1
    return kept


@helper
def distance_from(search: SearchState, query: Query, row: int, cost: int) -> float:
    """The distance to a reference, given the cost of the phrases that are in both samples."""
    collection = search.collection
    size = collection.sizes[u64(row)]
    shared = float(cost)
    if collection.top_level or query.level:
        scale = scale_at(max(query.level, i64(collection.levels[u64(row)])))
        shared = min(shared * scale, query.size, size)
    # Unlike `min` and `max`, these keep a NaN.
    own = max(query.size, 1.0)
    other = 1.0 if size < 1 else size
    smaller = own if own < other else other
    larger = own if own > other else other
    return _formula(search.goal.metric, smaller, larger, shared)


@helper
def move_leaders_first(search: SearchState, query: Query, count: int) -> int:
    """Move to the front the listed references that their sums put nearest. Returns how many."""
    sums, listed, bins, counts = search.scratch[:4]
    room = search.goal.leaders
    if count <= room:
        return count
    for at in range(BINS):
        counts[at] = 0
    for at in range(count):
        row = i64(listed[u64(at)])
        similarity = 1 - distance_from(search, query, row, i64(sums[u64(row)]))
        rank = _log_bin(similarity if similarity > 0 else 0.0, i64(4), i64(-15))
        bins[u64(at)] = rank
    for rank in bins[:count]:
        counts[u64(rank)] += 1
    lowest = BINS - 1  # the lowest bin with leaders; only `room` of its references fit
    while counts[lowest] < room:
        room -= counts[lowest]
        lowest -= 1
    leaders = 0
    for at in range(count):
        if bins[u64(at)] >= lowest and (bins[u64(at)] > lowest or room > 0):
            room -= bins[u64(at)] == lowest
            prefetch(search.collection.rows.offsets, listed[u64(at)])
            listed[u64(at)], listed[u64(leaders)] = listed[u64(leaders)], listed[u64(at)]
            leaders += 1
    return leaders


@helper
def shared_cost(search: SearchState, row: int) -> int:
    offsets, ids = search.collection.rows
    total = 0
    for phrase in ids[offsets[u64(row)] : offsets[u64(row + 1)]]:
        total += search.scratch.marks[u64(phrase)]
    return total


@helper
def prefetch_phrases(search: SearchState, row: int) -> None:
    offsets, ids = search.collection.rows
    for line in range(_PREFETCHED_LINES):
        prefetch(ids, offsets[u64(row)] + _LINE_IDS * line)


@helper
def clear_sums(search: SearchState, count: int) -> None:
    for row in search.scratch.listed[:count]:
        search.scratch.sums[u64(row)] = 0
