"""zlib's level 9 parse, as counts of tokens.

**The algorithm.** At each position zlib takes the longest earlier match, the nearest of equals,
and keeps it unless the next position has a longer one ("lazy" matching).

**The speed.** The input is always prefix + reference, for one prefix and many references.

- Each reference's matches within itself are found once, for every position. A match into the
  prefix lies further back, so it counts only when it is strictly longer.
- The prefix's hash chains are built once. For each pair, only the two positions whose three
  bytes straddle the joint are added.
- The prefix is parsed once, up to the last token that no reference can change.

**The limits.** A pair is declined wherever zlib could parse it otherwise: when the window would
slide, or a limit on the length of a hash chain could end a search.
"""

import numpy as np

from ncdcli.arrays import Array
from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.compressors.code_kernels import EXTRA_BITS, FIRST_DISTANCE, SYMBOLS
from ncdcli.jit import helper, i64, kernel, load8, trailing_zeros, u64

BUCKETS = 1 << 15
CHAIN_LIMIT = 1024  # the fewest candidates that zlib examines at level 9
MAX_MATCH = 258
_TOO_FAR = 4096  # zlib drops a 3-byte match from further back
LENGTH_SYMBOL = np.r_[[0] * 3, np.repeat(range(257, 286), 1 << EXTRA_BITS[257:286])[:255], 285]
LENGTH_SYMBOL = LENGTH_SYMBOL.astype(np.uint16)
DISTANCE_CODE = np.r_[0, np.repeat(range(30), 1 << EXTRA_BITS[286:])].astype(np.uint8)


@helper
def _bucket(window: Array, position: int) -> np.uint64:
    return (load8(window, position) << u64(40)) * u64(0x9E3779B97F4A7C15) >> u64(49)


@helper
def _link(window: Array, position: int, head: Array, links: Array) -> None:
    """Add a position to its chain. Position 0 ends a chain, so is never a source, as in zlib."""
    bucket = _bucket(window, position)
    links[u64(position)] = head[bucket]
    head[bucket] = position


@helper
def _longest(
    window: Array, position: int, end: int, source: int, links: Array, length: int, distance: int
) -> tuple[int, int]:
    """Improve on a match by walking a chain from `source`, nearest first."""
    most = min(end - position, MAX_MATCH)
    word = load8(window, position)
    while source:
        differ = word ^ load8(window, source)
        same = 0
        while differ == 0 and same < most:
            same += 8
            differ = load8(window, position + same) ^ load8(window, source + same)
        same = min(same + i64(trailing_zeros(differ) >> u64(3)), most)
        distance = position - source if same > length else distance
        length = max(length, same)
        if length == most:
            break
        source = i64(links[u64(source)])
    return length, distance


@helper
def _crowding(window: Array, start: int, end: int, tally: Array) -> int:
    """The length of zlib's own longest hash chain over these bytes. Leaves `tally` zero."""
    most = 0
    for step in (1, -1):
        for i in range(start, end - 2):
            bucket = u64((window[i] << 10 ^ window[i + 1] << 5 ^ window[i + 2]) & 0x7FFF)
            tally[bucket] += step
            most = max(most, i64(tally[bucket]))
    return most


@kernel
def match_within(
    data: Array,
    offsets: Array,
    window: Array,
    head: Array,
    links: Array,
    tally: Array,
    best: Array,
    crowding: Array,
) -> None:
    """Fill `best` and `crowding` for references that are each shorter than the window."""
    for item in range(len(crowding)):
        shift, end = offsets[item] - 1, offsets[item + 1] - offsets[item] + 1
        for position in range(1, end):
            window[position] = data[shift + position]
        crowding[item] = _crowding(window, i64(1), end, tally)
        if crowding[item] >= CHAIN_LIMIT:
            continue
        for position in range(1, end - 2):
            _link(window, position, head, links)
            source, none = i64(links[position]), i64(2)
            length, distance = _longest(window, position, end, source, links, none, none)
            best[shift + position] = length << 16 | distance if length > 2 else 0
        for position in range(1, end - 2):
            head[_bucket(window, position)] = 0


@helper
def _parse(
    window: Array,
    joint: int,
    end: int,
    head: Array,
    links: Array,
    best: Array,
    state: tuple[int, int, int],
    counts: Array,
    partial: bool,
) -> tuple[int, int, int]:
    """Count tokens from `state` on: a position, and the match held from the position before.

    A held length of 2 is a literal, and 0 is nothing. `best` covers the bytes from `joint` on. A
    partial parse stops before the first search that reaches `end`, and returns its state.
    """
    position, held, held_distance = state
    while position < end:
        if position >= joint:
            own = i64(best[u64(position - joint)])
            length, distance = max(own >> 16, 2), own & 0xFFFF
            source = i64(head[_bucket(window, position)])
        else:
            length, distance = 2, 0
            source = i64(links[u64(position)])
        if source:
            length, distance = _longest(window, position, end, source, links, length, distance)
        if partial and position + length >= end:
            break
        if length == 3 and distance > _TOO_FAR:
            length = 2
        if held > 2 and length <= held:
            counts[LENGTH_SYMBOL[u64(held)]] += 1
            counts[u64(FIRST_DISTANCE) + DISTANCE_CODE[u64(held_distance)]] += 1
            position += held - 1
            held = 0
        else:
            counts[window[u64(position - 1 if held else 0)]] += held != 0
            held, held_distance = length, distance
            position += 1
    if held and not partial:
        counts[window[u64(end - 1)]] += 1
    return position, held, held_distance


@kernel
def count_alone(
    window: Array, end: int, head: Array, links: Array, best: Array, counts: Array
) -> None:
    """Count the tokens of `window[:end]`, with no limit on chains. `links` starts as zeros."""
    for position in range(end - 2):
        _link(window, position, head, links)
    _parse(window, end, end, head, links, best, (i64(0), i64(0), i64(0)), counts, end < 0)


@kernel
def count_pairs(
    window: Array,
    joint: int,
    head: Array,
    links: Array,
    tally: Array,
    references: tuple[Array, Array, Array, Array],
    columns: Array,
    tokens: Array,
    lengths: Array,
) -> None:
    """Count the tokens of the prefix in `window[:joint]`, at least 3 bytes, with each reference.

    Fills a row of `tokens` and the length of each pair that is not declined. The last row, which
    is one too many and starts as zeros, is scratch space.
    """
    data, offsets, best, crowding = references
    room = CHAIN_LIMIT - 2 - _crowding(window, i64(0), joint, tally)
    if room <= 0:
        return
    for position in range(joint - 2):
        _link(window, position, head, links)
    links[joint - 2] = links[joint - 1] = 0
    saved = tokens[-1]
    start = (i64(0), i64(0), i64(0))
    state = _parse(window, joint, joint, head, links, best, start, saved, joint > 0)
    for slot in range(len(columns)):
        item = columns[slot]
        first, last = offsets[item], offsets[item + 1]
        end = joint + last - first
        if end > DEFLATE_WINDOW or crowding[item] >= room:
            continue
        tail, reference, counts = window[joint:end], data[first:last], tokens[slot]
        for position in range(len(tail)):
            tail[u64(position)] = reference[u64(position)]
        for symbol in range(SYMBOLS):
            counts[symbol] = saved[symbol]
        _link(window, joint - 2, head, links)
        _link(window, joint - 1, head, links)
        _parse(window, joint, end, head, links, best[first:last], state, counts, joint < 0)
        head[_bucket(window, joint - 1)] = links[joint - 1]
        head[_bucket(window, joint - 2)] = links[joint - 2]
        lengths[slot] = end
