"""Scores many variants on the same rows, computing each compressor's pairs only once."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ncdcli import compressors
from ncdcli.classifiers import METHODS
from ncdcli.classifiers.knn.codec import Vote
from ncdcli.classifiers.predictor import Neighbour, Prediction
from ncdcli.compressors.base import CALL_BYTES
from ncdcli.core.errors import DataError, MissingLibrary, UsageError
from ncdcli.core.items import longest, total_bytes
from ncdcli.core.limits import check_matrix
from ncdcli.core.progress import track
from ncdcli.core.settings import Settings
from ncdcli.distances.matrix import SizedCells, every_cell
from ncdcli.distances.measure import Measure
from ncdcli.evaluation.baselines import BASELINES
from ncdcli.evaluation.scores import Evaluation, evaluate
from ncdcli.evaluation.splits import Dataset, Split
from ncdcli.parallel.workers import Workers
from ncdcli.search.selection import Neighbours, nearest_of

AblationRow = dict[str, Any]

COLUMNS = ("variant", "accuracy", "low", "high", "macro_f1", "ratio", "seconds", "note")
ITEM_COLUMNS = ("variant", "id", "label", "neighbour", "neighbour_label", "distance", "predicted")

_FOLDS = 10  # so that what is fitted trains on nearly as much as under leave-one-out
_BUDGET_NS = 150e9  # of processor time, by rough rates: about a minute on two cores
_MAX_PAIRS = 50_000_000  # of shared sizes held at once
_ROW_BYTES = 100  # what a row costs to fit, beyond its text


class Variant(NamedTuple):
    name: str
    settings: Settings
    shots: int | None = None
    series: str = ""  # the name without the shots
    is_baseline: bool = False  # it is named in `BASELINES`
    problem: str = ""  # why its options cannot go together, if they cannot

    @property
    def pairs_key(self) -> tuple[str, str | None] | None:
        """Equal for variants that vote over the same compressed pairs. None for any other."""
        settings = self.settings
        if settings.method != "knn" or settings.on_table or settings.searches_phrases:
            return None
        return None if settings.shortlist else (settings.compressor, settings.combiner)


def affordable_rows(dataset: Dataset, variants: Sequence[Variant], trials: int) -> int:
    """The training rows, and test rows, that fit the budget. No clock is read, so runs agree."""
    length = total_bytes(dataset.records.items) / len(dataset.labels)
    row_ns = 1.0
    pair_ns_by_key = {}
    for variant in variants:
        if variant.pairs_key:
            ns_per_byte = compressors.create(variant.settings.compressor).ns_per_byte
            pair_ns_by_key[variant.pairs_key] = ns_per_byte * (2 * length + CALL_BYTES)
        elif not variant.problem:
            fits = trials if variant.shots else 1 if dataset.has_test else _FOLDS
            row_ns += fits * METHODS[variant.settings.method].ns_per_byte * (length + _ROW_BYTES)
    pair_ns = sum(pair_ns_by_key.values())
    if not pair_ns:
        return int(_BUDGET_NS / row_ns)
    # The root of pair_ns * rows**2 + row_ns * rows = budget.
    rows = ((row_ns**2 + 4 * pair_ns * _BUDGET_NS) ** 0.5 - row_ns) / (2 * pair_ns)
    return int(min(rows, _MAX_PAIRS**0.5))


class _Pairs(NamedTuple):
    key: object
    sizes: SizedCells  # of the scored rows, of the training rows, and what they share
    seconds: float


def _item_rows(variant: str, result: Evaluation) -> list[AblationRow]:
    rows = []
    for item, label, answer in zip(result.test.ids, result.truth, result.predictions, strict=True):
        nearest = answer.neighbours[0] if answer.neighbours else (None, None, None)
        values = variant, item, label, *nearest, answer.label
        rows.append(dict(zip(ITEM_COLUMNS, values, strict=True)))
    return rows


class Ablation:
    def __init__(self, dataset: Dataset, trials: int, workers: Workers, per_item: bool) -> None:
        self._dataset = dataset
        self._trials = trials
        self._workers = workers
        self._per_item = per_item
        self._scored = dataset.test_rows if dataset.has_test else dataset.train_rows
        self._train = dataset.records.pick(dataset.train_rows)
        self._latest_pairs: _Pairs | None = None

    def _splits(self, variant: Variant) -> list[Split]:
        """What has nothing fitted is scored by leave-one-out, as one split of all against all."""
        if variant.shots:
            return self._dataset.shots(variant.shots, self._trials)
        if not variant.pairs_key or self._dataset.records.stretches:
            return self._dataset.folds(_FOLDS)
        return [Split(self._dataset.train_rows, self._scored)]

    def _pairs(self, variant: Variant) -> _Pairs:
        if self._latest_pairs and self._latest_pairs.key == variant.pairs_key:
            return self._latest_pairs
        self._latest_pairs = None  # to free its memory first
        started = time.perf_counter()
        measure = Measure.for_search(variant.settings, self._train)
        scored = self._dataset.records.pick(self._scored).items
        check_matrix(len(scored), len(self._train.items), copies=2)
        measure.check_window(longest(scored), longest(self._train.items))
        columns = self._train.items if self._dataset.has_test else None
        sizes = every_cell(measure, scored, columns, self._workers, shared_sizes=True)
        self._latest_pairs = _Pairs(variant.pairs_key, sizes, time.perf_counter() - started)
        return self._latest_pairs

    def _voted(self, sizes: SizedCells, settings: Settings, split: Split) -> list[Prediction]:
        dataset, records = self._dataset, self._dataset.records
        rows = split.test - self._scored[0]
        selves = int(split.test[0] in split.train)  # 1 under leave-one-out
        vote = Vote.of(settings, len(split.train) - selves)
        near = nearest_of(
            settings.metric,
            query_sizes=sizes.row_sizes[rows],
            sizes=sizes.column_sizes[split.train],
            shared=sizes.cells[np.ix_(rows, split.train)],
            k=vote.k + selves,
        )
        found = Neighbours(split.train[near.rows], near.distances)
        if selves:
            found = found.without(split.test)
        items = [records.items[row] for row in split.test]
        scores = vote.scores(items, found, records.items, dataset.labels, len(dataset.classes))

        def prediction(winner: int, row: int, distance: float) -> Prediction:
            nearest = Neighbour(records.ids[row], records.labels[row], distance)
            return Prediction(dataset.classes[winner], 0, distance, neighbours=[nearest])

        columns = scores.by_class.argmax(axis=1), found.rows[:, 0], found.distances[:, 0]
        return list(map(prediction, *(column.tolist() for column in columns)))

    def _guessed(self, baseline: str, split: Split) -> list[Prediction]:
        winners = BASELINES[baseline](self._dataset, split)
        return [Prediction(self._dataset.classes[winner], 0) for winner in winners]

    def _row(self, variant: Variant) -> AblationRow:
        dataset, settings = self._dataset, variant.settings
        pairs = self._pairs(variant) if variant.pairs_key else None
        started = time.perf_counter()
        splits = self._splits(variant)
        row: AblationRow = {"series": variant.series, "shots": variant.shots}
        if pairs:
            answers = map(partial(self._voted, pairs.sizes, settings), splits)
            result = Evaluation.over(dataset, splits, answers)
            row["ratio"] = float(total_bytes(self._train.items) / pairs.sizes.column_sizes.sum())
        elif variant.is_baseline:
            answers = map(partial(self._guessed, variant.name), splits)
            result = Evaluation.over(dataset, splits, answers)
        else:
            result = evaluate(dataset, splits, settings, self._workers, neighbours=self._per_item)
        row["seconds"] = time.perf_counter() - started + (pairs.seconds if pairs else 0)
        row["items"] = _item_rows(variant.name, result) if self._per_item else []
        return row | result.metrics()

    def _row_or_note(self, variant: Variant) -> AblationRow:
        if variant.problem:
            return {"note": f"cannot run: {variant.problem}"}
        dataset, records = self._dataset, self._dataset.records
        design = len(dataset.train_rows), dataset.seed, self._trials, self._per_item
        data = records.whole_files, records.schema, records.ids, records.labels, records.items
        try:
            work = partial(self._row, variant)
            return self._workers.call_with_checkpoint(work, [variant, design, *data])
        except (UsageError, DataError, MissingLibrary) as error:
            return {"note": f"cannot run: {error}"}

    def table(self, variants: Sequence[Variant]) -> list[AblationRow]:
        """A row for each variant. One that cannot run has only a note that says why."""
        rows: list[AblationRow] = [{"variant": variant.name} for variant in variants]
        keys = [variant.pairs_key for variant in variants]
        with track("variants", len(variants)) as advance:
            for at in sorted(range(len(variants)), key=lambda at: keys.index(keys[at])):
                rows[at] |= self._row_or_note(variants[at])
                advance(1)
        return rows
