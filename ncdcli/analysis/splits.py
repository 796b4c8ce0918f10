"""Which rows train and which are scored: a given test set, folds, or a few shots of each class."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdcli import passages
from ncdcli.arrays import Array
from ncdcli.errors import DataError, warn
from ncdcli.records.batch import Records
from ncdcli.records.labels import with_known_labels, with_merged_labels


class Split(NamedTuple):
    train: Array  # rows of the pool
    test: Array
    trial: int = 0


def _dealt(labels: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The rows, class after class and shuffled within each, and each one's rank in its class."""
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    return order, np.arange(len(order)) - np.searchsorted(labels[order], labels[order])


@dataclass
class Pool:
    """The training rows, followed by the test rows if there are any."""

    records: Records
    training: int
    seed: int

    def __post_init__(self) -> None:
        self.classes, codes = self.records.numbered_labels()
        self.labels = np.fromiter(codes, np.int32)
        self.tests = np.arange(self.training, len(self.labels))

    @classmethod
    def of(
        cls,
        train: Records,
        test: Records | None,
        seed: int,
        exact_labels: bool = False,
        cut: bool = True,
    ) -> "Pool":
        train = train if exact_labels else with_merged_labels(train)
        train.check_classes()
        if cut and passages.are_lone(train):  # else each classifier cuts its own training rows
            train = passages.cut(train)
            test = passages.cut(test) if test and passages.are_lone(test) else test
        parts = [train]
        if test:
            parts.append(with_known_labels(test, train.numbered_labels()[0], exact_labels))
        records = Records.join(train.source, parts)
        if train.stretches:
            records.stretches = train.stretches + [passages.NEVER_HELD_OUT] * len(
                test.items if test else ()
            )
        return cls(records, len(train.labels), seed)

    def sample(self, most: int) -> "Pool":
        """About this many training rows, and test rows, in the classes' own proportions."""
        rng, picked = np.random.default_rng(self.seed), []
        for rows in (np.arange(self.training), self.tests):
            labels = self.labels[rows]
            order, ranks = _dealt(labels, rng)
            quotas = np.maximum(np.rint(np.bincount(labels) * most / max(len(rows), 1)), 2)
            picked.append(rows[np.sort(order[ranks < quotas[labels[order]]])])
        return Pool(self.records.pick(np.concatenate(picked)), len(picked[0]), self.seed)

    def _report_smaller(self, count: int, what: str) -> None:
        sizes = np.bincount(self.labels[: self.training])
        if short := int((sizes < count).sum()):
            smallest = self.classes[sizes.argmin()]
            warn(f"{short} of the classes, such as {smallest!r}, have fewer rows than {what}")

    def folds(self, count: int, asked: bool = True) -> list[Split]:
        """The test rows if there are any, or else stratified folds of the training rows."""
        everything = np.arange(self.training)
        if len(self.tests):
            return [Split(everything, self.tests)]
        if len(self.classes) == self.training:
            raise DataError(
                f"{self.records.source}: each class has one reference, so none can be held out; "
                "give --test"
            )
        if asked:
            self._report_smaller(count, f"the {count} folds, so some folds lack them")
        # Passages of one stretch stay together. Any other row is a stretch of its own.
        stretches = np.array(self.records.stretches or everything)
        names, firsts = np.unique(stretches, return_index=True)
        order, _ = _dealt(self.labels[firsts], np.random.default_rng(self.seed))
        dealt = (names[order[fold::count]] for fold in range(min(count, len(names))))
        held = (np.flatnonzero(np.isin(stretches, some)) for some in dealt)
        return [Split(np.setdiff1d(everything, rows, assume_unique=True), rows) for rows in held]

    def shots(self, count: int, trials: int) -> list[Split]:
        """Each trial trains on `count` rows of each class. Without test rows, it tests the rest."""
        self._report_smaller(count, f"{count} shots, and give all that they have")
        splits = []
        for trial in range(trials):
            rng = np.random.default_rng([self.seed, trial])
            order, ranks = _dealt(self.labels[: self.training], rng)
            test = self.tests if len(self.tests) else np.sort(order[ranks >= count])
            if not len(test):
                raise DataError(f"{count} shots leave no row to test; give fewer, or --test")
            splits.append(Split(np.sort(order[ranks < count]), test, trial))
        return splits
