"""Where the rows of a result go, and in what format."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

from ncdcli.writers.rows import CellColumns, json_lines, tsv_lines

_ROWS_AT_ONCE = 50_000  # so that their text takes little memory


class Output(NamedTuple):
    stream: BinaryIO
    format: str = "tsv"
    header: bool = False

    def write_header(self, names: Sequence[str]) -> None:
        if self.header and self.format != "json":
            self.stream.write(tsv_lines(names, [[name] for name in names], self.stream.isatty()))
            self.stream.flush()

    def write_batches(self, names: Sequence[str], batches: Iterable[CellColumns]) -> None:
        """Write each batch of columns as it comes. A `table` waits for all of them."""
        if self.format == "table":
            from ncdcli.writers import terminal

            held = list(batches)
            columns = [[value for batch in held for value in batch[at]] for at in range(len(names))]
            terminal.table(self.stream, names, columns)
            return
        self.write_header(names)
        is_terminal = self.stream.isatty()
        for batch in batches:
            if self.format == "json":
                self.stream.write(json_lines(names, batch))
            else:
                self.stream.write(tsv_lines(names, batch, is_terminal))
            self.stream.flush()

    def write_columns(self, names: Sequence[str], columns: CellColumns) -> None:
        starts = range(0, len(columns[0]), _ROWS_AT_ONCE)
        batches = ([column[at : at + _ROWS_AT_ONCE] for column in columns] for at in starts)
        self.write_batches(names, batches)

    def write_rows(self, names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
        self.write_columns(names, [[row.get(name) for row in rows] for name in names])
