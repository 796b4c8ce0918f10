"""Cuts work into tiles. A tile is what one worker does at a time, and what a checkpoint keeps.

The cuts follow from estimates of cost alone, never from the clock or the number of workers.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from ncdcli.core.items import Item

Part = TypeVar("Part")

TILE_NS = 10_000_000  # long enough to hide a task's overhead, short enough to balance and stop
TILE_BYTES = 1 << 18  # the same, for work that takes time in proportion to its input
_ITEM_BYTES = 16  # what an item costs beyond its bytes, so that empty ones fill a tile too


def spans(costs: Sequence[int], budget: float = TILE_NS) -> list[tuple[int, int]]:
    """The (start, stop) of consecutive runs whose costs reach about `budget` each."""
    totals = list(accumulate(costs, initial=0))
    cuts = [0]
    while cuts[-1] < len(costs):
        cuts.append(min(bisect_left(totals, totals[cuts[-1]] + budget), len(costs)))
    return list(pairwise(cuts))


def tiles_of(
    parts: Sequence[Part], costs: Sequence[int], budget: float = TILE_NS
) -> list[Sequence[Part]]:
    return [parts[start:stop] for start, stop in spans(costs, budget)]


def tiles_by_length(items: Sequence[Item]) -> list[Sequence[Item]]:
    return tiles_of(items, [len(item) + _ITEM_BYTES for item in items], TILE_BYTES)
