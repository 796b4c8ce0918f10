"""`ncd nearest`"""

from collections.abc import Iterator
from typing import NamedTuple, Unpack

from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.jobs.against import read_against
from ncdcli.jobs.inputs import Input, arrivals, collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    CheckpointOptions,
    SearchOptions,
    check_numbers,
    settings_of,
    workers_of,
)
from ncdcli.search.collection import Collection
from ncdcli.search.edges import Edges
from ncdcli.search.nearest import NeighbourFinder


class NearestOptions(SearchOptions, CheckpointOptions, total=False):
    k: int | None
    within: float | None


class NeighbourStream(NamedTuple):
    references: Records
    compressor: str
    batches: Iterator[tuple[Records, Iterator[Edges]]]  # queries, and their edges a few at a time


@job
def stream_nearest(
    items: Input, against: Input | None = None, **options: Unpack[NearestOptions]
) -> NeighbourStream:
    """What `nearest` gives, as the queries arrive. Their positions are those within each batch."""
    within = options.get("within")
    check_numbers(within=within)
    settings, workers = settings_of(options), workers_of(options)
    table, compressor = settings.on_table, settings.search_compressor
    note(f"compressor {compressor}")
    if against is None:
        records = collection(items, table=table)
        finder = NeighbourFinder.create(
            Collection(records), within, settings, workers, of_itself=True
        )
        return NeighbourStream(records, compressor, iter([(records, finder.own_edges(workers))]))
    others = read_against(items, against, table=table)
    finder = NeighbourFinder.create(others.searchable(), within, settings, workers, of_itself=False)
    queries = arrivals(
        items, whole=others.has_whole_queries, table=table, shape=others.records.shape
    )
    return NeighbourStream(others.records, compressor, finder.edges(queries, workers))


@job
def nearest(items: Input, against: Input | None = None, **options: Unpack[NearestOptions]) -> Edges:
    """Each item's `k` nearest neighbours, or all `within` a distance, as arrays of positions."""
    parts = []
    before = 0
    for queries, some_edges in stream_nearest(items, against, **options).batches:
        parts += [edges._replace(queries=edges.queries + before) for edges in some_edges]
        before += len(queries.ids)
    return Edges.join(parts)
