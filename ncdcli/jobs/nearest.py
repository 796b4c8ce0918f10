"""`ncd nearest`"""

from collections.abc import Iterator
from typing import NamedTuple, Unpack

from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.jobs.inputs import Input, collections
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    CheckpointOptions,
    SearchOptions,
    check_numbers,
    settings_of,
    workers_of,
)
from ncdcli.search.edges import Edges
from ncdcli.search.nearest import NeighbourFinder


class NearestOptions(SearchOptions, CheckpointOptions, total=False):
    k: int | None
    within: float | None


class NeighbourStream(NamedTuple):
    queries: Records
    references: Records
    compressor: str
    edges: Iterator[Edges]  # of a few queries at a time, in order


@job
def stream_nearest(
    items: Input, against: Input | None = None, **options: Unpack[NearestOptions]
) -> NeighbourStream:
    """What `nearest` gives, in flat memory, and with the records that the positions refer to."""
    within = options.get("within")
    check_numbers(within=within)
    settings, workers = settings_of(options), workers_of(options)
    queries, references = collections(items, against, table=settings.on_table)
    finder = NeighbourFinder.create(queries, references, within, settings, workers)
    compressor = settings.search_compressor
    note(f"compressor {compressor}")
    return NeighbourStream(queries, references or queries, compressor, finder.edges(workers))


@job
def nearest(items: Input, against: Input | None = None, **options: Unpack[NearestOptions]) -> Edges:
    """Each item's `k` nearest neighbours, or all `within` a distance, as arrays of positions."""
    return Edges.join(stream_nearest(items, against, **options).edges)
