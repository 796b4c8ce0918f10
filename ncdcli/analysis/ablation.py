"""Scores many variants on the same rows, computing each compressor's pairs only once."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ncdcli import compressors
from ncdcli.analysis.evaluation import Evaluation, evaluate
from ncdcli.analysis.splits import Pool, Split
from ncdcli.analysis.variants import Variant
from ncdcli.arrays import Array
from ncdcli.classifiers import ballots, knn
from ncdcli.classifiers.classifier import Neighbour, Prediction
from ncdcli.engine.matrix import every_cell
from ncdcli.engine.measure import Measure, longest
from ncdcli.engine.neighbours import Neighbours, nearest_of, without_self
from ncdcli.engine.workers import Workers
from ncdcli.errors import DataError, UsageError
from ncdcli.limits import check_matrix
from ncdcli.progress import track
from ncdcli.settings import Settings

COLUMNS = ("variant", "accuracy", "low", "high", "macro_f1", "ratio", "seconds", "note")
ITEM_COLUMNS = ("variant", "id", "label", "neighbour", "neighbour_label", "distance", "predicted")

_FOLDS = 10
_BUDGET_NS = 150e9  # of processor time, by rough rates: about a minute on two cores
_MOST_PAIRS = 50_000_000  # of shared sizes held at once
_NS_PER_BYTE = {"mix": 300, "dict": 400, "tree": 600, "forest": 600}  # for one fit; others 100


def _is_pairwise(settings: Settings) -> bool:
    named = settings.method == "knn" and settings.compressor not in ("auto", "phrase")
    return named and not settings.shortlist


def affordable_rows(pool: Pool, variants: Sequence[Variant], trials: int) -> int:
    """The training rows, and test rows, that fit the budget. No clock is read, so runs agree."""
    length = sum(map(len, pool.records.items)) / len(pool.labels)
    per_row, per_pair = 1.0, {}
    for variant in variants:
        with suppress(UsageError):
            settings = variant.settings()
            if _is_pairwise(settings):
                codec: Any = compressors.create(settings.compressor)
                rate = codec.ns_per_byte * (2 * length + 200)
                per_pair[settings.compressor, settings.combiner] = rate
            else:
                fits = trials if variant.shots else 1 if len(pool.tests) else _FOLDS
                per_row += fits * _NS_PER_BYTE.get(settings.method, 100) * (length + 100)
    square = sum(per_pair.values())
    if not square:
        return int(_BUDGET_NS / per_row)
    rows = ((per_row**2 + 4 * square * _BUDGET_NS) ** 0.5 - per_row) / (2 * square)
    return int(min(rows, _MOST_PAIRS**0.5))


class _Pairs(NamedTuple):
    """One compressor's sizes: of the scored rows, of the training rows, and what they share."""

    own: Array
    sizes: Array
    shared: Array
    seconds: float


class Ablation:
    def __init__(self, pool: Pool, trials: int, workers: Workers, per_item: bool) -> None:
        self.pool, self.trials, self.workers, self.per_item = pool, trials, workers, per_item
        self.scored = pool.tests if len(pool.tests) else np.arange(pool.training)
        self._last: tuple[Any, _Pairs] | None = None

    def _splits(self, variant: Variant, fitted: bool) -> list[Split]:
        """What has nothing fitted is scored by leave-one-out, as one split of all against all."""
        if variant.shots:
            return self.pool.shots(variant.shots, self.trials)
        if fitted or self.pool.records.stretches:
            return self.pool.folds(_FOLDS, asked=False)
        return [Split(np.arange(self.pool.training), self.scored)]

    def _pairs(self, settings: Settings) -> _Pairs:
        key, records = (settings.compressor, settings.combiner), self.pool.records
        if self._last is None or self._last[0] != key:
            self._last = None
            started, measure = (
                time.perf_counter(),
                Measure.settle(settings.suited_to(records.items), "", records.whole_files),
            )
            train, test = records.items[: self.pool.training], records.items[self.pool.training :]
            check_matrix(len(self.scored), len(train), copies=2)
            measure.check_window(longest(test or train), longest(train))
            table = every_cell(measure, test or train, train if test else None, self.workers, True)
            self._last = key, _Pairs(*table, time.perf_counter() - started)
        return self._last[1]

    def _voted(self, split: Split, pairs: _Pairs, settings: Settings) -> list[Prediction]:
        rows, inward = split.test - self.scored[0], int(split.test[0] in split.train)
        shared = pairs.shared[np.ix_(rows, split.train)]
        k = ballots.k_for(settings, len(split.train) - inward)
        near = nearest_of(
            settings.metric, pairs.own[rows], pairs.sizes[split.train], shared, k + inward
        )
        found = Neighbours(split.train[near.rows], near.distances)
        found = without_self(found, split.test) if inward else found
        pool, records = self.pool, self.pool.records
        items = [records.items[row] for row in split.test]
        scores = knn.vote(
            items, found, records.items, pool.labels, len(pool.classes), settings
        ).scores
        nearest = zip(found.rows[:, 0].tolist(), found.distances[:, 0].tolist(), strict=True)
        return [
            Prediction(
                pool.classes[code],
                0,
                d,
                neighbours=[Neighbour(records.ids[r], records.labels[r], d)],
            )
            for code, (r, d) in zip(scores.argmax(axis=1).tolist(), nearest, strict=True)
        ]

    def _baseline(self, name: str, split: Split) -> list[Prediction]:
        """The commonest label: of all training rows, or of the 20 nearest in length."""
        labels, lengths = self.pool.labels, np.array(list(map(len, self.pool.records.items)))
        # Counted without a fold, the commonest label would be the one that the fold lacks.
        counted = slice(self.pool.training)
        voters = np.full(len(split.test), np.bincount(labels[counted]).argmax())
        if name == "length":
            train = np.random.default_rng(self.pool.seed).permutation(split.train)
            train = train[np.argsort(lengths[train], kind="stable")]
            places = np.searchsorted(lengths[train], lengths[split.test])
            around = (train[max(place - 10, 0) : place + 10] for place in places)
            voters = np.array([np.bincount(labels[rows]).argmax() for rows in around])
        return [Prediction(self.pool.classes[code], 0) for code in voters]

    def _row(self, variant: Variant) -> dict[str, Any]:
        pool, settings = self.pool, variant.settings()
        pairs = self._pairs(settings) if _is_pairwise(settings) else None
        started, splits = time.perf_counter(), self._splits(variant, fitted=pairs is None)
        row: dict[str, Any] = {"series": variant.series, "shots": variant.shots}
        if pairs:
            result = Evaluation.over(
                pool, splits, (self._voted(s, pairs, settings) for s in splits)
            )
            row["ratio"] = float(
                sum(map(len, pool.records.items[: pool.training])) / pairs.sizes.sum()
            )
        elif variant.baseline:
            result = Evaluation.over(
                pool, splits, (self._baseline(variant.name, s) for s in splits)
            )
        else:
            result = evaluate(pool, splits, settings, self.workers, self.per_item)
        row["seconds"] = time.perf_counter() - started + (pairs.seconds if pairs else 0)
        row["items"] = _item_rows(variant.name, result) if self.per_item else []
        return row | result.metrics()

    def table(self, variants: Sequence[Variant]) -> list[dict[str, Any]]:
        """A row for each variant. One that cannot run has only a note that says why."""
        rows: list[dict[str, Any]] = [{"variant": variant.name} for variant in variants]
        keys = [(v.options.get("compressor"), v.options.get("combiner")) for v in variants]
        records = self.pool.records
        design = self.pool.training, self.pool.seed, self.trials, self.per_item, records.whole_files
        facts = design, records.shape, records.ids, records.labels, records.items
        with track("variants", len(variants)) as advance:
            for at in sorted(range(len(variants)), key=lambda at: keys.index(keys[at])):
                try:
                    work = partial(self._row, variants[at])
                    rows[at] |= self.workers.remembered(work, [variants[at], *facts])
                except (UsageError, DataError) as error:
                    rows[at]["note"] = f"cannot run: {error}"
                advance(1)
        return rows


def _item_rows(variant: str, result: Evaluation) -> list[dict[str, Any]]:
    rows = []
    for item, label, answer in zip(result.test.ids, result.truth, result.predictions, strict=True):
        nearest = answer.neighbours[0] if answer.neighbours else (None, None, None)
        values = variant, item, label, *nearest, answer.label
        rows.append(dict(zip(ITEM_COLUMNS, values, strict=True)))
    return rows
