"""The columns that `nearest` prints."""

from collections.abc import Sequence
from typing import Any

from ncdcli.core.errors import UsageError
from ncdcli.core.records import Records
from ncdcli.jobs.nearest import NeighbourStream
from ncdcli.search.edges import Edges
from ncdcli.writers import InputName
from ncdcli.writers.output import Output
from ncdcli.writers.records import TABLE_CHARACTERS, excerpt, record_column


def _column(
    name: str, found: NeighbourStream, batch: Records, edges: Edges, format: str
) -> Sequence[Any]:
    if name == "distance":
        return edges.distances.tolist()
    if name == "compressor" and not isinstance(name, InputName):
        return [found.compressor] * len(edges.queries)
    records, rows = batch, edges.queries.tolist()
    if name == "neighbour" or name.startswith("neighbour_"):
        records, rows = found.references, edges.references.tolist()
    if name in ("id", "neighbour"):  # which spares picking the other columns
        return list(map(records.ids.__getitem__, rows))
    own_name = name.removeprefix("neighbour_")
    if isinstance(name, InputName):
        own_name = InputName(own_name)
    return record_column(own_name, records.pick(rows), format)


def _usual_columns(found: NeighbourStream, format: str) -> list[str]:
    usual = ["id", "neighbour", "distance"]
    references = found.references
    if format == "table" and references.ids and excerpt(references, 0, TABLE_CHARACTERS):
        return [*usual, "text", "neighbour_text"]
    return [*usual, "compressor"] if format == "json" else usual


def write_neighbours(output: Output, found: NeighbourStream, names: Sequence[str]) -> None:
    names = names or _usual_columns(found, output.format)
    if "neighbour_text" in names and not found.references.items:
        raise UsageError(
            f"{found.references.source}: this index keeps no texts; leave out neighbour_text"
        )
    batches = (
        [_column(name, found, batch, edges, output.format) for name in names]
        for batch, some_edges in found.batches
        for edges in some_edges
    )
    has_several_tables = len({source for source, _ in found.references.runs}) > 1
    joins_files = output.joins_files or has_several_tables
    output._replace(joins_files=joins_files).write_batches(names, batches)
