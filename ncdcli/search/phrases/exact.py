"""The exact search.

It estimates the k-th best distance by verifying the best candidates so far, the *leaders*, now and
then. If nothing is near, few postings can be skipped. It then adds all of the rare phrases at once,
and bounds the common ones by their bitmaps.
"""

from typing import NamedTuple

from ncdcli.compressors.phrase.index_kernels import add_to_each
from ncdcli.compressors.phrase.references import PhraseQueries
from ncdcli.core.arrays import Array
from ncdcli.core.jit import boolean, helper, i64, kernel, prefetch, trailing_zeros, u32, u64
from ncdcli.search.phrases import steps
from ncdcli.search.phrases.bitmaps import Bitmaps, Tallies, add_bounds
from ncdcli.search.phrases.steps import Query, SearchState
from ncdcli.search.selection import Neighbours, replace_worst, sort_heap

# These change the speed only.
_FIRST_CHECK = 250  # postings that are read before the leaders are first verified
_CHECK_GROWTH = 6
_TIGHT_LIMIT = 0.6  # a limit below this bounds a search well enough without such checks
_SCAN_SHARE = 4  # scan all sums if over one posting per this many references is still to be read
_EARLIEST_SCAN = 400  # but only after one posting per this many; the k-th best says little sooner
_STRIP = 64  # sums that a scan tests at a time, one for each bit of a word
_LINE_HOLDERS = 16  # postings in a cache line


class _Heap(NamedTuple):
    """The k nearest so far, with the worst on top."""

    distances: Array
    rows: Array


@helper
def _worst_distance(search: SearchState, heap: _Heap) -> float:
    """The greatest distance at which a reference can still enter the heap."""
    return min(search.goal.limit, heap.distances[0])


@helper
def _offer(search: SearchState, heap: _Heap, row: int, distance: float) -> None:
    wins_tie = distance == heap.distances[0] and row < heap.rows[0]
    if distance <= search.goal.limit and (distance < heap.distances[0] or wins_tie):
        replace_worst(heap.distances, heap.rows, len(heap.rows), distance, row)


@helper
def _verify(search: SearchState, query: Query, heap: _Heap, rows: Array, is_summed: bool) -> None:
    """Offer to the heap, at its exact distance, each of `rows` that may be near enough.

    is_summed: the sums are already exact, so no phrases need to be looked up
    """
    sums = search.scratch.sums
    for at in range(len(rows)):
        row = i64(rows[u64(at)])
        cost = i64(sums[u64(row)])
        sums[u64(row)] = steps.VERIFIED
        most = cost + search.scratch.unread[u64(search.collection.levels[u64(row)])]
        if cost >= 0 and steps.distance_from(search, query, row, most) <= _worst_distance(
            search, heap
        ):
            if not is_summed:
                steps.prefetch_phrases(search, i64(rows[u64(min(at + 1, len(rows) - 1))]))
                cost = steps.shared_cost(search, row)
            _offer(search, heap, row, steps.distance_from(search, query, row, cost))


@helper
def _offer_earliest(search: SearchState, query: Query, heap: _Heap) -> None:
    """Fill any room in the heap with the earliest references that share nothing with the query."""
    for row in range(len(search.scratch.sums)):
        if _worst_distance(search, heap) < 1 or 0 <= heap.rows[0] < row:
            break
        if search.scratch.sums[row] >= 0:
            _offer(search, heap, row, steps.distance_from(search, query, row, i64(0)))


@helper
def _postings_to_read(search: SearchState, phrases: Array, unread: float, enough: float) -> int:
    """Roughly how many postings must be read before the unread cost falls below `enough`."""
    offsets = search.collection.postings.offsets
    postings = 0
    for phrase in phrases:
        if unread < enough:
            break
        postings += offsets[u64(phrase + 1)] - offsets[u64(phrase)]
        unread -= search.collection.costs[u64(phrase)]
    return postings


@helper
def _add_all(search: SearchState, phrases: Array, bitmaps: Bitmaps, tallies: Tallies) -> bool:
    """Add all unread phrases to the sums, listing no rows. Returns whether the sums are exact."""
    offsets, holders = search.collection.postings
    costs, sums = search.collection.costs, search.scratch.sums
    common = 0
    for at, phrase in enumerate(phrases):
        following = phrases[u64(min(at + 1, len(phrases) - 1))]
        start, stop = offsets[u64(following)], offsets[u64(following + 1)]
        if stop - start < bitmaps.min_holders:
            for ahead in range(start, stop, _LINE_HOLDERS):
                prefetch(holders, ahead)
        some = holders[offsets[u64(phrase)] : offsets[u64(phrase + 1)]]
        if len(some) < bitmaps.min_holders:
            add_to_each(sums, some, costs[u64(phrase)])
        else:
            phrases[u64(common)] = phrase
            common += 1
    add_bounds(phrases[:common], costs, bitmaps, tallies, sums)
    for level in range(search.collection.top_level + 1):
        search.scratch.unread[level] = 0
    return not common


@helper
def _list_promising(search: SearchState, least: int) -> int:
    """Do what `steps.keep_promising` does, but by scanning every sum in place of the list."""
    sums, listed = search.scratch.sums, search.scratch.listed
    count = 0
    for start in range(0, len(sums), _STRIP):
        strip = sums[start : start + _STRIP]
        promising = u64(0)
        for at in range(len(strip)):  # vectorised; a VERIFIED sum is large as an unsigned number
            is_promising = u32(strip[u64(at)]) >= u32(least)
            promising |= u64(is_promising) << u64(at)
            strip[u64(at)] *= is_promising
        while promising:
            listed[u64(count)] = start + i64(trailing_zeros(promising))
            count += 1
            promising &= promising - u64(1)
    return count


@kernel
def search_exactly(
    search: SearchState,
    bitmaps: Bitmaps,
    tallies: Tallies,
    queries: PhraseQueries,
    asked: Array,
    excluded: Array,
    found: Neighbours,
) -> None:
    """Fill `found`, which starts empty. Places stay empty where too few references are near.

    Ties go to the earlier reference.

    asked: int64, the queries that are to be answered
    excluded: int64, for each asked query a reference that it must not find, or -1
    """
    offsets, holders = search.collection.postings
    ordered, listed = search.scratch.ordered, search.scratch.listed
    references = len(search.scratch.sums)
    for place, row in enumerate(asked):
        size, level = queries.sizes[row], i64(queries.levels[row])
        known = steps.list_known(search, queries, row)
        needed = steps.needed_size(search, size, search.goal.limit)
        if steps.max_unread(search, level) < needed:
            continue
        steps.order_known(search, known)
        query = Query(size, level, known)
        steps.mark_known(search, query)
        heap = _Heap(found.distances[place], found.rows[place])
        count = i64(0)
        if excluded[place] >= 0:
            search.scratch.sums[excluded[place]] = steps.VERIFIED
            listed[0] = excluded[place]
            count += 1

        is_summed = boolean(True)
        is_scanned = False
        postings_read = 0
        next_check = _FIRST_CHECK
        for at in range(known):
            steps.prefetch_postings(search, query, at)
            phrase = i64(ordered[u64(at)])
            some = holders[offsets[u64(phrase)] : offsets[u64(phrase + 1)]]
            is_check_due = postings_read + len(some) > next_check
            if is_check_due and search.goal.limit > _TIGHT_LIMIT:
                leaders = steps.move_leaders_first(search, query, count)
                _verify(search, query, heap, listed[:leaders], boolean(False))
                needed = steps.needed_size(search, size, _worst_distance(search, heap))
            unread = steps.max_unread(search, level)
            enough = steps.may_stay_unread(needed, size)
            if unread < enough:
                is_summed = boolean(False)
                break
            postings_read += len(some)
            if is_check_due:
                next_check = _CHECK_GROWTH * postings_read
                to_read = _postings_to_read(search, ordered[at:known], unread, enough)
                is_scanned = min(_EARLIEST_SCAN * postings_read, _SCAN_SHARE * to_read) > references
                if is_scanned:
                    is_summed = _add_all(search, ordered[at:known], bitmaps, tallies)
                    break
            count = steps.read_postings(search, phrase, some, level, count)

        least = steps.min_sum(search, query, needed)
        count = (
            _list_promising(search, least)
            if is_scanned
            else steps.keep_promising(search, count, least)
        )
        steps.move_leaders_first(search, query, count)
        _verify(search, query, heap, listed[:count], is_summed)
        _offer_earliest(search, query, heap)
        steps.unmark_known(search, query)
        steps.clear_sums(search, count)
        sort_heap(heap.distances, heap.rows)
