"""The measure under which an item's neighbours are most often about the same thing.

Pieces of words, squared rarity, the cosine, and no cost for what only one item says: together these
add about 0.07 to the mutual information of clusters of training rows with their labels.
"""

import numpy as np

from ncdcli.compressors.phrase.compressor import PhraseReferences
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.records import Records
from ncdcli.parallel.workers import Workers
from ncdcli.search.nearest import NeighbourFinder
from ncdcli.search.neighbours import ExactSearch

NGRAM = 4  # tuned: see `scripts/tune.py`
_UNITS = 16  # of cost, for a squared bit; more could overflow the sum over a long item


def topic_finder(records: Records, k: int, workers: Workers) -> NeighbourFinder:
    scheme = Scheme.choose(records.items, records.kind)
    if scheme.words:
        scheme = Scheme(ngrams=[NGRAM], words=1, cap=scheme.cap)
    index = Index.build(records.items, scheme, workers)
    is_shared = np.append(index.document_frequencies() > 1, False)
    costs = np.rint(_UNITS * index.rarities() ** 2 * is_shared).astype(np.int32)
    return NeighbourFinder(
        search=ExactSearch(PhraseReferences(index, costs), "cosine"),
        queries=records.items,
        excludes_self=True,
        k=min(k, len(records.items) - 1),
        facts=["topics"],
    )
