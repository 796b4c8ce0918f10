"""The measures that differ from `phrase` only in which phrases they take, and what each costs."""

from collections.abc import Sequence
from statistics import median_low

import numpy as np

from ncdcli.compressors.phrase.compressor import Phrase
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import UNITS_PER_BIT, PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.items import Item
from ncdcli.core.kinds import Kind, byte_sample, is_dna

# Tuned: see `scripts/tune.py`.
TOPIC_NGRAM = 4

_UNITS_PER_SQUARED_BIT = 16  # more could overflow the sum over a long item

# A typo spoils n phrases, and shorter phrases recur more by chance. So n grows with the text.
_MIN_COPY_NGRAM, _MAX_COPY_NGRAM = 3, 8
_BYTES_PER_STEP = 30  # of text, for each byte more of an n-gram


def copy_ngram(nbytes: int) -> int:
    """The length of the phrases under which `copies` compares texts of this length."""
    return min(_MIN_COPY_NGRAM + nbytes // _BYTES_PER_STEP, _MAX_COPY_NGRAM)


def by_squared_rarity(index: Index, copies: Sequence[int]) -> PhraseReferences:
    """With the cosine, these costs give the similarity of TF-IDF vectors."""
    costs = _UNITS_PER_SQUARED_BIT * index.rarities(copies) ** 2
    return PhraseReferences(index, np.rint(costs).astype(np.int32))


class Topics(Phrase):
    """Under this measure and the cosine, an item's neighbours are most often about the same thing.

    It takes pieces of words, and squares their rarity. With the cosine, that adds about 0.07 to the
    mutual information of clusters of training rows with their labels.
    """

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        usual = Scheme.choose(rewritten, self.kind)
        return Scheme(ngrams=[TOPIC_NGRAM], words=1, cap=usual.cap) if usual.words else usual

    def costed(self, index: Index, metric: str, copies: Sequence[int] = ()) -> PhraseReferences:
        return by_squared_rarity(index, copies)


class Copies(Phrase):
    """Runs of bytes of one length, so that an edit costs about as much wherever it falls.

    `uniq` must judge each record from the earlier ones alone, so it costs a run by its words
    (`search/duplicates/measure.py`). Of the powers of a run's own rarity, the square root agrees
    best with that: on six public sets the two distances differ by 0.05 on average.
    """

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        usual = super().scheme(rewritten)
        if not usual.words:
            return usual
        length = copy_ngram(median_low(map(len, rewritten)))
        return Scheme(ngrams=[length], unaccented=True, cap=usual.cap)

    def costed(self, index: Index, metric: str, copies: Sequence[int] = ()) -> PhraseReferences:
        costs = UNITS_PER_BIT * np.sqrt(index.rarities(copies))
        return PhraseReferences(index, np.rint(costs).astype(np.int32))


class Kmers(Phrase):
    """Letters that are not known to be protein are DNA if they can be, and otherwise protein."""

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        kind = self.kind
        if not kind.has_residues:
            kind = Kind.DNA if is_dna(byte_sample(rewritten).upper()) else Kind.PROTEIN
        return Scheme.for_search(rewritten, kind)
