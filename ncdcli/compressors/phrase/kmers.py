"""The phrases of DNA and proteins: every run of k known letters, or *k-mer*.

**The algorithm.** A first pass turns letters into codes. It drops layout, such as line ends, and
gives one code for "unknown" to N, to an ambiguity code, and to the header of each FASTA record. A
second pass rolls each k-mer in a few bits a letter. For DNA it also rolls the reverse complement
and takes the lesser, so that the strand does not matter. Sampling is by hash, as for any phrase.

It also records how much of an item is *known*: first the share of its k-mers that have no unknown
letter, and then, for each stretch of it, the share that no run of unknown letters touches.

For a genome it lists every occurrence of a sampled k-mer, with the letters on each side of it on
its lesser strand: its *flanks*. See `genomes.py` and `flanks.py`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import (
    ALL_HASHES,
    add_to_set,
    hash_of_span,
)
from ncdcli.core.arrays import GOLDEN, PADDING, Array, Ragged, pack
from ncdcli.core.items import Item, Residues, content
from ncdcli.core.jit import boolean, helper, i64, kernel, load8, u64

STRETCHES = 32  # each item is divided into this many, to record where its runs of N lie
FLANK = 32  # letters, which fill a word
NO_FLANK = u64(0x6A09E667F3BCC908)  # arbitrary letters, so that no real flank is close to them

_UNKNOWN, _LAYOUT, _NEW_RECORD, _COMMENT = range(32, 36)
_SPARE_ROOM = 0.9  # a sample is planned to fill this share of its cap; chance adds under 2%
_MIN_STRETCH = 64  # k-mers; a short item has fewer stretches, since each costs k letters more
_BLOCK = 4096  # k-mers that are rolled at a time
_NEWLINE = ord("\n")
_SALT = u64(0x5851F42D4C957F2D)  # so that a run of A does not hash to 0
_LOW_BITS = u64(0x0101010101010101)  # of each byte
# A product with one of these has the low bits of eight bytes in its top byte, in order or reversed.
_GATHER, _GATHER_REVERSED = u64(0x0102040810204080), u64(0x8040201008040201)


class Alphabet(NamedTuple):
    codes: Array  # uint8 (256)
    bits: int  # of a letter
    has_strands: bool  # if so, the complement of code c is 3 - c

    @classmethod
    def of(cls, letters: Sequence[bytes], has_strands: bool) -> "Alphabet":
        codes = np.full(256, _UNKNOWN, np.uint8)
        codes[list(b"-. \t\r\n0123456789")] = _LAYOUT
        codes[list(b">;")] = _NEW_RECORD, _COMMENT
        for code, spellings in enumerate(letters):
            codes[list(spellings + spellings.lower())] = code
        return cls(codes, (len(letters) - 1).bit_length(), has_strands)

    @property
    def longest(self) -> int:
        """The greatest k for which a k-mer fits in a 64-bit word."""
        return 62 // self.bits

    def chance(self, sample: bytes) -> float:
        """The probability that two letters drawn from the sample are the same, at most 0.5."""
        codes = self.codes[np.frombuffer(sample, np.uint8)]
        counts = np.bincount(codes[codes < _UNKNOWN], minlength=1 << self.bits) + 1
        return min(round(float(((counts / counts.sum()) ** 2).sum()), 3), 0.5)


ALPHABETS = {
    "DNA": Alphabet.of(b"A C G TU".split(), has_strands=True),
    "protein": Alphabet.of(b"A C D E F G H I K L M N P Q R S T V W Y".split(), has_strands=False),
}


class _Out(NamedTuple):
    hashes: (
        Ragged  # uint64; each item has room for its cap, or twice that with repeats, and one more
    )
    flanks: Array  # uint64 (hashes, 2), or no rows without flanks
    known: Array  # float32 (items, 1 + STRETCHES)


class KmerRules(NamedTuple):
    alphabet: Alphabet
    k: int
    flank: int = 0  # letters to read on each side: none, or from 8 to FLANK
    keeps_repeats: bool = False  # which flanks need


class _Scratch(NamedTuple):
    codes: Array  # uint8, longer than any item by PADDING
    seen: Array  # uint64: a hash set, of a power of two that is over three times any cap
    hits: Array  # uint64 (_BLOCK): the hashes of a block that are in the sample,
    ends: Array  # int64 (_BLOCK): and where each ends, negated if it is of the reverse strand


@helper
def _encode(text: Array, table: Array, codes: Array) -> int:
    """Fill `codes` from the text, dropping layout and headers. Returns the number of codes."""
    count = at = 0
    while at < len(text):
        while at + 8 <= len(text):  # eight letters at a time, until one of them is layout
            any_code = 0
            for step in range(8):
                codes[u64(count + step)] = code = table[text[u64(at + step)]]
                any_code |= code
            if any_code >= _UNKNOWN:
                break
            at, count = at + 8, count + 8
        if at == len(text):
            break
        code = table[text[u64(at)]]
        at += 1
        if code < _LAYOUT:
            codes[u64(count)] = code
            count += 1
        elif code > _LAYOUT:
            while at < len(text) and text[u64(at)] != _NEWLINE:
                at += 1
            codes[u64(count)] = _UNKNOWN
            count += code == _NEW_RECORD and count > 0
    return count


@helper
def _roll(
    rules: KmerRules, scratch: _Scratch, start: int, stop: int, limit: np.uint64
) -> tuple[int, int, int]:
    """Hash the k-mers ending in start:stop. Counts those sampled, known, and lost to runs of N."""
    k, codes = rules.k, scratch.codes
    bits = u64(rules.alphabet.bits)
    top = bits * u64(k - 1)
    whole = (u64(1) << bits * u64(k)) - u64(1)
    unstranded = u64(0) if rules.alphabet.has_strands else ALL_HASHES
    latest = reverse = u64(0)
    at = max(start - k + 1, 0)
    first_known = at + k  # the end of the first k-mer after the latest unknown letter
    hits = known = in_runs = 0
    while at < stop:
        code = u64(codes[u64(at)])
        at += 1
        if code == _UNKNOWN:
            known += max(at - first_known, 0)
            if at > 1 and codes[u64(at - 2)] == _UNKNOWN and at > start:
                in_runs += 1 if at > 2 and codes[u64(at - 3)] == _UNKNOWN else k + 1
            first_known = at + k
            continue
        latest = latest << bits | code
        forward = latest & whole
        reverse = reverse >> u64(2) | (code ^ u64(3)) << top
        hashed = (min(forward, reverse | unstranded) ^ _SALT) * GOLDEN
        if hashed <= limit and at >= first_known:
            scratch.hits[u64(hits)] = hashed
            scratch.ends[u64(hits)] = at if forward < reverse else -at
            hits += 1
    return hits, known + max(stop + 1 - first_known, 0), in_runs


@helper
def _flank(codes: Array, edge: int, length: int, is_after: bool, is_reversed: bool) -> np.uint64:
    """The letters before or after an edge, nearest first, or NO_FLANK if any is unknown."""
    if not (edge + length <= len(codes) if is_after else edge >= length):
        return NO_FLANK
    gather = _GATHER if is_after else _GATHER_REVERSED
    complement = u64(3) * _LOW_BITS if is_reversed else u64(0)
    flank = any_code = u64(0)
    for eighth in range(0, length, 8):
        at = min(eighth, length - 8)
        eight = load8(codes, edge + at if is_after else edge - at - 8) ^ complement
        low = (eight & _LOW_BITS) * gather >> u64(56)
        high = (eight >> u64(1) & _LOW_BITS) * gather >> u64(56)
        flank |= (high << u64(FLANK) | low) << u64(at)
        any_code |= eight
    return NO_FLANK if any_code & u64(_UNKNOWN) * _LOW_BITS else flank


@helper
def _keep(rules: KmerRules, scratch: _Scratch, size: int, hits: int, item: int, out: _Out) -> None:
    """Append the hits to the item's row. `seen` must be cut to the slots in use."""
    mask = u64(len(scratch.seen) - 1)
    offsets, hashes = out.hashes
    codes = scratch.codes[:size]
    for hit in range(hits):
        at = u64(offsets[item + 1])
        hashes[at] = hashed = scratch.hits[u64(hit)]
        offsets[item + 1] += rules.keeps_repeats or add_to_set(scratch.seen, mask, hashed)
        if rules.flank:
            end, is_reversed = abs(scratch.ends[u64(hit)]), scratch.ends[u64(hit)] < 0
            before = _flank(codes, end - rules.k, rules.flank, boolean(False), is_reversed)
            after = _flank(codes, end, rules.flank, boolean(True), is_reversed)
            out.flanks[at, u64(is_reversed)], out.flanks[at, u64(not is_reversed)] = before, after


@kernel
def _sketch(
    items: Ragged, rules: KmerRules, caps: Array, levels: Array, room: _Scratch, out: _Out
) -> None:
    """caps: int64 (items); levels: uint8 (items), which start as the least that each may have"""
    offsets, hashes = out.hashes
    for item in range(len(levels)):
        text = items.values[items.offsets[item] : items.offsets[item + 1]]
        size = _encode(text, rules.alphabet.codes, room.codes)
        while size > caps[item] and size > _SPARE_ROOM * (caps[item] << levels[item]):
            levels[item] += 1
        slots = 64
        while slots <= 3 * caps[item] and not rules.keeps_repeats:
            slots *= 2
        scratch = _Scratch(room.codes, room.seen[:slots], room.hits, room.ends)
        for slot in range(slots):
            scratch.seen[slot] = 0
        offsets[item + 1] = offsets[item]
        stop = offsets[item] + caps[item] * (1 + rules.keeps_repeats)
        limit = ALL_HASHES >> u64(levels[item])
        kmers = max(size - rules.k + 1, 0)
        stretches = min(kmers // _MIN_STRETCH + 1, STRETCHES)
        known = 0
        for stretch in range(stretches):
            first = rules.k - 1 + kmers * stretch // stretches
            last = rules.k - 1 + kmers * (stretch + 1) // stretches
            spoilt = 0
            for start in range(first, last, _BLOCK):
                hits, more, in_runs = _roll(rules, scratch, start, min(start + _BLOCK, last), limit)
                known += more
                spoilt += in_runs
                _keep(rules, scratch, size, min(hits, stop - offsets[item + 1]), item, out)
            for at in range(
                STRETCHES * stretch // stretches, STRETCHES * (stretch + 1) // stretches
            ):
                out.known[item, 1 + at] = max(1 - spoilt / max(last - first, 1), 0)
        out.known[item, 0] = known / kmers if kmers else 1
        if offsets[item + 1] == offsets[item]:  # give an empty sketch a hash of the whole item
            hashes[offsets[item]] = hash_of_span(text, i64(0), len(text), i64(0)) | u64(1)
            for flanks in out.flanks[offsets[item] : offsets[item] + 1]:
                flanks[0] = flanks[1] = NO_FLANK
            offsets[item + 1] += 1


def _with_breaks(item: Item) -> bytes:
    """Put an unknown letter between contigs, so that no k-mer runs from one into the next."""
    if not isinstance(item, Residues) or len(item.contigs) < 2:
        return content(item)
    ends = np.cumsum([contig.length for contig in item.contigs]).tolist()
    return b"*".join(item[start:end] for start, end in zip([0, *ends], ends, strict=False))


def level_for(length: float, cap: int) -> int:
    """The lowest sampling level at which an item of this length fits its cap."""
    return math.ceil(math.log2(length / (_SPARE_ROOM * cap))) if length > cap else 0


class KmerSketches(NamedTuple):
    hashes: Ragged
    levels: Array
    known: Array
    flanks: Array | None


def sketch(
    items: Sequence[Item],
    rules: KmerRules,
    caps: Array,
    min_levels: Array,
    *,
    by_letters: bool = False,
) -> KmerSketches:
    """A level follows from an item's length or, if `by_letters`, from that without its layout."""
    texts = pack(list(map(_with_breaks, items)))
    sizes = texts.row_lengths()
    levels = min_levels.copy()
    for row in np.flatnonzero((sizes > caps) & (not by_letters)):
        levels[row] = max(levels[row], level_for(sizes[row], caps[row]))
    caps = np.minimum(caps, sizes)
    room = (caps * (1 + rules.keeps_repeats) + 1).sum()  # one k-mer may repeat thousands of times
    out = _Out(
        hashes=Ragged(np.zeros(len(items) + 1, np.int64), np.empty(room, np.uint64)),
        flanks=np.empty((room if rules.flank else 0, 2), np.uint64),
        known=np.empty((len(items), 1 + STRETCHES), np.float32),
    )
    max_in_set = 0 if rules.keeps_repeats else caps.max(initial=0)
    scratch = _Scratch(
        codes=np.empty(sizes.max(initial=0) + PADDING, np.uint8),
        seen=np.empty(64 << int(max_in_set // 16).bit_length(), np.uint64),
        hits=np.empty(_BLOCK, np.uint64),
        ends=np.empty(_BLOCK, np.int64),
    )
    _sketch(texts, rules, caps, levels, scratch, out)
    used = out.hashes.offsets[-1]
    out.hashes.values.resize(used, refcheck=False)
    return KmerSketches(out.hashes, levels, out.known, out.flanks[:used] if rules.flank else None)


def locate(item: Item, alphabet: Alphabet, k: int) -> tuple[Array, Array]:
    """The hash of each k-mer of some letters with no layout, and where it starts."""
    size = len(item)
    codes = alphabet.codes[np.frombuffer(content(item), np.uint8)].clip(max=_UNKNOWN)
    hits, ends = np.empty(size, np.uint64), np.empty(size, np.int64)
    count = _roll_all(KmerRules(alphabet, k), _Scratch(codes, hits[:0], hits, ends))
    return hits[:count], np.abs(ends[:count]) - k


@kernel
def _roll_all(rules: KmerRules, scratch: _Scratch) -> int:
    return _roll(rules, scratch, i64(0), len(scratch.codes), ALL_HASHES)[0]
