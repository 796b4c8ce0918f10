"""The measure under which an item's neighbours are most often about the same thing.

Pieces of words, squared rarity, the cosine, and no cost for what only one item says: together these
add about 0.07 to the mutual information of clusters of training rows with their labels.
"""

import numpy as np

from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.records import Records
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.search.nearest import NeighbourFinder
from ncdcli.search.phrases.budgeted import Budget
from ncdcli.search.phrases.search import PhraseSearch

# Tuned: see `scripts/tune.py`.
NGRAM = 4
POSTINGS = 12_000  # that each item reads,
POSTINGS_PER_PHRASE = 50  # or a long one
LEADERS = 150  # whose exact distances are computed

_LONGEST_POSTINGS = 3000  # of one phrase; a commoner one says little of a topic
_UNITS = 16  # of cost, for a squared bit; more could overflow the sum over a long item


def topic_finder(records: Records, k: int, workers: Workers, effort: float = 1) -> NeighbourFinder:
    """Few neighbours need less `effort` than the budget above."""
    scheme = Scheme.choose(records.items, records.kind)
    if scheme.words:
        scheme = Scheme(ngrams=[NGRAM], words=1, cap=scheme.cap)
    index = Index.build(records.items, scheme, workers)
    is_shared = np.append(index.frequencies > 1, False)
    costs = np.rint(_UNITS * index.rarities() ** 2 * is_shared).astype(np.int32)
    budget = Budget(
        *(round(effort * n) for n in (POSTINGS, POSTINGS_PER_PHRASE, LEADERS, _LONGEST_POSTINGS))
    )
    search = PhraseSearch(PhraseReferences(index, costs), "cosine", budget)
    return NeighbourFinder(
        search, Collection(records), min(k, len(records.items) - 1), facts=["topics"]
    )
