"""What to compute, checked before any input is touched."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from ncdcli import compressors
from ncdcli.classifiers import METHODS
from ncdcli.compressors.combiners import Combiner
from ncdcli.engine.metrics import METRICS, TABLE_METRICS
from ncdcli.errors import UsageError
from ncdcli.items import Item

_CHOICES = {
    "method": tuple(METHODS),
    "metric": METRICS + TABLE_METRICS,
    "vote": ("weighted", "majority"),
    "search": ("linear", "cover-tree"),
}
FOR_EVERY_METHOD = ("seed", "exact_labels", "cut")
_RANGES = {
    "seed": (0, 2**32 - 1),
    "order": (0, 6),  # a byte, its context and a marker fill 64 bits
    "level": (1, 22),
    "dict_size": (256, 1 << 30),
    "dictionaries": (1, 1000),
    "trees": (1, 10_000),
}


def flag(name: str) -> str:
    """The command line's spelling of a setting."""
    return "-k" if name == "k" else "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Settings:
    """The options that decide a result. `None` leaves the choice to ncd."""

    method: str = "knn"
    compressor: str = "auto"
    metric: str = "ncd"
    combiner: str | None = None
    k: int | None = None
    vote: str | None = None
    shortlist: int | None = None
    search: str | None = None
    categorical: Sequence[str | int] | None = None
    order: int | None = None
    dictionaries: int | None = None
    dict_size: int | None = None
    level: int | None = None
    trees: int | None = None
    depth: int | None = None
    min_leaf: int | None = None
    seed: int = 0
    exact_labels: bool = False  # labels, and a table's categories, are never merged
    cut: bool = True  # references that are few or large become passages

    @staticmethod
    def check_each(options: dict[str, Any]) -> None:
        """Refuse a value that is wrong whatever the other options are."""
        for name, value in options.items():
            choices = _CHOICES.get(name)
            least, most = _RANGES.get(name, (1, 1 << 30))
            if value is not None and choices and value not in choices:
                raise UsageError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
            if type(value) is int and not least <= value <= most:
                raise UsageError(f"{flag(name)} must be from {least} to {most:,}")
        if options.get("compressor", "auto") != "auto":
            compressors.parse(options["compressor"])
        if options.get("combiner"):
            Combiner.parse(options["combiner"])

    def __post_init__(self) -> None:
        self.check_each(vars(self))
        if self.compressor == "phrase":
            self.check_for_search()
        for field in fields(self):
            changed = getattr(self, field.name) != field.default
            if changed and field.name not in (
                "method",
                *FOR_EVERY_METHOD,
                *METHODS[self.method].options,
            ):
                raise UsageError(f"{flag(field.name)} does not apply to -m {self.method}")
        barred = (
            ("compressor", "combiner", "shortlist") if self.on_table else ("search", "categorical")
        )
        for name in barred:
            if getattr(self, name) not in (None, "auto"):
                raise UsageError(f"{flag(name)} does not apply to --metric {self.metric}")
        if self.shortlist and self.search_compressor == "phrase":
            raise UsageError("--shortlist picks candidates for a named compressor; add -c gzip")
        if self.shortlist and self.k and self.shortlist < self.k:
            raise UsageError(f"--shortlist {self.shortlist} cannot give -k {self.k} neighbours")

    @property
    def on_table(self) -> bool:
        return self.metric in TABLE_METRICS

    @property
    def cuts_references(self) -> bool:
        return self.cut and not self.on_table

    @property
    def is_fitted(self) -> bool:
        """False for a named compressor, whose distances are the textbook's."""
        return self.search_compressor == "phrase"

    @property
    def search_compressor(self) -> str:
        """The compressor of the jobs that search or group a collection."""
        return (
            "bit-packing"
            if self.on_table
            else "phrase"
            if self.compressor == "auto"
            else self.compressor
        )

    def suited_to(self, items: Sequence[Item]) -> "Settings":
        spec = compressors.suited_to(self.compressor, items)
        return self if spec == self.compressor else replace(self, compressor=spec)

    def check_for_search(self) -> None:
        """The further check for the jobs in which `auto` is `phrase`."""
        if self.combiner and self.search_compressor == "phrase":
            raise UsageError(
                "--combiner does not apply to phrase, which sees items whole; add -c gzip"
            )
