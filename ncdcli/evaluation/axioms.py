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
from typing import Any, NamedTuple

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.items import Item, content, longest
from ncdcli.distances.matrix import every_cell
from ncdcli.distances.measure import BLIND, Measure
from ncdcli.parallel.workers import Workers

AxiomRow = dict[str, Any]

AXIOMS = ("idempotence", "monotonicity", "symmetry", "distributivity")
COLUMNS = ("compressor", "size", "self_distance", *AXIOMS, "allowance", "broken", "blind_from")
LARGEST = 1 << 21  # past the windows of gzip, lz4 and bz2
_SMALLEST = 256  # in less, a compressor's own overhead decides everything
_PIECES = 3  # distributivity needs so many
_PRECISION = 0.01  # of `blind_from`


class _Sizes(NamedTuple):
    """In bytes."""

    alone: Array  # C(x) of each piece
    joint: Array  # C(xy) of each pair

    @classmethod
    def of(cls, measure: Measure, pieces: list[bytes], workers: Workers) -> "_Sizes":
        alone, _, shared = every_cell(measure, pieces, None, workers, shared_sizes=True)
        unit = measure.compressor.units_per_byte
        return cls(alone / unit, (alone[:, None] + alone - shared) / unit)

    @property
    def self_distance(self) -> float:
        return float(np.max((self.joint.diagonal() - self.alone) / self.alone))

    def worst_excesses(self) -> dict[str, int]:
        alone, joint = self
        triples = permutations(range(_PIECES))
        excesses: dict[str, Any] = {
            "idempotence": joint.diagonal() - alone,
            "monotonicity": alone[:, None] - joint,
            "symmetry": joint - joint.T,
            "distributivity": [
                joint[x, y] + alone[z] - joint[x, z] - joint[y, z] for x, y, z in triples
            ],
        }
        return {axiom: max(round(np.max(values)), 0) for axiom, values in excesses.items()}


def _pieces(items: Sequence[Item], size: int) -> list[bytes]:
    """The starts of the first files that are long enough, and then their ends and middles."""
    long_enough = [item for item in items if len(item) >= size][:_PIECES]
    heads = [content(item, 4 * size) for item in long_enough]  # so that pieces need not overlap
    starts = [(head, (len(head) - size) * halves // 2) for halves in (0, 2, 1) for head in heads]
    return [head[start : start + size] for head, start in starts[:_PIECES]]


def _row(measure: Measure, items: Sequence[Item], size: int, workers: Workers) -> AxiomRow:
    sizes = _Sizes.of(measure, _pieces(items, size), workers)
    excesses = sizes.worst_excesses()
    allowance = round(math.log2(2 * size))  # the paper's axioms hold up to O(log n)
    return {
        "size": size,
        "self_distance": sizes.self_distance,
        **excesses,
        "allowance": allowance,
        "broken": [axiom for axiom, excess in excesses.items() if excess > allowance],
    }


def _blind_from(
    measure: Measure, items: Sequence[Item], rows: list[AxiomRow], workers: Workers
) -> int | None:
    """The size from which a piece no longer helps to compress its own copy, by bisection."""
    seeing = max((row["size"] for row in rows if row["self_distance"] <= BLIND), default=0)
    blind = min((row["size"] for row in rows if row["size"] > seeing), default=None)
    while blind and seeing and blind > (1 + _PRECISION) * seeing + 1:
        middle = (seeing + blind) // 2
        pieces = _pieces([item for item in items if len(item) >= blind], middle)
        if _Sizes.of(measure, pieces, workers).self_distance > BLIND:
            blind = middle
        else:
            seeing = middle
    return blind


def survey(
    name: str, measure: Measure, items: Sequence[Item], largest: int, workers: Workers
) -> list[AxiomRow]:
    """A row for each size, doubling up to the longest file or `largest`."""
    top = min(longest(items), largest)
    if not top:
        raise DataError("the files are empty; give some with data")
    sizes = [1 << bits for bits in range(_SMALLEST.bit_length() - 1, (top - 1).bit_length())]
    rows = [_row(measure, items, size, workers) for size in [*sizes, top]]
    constants = {"compressor": name, "blind_from": _blind_from(measure, items, rows, workers)}
    return [row | constants for row in rows]
