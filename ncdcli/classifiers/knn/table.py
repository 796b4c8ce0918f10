"""Nearest neighbours among the rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.classifiers.base import Context, Fitted, Model, Scores
from ncdcli.classifiers.knn import votes
from ncdcli.classifiers.training import Training
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, content
from ncdcli.core.stored import Fields, Stored
from ncdcli.search.selection import Neighbours
from ncdcli.search.tables.search import TableSearch

_INVERSE_SQUARE = 2  # the usual power of distance-weighted voting


@dataclass
class TableKnn(Model):
    search: TableSearch
    labels: Array
    classes: int
    k: int
    power: int  # a vote weighs (1 + distance) ** -power, so 0 is a majority
    smoothing: float = votes.SMOOTHING

    has_neighbours = True
    takes_table = True

    @property
    def confidence_feature_count(self) -> int:
        return 1

    def estimated_ns(self, nbytes: int) -> int:
        return self.search.estimated_ns(nbytes) + 50 * self.classes

    def count_votes(self, found: Neighbours) -> Scores:
        weights = 1 / (1 + found.distances) ** self.power
        by_class = votes.log_shares(self.labels[found.rows], weights, self.classes, self.smoothing)
        similarity = np.clip(1 - found.distances[:, 0] / self.search.diameter, 0, 1)
        return Scores(by_class, similarity[:, None], familiarity=similarity, neighbours=found)

    def score(self, items: Sequence[Item]) -> Scores:
        return self.count_votes(self.search.find(items, self.k))

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        """The item's categories that most of the neighbours with the label share."""
        search = self.search
        packed = search.packing.pack([item])
        is_ally = np.isin(search.tree.input_rows, neighbours[self.labels[neighbours] == label])
        differences = (search.words[:, is_ally] ^ packed.words) | packed.unmatched
        shared = []
        for column, cell in zip(search.packing.columns, content(item).split(b"\t"), strict=True):
            if not column.is_scaled:
                fields = (differences[column.word] >> column.shift) & ((1 << column.bits) - 1)
                if np.median(fields) == 0:
                    shared.append(f"{column.name}={cell.strip().decode(errors='replace')}")
        return shared

    def store(self) -> Fields:
        return {
            "distance": "table",
            "search": self.search.store(),
            "k": self.k,
            "power": self.power,
            "smoothing": self.smoothing,
        }


def restore(stored: Stored, context: Context) -> TableKnn:
    references = len(context.reference_labels)
    return TableKnn(
        k=stored.integer("k", 1, references),
        search=TableSearch.restore(stored.part("search"), references),
        labels=context.reference_labels,
        classes=context.classes,
        power=stored.integer("power"),
        smoothing=stored.positive("smoothing"),
    )


def fit(training: Training) -> Fitted:
    settings, count = training.settings, len(training.items)
    model = TableKnn(
        search=TableSearch.build(training.records, settings),
        labels=training.labels,
        classes=training.classes,
        k=votes.k_for(settings, count),
        power=_INVERSE_SQUARE if settings.vote == "weighted" else 0,
    )

    def leave_one_out(rows: Array) -> Scores:
        found = model.search.find(training.pick(rows), min(model.k + 1, count))
        return model.count_votes(found.without(rows))

    folds = training.folds()
    return Fitted(model, folds, training.map_rows(leave_one_out, folds, releases_gil=True))
