"""The variants that an ablation compares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from ncdcli import compressors
from ncdcli.classifiers import METHODS
from ncdcli.compressors.combiners import COMBINERS
from ncdcli.engine.metrics import METRICS, TABLE_METRICS
from ncdcli.errors import UsageError
from ncdcli.settings import FOR_EVERY_METHOD, Settings

_AXES: dict[str, Sequence[Any]] = {
    "compressor": [name for name in compressors.COMPRESSORS if name != "deflate"],
    "level": (),  # by the compressor
    "method": list(METHODS),
    "metric": METRICS,
    "combiner": [name if name in ("space", "concat") else f"{name}:64" for name in COMBINERS],
    "k": (1, 3, 5, 10, 20, 40),
    "shots": (5, 10, 50, 100),
}


@dataclass(frozen=True)
class Variant:
    name: str
    options: dict[str, Any] = field(default_factory=dict)  # of Settings
    shots: int | None = None
    baseline: bool = False  # one that is no method: majority or length
    series: str = ""  # the name without the shots

    def settings(self) -> Settings:
        """Raises UsageError for a crossing of values that cannot go together."""
        settings = Settings(**self.options)
        settings.check_for_search()
        return settings


def _levels(compressor: str) -> list[int]:
    levels = compressors.parse(compressor)[1].levels or range(1)
    return sorted({levels[step * (len(levels) - 1) // 3] for step in range(4)})


def _axis(spec: str) -> tuple[str, Sequence[Any]]:
    name, equals, listed = spec.partition("=")
    if name not in _AXES:
        raise UsageError(f"cannot vary {name!r}; choose from {', '.join(_AXES)}")
    values = [value.strip() for value in listed.split(",")]
    if not equals or name not in ("level", "k", "shots"):
        return name, values if equals else _AXES[name]
    if not all(value.isdecimal() and (int(value) or name == "level") for value in values):
        raise UsageError(f"--vary {spec}: give whole numbers, as in {name}=1,5")
    return name, list(map(int, values))


def _variant(base: dict[str, Any], chosen: dict[str, Any]) -> Variant:
    options = base | chosen
    shots, level = options.pop("shots", None), chosen.get("level")
    if level is not None and options.get("method") != "dict":
        options["compressor"] = f"{options['compressor'].partition(':')[0]}:{options.pop('level')}"
    parts = [v if isinstance(v, str) else f"{name}={v}" for name, v in chosen.items()]
    series = ",".join(part for part in parts if not part.startswith("shots="))
    return Variant(",".join(parts), options, shots, series=series)


def plan(vary: Sequence[str], base: dict[str, Any]) -> list[Variant]:
    """Every crossing of the varied values, over the options in `base`.

    With nothing varied: each compressor, or just what `base` names, and then the baselines.
    """
    specs = [part for spec in vary for part in ([spec] if "=" in spec else spec.split(","))]
    axes: dict[str, Sequence[Any]] = {}
    for name, listed in map(_axis, specs):
        axes[name] = list(dict.fromkeys([*axes.get(name, ()), *listed]))
    if not axes:
        named: list[str] = [name for name in ("method", "compressor") if name in base]
        named += ["metric"] * (base.get("metric") in TABLE_METRICS)
        axes = {named[-1]: [base[named[-1]]]} if named else {"compressor": _AXES["compressor"]}
    elif clash := axes.keys() & base.keys():
        raise UsageError(f"{min(clash)} is both given and varied; list its values with --vary")
    if {"level", "combiner"} & axes.keys() and "compressor" not in axes and "method" not in base:
        base = {"compressor": "gzip"} | base  # phrase has neither
    variants = []
    rest = {name: values for name, values in axes.items() if values}
    for values in product(*rest.values()):
        chosen = dict(zip(rest, values, strict=True))
        levels = _levels((base | chosen).get("compressor", "zstd")) if rest != axes else []
        variants += [
            _variant(base, chosen | {"level": level}) for level in levels if len(levels) > 1
        ]
        variants += [_variant(base, chosen)] if len(levels) < 2 else []
    if not vary:
        common = {name: base[name] for name in FOR_EVERY_METHOD if name in base}
        words = Variant("bow", {"method": "bow"} | common)
        variants += [Variant(name, common, baseline=True) for name in ("majority", "length")]
        variants += [words] if base.get("method") != "bow" else []
    return variants
