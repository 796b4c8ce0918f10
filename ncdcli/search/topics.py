"""Finds the neighbours of every item under `topics`, within a budget, for a graph of them."""

from ncdcli.compressors.phrase.compressor import create_indexed
from ncdcli.compressors.phrase.index import Index
from ncdcli.core.records import Records
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.search.nearest import NeighbourFinder
from ncdcli.search.phrases.budgeted import Budget
from ncdcli.search.phrases.search import PhraseSearch

# Tuned: see `scripts/tune.py`.
POSTINGS = 12_000  # how many postings each item may read,
POSTINGS_PER_PHRASE = 50  # or this many for each of its phrases, if that is more
LEADERS = 150  # candidates whose exact distances are computed

_MAX_PHRASE_POSTINGS = 3000  # a commoner phrase says little of a topic, and is sampled


def topic_finder(
    records: Records, k: int, workers: Workers, effort: float = 1, metric: str = "cosine"
) -> NeighbourFinder:
    """`effort` scales the budget above. A small k needs less of it."""
    topics = create_indexed("topics", records.kind)
    index = Index.build(records.items, topics.scheme(records.items), workers)
    usual = POSTINGS, POSTINGS_PER_PHRASE, LEADERS, _MAX_PHRASE_POSTINGS
    budget = Budget(*(round(effort * amount) for amount in usual))
    search = PhraseSearch(topics.costed(index, metric), metric, budget)
    k = min(k, len(records.items) - 1)
    return NeighbourFinder(search, Collection(records), k, facts=["topics", metric])
