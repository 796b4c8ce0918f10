"""`ncd nearest`"""

import os
from collections.abc import Iterator
from typing import NamedTuple, Unpack

from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.metrics import warn_of_too_distant
from ncdcli.jobs.against import read_against
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured
from ncdcli.jobs.inputs import collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    CheckpointOptions,
    SearchOptions,
    check_numbers,
    refuse,
    workers_of,
)
from ncdcli.jobs.plan import Job, adopt, job_against, plan_for, settings_for_text
from ncdcli.jobs.source import Input
from ncdcli.search.collection import Collection
from ncdcli.search.edges import Edges
from ncdcli.search.nearest import NeighbourFinder


class NearestOptions(SearchOptions, CheckpointOptions, GivenOptions, total=False):
    k: int | None
    within: float | None


class NeighbourStream(NamedTuple):
    references: Records
    compressor: str
    metric: str
    batches: Iterator[tuple[Records, Iterator[Edges]]]  # queries, and their edges a few at a time

    def recording(self, distances: list[Array]) -> "NeighbourStream":
        """The same stream, which adds each query's nearest distance to a list as it passes."""

        def passed(parts: Iterator[Edges]) -> Iterator[Edges]:
            for edges in parts:
                distances.append(edges.nearest_distances)
                yield edges

        return self._replace(batches=((batch, passed(parts)) for batch, parts in self.batches))


def _check_has_others(records: Records) -> None:
    if len(records.items) == 1 and records.whole_files:
        name = records.ids[0]
        advice = f"write {name.rstrip('/')}/*" if os.path.isdir(name) else "name more files"
        raise DataError(
            f"{name}: is the only item, so it has no neighbour; {advice}, or add --against"
        )


def _checked(parts: Iterator[Edges], settings: Settings) -> Iterator[Edges]:
    for edges in parts:
        warn_of_too_distant(settings.metric, edges.distances.max(initial=0))
        yield edges


@job
def stream_nearest(
    items: Input, against: Input | None = None, **options: Unpack[NearestOptions]
) -> NeighbourStream:
    """What `nearest` gives, as the queries arrive. Their positions are those within each batch."""
    within = options.get("within")
    check_numbers(within=within)
    table, workers = settings_for_text(Job.SEARCH, options).on_table, workers_of(options)
    if table:
        refuse("to a table", given=options.get("given"))
    items = as_measured(items, options)
    if against is None:
        records = collection(items, table=table)
        _check_has_others(records)
        settings = adopt(plan_for(Job.SEARCH, records.kind, options), options)
        records = Discount(options, records, settings).references
        references = Collection(records)
        finder = NeighbourFinder.create(references, within, settings, workers, of_itself=True)
        answers = iter([(records, finder.own_edges(workers))])
    else:
        others = read_against(items, as_measured(against, options), table=table)
        plan = plan_for(job_against(others.records), others.records.kind, others.options(options))
        settings = adopt(plan, options)
        others, discount = others.discounted(options, settings)
        records, references = others.records, others.searchable()
        finder = NeighbourFinder.create(references, within, settings, workers, of_itself=False)
        answers = finder.edges(discount.of_each(others.queries()), workers)
    batches = ((batch, _checked(edges, settings)) for batch, edges in answers)
    return NeighbourStream(records, settings.compressor, settings.metric, batches)


@job
def nearest(items: Input, against: Input | None = None, **options: Unpack[NearestOptions]) -> Edges:
    """Each item's `k` nearest neighbours, or all `within` a distance, as arrays of positions."""
    parts = []
    before = 0
    for queries, some_edges in stream_nearest(items, against, **options).batches:
        parts += [edges._replace(queries=edges.queries + before) for edges in some_edges]
        before += len(queries.ids)
    return Edges.join(parts)
