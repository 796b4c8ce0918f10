"""Nearest neighbours among the rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.arrays import Array
from ncdcli.classifiers import ballots
from ncdcli.classifiers.base import Fitted, Judgement, Model, Training
from ncdcli.engine.neighbours import Neighbours, without_self
from ncdcli.items import Item, content
from ncdcli.tables.search import TableSearch


@dataclass
class TableKnn(Model):
    search: TableSearch
    labels: Array
    classes: int
    k: int
    weighted: bool

    def effort(self, nbytes: int) -> int:
        return self.search.effort(nbytes) + 50 * self.classes

    def _vote(self, found: Neighbours) -> Judgement:
        weights = 1 / (1 + found.distances) ** 2 if self.weighted else np.ones(found.rows.shape)
        similarity = np.clip(1 - found.distances[:, 0] / self.search.diameter, 0, 1)
        scores = ballots.counted(self.labels[found.rows], weights, self.classes)
        return Judgement(scores, similarity[:, None], similarity, found)

    def judge(self, items: Sequence[Item]) -> Judgement:
        return self._vote(self.search.find(items, self.k))

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        """The item's categories that most of the neighbours with the label share."""
        assert neighbours is not None
        search, packed = self.search, self.search.packing.pack([item])
        allies = np.isin(search.rows, neighbours[self.labels[neighbours] == label])
        differ = search.words[:, allies] ^ packed.words | packed.unmatched
        return [
            f"{column.name}={cell.strip().decode(errors='replace')}"
            for column, cell in zip(search.packing.columns, content(item).split(b"\t"), strict=True)
            if column.word >= 0
            and np.median(differ[column.word] >> column.shift & (1 << column.bits) - 1) == 0
        ]


def fit(training: Training) -> Fitted:
    settings, count = training.settings, len(training.items)
    search, k = TableSearch.build(training.records, settings), ballots.k_for(settings, count)
    model = TableKnn(search, training.labels, training.classes, k, settings.vote == "weighted")
    folds = training.folds()

    def judge(rows: Array) -> Judgement:
        return model._vote(without_self(search.find(training.pick(rows), min(k + 1, count)), rows))

    return Fitted(model, folds, training.apply_to_rows(judge, folds, threads=True))
