"""What counts as a phrase in one collection, and the phrases of an item."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import filterfalse
from typing import NamedTuple, cast

import numpy as np

from ncdcli.compressors.phrase import cutting_kernels as kernels
from ncdcli.compressors.phrase import genomes, kmers
from ncdcli.core.arrays import PADDING, Array, Ragged, median, offsets_of, pack
from ncdcli.core.items import Item, Reads, Strand, content, total_bytes
from ncdcli.core.kinds import Kind, byte_sample
from ncdcli.core.stored import Fields, Stored
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers

# Tuned: see `scripts/tune.py`.
SHORT_TEXT_BYTES = 115  # on average; shorter texts need every clue, and give few phrases anyway
SMALL_COLLECTION_BYTES = 400_000  # likewise for a collection with less in all
SHORT_TEXT_NGRAMS = (3, 5)  # parts of words, which survive inflection and misspelling
LONG_TEXT_STEM = 5  # does nearly as well as n-grams in a long text, with a sixth of the phrases
RICH_NGRAMS = (3, 4, 6)  # for `mix`, which spends more time for accuracy
RICH_COLLECTION_BYTES = 4_000_000  # more text has words enough

# Short binary records share few long runs, and large files share short runs by chance.
_MIN_BINARY_NGRAM, _MAX_BINARY_NGRAM = 4, 8
_DOUBLINGS_PER_BYTE = 1.5  # of the items' length: 64 bytes get 4, and 4 KB get 8
_CHANCE_MATCH_BITS = 10  # a phrase of a sequence occurs by chance in one reference in 2**10

_KMER_CAP = 1 << 15  # of a genome: as sharp as a Mash sketch of 10,000, and more
_GENOME_K = 16  # the same for all bacteria, so that a distance does not depend on the other items
_GENOME_CHANCE_BITS = 6  # k grows only past 64 Mb, where one k-mer in 2**6 would match by chance
_USUAL_DEPTH = 32  # of reads, whose genome is shorter than their file by about this factor
_USUAL_SPREAD = 1.3  # of the lengths of related genomes

# Reads are classified by a sample of their k-mers, since each takes about 80 bytes of memory.
_UNSAMPLED_KMERS = 1 << 22  # references with more are sampled,
_READ_LEVEL = 2  # up to this level, at which a read of 75 bases still keeps 15,
_MAX_KMERS = 1 << 26  # and further only if they would keep more than this
_CHANCE_REFERENCES = 8  # with more genomes k grows, or chance would make any read look familiar

_INDEX_PHRASES = 1 << 25  # what the caps of all items add up to, which is about 1 GB
_GENOME_PHRASES = 1 << 24  # likewise for genomes, whose flanks double the memory of a phrase
_MIN_CAP = 1 << 11  # a sample of this size estimates a share to about 1%
MAX_CAP = 1 << 16
_MIN_SAMPLED = 128  # as a cap; it estimates a share to about 5%

_THINNED_LEVEL = 2  # a phrase for about every word, so that no changed word goes unseen
LEVELS = 64  # a hash has no more bits to sample by
LOCATED_BYTES = 1 << 20  # an explanation looks at this much of an item

# Latin and Greek letters, and loose accents. In other scripts a mark makes another letter.
_BEFORE_EXPONENT = r"(?<=[0-9])(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻])"  # or 10² would fold to 102
_ACCENTED = re.compile("[\u00df-\u024f\u0300-\u03ff\u1e00-\u1fff]")
_PLAIN_LETTERS = {
    "ß": "ss",
    "æ": "ae",
    "œ": "oe",
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "ı": "i",
    "þ": "th",
}


class Sketches(NamedTuple):
    """The phrases of some items, as hashes or as ids."""

    phrases: Ragged
    levels: Array  # uint8: each item keeps one phrase in 2**level
    known: Array | None = None  # of DNA and proteins: see `kmers.py`
    flanks: Array | None = None  # of genomes: two for each of `phrases.values`

    @classmethod
    def join(cls, parts: Sequence["Sketches"]) -> "Sketches":
        lengths = np.concatenate([part.phrases.row_lengths() for part in parts])
        values = np.concatenate([part.phrases.values for part in parts])
        known = [part.known for part in parts if part.known is not None]
        flanks = [part.flanks for part in parts if part.flanks is not None]
        return cls(
            phrases=Ragged(offsets_of(lengths), values),
            levels=np.concatenate([part.levels for part in parts]),
            known=np.concatenate(known) if known else None,
            flanks=np.concatenate(flanks) if flanks else None,
        )

    def between(self, start: int, stop: int) -> "Sketches":
        offsets = self.phrases.offsets[start : stop + 1]
        phrases = Ragged(offsets - offsets[0], self.phrases.values[offsets[0] : offsets[-1]])
        known = None if self.known is None else self.known[start:stop]
        flanks = None if self.flanks is None else self.flanks[offsets[0] : offsets[-1]]
        return Sketches(phrases, self.levels[start:stop], known, flanks)

    def pick(self, rows: Array) -> "Sketches":
        known = None if self.known is None else self.known[rows]
        flanks = None
        if self.flanks is not None:
            flanks = Ragged(self.phrases.offsets, self.flanks).pick(rows).values
        return Sketches(self.phrases.pick(rows), self.levels[rows], known, flanks)


class Located(NamedTuple):
    """An item as it is cut, and each of its phrases, repeats included."""

    text: bytes
    hashes: Array
    starts: Array
    ends: Array


def _prepared(item: Item, folded: bool, unaccented: bool) -> bytes:
    """An item's bytes, ready for the kernels, which fold only ASCII."""
    data = content(item)
    if isinstance(data, Strand):
        return b"\n".join(sorted([data, data.opposite()]))
    if not folded or data.isascii():
        return data
    text = data.decode(errors="surrogateescape")
    if unaccented:
        text = re.sub(_BEFORE_EXPONENT, "^", text)
    text = unicodedata.normalize("NFKC", text).lower()
    for curly, straight in zip("‘’“”", "''\"\"", strict=True):
        text = text.replace(curly, straight)
    if unaccented:
        text = _ACCENTED.sub(lambda letter: _without_accent(letter[0]), text)
    return text.encode(errors="surrogateescape")


@cache
def _without_accent(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter)
    return _PLAIN_LETTERS.get(letter) or "".join(filterfalse(unicodedata.combining, parts))


def _packed(items: Sequence[Item], folded: bool, unaccented: bool = False) -> Ragged:
    if set(map(type, items)) == {bytes}:  # most need no call of their own
        texts = cast(Sequence[bytes], items)
        return pack([x if x.isascii() else _prepared(x, folded, unaccented) for x in texts])
    return pack([_prepared(item, folded, unaccented) for item in items])


def normalised(items: Sequence[Item], folded: bool, unaccented: bool = False) -> Ragged:
    """Items as methods see them. Folded text is in lower case, with single spaces around words."""
    raw = _packed(items, folded, unaccented)
    if not folded:
        return raw
    out = Ragged(np.zeros_like(raw.offsets), np.zeros(len(raw.values) + 2 * len(items), np.uint8))
    kernels.fold_each(raw, out)
    return out


def _binary_ngram(items: Sequence[Item]) -> int:
    length = round(math.log2(1 + total_bytes(items) / len(items)) / _DOUBLINGS_PER_BYTE)
    return min(max(length, _MIN_BINARY_NGRAM), _MAX_BINARY_NGRAM)


def _sequence_ngram(items: Sequence[Item], reference_bytes: float) -> int:
    """A length at which chance matches are rare: 13 for 16 KB of DNA."""
    sample = byte_sample(items).lower()
    shares = [count / len(sample) for count in Counter(sample).values()]
    bits_per_letter = max(-sum(share * math.log2(share) for share in shares), 1)
    return math.ceil((math.log2(reference_bytes) + _CHANCE_MATCH_BITS) / bits_per_letter)


def _usual(lengths: Sequence[int]) -> float:
    return max(median(lengths), sum(lengths) / len(lengths), 1)


def _thinning(usual: float, cap: int) -> tuple[int, int]:
    """From what length items are sampled alike, so that their sizes compare, and at what level."""
    return int(usual / _USUAL_SPREAD**4) + 1, kmers.level_for(usual * _USUAL_SPREAD, cap)


@dataclass(frozen=True)
class Scheme:
    """The rules that cut items into phrases."""

    ngrams: Sequence[int] = ()  # lengths of the phrases that start at every byte
    stem: int = 0  # length of the phrase that starts at each word
    words: int = 0  # runs of one word up to this many are phrases
    folded: bool = True  # whether letter case and the kind of white space are ignored
    cap: int = MAX_CAP  # an item with more distinct phrases is sampled
    long_word: int = 24  # bytes; a longer run of letters (a URL, Thai, DNA) is seldom one word,
    long_word_ngram: int = 12  # so it also gives phrases of this length: four Thai letters
    unaccented: bool = False  # whether folding removes accents too
    bytes_per_phrase: int = 0  # if set, an item's cap is at most its length over this
    thinned_from: int = 0  # if set, an item this long is sampled however few its phrases are,
    thinned_level: int = _THINNED_LEVEL  # at this level at least
    alphabet: str | None = None  # if set, phrases are its k-mers, of the one length in `ngrams`
    chance: float = 1.0  # that two of its letters are the same
    drops_errors: bool = False  # whether files of reads are sketched by `genomes.py`,
    of_genomes: bool = False  # whether all items are,
    has_flanks: bool = False  # and keep the flanks of their k-mers
    hash_bits: int = 64  # the rest of each hash is zeros
    blend: int = 0  # if set, how many buckets keep n-grams and not stems: see the kernels

    @classmethod
    def choose(cls, items: Sequence[Item], kind: Kind, uncut_bytes: float = 0) -> "Scheme":
        """The scheme for a collection. For passages, give the mean length of their references."""
        cap = min(max(_INDEX_PHRASES // len(items), _MIN_CAP), MAX_CAP)
        if kind is Kind.BINARY:
            return cls(ngrams=[_binary_ngram(items)], folded=False, cap=cap)
        if kind is Kind.DNA and uncut_bytes:
            return cls._of_dna_passages(items, uncut_bytes)
        if kind.is_sequence:
            mean_bytes = max(total_bytes(items) / len(items), uncut_bytes, 1)
            return cls(ngrams=[_sequence_ngram(items, mean_bytes)], cap=cap)
        return cls(cap=cap)._of_text(items, SHORT_TEXT_NGRAMS, SMALL_COLLECTION_BYTES)

    @classmethod
    def _of_dna_passages(cls, items: Sequence[Item], uncut_bytes: float) -> "Scheme":
        """References and queries keep the same sample of k-mers."""
        total = total_bytes(items)
        level = min(kmers.level_for(total, _UNSAMPLED_KMERS), _READ_LEVEL)
        level = max(level, kmers.level_for(total, _MAX_KMERS))
        k = _sequence_ngram(items, max(uncut_bytes, total / _CHANCE_REFERENCES))
        k = min(k, kmers.ALPHABETS["DNA"].longest)
        return cls(ngrams=[k], thinned_from=1, thinned_level=level, alphabet="DNA")

    def _of_text(self, items: Sequence[Item], ngrams: Sequence[int], small_bytes: int) -> "Scheme":
        """N-grams gradually give way to stems, between a small collection and twice its size."""
        small_bytes = max(small_bytes, SHORT_TEXT_BYTES * len(items))
        blend = round(kernels.BLEND_STEPS * (2 - total_bytes(items) / small_bytes))
        if blend >= kernels.BLEND_STEPS:
            return Scheme(ngrams=ngrams, words=3, cap=self.cap)
        if blend <= 0:
            return Scheme(stem=LONG_TEXT_STEM, words=2, cap=self.cap)
        return Scheme(ngrams=ngrams, stem=LONG_TEXT_STEM, words=3, blend=blend, cap=self.cap)

    def richer(self, items: Sequence[Item]) -> "Scheme":
        """With more parts of words, for a collection that is small enough to afford them."""
        return self._of_text(items, RICH_NGRAMS, RICH_COLLECTION_BYTES) if self.words else self

    @classmethod
    def for_search(cls, items: Sequence[Item], kind: Kind) -> "Scheme":
        """People type a name with its accents and without, though they do tell classes apart."""
        scheme = replace(cls.choose(items, kind), unaccented=True)
        if not kind.has_residues:
            return scheme
        scheme = replace(scheme.of_kmers(items, kind.value), drops_errors=kind is Kind.DNA)
        are_genomes = kind is Kind.DNA and _usual(list(map(len, items))) > MAX_CAP
        return scheme._of_genomes(items) if are_genomes else scheme

    def of_kmers(self, items: Sequence[Item], name: str) -> "Scheme":
        alphabet = kmers.ALPHABETS[name]
        chance = alphabet.chance(byte_sample(items))
        usual = _usual(list(map(len, items)))
        k = math.ceil((math.log2(usual) + _CHANCE_MATCH_BITS) / -math.log2(chance))
        cap = min(self.cap, _KMER_CAP) if usual > MAX_CAP else self.cap
        thinned_from, level = _thinning(usual, cap)
        return Scheme(
            ngrams=[min(k, alphabet.longest)],
            cap=cap,
            thinned_from=thinned_from,
            thinned_level=level,
            alphabet=name,
            chance=chance,
        )

    def _of_genomes(self, items: Sequence[Item]) -> "Scheme":
        usual = _usual([len(x) // _USUAL_DEPTH if isinstance(x, Reads) else len(x) for x in items])
        k = max(math.ceil((math.log2(usual) + _GENOME_CHANCE_BITS) / 2), _GENOME_K)
        cap = min(max(_GENOME_PHRASES // len(items), _MIN_CAP), self.cap)
        thinned_from, level = _thinning(usual, cap)
        sampled = replace(self, cap=cap, thinned_from=thinned_from, thinned_level=level)
        return replace(sampled, ngrams=[k], of_genomes=True)

    def for_metric(self, metric: str) -> "Scheme":
        """Flanks need no sizes that compare, so each genome is sampled by its own length alone."""
        if metric == "mutation" and self.of_genomes:
            return replace(self, has_flanks=True, thinned_from=0)
        return self

    def store(self) -> Fields:
        return asdict(self) | {"ngrams": list(self.ngrams)}

    @classmethod
    def restore(cls, stored: Stored) -> "Scheme":
        """The bounds are those under which the kernels' scratch space is sure to suffice."""
        ngrams = stored.integers("ngrams", 1, 255)
        words = stored.integer("words", 0, 3)
        stored.require("ngrams", len(ngrams) <= 8 and (ngrams or words))
        alphabet = stored.text("alphabet", kmers.ALPHABETS) if stored.has("alphabet") else None
        if alphabet:
            stored.require("ngrams", ngrams and ngrams[0] <= kmers.ALPHABETS[alphabet].longest)
        drops_errors, of_genomes, has_flanks = (
            stored.has(name) and stored.flag(name)
            for name in ("drops_errors", "of_genomes", "has_flanks")
        )
        stored.require("of_genomes", has_flanks <= of_genomes <= (alphabet == "DNA"))
        return cls(
            ngrams=ngrams,
            stem=stored.integer("stem", 0, 255),
            words=words,
            folded=stored.flag("folded"),
            cap=stored.integer("cap", 32, MAX_CAP),
            long_word=stored.integer("long_word", 4, kernels.CHUNK),
            long_word_ngram=stored.integer("long_word_ngram", 1, 255),
            unaccented=stored.flag("unaccented"),
            bytes_per_phrase=stored.integer("bytes_per_phrase"),
            thinned_from=stored.integer("thinned_from"),
            thinned_level=stored.integer("thinned_level", 0, LEVELS // 2),
            alphabet=alphabet,
            chance=stored.positive("chance", 1),
            drops_errors=drops_errors,
            of_genomes=of_genomes,
            has_flanks=has_flanks,
            hash_bits=stored.integer("hash_bits", 32, 64),
            blend=stored.optional_integer("blend", 0, kernels.BLEND_STEPS) or 0,
        )

    def _rules(self) -> kernels.Rules:
        return kernels.Rules(
            ngrams=np.array(self.ngrams, np.int64),
            stem=self.stem,
            words=self.words,
            long_word=self.long_word,
            long_word_ngram=self.long_word_ngram,
            blend=self.blend,
        )

    @property
    def _max_per_byte(self) -> int:
        """Of the phrases that start at one byte. Two are a stem and a piece of a long word."""
        return len(self.ngrams) + self.words + 2

    def _caps(self, sizes: Array) -> Array:
        if not self.bytes_per_phrase:
            return np.full(len(sizes), self.cap)
        return (sizes // self.bytes_per_phrase).clip(min(_MIN_SAMPLED, self.cap), self.cap)

    def _min_levels(self, sizes: Array) -> Array:
        is_thinned = sizes >= (self.thinned_from or np.inf)
        return is_thinned * np.uint8(self.thinned_level)

    def _sketch_kmers(self, items: Sequence[Item], alphabet: kmers.Alphabet) -> Sketches:
        sizes = np.array(list(map(len, items)), np.int64)
        caps, levels = self._caps(sizes), self._min_levels(sizes)
        rules = kmers.KmerRules(alphabet, self.ngrams[0], kmers.FLANK if self.has_flanks else 0)
        are_genomes = [self.of_genomes or (self.drops_errors and type(x) is Reads) for x in items]
        if not any(are_genomes):
            return Sketches(*kmers.sketch(items, rules, caps, levels))
        parts = []
        for row, item in enumerate(items):
            sketch = genomes.sketch if are_genomes[row] else kmers.sketch
            parts.append(Sketches(*sketch([item], rules, caps[[row]], levels[[row]])))
        return parts[0] if len(parts) == 1 else Sketches.join(parts)

    def _sketch_bytes(self, items: Sequence[Item]) -> Sketches:
        texts = _packed(items, self.folded, self.unaccented)
        sizes = texts.row_lengths() + 2  # folding adds a blank at each end
        caps, levels = self._caps(sizes), self._min_levels(sizes)
        max_in_cut = 2 * kernels.CHUNK * self._max_per_byte  # its last token may be a chunk long
        max_in_sketch = np.minimum(sizes * self._max_per_byte, caps + max_in_cut) + 1
        set_slots = 1 << (2 * int(max_in_sketch.max(initial=32))).bit_length()
        scratch = kernels.SketchScratch(
            folded=np.empty(PADDING + (sizes.max(initial=0) if self.folded else 0), np.uint8),
            found=_room_for(max_in_cut),
            seen=np.empty(set_slots, np.uint64),
        )
        out = Ragged(np.zeros(len(items) + 1, np.int64), np.empty(max_in_sketch.sum(), np.uint64))
        kernels.sketch(texts, self.folded, self._rules(), caps, scratch, out, levels)
        out.values.resize(out.offsets[-1], refcheck=False)
        return Sketches(out, levels)

    def sketch(self, items: Sequence[Item]) -> Sketches:
        """The hashes of each item's distinct phrases."""
        if self.alphabet:
            sketches = self._sketch_kmers(items, kmers.ALPHABETS[self.alphabet])
        else:
            sketches = self._sketch_bytes(items)
        if self.hash_bits < 64:
            sketches.phrases.values[:] &= np.uint64(2**64 - 2 ** (64 - self.hash_bits))
        return sketches

    def sketch_tiles(self, items: Sequence[Item], workers: Workers) -> Iterator[Sketches]:
        return workers.map(self.sketch, tiles_by_length(items), "indexing", releases_gil=True)

    def locate(self, item: Item) -> Located:
        """The phrases of the start of an item, with no sampling."""
        if self.alphabet:
            letters, k = content(item, LOCATED_BYTES).lower(), self.ngrams[0]
            hashes, starts = kmers.locate(letters, kmers.ALPHABETS[self.alphabet], k)
            return Located(letters, hashes, starts, starts + k)
        head = _prepared(content(item, LOCATED_BYTES), self.folded, self.unaccented)
        texts = normalised([head], self.folded)
        size = texts.offsets[-1]
        found = _room_for(size * self._max_per_byte + 1)
        count, _ = kernels.cut(
            texts.values, size, 0, size, self._rules(), kernels.ALL_HASHES, found
        )
        starts, lengths = np.divmod(found.spans[:count], 1 << kernels.SPAN_SHIFT)
        return Located(texts.row(0).tobytes(), found.hashes[:count], starts, starts + lengths)


def _room_for(phrases: int) -> kernels.Found:
    return kernels.Found(np.empty(phrases, np.uint64), np.empty(phrases, np.int64))
