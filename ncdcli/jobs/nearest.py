"""`ncd nearest`"""

from collections.abc import Iterator
from typing import NamedTuple, Unpack

from ncdcli.core.arrays import Array
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.metrics import warn_of_too_distant
from ncdcli.jobs.against import read_against
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured, for_kind
from ncdcli.jobs.inputs import Input, collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    CheckpointOptions,
    SearchOptions,
    check_numbers,
    refuse,
    settings_of,
    workers_of,
)
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.search.edges import Edges
from ncdcli.search.nearest import NeighbourFinder


class NearestOptions(SearchOptions, CheckpointOptions, GivenOptions, total=False):
    k: int | None
    within: float | None


class NeighbourStream(NamedTuple):
    references: Records
    compressor: str
    batches: Iterator[tuple[Records, Iterator[Edges]]]  # queries, and their edges a few at a time

    def recording(self, distances: list[Array]) -> "NeighbourStream":
        """The same stream, which adds each query's nearest distance to a list as it passes."""

        def passed(parts: Iterator[Edges]) -> Iterator[Edges]:
            for edges in parts:
                distances.append(edges.nearest_distances)
                yield edges

        return self._replace(batches=((batch, passed(parts)) for batch, parts in self.batches))


def _finder(
    references: Collection,
    within: float | None,
    settings: Settings,
    workers: Workers,
    *,
    of_itself: bool,
) -> tuple[NeighbourFinder, str]:
    settings = for_kind(settings, references.records)
    note(f"compressor {settings.search_compressor}")
    finder = NeighbourFinder.create(references, within, settings, workers, of_itself=of_itself)
    return finder, settings.search_compressor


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
    settings, workers = settings_of(options), workers_of(options)
    table = settings.on_table
    if table:
        refuse("to a table", given=options.get("given"))
    items = as_measured(items, settings, options)
    if against is None:
        records = Discount(options, collection(items, table=table), settings).references
        finder, compressor = _finder(Collection(records), within, settings, workers, of_itself=True)
        edges = _checked(finder.own_edges(workers), settings)
        return NeighbourStream(records, compressor, iter([(records, edges)]))
    others = read_against(items, as_measured(against, settings, options), table=table)
    others, discount = others.discounted(options, settings)
    finder, compressor = _finder(others.searchable(), within, settings, workers, of_itself=False)
    answers = finder.edges(discount.of_each(others.queries()), workers)
    batches = ((batch, _checked(edges, settings)) for batch, edges in answers)
    return NeighbourStream(others.records, compressor, batches)


@job
def nearest(items: Input, against: Input | None = None, **options: Unpack[NearestOptions]) -> Edges:
    """Each item's `k` nearest neighbours, or all `within` a distance, as arrays of positions."""
    parts = []
    before = 0
    for queries, some_edges in stream_nearest(items, against, **options).batches:
        parts += [edges._replace(queries=edges.queries + before) for edges in some_edges]
        before += len(queries.ids)
    return Edges.join(parts)
