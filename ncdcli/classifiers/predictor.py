"""What every method shares: from labelled records to a model, and from its scores to answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from ncdcli.classifiers import METHODS, held_out, passages
from ncdcli.classifiers.base import Context, Fitted, MethodModule, Model, Scores
from ncdcli.classifiers.calibration import Calibration
from ncdcli.classifiers.training import Training
from ncdcli.core import limits
from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.items import Item, content, total_bytes
from ncdcli.core.records import Records, TableShape
from ncdcli.core.settings import Settings
from ncdcli.core.stored import Fields, Stored
from ncdcli.parallel.tiles import spans
from ncdcli.parallel.workers import Workers
from ncdcli.readers.labels import with_merged_labels
from ncdcli.search.selection import Neighbours

_DECOYS = 300  # enough for their 95th percentile
_NEIGHBOURS_SHOWN = 5  # unless -k asks for a number
_CONFIDENCE_DECIMALS = 4  # as it is printed, so that a threshold agrees with what users see


class Neighbour(NamedTuple):
    id: str
    label: str
    distance: float


class Prediction(NamedTuple):
    label: str  # empty for a blank query
    confidence: float
    distance: float | None = None  # to the nearest reference, for methods that have neighbours
    top: Sequence[tuple[str, float]] = ()
    neighbours: Sequence[Neighbour] = ()
    phrases: Sequence[str] = ()


class Request(NamedTuple):
    """What to work out for each query, beyond its label."""

    top: int = 0
    neighbours: bool = False
    phrases: bool = False
    unknown_below: float = 0.0
    only: tuple[int, ...] = ()  # the classes to choose among, if not all


class _Tile(NamedTuple):
    items: Sequence[Item]
    are_files: Sequence[bool]  # an empty file is a query, but a blank line is none


_BLANK = Prediction("", 0.0)


def _module_of(method: str) -> MethodModule:
    module: Any = import_module(f"ncdcli.classifiers.{METHODS[method].module}")
    return module


def _check_method_takes(records: Records, method: str) -> None:
    most = METHODS[method].most_classes
    if most and (classes := len(set(records.labels))) > most:
        raise DataError(
            f"{records.source}: {classes:,} classes, past the limit of {most:,} for -m {method}; "
            "use -m knn"
        )


def _calibration(fitted: Fitted, training: Training) -> Calibration:
    if not fitted.folds:
        return Calibration.unfitted()
    rows = np.concatenate(fitted.folds)
    scores, queries = Scores.join(fitted.held_out_scores), training.queries(rows)
    stretches = training.records.stretches
    calibration = Calibration.fit(
        scores, queries, training.labels[rows], of_passages=bool(stretches)
    )
    if passages.NEVER_HELD_OUT not in stretches:
        return calibration
    decoys = list(map(held_out.decoy_of, queries[:_DECOYS]))
    return calibration.with_decoys(scores, fitted.model.score(decoys), decoys)


@dataclass
class Predictor:
    method: str
    compressor: str | None  # where the method has a choice of one
    model: Model
    calibration: Calibration
    labels: list[str]  # the classes, in order of first appearance
    exact_labels: bool  # whether another spelling of a label is another label
    reference_ids: list[str]  # these two are empty unless the model has neighbours
    reference_labels: Array
    neighbours_shown: int
    whole_files: bool  # whether it learnt from whole files
    lone_files: bool  # whether most classes had just one or two
    shape: TableShape | None  # of the training table, whose columns queries must have

    @classmethod
    def fit(
        cls, records: Records, settings: Settings, workers: Workers, *, owns_items: bool = False
    ) -> "Predictor":
        """With `owns_items`, the records may be emptied as they are learnt."""
        if not settings.exact_labels:
            records = with_merged_labels(records)
        records.check_classes()
        _check_method_takes(records, settings.method)
        uncut_bytes = total_bytes(records.items) / len(records.items)
        lone_files = passages.are_lone(records)
        # A named compressor keeps the textbook's distances, unless a class is one file, whose
        # distance from a query would say only how long the file is.
        if settings.cut and not settings.on_table and (settings.searches_phrases or lone_files):
            records = passages.cut(records)
        classes = records.classes()
        labels = np.array(records.class_numbers(), np.int32)
        training = Training(
            records, labels, len(classes), settings, workers, uncut_bytes, owns_items
        )
        fitted = _module_of(settings.method).fit(training)
        references = len(labels) if fitted.model.has_neighbours else 0
        has_choice = "compressor" in METHODS[settings.method].options
        return cls(
            method=settings.method,
            compressor=settings.search_compressor if has_choice else None,
            model=fitted.model,
            calibration=_calibration(fitted, training),
            labels=classes,
            exact_labels=settings.exact_labels,
            reference_ids=records.ids[:references],
            reference_labels=labels[:references],
            neighbours_shown=settings.k or _NEIGHBOURS_SHOWN,
            whole_files=records.whole_files,
            lone_files=lone_files,
            shape=records.shape,
        )

    def store(self) -> Fields:
        return {
            "method": self.method,
            "compressor": self.compressor,
            "model": self.model.store(),
            "calibration": self.calibration.store(),
            "labels": self.labels,
            "exact_labels": self.exact_labels,
            "reference_ids": self.reference_ids,
            "reference_labels": self.reference_labels,
            "neighbours_shown": self.neighbours_shown,
            "whole_files": self.whole_files,
            "lone_files": self.lone_files,
            "table": self.shape.store() if self.shape else None,
        }

    @classmethod
    def restore(cls, stored: Stored, workers: Workers) -> "Predictor":
        method = stored.text("method", METHODS)
        labels = stored.list_of("labels", str)
        stored.require("labels", 2 <= len(labels) <= limits.CLASSES)
        ids = stored.list_of("reference_ids", str)
        numbers = stored.bounded("reference_labels", np.int32, len(ids), least=0, below=len(labels))
        context = Context(len(labels), numbers, workers)
        model = _module_of(method).restore(stored.part("model"), context)
        return cls(
            method=method,
            compressor=stored.text("compressor") if stored.has("compressor") else None,
            model=model,
            calibration=Calibration.restore(
                stored.part("calibration"), model.confidence_feature_count
            ),
            labels=labels,
            exact_labels=stored.flag("exact_labels"),
            reference_ids=ids,
            reference_labels=numbers,
            neighbours_shown=stored.integer("neighbours_shown", 1),
            whole_files=stored.flag("whole_files"),
            lone_files=stored.flag("lone_files"),
            shape=TableShape.restore(stored.part("table")) if stored.has("table") else None,
        )

    @property
    def learnt_passages(self) -> bool:
        return self.calibration.length is not None

    @property
    def unknown(self) -> str:
        """What a query with too little confidence is called: never the name of a class."""
        names = ("unknown" + "?" * marks for marks in count())
        return next(name for name in names if name not in self.labels)

    def stream(
        self, batches: Iterable[Records], request: Request, workers: Workers
    ) -> Iterator[tuple[Records, list[Prediction]]]:
        """Answer each batch before the next one is read."""
        task = partial(self._answer, request)
        with workers.pool(task, releases_gil=self.model.releases_gil) as pool:
            for batch in batches:
                self.model.check(batch.items)
                answers = pool.map(self._tiles(batch), "classifying")
                yield batch, list(chain.from_iterable(answers))

    def _tiles(self, batch: Records) -> list[_Tile]:
        lengths = list(map(len, batch.items))
        ns_by_length = {length: self.model.estimated_ns(length) for length in set(lengths)}
        costs = [ns_by_length[length] for length in lengths]
        are_files = batch.are_files or [batch.whole_files] * len(lengths)
        return [_Tile(batch.items[a:b], are_files[a:b]) for a, b in spans(costs)]

    def _answer(self, request: Request, tile: _Tile) -> list[Prediction]:
        are_queries = [
            is_file or content(item).strip() for item, is_file in zip(*tile, strict=True)
        ]
        queries = [item for item, is_query in zip(tile.items, are_queries, strict=True) if is_query]
        answers = iter(self._predictions(request, queries) if queries else ())
        return [next(answers) if is_query else _BLANK for is_query in are_queries]

    def _predictions(self, request: Request, items: list[Item]) -> Iterator[Prediction]:
        """Each field is worked out for all the items at once."""
        scores = self.model.score(items)
        if request.only:
            is_barred = np.isin(np.arange(len(self.labels)), request.only, invert=True)
            scores.by_class[:, is_barred] = -np.inf
        all_confidences = self.calibration.confidences(scores, items).round(_CONFIDENCE_DECIMALS)
        winners = scores.by_class.argmax(axis=1).tolist()
        confidences = all_confidences[np.arange(len(items)), winners].tolist()
        unknown = self.unknown
        labels = [
            unknown if confidence < request.unknown_below else self.labels[winner]
            for winner, confidence in zip(winners, confidences, strict=True)
        ]

        found = scores.neighbours
        nothing: list[Any] = [()] * len(items)
        distances = found.distances[:, 0].tolist() if found else [None] * len(items)
        top = self._top(scores.by_class, all_confidences, request.top) if request.top else nothing
        neighbours = self._neighbours(found) if request.neighbours and found else nothing
        rows = (found or Neighbours.empty(len(items), 0)).rows
        phrases = map(self.model.explain, items, winners, rows) if request.phrases else nothing
        return map(Prediction, labels, confidences, distances, top, neighbours, phrases)

    def _top(
        self, by_class: Array, confidences: Array, count: int
    ) -> list[list[tuple[str, float]]]:
        classes = np.argsort(-by_class, axis=1, kind="stable")[:, :count]
        ranked = np.take_along_axis(confidences, classes, axis=1)
        return [
            list(zip(map(self.labels.__getitem__, numbers), values, strict=True))
            for numbers, values in zip(classes.tolist(), ranked.tolist(), strict=True)
        ]

    def _neighbours(self, found: Neighbours) -> list[list[Neighbour]]:
        def neighbour(row: int, distance: float) -> Neighbour:
            label = self.labels[self.reference_labels[row]]
            return Neighbour(self.reference_ids[row], label, distance)

        rows = found.rows[:, : self.neighbours_shown].tolist()
        distances = found.distances[:, : self.neighbours_shown].tolist()
        return [list(map(neighbour, *query)) for query in zip(rows, distances, strict=True)]
