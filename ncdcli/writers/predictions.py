"""The columns that `classify` prints."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from ncdcli.classifiers.predictor import Neighbour, Prediction
from ncdcli.core.records import Records
from ncdcli.writers import InputName
from ncdcli.writers.output import Output
from ncdcli.writers.records import record_column
from ncdcli.writers.rows import decimals_of

_RANKED = ("label", "confidence")


def _with_ranks(names: Sequence[str], top: int) -> list[str]:
    """With `label_2`, `confidence_2` and so on, after whichever of those columns there are."""
    ranked = [name for name in names if name in _RANKED]
    after = names.index(ranked[-1]) + 1 if ranked else 0
    further = [f"{name}_{rank}" for rank in range(2, top + 1) for name in ranked]
    return [*names[:after], *further, *names[after:]]


def _neighbour(near: Neighbour) -> dict[str, Any]:
    return near._asdict() | {"distance": round(near.distance, decimals_of("distance"))}


def write_predictions(
    output: Output,
    batches: Iterable[tuple[Records, list[Prediction]]],
    names: Sequence[str],
    top: int,
    identity: dict[str, str],
) -> None:
    """With `top`, a table repeats its label and confidence columns, and `-f json` gains a list."""

    def column(name: str, batch: Records, predictions: list[Prediction]) -> Sequence[Any]:
        if isinstance(name, InputName):
            return record_column(name, batch, output.format)
        if name in identity:
            return [identity[name]] * len(predictions)
        if name == "top":
            return [[dict(zip(_RANKED, two, strict=True)) for two in p.top] for p in predictions]
        if name == "neighbours":
            return [list(map(_neighbour, p.neighbours)) for p in predictions]
        if name in Prediction._fields:
            return list(map(attrgetter(name), predictions))
        field, _, rank = name.partition("_")
        if rank:  # a blank query has no ranks, so its blank answer is repeated
            at = _RANKED.index(field)
            return [p.top[int(rank) - 1][at] if p.top else p[at] for p in predictions]
        return record_column(name, batch, output.format)

    if output.format == "json":
        names = [*names, "top", *identity] if top else [*names, *identity]
    else:
        names = _with_ranks(names, top)
    output.write_batches(names, ([column(name, *batch) for name in names] for batch in batches))
