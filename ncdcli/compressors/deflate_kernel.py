"""The length of zlib's level 9 output, computed without writing it.

**The algorithm.** zlib parses its input into literals and matches. At each position it takes the
longest earlier match, the nearest of equals, and keeps it unless the next position has a longer
one ("lazy" matching). It then builds Huffman codes for the tokens, and writes the shortest of a
stored, a fixed-code and a dynamic-code block. The kernel does the same, but only counts tokens.

**The speed.** The input is always prefix + reference, for one prefix and many references.

- Each reference's matches within itself are found once, for every position. A match into the
  prefix lies further back, so it counts only when it is strictly longer.
- The prefix's hash chains are built once. For each pair, only the two positions whose three
  bytes straddle the joint are added.
- The prefix is parsed once, up to the last token that no reference can change.

**The limits.** The kernel declines a pair, leaving -1, wherever zlib could act otherwise: when
the window would slide, a chain limit could end a search, a second block would start, or a code
would exceed its length limit.
"""

import numpy as np

from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.jit import Array, helper, i64, kernel, load8, trailing_zeros, u64

BUCKETS = 1 << 15
CHAIN_LIMIT = 1024  # the fewest candidates that zlib examines at level 9
MAX_MATCH = 258
_TOO_FAR = 4096  # zlib drops a 3-byte match from further back
_BLOCK_TOKENS = 16_383

# Token counts lie in one array: literals, end of block, length codes, then distance codes.
END_OF_BLOCK, FIRST_DISTANCE, SYMBOLS = 256, 286, 316
_LENGTH_EXTRA = [0] * 8 + [bits for bits in range(1, 6) for _ in range(4)] + [0]
_DISTANCE_EXTRA = [0, 0] + [bits for bits in range(14) for _ in range(2)]
EXTRA_BITS = np.array([0] * 257 + _LENGTH_EXTRA + _DISTANCE_EXTRA, np.uint32)
_FIXED_BITS = np.repeat([8, 9, 7, 8, 5], [144, 112, 24, 6, 30]).astype(np.uint32)
LENGTH_SYMBOL = np.r_[[0] * 3, np.repeat(range(257, 286), 1 << EXTRA_BITS[257:286])[:255], 285]
LENGTH_SYMBOL = LENGTH_SYMBOL.astype(np.uint16)
DISTANCE_CODE = np.r_[0, np.repeat(range(30), 1 << EXTRA_BITS[286:])].astype(np.uint8)
_HEADER_ORDER = np.array([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15])

# Rows of the scratch array.
_SAVED, _COUNTS, _HEADER, _USED, _HEAP, _PARENT, _BITS = range(7)
WORK_ROWS, WORK_COLUMNS = 7, 640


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


@helper
def _sift(heap: Array, size: np.uint64, node: np.uint64, entry: np.uint32) -> None:
    """zlib's sift-down. An entry is weight << 16 | depth << 10 | node; the node breaks no tie."""
    child = node + node
    while child <= size:
        left, right = heap[child], heap[child + u64(1)]
        child += u64(right <= left | 1023)
        smaller = right if right <= left | 1023 else left
        if entry <= smaller | 1023:
            break
        heap[node] = smaller
        node, child = child, child + child
    heap[node] = entry


@helper
def _code_bits(counts: Array, limit: int, work: Array) -> tuple[int, int]:
    """Build zlib's Huffman code. Returns the bits of the coded symbols and how many are used.

    Row _USED lists those symbols, and row _BITS their code lengths. A code that would exceed
    `limit` bits gives a negative total.
    """
    used, heap, parent, bits = work[_USED], work[_HEAP], work[_PARENT], work[_BITS]
    leaves = u64(0)
    for symbol in range(len(counts)):
        used[leaves] = symbol
        leaves += u64(counts[u64(symbol)] != 0)
    if leaves < 2:  # zlib adds symbols until there are two, and each gets one bit
        only = i64(used[0]) if leaves else 0
        used[0], used[1] = (only, only + 1) if only < 2 else (0, only)
        bits[0] = bits[1] = 1
        return i64(counts[only]), 2
    for leaf in range(leaves):
        heap[leaf + u64(1)] = counts[used[leaf]] << 16 | leaf
    size = node = leaves
    heap[size + u64(1)] = 0xFFFFFFFF  # loses every comparison, so a lone left child needs no test
    for top in range(i64(leaves) // 2, 0, -1):
        _sift(heap, size, u64(top), heap[u64(top)])
    total = 0
    while size > 1:
        first, last = heap[1], heap[size]
        heap[size] = 0xFFFFFFFF
        size -= u64(1)
        _sift(heap, size, u64(1), last)
        second = heap[1]
        parent[first & u64(1023)] = parent[second & u64(1023)] = node
        weight = (first >> u64(16)) + (second >> u64(16))
        depth = max(first & u64(0xFC00), second & u64(0xFC00)) + u64(1024)
        _sift(heap, size, u64(1), np.uint32(weight << u64(16) | depth | node))
        total += i64(weight)
        node += u64(1)
    bits[node - u64(1)] = 0
    for child in range(i64(node) - 2, -1, -1):
        bits[u64(child)] = bits[parent[u64(child)]] + 1
    return total if heap[1] >> 10 & 63 <= limit else -(1 << 40), i64(leaves)


@helper
def _count_header(leaves: int, work: Array) -> None:
    """Count the symbols that describe the code just built, with zlib's run-length coding."""
    used, bits, header = work[_USED], work[_BITS], work[_HEADER]
    leaf = expected = 0
    while leaf < leaves:
        zeros = i64(used[u64(leaf)]) - expected
        if zeros >= 138:
            header[18] += zeros // 138
            zeros %= 138
        header[u64(0 if zeros < 3 else 17 if zeros < 11 else 18)] += zeros if zeros < 3 else 1
        length, expected, run = bits[u64(leaf)], i64(used[u64(leaf)]) + 1, 1
        leaf += 1
        while leaf < leaves and (used[u64(leaf)] == expected) & (bits[u64(leaf)] == length):
            leaf, expected, run = leaf + 1, expected + 1, run + 1
        if run > 3:  # the length itself, then repeats of 3 to 6
            header[16] += (run + 2) // 6
            run = 1 + ((run - 1) % 6 if (run - 1) % 6 < 3 else 0)
        header[length] += run


@helper
def _block_bytes(nbytes: int, work: Array) -> int:
    """The bytes of the one block that holds the tokens in row _COUNTS, or -1."""
    counts, header = work[_COUNTS], work[_HEADER]
    counts[END_OF_BLOCK] = 1
    tokens = extra = fixed = 0
    for symbol in range(SYMBOLS):
        tokens += counts[symbol] if symbol < FIRST_DISTANCE else 0
        extra += counts[symbol] * EXTRA_BITS[symbol]
        fixed += counts[symbol] * _FIXED_BITS[symbol]
    if tokens >= _BLOCK_TOKENS:
        return -1
    for symbol in range(19):
        header[symbol] = 0
    dynamic = 14
    for tree in range(3):  # literals and lengths, distances, then the code of those two codes
        start, stop = (FIRST_DISTANCE, SYMBOLS) if tree else (0, FIRST_DISTANCE)
        weights = header[:19] if tree == 2 else counts[start:stop]
        bits, leaves = _code_bits(weights, 7 if tree == 2 else 15, work)
        dynamic += bits
        if tree < 2:
            _count_header(leaves, work)
    if dynamic < 0:
        return -1
    sent = 19
    while sent > 4 and header[_HEADER_ORDER[sent - 1]] == 0:
        sent -= 1
    dynamic += 3 * sent + 2 * header[16] + 3 * header[17] + 7 * header[18]
    coded = (min(dynamic, fixed) + extra + 3 + 7) >> 3
    return nbytes + 5 if nbytes + 4 <= coded else coded


@kernel
def deflated_sizes(
    window: Array,
    joint: int,
    head: Array,
    links: Array,
    tally: Array,
    references: tuple[Array, Array, Array, Array],
    columns: Array,
    work: Array,
    sizes: Array,
) -> None:
    """Size the prefix in `window[:joint]`, at least 3 bytes, with each listed reference."""
    data, offsets, best, crowding = references
    room = CHAIN_LIMIT - 2 - _crowding(window, i64(0), joint, tally)
    if room <= 0:
        return
    for position in range(joint - 2):
        _link(window, position, head, links)
    links[joint - 2] = links[joint - 1] = 0
    saved, counts = work[_SAVED], work[_COUNTS]
    start = (i64(0), i64(0), i64(0))
    state = _parse(window, joint, joint, head, links, best, start, saved, joint > 0)
    for slot in range(len(columns)):
        item = columns[slot]
        first, last = offsets[item], offsets[item + 1]
        end = joint + last - first
        if end > DEFLATE_WINDOW or crowding[item] >= room:
            continue
        tail, reference = window[joint:end], data[first:last]
        for position in range(len(tail)):
            tail[u64(position)] = reference[u64(position)]
        for symbol in range(SYMBOLS):
            counts[symbol] = saved[symbol]
        _link(window, joint - 2, head, links)
        _link(window, joint - 1, head, links)
        _parse(window, joint, end, head, links, best[first:last], state, counts, joint < 0)
        head[_bucket(window, joint - 1)] = links[joint - 1]
        head[_bucket(window, joint - 2)] = links[joint - 2]
        sizes[slot] = _block_bytes(end, work)
