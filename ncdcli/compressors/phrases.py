"""What counts as a phrase in one collection, and the phrases of an item."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.arrays import PADDING, Array, Ragged, pack
from ncdcli.compressors import phrase_kernels as kernels
from ncdcli.items import Item, Strand, content, is_sequence, is_text, letter_sample

# A word, or up to two characters of a script that has no spaces, or a mark.
_QUOTABLE = re.compile(
    rb"(?:[a-z0-9]|\b'\b|[\xc2-\xe1][\x80-\xbf]+){1,24}|(?:[\xe2-\xf4][\x80-\xbf]+){1,2}|\S"
)
QUOTED_BYTES = 1 << 20  # an explanation looks at this much of an item
LARGEST_CAP = 1 << 16
_INDEX_PHRASES = 1 << 25  # what the caps of all items add up to, within their own bounds


@dataclass
class Sketches:
    """The phrases of some items, as ragged rows of hashes or of ids, and each item's level."""

    ends: Array
    values: Array
    levels: Array

    @property
    def rows(self) -> Ragged:
        return self.ends, self.values

    def row(self, position: int) -> Array:
        return self.values[self.ends[position] : self.ends[position + 1]]


def _raw(item: Item, folded: bool) -> bytes:
    """An item's bytes, ready for the kernels, which fold only ASCII."""
    data = content(item)
    if isinstance(data, Strand):
        return b"\n".join(sorted([data, data.opposite()]))
    if folded and not data.isascii():
        text = unicodedata.normalize("NFKC", data.decode(errors="surrogateescape")).lower()
        for curly, straight in zip("‘’“”", "''\"\"", strict=True):
            text = text.replace(curly, straight)
        return text.encode(errors="surrogateescape")
    return data


def normalised(items: Sequence[Item], folded: bool) -> Ragged:
    """Items as methods see them. Folded text is in lower case, with single spaces around words."""
    raw, offsets = pack([_raw(item, folded) for item in items])
    if not folded:
        return offsets, raw
    out = np.zeros_like(offsets), np.zeros(len(raw) + 2 * len(items), np.uint8)
    kernels.fold_each((offsets, raw), out)
    return out


def quote(text: bytes, weights: Array, span: int, most: int = 5) -> list[str]:
    """The words on which most weight lies, given a weight for each byte of a text.

    Data without words is quoted in pieces of `span` bytes instead.
    """
    if span:
        stretches = [(at, min(at + span, len(text))) for at in range(0, len(text), span)]
    else:
        stretches = [match.span() for match in _QUOTABLE.finditer(text)]
    running = np.r_[0, np.cumsum(weights)].round(6).tolist()
    totals: Counter[bytes] = Counter()
    for start, end in stretches:
        totals[text[start:end]] += running[end] - running[start]
    best = [phrase for phrase, weight in totals.most_common(most) if weight > 1e-5]
    return [p.hex(" ") if span and not p.isalnum() else p.decode(errors="replace") for p in best]


@dataclass
class Scheme:
    """The rules that cut items into phrases."""

    lengths: list[int]  # of the phrases that start at every byte
    stem: int = 0  # length of the phrase that starts at each word
    words: int = 0  # runs of one word up to this many are phrases
    folded: bool = True  # whether letter case and the kind of white space are ignored
    cap: int = 1 << 16  # an item with more distinct phrases is sampled

    @classmethod
    def choose(cls, items: Sequence[Item], uncut_bytes: float = 0) -> "Scheme":
        """The scheme for a collection. For passages, give the mean length of their references."""
        nbytes = sum(map(len, items))
        mean = nbytes / len(items)
        cap = min(max(_INDEX_PHRASES // len(items), 1 << 11), LARGEST_CAP)
        if not is_text(items):
            return cls([8] if mean > 256 else [4], folded=False, cap=cap)
        if is_sequence(items):
            # Phrases long enough that one occurs by chance in one reference in 1,000.
            sample = letter_sample(items)
            shares = [count / len(sample) for count in Counter(sample.lower()).values()]
            entropy = max(-sum(share * math.log2(share) for share in shares), 1)
            return cls([math.ceil((math.log2(max(mean, uncut_bytes)) + 10) / entropy)], cap=cap)
        if mean < 160 or nbytes < 500_000:  # little text needs every clue, and they come cheap
            return cls([3, 5], words=3, cap=cap)
        return cls([], stem=5, words=2, cap=cap)

    @property
    def _rules(self) -> kernels.Rules:
        return np.array(self.lengths, np.int64), self.stem, self.words

    @property
    def _per_byte(self) -> int:
        """The most phrases that can start at one byte."""
        return len(self.lengths) + self.words + 2

    def sketch(self, items: Sequence[Item]) -> Sketches:
        """The hashes of each item's distinct phrases."""
        raw, offsets = pack([_raw(item, self.folded) for item in items])
        sizes = np.diff(offsets) + 2
        chunk = 2 * kernels.CHUNK * self._per_byte  # the most phrases from one cut
        most = np.minimum(sizes * self._per_byte, self.cap + chunk) + 1
        scratch = (
            np.empty(sizes.max(initial=0) * self.folded + PADDING, np.uint8),
            np.empty(chunk, np.uint64),
            np.empty(chunk, np.int64),
            np.empty(1 << (int(most.max(initial=32)) * 2).bit_length(), np.uint64),
        )
        ends, hashes = np.zeros(len(items) + 1, np.int64), np.empty(most.sum(), np.uint64)
        levels = np.empty(len(items), np.uint8)
        kernels.sketch(
            (offsets, raw), self.folded, self._rules, self.cap, scratch, (ends, hashes), levels
        )
        hashes.resize(ends[-1], refcheck=False)
        return Sketches(ends, hashes, levels)

    def locate(self, item: Item) -> tuple[bytes, Array, Array, Array]:
        """An item's first megabyte as it is cut, and each phrase's hash, start and end in it."""
        (_, size), text = normalised([content(item, QUOTED_BYTES)], self.folded)
        hashes = np.empty(size * self._per_byte + 1, np.uint64)
        spans = np.empty(len(hashes), np.int64)
        everything = np.uint64(2**64 - 1)
        count, _ = kernels.cut(text, size, 0, size, self._rules, everything, hashes, spans)
        starts = spans[:count] >> 16
        return text[:size].tobytes(), hashes[:count], starts, starts + (spans[:count] & 0xFFFF)

    def quote(self, text: bytes, starts: Array, ends: Array, weights: Array) -> list[str]:
        """The words of a located text on which its phrases put most weight."""
        steps = np.zeros(len(text) + 1)
        np.add.at(steps, starts, weights / (ends - starts))
        np.subtract.at(steps, ends, weights / (ends - starts))
        return quote(text, np.cumsum(steps[:-1]), 0 if self.words else self.lengths[0])
