"""The rows that `uniq` prints in place of the records."""

from collections.abc import Iterable, Sequence

from ncdcli.jobs.uniq import Duplicate, Sifted
from ncdcli.writers.output import Output
from ncdcli.writers.records import record_column
from ncdcli.writers.rows import CellColumns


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
