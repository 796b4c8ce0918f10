"""`knn`: nearest neighbours under any compressor. `phrase` has a vote of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ncdcli.arrays import Array
from ncdcli.classifiers import ballots, phrase_knn
from ncdcli.classifiers.base import Fitted, Judgement, Model, Training
from ncdcli.compressors.phrase import PhraseReferences
from ncdcli.engine.measure import Measure, longest
from ncdcli.engine.neighbours import (
    ExactSearch,
    Neighbours,
    Search,
    ShortlistSearch,
    guide_for,
    without_self,
)
from ncdcli.engine.workers import Workers
from ncdcli.items import Item, identical
from ncdcli.settings import Settings

_POWER = 8  # chosen on held-out training rows of the benchmark sets, with gzip

# Searching held-out rows exactly could take far longer than the queries do.
_CALIBRATION_SHORTLIST = 64
_CALIBRATION_NS = 1_000_000_000


def vote(
    items: Sequence[Item],
    found: Neighbours,
    references: Sequence[Item],
    labels: Array,
    classes: int,
    settings: Settings,
) -> Judgement:
    weights = np.ones(found.rows.shape)
    if settings.vote != "majority":
        # No real compressor puts a copy at distance 0, so copies are told by their bytes.
        copies = [
            [identical(item, references[row]) for row in rows]
            for item, rows in zip(items, found.rows.tolist(), strict=True)
        ]
        weights = ballots.closeness(found.distances, np.array(copies), _POWER)
    scores = ballots.counted(labels[found.rows], weights + 1e-6, classes)
    similarity = np.clip(1 - found.distances, 0, 1)
    cues = np.column_stack([similarity[:, 0], similarity[:, 0] - similarity[:, -1]])
    return Judgement(scores, 4 * cues, similarity[:, 0], found)


@dataclass
class CodecKnn(Model):
    """Holds the references as they are: their sizes depend on the installed libraries."""

    items: Sequence[Item]
    labels: Array
    classes: int
    whole_files: bool
    settings: Settings
    workers: Workers

    def __post_init__(self) -> None:
        self.measure = Measure.settle(self.settings, "phrase", self.whole_files)
        self.references = self.measure.prepare(self.items, self.workers)
        self.longest = longest(self.items)
        self.k = ballots.k_for(self.settings, len(self.items))
        length, metric = self.settings.shortlist, self.measure.metric
        self.search = self.shortlisted(length) if length else ExactSearch(self.references, metric)

    @cached_property
    def guide(self) -> PhraseReferences:
        return guide_for(self.items, self.workers.map)

    @cached_property
    def _rarities(self) -> PhraseReferences:
        return self.guide.index.by_rarity()

    def shortlisted(self, length: int) -> Search:
        return ShortlistSearch(self.references, self.measure.metric, self.guide, length)

    @property
    def threads(self) -> bool:
        return self.search.threads

    def check(self, items: Sequence[Item]) -> None:
        self.measure.check_window(longest(items), self.longest)

    def effort(self, nbytes: int) -> int:
        return self.search.effort(nbytes)

    def judge(self, items: Sequence[Item]) -> Judgement:
        return self.vote(items, self.search.find(items, self.k))

    def vote(self, items: Sequence[Item], found: Neighbours) -> Judgement:
        return vote(items, found, self.items, self.labels, self.classes, self.settings)

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        assert neighbours is not None
        return self._rarities.quote_shared(item, neighbours, self.labels[neighbours] == label)

    def judge_own(self, search: Search, rows: Array) -> Judgement:
        items = [self.items[row] for row in rows]
        found = without_self(search.find(items, min(self.k + 1, len(self.items))), rows)
        return self.vote(items, found)

    def judge_apart(self, training: Training, labels: Array, rows: Array) -> Judgement:
        """Held-out passages, judged by the rows whose label is not -1."""
        guide = replace(self.guide)
        guide.sizes[labels < 0] = np.nan
        length = min(_CALIBRATION_SHORTLIST, int((labels >= 0).sum()))
        search = ShortlistSearch(self.references, self.measure.metric, guide, length)
        items = training.queries(rows)
        return self.vote(items, search.find(items, min(self.k, length)))


def fit(training: Training) -> Fitted:
    if training.settings.on_table:
        from ncdcli.classifiers import table_knn

        return table_knn.fit(training)
    if training.settings.search_compressor == "phrase":
        return phrase_knn.fit(training)
    records = training.records
    rows = records.items, training.labels, training.classes, records.whole_files
    model = CodecKnn(*rows, training.settings.suited_to(training.items), training.workers)
    model.measure.check_sees_copies(training.items)
    search = model.shortlisted(_CALIBRATION_SHORTLIST)
    effort = search.effort(sum(map(len, training.items)) // len(training.items))
    folds = training.folds(max(_CALIBRATION_NS // effort, 10))
    if not records.stretches:
        judge = partial(model.judge_own, search)
        return Fitted(model, folds, training.apply_to_rows(judge, folds, search.threads))
    held: list[Judgement] = []
    for fold, labels in zip(folds, training.labellings(folds)[1:], strict=True):
        judge = partial(model.judge_apart, training, labels)
        held += training.apply_to_rows(judge, [fold], search.threads)
    return Fitted(model, folds, held)
