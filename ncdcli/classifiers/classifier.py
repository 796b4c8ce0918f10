"""The classifier that commands and programs use: any method, with labels and confidence."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from ncdcli import passages
from ncdcli.arrays import Array
from ncdcli.classifiers import METHODS, store
from ncdcli.classifiers.base import Fit, Model, Training
from ncdcli.classifiers.calibration import Calibration
from ncdcli.engine.neighbours import tiles
from ncdcli.engine.workers import Workers
from ncdcli.errors import UsageError
from ncdcli.items import Item, content
from ncdcli.records.batch import Layout, Records, Shape
from ncdcli.records.labels import spellings, with_merged_labels
from ncdcli.records.values import Value, given
from ncdcli.settings import Settings

UNKNOWN = "unknown"
_NEIGHBOURS_SHOWN = 5  # unless -k asks for a number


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


_BLANK = Prediction("", 0.0)


@dataclass
class Classifier:
    model: Model
    calibration: Calibration
    labels: list[str]  # the classes, in order of first appearance
    row_ids: list[str]  # of the training rows, to name neighbours by
    row_labels: Array
    whole_files: bool
    shape: Shape | None  # of the training table, whose columns queries must have
    settings: Settings
    workers: Workers

    @classmethod
    def fit(cls, records: Records, settings: Settings, workers: Workers) -> "Classifier":
        settings.check_for_search()
        if not settings.exact_labels:
            records = with_merged_labels(records)
        records.check_classes()
        uncut_bytes = sum(map(len, records.items)) / len(records.items)
        if settings.cuts_references and (settings.is_fitted or passages.are_lone(records)):
            records = passages.cut(records)
        classes, codes = records.numbered_labels()
        labels = np.fromiter(codes, np.int32)
        training = Training(records, labels, len(classes), settings, workers, uncut_bytes)
        fit: Fit = resolve_name(f"ncdcli.classifiers.{METHODS[settings.method].source}")
        fitted = fit(training)
        calibration = Calibration.fit(fitted, training)
        named = len(labels) if "k" in METHODS[settings.method].options else 0
        rows = records.ids[:named], labels[:named], records.whole_files, records.shape
        return cls(fitted.model, calibration, classes, *rows, settings, workers)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, atomically."""
        from ncdcli.output.destination import destination

        with destination(os.fspath(path)) as stream:
            store.save(self, stream)

    @property
    def has_neighbours(self) -> bool:
        return bool(self.row_ids)

    @property
    def unknown(self) -> str:
        """What a query with too little confidence is called: never the name of a class."""
        return next(name for marks in count() if (name := UNKNOWN + "?" * marks) not in self.labels)

    def codes_of(self, labels: Iterable[str]) -> tuple[int, ...]:
        typed = [label.strip() for label in labels]
        known_as = {} if self.settings.exact_labels else spellings(self.labels, typed)
        wanted = {known_as.get(label, label) for label in typed}
        if missing := wanted.difference(self.labels):
            known = ", ".join(self.labels[:200])
            raise UsageError(f"the classifier has no label {min(missing)!r}; it has {known}")
        return tuple(code for code, label in enumerate(self.labels) if label in wanted)

    def rules(self) -> Iterator[str]:
        """The lines of a tree or forest as nested if, elif and else."""
        return self.model.rules(self.labels)

    def identity(self) -> dict[str, str]:
        """The method, and the compressor where the method has a choice of one."""
        method = self.settings.method
        if "compressor" not in METHODS[method].options:
            return {"method": method}
        return {"method": method, "compressor": self.settings.search_compressor}

    def describe(self) -> str:
        identity = ", ".join(f"{name} {value}" for name, value in self.identity().items())
        return f"{identity}, {len(self.labels):,} classes"

    def predict(
        self,
        items: Records | Iterable[Value],
        *,
        top: int = 0,
        explain: bool = False,
        unknown_below: float = 0.0,
        only: Iterable[str] = (),
    ) -> list[Prediction]:
        """A prediction for each item. `explain` fills in the neighbours and the phrases."""
        codes = self.codes_of(only)
        request = Request(min(top, len(codes) or top), explain, explain, unknown_below, codes)
        queries = given(items, may_be_empty=True, layout=Layout(decode_files=True))
        [(_, predictions)] = self.stream([queries], request)
        return predictions

    def stream(
        self, batches: Iterable[Records], request: Request
    ) -> Iterator[tuple[Records, list[Prediction]]]:
        """Answer each batch before the next one is read."""
        with self.workers.pool(partial(self._answer, request), threads=self.model.threads) as pool:
            for batch in batches:
                items = batch.items
                self.model.check(items)
                lengths = list(map(len, items))
                efforts = {length: self.model.effort(length) for length in set(lengths)}
                parts = [
                    (batch.whole_files, items[a:b])
                    for a, b in tiles([efforts[length] for length in lengths])
                ]
                yield batch, list(chain.from_iterable(pool.map(parts, "classifying")))

    def _answer(self, request: Request, tile: tuple[bool, Sequence[Item]]) -> list[Prediction]:
        whole_files, items = tile  # an empty file is an item, but a blank line is none
        filled = [whole_files or content(item).strip() for item in items]
        asked = [item for item, kept in zip(items, filled, strict=True) if kept]
        answers = iter(self._predictions(request, asked) if asked else ())
        return [next(answers) if kept else _BLANK for kept in filled]

    def _predictions(self, request: Request, items: list[Item]) -> Iterator[Prediction]:
        judgement = self.model.judge(items)
        if request.only:
            barred = np.isin(np.arange(len(self.labels)), request.only, invert=True)
            judgement.scores[:, barred] = -np.inf
        chances = self.calibration.confidences(judgement, items).round(4)
        best, found, names = judgement.scores.argmax(axis=1), judgement.neighbours, self.labels
        confidences = chances[np.arange(len(items)), best].tolist()
        unknown = self.unknown
        labels = [
            unknown if confidence < request.unknown_below else names[code]
            for code, confidence in zip(best.tolist(), confidences, strict=True)
        ]
        nothing = [()] * len(items)
        top: Sequence[Sequence[tuple[str, float]]] = nothing
        neighbours: Sequence[Sequence[Neighbour]] = nothing
        phrases: Sequence[Sequence[str]] = nothing
        if request.top:
            order = np.argsort(-judgement.scores, axis=1, kind="stable")[:, : request.top]
            ranked = zip(
                order.tolist(), np.take_along_axis(chances, order, 1).tolist(), strict=True
            )
            top = [[(names[c], p) for c, p in zip(*row, strict=True)] for row in ranked]
        if request.neighbours and found:
            shown = [part[:, : self.settings.k or _NEIGHBOURS_SHOWN].tolist() for part in found]
            neighbours = [list(map(self._neighbour, *row)) for row in zip(*shown, strict=True)]
        if request.phrases:
            rows = found.rows if found else [None] * len(items)
            phrases = list(map(self.model.explain, items, best.tolist(), rows))
        distances = found.distances[:, 0].tolist() if found else [None] * len(items)
        return map(Prediction, labels, confidences, distances, top, neighbours, phrases)

    def _neighbour(self, row: int, distance: float) -> Neighbour:
        return Neighbour(self.row_ids[row], self.labels[self.row_labels[row]], distance)
