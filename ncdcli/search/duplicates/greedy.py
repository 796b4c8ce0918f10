"""Which records of a collection to drop: in order, each that is near one which was kept.

A record is never dropped for one that was itself dropped, so nothing is lost through a chain.
"""

from collections.abc import Callable, Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ncdcli.compressors import has_index
from ncdcli.core.arrays import Array
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.metrics import floor_of
from ncdcli.parallel.tiles import TILE_BYTES, spans
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.search.duplicates.pairs import PairFinder
from ncdcli.search.edges import Edges
from ncdcli.search.nearest import NeighbourFinder, printed_limit
from ncdcli.search.phrases.folded import Copies

Pair = Callable[[int, int], float | None]


class Verdicts(NamedTuple):
    keepers: Array  # for each record, the one that it is dropped for, or else itself
    distances: Array  # from that


def _decided(count: int, parts: Iterable[Edges], pair: Pair | None) -> Verdicts:
    """From edges that are in order. If they may be too few, `pair` checks two records."""
    dropped: dict[int, tuple[int, float]] = {}
    for edges in parts:
        listed = zip(*(column.tolist() for column in edges), strict=True)
        for row, group in groupby(listed, itemgetter(0)):
            earlier = [(other, distance) for _, other, distance in group if other < row]
            if kept := [edge for edge in earlier if edge[0] not in dropped]:
                dropped[row] = kept[0]
            elif pair:  # in a large family the nearest are all dropped, for one that may be near
                for keeper in dict.fromkeys(dropped[other][0] for other, _ in earlier):
                    if (distance := pair(row, keeper)) is not None:
                        dropped[row] = keeper, distance
                        break
    verdicts = Verdicts(np.arange(count), np.zeros(count))
    if dropped:
        rows = list(dropped)
        verdicts.keepers[rows], verdicts.distances[rows] = zip(*dropped.values(), strict=True)
    return verdicts


def is_bounded(settings: Settings) -> bool:
    """Whether `pairs.py` does the search. Otherwise every pair is compared."""
    return has_index(settings.search_compressor) and settings.metric != "mutation"


def find_duplicates(
    records: Records, within: float, discounts_forms: bool, settings: Settings, workers: Workers
) -> Verdicts:
    collection = Collection(records)
    if is_bounded(settings):
        finder = PairFinder.create(
            collection, settings, printed_limit(within), discounts_forms, workers
        )
        copies = finder.copies
        tiles = spans(finder.search.references.index.rows.row_lengths().tolist(), TILE_BYTES)
        facts = ["uniq", settings, within, discounts_forms, *collection.facts]
        arrays = workers.map_with_checkpoint(finder.earlier, tiles, facts, releases_gil=True)
        distinct = _decided(len(copies.firsts), (Edges(*part) for part in arrays), finder.pair)
    else:
        copies = Copies.of(records.items)
        collection = Collection(records.pick(copies.firsts.tolist()))
        neighbours = NeighbourFinder.create(collection, within, settings, workers, of_itself=True)
        distinct = _decided(len(copies.firsts), neighbours.own_edges(workers), None)
    sets = copies.set_of_item
    distances = np.maximum(distinct.distances[sets], floor_of(settings.metric))
    return Verdicts(copies.firsts[distinct.keepers[sets]], distances)
