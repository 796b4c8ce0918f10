"""`ncd uniq`"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Unpack

import numpy as np

from ncdcli.core.arrays import offsets_of
from ncdcli.core.errors import UsageError
from ncdcli.core.items import content
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.metrics import floor_of
from ncdcli.jobs import WITHIN
from ncdcli.jobs.against import read_against
from ncdcli.jobs.inputs import Input, arrivals
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    CheckpointOptions,
    MeasureOptions,
    check_numbers,
    refuse,
    settings_of,
    workers_of,
)
from ncdcli.parallel.workers import Workers
from ncdcli.search.duplicates.arrivals import Match, match_arrivals
from ncdcli.search.duplicates.greedy import find_duplicates


class UniqOptions(MeasureOptions, CheckpointOptions, total=False):
    within: float
    boilerplate: bool  # whether what many records share still makes two of them duplicates
    shortlist: int | None


class Duplicate(NamedTuple):
    id: str
    kept: str  # the id of the record that it is dropped for
    distance: float


class Sifted(NamedTuple):
    """A batch of records, and what is to become of them."""

    records: Records
    duplicates: dict[int, Duplicate]  # of those that are dropped, by their positions in the batch
    counts: list[int]  # for each, how many records it stands for; empty if more may come

    @property
    def kept(self) -> list[int]:
        return [row for row in range(len(self.records.ids)) if row not in self.duplicates]


def _lack_text(batch: Records) -> list[int]:
    """Rows and objects with no text. They may differ in all else, so they are never duplicates."""
    if not batch.stored or batch.stored.format == "lines":
        return []
    return [row for row, item in enumerate(batch.items) if not content(item).strip()]


def _among_themselves(
    batches: list[Records],
    within: float,
    discounts_forms: bool,
    settings: Settings,
    workers: Workers,
) -> Iterator[Sifted]:
    records = Records.join("the input", batches)
    rows = np.arange(len(records.ids))
    keepers, distances = rows.copy(), np.zeros(len(rows))
    if records.items:
        keepers, distances = find_duplicates(records, within, discounts_forms, settings, workers)
    starts = offsets_of([len(batch.ids) for batch in batches]).tolist()
    textless = [
        start + row
        for start, batch in zip(starts, batches, strict=False)
        for row in _lack_text(batch)
    ]
    keepers[textless] = textless
    counts = np.bincount(keepers, minlength=len(rows))
    note(f"{np.count_nonzero(counts):,} of {len(rows):,} records kept")
    for batch, (start, stop) in zip(batches, pairwise(starts), strict=True):
        dropped = start + np.flatnonzero(keepers[start:stop] != rows[start:stop])
        columns = dropped.tolist(), keepers[dropped].tolist(), distances[dropped].tolist()
        duplicates = {
            row - start: Duplicate(records.ids[row], records.ids[keeper], distance)
            for row, keeper, distance in zip(*columns, strict=True)
        }
        yield Sifted(batch, duplicates, counts[start:stop].tolist())


def _as_they_arrive(matched: Iterator[tuple[Records, list[Match | None]]]) -> Iterator[Sifted]:
    for batch, matches in matched:
        duplicates = {
            row: Duplicate(batch.ids[row], *match) for row, match in enumerate(matches) if match
        }
        for row in _lack_text(batch):
            duplicates.pop(row, None)
        yield Sifted(batch, duplicates, [])


@job
def stream_uniq(
    items: Input, against: Input | None = None, **options: Unpack[UniqOptions]
) -> Iterator[Sifted]:
    """What `uniq` decides, and why, a batch at a time: with `against`, as they arrive."""
    settings, workers = settings_of(options, takes_tables=False), workers_of(options)
    floor = floor_of(settings.metric)
    within = options.get("within", floor + (1 - floor) * WITHIN)
    check_numbers(within=within)
    if not floor <= within < 1:
        raise UsageError(
            f"--within must be at least {floor:g}, and less than 1, which is any record"
        )
    if not settings.searches_phrases:
        refuse(
            "to a named compressor; leave out -c",
            against=against,
            boilerplate=options.get("boilerplate"),
        )
    discounts_forms = not options.get("boilerplate", False)
    if against is None:
        batches = list(arrivals(items, whole=False, as_filter=True, verbatim=True, streamed=False))
        return _among_themselves(batches, within, discounts_forms, settings, workers)
    others = read_against(items, against, as_filter=True)
    queries = arrivals(items, whole=others.has_whole_queries, as_filter=True, verbatim=True)
    references = others.searchable()
    return _as_they_arrive(
        match_arrivals(queries, references, within, discounts_forms, settings.metric, workers)
    )


@job
def uniq(items: Input, against: Input | None = None, **options: Unpack[UniqOptions]) -> list[int]:
    """The positions of the items to keep: each that is not near a kept one, nor in `against`."""
    kept: list[int] = []
    before = 0
    for batch in stream_uniq(items, against, **options):
        kept += [before + row for row in batch.kept]
        before += len(batch.records.ids)
    return kept
