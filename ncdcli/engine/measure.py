"""A measure is a compressor, a combiner and a metric, settled for the items at hand."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from ncdcli import compressors
from ncdcli.compressors.base import Compressor, References
from ncdcli.compressors.combiners import Combiner
from ncdcli.engine.workers import Workers
from ncdcli.errors import NcdWarning, UsageError
from ncdcli.items import Item
from ncdcli.limits import human
from ncdcli.settings import Settings


def longest(items: Sequence[Item]) -> int:
    return max(map(len, items), default=0)


class Measure(NamedTuple):
    compressor: Compressor
    combiner: Combiner
    metric: str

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
        )

    @classmethod
    def for_pairs(
        cls, settings: Settings, xs: Sequence[Item], ys: Sequence[Item] | None, whole_files: bool
    ) -> "Measure":
        """The measure for each of xs against each of ys, or against each other.

        `auto` is deflate while that sees every pair whole, and otherwise zstd.
        """
        two = [*sorted(map(len, xs))[-2:], 0, 0][:2] if ys is None else [longest(xs), longest(ys)]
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

    def check_window(self, x_bytes: int, y_bytes: int) -> None:
        """Warn if the compressor cannot see a pair of these lengths whole."""
        window, pair = self.compressor.window, x_bytes + len(self.combiner.separator) + y_bytes
        if window and min(pair, 2 * self.combiner.block or pair) > window:
            # The text holds no length of the input, so that it is shown only once.
            warnings.warn(
                f"{self.compressor.name} sees only {human(window)} at a time, so longer pairs "
                "look further apart than they are; use -c auto, -c zstd or --combiner shuffle",
                NcdWarning,
                stacklevel=2,
            )
