"""The columns that `classify` prints."""

from collections.abc import Sequence
from typing import Any, BinaryIO

from ncdcli.classifiers.classifier import Prediction
from ncdcli.output.records import record_column
from ncdcli.output.rows import RowWriter
from ncdcli.records.batch import Records


class PredictionWriter:
    """With `top`, TSV repeats its label and confidence columns, and JSON gains a list."""

    def __init__(
        self,
        stream: BinaryIO,
        names: Sequence[str],
        format: str,
        header: bool,
        identity: dict[str, str],
        top: int,
    ) -> None:
        self._json, self._names = format == "json", list(names)
        self._constants = identity if self._json else {}
        if self._json:
            self._names += ["top"] * bool(top) + list(self._constants)
        elif ranked := [name for name in names if name in ("label", "confidence")]:
            after = names.index(ranked[-1]) + 1
            ranks = range(2, top + 1)
            self._names[after:after] = [f"{name}_{rank}" for rank in ranks for name in ranked]
        self._rows = RowWriter(stream, self._names, format, header)

    def _column(self, name: str, batch: Records, predictions: list[Prediction]) -> Sequence[Any]:
        if name in self._constants:
            return [self._constants[name]] * len(predictions)
        if name == "top":
            return [[{"label": x, "confidence": c} for x, c in p.top] for p in predictions]
        if name == "neighbours":
            return [
                [near._asdict() | {"distance": round(near.distance, 6)} for near in p.neighbours]
                for p in predictions
            ]
        if name in Prediction._fields:
            at = Prediction._fields.index(name)
            return [prediction[at] for prediction in predictions]
        part, _, rank = name.partition("_")
        if rank:
            at = Prediction._fields.index(part)
            return [p.top[int(rank) - 1][at] if p.top else p[at] for p in predictions]
        return record_column(name, batch, self._json)

    def write(self, batch: Records, predictions: list[Prediction]) -> None:
        self._rows.write_columns([self._column(name, batch, predictions) for name in self._names])
