"""What a method trains on.

Weights and confidence must be learnt from rows that the model has not seen. So most methods build
one model of all rows, and one more for each *fold* that is held out. A *labelling* says which rows
a model learns from: it is the array of labels, with -1 for each row that is left out.

Every model counts the size of a class over all rows. A held-out row makes a small class much
smaller just where it is the right answer, and size would then seem to speak against a class.

Passages of genomes are never left out. A model without one would know nothing of it, so they all
stay in, and a fold's rows are asked with errors added instead (`held_out.py`).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ncdcli.classifiers import held_out
from ncdcli.classifiers.passages import NEVER_HELD_OUT
from ncdcli.core import limits
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, total_bytes
from ncdcli.core.kinds import Kind
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.parallel.workers import Workers

Result = TypeVar("Result")

HELD_OUT_ROWS = 1500  # enough to fit a few weights; more bought no accuracy
_BALANCED_ROWS = 20_000  # so that even a rare class has some among them
_HELD_OUT_CELLS = 1_000_000  # of rows times classes, which bounds the memory to fit them
_TILE_ROWS = 32  # few, since a row may cost a compression for each reference


@dataclass
class Training:
    records: Records
    labels: Array  # int32, each below `classes`
    classes: int
    settings: Settings
    workers: Workers
    uncut_bytes: float = 0  # the mean length of the references, if the rows are passages of them
    owns_items: bool = False  # whether nobody else holds the list of them

    @property
    def items(self) -> Sequence[Item]:
        return self.records.items

    @property
    def has_letters(self) -> bool:
        """Whether letter case and white space may be folded."""
        return self.records.kind is not Kind.BINARY

    @cached_property
    def _stretches(self) -> Array:
        """A row that is no passage is a stretch of its own."""
        return np.array(self.records.stretches or range(len(self.labels)))

    def pick(self, rows: Array) -> list[Item]:
        return [self.items[row] for row in rows.tolist()]

    def forget_items_but(self, folds: list[Array]) -> None:
        """Free the memory of the rest, if a method needs only held-out rows from now on."""
        if self.owns_items and not self.records.stretches:
            items = self.records.items
            kept = {row: items[row] for fold in folds for row in fold.tolist()}
            items[:] = [kept.get(row, b"") for row in range(len(items))]

    def check_memory(self, per_byte: float) -> None:
        """Refuse early if the method needs more than there is, at this much for each byte."""
        what = f"-m {self.settings.method} on this much data"
        limits.check_memory(per_byte * total_bytes(self.items), what, "try -m knn, or fewer rows")

    def folds(self, max_rows: int | None = None) -> list[Array]:
        """Sets of rows to hold out, one set at a time."""
        rng = np.random.default_rng(self.settings.seed)
        usual = _BALANCED_ROWS if self.settings.balanced else HELD_OUT_ROWS
        count = max(min(max_rows or usual, _HELD_OUT_CELLS // self.classes), 1)
        if NEVER_HELD_OUT in self.records.stretches:
            return [np.sort(rng.permutation(len(self.labels))[:count])]
        return held_out.folds(self.labels, self._stretches, count, rng)

    def without(self, fold: Array) -> Array:
        """The labelling that leaves out some rows, and the rest of their stretches."""
        stretches = self._stretches
        is_held_out = np.isin(stretches, stretches[fold], kind="table")
        return np.where(is_held_out & (stretches != NEVER_HELD_OUT), -1, self.labels)

    def labellings(self, folds: list[Array]) -> list[Array]:
        """That of all rows, and then one without each fold."""
        return [self.labels, *map(self.without, folds)]

    def by_class(self, labelling: Array) -> list[list[Item]]:
        return list(map(self.pick, held_out.rows_by_class(labelling, self.classes)))

    def queries(self, rows: Array) -> list[Item]:
        """Held-out rows, as they are put to a model."""
        if not self.records.stretches:
            return self.pick(rows)
        return [held_out.query_of(self.records, row) for row in rows.tolist()]

    def map_rows(
        self, task: Callable[[Array], Result], folds: list[Array], *, releases_gil: bool
    ) -> list[Result]:
        """What a task makes of the row numbers of the folds, a tile at a time."""
        tiles = [
            rows[at : at + _TILE_ROWS] for rows in folds for at in range(0, len(rows), _TILE_ROWS)
        ]
        return list(self.workers.map(task, tiles, "calibrating", releases_gil=releases_gil))
