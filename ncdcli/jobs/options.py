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
Columns = str | int | Sequence[str | int]  # by name, or by number from 1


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
    categorical: Columns | None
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


def refuse(where: str, **options: object) -> None:
    """Make it a usage error to have given any of these options."""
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


def column_names(columns: Columns) -> tuple[str, ...]:
    return tuple(map(str, [columns] if isinstance(columns, str | int) else columns))


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are fields of `Settings`. Each is checked, but not how they go together."""
    given = {name: value for name, value in options.items() if name in _DEFAULTS}
    if "categorical" in given:
        given["categorical"] = column_names(given["categorical"])
    for name, value in given.items():
        if name in _CHOICES:
            check_choice(name, value, _CHOICES[name])
        elif type(value) is int:
            check_numbers(**{name: value})
    if given.get("compressor", "auto") != "auto":
        compressors.parse(given["compressor"])
    if "combiner" in given:
        Combiner.parse(given["combiner"])
    return given


def _check_together(settings: Settings, auto_is_phrase: bool) -> None:
    changed = {name: True for name, usual in _DEFAULTS.items() if getattr(settings, name) != usual}
    applicable = ("method", *FOR_EVERY_METHOD, *METHODS[settings.method].options)
    refuse(f"to -m {settings.method}", **{name: True for name in changed if name not in applicable})
    if settings.on_table:
        barred: Sequence[str] = ("compressor", "combiner", "shortlist")
    else:
        barred = ("search", "categorical")
    refuse(f"to --metric {settings.metric}", **{name: changed.get(name) for name in barred})
    if settings.metric == "mutation" and not settings.searches_phrases:
        raise UsageError("--metric mutation counts phrases; leave out -c")
    is_named = settings.compressor != "auto" or auto_is_phrase or settings.metric == "mutation"
    is_phrase = is_named and compressors.has_index(settings.search_compressor)
    if is_phrase:
        where = f"to {settings.search_compressor}, which sees items whole; add -c gzip"
        refuse(where, combiner=settings.combiner)
    if settings.shortlist and is_phrase:
        raise UsageError("--shortlist picks candidates for a named compressor; add -c gzip")
    if settings.shortlist and settings.k and settings.shortlist < settings.k:
        raise UsageError(f"--shortlist {settings.shortlist} cannot give -k {settings.k} neighbours")


def settings_of(
    options: Mapping[str, Any], *, auto_is_phrase: bool = True, takes_tables: bool = True
) -> Settings:
    settings = Settings(**given_settings(options))
    _check_together(settings, auto_is_phrase)
    if settings.on_table and not takes_tables:
        raise UsageError(f"--metric {settings.metric} is for classify, evaluate, train and nearest")
    return settings


def workers_of(options: Mapping[str, Any]) -> Workers:
    check_numbers(jobs=options.get("jobs"))
    return Workers(options.get("jobs"), options.get("scheduler"), options.get("checkpoint"))
