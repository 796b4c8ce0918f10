"""The distance formulas, written once for plain numbers, numpy arrays and kernels."""

from typing import Any

from ncdcli.core.errors import warn
from ncdcli.core.settings import METRICS

# A kernel takes a metric by its number.
NUMBER_OF = {name: number for number, name in enumerate(METRICS)}
_NCD, _CDM, _CLM, _COSINE = (NUMBER_OF[name] for name in ("ncd", "cdm", "clm", "cosine"))
_PRINTED_DECIMALS = 6


def formula(metric: int, smaller: Any, larger: Any, shared: Any) -> Any:
    """The textbook distance, from the sizes C(x) and C(y) and `shared`, C(x) + C(y) - C(xy)."""
    if metric == _NCD:  # (C(xy) - min) / max
        return (larger - shared) / larger
    if metric == _CDM:  # C(xy) / (C(x) + C(y))
        return (smaller + larger - shared) / (smaller + larger)
    if metric == _CLM:  # 1 - shared / C(xy)
        return 1 - shared / (smaller + larger - shared)
    if metric == _COSINE:
        return 1 - shared / (smaller * larger) ** 0.5
    return (smaller - shared) / smaller  # containment, and mutation


def min_shared(metric: int, size: float, distance: float) -> float:
    """Return the least shared size that can put an item within `distance` of any other."""
    if distance >= 1 or metric > _COSINE:  # under containment, the other may be tiny
        return 0.0
    if metric == _CDM:
        return size * (1 / max(distance, 0.5) - 1)
    return size * (1 - distance) ** (2 if metric == _COSINE else 1)


def floor_of(metric: str) -> float:
    """A metric's value for identical items under an ideal compressor."""
    return 0.5 if metric == "cdm" else 0.0


def on_scale_of(metric: str, distance: float) -> float:
    """Rescale a distance in [0, 1] to the range from the metric's floor to 1."""
    floor = floor_of(metric)
    return floor + (1 - floor) * distance


def printed_limit(within: float) -> float:
    """Widen a threshold to include every distance that rounds to it when printed."""
    return within + 0.5 * 10.0**-_PRINTED_DECIMALS


def warn_of_too_distant(metric: str, greatest: float) -> None:
    if metric == "mutation" and greatest >= 1:
        warn(
            "some pairs share too little to estimate their mutations; their distance is given as 1"
        )
