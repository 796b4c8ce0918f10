"""Kernels of the `phrase` compressor: cut items into phrases, index them, and price them.

A phrase is a span of an item's bytes, known by a 64-bit hash. An item is the set of its distinct
phrases. An item with more than `cap` of them keeps those whose hash begins with `level` zero bits,
for the least level that fits. Two items are then compared at the higher of their levels, which
estimates the same distance from a uniform sample of both.
"""

import math

import numpy as np

from ncdcli.arrays import Array, Ragged
from ncdcli.jit import helper, i64, kernel, load8, u64

Rules = tuple[Array, int, int]  # lengths cut at every position, stem length, words in a row

CHUNK = 2048  # positions cut between two checks of the cap
LONG_WORD = 24  # bytes; a longer run of letters (a URL, Thai, DNA) is cut at every position
_LONG_WORD_PHRASE = 12
COST_UNIT = 256  # costs are whole 256ths of a bit, so that sums do not depend on their order

_ALL = u64(2**64 - 1)
_GOLDEN = u64(0x9E3779B97F4A7C15)

# Each byte is a space, part of a word, or the start of a token of its own: punctuation, and the
# characters from U+2000 on, which include symbols and the scripts of East Asia.
_SPACE, _LETTER, _MARK, _WIDE, _TAIL = range(5)
_KIND = np.full(256, _MARK, np.uint8)
_KIND[list(b" \t\n\r\v\f")] = _SPACE
_KIND[[byte for byte in range(128) if chr(byte).isalnum()]] = _LETTER
_KIND[0x80:0xC0], _KIND[0xC0:0xE2], _KIND[0xE2:] = _TAIL, _LETTER, _WIDE
_FOLDED = np.where(_KIND == _SPACE, 32, list(bytes(range(256)).lower())).astype(np.uint8)


@helper
def _mix(value: np.uint64) -> np.uint64:
    value *= _GOLDEN
    return (value ^ value >> u64(32)) * _GOLDEN


@helper
def _digest(text: Array, start: int, length: int, salt: int) -> np.uint64:
    state = u64(length * 8 + salt) * _GOLDEN
    while length > 8:
        state = _mix(state ^ load8(text, start))
        start, length = start + 8, length - 8
    return _mix(state ^ load8(text, start) << u64(64 - 8 * length))


@helper
def _token_end(text: Array, start: int, size: int) -> int:
    kind = _KIND[text[u64(start)]]
    end = start + 1
    while end < size:
        following = _KIND[text[u64(end)]]
        if following != _TAIL and not (following == _LETTER and kind == _LETTER):
            break
        end += 1
    return end


@kernel
def fold(raw: Array, text: Array) -> int:
    """Copy in lower case, with one space for each run of white space and at each end."""
    text[0] = previous = np.uint8(32)
    size = 1
    for position in range(len(raw)):
        text[u64(size)] = byte = _FOLDED[raw[u64(position)]]
        size += (byte != 32) | (previous != 32)
        previous = byte
    text[size] = 32
    return size + (previous != 32)


@kernel
def fold_each(items: Ragged, out: Ragged) -> None:
    (offsets, raw), (ends, text) = items, out
    for item in range(len(offsets) - 1):
        size = fold(raw[offsets[item] : offsets[item + 1]], text[ends[item] :])
        ends[item + 1] = ends[item] + size


@kernel
def cut(
    text: Array,
    size: int,
    start: int,
    stop: int,
    rules: Rules,
    limit: np.uint64,
    found: Array,
    spans: Array,
) -> tuple[int, int]:
    """Hash the phrases that begin in text[start:stop] and keep those up to `limit`.

    Fills `found`, and `spans` with start << 16 | length. Returns how many there are, and where
    to go on: a little past `stop`, so that no word is split.
    """
    lengths, stem, words = rules
    count, position = 0, start if words else stop
    while position < stop:
        if text[u64(position)] == 32:
            position += 1
            continue
        end = following = _token_end(text, position, min(size, position + CHUNK))
        if end - position > LONG_WORD:
            for inner in range(position, end - _LONG_WORD_PHRASE + 1):
                found[u64(count)] = code = _digest(text, inner, _LONG_WORD_PHRASE, 3)
                spans[u64(count)] = inner << 16 | _LONG_WORD_PHRASE
                count += i64(code <= limit)
        if stem and position + stem <= size:
            found[u64(count)] = code = _digest(text, position, stem, 1)
            spans[u64(count)] = position << 16 | stem
            count += i64(code <= limit)
        for word in range(words):
            if word:
                end += end < size and text[u64(end)] == 32
                if end >= size:
                    break
                end = _token_end(text, end, min(size, end + CHUNK))
            found[u64(count)] = code = _digest(text, position, end - position, 2)
            spans[u64(count)] = position << 16 | end - position
            count += i64(code <= limit)
        position = following
    for length in lengths:
        for inner in range(start, min(position, size - length + 1)):
            code = _digest(text, inner, length, 0)
            if code <= limit and not (words and _KIND[text[u64(inner)]] == _TAIL):
                found[u64(count)] = code
                spans[u64(count)] = inner << 16 | length
                count += 1
    return count, position


@helper
def _is_new(seen: Array, mask: np.uint64, code: np.uint64) -> bool:
    slot = code >> u64(8) & mask
    while seen[slot] != 0 and seen[slot] != code:
        slot = slot + u64(1) & mask
    new = seen[slot] == 0
    seen[slot] = code
    return new


@kernel
def sketch(
    items: Ragged,
    folded: bool,
    rules: Rules,
    cap: int,
    scratch: tuple[Array, Array, Array, Array],
    out: Ragged,
    levels: Array,
) -> None:
    """Each item's distinct phrases, and its level.

    The last phrase of an item stands for the whole of it, so that no item is empty and only
    equal items are at distance 0.
    """
    (offsets, raw), (ends, hashes), (buffer, found, spans, seen) = items, out, scratch
    for item in range(len(levels)):
        text = raw[offsets[item] :]
        size = offsets[item + 1] - offsets[item]
        if folded:
            text, size = buffer, fold(raw[offsets[item] : offsets[item + 1]], buffer)
        slots = 64
        while slots < min(4 * size * (len(rules[0]) + 1), len(seen)):
            slots *= 2
        for slot in range(slots):
            seen[slot] = 0
        first = used = ends[item]
        position, level, mask = i64(0), 0, u64(slots - 1)
        while position < size:
            limit, stop = _ALL >> u64(level), min(position + CHUNK, size)
            count, position = cut(text, size, position, stop, rules, limit, found, spans)
            for code in found[:count]:
                hashes[u64(used)] = code
                used += _is_new(seen, mask, code)
            while used - first > cap:
                level += 1
                for slot in range(slots):
                    seen[slot] = 0
                before, used = used, first
                for code in hashes[first:before]:
                    hashes[u64(used)] = code
                    used += code <= _ALL >> u64(level) and _is_new(seen, mask, code)
        hashes[used] = _digest(text, 0, size, 4) if size else u64(1)
        ends[item + 1], levels[item] = used + 1, level


@kernel
def identify(table: Array, hashes: Array, known: int, keys: Array, ids: Array) -> int:
    """Look phrases up, giving -1 for an unknown one, or add it if `keys` has room.

    A slot of `table` is a 32-bit check << 32 | id + 1. `keys` holds the hash of each id, to
    grow the table from. Returns the new number of ids.
    """
    mask = u64(len(table) - 1)
    for position in range(len(hashes)):
        code = _mix(hashes[position])
        slot, check = code >> u64(32) & mask, code << u64(32)
        while table[slot] != 0 and (table[slot] ^ check) >> u64(32) != 0:
            slot = slot + u64(1) & mask
        if table[slot] == 0 and known < len(keys):
            keys[known] = hashes[position]
            known += 1
            table[slot] = check | u64(known)
        ids[position] = i64(table[slot] & u64(0xFFFFFFFF)) - 1
    return known


@kernel
def invert(rows: Ragged, postings: Ragged) -> None:
    """List, for each phrase, the rows that hold it. The postings' ends start as zeros."""
    (row_ends, ids), (ends, holders) = rows, postings
    for phrase in ids:
        ends[u64(phrase)] += 1
    for phrase in range(1, len(ends)):
        ends[phrase] += ends[phrase - 1]
    for row in range(len(row_ends) - 2, -1, -1):
        for phrase in ids[row_ends[row] : row_ends[row + 1]]:
            ends[u64(phrase)] -= 1
            holders[u64(ends[u64(phrase)])] = row


@kernel
def tally(postings: Ragged, labels: Array, counts: Array, out: Ragged, rows: Array) -> None:
    """For each phrase, its labels and how many rows of each hold it. Label -1 is left out."""
    (ends, holders), (out_ends, classes) = postings, out
    used = 0
    for phrase in range(len(ends) - 1):
        first = used
        for row in holders[ends[phrase] : ends[phrase + 1]]:
            label = labels[u64(row)]
            if label >= 0:
                if counts[u64(label)] == 0:
                    classes[u64(used)] = label
                    used += 1
                counts[u64(label)] += 1
        for entry in range(first, used):
            rows[u64(entry)] = counts[u64(classes[u64(entry)])]
            counts[u64(classes[u64(entry)])] = 0
        out_ends[phrase + 1] = used


@kernel
def price(
    tallies: Ragged,
    rows: Array,
    total: int,
    priors: Array,
    smoothing: Array,
    scarcity: float,
    out: tuple[Array, Array, Array],
) -> None:
    """Each phrase's cost and rarity, and the bits that it saves under each of its labels.

    A phrase's *information* is the mean, over its rows, of log2(P(label | phrase) / P(label)),
    with the row itself left out of the count and three pseudo-counts towards the prior. Its cost
    is (information + 0.02) sqrt(rarity) + scarcity rarity^2.
    """
    (ends, classes), (costs, rarities, savings) = tallies, out
    single = math.log2(1 + total)
    for phrase in range(len(ends) - 1):
        first, last = ends[phrase], ends[phrase + 1]
        holders = 0
        for entry in range(first, last):
            holders += rows[u64(entry)]
        information, rarity = 0.0, single
        if holders > 1:
            rarity = math.log2(1 + total / holders)
            for entry in range(first, last):
                count, prior = rows[u64(entry)], priors[u64(classes[u64(entry)])]
                information += count * math.log2((count - 1 + 3 * prior) / (holders + 2) / prior)
            information = max(information / holders, 0.0)
        root = math.sqrt(rarity)
        for entry in range(first, last):
            pseudo = smoothing[u64(classes[u64(entry)])]
            savings[u64(entry)] = root * math.log(np.float32(1 + rows[u64(entry)] / pseudo))
        # A common phrase that says little would cost most of the search's time, so it is free.
        idle = holders > 100 and information + 0.02 < holders / total
        cost = (information + 0.02) * root + scarcity * rarity**2
        costs[phrase] = 0 if idle else round(COST_UNIT * cost)
        rarities[phrase] = rarity if holders else -rarity


@kernel
def total_costs(rows: Ragged, costs: Array, totals: Array) -> None:
    """The cost of each row. Id -1, an unknown phrase, reads the last cost."""
    ends, ids = rows
    for row in range(len(totals)):
        total = 0
        for phrase in ids[ends[row] : ends[row + 1]]:
            total += costs[phrase]
        totals[row] = total


@kernel
def accumulate(rows: Ragged, costs: Array, postings: Ragged, shared: Array) -> None:
    """Add each query phrase's cost to every reference that holds it. `shared` starts as zeros."""
    (row_ends, ids), (ends, holders) = rows, postings
    for row in range(len(shared)):
        sums = shared[row]
        for phrase in ids[row_ends[row] : row_ends[row + 1]]:
            cost = costs[phrase]
            if phrase >= 0 and cost:
                for entry in range(u64(ends[phrase]), u64(ends[phrase + 1])):
                    sums[u64(holders[entry])] += cost
