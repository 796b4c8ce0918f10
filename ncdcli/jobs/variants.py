"""Builds the variants that `ablate` compares from the options that it is told to vary."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, product
from typing import Any

from ncdcli import compressors
from ncdcli.classifiers import METHODS
from ncdcli.compressors.combiners import COMBINERS
from ncdcli.core.errors import UsageError
from ncdcli.core.settings import PARTS, SIZE_METRICS, TABLE_METRICS, Settings
from ncdcli.evaluation.ablation import Variant
from ncdcli.evaluation.baselines import BASELINES
from ncdcli.jobs import VARIED
from ncdcli.jobs.options import FOR_EVERY_METHOD
from ncdcli.jobs.plan import Job, settings_for_text

Choices = dict[str, Any]
Axes = dict[str, Sequence[Any]]

# Left out by default: deflate duplicates gzip, and the others are made for other jobs.
_ONLY_IF_NAMED = ("deflate", "fuzzy", "topics", "copies", "kmers", "code", "template")
_USUAL_VALUES: Axes = {
    "compressor": [name for name in compressors.COMPRESSORS if name not in _ONLY_IF_NAMED],
    "level": (),  # filled in later, since levels depend on the compressor
    "method": list(METHODS),
    "metric": SIZE_METRICS,
    # interleave and shuffle need blocks shorter than a text, or they are plain concatenation.
    "combiner": [name if name in ("space", "concat") else f"{name}:64" for name in COMBINERS],
    "k": (1, 3, 5, 10, 20, 40),
    "shots": (5, 10, 50, 100),
    "parts": list(accumulate(PARTS, "{}+{}".format)),
}
_NUMERIC = ("level", "k", "shots")


def _usual_levels(compressor: str) -> list[int]:
    """Return a compressor's lowest level, its highest, and two between."""
    levels = compressors.parse(compressor).entry.levels
    return sorted({levels[step * (len(levels) - 1) // 3] for step in range(4)}) if levels else []


def _axis(spec: str) -> tuple[str, Sequence[Any]]:
    """Read `NAME[=LIST]`."""
    name, equals, listed = spec.partition("=")
    if name not in VARIED:
        raise UsageError(f"cannot vary {name!r}; choose from {', '.join(VARIED)}")
    if not equals:
        return name, _USUAL_VALUES[name]
    values = [value.strip() for value in listed.split(",")]
    if name == "parts" and not set("+".join(values).split("+")) <= set(PARTS):
        raise UsageError(f"--vary {spec}: join some of {', '.join(PARTS)} with +")
    if name not in _NUMERIC:
        return name, values
    if not all(value.isdecimal() and (int(value) or name == "level") for value in values):
        raise UsageError(f"--vary {spec}: give whole numbers, as in {name}=1,5")
    return name, list(map(int, values))


def _varied_axes(vary: Sequence[str], base: Choices) -> Axes:
    specs = [part for spec in vary for part in ([spec] if "=" in spec else spec.split(","))]
    axes: Axes = {}
    for name, values in map(_axis, specs):
        axes[name] = list(dict.fromkeys([*axes.get(name, ()), *values]))
    if clash := axes.keys() & base.keys():
        raise UsageError(f"{min(clash)} is both given and varied; list its values with --vary")
    return axes


def _usual_axes(base: Choices) -> Axes:
    """Default axes: the one value that the options name, or else every usual compressor."""
    if base.get("metric") in TABLE_METRICS:
        return {"metric": [base["metric"]]}
    for name in ("compressor", "method"):
        if name in base:
            return {name: [base[name]]}
    return {"compressor": _USUAL_VALUES["compressor"]}


def _settings(options: Choices) -> Settings:
    parts = options.pop("parts", None)
    settings = settings_for_text(Job.CLASSIFY, options)
    if parts is None:
        return settings
    is_default = settings.method == "knn" and settings.searches_phrases and not settings.on_table
    if not is_default or settings.vote == "majority":
        raise UsageError("only the default classifier has parts")
    return replace(settings, parts=tuple(parts.split("+")))


def _variant(base: Choices, chosen: Choices) -> Variant:
    options = base | chosen
    shots = options.pop("shots", None)
    if "level" in chosen and options.get("method") != "dict":
        compressor, _, _ = options.get("compressor", "auto").partition(":")
        options["compressor"] = f"{compressor}:{options.pop('level')}"
    parts = {axis: v if isinstance(v, str) else f"{axis}={v}" for axis, v in chosen.items()}
    name = ",".join(parts.values())
    series = ",".join(part for axis, part in parts.items() if axis != "shots")
    try:
        return Variant(name, _settings(options), shots, series)
    except UsageError as error:  # the other combinations may still run
        return Variant(name, Settings(), problem=str(error))


def _combinations(axes: Axes, base: Choices) -> list[Variant]:
    if {"level", "combiner"} & axes.keys() and "compressor" not in axes and "method" not in base:
        base = {"compressor": "gzip"} | base  # phrase has neither
    listed = {name: values for name, values in axes.items() if values}
    varies_usual_levels = listed != axes
    variants = []
    for values in product(*listed.values()):
        chosen = dict(zip(listed, values, strict=True))
        compressor = (base | chosen).get("compressor", "zstd")  # `-m dict` uses zstd
        levels = _usual_levels(compressor) if varies_usual_levels else []
        for combination in [chosen | {"level": level} for level in levels] or [chosen]:
            variants.append(_variant(base, combination))
    return variants


def variants_of(vary: Sequence[str], base: Choices) -> list[Variant]:
    """Return every combination of the varied values, on top of the options in `base`.

    If nothing is varied, return each compressor, or just what `base` names, and then the baselines.
    """
    if vary:
        return _combinations(_varied_axes(vary, base), base)
    common = {name: base[name] for name in FOR_EVERY_METHOD if name in base}
    variants = _combinations(_usual_axes(base), base)
    variants += [
        Variant(name, settings_for_text(Job.CLASSIFY, common), is_baseline=True)
        for name in BASELINES
    ]
    if base.get("method") != "bow":
        variants.append(Variant("bow", settings_for_text(Job.CLASSIFY, common | {"method": "bow"})))
    return variants
