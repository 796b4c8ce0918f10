"""Distances of single pairs, without numpy, so that `ncd distance` starts at once.

Unless a distance is `raw`, its pair is joined in the order of `items.ranks`, which makes it
symmetric, and it is kept within the bounds of its metric.
"""

import re
from collections.abc import Callable, Sequence
from itertools import compress, repeat
from typing import NamedTuple

from ncdcli import compressors
from ncdcli.core.items import Item, identical, longest, ranks
from ncdcli.core.kinds import Kind, kind_of
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances import edits
from ncdcli.distances.measure import BLIND, Measure
from ncdcli.distances.metrics import NUMBER_OF, floor_of, formula, warn_of_too_distant
from ncdcli.parallel.workers import Workers

TextPair = Sequence[bytes]  # two texts, or empty
SettingsOfPair = Callable[[Kind, int, int], Settings]  # takes a pair's kind and its two lengths

_MAY_BE_DNA = re.compile(rb"(?i)[ACGTUNRYKMSWBDHV]{20}")


class Comparison(NamedTuple):
    distance: float
    cx: float  # compressed sizes, in bytes
    cy: float
    cxy: float
    compressor: str
    id: str = ""  # the id of y


def _comparison(
    measure: Measure, x: Item, y: Item, sizes: Sequence[float], raw: bool, y_id: str = ""
) -> Comparison:
    cx, cy, cxy = sizes
    smaller, larger = (cx, cy) if cx < cy else (cy, cx)
    distance = formula(NUMBER_OF[measure.metric], smaller or 1, larger or 1, cx + cy - cxy)
    if not raw:
        floor = floor_of(measure.metric)
        if distance < floor or identical(x, y):
            distance = floor
        elif distance > 1:
            distance = 1.0
        if edits.is_repetitive(x, cx) and edits.is_repetitive(y, cy) and measure.is_general:
            distance = edits.bounded(distance, measure.metric, x, y)
    return Comparison(distance, cx, cy, cxy, measure.compressor.name, y_id)


def first_against_rest(
    records: Records, settings: Settings, raw: bool, workers: Workers
) -> list[Comparison]:
    x, *ys = records.items
    measure = Measure.for_search(settings, records)
    measure.check_window(len(x), longest(ys))
    x_rank, *y_ranks = ranks(records.items)
    x_first = [raw or x_rank <= y_rank for y_rank in y_ranks]
    all_sizes = measure.compressor.sizes_against(
        x, ys, x_first, measure.combiner, measure.metric, workers
    )
    results = [
        _comparison(measure, x, y, sizes, raw, y_id)
        for y, y_id, sizes in zip(ys, records.ids[1:], all_sizes, strict=True)
    ]
    if any(result.distance > BLIND for result in results):
        measure.check_sees_copies([x])
    warn_of_too_distant(measure.metric, max(result.distance for result in results))
    return results


class PairComparer:
    """Compares independent pairs of texts; each gets the compressor that it would get alone."""

    def __init__(self, usual: Settings, settings_for: SettingsOfPair, raw: bool) -> None:
        """`usual` is what `settings_for` gives for a short pair of texts."""
        self._settings_for = settings_for
        self._raw = raw
        self._usual = Measure.of(usual, Kind.TEXT, whole_files=False)
        self._depends_on_kind = compressors.depends_on_kind(usual.compressor)

    def check(self, pairs: Sequence[TextPair]) -> None:
        """Warn if the compressor cannot handle the longest pair. Call this outside workers."""
        if any(pairs):
            x, y = max(pairs, key=lambda pair: sum(map(len, pair)) + len(pair))
            measure = self._measure(x, y)
            measure.check_window(len(x), len(y))
            measure.check_sees_copies([x, y])

    def _is_usual(self, x: bytes, y: bytes) -> bool:
        """Whether the default measure applies. Choosing costs more than compressing a pair."""
        is_plain = len(x) + len(y) < compressors.DEFLATE_WINDOW and not _MAY_BE_DNA.match(x)
        return is_plain and not self._depends_on_kind

    def _measure(self, x: bytes, y: bytes) -> Measure:
        if self._is_usual(x, y):
            return self._usual
        kind = kind_of([x, y])
        return Measure.of(self._settings_for(kind, len(x), len(y)), kind, whole_files=False)

    def _is_x_first(self, x: bytes, y: bytes) -> bool:
        return self._raw or (len(x) > len(y) if len(x) != len(y) else ranks([x, y])[0] == 0)

    def _compare(self, x: bytes, y: bytes) -> Comparison:
        measure, x_first = self._measure(x, y), self._is_x_first(x, y)
        sizes = measure.compressor.pair_sizes(x, y, x_first, measure.combiner, measure.metric)
        return _comparison(measure, x, y, sizes, self._raw)

    def one_by_one(self, pairs: Sequence[TextPair]) -> list[Comparison | None]:
        return [self._compare(*pair) if pair else None for pair in pairs]

    def has_bulk(self) -> bool:
        return not self._usual.combiner.block and self._usual.compressor.has_bulk_sizes()

    def in_bulk(self, pairs: Sequence[TextPair]) -> list[Comparison | None]:
        """Like `one_by_one`, but one kernel call sizes all pairs with the default measure."""
        measure, raw = self._usual, self._raw
        join = measure.combiner.separator.join
        are_usual = [bool(pair) and self._is_usual(*pair) for pair in pairs]
        texts: list[bytes] = []
        for x, y in compress(pairs, are_usual):
            texts += x, y, join((x, y) if self._is_x_first(x, y) else (y, x))
        sizes = measure.compressor.bulk_sizes(texts)
        triples = zip(sizes[::3], sizes[1::3], sizes[2::3], strict=True)
        usual = map(_comparison, repeat(measure), texts[::3], texts[1::3], triples, repeat(raw))
        return [
            next(usual) if is_usual else self._compare(*pair) if pair else None
            for pair, is_usual in zip(pairs, are_usual, strict=True)
        ]
