"""The distance formulas, written once for plain numbers, numpy arrays and kernels."""

from typing import Any

METRICS = ("ncd", "cdm", "clm", "cosine", "containment")
TABLE_METRICS = ("hamming", "heom")  # not formulas over sizes: see `ncdcli.tables`


def formula(metric: int, smaller: Any, larger: Any, shared: Any) -> Any:
    """The textbook value of `METRICS[metric]`, where `shared` is C(x) + C(y) - C(xy)."""
    if metric == 0:  # (C(xy) - min) / max
        return (larger - shared) / larger
    if metric == 1:  # C(xy) / (C(x) + C(y))
        return (smaller + larger - shared) / (smaller + larger)
    if metric == 2:  # 1 - shared / C(xy)
        return 1 - shared / (smaller + larger - shared)
    if metric == 3:
        return 1 - shared / (smaller * larger) ** 0.5
    return (smaller - shared) / smaller


def floor_of(metric: str) -> float:
    """A metric's value for identical items under an ideal compressor."""
    return 0.5 if metric == "cdm" else 0.0
