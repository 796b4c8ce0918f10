"""What counts as a phrase in one collection, and the phrases of an item."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase import cutting_kernels as kernels
from ncdcli.core.arrays import PADDING, Array, Ragged, pack
from ncdcli.core.items import Item, Strand, content, total_bytes
from ncdcli.core.kinds import Kind, byte_sample
from ncdcli.core.stored import Fields, Stored

# Tuned: see `scripts/tune.py`.
SHORT_TEXT_BYTES = 160  # on average; shorter texts need every clue, and give few phrases anyway
SMALL_COLLECTION_BYTES = 500_000  # likewise for a collection with less in all
SHORT_TEXT_NGRAMS = (3, 5)  # parts of words, which survive inflection and misspelling
SHORT_TEXT_WORDS = 3
LONG_TEXT_STEM = 5  # does nearly as well as n-grams in a long text, with a sixth of the phrases
LONG_TEXT_WORDS = 2

_BINARY_NGRAM = 8  # an instruction or two, and too long to recur by chance
_SHORT_BINARY_BYTES, _SHORT_BINARY_NGRAM = 256, 4  # an item this short seldom shares eight
_CHANCE_MATCH_BITS = 10  # a phrase of a sequence occurs by chance in one reference in 2**10

_INDEX_PHRASES = 1 << 25  # what the caps of all items add up to, which is about 1 GB
_SMALLEST_CAP = 1 << 11  # a sample of this size estimates a share to about 1%
LARGEST_CAP = 1 << 16

LOCATED_BYTES = 1 << 20  # an explanation looks at this much of an item


class Sketches(NamedTuple):
    """The phrases of some items, as hashes or as ids."""

    phrases: Ragged
    levels: Array  # uint8: each item keeps one phrase in 2**level


class Located(NamedTuple):
    """An item as it is cut, and each of its phrases, repeats included."""

    text: bytes
    hashes: Array
    starts: Array
    ends: Array


def _prepared(item: Item, folded: bool) -> bytes:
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
    raw = pack([_prepared(item, folded) for item in items])
    if not folded:
        return raw
    out = Ragged(np.zeros_like(raw.offsets), np.zeros(len(raw.values) + 2 * len(items), np.uint8))
    kernels.fold_each(raw, out)
    return out


def _sequence_ngram(items: Sequence[Item], reference_bytes: float) -> int:
    """A length at which chance matches are rare: 13 for 16 KB of DNA."""
    sample = byte_sample(items).lower()
    shares = [count / len(sample) for count in Counter(sample).values()]
    bits_per_letter = max(-sum(share * math.log2(share) for share in shares), 1)
    return math.ceil((math.log2(reference_bytes) + _CHANCE_MATCH_BITS) / bits_per_letter)


@dataclass(frozen=True)
class Scheme:
    """The rules that cut items into phrases."""

    ngrams: Sequence[int] = ()  # lengths of the phrases that start at every byte
    stem: int = 0  # length of the phrase that starts at each word
    words: int = 0  # runs of one word up to this many are phrases
    folded: bool = True  # whether letter case and the kind of white space are ignored
    cap: int = LARGEST_CAP  # an item with more distinct phrases is sampled
    long_word: int = 24  # bytes; a longer run of letters (a URL, Thai, DNA) is seldom one word,
    long_word_ngram: int = 12  # so it also gives phrases of this length: four Thai letters

    @classmethod
    def choose(cls, items: Sequence[Item], kind: Kind, uncut_bytes: float = 0) -> "Scheme":
        """The scheme for a collection. For passages, give the mean length of their references."""
        nbytes = total_bytes(items)
        mean_bytes = nbytes / len(items)
        cap = min(max(_INDEX_PHRASES // len(items), _SMALLEST_CAP), LARGEST_CAP)
        if kind is Kind.BINARY:
            length = _BINARY_NGRAM if mean_bytes > _SHORT_BINARY_BYTES else _SHORT_BINARY_NGRAM
            return cls(ngrams=[length], folded=False, cap=cap)
        if kind is Kind.SEQUENCE:
            return cls(ngrams=[_sequence_ngram(items, max(mean_bytes, uncut_bytes, 1))], cap=cap)
        if mean_bytes < SHORT_TEXT_BYTES or nbytes < SMALL_COLLECTION_BYTES:
            return cls(ngrams=SHORT_TEXT_NGRAMS, words=SHORT_TEXT_WORDS, cap=cap)
        return cls(stem=LONG_TEXT_STEM, words=LONG_TEXT_WORDS, cap=cap)

    def store(self) -> Fields:
        return {
            "ngrams": list(self.ngrams),
            "stem": self.stem,
            "words": self.words,
            "folded": self.folded,
            "cap": self.cap,
            "long_word": self.long_word,
            "long_word_ngram": self.long_word_ngram,
        }

    @classmethod
    def restore(cls, stored: Stored) -> "Scheme":
        """The bounds are those under which the kernels' scratch space is sure to suffice."""
        ngrams = stored.integers("ngrams", 1, 255)
        words = stored.integer("words", 0, 3)
        stored.require("ngrams", len(ngrams) <= 8 and (ngrams or words))
        return cls(
            ngrams=ngrams,
            stem=stored.integer("stem", 0, 255),
            words=words,
            folded=stored.flag("folded"),
            cap=stored.integer("cap", 64, LARGEST_CAP),
            long_word=stored.integer("long_word", 4, kernels.CHUNK),
            long_word_ngram=stored.integer("long_word_ngram", 1, 255),
        )

    def _rules(self) -> kernels.Rules:
        return kernels.Rules(
            ngrams=np.array(self.ngrams, np.int64),
            stem=self.stem,
            words=self.words,
            long_word=self.long_word,
            long_word_ngram=self.long_word_ngram,
        )

    @property
    def _most_per_byte(self) -> int:
        """Of the phrases that start at one byte. Two are a stem and a piece of a long word."""
        return len(self.ngrams) + self.words + 2

    def sketch(self, items: Sequence[Item]) -> Sketches:
        """The hashes of each item's distinct phrases."""
        texts = pack([_prepared(item, self.folded) for item in items])
        sizes = texts.row_lengths() + 2  # folding adds a blank at each end
        most_in_cut = 2 * kernels.CHUNK * self._most_per_byte  # its last token may be a chunk long
        most_in_sketch = np.minimum(sizes * self._most_per_byte, self.cap + most_in_cut) + 1
        set_slots = 1 << (2 * int(most_in_sketch.max(initial=32))).bit_length()
        scratch = kernels.Scratch(
            folded=np.empty(PADDING + (sizes.max(initial=0) if self.folded else 0), np.uint8),
            found=_room_for(most_in_cut),
            seen=np.empty(set_slots, np.uint64),
        )
        out = Ragged(np.zeros(len(items) + 1, np.int64), np.empty(most_in_sketch.sum(), np.uint64))
        levels = np.empty(len(items), np.uint8)
        kernels.sketch(texts, self.folded, self._rules(), self.cap, scratch, out, levels)
        out.values.resize(out.offsets[-1], refcheck=False)
        return Sketches(out, levels)

    def locate(self, item: Item) -> Located:
        """The phrases of the start of an item, with no sampling."""
        texts = normalised([content(item, LOCATED_BYTES)], self.folded)
        size = texts.offsets[-1]
        found = _room_for(size * self._most_per_byte + 1)
        count, _ = kernels.cut(
            texts.values, size, 0, size, self._rules(), kernels.ALL_HASHES, found
        )
        starts, lengths = np.divmod(found.spans[:count], 1 << kernels.SPAN_SHIFT)
        return Located(texts.row(0).tobytes(), found.hashes[:count], starts, starts + lengths)


def _room_for(phrases: int) -> kernels.Found:
    return kernels.Found(np.empty(phrases, np.uint64), np.empty(phrases, np.int64))
