"""Pairs of near items."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array


class Edges(NamedTuple):
    """Pairs of rows with their distances, sorted by query and then by distance."""

    queries: Array
    references: Array
    distances: Array

    @property
    def nearest_distances(self) -> Array:
        """The least distance of each query that has an edge."""
        return self.distances[np.diff(self.queries, prepend=-1) != 0]

    @classmethod
    def join(cls, parts: Iterable["Edges"]) -> "Edges":
        nothing = cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))
