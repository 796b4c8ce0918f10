"""zlib's level 9 parse, as counts of tokens.

**The algorithm.** At each position zlib takes the longest earlier match, the nearest of equals,
and keeps it unless the next position has a longer one ("lazy" matching).

**The speed.** The input is always prefix + reference, for one prefix and many references.

- Each reference's matches within itself are found once, for every position. A match into the
  prefix lies further back, so it counts only when it is strictly longer.
- The prefix's hash chains are built once. For each pair, only the two positions whose three
  bytes straddle the joint are added.
- The prefix is parsed once, up to the last token that no reference can change.

**The limits.** A pair is *declined*, and left to zlib, wherever zlib could parse it differently:
when the window would slide, or a limit on the length of a hash chain could end a search.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.compressors.deflate.huffman_kernels import (
    EXTRA_BITS,
    FIRST_DISTANCE,
    FIRST_LENGTH,
    SYMBOLS,
)
from ncdcli.core.arrays import GOLDEN, Array, Ragged
from ncdcli.core.jit import boolean, helper, i64, kernel, load8, trailing_zeros, u64

# zlib's own constants.
MIN_MATCH, MAX_MATCH = 3, 258
CHAIN_LIMIT = 1024  # the fewest candidates that it examines at level 9
_TOO_FAR = 4096  # it drops a match of MIN_MATCH bytes from further back
_HASH_BITS = 15
BUCKETS = 1 << _HASH_BITS

_NO_MATCH = MIN_MATCH - 1  # as a length: the byte is a literal


def _symbols_by_value(first: int, stop: int, least_value: int) -> Array:
    """A table from length or distance to symbol. A symbol covers 2**(its extra bits) values."""
    symbols = np.repeat(range(first, stop), 1 << EXTRA_BITS[first:stop])
    return np.concatenate([np.zeros(least_value), symbols]).astype(np.uint16)


_LENGTH_SYMBOL = _symbols_by_value(FIRST_LENGTH, FIRST_DISTANCE, MIN_MATCH)[: MAX_MATCH + 1]
_LENGTH_SYMBOL[MAX_MATCH] = FIRST_DISTANCE - 1  # the longest match has a symbol of its own
_DISTANCE_CODE = (_symbols_by_value(FIRST_DISTANCE, SYMBOLS, 1) - FIRST_DISTANCE).astype(np.uint8)


class Window(NamedTuple):
    """The bytes being parsed, with a chain of the earlier positions that begin alike.

    Position 0 ends a chain, so it is never the source of a match, as in zlib.
    """

    data: Array  # uint8 (DEFLATE_WINDOW + 2 * PADDING)
    heads: Array  # uint16 (BUCKETS): the latest position in each chain
    links: Array  # uint16, as long as `data`: the position before each in its chain
    chain_lengths: Array  # uint16 (BUCKETS): scratch, and zeros between uses


class Matched(NamedTuple):
    """References that each fit a window, with their best matches within themselves."""

    offsets: Array  # int64 (references + 1)
    data: Array  # uint8: end to end
    best: Array  # uint32 for each byte: length << 16 | distance of its match in its own reference
    longest_chains: Array  # int64 (references): under zlib's own hash


class _State(NamedTuple):
    """The position of a parse, and the match that lazy matching holds from the position before."""

    position: int
    held_length: int  # _NO_MATCH for a literal, or 0 if nothing is held
    held_distance: int


@helper
def _bucket(data: Array, position: int) -> np.uint64:
    """A hash of MIN_MATCH bytes. It collides less than zlib's, and finds the same matches."""
    first_bytes = load8(data, position) << u64(64 - 8 * MIN_MATCH)
    return (first_bytes * GOLDEN) >> u64(64 - _HASH_BITS)


@helper
def _link(window: Window, position: int) -> None:
    bucket = _bucket(window.data, position)
    window.links[u64(position)] = window.heads[bucket]
    window.heads[bucket] = position


@helper
def _longest_match(
    window: Window, position: int, end: int, source: int, length: int, distance: int
) -> tuple[int, int]:
    """Improve on a match by walking a chain from `source`, nearest first, 8 bytes at a time."""
    data = window.data
    most = min(end - position, MAX_MATCH)
    word = load8(data, position)
    while source:
        differing = word ^ load8(data, source)
        same = 0
        while differing == 0 and same < most:
            same += 8
            differing = load8(data, position + same) ^ load8(data, source + same)
        same = min(same + i64(trailing_zeros(differing) >> u64(3)), most)
        distance = position - source if same > length else distance
        length = max(length, same)
        if length == most:
            break
        source = i64(window.links[u64(source)])
    return length, distance


@helper
def _longest_chain(window: Window, start: int, end: int) -> int:
    """The length of zlib's own longest hash chain over these bytes."""
    data = window.data
    longest = 0
    for step in (1, -1):  # the second pass restores the zeros
        for at in range(start, end - 2):
            bucket = u64(((data[at] << 10) ^ (data[at + 1] << 5) ^ data[at + 2]) & (BUCKETS - 1))
            window.chain_lengths[bucket] += step
            longest = max(longest, i64(window.chain_lengths[bucket]))
    return longest


@kernel
def match_within(references: Matched, window: Window) -> None:
    """Fill `references.best`, which starts as zeros, and `references.longest_chains`.

    `window` starts empty. Each reference is put at position 1, so that all of it can be a source.
    """
    offsets = references.offsets
    for item in range(len(offsets) - 1):
        shift = offsets[item] - 1
        end = offsets[item + 1] - shift
        for position in range(1, end):
            window.data[position] = references.data[shift + position]
        references.longest_chains[item] = _longest_chain(window, i64(1), end)
        if references.longest_chains[item] >= CHAIN_LIMIT:
            continue
        for position in range(1, end - 2):
            _link(window, position)
            source = i64(window.links[position])
            length, distance = _longest_match(window, position, end, source, i64(_NO_MATCH), i64(0))
            references.best[shift + position] = (
                (length << 16) | distance if length > _NO_MATCH else 0
            )
        for position in range(1, end - 2):
            window.heads[_bucket(window.data, position)] = 0


@helper
def _parse(
    window: Window, joint: int, end: int, best: Array, state: _State, counts: Array, partial: bool
) -> _State:
    """Add the tokens from `state` to `end` into `counts`.

    Positions before `joint` are in the window's chains. `best` covers those from `joint` on. A
    `partial` parse stops before the first search that reaches `end`.
    """
    data = window.data
    position, held_length, held_distance = state
    while position < end:
        if position >= joint:
            own = i64(best[u64(position - joint)])
            length, distance = max(own >> 16, _NO_MATCH), own & 0xFFFF
            source = i64(window.heads[_bucket(data, position)])
        else:
            length, distance = _NO_MATCH, 0
            source = i64(window.links[u64(position)])
        if source:
            length, distance = _longest_match(window, position, end, source, length, distance)
        if partial and position + length >= end:
            break
        if length == MIN_MATCH and distance > _TOO_FAR:
            length = _NO_MATCH
        if held_length > _NO_MATCH and length <= held_length:
            counts[_LENGTH_SYMBOL[u64(held_length)]] += 1
            counts[u64(FIRST_DISTANCE) + _DISTANCE_CODE[u64(held_distance)]] += 1
            position += held_length - 1
            held_length = 0
        else:
            # Whatever was held becomes a literal. This has no branch, as none could be predicted.
            counts[data[u64(position - 1 if held_length else 0)]] += held_length != 0
            held_length, held_distance = length, distance
            position += 1
    if held_length and not partial:
        counts[data[u64(end - 1)]] += 1
    return _State(position, held_length, held_distance)


@helper
def _count_alone(window: Window, end: int, counts: Array) -> None:
    """Add the tokens of `window.data[:end]` into `counts`, uint32 (SYMBOLS).

    The window's chains start empty, and are followed however long they grow.
    """
    for position in range(end - 2):
        _link(window, position)
    start = _State(i64(0), i64(0), i64(0))
    _parse(window, end, end, counts[:0], start, counts, boolean(False))


count_alone = kernel(_count_alone)


@kernel
def count_each(window: Window, texts: Ragged, tokens: Array, lengths: Array) -> None:
    """Count the tokens of each text by itself, unless it is declined.

    window: has empty chains
    tokens: uint32 (texts, SYMBOLS), which starts as zeros
    lengths: int64 (texts), filled for each that is not declined
    """
    for item in range(len(lengths)):
        text = texts.values[texts.offsets[item] : texts.offsets[item + 1]]
        end = len(text)
        if end > DEFLATE_WINDOW:
            continue
        for position in range(end):
            window.data[u64(position)] = text[u64(position)]
        if end < CHAIN_LIMIT or _longest_chain(window, i64(0), end) < CHAIN_LIMIT:
            _count_alone(window, end, tokens[item])
            lengths[item] = end
            for position in range(end - 2):
                window.heads[_bucket(window.data, position)] = 0


@kernel
def count_pairs(
    window: Window,
    joint: int,
    references: Matched,
    columns: Array,
    prefix_tokens: Array,
    tokens: Array,
    lengths: Array,
) -> None:
    """Count the tokens of a prefix with each of the references that `columns` lists.

    window: holds the prefix, of `joint` bytes and at least MIN_MATCH, and has empty chains
    prefix_tokens: uint32 (SYMBOLS), scratch that starts as zeros
    tokens: uint32 (columns, SYMBOLS), filled for each pair that is not declined
    lengths: int64 (columns), likewise, with the pair's length in bytes
    """
    # Two positions straddle the joint, and may lengthen any chain.
    chain_room = CHAIN_LIMIT - 2 - _longest_chain(window, i64(0), joint)
    if chain_room <= 0:
        return
    for position in range(joint - 2):
        _link(window, position)
    start = _State(i64(0), i64(0), i64(0))
    state = _parse(window, joint, joint, references.best, start, prefix_tokens, boolean(True))
    for pair in range(len(columns)):
        item = columns[pair]
        first, last = references.offsets[item], references.offsets[item + 1]
        end = joint + last - first
        if end > DEFLATE_WINDOW or references.longest_chains[item] >= chain_room:
            continue
        tail, reference = window.data[joint:end], references.data[first:last]
        for position in range(len(tail)):
            tail[u64(position)] = reference[u64(position)]
        counts = tokens[pair]
        for symbol in range(SYMBOLS):
            counts[symbol] = prefix_tokens[symbol]
        _link(window, joint - 2)
        _link(window, joint - 1)
        _parse(window, joint, end, references.best[first:last], state, counts, boolean(False))
        window.heads[_bucket(window.data, joint - 1)] = window.links[joint - 1]
        window.heads[_bucket(window.data, joint - 2)] = window.links[joint - 2]
        lengths[pair] = end
