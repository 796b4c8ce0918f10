"""`ncd uniq`"""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np

from ncdcli.core.arrays import offsets_of
from ncdcli.core.errors import UsageError
from ncdcli.core.items import content
from ncdcli.core.kinds import Kind
from ncdcli.core.progress import chose
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.metrics import floor_of, on_scale_of, printed_limit
from ncdcli.jobs import WITHIN
from ncdcli.jobs.against import Against, read_against
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured
from ncdcli.jobs.inputs import arrivals
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    CheckpointOptions,
    MeasureOptions,
    check_numbers,
    refuse,
    workers_of,
)
from ncdcli.jobs.plan import Job, adopt, plan_for, settings_for_text
from ncdcli.jobs.source import Input, Source, is_whole
from ncdcli.search.duplicates.arrivals import Criteria, Original, Sieve

if TYPE_CHECKING:  # it loads the kernels of every search
    from ncdcli.search.duplicates.greedy import Verdicts

Judged = Iterable[tuple[Records, dict[int, Original]]]  # batches, and the matches of what they drop

_SIEVED = ("copies", "code")  # the compressors that can judge each record as it arrives


class UniqOptions(MeasureOptions, CheckpointOptions, GivenOptions, total=False):
    within: float
    boilerplate: bool  # judge by distance alone, so that a shared form makes duplicates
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


def _without_textless(batch: Records, matches: dict[int, Original]) -> dict[int, Original]:
    """Rows and objects with no text may differ in all else, so they are never duplicates."""
    if not batch.schema.columns and (not batch.stored or batch.stored.format == "lines"):
        return matches
    items = batch.as_read or batch.items
    return {row: match for row, match in matches.items() if content(items[row]).strip()}


def _sifted(judged: Judged, *, count: bool) -> Iterator[Sifted]:
    """Counts need the whole input, so with `count` this waits for the last batch."""
    judged = ((batch, _without_textless(batch, matches)) for batch, matches in judged)
    counts: list[int] = []
    if count:
        judged = list(judged)
        counts = [int(row not in found) for batch, found in judged for row in range(len(batch.ids))]
        for match in (match for _, matches in judged for match in matches.values()):
            counts[match.position] += 1
    start = 0
    for batch, matches in judged:
        duplicates = {
            row: Duplicate(batch.ids[row], match.id, match.distance)
            for row, match in matches.items()
        }
        yield Sifted(batch, duplicates, counts[start : start + len(batch.ids)])
        start += len(batch.ids)


def _all_at_once(batches: list[Records], find: Callable[[Records], "Verdicts"]) -> Judged:
    records = Records.join("the input", batches)
    keepers, distances = find(records) if records.items else (np.zeros(0, int), np.zeros(0))
    starts = offsets_of([len(batch.ids) for batch in batches]).tolist()
    for batch, (start, stop) in zip(batches, pairwise(starts), strict=True):
        rows = np.flatnonzero(keepers[start:stop] != np.arange(start, stop))
        columns = rows.tolist(), keepers[start + rows].tolist(), distances[start + rows].tolist()
        triples = zip(*columns, strict=True)
        yield batch, {row: Original(records.ids[at], distance, at) for row, at, distance in triples}


def _meets_every_pair(settings: Settings) -> bool:
    return settings.compressor not in _SIEVED or settings.metric == "mutation"


def _within(options: UniqOptions, settings: Settings, against: Input | None) -> float:
    """The distance that makes a duplicate. This also checks the options that go with it."""
    if settings.compressor == "template":
        refuse(
            "to -c template, which keeps a line of each kind",
            within=options.get("within") or None,
            boilerplate=options.get("boilerplate"),
            given=options.get("given"),
        )
    elif _meets_every_pair(settings):
        where = (
            "to --metric mutation"
            if settings.metric == "mutation"
            else f"to -c {settings.compressor}"
        )
        refuse(where, against=against, boilerplate=options.get("boilerplate"))
    if settings.metric == "mutation" and "within" not in options:
        raise UsageError("say how many substitutions a site make a duplicate, as in --within 0.001")
    floor = floor_of(settings.metric)
    within = options.get("within", on_scale_of(settings.metric, WITHIN))
    check_numbers(within=within)
    if not floor <= within < 1:
        raise UsageError(
            f"--within must be at least {floor:g}, and less than 1, which is any record"
        )
    return within


def _kinds_of_line(items: Input, against: Input | None, options: UniqOptions) -> Judged:
    from ncdcli.search.duplicates.kinds_of_line import first_of_each_kind, match_kinds

    workers = workers_of(options)
    if against is None:
        batches = list(arrivals(items, verbatim=True, held=True))
        return _all_at_once(batches, lambda records: first_of_each_kind(records, workers))
    history = read_against(items, as_measured(against, options), may_be_empty=True)
    history.options(options)  # which refuses an index that has no lines
    matched = match_kinds(history.queries(verbatim=True), history.records, workers)
    return (
        (batch, {row: match for row, match in enumerate(matches) if match})
        for batch, matches in matched
    )


def _by_every_pair(items: Input, within: float, settings: Settings, options: UniqOptions) -> Judged:
    from ncdcli.search.duplicates.greedy import find_duplicates

    workers = workers_of(options)

    def find(records: Records) -> "Verdicts":
        own = Discount(options, records, settings).references
        return find_duplicates(own, within, settings, workers)

    return _all_at_once(list(arrivals(items, verbatim=True, held=True)), find)


def _read_against(items: Input, against: Input, options: UniqOptions) -> Against:
    against = as_measured(against, options)
    others = read_against(items, against, may_be_empty=True)
    is_piped = isinstance(items, Source) and not (items.paths or is_whole(items))
    if is_piped and others.records.whole_files:
        raise UsageError("stdin gives lines, but --against whole files; add -i lines or -i files")
    return others


def _in_order(
    items: Input, against: Input | None, within: float, settings: Settings, options: UniqOptions
) -> Judged:
    workers = workers_of(options)
    references = discount = None
    if against is not None:
        others, discount = _read_against(items, against, options).discounted(options, settings)
        references = others.searchable()
        if references.sketches:  # it is measured by its own phrases, which -c cannot ask for
            chose(compressor=None)
        if settings.compressor == "code":
            others.options(options)  # which refuses an index of other phrases
        batches = discount.of_each(others.queries(verbatim=True))
    elif "given" in options:  # which needs to know how long the usual record is
        held = list(arrivals(items, verbatim=True))
        discount = Discount(options, Records.join("the input", held), settings)
        batches = discount.of_each(held)
    else:
        batches = arrivals(items, verbatim=True)
    # What is left of code, once a starter is cut out, is scraps whose order says little.
    are_scraps = discount and "given" in options and discount.references.kind is Kind.CODE
    counts_forms = bool(options.get("boilerplate") or are_scraps)
    criteria = Criteria(
        settings.metric,
        printed_limit(within),
        by_wording=not ("within" in options or counts_forms),
        counts_forms=counts_forms,
        are_code=settings.compressor == "code",
    )
    paths = items.paths if isinstance(items, Source) and not is_whole(items) else []
    is_on_disk = bool(paths) and all(map(os.path.isfile, paths))
    return Sieve(criteria, references, workers).verdicts(batches, reads_ahead=is_on_disk)


@job
def stream_uniq(
    items: Input,
    against: Input | None = None,
    *,
    count: bool = True,
    **options: Unpack[UniqOptions],
) -> Iterator[Sifted]:
    """What `uniq` decides, and why, a batch at a time.

    Without `against` it waits for the last batch, to `count`, unless that is turned off.
    """
    settings_for_text(Job.UNIQ, options)
    settings = adopt(plan_for(Job.UNIQ, Kind.TEXT, options), options)  # the same for all data
    within = _within(options, settings, against)
    items = as_measured(items, options)
    if settings.compressor == "template":
        judged = _kinds_of_line(items, against, options)
    elif _meets_every_pair(settings):
        judged = _by_every_pair(items, within, settings, options)
    else:
        judged = _in_order(items, against, within, settings, options)
    return _sifted(judged, count=count and against is None)


@job
def uniq(items: Input, against: Input | None = None, **options: Unpack[UniqOptions]) -> list[int]:
    """The positions of the items to keep: each that is not near a kept one, nor in `against`."""
    kept: list[int] = []
    before = 0
    for batch in stream_uniq(items, against, count=False, **options):
        kept += [before + row for row in batch.kept]
        before += len(batch.records.ids)
    return kept
