"""Records from Parquet, through pyarrow."""

from collections.abc import Iterator

from ncdcli.core import limits
from ncdcli.core.errors import DataError, NcdError
from ncdcli.core.records import Records
from ncdcli.readers.layout import Layout
from ncdcli.readers.objects import Objects, records_of_objects

_BATCH_ROWS = 4096  # about a megabyte of text, as other readers give


def _objects(name: str, data: bytes, held: bool) -> Iterator[Objects]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ModuleNotFoundError:
        raise NcdError(
            f'{name}: is Parquet; save it as CSV, or install its reader: pip install ".[parquet]"'
        ) from None
    rows = nbytes = 0
    try:
        file = ParquetFile(pyarrow.BufferReader(data), page_checksum_verification=True)
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            nbytes += batch.nbytes
            if held:
                limits.check_loaded(name, nbytes, rows)
            # Python's own times lack nanoseconds.
            columns = [
                column.cast("string") if pyarrow.types.is_temporal(column.type) else column
                for column in batch.columns
            ]
            values = pyarrow.RecordBatch.from_arrays(columns, batch.schema.names).to_pylist()
            yield Objects(range(rows + 1, rows + 1 + len(batch)), values)
            rows += len(batch)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise DataError(f"{name}: not a whole Parquet file ({cause}); copy it again") from None


def read(name: str, data: bytes, layout: Layout) -> Iterator[Records]:
    return records_of_objects(name, _objects(name, data, held=not layout.is_streamed), layout)
