"""The Python API: the objects that the commands use, for texts and files that a program holds."""

import os
from collections.abc import Iterable
from typing import Any

from ncdcli.analysis.evaluation import Evaluation
from ncdcli.classifiers.classifier import Classifier, Neighbour, Prediction
from ncdcli.engine.workers import Workers
from ncdcli.errors import DataError, NcdError, NcdWarning, UsageError
from ncdcli.records import sources
from ncdcli.records.batch import Layout, Records
from ncdcli.records.values import Value, given
from ncdcli.settings import Settings

__all__ = [
    "Classifier",
    "DataError",
    "Evaluation",
    "NcdError",
    "NcdWarning",
    "Neighbour",
    "Prediction",
    "Records",
    "UsageError",
    "evaluate",
    "read",
    "train",
]

Values = Records | Iterable[Value]


def _split(options: dict[str, Any]) -> tuple[Settings, Workers]:
    where = {name: options.pop(name) for name in Workers.__annotations__ if name in options}
    return Settings(**options), Workers(**where)


def read(path: str | os.PathLike[str], *, labelled: bool = True, **layout: Any) -> Records:
    """The records of a file or folder, as the commands read it.

    `layout` takes `format`, `label`, `text`, `id`, `header` and `encoding`.
    """
    if isinstance(layout.get("text"), str | int):
        layout["text"] = [layout["text"]]
    layout["text"] = tuple(map(str, layout.get("text", ())))
    layout |= {name: str(layout[name]) for name in ("label", "id") if layout.get(name)}
    if labelled:
        return sources.labelled(os.fspath(path), Layout(**layout))
    return sources.collection([os.fspath(path)], Layout(**layout))


def train(items: Values, labels: Iterable[object] | None = None, **options: Any) -> Classifier:
    """A classifier of labelled items. `options` are those of `ncd classify`, as `k=5`."""
    return Classifier.fit(given(items, labels, labelled=True), *_split(options))


def evaluate(
    classifier: Classifier, items: Values, labels: Iterable[object] | None = None
) -> Evaluation:
    """Score a classifier on labelled items."""
    return Evaluation.of(classifier, given(items, labels, labelled=True))
