"""The columns that `nearest` prints."""

from collections.abc import Sequence
from typing import Any

from ncdcli.core.arrays import Array
from ncdcli.core.errors import UsageError
from ncdcli.core.records import Records
from ncdcli.jobs.nearest import NeighbourStream
from ncdcli.search.edges import Edges
from ncdcli.writers.records import TABLE_CHARACTERS, excerpt, record_column
from ncdcli.writers.rows import Output, write_batches


def _columns(
    found: NeighbourStream, batch: Records, edges: Edges, names: Sequence[str], format: str
) -> list[Sequence[Any]]:
    def column_of(records: Records, rows: Array, name: str) -> Sequence[Any]:
        if name == "id":  # which spares picking the other columns
            return list(map(records.ids.__getitem__, rows.tolist()))
        return record_column(name, records.pick(rows.tolist()), format)

    def column(name: str) -> Sequence[Any]:
        match name.split("_"):
            case ["neighbour"]:
                return column_of(found.references, edges.references, "id")
            case ["neighbour", part]:
                return column_of(found.references, edges.references, part)
            case ["distance"]:
                return edges.distances.tolist()
            case ["compressor"]:
                return [found.compressor] * len(edges.queries)
        return column_of(batch, edges.queries, name)

    return list(map(column, names))


def _usual_columns(found: NeighbourStream, format: str) -> list[str]:
    usual = ["id", "neighbour", "distance"]
    references = found.references
    if format == "table" and references.ids and excerpt(references, 0, TABLE_CHARACTERS):
        return [*usual, "text", "neighbour_text"]
    return [*usual, "compressor"] if format == "json" else usual


def write_neighbours(output: Output, found: NeighbourStream, names: Sequence[str] | None) -> None:
    names = names or _usual_columns(found, output.format)
    if "neighbour_text" in names and not found.references.items:
        raise UsageError(
            f"{found.references.source}: this index keeps no texts; leave out neighbour_text"
        )
    batches = (
        _columns(found, batch, edges, names, output.format)
        for batch, some_edges in found.batches
        for edges in some_edges
    )
    write_batches(output, names, batches)
