"""What `kmers` is in a model of format 2, which measures its references again as it loads.

Under `mutation`, each k-mer of a genome has a second phrase: the k-mer with the letters that follow
it. The share of those that survive gives the rate.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ncdcli.compressors.base import References
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.phrase import kmers
from ncdcli.compressors.phrase.compressor import Phrase
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme, Sketches
from ncdcli.compressors.phrase.sequences import Matches, SequenceQueries, SequenceReferences
from ncdcli.core.arrays import GOLDEN, Array, Ragged, offsets_of
from ncdcli.core.items import Item
from ncdcli.parallel.workers import Workers

_FLANK = 20
_ENOUGH_FLANKS = 500


class _Anchors(Scheme):
    """The k-mers whose following letters are known."""

    def _keys(self, hashes: Array, following: Array) -> Array:
        return hashes

    def _sketch_one(self, item: Item) -> Sketches:
        rules = kmers.KmerRules(kmers.ALPHABETS["DNA"], self.ngrams[0], _FLANK, keeps_repeats=True)
        sizes = np.array([len(item)])
        found = kmers.sketch([item], rules, self._caps(sizes), self._min_levels(sizes))
        assert found.flanks is not None
        keys = self._keys(found.hashes.values, found.flanks[:, 1])
        is_known = found.flanks[:, 1] != kmers.NO_FLANK
        keys = np.unique(keys[is_known]) if is_known.any() else keys[:1]
        return Sketches(Ragged(offsets_of([len(keys)]), keys), found.levels, found.known)

    def sketch(self, items: Sequence[Item]) -> Sketches:
        return Sketches.join(list(map(self._sketch_one, items)))


class _Flanked(_Anchors):
    def _keys(self, hashes: Array, following: Array) -> Array:
        return hashes * GOLDEN ^ following


class _References(SequenceReferences):
    def __init__(self, counted: PhraseReferences, flanked: PhraseReferences) -> None:
        super().__init__(counted, as_sites=True)
        self._flanked = flanked

    def encode(self, items: Sequence[Item]) -> SequenceQueries:
        return super().encode(items)._replace(flanks=self._flanked.encode(items))

    def _refined(self, rates: Array, queries: SequenceQueries, matches: Matches) -> Array:
        span = matches.span
        flanks = self._flanked.shared(queries.flanks, span.start, span.stop)
        # A k-mer that repeats has several flanks.
        own_each = (queries.flanks.sizes / queries.counted.sizes)[span, None]
        each = np.sqrt(own_each * self._flanked.sizes / self.counted.sizes)
        count = flanks / matches.unit
        by_flanks = -np.log(count / each / matches.related) / _FLANK
        weight = 1 / (1 + (_ENOUGH_FLANKS / count) ** 2)
        return rates + np.where(flanks > 0, weight * (by_flanks - rates), 0)


class KmersOfFormat2(Phrase):
    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        return Scheme.choose(rewritten, self.kind).of_kmers(rewritten, "DNA")

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, workers: Workers
    ) -> References[Any]:
        scheme = self.scheme(items)
        if metric != "mutation" or scheme.thinned_level <= 1:
            return super().prepare(items, combiner, metric, workers)
        schemes = _Anchors(**vars(scheme)), _Flanked(**vars(scheme))
        return _References(*(self.costed(Index.build(items, x, workers), metric) for x in schemes))
