"""The columns that `nearest` prints."""

from collections.abc import Sequence
from typing import Any

from ncdcli.jobs.nearest import NeighbourStream
from ncdcli.search.edges import Edges
from ncdcli.writers.records import record_column, texts
from ncdcli.writers.rows import Output, RowWriter


def _columns(
    found: NeighbourStream, edges: Edges, names: Sequence[str], format: str
) -> list[Sequence[Any]]:
    queries = found.queries.pick(edges.queries.tolist())
    neighbours = found.references.pick(edges.references.tolist())

    def column(name: str) -> Sequence[Any]:
        match name:
            case "neighbour":
                return neighbours.ids
            case "neighbour_text":
                return texts(neighbours)
            case "distance":
                return edges.distances.tolist()
            case "compressor":
                return [found.compressor] * len(queries.ids)
        return record_column(name, queries, format)

    return list(map(column, names))


def write_neighbours(output: Output, found: NeighbourStream, names: Sequence[str] | None) -> None:
    usual = ["id", "neighbour", "distance"]
    names = names or ([*usual, "compressor"] if output.format == "json" else usual)
    writer = RowWriter(output, names)
    for edges in found.edges:
        writer.write_columns(_columns(found, edges, names, output.format))
