"""What every method shares: from labelled records to a model, and from its scores to answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, compress, count
from typing import Any, NamedTuple

import numpy as np

from ncdcli.classifiers import METHODS, passages
from ncdcli.classifiers.base import Context, Model
from ncdcli.classifiers.calibration import Calibration
from ncdcli.classifiers.fitting import check_method_takes, fit_model, module_of
from ncdcli.classifiers.training import Training
from ncdcli.core import limits
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, Textless, total_bytes
from ncdcli.core.records import NONE, Records, labels_in
from ncdcli.core.schema import Schema
from ncdcli.core.settings import Settings
from ncdcli.core.stored import Fields, Stored
from ncdcli.parallel.tiles import spans
from ncdcli.parallel.workers import Workers
from ncdcli.readers.labels import with_merged_labels
from ncdcli.search.selection import Neighbours

_NEIGHBOURS_SHOWN = 5  # unless -k asks for a number
_CONFIDENCE_DECIMALS = 4  # as it is printed, so that a threshold agrees with what users see


class Neighbour(NamedTuple):
    id: str
    label: str
    distance: float


class Prediction(NamedTuple):
    label: str  # empty for a blank query, or for one that has none of several labels
    confidence: float
    distance: float | None = None  # to the nearest reference, for methods that have neighbours
    top: Sequence[tuple[str, float]] = ()
    neighbours: Sequence[Neighbour] = ()
    phrases: Sequence[str] = ()
    margin: float = 0.0  # the gap between the two greatest confidences
    labels: Sequence[str] = ()  # where a row may have several: those that `label` joins
    given: float | None = None  # in an evaluation, the probability of the row's own label


class Request(NamedTuple):
    """What to work out for each query, beyond its label."""

    top: int = 0
    neighbours: bool = False
    phrases: bool = False
    unknown_below: float = 0.0
    only: tuple[int, ...] = ()  # the classes to choose among, if not all
    given: bool = False  # for queries that have labels


class _Tile(NamedTuple):
    items: Sequence[Item]
    are_files: Sequence[bool]  # an empty file is a query, but a blank line is none
    labels: Sequence[str]  # their own, if the request is for `given`


_BLANK = Prediction("", 0.0)


def _restore_model(stored: Stored, method: str, labels: list[str], context: Context) -> Model:
    """Each of the rarer kinds of model is imported only for a file that holds one."""
    fields = stored.part("model")
    if fields.has("scripts"):
        from ncdcli.classifiers.languages import model as languages

        return languages.restore(fields, context)
    if stored.part("calibration").has("threshold"):
        from ncdcli.classifiers import several

        return several.restore(fields, context, labels)
    model = module_of(method).restore(fields, context)
    if not fields.has("pupil"):
        return model
    from ncdcli.classifiers.unlabelled.model import restore

    return restore(model, fields.part("pupil"), context)


@dataclass
class Predictor:
    method: str
    compressor: str | None  # where the method has a choice of one
    model: Model
    calibration: Calibration
    labels: list[str]  # the classes, in order of first appearance; `NONE` may be one
    exact_labels: bool  # whether another spelling of a label is another label
    reference_ids: list[str]  # these two are empty unless the model has neighbours
    reference_labels: Array
    neighbours_shown: int
    whole_files: bool  # whether it learnt from whole files
    has_class_files: bool  # whether most classes had just one or two
    schema: Schema  # how the training data was read
    texts: Sequence[Item] = ()  # of the references, if their owner keeps them anyway; never saved

    def __setstate__(self, state: dict[str, Any]) -> None:
        """joblib maps arrays read-only, and kernels take them writable, so they are copied."""
        import pickle

        vars(self).update(pickle.loads(pickle.dumps(state, 4)))  # protocol 5 keeps them read-only

    @classmethod
    def fit(
        cls,
        records: Records,
        settings: Settings,
        workers: Workers,
        unlabelled: Records | None = None,
        *,
        owns_items: bool = False,
    ) -> "Predictor":
        """With `owns_items`, the records may be emptied as they are learnt."""
        if not settings.exact_labels:
            records = with_merged_labels(records)
        records.check_classes()
        check_method_takes(records, settings, unlabelled is not None)
        uncut_bytes = total_bytes(records.items) / len(records.items)
        schema = records.schema
        are_class_files = passages.are_class_files(records)
        # A named compressor keeps the textbook's distances, unless a class is one file, whose
        # distance from a query would say only how long the file is.
        may_cut = settings.cut and not (settings.on_table or records.has_several_labels)
        if may_cut and (settings.searches_phrases or are_class_files):
            records = passages.cut(records)
        classes = records.classes()
        labels = np.array(records.class_numbers(), np.int32)
        training = Training(
            records, labels, len(classes), settings, workers, uncut_bytes, owns_items
        )
        model, calibration = fit_model(training, unlabelled)
        references = len(labels) if model.has_neighbours else 0
        has_choice = "compressor" in METHODS[settings.method].options
        return cls(
            method=settings.method,
            compressor=settings.compressor if has_choice else None,
            model=model,
            calibration=calibration,
            labels=classes,
            exact_labels=settings.exact_labels,
            reference_ids=records.ids[:references],
            reference_labels=labels[:references],
            neighbours_shown=settings.k or _NEIGHBOURS_SHOWN,
            whole_files=records.whole_files,
            has_class_files=are_class_files,
            schema=schema,
            texts=records.items if records.kind.is_text and not owns_items else (),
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
            "lone_files": self.has_class_files,
            "schema": self.schema.store(),
        }

    @classmethod
    def restore(cls, stored: Stored, workers: Workers) -> "Predictor":
        method = stored.text("method", METHODS)
        labels = stored.list_of("labels", str)
        stored.require("labels", 2 <= len(labels) <= limits.CLASSES)
        ids = stored.list_of("reference_ids", str)
        numbers = stored.bounded("reference_labels", np.int32, len(ids), least=0, below=len(labels))
        context = Context(len(labels), numbers, workers)
        model = _restore_model(stored, method, labels, context)
        return cls(
            method=method,
            compressor=stored.text("compressor") if stored.has("compressor") else None,
            model=model,
            calibration=Calibration.restore(
                stored.part("calibration"), model.confidence_feature_count, len(labels)
            ),
            labels=labels,
            exact_labels=stored.flag("exact_labels"),
            reference_ids=ids,
            reference_labels=numbers,
            neighbours_shown=stored.integer("neighbours_shown", 1),
            whole_files=stored.flag("whole_files"),
            has_class_files=stored.flag("lone_files"),
            schema=Schema.restore(stored.part("schema")),
        )

    @property
    def learnt_passages(self) -> bool:
        return self.calibration.length is not None

    @property
    def has_several_labels(self) -> bool:
        return self.calibration.threshold is not None

    @cached_property
    def unknown(self) -> str:
        """What a query with too little confidence is called: never the name of a class."""
        names = ("unknown" + "?" * marks for marks in count())
        return next(name for name in names if name not in self.labels)

    def stream(
        self, batches: Iterable[Records], request: Request, workers: Workers
    ) -> Iterator[tuple[Records, list[Prediction]]]:
        """Answer each batch before the next one is read."""
        self.model.prepare(workers)
        task = partial(self._answer, request)
        with workers.pool(task, releases_gil=self.model.releases_gil) as pool:
            for batch in batches:
                self.model.check(batch.items)
                answers = pool.map(self._tiles(batch, request), "classifying")
                yield batch, list(chain.from_iterable(answers))

    def _tiles(self, batch: Records, request: Request) -> list[_Tile]:
        lengths = list(map(len, batch.items))
        ns_by_length = {length: self.model.estimated_ns(length) for length in set(lengths)}
        costs = [ns_by_length[length] for length in lengths]
        are_files = batch.are_files or [batch.whole_files] * len(lengths)
        labels = batch.labels if request.given else []
        return [_Tile(batch.items[a:b], are_files[a:b], labels[a:b]) for a, b in spans(costs)]

    def _answer(self, request: Request, tile: _Tile) -> list[Prediction]:
        are_queries = self.model.are_queries(tile.items, tile.are_files)
        if Textless in map(type, tile.items):
            pairs = zip(tile.items, are_queries, strict=True)
            are_queries = [is_query and type(item) is not Textless for item, is_query in pairs]
        if all(are_queries):
            return list(self._predictions(request, tile.items, tile.labels))
        queries = list(compress(tile.items, are_queries))
        labels = list(compress(tile.labels, are_queries))
        answers = iter(self._predictions(request, queries, labels) if queries else ())
        return [next(answers) if is_query else _BLANK for is_query in are_queries]

    def _predictions(
        self, request: Request, items: Sequence[Item], own_labels: Sequence[str]
    ) -> Iterator[Prediction]:
        """Each field is worked out for all the items at once."""
        scores = self.model.score(items)
        logits = self.calibration.logits(scores, items)
        if request.only:
            logits[:, np.isin(np.arange(len(self.labels)), request.only, invert=True)] = -np.inf
        all_confidences = self.calibration.confidences(logits, scores, items)
        all_confidences = all_confidences.round(_CONFIDENCE_DECIMALS)
        winners = logits.argmax(axis=1).tolist()
        runners_up, confidences = np.partition(all_confidences, -2, axis=1)[:, -2:].T
        margins = (confidences - runners_up).round(_CONFIDENCE_DECIMALS)

        nothing: list[Any] = [()] * len(items)
        nones: list[Any] = [None] * len(items)
        labels, lists = list(map(self.labels.__getitem__, winners)), nothing
        if self.has_several_labels:
            lists = self._label_lists(logits, winners)
            winners = [self._numbers[names[0] if names else NONE] for names in lists]
            confidences = all_confidences[np.arange(len(items)), winners]
            labels = list(map(",".join, lists))
        for row in np.flatnonzero(confidences < request.unknown_below).tolist():
            labels[row], lists[row] = self.unknown, ()

        found = scores.neighbours
        rows = (found or Neighbours.empty(len(items), 0)).rows
        return map(
            Prediction,
            labels,
            confidences.tolist(),
            found.distances[:, 0].tolist() if found else nones,
            self._top(logits, all_confidences, request.top) if request.top else nothing,
            self._neighbours(found) if request.neighbours and found else nothing,
            map(self.model.explain, items, winners, rows) if request.phrases else nothing,
            margins.tolist(),
            lists,
            self._given(logits, own_labels) if own_labels else nones,
        )

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.labels)}

    def _given(self, logits: Array, labels: Sequence[str]) -> Iterator[float]:
        """The probability of each query's own label or, of several, that of the least likely."""
        for probabilities, label in zip(
            self.calibration.probabilities(logits), labels, strict=True
        ):
            numbers = map(self._numbers.get, labels_in(label))
            yield min(0.0 if number is None else float(probabilities[number]) for number in numbers)

    def _label_lists(self, logits: Array, winners: list[int]) -> list[Any]:
        """The winner and all that reach the threshold, likeliest first. `NONE` is left out."""
        passes = self.calibration.probabilities(logits) >= (self.calibration.threshold or 1)
        passes[np.arange(len(winners)), winners] = True
        lists = []
        for own_logits, numbers in zip(logits, map(np.flatnonzero, passes), strict=True):
            ranked = numbers[np.argsort(-own_logits[numbers], kind="stable")]
            lists.append([self.labels[at] for at in ranked.tolist() if self.labels[at] != NONE])
        return lists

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
            numbers = self.model.labels_of(row) or [self.reference_labels[row]]
            label = ",".join(self.labels[number] for number in numbers)
            return Neighbour(self.reference_ids[row], label, distance)

        rows = found.rows[:, : self.neighbours_shown].tolist()
        distances = found.distances[:, : self.neighbours_shown].tolist()
        return [list(map(neighbour, *query)) for query in zip(rows, distances, strict=True)]
