"""Drops each record that is near a kept one, under a measure that has to compare every pair.

A record is never dropped for one that was itself dropped, so nothing is lost through a chain.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.metrics import floor_of
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.search.nearest import NeighbourFinder
from ncdcli.search.phrases.folded import EqualItems


class Verdicts(NamedTuple):
    keepers: Array  # for each record, the kept record that it repeats, or itself if it is kept
    distances: Array  # from each record to its keeper


def find_duplicates(
    records: Records, within: float, settings: Settings, workers: Workers
) -> Verdicts:
    copies = EqualItems.of(records.items)
    distinct = Collection(records.pick(copies.firsts.tolist()))
    finder = NeighbourFinder.create(distinct, within, settings, workers, of_itself=True)
    keepers, distances = list(range(len(distinct))), np.zeros(len(distinct))
    for edges in finder.own_edges(workers):  # in order, and for each record the nearest first
        for row, other, distance in zip(*(column.tolist() for column in edges), strict=True):
            if other < row and keepers[other] == other and keepers[row] == row:
                keepers[row], distances[row] = other, distance
    sets = copies.set_of_item
    return Verdicts(copies.firsts[keepers][sets], distances[sets].clip(floor_of(settings.metric)))
