"""A measure is a compressor, a combiner and a metric, settled for the items at hand."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ncdcli import compressors
from ncdcli.compressors.base import Compressor, References
from ncdcli.compressors.codecs import Codec
from ncdcli.compressors.combiners import Combiner
from ncdcli.engine.workers import Workers
from ncdcli.errors import UsageError, warn
from ncdcli.items import Item, content
from ncdcli.limits import human
from ncdcli.settings import Settings

BLIND = 0.7  # an item's distance from itself; bz2 and ppmd reach 0.6 even when they see the copy
_SHORTEST_PROBE = 500  # bytes; in less, a compressor's own overhead decides the distance
_LONGEST_PROBE = 4 << 20  # more would take seconds


def longest(items: Sequence[Item]) -> int:
    return max(map(len, items), default=0)


class Measure(NamedTuple):
    compressor: Compressor
    combiner: Combiner
    metric: str
    automatic: bool = False  # whether we chose the compressor, and so must mend its faults

    @classmethod
    def settle(cls, settings: Settings, auto: str, whole_files: bool) -> "Measure":
        """The measure that the settings ask for, given what `auto` stands for."""
        if settings.on_table:
            raise UsageError(
                f"--metric {settings.metric} is for classify, evaluate, train and nearest"
            )
        return cls(
            compressors.create(auto if settings.compressor == "auto" else settings.compressor),
            Combiner.parse(settings.combiner or ("concat" if whole_files else "space")),
            settings.metric,
            automatic=settings.compressor == "auto",
        )

    @classmethod
    def for_pairs(
        cls, settings: Settings, xs: Sequence[Item], ys: Sequence[Item] | None, whole_files: bool
    ) -> "Measure":
        """The measure for each of xs against each of ys, or against each other.

        `auto` is deflate while that sees every pair whole, and otherwise zstd.
        """
        two = [*sorted(map(len, xs))[-2:], 0, 0][:2] if ys is None else [longest(xs), longest(ys)]
        settings = settings.suited_to([*xs, *(ys or ())])
        measure = cls.settle(settings, "deflate", whole_files)
        if sum(two) + len(measure.combiner.separator) > compressors.DEFLATE_WINDOW:
            measure = cls.settle(settings, "zstd", whole_files)
        measure.check_window(*two)
        return measure

    @property
    def identity(self) -> tuple[object, ...]:
        """What tells this measure from any other."""
        return self.compressor.name, self.compressor.level, self.combiner, self.metric

    def prepare(self, items: Sequence[Item], workers: Workers) -> References[Any]:
        return self.compressor.prepare(items, self.combiner, self.metric, workers.map)

    def _exceeds_window(self, x_bytes: int, y_bytes: int) -> bool:
        window, pair = self.compressor.window, x_bytes + len(self.combiner.separator) + y_bytes
        return bool(window and min(pair, 2 * self.combiner.block or pair) > window)

    def check_window(self, x_bytes: int, y_bytes: int) -> None:
        """Warn if the compressor cannot see a pair of these lengths whole."""
        if self._exceeds_window(x_bytes, y_bytes):
            # The text holds no length of the input, so that it is shown only once.
            warn(
                f"{self.compressor.name} sees only {human(self.compressor.window or 0)} at a "
                "time, so longer pairs look further apart than they are; "
                "use -c auto, -c zstd or --combiner shuffle"
            )

    def check_sees_copies(self, items: Sequence[Item]) -> None:
        """Warn if the longest item is far from itself, as DNA is under a hasty search."""
        codec, item = self.compressor, max(items, key=len)
        if self.automatic or not isinstance(codec, Codec) or not codec.finds_matches:
            return
        if len(item) < _SHORTEST_PROBE or self._exceeds_window(len(item), len(item)):
            return
        data = bytes(content(item, _LONGEST_PROBE))
        alone, [twice] = codec.size(data), codec.joint_sizes(data, [data], self.combiner)
        if alone >= _SHORTEST_PROBE // 8 and (twice - alone) / alone > BLIND:
            warn(
                f"{codec.name} at level {codec.level} cannot see a copy in this data, so alike "
                "items look unrelated; use a higher level, or -c auto"
            )
