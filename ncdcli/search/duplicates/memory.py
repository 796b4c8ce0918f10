"""The records that a new one is compared with, and the search among them.

**The algorithm.** A record is first looked up by a hash of its contents, so no exact repeat is
missed. Its keys (`signatures.py`) then give candidates. So do its rare words, which find a copy
among thousands of texts made from one form, whose keys are all alike. The likeliest few candidates
are compared with it in full (`wording.py`, `measure.py`), and the first that passes is its match.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import mix
from ncdcli.core import limits
from ncdcli.core.arrays import PADDING, Array
from ncdcli.core.jit import helper, i64, kernel, u32, u64
from ncdcli.search.duplicates import measure, table
from ncdcli.search.duplicates.counts import WordCounts, add_record, count_of, last_kept_with
from ncdcli.search.duplicates.measure import Phrases
from ncdcli.search.duplicates.signatures import BINS, KEYS, TEXT, Signed
from ncdcli.search.duplicates.tags import ANY_TAG, NO_TAG, agree, cells_of, with_label_of
from ncdcli.search.duplicates.wording import (
    DIFFERENT,
    EXTENDED,
    SAME,
    Pair,
    form_of,
    is_short,
    judge_long,
    judge_short,
)
from ncdcli.search.duplicates.words import Words, split

NO_MATCH = -1

_COMPARED = 4  # the most candidates that are compared in full with one record
_RARE_WORD = 8  # a word in at most this many records makes the last of them a candidate
_MAX_RARE_WORDS = 32
_MAX_CANDIDATES = KEYS * table.HOLDERS + _MAX_RARE_WORDS


class Rule(NamedTuple):
    """When a record is a duplicate."""

    metric: int
    limit: float  # of the distance
    by_wording: bool  # whether texts must say the same; if so, short ones have no distance limit
    worded_limit: float  # the limit for long texts under `by_wording`
    counts_forms: bool  # whether the fixed text of a form counts towards two texts' nearness
    min_agreement: float  # the share of bins that must agree for a candidate to be compared


class Entries(NamedTuple):
    """An entry for each record, in order. One that was dropped has no contents."""

    offsets: Array  # int64, into the contents
    contents: Array  # uint8
    levels: Array  # uint8
    wholes: Array  # uint64
    tags: Array  # uint64
    bins: Array  # uint8 (entries, 2 * BINS)
    are_extended: Array  # bool: a record that extends this one has already been dropped


class Originals(NamedTuple):
    entries: Array  # int64: for each record the entry that it repeats, or NO_MATCH
    distances: Array  # float64
    are_dropped: Array  # bool: here or in another memory

    @classmethod
    def none(cls, are_dropped: Array) -> "Originals":
        return cls(np.full(len(are_dropped), NO_MATCH), np.zeros(len(are_dropped)), are_dropped)


class _Scratch(NamedTuple):
    new_words: Words
    old_words: Words
    new_phrases: Phrases
    old_phrases: Phrases
    hashes: Array  # uint64
    candidates: Array  # int64
    scores: Array  # float64, one for each candidate

    @classmethod
    def room_for(cls, nbytes: int) -> "_Scratch":
        return cls(
            new_words=Words.room_for(nbytes),
            old_words=Words.room_for(nbytes),
            new_phrases=Phrases.room_for(nbytes),
            old_phrases=Phrases.room_for(nbytes),
            hashes=np.empty(4 * nbytes + 64, np.uint64),
            candidates=np.empty(_MAX_CANDIDATES + 1, np.int64),
            scores=np.empty(_MAX_CANDIDATES + 1),
        )


class _State(NamedTuple):
    entries: Entries
    slots: Array  # see `table.py`
    counts: WordCounts
    first_number: int  # of entry 0, in `counts`
    sizes: Array  # int64: how many entries there are, and how many slots are taken
    scratch: _Scratch


@helper
def _exact_key(whole: np.uint64, tag: np.uint64) -> int:
    """The key for exact repeats. It is even and MinHash keys are odd, so they never collide."""
    return u32(mix(whole ^ mix(tag)) >> u64(33) << u64(1))


@kernel
def _exact_match(state: _State, whole: np.uint64, tag: np.uint64) -> int:
    found, entries = state.scratch.candidates, state.entries
    count = table.list_holders(state.slots, _exact_key(whole, u64(NO_TAG)), found, i64(0))
    count = table.list_holders(state.slots, _exact_key(whole, u64(ANY_TAG)), found, count)
    if tag != NO_TAG:
        count = table.list_holders(state.slots, _exact_key(whole, tag), found, count)
    match = NO_MATCH
    for entry in found[:count]:
        is_same = entries.wholes[entry] == whole and agree(entries.tags[entry], tag)
        if is_same and (match == NO_MATCH or entry < match):
            match = entry
    return match


@helper
def _agreement(a: Array, b: Array) -> float:
    """The share of bins that agree, for letter runs or for word pairs, whichever is greater."""
    best = 0.0
    for start in (0, BINS):
        equal = filled = 0
        for at in range(start, start + BINS):
            equal += (a[u64(at)] == b[u64(at)]) & (a[u64(at)] != 0)
            filled += (a[u64(at)] | b[u64(at)]) != 0
        best = max(best, equal / max(filled, 1))
    return best


@helper
def _list_rare_holders(state: _State, words: Array, count: int) -> int:
    """List the last kept record with each rare word, scored by rarity. Returns the new count."""
    found, scores = state.scratch.candidates, state.scratch.scores
    most = count + _MAX_RARE_WORDS
    for word in words:
        holders = count_of(state.counts, word)
        if 0 < holders <= _RARE_WORD and count < most:
            entry = (last_kept_with(state.counts, word) - state.first_number) & 0xFFFFFFFF
            found[count], scores[count] = entry, 1 / (BINS * holders)
            count += entry < state.sizes[0]
    return count


@helper
def _keep_likely(
    state: _State, bins: Array, level: int, tag: np.uint64, rule: Rule, start: int, stop: int
) -> int:
    """Filter and score candidates start:stop, merging any repeats. Returns the new count."""
    found, scores, entries = state.scratch.candidates, state.scratch.scores, state.entries
    count = start
    for listed in range(start, stop):
        entry, score = found[listed], scores[listed]
        at = 0
        while at < count and found[at] != entry:
            at += 1
        if at < count:
            scores[at] += score
            continue
        agreement = _agreement(bins, entries.bins[entry])
        if agreement >= rule.min_agreement:
            is_kept = entries.offsets[entry + 1] > entries.offsets[entry]
            are_alike = (level == TEXT) == (entries.levels[entry] == TEXT)
            found[count], scores[count] = entry, agreement + score
            count += is_kept and are_alike and agree(entries.tags[entry], tag)
    return count


@kernel
def _list_candidates(state: _State, records: Signed, row: int, tag: np.uint64, rule: Rule) -> int:
    count = i64(0)
    for key in records.keys[row]:
        if key:
            count = table.list_holders(state.slots, key, state.scratch.candidates, count)
    for at in range(count):
        state.scratch.scores[at] = 0
    bins, level = records.bins[row], records.levels[row]
    count = _keep_likely(state, bins, level, tag, rule, i64(0), count)
    if count >= table.HOLDERS or not rule.min_agreement:  # the table may have evicted some
        words = records.words.values[records.words.offsets[row] : records.words.offsets[row + 1]]
        stop = _list_rare_holders(state, words, count)
        count = _keep_likely(state, bins, level, tag, rule, count, stop)
    return count


@helper
def _take_likeliest(scratch: _Scratch, count: int) -> int:
    """Return the best-scored candidate, the earliest on a tie, and mark it as taken."""
    found, scores, best = scratch.candidates, scratch.scores, 0
    for at in range(count):
        if scores[at] > scores[best] or (scores[at] == scores[best] and found[at] < found[best]):
            best = at
    scores[best] = -1
    return found[best]


@helper
def _pair(scratch: _Scratch, new: Array, old: Array) -> Pair:
    new_count = split(new, scratch.new_words, True)
    old_count = split(old, scratch.old_words, True)
    return Pair(scratch.new_words, new_count, scratch.old_words, old_count)


@helper
def _own_part(text: Array, words: Words, start: int, stop: int) -> tuple[Array, int]:
    """The text from word `start` on, and the number of bytes from there to word `stop`."""
    return text[words.places[start] :], i64(words.places[stop] - words.places[start])


@kernel
def _distance_if_duplicate(
    state: _State, records: Signed, row: int, tag: np.uint64, entry: int, rule: Rule
) -> float:
    """The distance from a record to an entry if it is a duplicate of that entry, or else -1."""
    entries, scratch, offsets = state.entries, state.scratch, records.contents.offsets
    new, new_size = records.contents.values[offsets[row] :], offsets[row + 1] - offsets[row]
    old = entries.contents[entries.offsets[entry] :]
    old_size = entries.offsets[entry + 1] - entries.offsets[entry]
    a, b, limit, verdict = scratch.new_phrases, scratch.old_phrases, rule.limit, SAME
    if records.levels[row] == TEXT:
        pair = _pair(scratch, new[:new_size], old[:old_size])
        runs = scratch.hashes[: measure.slots_for(pair.old_count)]
        if rule.by_wording and is_short(pair):
            cells = max(cells_of(tag), cells_of(entries.tags[entry]))
            verdict, limit = judge_short(pair, state.counts, cells), 1.0
        elif rule.by_wording:
            verdict, limit = judge_long(pair, state.counts, runs), rule.worded_limit
        elif not rule.counts_forms:
            head, tail = form_of(pair)
            if head + tail and judge_long(pair, state.counts, runs) == DIFFERENT:
                new, new_size = _own_part(new, pair.new, head, pair.new_count - tail)
                old, old_size = _own_part(old, pair.old, head, pair.old_count - tail)
                pair = _pair(scratch, new[:new_size], old[:old_size])
        # A text that several records extend is a blank form or a preamble, not their original.
        if verdict == DIFFERENT or (verdict == EXTENDED and entries.are_extended[entry]):
            return -1.0
        n, counts = measure.ngram_for(min(new_size, old_size)), state.counts
        a_count = measure.phrases_of_text(new, new_size, pair.new, pair.new_count, counts, n, a)
        b_count = measure.phrases_of_text(old, old_size, pair.old, pair.old_count, counts, n, b)
    else:
        level = i64(max(records.levels[row], entries.levels[entry]))
        a_count = measure.phrases_of_sample(new, new_size, level, a)
        b_count = measure.phrases_of_sample(old, old_size, level, b)
    distance = measure.distance(rule.metric, a, a_count, b, b_count, scratch.hashes)
    if distance > limit:
        return -1.0
    entries.are_extended[entry] |= verdict == EXTENDED
    return distance


@kernel
def _add(
    state: _State, records: Signed, row: int, tag: np.uint64, is_kept: bool, is_new: bool
) -> None:
    entries, entry, whole = state.entries, state.sizes[0], records.wholes[row]
    start, stop = records.contents.offsets[row], records.contents.offsets[row + 1]
    stored = entries.contents[entries.offsets[entry] :]
    entries.offsets[entry + 1] = entries.offsets[entry] + (stop - start) * is_kept
    entries.levels[entry], entries.wholes[entry] = records.levels[row], whole
    entries.tags[entry] = tag
    state.sizes[0] += 1
    if not is_new:
        return
    taken = i64(table.insert(state.slots, _exact_key(whole, tag), entry))
    if tag != NO_TAG:
        taken += table.insert(state.slots, _exact_key(whole, u64(ANY_TAG)), entry)
    if is_kept:
        data = records.contents.values[start:stop]
        for at in range(len(data)):
            stored[at] = data[at]
        for at in range(2 * BINS):
            entries.bins[entry, at] = records.bins[row, at]
        for key in records.keys[row]:
            if key:
                taken += table.insert(state.slots, key, entry)
    state.sizes[1] += taken


@kernel
def _sift(
    state: _State,
    records: Signed,
    tags: Array,
    rule: Rule,
    searches: bool,
    adds: bool,
    out: Originals,
) -> None:
    """Look each record up in turn, and then add it, so that the next one can match it."""
    for row in range(len(tags)):
        if row + 1 < len(tags):
            for key in records.keys[row + 1]:
                table.fetch(state.slots, key)
            table.fetch(state.slots, _exact_key(records.wholes[row + 1], tags[row + 1]))
        tag = tags[row]
        match = exact = _exact_match(state, records.wholes[row], tag)
        is_open = searches and not out.are_dropped[row]
        count = _list_candidates(state, records, row, tag, rule) if is_open and match < 0 else 0
        for _ in range(min(count, _COMPARED)):
            entry = _take_likeliest(state.scratch, count)
            distance = _distance_if_duplicate(state, records, row, tag, entry, rule)
            if distance >= 0:
                match, out.distances[row] = entry, distance
                break
        if is_open:
            out.entries[row], out.are_dropped[row] = match, match != NO_MATCH
        if adds:
            is_new = exact == NO_MATCH or state.entries.tags[exact] != tag
            is_kept, number = (
                is_new and not out.are_dropped[row],
                state.first_number + state.sizes[0],
            )
            _add(state, records, row, tag, is_kept, is_new)
            if match != NO_MATCH:  # an unlabelled entry takes the label of its first duplicate
                state.entries.tags[match] = with_label_of(state.entries.tags[match], tag)
            # Without `by_wording`, count dropped records too, so that a form's words grow common.
            if is_kept or (is_new and not rule.by_wording):
                start, stop = records.words.offsets[row], records.words.offsets[row + 1]
                add_record(
                    state.counts, records.words.values[start:], stop - start, number, is_kept
                )


class Memory:
    def __init__(self, rule: Rule, counts: WordCounts | None = None, first_number: int = 1) -> None:
        """`counts` and `first_number` let it continue from an earlier memory."""
        self._rule, self._first_number = rule, first_number
        self.counts = counts or WordCounts.empty()
        self._entries = Entries(
            offsets=np.zeros(1, np.int64),
            contents=np.zeros(PADDING, np.uint8),
            levels=np.zeros(0, np.uint8),
            wholes=np.zeros(0, np.uint64),
            tags=np.zeros(0, np.uint64),
            bins=np.zeros((0, 2 * BINS), np.uint8),
            are_extended=np.zeros(0, bool),
        )
        self._slots = np.zeros(1, np.uint64)
        self._sizes = np.zeros(2, np.int64)
        self._longest, self._scratch = 0, _Scratch.room_for(0)

    def __len__(self) -> int:
        return int(self._sizes[0])

    def successor(self) -> "Memory":
        return Memory(self._rule, self.counts, self._first_number + len(self))

    def _make_room(self, records: Signed) -> None:
        """Arrays grow in place, by a little more than is needed."""
        entries, count = self._entries, len(self) + len(records.levels)
        nbytes = int(entries.offsets[len(self)] + records.contents.offsets[-1]) + PADDING
        for array in entries:
            needed = nbytes if array is entries.contents else count + 1
            if needed > len(array):
                array.resize((needed + needed // 8, *array.shape[1:]), refcheck=False)
        keys = int(self._sizes[1] + np.count_nonzero(records.keys)) + 2 * len(records.levels)
        held = 3 * 8 * keys + sum(array.nbytes for array in entries)
        limits.check_memory(held, "what uniq has kept", "split the input, and use --against")
        self._slots = table.with_room(self._slots, keys)

    def sift(
        self, records: Signed, tags: Array, out: Originals, *, searches: bool, adds: bool
    ) -> None:
        """`searches` fills `out` for records not yet dropped. `adds` stores the records."""
        if adds:
            self._make_room(records)
        longest = int(records.contents.row_lengths().max(initial=0))
        if longest > self._longest:
            self._longest, self._scratch = 2 * longest, _Scratch.room_for(2 * longest)
        parts = self._entries, self._slots, self.counts, self._first_number, self._sizes
        _sift(_State(*parts, self._scratch), records, tags, self._rule, searches, adds, out)
