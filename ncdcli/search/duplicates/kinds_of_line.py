"""Which lines of a log to drop: each whose template an earlier line has."""

from collections.abc import Iterable, Iterator

import numpy as np

from ncdcli.compressors.template.miner import MOST_TEMPLATES
from ncdcli.compressors.template.shapes import masked, shape_of
from ncdcli.compressors.template.templates import Templates
from ncdcli.core.records import Records
from ncdcli.parallel.workers import Workers
from ncdcli.search.duplicates.arrivals import Match
from ncdcli.search.duplicates.greedy import Verdicts

_REMEMBERED_SHAPES = 100_000  # which only spare the miner


def _first_rows(templates: Templates) -> dict[int, int]:
    numbers, rows = np.unique(templates.numbers, return_index=True)
    return dict(zip(numbers.tolist(), rows.tolist(), strict=True))


def first_of_each_kind(records: Records, workers: Workers) -> Verdicts:
    numbers = Templates(records.items, workers).numbers
    _, firsts, kinds = np.unique(numbers, return_index=True, return_inverse=True)
    return Verdicts(firsts[kinds], np.zeros(len(numbers)))


class _Seen:
    """The templates of the history, and of the stream so far."""

    def __init__(self, history: Records, workers: Workers) -> None:
        self._templates = Templates(history.items, workers)
        self._ids = {n: history.ids[row] for n, row in _first_rows(self._templates).items()}
        self._most_templates = len(self._templates.miner.templates) + MOST_TEMPLATES
        self._id_of_shape: dict[bytes, str] = {}

    @property
    def is_full(self) -> bool:
        return len(self._templates.miner.templates) > self._most_templates

    def _earlier(self, text: bytes, own_id: str) -> str | None:
        """A line that shows some earlier ones to be of one kind is of that kind too."""
        miner = self._templates.miner
        number = miner.add(shape_of(text))
        if number not in self._ids:
            merged = (self._ids[other] for other in miner.members(number) if other in self._ids)
            self._ids[number] = next(merged, own_id)
        if len(self._id_of_shape) > _REMEMBERED_SHAPES:
            self._id_of_shape.clear()
        self._id_of_shape[text] = self._ids[number]
        return None if self._ids[number] is own_id else self._ids[number]

    def matches(self, batch: Records) -> list[Match | None]:
        known = self._id_of_shape
        ids = [
            known.get(text) or self._earlier(text, own_id)
            for text, own_id in zip(
                masked(self._templates.header, batch.items), batch.ids, strict=True
            )
        ]
        return [None if name is None else Match(name, 0.0) for name in ids]


def match_kinds(
    batches: Iterable[Records], history: Records, workers: Workers
) -> Iterator[tuple[Records, list[Match | None]]]:
    """A stream that never stops bringing new kinds is forgotten now and then."""
    seen = _Seen(history, workers)
    for batch in batches:
        yield batch, seen.matches(batch)
        if seen.is_full:
            seen = _Seen(history, workers)
