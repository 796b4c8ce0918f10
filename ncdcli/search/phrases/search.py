"""Runs the kernels: exactly, or within a budget of postings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ncdcli.compressors.phrase.references import PhraseQueries, PhraseReferences
from ncdcli.compressors.phrase.scheme import LEVELS
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item
from ncdcli.distances.metrics import NUMBER_OF
from ncdcli.search.phrases import steps
from ncdcli.search.phrases.bitmaps import Bitmaps, Tallies
from ncdcli.search.phrases.budgeted import Budget, search_within_budget
from ncdcli.search.phrases.exact import search_exactly
from ncdcli.search.selection import Neighbours

_NO_COST = 2**31 - 1  # a `private_cost` that no phrase reaches
_MAX_SCAN_NS = 50_000  # caps the estimate: most searches prune the scan, and tiny tiles are slow
_SPARE_LEADERS = 3  # beyond k, so that one false leader does not spoil a bound


class PhraseSearch:
    """Gives the same neighbours as comparing with every reference, unless it has a budget."""

    releases_gil = True

    def __init__(
        self,
        references: PhraseReferences,
        metric: str,
        budget: Budget | None = None,
    ) -> None:
        index = references.index
        self.references = references
        self.metric = metric
        self._budget = budget
        self.collection = steps.IndexArrays(
            rows=index.rows,
            postings=index.thin_postings(budget.longest_postings) if budget else index.postings,
            costs=references.costs,
            sizes=references.sizes,
            levels=index.levels,
            depths=index.depths,
            top_level=int(index.levels.max()),
        )
        self._bitmaps = Bitmaps.none() if budget else Bitmaps.of(index.postings, len(index.levels))
        self._idle_scratch: list[steps.SearchScratch] = []

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_idle_scratch": []}

    def estimated_ns(self, nbytes: int) -> int:
        scan_ns = 0 if self._budget else min(len(self.references.sizes) // 2, _MAX_SCAN_NS)
        return 5000 + 60 * nbytes + scan_ns

    @contextmanager
    def scratch(self, phrases: int) -> Iterator[steps.SearchScratch]:
        """Lend scratch for queries of up to `phrases`. It is reused, as zeroing it is slow."""
        try:
            scratch = self._idle_scratch.pop()
        except IndexError:
            scratch = self._new_scratch(phrases)
        if len(scratch.known) < phrases:
            scratch = self._new_scratch(phrases)
        yield scratch
        self._idle_scratch.append(scratch)

    def _new_scratch(self, phrases: int) -> steps.SearchScratch:
        count = len(self.references.sizes)
        room = 2 * phrases
        return steps.SearchScratch(
            sums=np.zeros(count, np.int32),
            listed=np.empty(count + 1, np.int32),
            bins=np.empty(max(count, room), np.uint8),
            counts=np.empty(steps.BINS + 1, np.int32),
            known=np.empty(room, np.int32),
            ordered=np.empty(room, np.int32),
            marks=np.zeros(len(self.references.costs), np.uint16),
            unread=np.zeros(LEVELS, np.int64),
        )

    def _run(
        self,
        queries: PhraseQueries,
        asked: Array,
        excluded: Array,
        k: int,
        limit: float,
        private_cost: int = _NO_COST,
    ) -> Neighbours:
        budget = self._budget
        leaders = max(k + _SPARE_LEADERS, budget.leaders if budget else 0)
        is_by_rarity = self.references.private_cost is not None
        goal = steps.Goal(NUMBER_OF[self.metric], float(limit), leaders, is_by_rarity, private_cost)
        offsets = queries.phrases.offsets
        longest = int((offsets[asked + 1] - offsets[asked]).max(initial=0))
        found = Neighbours.empty(len(asked), k)
        with self.scratch(longest) as scratch:
            search = steps.SearchState(goal, self.collection, scratch)
            if budget:
                distances = np.empty(leaders)
                search_within_budget(search, budget, queries, asked, excluded, distances, found)
            else:
                tallies = Tallies.like(self._bitmaps)
                search_exactly(search, self._bitmaps, tallies, queries, asked, excluded, found)
        return found

    def find_encoded(
        self, queries: PhraseQueries, k: int, limit: float = np.inf, excluded: Array | None = None
    ) -> Neighbours:
        """The k nearest within `limit`. `excluded` has a row for each query to skip, or -1."""
        count = len(queries.sizes)
        excluded = np.full(count, -1) if excluded is None else excluded
        return self._run(queries, np.arange(count), excluded, k, limit)

    def find(self, items: Sequence[Item], k: int, limit: float = np.inf) -> Neighbours:
        return self.find_encoded(self.references.encode(items), k, limit)

    def find_others(self, rows: Array, k: int, limit: float = np.inf) -> Neighbours:
        """Find the neighbours of the references in `rows`, leaving out each one itself."""
        references = self.references
        everything = references.as_queries(0, len(references.sizes))
        private_cost = references.private_cost or _NO_COST
        return self._run(everything, rows, rows, k, limit, private_cost)
