"""Where the rows of a result go, and in what format. Every command's rows pass through here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

from ncdcli.core.errors import UsageError
from ncdcli.writers import repeats_input
from ncdcli.writers.rows import CellColumns, InputCells, json_lines, tsv_lines

_ROWS_AT_ONCE = 50_000  # so that their text takes little memory


class Output(NamedTuple):
    stream: BinaryIO
    format: str = "tsv"
    header: bool = False  # for TSV. The other formats always name their columns
    may_wait: bool = True  # for the end of the input, to learn all of its columns
    joins_files: bool = True  # the input may be several files, each with columns of its own

    def _write_lines(self, names: Sequence[str], columns: CellColumns) -> None:
        if self.format == "json":
            self.stream.write(json_lines(names, columns))
        elif self.format == "csv":
            from ncdcli.writers.csv_text import csv_lines

            self.stream.write(csv_lines(names, columns, self.stream.isatty()))
        else:
            self.stream.write(tsv_lines(names, columns, self.stream.isatty()))
        self.stream.flush()

    def write_header(self, names: Sequence[str], *, is_safe: bool = False) -> None:
        """If it `is_safe`, no name is changed to keep a spreadsheet from running it."""
        if self.format == "csv" or (self.header and self.format != "json"):
            self._write_lines(names, [InputCells.of([x]) if is_safe else [x] for x in names])

    def _write_whole(self, names: Sequence[str], batches: Iterable[CellColumns]) -> None:
        if self.format == "table":
            from ncdcli.writers import terminal

            held = list(batches)
            columns = [[value for batch in held for value in batch[at]] for at in range(len(names))]
            terminal.table(self.stream, names, columns)
        elif self.format == "xlsx":
            from ncdcli.writers.workbooks import write_workbook

            write_workbook(self.stream, names, batches)
        elif self.format == "parquet":
            from ncdcli.writers.parquet import write_parquet

            write_parquet(self.stream, names, batches)
        else:
            from ncdcli.writers.json_files import write_array, write_objects

            write = write_array if self.format == "array" else write_objects
            write(self.stream, names, batches)

    def write_batches(self, names: Sequence[str], batches: Iterable[CellColumns]) -> None:
        """Write each batch of columns as it comes, if the format is one that can be printed so."""
        if self.format == "mbox":
            raise UsageError("an .mbox file can hold only messages that uniq kept from an mbox")
        header = names
        has_originals = any(map(repeats_input, names))
        if has_originals:
            from ncdcli.writers.alignment import Alignment

            spreads = self.header if self.format == "tsv" else self.format != "json"
            names, header, batches = Alignment(names, self.format, spreads=spreads).lined_up(
                batches,
                may_wait=self.may_wait or self.format == "table",
                joins_files=self.joins_files,
            )
        if self.format not in ("tsv", "csv", "json"):
            self._write_whole(header, batches)
            return
        self.write_header(header, is_safe=has_originals)
        for batch in batches:
            self._write_lines(header if self.format == "json" else names, batch)

    def write_columns(self, names: Sequence[str], columns: CellColumns) -> None:
        starts = range(0, len(columns[0]), _ROWS_AT_ONCE)
        batches = ([column[at : at + _ROWS_AT_ONCE] for column in columns] for at in starts)
        self.write_batches(names, batches)

    def write_rows(self, names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
        self.write_columns(names, [[row.get(name) for row in rows] for name in names])
