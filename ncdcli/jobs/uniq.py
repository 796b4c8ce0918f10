"""`ncd uniq`"""

from collections.abc import Callable, Iterator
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
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured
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
from ncdcli.search.duplicates.arrivals import Match, match_arrivals
from ncdcli.search.duplicates.greedy import Verdicts, find_duplicates, is_bounded
from ncdcli.search.duplicates.kinds_of_line import first_of_each_kind, match_kinds


class UniqOptions(MeasureOptions, CheckpointOptions, GivenOptions, total=False):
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
    if not batch.schema.columns and (not batch.stored or batch.stored.format == "lines"):
        return []
    return [
        row for row, item in enumerate(batch.as_read or batch.items) if not content(item).strip()
    ]


def _among_themselves(
    batches: list[Records], find: Callable[[Records], Verdicts]
) -> Iterator[Sifted]:
    records = Records.join("the input", batches)
    rows = np.arange(len(records.ids))
    keepers, distances = rows.copy(), np.zeros(len(rows))
    if records.items:
        keepers, distances = find(records)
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


def _within(options: UniqOptions, settings: Settings, against: Input | None) -> float:
    """And the checks of what goes with it."""
    if settings.compressor == "template":
        refuse(
            "to -c template, which keeps a line of each kind",
            within=options.get("within") or None,
            boilerplate=options.get("boilerplate"),
            given=options.get("given"),
        )
    elif not is_bounded(settings):
        where = "to --metric mutation" if settings.searches_phrases else "to a named compressor"
        refuse(where, against=against, boilerplate=options.get("boilerplate"))
    if settings.metric == "mutation" and "within" not in options:
        raise UsageError("say how many substitutions a site make a duplicate, as in --within 0.001")
    floor = floor_of(settings.metric)
    within = options.get("within", floor + (1 - floor) * WITHIN)
    check_numbers(within=within)
    if not floor <= within < 1:
        raise UsageError(
            f"--within must be at least {floor:g}, and less than 1, which is any record"
        )
    return within


@job
def stream_uniq(
    items: Input, against: Input | None = None, **options: Unpack[UniqOptions]
) -> Iterator[Sifted]:
    """What `uniq` decides, and why, a batch at a time: with `against`, as they arrive."""
    settings, workers = settings_of(options, takes_tables=False), workers_of(options)
    within = _within(options, settings, against)
    discounts_forms = not options.get("boilerplate", False)
    is_log = settings.compressor == "template"
    items = as_measured(items, settings, options)

    def find(records: Records) -> Verdicts:
        if is_log:
            return first_of_each_kind(records, workers)
        own = Discount(options, records, settings).references
        return find_duplicates(own, within, discounts_forms, settings, workers)

    if against is None:
        batches = arrivals(items, verbatim=True, held=True)
        return _among_themselves(list(batches), find)
    others = read_against(items, as_measured(against, settings, options), may_be_empty=is_log)
    others, discount = others.discounted(options, settings)
    queries = others.queries(verbatim=True)
    references = others.searchable()
    references.check(settings)
    if is_log:
        return _as_they_arrive(match_kinds(queries, others.records, workers))
    return _as_they_arrive(
        match_arrivals(
            discount.of_each(queries), references, within, discounts_forms, settings, workers
        )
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
