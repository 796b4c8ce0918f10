"""A matrix of distances for people to read."""

from collections.abc import Sequence
from typing import BinaryIO

from ncdcli.core.arrays import Array
from ncdcli.core.records import Records
from ncdcli.jobs.matrix import Matrix
from ncdcli.jobs.overview import Overview
from ncdcli.writers import terminal
from ncdcli.writers.clusters import cluster_names, unnamed_clusters
from ncdcli.writers.names import shortened
from ncdcli.writers.records import captions
from ncdcli.writers.rows import write_lines

_MAX_ITEMS = 40  # about a screen of rows
_MAX_CLUSTERS = 16  # whose columns about fill a wide terminal
_NAME_CHARACTERS = 20


def captions_of(matrix: Matrix, characters: int) -> tuple[list[str], list[str]]:
    """Of its rows, and of its columns."""
    return (
        captions(matrix.rows or Records(matrix.row_ids), characters),
        captions(matrix.columns or Records(matrix.column_ids), characters),
    )


def _write_grid(
    stream: BinaryIO, corner: str, rows: Sequence[str], columns: Sequence[str], values: Array
) -> None:
    digits = 2 if values.max() > 0.2 else 4  # rates of mutation are small
    cells = [rows, *values.T.tolist()]
    terminal.table(stream, [corner, *columns], cells, decimals=digits, may_fold=False)


def _numbered(names: Sequence[str]) -> list[str]:
    """A line's caption has its number already."""
    return [
        name if name.partition(" ")[0] == str(number) else f"{number} {name}"
        for number, name in enumerate(names, 1)
    ]


def write_matrix_table(stream: BinaryIO, matrix: Matrix) -> None:
    """Columns are headed by numbers. A large matrix is folded into its clusters, or cut."""
    corner = f"{matrix.metric} by {matrix.compressor}"
    height, width = matrix.values.shape
    overview = Overview(matrix, _MAX_ITEMS)
    if clusters := overview.clusters:
        names = cluster_names(clusters, _MAX_CLUSTERS, 2 * _NAME_CHARACTERS).values()
        values = overview.mean_distances(_MAX_CLUSTERS)
        rows = [f"[{number}] {name}" for number, name in enumerate(names, 1)]
        _write_grid(stream, f"mean {corner}", rows, [row.split()[0] for row in rows], values)
        write_lines(stream, filter(None, [unnamed_clusters(clusters, _MAX_CLUSTERS)]))
        return
    rows, columns = (
        list(map(shortened, names[:_MAX_ITEMS])) for names in captions_of(matrix, _NAME_CHARACTERS)
    )
    heads = [str(number) for number in range(1, len(columns) + 1)]
    is_square = rows == columns
    values = matrix.values[:_MAX_ITEMS, :_MAX_ITEMS]
    _write_grid(stream, corner, _numbered(rows) if is_square else rows, heads, values)
    if not is_square:
        write_lines(stream, ["", "columns:", *_numbered(columns)])
    if max(height, width) > _MAX_ITEMS:
        write_lines(stream, [f"… of {height:,} by {width:,}; -f tsv or --plot shows all"])
