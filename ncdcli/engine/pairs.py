"""Distances of single pairs, without numpy, so that `ncd distance` starts at once."""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from ncdcli.compressors.codecs import Codec
from ncdcli.compressors.combiners import Combiner
from ncdcli.engine.edits import bounded, is_repetitive
from ncdcli.engine.measure import BLIND, Measure
from ncdcli.engine.metrics import METRICS, floor_of, formula
from ncdcli.engine.workers import Workers
from ncdcli.items import Item, content, identical, ranks, runs
from ncdcli.settings import Settings

_TILE_BYTES = 1 << 18


class Comparison(NamedTuple):
    distance: float
    cx: float  # compressed sizes, in bytes
    cy: float
    cxy: float
    compressor: str


def _size(codec: Codec, combiner: Combiner, job: Sequence[Item]) -> int:
    """C(x) for one item, or C(xy) for two."""
    x = content(job[0])
    return codec.joint_sizes(x, job[1:], combiner)[0] if job[1:] else codec.size(x)


def _sizes(codec: Codec, combiner: Combiner, jobs: Sequence[Sequence[Item]]) -> list[int]:
    return [_size(codec, combiner, job) for job in jobs]


def _comparison(
    measure: Measure, x: Item, y: Item, sizes: Sequence[float], raw: bool
) -> Comparison:
    cx, cy, cxy = sizes
    smaller, larger = sorted((cx or 1, cy or 1))
    value = formula(METRICS.index(measure.metric), smaller, larger, cx + cy - cxy)
    if not raw:
        floor = floor_of(measure.metric)
        value = floor if identical(x, y) else min(max(value, floor), 1.0)
        if measure.automatic and is_repetitive(x, cx) and is_repetitive(y, cy):
            value = bounded(value, measure.metric, x, y)
    return Comparison(value, cx, cy, cxy, measure.compressor.name)


def _indexed_sizes(measure: Measure, items: list[Item], workers: Workers) -> list[Sequence[float]]:
    from ncdcli.compressors.phrase_kernels import COST_UNIT

    references = measure.prepare(items, workers)
    sizes = references.sizes / (8 * COST_UNIT)
    shared = references.shared(references.own(0, 1), 0, 1)[0] / (8 * COST_UNIT)
    cx, *cys = sizes.tolist()
    return [(cx, cy, cx + cy - s) for cy, s in zip(cys, shared[1:].tolist(), strict=True)]


def compare(
    x: Item, ys: Sequence[Item], whole_files: bool, settings: Settings, raw: bool, workers: Workers
) -> list[Comparison]:
    """x against each of ys. Unless `raw`, a pair is joined in the order of `items.ranks`."""
    measure, items = Measure.for_pairs(settings, [x], ys, whole_files), [x, *ys]
    own, *places = ranks(items)
    if isinstance(measure.compressor, Codec):
        jobs = [
            [x, y] if raw or own <= place else [y, x] for y, place in zip(ys, places, strict=True)
        ]
        jobs += [[item] for item in items]
        weights = [sum(map(len, job)) + 200 for job in jobs]
        tiles = [jobs[a:b] for a, b in runs(weights, _TILE_BYTES)]
        task = partial(_sizes, measure.compressor, measure.combiner)
        # Libraries release the GIL for long enough to matter only on long input.
        threads = len(x) > _TILE_BYTES and measure.compressor.name != "ppmd"
        with workers.pool(task, threads=threads) as pool:
            found = list(chain.from_iterable(pool.map(tiles, "compressing")))
        cx, *cys = found[len(ys) :]
        sizes: Sequence[Sequence[float]] = [(cx, *two) for two in zip(cys, found, strict=False)]
    else:
        sizes = _indexed_sizes(measure, items, workers)
    results = [_comparison(measure, x, y, three, raw) for y, three in zip(ys, sizes, strict=True)]
    if any(result.distance > BLIND for result in results):
        measure.check_sees_copies([x])
    return results


class PairComparer:
    """Compares independent pairs of texts; each gets the compressor that it would get alone."""

    def __init__(self, settings: Settings, raw: bool) -> None:
        self._settings, self._raw = settings, raw
        self._short = Measure.settle(settings, "deflate", False)

    def check(self, pairs: Sequence[Sequence[bytes]]) -> None:
        """Warn, here and not in a worker, if a named compressor cannot see some pair whole."""
        if self._settings.compressor != "auto":
            self._short.check_window(max((sum(map(len, pair)) for pair in pairs), default=0), 0)
            if texts := [text for pair in pairs for text in pair]:
                measure = Measure.settle(self._settings.suited_to(texts), "deflate", False)
                measure.check_sees_copies(texts)

    def _one(self, x: bytes, y: bytes) -> Comparison:
        codec, combiner, _, automatic = self._short
        needs_other = automatic and len(x) + len(y) >= (codec.window or 0)
        needs_other |= self._settings.suited_to([x, y]) is not self._settings
        if needs_other or not isinstance(codec, Codec):
            with warnings.catch_warnings(action="ignore"):  # `check` has spoken for all pairs
                return compare(x, [y], False, self._settings, self._raw, Workers(1))[0]
        swap = not self._raw and len(x) <= len(y) and ranks([x, y])[0]
        jobs = [x], [y], [y, x] if swap else [x, y]
        return _comparison(self._short, x, y, _sizes(codec, combiner, jobs), self._raw)

    def __call__(self, pairs: Sequence[Sequence[bytes]]) -> list[Comparison | None]:
        return [self._one(*pair) if pair else None for pair in pairs]
