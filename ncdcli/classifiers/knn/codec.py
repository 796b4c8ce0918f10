"""Nearest neighbours under a named compressor, with the textbook's distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.base import Context, Fitted, Model, Scores
from ncdcli.classifiers.knn import votes
from ncdcli.classifiers.knn.explanation import shared_words
from ncdcli.classifiers.training import Training
from ncdcli.compressors.code.compressor import Code, CodeOfFormat2
from ncdcli.compressors.phrase.format2 import KmersOfFormat2
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, identical, longest, total_bytes
from ncdcli.core.kinds import Kind
from ncdcli.core.settings import Settings
from ncdcli.core.stored import Fields, Stored, store_files, store_items
from ncdcli.distances.measure import Measure
from ncdcli.parallel.workers import Workers
from ncdcli.search.neighbours import ExactSearch, Search, ShortlistSearch
from ncdcli.search.selection import Neighbours

CLOSENESS_POWER = 8  # high, since gzip's distances lie close together; see `scripts/tune.py`

# Searching held-out rows exactly could take far longer than the queries do.
_CALIBRATION_SHORTLIST = 64
_CALIBRATION_NS = 1_000_000_000
_MIN_HELD_OUT = 10  # rows, however slow the compressor is
_KINDS = [kind.value for kind in Kind]


class Vote(NamedTuple):
    k: int
    is_weighted: bool
    closeness_power: float
    least_weight: float = 1e-6  # so that unrelated neighbours still vote, if no others do
    smoothing: float = votes.SMOOTHING
    feature_scale: float = 4  # similarities are small, and calibration expects features near 1

    @classmethod
    def of(cls, settings: Settings, references: int) -> "Vote":
        return cls(votes.k_for(settings, references), settings.vote != "majority", CLOSENESS_POWER)

    def scores(
        self,
        items: Sequence[Item],
        found: Neighbours,
        references: Sequence[Item],
        labels: Array,
        classes: int,
    ) -> Scores:
        weights = np.ones(found.rows.shape)
        if self.is_weighted:
            # No real compressor puts a copy at distance 0, so copies are told by their bytes.
            is_copy = [
                [identical(item, references[row]) for row in rows]
                for item, rows in zip(items, found.rows.tolist(), strict=True)
            ]
            weights = votes.closeness(found.distances, np.array(is_copy), self.closeness_power)
        weights = weights + self.least_weight
        by_class = votes.log_shares(labels[found.rows], weights, classes, self.smoothing)
        similarity = np.clip(1 - found.distances, 0, 1)
        nearest, furthest = similarity[:, 0], similarity[:, -1]
        features = self.feature_scale * np.column_stack([nearest, nearest - furthest])
        return Scores(by_class, features, familiarity=nearest, neighbours=found)

    def store(self) -> Fields:
        return {
            "k": self.k,
            "weighted": self.is_weighted,
            "closeness_power": self.closeness_power,
            "least_weight": self.least_weight,
            "smoothing": self.smoothing,
            "feature_scale": self.feature_scale,
        }

    @classmethod
    def restore(cls, stored: Stored, references: int) -> "Vote":
        return cls(
            k=stored.integer("k", 1, references),
            is_weighted=stored.flag("weighted"),
            closeness_power=stored.positive("closeness_power"),
            least_weight=stored.positive("least_weight"),
            smoothing=stored.positive("smoothing"),
            feature_scale=stored.positive("feature_scale"),
        )


@dataclass
class CodecKnn(Model):
    """It stores the references as they are: their sizes depend on the installed libraries."""

    items: Sequence[Item]
    labels: Array
    classes: int
    measure: Measure
    vote: Vote
    shortlist: int | None
    scheme: Scheme  # of the phrases that pick shortlists, and that explain
    workers: Workers

    has_neighbours = True

    def __post_init__(self) -> None:
        self._references = self.measure.prepare(self.items, self.workers)
        self._longest = longest(self.items)
        self._search: Search = ExactSearch(self._references, self.measure.metric)
        if self.shortlist:
            self._search = self.shortlisted(self.shortlist)

    @cached_property
    def _index(self) -> Index:
        return Index.build(self.items, self.scheme, self.workers)

    @cached_property
    def _by_rarity(self) -> PhraseReferences:
        return PhraseReferences.by_rarity(self._index)

    def shortlisted(self, length: int) -> ShortlistSearch:
        guide = PhraseReferences.by_count(self._index)
        return ShortlistSearch(self._references, self.measure.metric, guide, length)

    @property
    def releases_gil(self) -> bool:
        return self._search.releases_gil

    def check(self, items: Sequence[Item]) -> None:
        self.measure.check_window(longest(items), self._longest)

    def estimated_ns(self, nbytes: int) -> int:
        return self._search.estimated_ns(nbytes)

    def count_votes(self, items: Sequence[Item], found: Neighbours) -> Scores:
        return self.vote.scores(items, found, self.items, self.labels, self.classes)

    def score(self, items: Sequence[Item]) -> Scores:
        return self.count_votes(items, self._search.find(items, self.vote.k))

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        return shared_words(self._by_rarity, item, neighbours, self.labels[neighbours] == label)

    def store(self) -> Fields:
        return {
            "distance": "codec",
            "items": store_items(self.items),
            "files": store_files(self.items) if isinstance(self.measure.compressor, Code) else None,
            "measure": self.measure.store(),
            "kind": self.measure.compressor.kind.value,
            "vote": self.vote.store(),
            "shortlist": self.shortlist,
            "scheme": self.scheme.store(),
        }


def restore(stored: Stored, context: Context) -> CodecKnn:
    references = len(context.reference_labels)
    vote = Vote.restore(stored.part("vote"), references)
    items = stored.items("items", references)
    kind = Kind(stored.text("kind", _KINDS))
    measure = Measure.restore(stored.part("measure"), kind)
    if stored.has("files"):
        items = stored.files("files", items)
    elif isinstance(measure.compressor, Code):  # format 2 knew no languages
        measure = measure._replace(compressor=CodeOfFormat2("code", 0, None, kind))
    is_of_kmers = kind is Kind.DNA and measure.compressor.name == "phrase"
    if is_of_kmers and not stored.part("scheme").has("of_genomes"):  # format 2 has no such field
        measure = measure._replace(compressor=KmersOfFormat2("phrase", 0, None, kind))
    return CodecKnn(
        vote=vote,
        items=items,
        labels=context.reference_labels,
        classes=context.classes,
        measure=measure,
        shortlist=stored.optional_integer("shortlist", 1),
        scheme=Scheme.restore(stored.part("scheme")),
        workers=context.workers,
    )


def _leave_one_out(model: CodecKnn, search: Search, rows: Array) -> Scores:
    items = [model.items[row] for row in rows]
    found = search.find(items, min(model.vote.k + 1, len(model.items)))
    return model.count_votes(items, found.without(rows))


def _score_passages(
    model: CodecKnn, training: Training, search: ShortlistSearch, rows: Array
) -> Scores:
    items = training.queries(rows)
    return model.count_votes(items, search.find(items, min(model.vote.k, search.length)))


def fit(training: Training) -> Fitted:
    records, settings = training.records, training.settings
    model = CodecKnn(
        items=records.items,
        labels=training.labels,
        classes=training.classes,
        measure=Measure.for_search(settings, records),
        vote=Vote.of(settings, len(records.items)),
        shortlist=settings.shortlist,
        scheme=Scheme.choose(records.items, records.kind),
        workers=training.workers,
    )
    model.measure.check_sees_copies(records.items)
    search = model.shortlisted(_CALIBRATION_SHORTLIST)
    row_ns = search.estimated_ns(total_bytes(records.items) // len(records.items))
    folds = training.folds(max(_CALIBRATION_NS // row_ns, _MIN_HELD_OUT))
    if not records.stretches:
        task = partial(_leave_one_out, model, search)
        return Fitted(model, folds, training.map_rows(task, folds, releases_gil=model.releases_gil))
    scores: list[Scores] = []
    for fold in folds:
        is_left_out = training.without(fold) < 0
        search = model.shortlisted(min(_CALIBRATION_SHORTLIST, int((~is_left_out).sum())))
        search.guide.sizes[is_left_out] = np.nan  # which no search finds
        task = partial(_score_passages, model, training, search)
        scores += training.map_rows(task, [fold], releases_gil=model.releases_gil)
    return Fitted(model, folds, scores)
