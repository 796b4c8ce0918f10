"""From training rows to a model and its calibration, whatever the method."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from ncdcli.classifiers import METHODS, held_out, passages
from ncdcli.classifiers.base import Fitted, MethodModule, Model, Scores
from ncdcli.classifiers.calibration import Calibration, Prior
from ncdcli.classifiers.training import Training
from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.records import NONE, Records
from ncdcli.core.settings import Settings

_DECOYS = 300  # enough for their 95th percentile


def module_of(method: str) -> MethodModule:
    module: Any = import_module(f"ncdcli.classifiers.{METHODS[method].module}")
    return module


def check_method_takes(records: Records, settings: Settings, has_unlabelled: bool) -> None:
    method, limit = settings.method, METHODS[settings.method].max_classes
    if limit and (classes := len(records.classes())) > limit:
        raise DataError(
            f"{records.source}: {classes:,} classes, past the limit of {limit:,} for -m {method}; "
            "use -m knn"
        )
    if not records.has_several_labels:
        return
    obstacles = {
        f"-m {method}": method != "knn",
        f"--metric {settings.metric}": settings.metric != Settings.metric,
        f"-c {settings.compressor}": not settings.searches_phrases,
        "--vote majority": settings.vote == "majority",
        "--balanced": settings.balanced,
        "--unlabelled": has_unlabelled,
    }
    for option in filter(obstacles.get, obstacles):
        raise UsageError(
            f"{records.source} has several labels a row, and {option} takes one; leave it out"
        )


def _independent_rows(count: int, training: Training) -> float:
    """What some held-out rows are worth as evidence.

    A passage of text is easy to place while the rest of its reference trains. So passages count
    only as many as one class has, which is few unless the references are long.
    """
    stretches = training.records.stretches
    are_passages = bool(stretches) and passages.NEVER_HELD_OUT not in stretches
    return count / training.classes if are_passages else count


def _calibration(fitted: Fitted, training: Training) -> Calibration:
    if not fitted.folds:
        return replace(Calibration.unfitted(), prior=Prior.beside(0))
    rows = np.concatenate(fitted.folds)
    scores, queries = Scores.join(fitted.held_out_scores), training.queries(rows)
    truth, stretches = training.labels[rows], training.records.stretches
    calibration = Calibration.fit(scores, queries, truth, of_passages=bool(stretches))
    calibration = replace(calibration, prior=Prior.beside(_independent_rows(len(rows), training)))
    if training.settings.balanced:
        sizes = np.bincount(training.labels, minlength=training.classes)
        calibration = calibration.balanced(scores, queries, truth, sizes)
    if passages.NEVER_HELD_OUT not in stretches:
        return calibration
    decoys = list(map(held_out.decoy_of, queries[:_DECOYS]))
    return calibration.with_decoys(scores, fitted.model.score(decoys), decoys)


def _fit_several(training: Training) -> tuple[Model, Calibration]:
    from ncdcli.classifiers import several

    model, folds, held_out_scores = several.fit(training)
    if not folds:
        return model, replace(Calibration.unfitted(), threshold=0.5)
    labels = several.label_rows(training.records.labels, training.records.classes())
    truth = several.truth_of(labels, np.concatenate(folds), training.classes)
    scores = Scores.join(held_out_scores)
    is_label = np.array([name != NONE for name in training.records.classes()])
    return model, Calibration.of_familiarity(scores).for_several(scores, truth, is_label)


def fit_model(training: Training, unlabelled: Records | None) -> tuple[Model, Calibration]:
    if training.records.has_several_labels:
        return _fit_several(training)
    fitted = module_of(training.settings.method).fit(training)
    if unlabelled is not None:
        from ncdcli.classifiers.unlabelled.model import with_unlabelled

        fitted = with_unlabelled(fitted, training, unlabelled)
    return fitted.model, _calibration(fitted, training)
