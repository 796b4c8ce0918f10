"""The interface of every method: fit a model, and let it judge blocks of queries."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdcli import limits
from ncdcli.arrays import Array
from ncdcli.classifiers import held_out
from ncdcli.compressors.base import Result
from ncdcli.engine.neighbours import Neighbours, tiles
from ncdcli.engine.workers import Workers
from ncdcli.errors import UsageError
from ncdcli.items import Item
from ncdcli.passages import NEVER_HELD_OUT
from ncdcli.records.batch import Records
from ncdcli.settings import Settings

_HELD_ROWS = 1500  # enough to fit a few weights; more bought no accuracy
_HELD_CELLS = 1_000_000  # of rows times classes
_SMALL_CLASS_ROWS = 50  # on average; one row more or less hardly shows in a larger class


class Judgement(NamedTuple):
    """What a model makes of some queries, a row each."""

    scores: Array  # a column for each class; the highest wins
    cues: Array  # a few columns that say how far to trust the scores
    familiarity: Array  # from 0 to 1: how much of the query resembles any training row
    neighbours: Neighbours | None = None

    @classmethod
    def join(cls, parts: Iterable["Judgement"]) -> "Judgement":
        """One judgement from several, without their neighbours."""
        columns = zip(*(part[:3] for part in parts), strict=True)
        scores, cues, familiarity = map(np.concatenate, columns)
        return cls(scores, cues, familiarity)


class Model(ABC):
    @property
    def threads(self) -> bool:
        """Whether `judge` releases the GIL, so that threads can share the work."""
        return True

    def check(self, items: Sequence[Item]) -> None:  # noqa: B027 - most methods take any item
        """Warn about queries that the method cannot judge well."""

    @abstractmethod
    def effort(self, nbytes: int) -> int:
        """Roughly the nanoseconds that a query of this length takes."""

    @abstractmethod
    def judge(self, items: Sequence[Item]) -> Judgement:
        """Each item's row depends on that item alone."""

    @abstractmethod
    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        """What in the item spoke for a label, weightiest first."""

    def rules(self, labels: Sequence[str]) -> Iterator[str]:
        """The model as lines for people to read."""
        raise UsageError("only -m tree and -m forest have rules")


@dataclass
class Training:
    records: Records
    labels: Array  # int32, each below `classes`
    classes: int
    settings: Settings
    workers: Workers
    uncut_bytes: float = 0  # the mean length of the references, if the rows are passages of them

    @property
    def items(self) -> Sequence[Item]:
        return self.records.items

    def folds(self, most: int = _HELD_ROWS) -> list[Array]:
        """Sets of rows to hold out, one set at a time, for choosing weights and confidence."""
        rng, stretches = np.random.default_rng(self.settings.seed), self.records.stretches
        most = max(min(most, _HELD_CELLS // self.classes), 1)
        if not stretches:
            return held_out.folds_of_rows(self.labels, most, rng)
        if NEVER_HELD_OUT in stretches:
            return [np.sort(rng.permutation(len(stretches))[:most])]
        return held_out.folds_of_stretches(self.labels, np.array(stretches), most, rng)

    def labellings(self, folds: list[Array]) -> list[Array]:
        """All the labels, then for each fold the labels with -1 for the stretches of its rows."""
        stretches = np.array(self.records.stretches or np.arange(len(self.labels)))
        left_out = (np.isin(stretches, stretches[held]) & (stretches >= 0) for held in folds)
        return [self.labels, *(np.where(rows, -1, self.labels) for rows in left_out)]

    def labels_for_sizes(self, labels: Array) -> Array:
        """The labelling by which to count how large each class is, for a model of `labels`.

        A held-out row leaves a small class much smaller, just where that class is the right
        answer. Counted so, size would seem to speak against a class.
        """
        return self.labels if len(labels) < _SMALL_CLASS_ROWS * self.classes else labels

    def queries(self, rows: Array) -> list[Item]:
        """Held-out rows, as they are put to a model."""
        if not self.records.stretches:
            return self.pick(rows)
        return [held_out.query_of(self.records, row) for row in rows.tolist()]

    def by_class(self, labels: Array) -> list[list[Item]]:
        """The items of each class under one of the labellings."""
        order = np.argsort(labels, kind="stable")
        parts = np.split(order, np.searchsorted(labels[order], np.arange(self.classes)))
        return [self.pick(rows) for rows in parts[1:]]

    def check_memory(self, per_byte: float) -> None:
        """Refuse early if the method needs more than there is, at this much for each byte."""
        what = f"-m {self.settings.method} on this much data"
        limits.check_memory(per_byte * sum(map(len, self.items)), what, "try -m knn, or fewer rows")

    def pick(self, rows: Array) -> list[Item]:
        return [self.items[row] for row in rows.tolist()]

    def apply(
        self, task: Callable[[list[Item]], Result], model: Model, rows: Array
    ) -> list[Result]:
        """Run one of a model's methods on some of the rows, a tile at a time."""
        items = self.queries(rows)
        parts = [items[a:b] for a, b in tiles([model.effort(len(item)) for item in items])]
        return list(self.workers.map(task, parts, "calibrating", threads=model.threads))

    def apply_to_rows(
        self, task: Callable[[Array], Result], folds: list[Array], threads: bool
    ) -> list[Result]:
        """Run a task on the row numbers of the folds, a few at a time."""
        parts = [rows[at : at + 32] for rows in folds for at in range(0, len(rows), 32)]
        return list(self.workers.map(task, parts, "calibrating", threads=threads))


class Fitted(NamedTuple):
    """A model of all the rows, and how the method judged rows that it had not seen."""

    model: Model
    folds: list[Array]
    held: list[Judgement]  # of the folds' rows, in order and in any blocks


Fit = Callable[[Training], Fitted]
