"""The options that jobs share, and their checks, which come before any input is touched.

A job takes only the keywords that were given, and makes frozen `Settings` and `Workers` of them.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, TypedDict

from ncdcli import compressors
from ncdcli.classifiers import METHODS
from ncdcli.compressors.combiners import Combiner
from ncdcli.core.errors import UsageError
from ncdcli.core.settings import METRICS, TABLE_METRICS, TABLE_SEARCHES, VOTES, Settings
from ncdcli.parallel.workers import Workers

Path = str | os.PathLike[str]
ColumnNames = str | int | Sequence[str | int]  # by name, or by number from 1


class WorkerOptions(TypedDict, total=False):
    jobs: int | None
    scheduler: str | None


class CheckpointOptions(TypedDict, total=False):
    checkpoint: Path | None


class MeasureOptions(WorkerOptions, total=False):
    compressor: str
    metric: str
    combiner: str | None


class SearchOptions(MeasureOptions, total=False):
    shortlist: int | None
    search: str | None
    categorical: ColumnNames | None
    exact_labels: bool


class MethodOptions(SearchOptions, total=False):
    method: str
    vote: str | None
    order: int | None
    dictionaries: int | None
    dict_size: int | None
    level: int | None
    trees: int | None
    depth: int | None
    min_leaf: int | None
    cut: bool
    balanced: bool
    seed: int


class TrainOptions(MethodOptions, total=False):
    k: int | None


FOR_EVERY_METHOD = ("seed", "exact_labels", "cut", "balanced")
_ONLY_FOR_TEXT = ("compressor", "combiner", "shortlist")
_ONLY_FOR_TABLES = ("search", "categorical")

_DEFAULTS = {field.name: field.default for field in fields(Settings)}
_CHOICES = {
    "method": tuple(METHODS),
    "metric": METRICS + TABLE_METRICS,
    "vote": VOTES,
    "search": TABLE_SEARCHES,
}
_COUNT = (1, 1 << 30)
_RANGES = {
    "seed": (0, 2**32 - 1),
    "order": (0, 6),  # a byte, its context and a marker fill 64 bits
    "level": (1, 22),
    "dict_size": (256, 1 << 30),
    "dictionaries": (1, 1000),
    "trees": (1, 10_000),
    "bytes_per_phrase": (1, 4096),
    "shortest": (4, 1 << 20),
    "folds": (2, 1 << 30),
    "sample": (0, 1 << 30),
    "top": (0, 1 << 30),
    "unknown_below": (0, 1),
    "within": (0, float("inf")),
    "threshold": (0, float("inf")),
}
_FLAGS = {"k": "-k", "format": "--input", "header": "--input-header", "as_bytes": "--bytes"}


def flag(name: str) -> str:
    """The command line's spelling of an option."""
    return _FLAGS.get(name) or "--" + name.replace("_", "-")


def given(options: Mapping[str, Any], name: str) -> Any:
    """An option's value, or `None` if it was left out or left to `auto`."""
    value = options.get(name)
    return None if value == "auto" else value


def refuse(where: str, **options: object) -> None:
    """Raise a usage error if any of these options was given."""
    for name, value in options.items():
        if value is not None:
            raise UsageError(f"{flag(name)} does not apply {where}")


def check_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise UsageError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")


def check_numbers(**options: float | None) -> None:
    for name, value in options.items():
        least, most = _RANGES.get(name, _COUNT)
        if value is not None and not least <= value <= most:
            bounds = f"at least {least}" if most == float("inf") else f"from {least} to {most:,}"
            raise UsageError(f"{flag(name)} must be {bounds}")


def column_names(columns: ColumnNames) -> tuple[str, ...]:
    return tuple(map(str, [columns] if isinstance(columns, str | int) else columns))


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are `Settings` fields, each checked alone but not in combination."""
    values = {name: x for name in _DEFAULTS if (x := given(options, name)) is not None}
    if "categorical" in values:
        values["categorical"] = column_names(values["categorical"])
    for name, value in values.items():
        if name in _CHOICES:
            check_choice(name, value, _CHOICES[name])
        elif type(value) is int:
            check_numbers(**{name: value})
    if "compressor" in values:
        compressors.parse(values["compressor"])
    if "combiner" in values:
        Combiner.parse(values["combiner"])
    return values


def checked_settings(options: Mapping[str, Any]) -> Settings:
    """Build and check `Settings`, before a plan fills in the compressor and the metric."""
    values = given_settings(options)
    settings = Settings(**values)
    changed = [name for name, x in values.items() if name == "compressor" or x != _DEFAULTS[name]]
    applicable = ("method", *FOR_EVERY_METHOD, *METHODS[settings.method].options)
    refuse(f"to -m {settings.method}", **{name: True for name in changed if name not in applicable})
    barred = _ONLY_FOR_TEXT if settings.on_table else _ONLY_FOR_TABLES
    refuse(f"to --metric {settings.metric}", **{name: True for name in changed if name in barred})
    if settings.metric == "mutation" and settings.compressor not in ("phrase", "kmers"):
        raise UsageError("--metric mutation counts k-mers; leave out -c")
    if settings.shortlist and settings.k and settings.shortlist < settings.k:
        raise UsageError(f"--shortlist {settings.shortlist} cannot give -k {settings.k} neighbours")
    return settings


def check_compressor_takes(compressor: str, options: Mapping[str, Any]) -> None:
    """Refuse a combiner or a shortlist unless the compressor compresses each pair."""
    if not compressors.has_index(compressor):
        return
    where = f"to {compressor}, which sees items whole; add -c gzip"
    refuse(where, combiner=options.get("combiner"))
    if options.get("shortlist"):
        raise UsageError("--shortlist picks candidates for a named compressor; add -c gzip")


def refuse_tables(options: Mapping[str, Any]) -> None:
    if (metric := options.get("metric")) in TABLE_METRICS:
        raise UsageError(f"--metric {metric} is for classify, evaluate, train and nearest")


def workers_of(options: Mapping[str, Any]) -> Workers:
    check_numbers(jobs=options.get("jobs"))
    return Workers(options.get("jobs"), options.get("scheduler"), options.get("checkpoint"))
