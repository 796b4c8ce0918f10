"""The interface of every method: fit a model, score blocks of queries, store it and restore it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from ncdcli.classifiers.training import Training
from ncdcli.core.arrays import Array
from ncdcli.core.errors import UsageError
from ncdcli.core.items import Item
from ncdcli.core.stored import Fields, Stored
from ncdcli.parallel.tiles import tiles_of
from ncdcli.parallel.workers import Workers
from ncdcli.search.selection import Neighbours

Result = TypeVar("Result")


class Scores(NamedTuple):
    """What a model makes of some queries, a row each."""

    by_class: Array  # (queries, classes); the highest wins
    confidence_features: Array  # (queries, a few), which say how far to trust the scores
    familiarity: Array  # from 0 to 1: how much of the query resembles any training row
    neighbours: Neighbours | None = None

    @classmethod
    def join(cls, parts: Iterable["Scores"]) -> "Scores":
        """The rows of several blocks, without their neighbours."""
        parts = list(parts)
        return cls(
            by_class=np.concatenate([part.by_class for part in parts]),
            confidence_features=np.concatenate([part.confidence_features for part in parts]),
            familiarity=np.concatenate([part.familiarity for part in parts]),
        )


class Model(ABC):
    has_neighbours = False  # among the training rows, whose ids and labels are then kept
    takes_table = False  # its queries are rows of attributes

    @property
    def confidence_feature_count(self) -> int:
        return 2

    @property
    def releases_gil(self) -> bool:
        """Whether threads can share the work of `score`."""
        return True

    def prepare(self, workers: Workers) -> None:  # noqa: B027 - most are ready as they are
        """Do on all the cores what the first query would otherwise do on one."""

    def are_queries(self, texts: Sequence[Item], are_files: Sequence[bool]) -> Sequence[object]:
        """False for a text that is none, such as a blank line, which gets an empty label."""
        pairs = zip(texts, are_files, strict=True)
        return [is_file or not isinstance(text, bytes) or text.strip() for text, is_file in pairs]

    def check(self, items: Sequence[Item]) -> None:  # noqa: B027 - most methods take any item
        """Warn about queries that the method cannot score well."""

    @abstractmethod
    def estimated_ns(self, nbytes: int) -> int:
        """Roughly the time that a query of this length takes."""

    @abstractmethod
    def score(self, items: Sequence[Item]) -> Scores:
        """Each item's row depends on that item alone."""

    @abstractmethod
    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        """What in the item spoke for a label, weightiest first. `neighbours` may be empty."""

    def ask(
        self, method: Callable[[Sequence[Item]], Result], training: Training, fold: Array
    ) -> list[Result]:
        """The results of one of its own methods on a fold's queries, a tile at a time."""
        items = training.queries(fold)
        tiles = tiles_of(items, [self.estimated_ns(len(item)) for item in items])
        workers = training.workers
        return list(workers.map(method, tiles, "calibrating", releases_gil=self.releases_gil))

    def labels_of(self, reference: int) -> list[int]:
        """If references may have several."""
        return []

    def rules(self, labels: Sequence[str]) -> Iterator[str]:
        """The model as lines for people to read."""
        raise UsageError("only -m tree and -m forest have rules")

    @abstractmethod
    def store(self) -> Fields:
        """Every array and constant that its answers depend on. See `docs/model-format.md`."""


class Fitted(NamedTuple):
    """A model of all the rows, and how the method scored rows that it had not seen."""

    model: Model
    folds: list[Array]
    held_out_scores: list[Scores]  # of the folds' rows, in order and in any blocks


class Context(NamedTuple):
    """What a model that is being restored learns from the rest of its file, and from its user."""

    classes: int
    reference_labels: Array  # int32, each below `classes`; empty for a model without neighbours
    workers: Workers


class MethodModule(Protocol):
    def fit(self, training: Training) -> Fitted: ...

    def restore(self, stored: Stored, context: Context) -> Model:
        """The model whose `store` gave these fields. Every one of them is checked."""
