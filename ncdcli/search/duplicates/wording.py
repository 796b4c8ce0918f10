"""Whether two texts say the same: the rule by which `uniq` drops a record unless given a distance.

A short record must have the words of the other in the same order, apart from spacing, a misspelling
of a longer word, and words added at its ends.

A longer one is parsed as a compressor would parse it, into copies from the other text and words of
its own. Words may be missing, added or moved. But where words are *replaced*, each text says
something that the other does not, like two completed copies of a form, or two documents with one
preamble. Only a text that is full of typos, such as a scan, may have a few replacements too.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import mix
from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, u64
from ncdcli.search.duplicates.counts import WordCounts, count_of
from ncdcli.search.duplicates.words import (
    CODE,
    LETTERS,
    NUMBER,
    UNSPACED,
    Words,
    hash_of,
    is_digit,
)

# Verdicts on a new text against an old one. EXTENDED means the old text with words added.
DIFFERENT, SAME, EXTENDED = range(3)

SHORT_WORDS = 20
_FREELY_ADDED = 3  # this many added words, such as "RT @name:", still leave a text the SAME
_MIN_MISSPELT_WORDS = 4  # in a shorter text, such as a drug's name, one letter matters
_MIN_EXTENDED_WORDS = 8  # adding words to a shorter text, such as a title, changes its meaning
_UNSPACED_PER_WORD = 3  # characters: between Chinese's two and Thai's five
_MIN_MISSPELT_LETTERS = 5  # one edit of a shorter word too often makes another word
_MAX_MISSPELT_LETTERS = 30  # a longer run of letters is a key or a sequence
_KNOWN_WORD = 2  # if both spellings occur in this many records, they are different words

_NEAR = 6  # after a difference, how many words of each text may be skipped to realign nearby
_NEAR_MATCH = 2  # equal words that realign the texts nearby
_FAR_MATCH = 5  # equal words that realign them anywhere else
_TYPOS_PER_CHANGE = 3  # this many typos excuse one replaced word or changed number
_MIN_FILLED_WORDS = 2  # words that each text must have of its own to count as a completed form
_BRIEF = 2  # an insertion of at most this many words matters if it has a negation or a numeral

# Negations in common languages, with the t of don't. Like numbers, they cannot be added or dropped.
_NEGATIONS = """not no never non none nor without cannot t nicht kein keine nie ohne ne pas sans
    jamais nao nunca sin sem senza niet geen inte ikke ei nem nu degil yok tidak bukan jangan khong
    δεν μην не нет ни без нельзя لا ليس لم لن نه לא नहीं मत না
    不 没 沒 未 无 無 非 别 勿 禁 안 못 않"""
_NUMERALS = """two three four five six seven eight nine ten hundred thousand million billion
    一 二 三 四 五 六 七 八 九 十 百 千 万 萬 亿 億"""  # not "one", which is more often a pronoun
_NEGATION_HASHES = np.array(list(map(hash_of, _NEGATIONS.split())), np.uint64)
_NUMERAL_HASHES = np.array(list(map(hash_of, _NUMERALS.split())), np.uint64)

_FILTER_SHIFT = u64(52)  # the highest 12 bits of a hash rule out nearly every unlisted word
_MAY_BE_LISTED = np.zeros(1 << 12, bool)
_MAY_BE_LISTED[np.concatenate([_NEGATION_HASHES, _NUMERAL_HASHES]) >> _FILTER_SHIFT] = True

_NO_EDIT, _SUBSTITUTION, _OTHER_EDIT = range(3)
_NUMBER, _NUMERAL, _NEGATION = 1, 2, 4  # as bits


class Pair(NamedTuple):
    new: Words
    new_count: int
    old: Words
    old_count: int


@helper
def _size(words: Words, start: int, stop: int) -> float:
    """The number of words in start:stop, counting a character of an unspaced script as a third."""
    size = 0.0
    for at in range(start, stop):
        size += 1 / _UNSPACED_PER_WORD if words.kinds[u64(at)] == UNSPACED else 1.0
    return size


@helper
def is_short(pair: Pair) -> bool:
    new, old = _size(pair.new, i64(0), pair.new_count), _size(pair.old, i64(0), pair.old_count)
    return min(new, old) <= SHORT_WORDS


@kernel
def form_of(pair: Pair) -> tuple[int, int]:
    """The numbers of first and last words that both texts share as a long form, or (0, 0)."""
    most = min(pair.new_count, pair.old_count)
    new, old = pair.new.hashes[: pair.new_count], pair.old.hashes[: pair.old_count]
    head = tail = i64(0)
    while head < most and new[head] == old[head]:
        head += 1
    while head + tail < most and new[len(new) - 1 - tail] == old[len(old) - 1 - tail]:
        tail += 1
    size = _size(pair.new, i64(0), head) + _size(pair.new, len(new) - tail, len(new))
    is_form = size > SHORT_WORDS and most - head - tail >= _MIN_FILLED_WORDS
    return head * is_form, tail * is_form


@kernel
def _signs(words: Words, start: int, stop: int) -> int:
    """The flags _NUMBER, _NUMERAL and _NEGATION, for whichever occur among words start:stop."""
    found = 0
    for at in range(start, stop):
        found |= _NUMBER * (words.kinds[u64(at)] == NUMBER)
        if not _MAY_BE_LISTED[words.hashes[u64(at)] >> _FILTER_SHIFT]:
            continue
        for numeral in _NUMERAL_HASHES:
            found |= _NUMERAL * (words.hashes[u64(at)] == numeral)
        for negation in _NEGATION_HASHES:
            found |= _NEGATION * (words.hashes[u64(at)] == negation)
    return found


@kernel
def _in_step(pair: Pair, i: int, j: int) -> tuple[int, int]:
    """Advance past words from i (new) and j (old) for as long as they differ only in spacing."""
    new, old = pair.new, pair.old
    while i < pair.new_count and j < pair.old_count:
        if new.hashes[u64(i)] == old.hashes[u64(j)]:
            i, j = i + 1, j + 1
            continue
        next_i, next_j, a, b = i + 1, j + 1, i64(new.starts[u64(i)]), i64(old.starts[u64(j)])
        while True:
            if new.letters[u64(a)] != old.letters[u64(b)]:
                return i, j
            a, b = a + 1, b + 1
            new_ends, old_ends = a == new.starts[u64(next_i)], b == old.starts[u64(next_j)]
            if new_ends and old_ends:
                break
            if (new_ends and next_i == pair.new_count) or (old_ends and next_j == pair.old_count):
                return i, j
            splits_number = is_digit(new.letters[u64(a - 1)]) and is_digit(new.letters[u64(a)])
            if (new_ends or old_ends) and splits_number:
                return i, j
            next_i, next_j = next_i + new_ends, next_j + old_ends
        i, j = next_i, next_j
    return i, j


@helper
def _length(words: Words, start: int, stop: int) -> int:
    """The number of letters in words start:stop."""
    return i64(words.starts[u64(stop)] - words.starts[u64(start)])


@kernel
def _one_edit(pair: Pair, i: int, next_i: int, j: int, next_j: int) -> tuple[int, int]:
    """The single edit between two spans of words, or _NO_EDIT, and their common prefix's length."""
    a = pair.new.letters[pair.new.starts[i] : pair.new.starts[next_i]]
    b = pair.old.letters[pair.old.starts[j] : pair.old.starts[next_j]]
    shorter, longer = min(len(a), len(b)), max(len(a), len(b))
    head = tail = i64(0)
    while head < shorter and a[head] == b[head]:
        head += 1
    while tail < shorter - head and a[len(a) - 1 - tail] == b[len(b) - 1 - tail]:
        tail += 1
    if longer - head - tail == 1:
        return i64(_SUBSTITUTION if shorter == longer else _OTHER_EDIT), head
    are_two = shorter == longer == head + tail + 2
    is_swap = are_two and a[head] == b[head + 1] and a[head + 1] == b[head]
    return i64(_OTHER_EDIT if is_swap else _NO_EDIT), head


@kernel
def _is_misspelling(pair: Pair, counts: WordCounts, i: int, j: int) -> bool:
    """Whether two words differ by one typo. Another first or last letter makes another word,
    as with Zambia and Gambia, or sixty and sixth.
    """
    if pair.new.kinds[i] != LETTERS or pair.old.kinds[j] != LETTERS:
        return False
    length = max(_length(pair.new, i, i + 1), _length(pair.old, j, j + 1))
    edit, at = _one_edit(pair, i, i + 1, j, j + 1)
    if edit == _NO_EDIT or not _MIN_MISSPELT_LETTERS <= length <= _MAX_MISSPELT_LETTERS:
        return False
    if at == 0 or (edit == _SUBSTITUTION and at == length - 1):
        return False
    rarer = min(count_of(counts, pair.new.hashes[i]), count_of(counts, pair.old.hashes[j]))
    return rarer < _KNOWN_WORD


@kernel
def _is_shortened(pair: Pair, i: int, j: int) -> bool:
    """Whether one word is the other's initial, or is a prefix of it at the end of a cut text."""
    if i == pair.new_count or j == pair.old_count:
        return False
    own, other = _length(pair.new, i, i + 1), _length(pair.old, j, j + 1)
    is_last = i + 1 == pair.new_count if own < other else j + 1 == pair.old_count
    is_prefix = _one_edit(pair, i, i + 1, j, j + 1)[1] == min(own, other)
    are_letters = pair.new.kinds[i] == LETTERS and pair.old.kinds[j] == LETTERS
    return is_prefix and are_letters and (is_last or min(own, other) == 1)


@kernel
def _may_be_added(words: Words, start: int, stop: int, beside: int) -> bool:
    """False if the words extend an address, have a number or negation, or are written unspaced."""
    for at in range(start, stop):
        is_in_address = abs(at - beside) == 1 and words.kinds[at] == words.kinds[beside] == CODE
        if is_in_address or words.kinds[at] == UNSPACED:
            return False
    return not _signs(words, start, stop)


@kernel
def _judge_from(pair: Pair, counts: WordCounts, cells: int, first_i: int, first_j: int) -> int:
    """Judge short texts, which must agree from words `first_i` and `first_j` until one ends."""
    i, j = _in_step(pair, first_i, first_j)
    may_be_misspelt = _size(pair.new, first_i, pair.new_count) >= _MIN_MISSPELT_WORDS * cells
    fewest = _MIN_EXTENDED_WORDS * cells
    while i < pair.new_count and j < pair.old_count:
        is_cut = i + 1 == pair.new_count or j + 1 == pair.old_count
        is_cut &= _size(pair.new, first_i, i) >= fewest and _is_shortened(pair, i, j)
        if not (is_cut or (may_be_misspelt and _is_misspelling(pair, counts, i, j))):
            return DIFFERENT
        i, j = _in_step(pair, i + 1, j + 1)
    size = _size(pair.new, first_i, i)
    added, lacking = first_i + pair.new_count - i, first_j + pair.old_count - j
    if not (added or lacking):
        return SAME
    words, first, last, count = pair.new, first_i, i, pair.new_count
    if lacking:
        words, first, last, count = pair.old, first_j, j, pair.old_count
    extra = _size(words, i64(0), first) + _size(words, last, count)
    if (added and lacking) or size < max(fewest, extra):
        return DIFFERENT
    if not (
        _may_be_added(words, i64(0), first, first) and _may_be_added(words, last, count, last - 1)
    ):
        return DIFFERENT
    return EXTENDED if added > _FREELY_ADDED else SAME


@kernel
def judge_short(pair: Pair, counts: WordCounts, cells: int) -> int:
    """Judge short texts. The minimum word counts are multiplied by the row's number of `cells`."""
    if not (pair.new_count and pair.old_count):
        return DIFFERENT  # a text of only punctuation, such as a smiley, matches only exactly
    is_longer = pair.new_count > pair.old_count
    most = min(abs(pair.new_count - pair.old_count), _UNSPACED_PER_WORD * SHORT_WORDS)
    for skipped in range(most + 1):  # words at the start of the longer text
        verdict = _judge_from(pair, counts, cells, skipped * is_longer, skipped * (not is_longer))
        if verdict != DIFFERENT:
            return verdict
    return DIFFERENT


@helper
def _slot_of_run(pair: Pair, words: Words, start: int, runs: Array) -> int:
    """The slot of `runs` that holds the run of words at `start`, or a free slot if none does."""
    state = u64(0)
    for at in range(start, start + _FAR_MATCH):
        state = mix(state ^ words.hashes[u64(at)])
    slot = i64(state >> u64(32)) & len(runs) - 1
    while runs[slot]:
        differences = u64(0)
        for at in range(_FAR_MATCH):
            differences |= pair.old.hashes[i64(runs[slot]) - 1 + at] ^ words.hashes[start + at]
        if not differences:
            break
        slot = slot + 1 & len(runs) - 1
    return slot


@helper
def _match_at(pair: Pair, i: int, j: int, length: int) -> bool:
    """Whether the next `length` words are equal, or are equal until both texts end together."""
    for at in range(length):
        if i + at >= pair.new_count or j + at >= pair.old_count:
            return i + at == pair.new_count and j + at == pair.old_count
        if pair.new.hashes[u64(i + at)] != pair.old.hashes[u64(j + at)]:
            return False
    return True


@helper
def _list_runs(pair: Pair, runs: Array) -> None:
    """Fill the hash table `runs` with 1 + the first position of each run of the old words."""
    for slot in range(len(runs)):
        runs[slot] = 0
    for j in range(pair.old_count - _FAR_MATCH + 1):
        slot = _slot_of_run(pair, pair.old, j, runs)
        runs[slot] = runs[slot] or u64(j + 1)


@helper
def _far_match(pair: Pair, i: int, runs: Array) -> int:
    """Where the old text has the run that starts at word i of the new text, or -1."""
    if i + _FAR_MATCH > pair.new_count:
        return -1
    return i64(runs[_slot_of_run(pair, pair.new, i, runs)]) - 1


@kernel
def _next_match(pair: Pair, i: int, j: int, runs: Array) -> tuple[int, int]:
    """Where the texts realign: nearby, or else at a match in `runs`, or else at their ends."""
    for skipped in range(1, 2 * _NEAR + 1):
        for own in range(max(skipped - _NEAR, 0), min(skipped, _NEAR) + 1):
            if _match_at(pair, i + own, j + skipped - own, i64(_NEAR_MATCH)):
                return i + own, j + skipped - own
    for next_i in range(i, pair.new_count - _FAR_MATCH + 1):
        if _match_at(pair, next_i, j, i64(_FAR_MATCH)):
            return next_i, j
        next_j = _far_match(pair, next_i, runs)
        if next_j >= 0:
            back, most = 1, min(next_i - i, next_j)
            while back <= most and _match_at(pair, next_i - back, next_j - back, i64(1)):
                back += 1
            return next_i - back + 1, next_j - back + 1
    return pair.new_count, pair.old_count


@kernel
def _typo(pair: Pair, i: int, j: int) -> tuple[int, int, int]:
    """The single edit between the next word or two of each text, and the positions after them."""
    if _match_at(pair, i + 1, j, i64(_NEAR_MATCH)) or _match_at(pair, i, j + 1, i64(_NEAR_MATCH)):
        return i64(_NO_EDIT), i, j  # a word is missing, and the next only happens to be like it
    for own, other in ((1, 1), (1, 2), (2, 1)):
        if i + own <= pair.new_count and j + other <= pair.old_count:
            edit = _one_edit(pair, i, i + own, j, j + other)[0]
            length = max(_length(pair.new, i, i + own), _length(pair.old, j, j + other))
            if edit != _NO_EDIT and length > 1:
                return edit, i + own, j + other
    return i64(_NO_EDIT), i, j


@helper
def _words_in_common(pair: Pair, i: int, next_i: int, j: int, next_j: int) -> int:
    """How many leading words of the shorter span occur, in order, in the longer span."""
    common, is_new_shorter = 0, next_i - i < next_j - j
    while i < next_i and j < next_j:
        is_equal = pair.new.hashes[u64(i)] == pair.old.hashes[u64(j)]
        common += is_equal
        i, j = i + (is_equal or not is_new_shorter), j + (is_equal or is_new_shorter)
    return common


@kernel
def judge_long(pair: Pair, counts: WordCounts, runs: Array) -> int:
    """Judge long texts. runs: uint64 scratch, a power of two longer than the old text's words"""
    new, old = pair.new, pair.old
    _list_runs(pair, runs)
    typos = doubts = changes = omissions = negations = added = lacking = 0
    fills_blank = False
    i, j = _in_step(pair, i64(0), i64(0))
    while i < pair.new_count or j < pair.old_count:
        edit, next_i, next_j = _typo(pair, i, j)
        if edit != _NO_EDIT:
            are_letters = new.kinds[i] == LETTERS and old.kinds[j] == LETTERS
            if _signs(new, i, next_i) | _signs(old, j, next_j):
                changes += 1
            elif _is_misspelling(pair, counts, i, j) or (edit == _OTHER_EDIT and are_letters):
                typos += 1
            else:
                doubts += 1
        elif _is_shortened(pair, i, j):
            next_i, next_j = i + 1, j + 1
        else:
            next_i, next_j = _next_match(pair, i, j, runs)
            common = _words_in_common(pair, i, next_i, j, next_j)
            own, skipped = next_i - i - common, max(next_j - j, 0) - common
            signs = _signs(new, i, next_i) | _signs(old, j, next_j)
            if own and (skipped or next_j < j):
                changes += own
            elif own + skipped <= _BRIEF and signs & (_NEGATION | _NUMERAL):
                negations += 1
            else:
                omissions += 1
                added, lacking = added + own, lacking + skipped
                is_inside = i > 0 and next_i < pair.new_count
                fills_blank |= own > 0 and (is_inside or signs != 0)
        i, j = _in_step(pair, next_i, next_j)
    changes += min(added, lacking)  # added here and missing there: a tick in another box, say
    if doubts + _TYPOS_PER_CHANGE * changes > typos:
        return DIFFERENT
    if _TYPOS_PER_CHANGE * negations > typos + omissions:
        return DIFFERENT
    return EXTENDED if fills_blank or added > _FREELY_ADDED else SAME
