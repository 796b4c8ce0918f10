"""How far a compressor is from "normal" (Cilibrasi and Vitanyi, 2005) on pieces of real files.

Each axiom is measured as the bytes by which the worst pair or triple of pieces breaks it:

    idempotence      C(xx) - C(x)
    monotonicity     C(x) - C(xy)
    symmetry         |C(xy) - C(yx)|
    distributivity   C(xy) + C(z) - C(xz) - C(yz)
"""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from ncdcli.arrays import Array
from ncdcli.compressors.codecs import Codec
from ncdcli.compressors.phrase_kernels import COST_UNIT
from ncdcli.engine.matrix import every_cell
from ncdcli.engine.measure import BLIND, Measure, longest
from ncdcli.engine.workers import Workers
from ncdcli.errors import DataError
from ncdcli.items import Item, content

AXIOMS = ("idempotence", "monotonicity", "symmetry", "distributivity")
COLUMNS = ("compressor", "size", "self_distance", *AXIOMS, "allowance", "broken", "blind_from")
LARGEST = 1 << 21
_SMALLEST = 256


def _pieces(items: Sequence[Item], size: int) -> list[bytes]:
    """Three pieces: the starts of the first files that are long enough, then ends and middles."""
    datas = [content(item, 4 * size) for item in [x for x in items if len(x) >= size][:3]]
    starts = [(data, (len(data) - size) * part // 2) for part in (0, 2, 1) for data in datas]
    return [data[start : start + size] for data, start in starts[:3]]


def _sizes(measure: Measure, pieces: list[bytes], workers: Workers) -> tuple[Array, Array]:
    """C(x) of each piece and C(xy) of each pair, in bytes."""
    alone, _, shared = every_cell(measure, pieces, None, workers, shared=True)
    unit = 1 if isinstance(measure.compressor, Codec) else 8 * COST_UNIT
    return alone / unit, (alone[:, None] + alone - shared) / unit


def _self_distance(alone: Array, joint: Array) -> float:
    return float(np.max((joint.diagonal() - alone) / alone))


def _row(measure: Measure, items: Sequence[Item], size: int, workers: Workers) -> dict[str, Any]:
    c, joint = _sizes(measure, _pieces(items, size), workers)
    detours = (joint[x, y] + c[z] - joint[x, z] - joint[y, z] for x, y, z in permutations(range(3)))
    excesses = joint.diagonal() - c, c[:, None] - joint, joint - joint.T, list(detours)
    worst = dict(zip(AXIOMS, (max(round(np.max(e)), 0) for e in excesses), strict=True))
    allowance = round(math.log2(2 * size))
    broken = [name for name, excess in worst.items() if excess > allowance]
    distance = _self_distance(c, joint)
    return {
        "size": size,
        "self_distance": distance,
        **worst,
        "allowance": allowance,
        "broken": broken,
    }


def _blind_from(
    measure: Measure, items: Sequence[Item], rows: list[dict[str, Any]], workers: Workers
) -> int | None:
    """The size, within 1%, from which a piece no longer helps to compress its own copy."""
    seeing = max((row["size"] for row in rows if row["self_distance"] <= BLIND), default=0)
    blind = min((row["size"] for row in rows if row["size"] > seeing), default=None)
    while blind and seeing and blind > 1.01 * seeing + 1:
        middle = (seeing + blind) // 2
        pieces = _pieces([item for item in items if len(item) >= blind], middle)
        if _self_distance(*_sizes(measure, pieces, workers)) > BLIND:
            blind = middle
        else:
            seeing = middle
    return blind


def survey(
    name: str, measure: Measure, items: Sequence[Item], largest: int, workers: Workers
) -> list[dict[str, Any]]:
    """A row for each size, doubling up to the longest file or `largest`."""
    top = min(longest(items), largest)
    if not top:
        raise DataError("the files are empty; give some with data")
    sizes = [1 << bits for bits in range(_SMALLEST.bit_length() - 1, (top - 1).bit_length())]
    rows = [_row(measure, items, size, workers) for size in [*sizes, top]]
    constants = {"compressor": name, "blind_from": _blind_from(measure, items, rows, workers)}
    return [row | constants for row in rows]
