"""A measure is a compressor, a combiner and a metric."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest
from typing import TYPE_CHECKING, Any, NamedTuple

from ncdcli import compressors
from ncdcli.compressors.base import Compressor, References
from ncdcli.compressors.combiners import Combiner
from ncdcli.core.errors import warn
from ncdcli.core.items import Item, content, longest
from ncdcli.core.kinds import Kind
from ncdcli.core.limits import human
from ncdcli.core.records import Records
from ncdcli.core.settings import METRICS, Settings
from ncdcli.parallel.workers import Workers

if TYPE_CHECKING:  # it loads numpy
    from ncdcli.core.stored import Fields, Stored

BLIND = 0.7  # a self-distance above this is a missed copy; bz2 and ppmd reach 0.6 seeing one
_MIN_PROBE_BYTES = 500  # on less, a compressor's own overhead decides the distance
_MAX_PROBE_BYTES = 4 << 20  # more would take seconds


# The compressors and levels that `auto` uses for pairs. They detect any copy, so need no probe.
_GENERAL = (("deflate", 9), ("zstd", 3))


def combiner_of(spec: str | None, whole_files: bool) -> Combiner:
    return Combiner.parse(spec or ("concat" if whole_files else "space"))


def longest_pair(rows: Sequence[Item], columns: Sequence[Item] | None) -> list[int]:
    """Return the lengths in the longest pair: a row and a column, or two rows if no columns."""
    return [longest(rows), longest(columns)] if columns else nlargest(2, [*map(len, rows), 0])


class Measure(NamedTuple):
    compressor: Compressor
    combiner: Combiner
    metric: str

    @classmethod
    def of(cls, settings: Settings, kind: Kind, whole_files: bool) -> Measure:
        compressor = compressors.create(settings.compressor, kind)
        return cls(compressor, combiner_of(settings.combiner, whole_files), settings.metric)

    @classmethod
    def for_search(cls, settings: Settings, references: Records) -> Measure:
        return cls.of(settings, references.kind, references.whole_files)

    @property
    def is_general(self) -> bool:
        """Whether `auto` uses this compressor. If so, the bound in `edits.py` applies."""
        return (self.compressor.name, self.compressor.level) in _GENERAL

    @property
    def identity(self) -> tuple[object, ...]:
        """The values that distinguish this measure from any other in a checkpoint."""
        compressor = self.compressor
        return compressor.name, compressor.level, compressor.kind, self.combiner, self.metric

    def store(self) -> Fields:
        compressor = self.compressor
        spec = compressor.name
        if compressors.parse(spec).entry.levels:
            spec = f"{spec}:{compressor.level}"
        return {
            "compressor": spec,
            "combiner": self.combiner.spec,
            "metric": self.metric,
        }

    @classmethod
    def restore(cls, stored: Stored, kind: Kind) -> Measure:
        metric = stored.text("metric", METRICS)
        compressor = stored.parsed("compressor", lambda spec: compressors.create(spec, kind))
        return cls(compressor, stored.parsed("combiner", Combiner.parse), metric)

    def prepare(self, items: Sequence[Item], workers: Workers) -> References[Any]:
        return self.compressor.prepare(items, self.combiner, self.metric, workers)

    def _exceeds_window(self, x_bytes: int, y_bytes: int) -> bool:
        needed = x_bytes + len(self.combiner.separator) + y_bytes
        if self.combiner.block:
            needed = min(needed, 2 * self.combiner.block)
        return self.compressor.window is not None and needed > self.compressor.window

    def check_window(self, x_bytes: int, y_bytes: int) -> None:
        """Warn if the compressor cannot see a pair of these lengths whole."""
        if self._exceeds_window(x_bytes, y_bytes):
            # The message omits the input's length, so that Python shows the warning only once.
            warn(
                f"{self.compressor.name} sees only {human(self.compressor.window or 0)} at a "
                "time, so longer pairs look further apart than they are; "
                "use -c auto, -c zstd or --combiner shuffle"
            )

    def check_sees_copies(self, items: Sequence[Item]) -> None:
        """Warn if the longest item is far from itself, as DNA is at fast compression levels."""
        if self.is_general or not self.compressor.compresses_pairs:
            return
        item = max(items, key=len)
        if len(item) < _MIN_PROBE_BYTES or self._exceeds_window(len(item), len(item)):
            return
        probe = bytes(content(item, _MAX_PROBE_BYTES))
        if self.compressor.self_distance(probe, self.combiner) > BLIND:
            warn(
                f"{self.compressor.name} at level {self.compressor.level} cannot see a copy in "
                "this data, so alike items look unrelated; use a higher level, or -c auto"
            )
