"""The phrases of DNA and proteins: every run of k known letters, or *k-mer*.

**The algorithm.** A first pass turns letters into codes. It drops layout, such as line ends, and
gives one code for "unknown" to N, to an ambiguity code, and to the header of each FASTA record. A
second pass rolls each k-mer in a few bits a letter. For DNA it also rolls the reverse complement
and takes the lesser, so that the strand does not matter. Sampling is by hash, as for any phrase.

It also records how much of an item is *known*: first the share of its k-mers that have no unknown
letter, and then, for each stretch of it, the share that no run of unknown letters touches.

A sampled k-mer of DNA may have a second phrase: the k-mer with the letters that follow it on its
lesser strand, its *flank*. The k-mer is then kept only if those letters are known.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import (
    ALL_HASHES,
    add_to_set,
    hash_of_span,
    mix,
)
from ncdcli.core.arrays import GOLDEN, Array, Ragged, pack
from ncdcli.core.items import Item, Residues, content
from ncdcli.core.jit import helper, i64, kernel, u64

STRETCHES = 32  # each item is divided into this many, to record where its runs of N lie

_UNKNOWN, _LAYOUT, _NEW_RECORD, _COMMENT = range(32, 36)
_SPARE_ROOM = 0.9  # a sample is planned to fill this share of its cap; chance adds under 2%
_MIN_STRETCH = 64  # k-mers; a short item has fewer stretches, since each costs k letters more
_BLOCK = 4096  # k-mers that are rolled at a time
_NEWLINE = ord("\n")
_SALT = u64(0x5851F42D4C957F2D)  # so that a run of A does not hash to 0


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
    hashes: Ragged  # uint64; each item has room for its cap and one more
    flanked: Ragged  # likewise, if there are flanks
    known: Array  # float32 (items, 1 + STRETCHES)


class _Rules(NamedTuple):
    alphabet: Alphabet
    k: int
    flank: int


class _Scratch(NamedTuple):
    codes: Array  # uint8, longer than any item
    seen: Array  # uint64: a hash set, of a power of two that is over three times any cap
    hits: Array  # uint64 (_BLOCK): the hashes of a block that are in the sample,
    ends: Array  # int64 (_BLOCK): and where each ends, negated if it is of the reverse strand


@helper
def _encode(text: Array, table: Array, codes: Array) -> int:
    """Fill `codes` from the text, dropping layout and headers. Returns the number of codes."""
    count = at = 0
    while at < len(text):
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
    rules: _Rules, scratch: _Scratch, start: int, stop: int, limit: np.uint64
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
def _flank(rules: _Rules, codes: Array, end: int) -> np.uint64:
    """The packed letters that follow a sampled k-mer on its strand, or 0 if any is unknown."""
    first, step = (end, 1) if end > 0 else (-end - rules.k - 1, -1)
    if not 0 <= first + step * (rules.flank - 1) < len(codes):
        return u64(0)
    complement = u64(0 if end > 0 else 3)
    letters, any_code = u64(1), u64(0)
    for at in range(rules.flank):
        code = u64(codes[u64(first + step * at)])
        letters = letters << u64(2) | code ^ complement
        any_code |= code
    return u64(0) if any_code >= _UNKNOWN else letters


@helper
def _keep(rules: _Rules, scratch: _Scratch, size: int, hits: int, item: int, out: _Out) -> None:
    """Append the new hits to the item's rows. `seen` must be cut to the slots in use."""
    mask = u64(len(scratch.seen) - 1)
    offsets, hashes = out.hashes
    flanked_offsets, flanked = out.flanked
    for hit in range(hits):
        hashed = scratch.hits[u64(hit)]
        if rules.flank:
            letters = _flank(rules, scratch.codes[:size], scratch.ends[u64(hit)])
            if not letters:
                continue
            flanked[u64(flanked_offsets[item + 1])] = longer = mix(hashed ^ letters)
            flanked_offsets[item + 1] += add_to_set(scratch.seen, mask, longer)
        hashes[u64(offsets[item + 1])] = hashed
        offsets[item + 1] += add_to_set(scratch.seen, mask, hashed)


@kernel
def _sketch(
    items: Ragged, rules: _Rules, caps: Array, levels: Array, room: _Scratch, out: _Out
) -> None:
    """caps: int64 (items); levels: uint8 (items)"""
    offsets, hashes = out.hashes
    flanked_offsets = out.flanked.offsets
    for item in range(len(levels)):
        text = items.values[items.offsets[item] : items.offsets[item + 1]]
        size = _encode(text, rules.alphabet.codes, room.codes)
        slots = 64
        while slots <= 3 * caps[item]:
            slots *= 2
        scratch = _Scratch(room.codes, room.seen[:slots], room.hits, room.ends)
        for slot in range(slots):
            scratch.seen[slot] = 0
        offsets[item + 1], flanked_offsets[item + 1] = offsets[item], flanked_offsets[item]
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
                used = max(
                    offsets[item + 1] - offsets[item],
                    flanked_offsets[item + 1] - flanked_offsets[item],
                )
                _keep(rules, scratch, size, min(hits, caps[item] - used), item, out)
            for at in range(
                STRETCHES * stretch // stretches, STRETCHES * (stretch + 1) // stretches
            ):
                out.known[item, 1 + at] = max(1 - spoilt / max(last - first, 1), 0)
        out.known[item, 0] = known / kmers if kmers else 1
        if offsets[item + 1] == offsets[item]:  # give an empty sketch a hash of the whole item
            hashes[offsets[item]] = hash_of_span(text, i64(0), len(text), i64(0)) | u64(1)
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
    flanked: Ragged


def _room_for(caps: Array) -> Ragged:
    return Ragged(np.zeros(len(caps) + 1, np.int64), np.empty((caps + 1).sum(), np.uint64))


def sketch(
    items: Sequence[Item], alphabet: Alphabet, k: int, flank: int, caps: Array, min_levels: Array
) -> KmerSketches:
    texts = pack(list(map(_with_breaks, items)))
    sizes = texts.row_lengths()
    levels = min_levels.copy()
    for row in np.flatnonzero(sizes > caps):
        levels[row] = max(levels[row], level_for(sizes[row], caps[row]))
    caps = np.minimum(caps, sizes)
    known = np.empty((len(items), 1 + STRETCHES), np.float32)
    out = _Out(_room_for(caps), _room_for(caps * (flank > 0)), known)
    scratch = _Scratch(
        codes=np.empty(sizes.max(initial=0) + 1, np.uint8),
        seen=np.empty(64 << int(caps.max(initial=0) // 16).bit_length(), np.uint64),
        hits=np.empty(_BLOCK, np.uint64),
        ends=np.empty(_BLOCK, np.int64),
    )
    _sketch(texts, _Rules(alphabet, k, flank), caps, levels, scratch, out)
    for offsets, values in (out.hashes, out.flanked):
        values.resize(offsets[-1], refcheck=False)
    return KmerSketches(out.hashes, levels, known, out.flanked)
