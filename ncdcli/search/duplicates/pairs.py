"""Finds, for each record, a few others that it duplicates."""

from dataclasses import dataclass

import numpy as np

from ncdcli.compressors.phrase.references import PhraseQueries
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item
from ncdcli.core.settings import Settings
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.search.duplicates.forms import without_siblings
from ncdcli.search.edges import Edges
from ncdcli.search.phrases.budgeted import Budget
from ncdcli.search.phrases.folded import Copies
from ncdcli.search.phrases.search import PhraseSearch
from ncdcli.search.selection import Neighbours

# A duplicate holds a record's rarest phrases, so a small budget finds it. Where the budget does run
# out, as among thousands of filled forms, a miss only keeps a record.
_BUDGET = Budget(postings=300, postings_per_phrase=0, leaders=8, longest_postings=256)
_CANDIDATES = 4  # for each record


def _edges(found: Neighbours, queries: Array) -> Edges:
    is_pair = found.rows >= 0
    return Edges(queries[is_pair.nonzero()[0]], found.rows[is_pair], found.distances[is_pair])


@dataclass
class PairFinder:
    search: PhraseSearch  # of the distinct items
    copies: Copies
    limit: float
    discounts_forms: bool

    @classmethod
    def create(
        cls,
        collection: Collection,
        settings: Settings,
        limit: float,
        discounts_forms: bool,
        workers: Workers,
    ) -> "PairFinder":
        references, copies = collection.indexed(settings, workers, for_duplicates=True)
        return cls(
            PhraseSearch(references, settings.metric, _BUDGET), copies, limit, discounts_forms
        )

    def _checked(
        self, queries: PhraseQueries, asked: Array, excluded: Array, found: Neighbours
    ) -> Edges:
        if self.discounts_forms:
            without_siblings(self.search, queries, asked, excluded, self.limit, found)
        return _edges(found, asked)

    def _own_queries(self) -> PhraseQueries:
        return self.search.references.as_queries(0, len(self.copies.firsts))

    def earlier(self, span: tuple[int, int]) -> Edges:
        """For some of the distinct items, the earlier ones that they duplicate."""
        rows = np.arange(*span)
        found = self.search.find_others(rows, _CANDIDATES, self.limit, earlier_only=True)
        found.rows[found.rows > rows[:, None]] = -1
        return self._checked(self._own_queries(), rows, rows, found)

    def pair(self, row: int, other: int) -> float | None:
        """The distance of two of the distinct items, if the one duplicates the other."""
        queries, rows = self._own_queries(), np.array([row])
        distance = self.search.distance(queries, row, other)
        if distance > self.limit:
            return None
        found = Neighbours(np.array([[other]]), np.array([[distance]]))
        return distance if len(self._checked(queries, rows, rows, found).queries) else None

    def outside(self, items: list[Item]) -> Edges:
        """For other items, those of the collection that they duplicate."""
        queries = self.search.references.encode(items)
        found = self.search.find_encoded(queries, _CANDIDATES, self.limit)
        edges = self._checked(queries, np.arange(len(items)), np.full(len(items), -1), found)
        return edges._replace(references=self.copies.firsts[edges.references])
