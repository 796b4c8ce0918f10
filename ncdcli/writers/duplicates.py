"""The rows that `uniq` prints in place of the records."""

from collections.abc import Iterable, Sequence

from ncdcli.jobs.uniq import Duplicate, Sifted
from ncdcli.writers.records import record_column, texts
from ncdcli.writers.rows import Output, RowWriter


def write_duplicates(output: Output, batches: Iterable[Sifted], names: Sequence[str]) -> None:
    names = names or Duplicate._fields
    writer = RowWriter(output, names)
    for batch in batches:
        dropped = batch.records.pick(batch.duplicates)
        duplicates = batch.duplicates.values()
        writer.write_columns(
            [
                texts(dropped) if name == "text" else [getattr(row, name) for row in duplicates]
                for name in names
            ]
        )


def write_counts(output: Output, batches: Iterable[Sifted]) -> None:
    """As `uniq -c` does: each kept record's cells, or a file's name, after its count."""
    writer = RowWriter(output, ["count", "record"])
    for batch in batches:
        rows = batch.kept
        records = record_column("record", batch.records.pick(rows), output.format)
        writer.write_columns([[batch.counts[row] for row in rows], records])
