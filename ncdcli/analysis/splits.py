"""Which rows train and which are scored: a given test set, folds, or a few shots of each class."""

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdcli.arrays import Array
from ncdcli.errors import DataError, NcdWarning
from ncdcli.records.batch import Records


class Split(NamedTuple):
    train: Array  # rows of the pool
    test: Array
    trial: int = 0


def _warn(message: str) -> None:
    warnings.warn(message, NcdWarning, stacklevel=3)


def _loose(label: str) -> str:
    return label.rstrip(".").casefold()


def matched_labels(known: list[str], test: Records) -> list[str]:
    """The test labels, spelt as in training where only case or a final full stop differs."""
    classes = set(known)
    spellings = Counter(map(_loose, classes))
    usual = {_loose(label): label for label in classes if spellings[_loose(label)] == 1}
    strange = sorted(set(test.labels) - classes)
    renamed = {label: usual[_loose(label)] for label in strange if _loose(label) in usual}
    if renamed:
        old, new = next(iter(renamed.items()))
        _warn(f"{test.source}: labels such as {old!r} are scored as training's {new!r}")
    labels = [renamed.get(label, label) for label in test.labels]
    if classes.isdisjoint(labels):
        raise DataError(
            f"{test.source}: none of its labels, such as {labels[0][:40]!r}, is in training, which "
            f"has such as {known[0][:40]!r}; check --label"
        )
    if unknown := [label for label in labels if label not in classes]:
        _warn(
            f"{test.source}: {len(unknown):,} rows have a label that training lacks, such as "
            f"{unknown[0][:40]!r}; they count as wrong"
        )
    return labels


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
    def of(cls, train: Records, test: Records | None, seed: int) -> "Pool":
        train.check_classes()
        records = Records.join(train.source, [train, test] if test else [train])
        if test:
            records.labels[len(train.labels) :] = matched_labels(train.labels, test)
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
            _warn(f"{short} of the classes, such as {smallest!r}, have fewer rows than {what}")

    def folds(self, count: int, asked: bool = True) -> list[Split]:
        """The test rows if there are any, or else stratified folds of the training rows."""
        everything = np.arange(self.training)
        if len(self.tests):
            return [Split(everything, self.tests)]
        if asked:
            self._report_smaller(count, f"the {count} folds, so some folds lack them")
        order, _ = _dealt(self.labels, np.random.default_rng(self.seed))
        held = (np.sort(order[fold::count]) for fold in range(min(count, self.training)))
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
