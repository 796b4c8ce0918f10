"""Which rows train and which are scored: a given test set, folds, or a few shots of each class."""

from typing import NamedTuple

import numpy as np

from ncdcli.classifiers import passages
from ncdcli.classifiers.held_out import shuffled_by_class
from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError, warn
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.readers.labels import refuse_measurements, with_known_labels, with_merged_labels

_MIN_SAMPLED = 2  # of a class, so that each has a neighbour with its label


class Split(NamedTuple):
    train: Array  # rows of the dataset
    test: Array
    trial: int = 0


class Dataset:
    """The training rows, followed by the test rows if there are any."""

    def __init__(self, records: Records, train_count: int, seed: int) -> None:
        self.records = records
        self.seed = seed
        self.classes = records.classes()
        self.labels = np.array(records.class_numbers(), np.int32)
        self.train_rows = np.arange(train_count)
        self.test_rows = np.arange(train_count, len(self.labels))

    @classmethod
    def of(cls, train: Records, test: Records | None, settings: Settings) -> "Dataset":
        if not settings.exact_labels:
            refuse_measurements(train)
            train = with_merged_labels(train)
        train.check_classes()
        # One file a class cannot be split as it is. Otherwise each classifier cuts its own rows.
        if settings.cut and passages.are_class_files(train):
            train = passages.cut(train)
            if test and passages.are_class_files(test):
                test = passages.cut(test)
        tests = [with_known_labels(test, train.classes(), settings.exact_labels)] if test else []
        records = Records.join(train.source, [train, *tests])
        records.kind = train.kind  # so that no test row can sway what is learnt
        if train.stretches:
            test_count = len(records.items) - len(train.items)
            records.stretches = train.stretches + [passages.NEVER_HELD_OUT] * test_count
        return cls(records, len(train.items), settings.seed)

    @property
    def has_test(self) -> bool:
        return bool(len(self.test_rows))

    def sample(self, most: int) -> "Dataset":
        """About this many training rows, and test rows, in the classes' own proportions."""
        rng = np.random.default_rng(self.seed)

        def sample_of(rows: Array) -> Array:
            labels = self.labels[rows]
            order, ranks = shuffled_by_class(labels, rng)
            quotas = np.rint(np.bincount(labels) * most / max(len(rows), 1)).clip(_MIN_SAMPLED)
            return rows[np.sort(order[ranks < quotas[labels[order]]])]

        train, test = sample_of(self.train_rows), sample_of(self.test_rows)
        return Dataset(self.records.pick(np.concatenate([train, test])), len(train), self.seed)

    def warn_of_small_classes(self, count: int, what: str) -> None:
        if self.records.has_several_labels:  # whose rare ones are no surprise
            return
        sizes = np.bincount(self.labels[self.train_rows])
        if short := int((sizes < count).sum()):
            smallest = self.classes[sizes.argmin()]
            warn(f"{short} of the classes, such as {smallest!r}, have fewer rows than {what}")

    def _groups(self) -> list[int]:
        """The first row of each row's group. A row with none is a group of its own."""
        firsts: dict[str, int] = {}
        groups = enumerate(self.records.groups)
        return [firsts.setdefault(name, row) if name else row for row, name in groups]

    def folds(self, count: int) -> list[Split]:
        """The test rows if there are any, or else stratified folds of the training rows."""
        if self.has_test:
            return [Split(self.train_rows, self.test_rows)]
        if len(self.classes) == len(self.train_rows) and not self.records.has_several_labels:
            raise DataError(
                f"{self.records.source}: each class has one reference, so none can be held out; "
                "give --test"
            )
        # Passages of one stretch stay together. Any other row is a stretch of its own.
        stretches = np.array(self._groups() or self.records.stretches or self.train_rows)
        names, first_rows = np.unique(stretches, return_index=True)
        if len(names) == 1 and self.records.groups:
            raise DataError(
                f"{self.records.source}: all of its rows are in one group; check --group"
            )
        order, _ = shuffled_by_class(self.labels[first_rows], np.random.default_rng(self.seed))
        splits = []
        for fold in range(min(count, len(names))):
            is_held_out = np.isin(stretches, names[order[fold::count]])
            splits.append(Split(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)))
        return splits

    def shots(self, count: int, trials: int) -> list[Split]:
        """Each trial trains on `count` rows of each class. Without test rows, it tests the rest."""
        self.warn_of_small_classes(count, f"{count} shots, and give all that they have")
        splits = []
        for trial in range(trials):
            rng = np.random.default_rng([self.seed, trial])
            order, ranks = shuffled_by_class(self.labels[self.train_rows], rng)
            test = self.test_rows if self.has_test else np.sort(order[ranks >= count])
            if not len(test):
                raise DataError(f"{count} shots leave no row to test; give fewer, or --test")
            splits.append(Split(np.sort(order[ranks < count]), test, trial))
        return splits
