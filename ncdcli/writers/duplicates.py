"""What `uniq` prints: the records that it keeps, their counts, or those that it drops."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from ncdcli.core.items import content
from ncdcli.core.records import Records
from ncdcli.jobs.uniq import Duplicate, Sifted
from ncdcli.writers.kept import write_as_read
from ncdcli.writers.output import Output
from ncdcli.writers.records import record_column
from ncdcli.writers.rows import CellColumns

# For each format of output, those of the input that `write_as_read` turns into it.
_AS_READ = {
    "tsv": ("tsv", "lines", "files"),
    "csv": ("csv", "xlsx"),
    "array": ("json",),
    "jsonl": ("jsonl",),
    "xlsx": ("xlsx",),
    "parquet": ("parquet",),
    "mbox": ("mbox",),
}


def _is_already(format: str, records: Records) -> bool:
    own = records.stored.format if records.stored else "files"
    if own == "lines" and format == "jsonl":  # as the objects of a log are read
        return all(content(item, 1) == b"{" for item in records.items[:1])
    return own in _AS_READ[format]


def write_kept(
    output: Output, batches: Iterable[Sifted], format: str | None, *, null: bool = False
) -> None:
    """Write the kept records as they were read, unless a `format` is wanted that they lack."""
    batches = iter(batches)
    opening = list(islice(batches, 1))
    batches = chain(opening, batches)
    if format is None or any(_is_already(format, batch.records) for batch in opening):
        write_as_read(output.stream, batches, null=null, as_workbook=format == "xlsx")
        return
    columns = opening[0].records.schema.columns if opening else None
    output = output._replace(format=format, header=bool(columns and columns.header))
    kept = (batch.records.pick(batch.kept) for batch in batches)
    output.write_batches(["record"], ([record_column("record", x, format)] for x in kept))


def write_duplicates(output: Output, batches: Iterable[Sifted], names: Sequence[str]) -> None:
    def column(batch: Sifted, name: str) -> Sequence[object]:
        if name == "text":
            return record_column(name, batch.records.pick(batch.duplicates), output.format)
        return [getattr(duplicate, name) for duplicate in batch.duplicates.values()]

    names = names or Duplicate._fields
    output.write_batches(names, ([column(batch, name) for name in names] for batch in batches))


def write_counts(output: Output, batches: Iterable[Sifted]) -> None:
    """As `uniq -c` does: each kept record's cells, or a file's name, after its count."""

    def columns(batch: Sifted) -> CellColumns:
        rows = batch.kept
        records = record_column("record", batch.records.pick(rows), output.format)
        return [[batch.counts[row] for row in rows], records]

    output.write_batches(["count", "record"], map(columns, batches))
