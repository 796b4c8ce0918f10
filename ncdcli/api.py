"""The Python API: the objects that the commands use, for texts and files that a program holds."""

import os
from collections.abc import Iterable
from typing import Any

from ncdcli.analysis import clustering, spaces
from ncdcli.analysis.evaluation import Evaluation
from ncdcli.arrays import Array
from ncdcli.classifiers import store
from ncdcli.classifiers.classifier import Classifier, Neighbour, Prediction
from ncdcli.engine.edges import Edges
from ncdcli.engine.matrix import distances
from ncdcli.engine.measure import Measure
from ncdcli.engine.nearest import Finder
from ncdcli.engine.pairs import compare
from ncdcli.engine.workers import Workers
from ncdcli.errors import DataError, NcdError, NcdWarning, UsageError
from ncdcli.records import sources
from ncdcli.records.batch import Layout, Records
from ncdcli.records.values import Value, given
from ncdcli.settings import Settings

__all__ = [
    "Classifier",
    "DataError",
    "Edges",
    "Evaluation",
    "NcdError",
    "NcdWarning",
    "Neighbour",
    "Prediction",
    "Records",
    "UsageError",
    "cluster",
    "distance",
    "evaluate",
    "load",
    "matrix",
    "nearest",
    "read",
    "train",
]

Values = Records | Iterable[Value]

_TEXT = Layout(decode_files=True)


def _split(options: dict[str, Any]) -> tuple[Settings, Workers]:
    where = {name: options.pop(name) for name in Workers.__annotations__ if name in options}
    return Settings(**options), Workers(**where)


def read(path: str | os.PathLike[str], *, labelled: bool = True, **layout: Any) -> Records:
    """The records of a file or folder, as the commands read it.

    `layout` takes `format`, `label`, `text`, `id`, `header`, `encoding`, `sheet` and `as_bytes`;
    and for a table of attributes `table=True` and `ignore`.
    """
    for name in ("text", "ignore"):
        columns = layout.get(name, ())
        layout[name] = tuple(map(str, [columns] if isinstance(columns, str | int) else columns))
    layout |= {name: str(layout[name]) for name in ("label", "id", "sheet") if layout.get(name)}
    if labelled:
        return sources.labelled([os.fspath(path)], Layout(**layout))
    return sources.collection([os.fspath(path)], Layout(**layout))


def train(items: Values, labels: Iterable[object] | None = None, **options: Any) -> Classifier:
    """A classifier of labelled items. `options` are those of `ncd classify`, as `k=5`."""
    return Classifier.fit(given(items, labels, labelled=True, layout=_TEXT), *_split(options))


def load(path: str | os.PathLike[str], **workers: Any) -> Classifier:
    """A saved classifier, or the built-in `"languages"`."""
    return store.load(os.fspath(path), Workers(**workers))


def evaluate(
    classifier: Classifier, items: Values, labels: Iterable[object] | None = None
) -> Evaluation:
    """Score a classifier on labelled items."""
    return Evaluation.of(classifier, given(items, labels, labelled=True, layout=_TEXT))


def distance(a: Value, b: Value, *, raw: bool = False, **options: Any) -> float:
    """The distance between two items, as `ncd distance` gives it."""
    settings, workers = _split(options)
    pair = given([a, b])
    return compare(pair.items[0], pair.items[1:], pair.whole_files, settings, raw, workers)[
        0
    ].distance


def matrix(
    items: Values, against: Values | None = None, *, raw: bool = False, **options: Any
) -> Array:
    """All distances within `items`, or from each of them to each of `against`."""
    settings, workers = _split(options)
    rows, columns = given(items), None if against is None else given(against).items
    measure = Measure.for_pairs(settings, rows.items, columns, rows.whole_files)
    return distances(measure, rows.items, columns, workers, raw)


def nearest(
    items: Values, against: Values | None = None, *, within: float | None = None, **options: Any
) -> Edges:
    """Each item's `k` nearest neighbours, or all `within` a distance, as arrays of positions."""
    settings, workers = _split(options)
    references = None if against is None else given(against)
    return Edges.join(
        Finder.create(given(items), references, within, settings, workers).edges(workers)
    )


def cluster(
    items: Values,
    k: int | None = None,
    *,
    threshold: float | None = None,
    linkage: str = "auto",
    **options: Any,
) -> list[int]:
    """Each item's cluster, numbered from 1, largest first."""
    settings, workers = _split(options)
    space, plan = (
        spaces.Items(given(items), settings, workers),
        clustering.Plan(linkage, k, threshold),
    )
    return clustering.cluster(space, plan, settings.seed).clusters.tolist()
