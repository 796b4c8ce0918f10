"""`ncd evaluate`"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Unpack

from ncdcli.classifiers import passages
from ncdcli.core.errors import UsageError
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.evaluation import scores
from ncdcli.evaluation.scores import Evaluation
from ncdcli.evaluation.splits import Dataset, Split
from ncdcli.jobs import FOLDS, PROTOCOL_FOLDS, PROTOCOL_KS, TRIALS
from ncdcli.jobs.classify import Classifier
from ncdcli.jobs.inputs import labelled_records, train_and_test, unlabelled_records
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    ColumnNames,
    MethodOptions,
    Path,
    check_numbers,
    refuse,
    workers_of,
)
from ncdcli.jobs.plan import Job, record_classifier, settings_for_text
from ncdcli.jobs.source import Input, read_by
from ncdcli.readers.labels import with_known_labels


class ValidationOptions(MethodOptions, total=False):
    folds: int | None
    trials: int | None  # random draws of the shots
    oracle_ties: bool
    unlabelled: Input | Path | None
    group: ColumnNames | None  # a column of a `Source` or a data frame, or a value for each row


@job
def evaluate(
    classifier: Classifier, items: Input, labels: Iterable[object] | None = None
) -> Evaluation:
    """Score a trained classifier on labelled items."""
    if not isinstance(classifier, Classifier):
        raise UsageError("evaluate() takes what train() or load() returns")
    predictor = classifier.predictor
    items = read_by(classifier.workers, items)
    test = labelled_records(items, labels, table=predictor.model.takes_table, like=classifier.like)
    if predictor.has_class_files and predictor.learnt_passages and passages.are_class_files(test):
        test = passages.cut(test)
    test = with_known_labels(test, classifier.labels, predictor.exact_labels)
    return Evaluation(test, classifier.judge(test), trials=[0] * len(test.items))


def _check(
    options: ValidationOptions, has_test: bool, shots: Sequence[int], ks: Sequence[int]
) -> None:
    check_numbers(folds=options.get("folds"), trials=options.get("trials"))
    check_numbers(shots=min(shots, default=None))
    if has_test or shots:
        refuse(
            "with --test or --shots, which choose the rows to score",
            folds=options.get("folds"),
            group=options.get("group"),
        )
    if not shots:
        refuse("without --shots", trials=options.get("trials"))
    has_votes = options.get("method", "knn") == "knn" and ks and 1 not in ks
    if options.get("oracle_ties") and not has_votes:
        raise UsageError("--oracle-ties scores a vote of neighbours; add -k 2, as in the paper")


def _splits(dataset: Dataset, shots: int | None, options: ValidationOptions) -> list[Split]:
    if shots:
        return dataset.shots(shots, options.get("trials") or TRIALS)
    count = options.get("folds") or FOLDS
    splits = dataset.folds(count)
    if not dataset.has_test:
        dataset.warn_of_small_classes(count, f"the {count} folds, so some folds lack them")
    return splits


def _grouped(
    items: Input,
    labels: Iterable[object] | None,
    test: Input | None,
    group: ColumnNames | None,
    settings: Settings,
) -> tuple[Records, Records | None]:
    column = str(group) if isinstance(group, str | int) else None
    train, tests = train_and_test(items, labels, test, table=settings.on_table, group=column)
    if group is not None and not isinstance(group, str | int):
        if len(group) != len(train.items):
            raise UsageError(f"{len(train.items)} items but {len(group)} values of group")
        train.groups = list(map(str, group))
    return train, tests


def _table_metrics(dataset: Dataset, settings: Settings) -> dict[str, int]:
    if not settings.on_table:
        return {}
    from ncdcli.search.tables.search import footprint

    return footprint(dataset.records.pick(dataset.train_rows), settings)


@job
def sweep(
    items: Input,
    labels: Iterable[object] | None = None,
    *,
    test: Input | None = None,
    shots: Sequence[int] = (),
    k: Sequence[int] = (),
    protocol: bool = False,
    **options: Unpack[ValidationOptions],
) -> list[Evaluation]:
    """Run `cross_validate` for each number of shots and each k, noted in a result's `setting`."""
    if protocol:
        chosen = {
            "test": test,
            "folds": options.get("folds"),
            "shots": shots or None,
            "k": k or None,
        }
        refuse("to --protocol, which sets it", **chosen)
        k, options["folds"] = PROTOCOL_KS, PROTOCOL_FOLDS
    _check(options, test is not None, shots, k)
    each_k: Sequence[int | None] = k or (None,)
    each_settings = [settings_for_text(Job.CLASSIFY, {**options, "k": one}) for one in each_k]
    common, workers = each_settings[0], workers_of(options)
    record_classifier(common)
    items, test = read_by(workers, items), read_by(workers, test)
    train, tests = _grouped(items, labels, test, options.get("group"), common)
    unlabelled = unlabelled_records(read_by(workers, options.get("unlabelled")), train)
    dataset = Dataset.of(train, tests, common)
    sizes = f"{len(dataset.train_rows):,} rows in {len(dataset.classes):,} classes"
    note(f"method {common.method}, {sizes}")

    results = []
    oracle_ties = options.get("oracle_ties", False)
    for shot_count, settings in product(shots or [0], each_settings):
        splits = _splits(dataset, shot_count, options)
        result = scores.evaluate(
            dataset, splits, settings, workers, neighbours=oracle_ties, unlabelled=unlabelled
        )
        if shot_count:
            result.setting["shots"] = shot_count
        if settings.k and len(k) > 1:
            result.setting["k"] = settings.k
        if oracle_ties:
            result.extra_metrics["oracle_ties"] = result.oracle_ties()
        results.append(result)
    table_metrics = _table_metrics(dataset, common)
    for result in results:
        result.extra_metrics.update(table_metrics)
    return results


@job
def cross_validate(
    items: Input,
    labels: Iterable[object] | None = None,
    *,
    test: Input | None = None,
    shots: int | None = None,
    k: int | None = None,
    **options: Unpack[ValidationOptions],
) -> Evaluation:
    """Train and score: over folds, on a few `shots` of each class, or on a `test` set."""
    counts, ks = ([] if value is None else [value] for value in (shots, k))
    [result] = sweep(items, labels, test=test, shots=counts, k=ks, **options)
    return result
