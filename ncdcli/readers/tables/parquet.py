"""Tables from Parquet, through pyarrow. Only the columns that are used are read."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby, takewhile
from typing import Any
from urllib.parse import unquote

from ncdcli.core import limits
from ncdcli.core.errors import DataError, NcdError
from ncdcli.core.headings import Heading
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import Binary
from ncdcli.readers.tables.objects import Objects, encoded, text_of
from ncdcli.readers.tables.table import Table

_BATCH_ROWS = 4096  # about a megabyte of text, as other parsers give
_ZEROS = re.compile(rb"( 00:00:00)?(\.0+)?$")  # trailing zeros that a CSV file's times would lack
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def _partition_of(path: str) -> dict[str, str | None]:
    """The columns that Spark and pandas keep in the names of folders, as in `label=billing/`."""
    folders = takewhile(lambda folder: "=" in folder, reversed(os.path.dirname(path).split("/")))
    pairs = [folder.split("=", 1) for folder in folders][::-1]
    return {unquote(key): None if x == _NULL_PARTITION else unquote(x) for key, x in pairs}


def _leaves(name: str, kind: Any) -> list[str]:
    """The dotted names within a column of an Arrow type."""
    from pyarrow import types

    if types.is_struct(kind):
        return [leaf for field in kind for leaf in _leaves(f"{name}.{field.name}", field.type)]
    is_list = types.is_nested(kind) and not types.is_map(kind)
    return _leaves(name, kind.field(0).type) if is_list else [name]


def _plain_type(kind: Any) -> Any:
    """Replace with strings the types that Python would alter: nanosecond times and float32."""
    import pyarrow

    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(_plain_type(field.type)) for field in kind])
    if pyarrow.types.is_map(kind):
        return pyarrow.map_(_plain_type(kind.key_type), _plain_type(kind.item_type))
    if pyarrow.types.is_nested(kind):
        return pyarrow.large_list(_plain_type(kind.field(0).type))
    is_duration = pyarrow.types.is_duration(kind) and kind.unit != "ns"
    needs_text = pyarrow.types.is_temporal(kind) or pyarrow.types.is_float32(kind)
    return pyarrow.string() if needs_text and not is_duration else kind


def _class_names(metadata: dict[bytes, bytes] | None) -> dict[str, dict[int, str]]:
    """Read the names of Hugging Face's numbered classes from the metadata. -1 is no class."""
    names = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # not Hugging Face metadata
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        for column, feature in features.items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if inner.get("_type") == "ClassLabel":
                names[column] = dict(enumerate(inner["names"]))
    return names


def _named(value: Any, names: dict[int, str]) -> Any:
    return [_named(x, names) for x in value] if isinstance(value, list) else names.get(value)


class _File:
    def __init__(self, file: Binary) -> None:
        import pyarrow
        from pyarrow.parquet import ParquetFile

        self.name, self._nbytes = file.name, 0
        with self._checked():
            stream = pyarrow.BufferReader(file.data)
            self._file = ParquetFile(stream, page_checksum_verification=True)
        schema = self._file.schema_arrow
        self.rows = self._file.metadata.num_rows
        if len(set(schema.names)) < len(schema.names):
            raise DataError(f"{self.name}: two columns have one name; rename one of them")
        partition = {} if file.is_alone else _partition_of(file.name)
        self.partition = {name: x for name, x in partition.items() if name not in schema.names}
        # For each dotted name, the column that holds it.
        self.tops = {leaf: x.name for x in schema for leaf in _leaves(x.name, x.type)}
        self.tops |= {name: name for name in self.partition}
        self.times = {field.name for field in schema if pyarrow.types.is_timestamp(field.type)}
        self._class_names = _class_names(schema.metadata)
        self._columns: dict[str, Any] = {}
        self._as_stored: dict[str, Any] = {}

    @contextmanager
    def _checked(self) -> Iterator[None]:
        import pyarrow

        try:
            yield
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            cause = " ".join(str(error).split())
            message = f"{self.name}: not a whole Parquet file ({cause}); copy it again"
            raise DataError(message) from None

    def _chunks(self, top: str) -> Iterator[Any]:
        for batch in self._file.iter_batches(_BATCH_ROWS, columns=[top], use_threads=False):
            self._nbytes += batch.get_total_buffer_size()  # unlike `nbytes`, it takes any type
            limits.check_loaded(self.name, self._nbytes)
            yield batch.column(top).cast(_plain_type(batch.column(top).type))

    def as_stored(self, top: str) -> Any:
        """Return a column with its own type, or None if its values come from elsewhere."""
        if top in self.partition or top in self._class_names:
            return None
        if top not in self._as_stored:
            with self._checked():
                self._as_stored[top] = self._file.read([top], use_threads=False).column(top)
        return self._as_stored[top]

    def values(self, top: str, rows: range) -> list[Any]:
        import pyarrow

        if top in self.partition:
            return [self.partition[top]] * len(rows)
        with self._checked():
            if top not in self._columns:
                self._columns[top] = pyarrow.chunked_array(list(self._chunks(top)))
            values = self._columns[top].slice(rows.start - 1, len(rows)).to_pylist()
        return _named(values, self._class_names[top]) if top in self._class_names else values


class _Heading(Heading):
    def __init__(self, file: _File) -> None:
        super().__init__(list(dict.fromkeys(file.tops.values())))
        self._file = file

    def arrow(self, at: int, lines: Sequence[int]) -> Any:
        """Unlike `take`, slices work on every type."""
        import pyarrow

        if (column := self._file.as_stored(self.names[at])) is None:
            return None
        chunks = []
        for _, pairs in groupby(enumerate(lines), lambda pair: pair[1] - pair[0]):
            run = [line for _, line in pairs]
            chunks += column.slice(run[0] - 1, len(run)).chunks
        return pyarrow.chunked_array(chunks, column.type)

    def typed(self, at: int, lines: Sequence[int], cells: Sequence[Any]) -> Sequence[Any]:
        """Undo `_plain_type`, except for times that are finer than Python's or have a zone."""
        import pyarrow
        from pyarrow import types

        if (column := self._file.as_stored(self.names[at])) is None:
            return cells
        kind = column.type
        if types.is_float32(kind):
            return [cell and float(cell) for cell in cells]
        if types.is_timestamp(kind):
            kind = pyarrow.timestamp("us") if kind.tz is None else None
        elif types.is_time(kind):
            kind = pyarrow.time64("us")
        elif types.is_duration(kind):
            kind = pyarrow.duration("us")
        elif not (types.is_date(kind) or types.is_decimal(kind)):
            kind = None
        with suppress(ValueError, OverflowError):  # Python's types cannot hold these values
            return cells if kind is None else self.arrow(at, lines).cast(kind).to_pylist()
        return cells


class _Batch(Table):
    lines: range
    description = "parquet"
    has_lists = True

    def __init__(self, file: _File, header: list[str], lines: range) -> None:
        self._file, self.header, self.width, self.lines = file, header, len(header), lines
        self._nested: dict[str, Objects] = {}

    def column(self, at: int) -> list[bytes]:
        name = self.header[at]
        top = self._file.tops[name]
        if top == name:
            cells = encoded(self._file.values(top, self.lines))
            return [_ZEROS.sub(b"", x) for x in cells] if top in self._file.times else cells
        if top not in self._nested:
            objects = [{top: value} for value in self._file.values(top, self.lines)]
            self._nested[top] = Objects(self._file.name, self.lines, objects)
        table = self._nested[top]
        is_held = name in table.header
        return table.column(table.header.index(name)) if is_held else [b""] * len(self.lines)

    def originals(self) -> list[Any]:
        tops = list(dict.fromkeys(self._file.tops.values()))
        rows = zip(*(self._file.values(top, self.lines) for top in tops), strict=True)
        objects = [dict(zip(tops, row, strict=True)) for row in rows]
        return json.loads(json.dumps(objects, default=text_of))


def parse(file: Binary, layout: Layout) -> Iterator[Table]:
    try:
        parquet = _File(file)
    except ModuleNotFoundError:
        raise NcdError(
            f"{file.name}: is Parquet; save it as CSV, or install its reader: "
            'pip install ".[parquet]"'
        ) from None
    if file.stored:
        file.stored.partition = parquet.partition
    header, lines = list(parquet.tops), range(1, parquet.rows + 1)
    heading = _Heading(parquet)
    is_written_back = layout.keep and layout.labels is Labels.HIDDEN  # if only as a header
    for start in range(0, max(parquet.rows, int(is_written_back)), _BATCH_ROWS):
        batch = _Batch(parquet, header, lines[start : start + _BATCH_ROWS])
        batch.heading = heading
        yield batch
