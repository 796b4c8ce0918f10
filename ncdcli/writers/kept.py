"""Writes a record file again, without its dropped records. All else keeps its bytes.

A record's lines run from its first to the first of the next. What comes before the first record,
such as a header, is always kept.
"""

import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, compress, groupby, islice
from typing import BinaryIO, NamedTuple

from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.stored_text import StoredText
from ncdcli.jobs.uniq import Sifted
from ncdcli.writers.csv_text import as_csv
from ncdcli.writers.rows import encoded, escaped

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_BEFORE_COMMA = re.compile(r"^\s*,")
_ARRAY_OF_RECORDS = re.compile(r'"(?:[^"\\]|\\.)*+"|\[\s*\{|[\[\]{}]')


class _File(NamedTuple):
    name: str
    stored: StoredText
    lines: list[int]  # where each of its records starts
    is_kept: list[bool]


def _unlike(name: str) -> DataError:
    return DataError(
        f"{name}: its format, encoding or header is not the first file's, so they cannot be "
        "written as one; give one as --against"
    )


def _kept_lines(
    stored: StoredText, batches: Iterable[Sifted], first: StoredText
) -> Iterator[bytes]:
    """A piece for each batch. The rest of a batch's last record comes with the next."""
    is_keeping = None  # the record before this batch, if there was one
    for batch in batches:
        starts, first_line = batch.records.lines, stored.next_line
        if not starts and not batch.records.is_last:
            continue
        if stored.format != first.format:
            raise _unlike(batch.records.source)
        lines = stored.take_lines(starts[-1] + 1 if starts else None)
        bounds = [line - first_line for line in (*starts, stored.next_line)]
        if is_keeping is None:
            stored.header = b"".join(lines[: bounds[0]])
            is_keeping = stored is first
            if starts and not stored.is_like(first):
                raise _unlike(batch.records.source)
        gaps = [] if is_keeping else [(0, bounds[0])]
        gaps += [(bounds[row], bounds[row + 1]) for row in batch.duplicates]
        for start, stop in gaps:
            lines[start:stop] = [b""] * (stop - start)
        is_keeping = len(starts) - 1 not in batch.duplicates
        yield b"".join(lines)


def _records_start(text: str) -> int:
    """In a JSON document's array, or in the one array of objects that it holds, or at its start."""
    decoder = json.JSONDecoder()
    start = len(text) - len(text.lstrip())
    if text[start] == "[":
        return start + 1
    _, end = decoder.raw_decode(text, start)
    if text[end:].strip():
        return start
    depth = 0
    for token in _ARRAY_OF_RECORDS.finditer(text):
        if depth == 1 and token[0][0] == "[" and token[0][-1] == "{":
            return token.start() + 1
        depth += 0 if token[0][0] == '"' else sum(map(token[0].count, "[{")) or -1
    return start


def _json_parts(stored: StoredText, is_kept: list[bool]) -> tuple[str, list[str], str]:
    """What stands before the records, each kept one with the gap before it, and what follows."""
    text = stored.take_text().decode("latin-1")  # so that every byte comes back, in any encoding
    decoder = json.JSONDecoder()
    start = end = _records_start(text) if is_kept else len(text)
    kept = []
    for keep in is_kept:
        gap = _BETWEEN_VALUES.match(text, end)
        assert gap is not None
        try:
            _, end = decoder.raw_decode(text, gap.end())
        except ValueError:
            raise UsageError("uniq cannot write several JSON arrays; join them into one") from None
        if keep:
            kept.append(text[gap.start() : end])
    return text[:start], kept, text[end:]


def _kept_json(files: list[_File]) -> bytes:
    """The records of all the files, where those of the first stood."""
    parts = [_json_parts(file.stored, file.is_kept) for file in files]
    before, _, after = next((part for part in parts if part[1]), parts[0])
    records = [record for _, kept, _ in parts for record in kept]
    joint = "," if before.endswith("[") else ""
    text = before + joint.join(_BEFORE_COMMA.sub("", record) for record in records) + after
    return files[0].stored.byte_order_mark + files[0].stored.as_stored(text.encode("latin-1"))


def _kept_parquet(files: list[_File]) -> bytes:
    """With the columns that the folders' names held. Unlike `filter`, slices take any type."""
    import pyarrow
    from pyarrow import parquet

    pieces = []
    for file in files:
        table = parquet.ParquetFile(pyarrow.BufferReader(file.stored.take_bytes())).read()
        for name, value in file.stored.partition.items():
            table = table.append_column(
                name, pyarrow.repeat(pyarrow.scalar(value, "string"), len(table))
            )
        pieces.append(table.slice(0, 0))
        start = 0
        for keep, run in groupby(file.is_kept):
            count = len(list(run))
            pieces += [table.slice(start, count)] * keep
            start += count
    try:
        kept = pyarrow.concat_tables(pieces, promote_options="permissive")
    except pyarrow.ArrowException as error:
        raise DataError(f"the files' columns differ ({error}); give some as --against") from None
    out = io.BytesIO()
    parquet.write_table(kept, out)
    return out.getvalue()


def _kept_rows(files: list[_File]) -> list[tuple[StoredText, int]]:
    """Each row of the sheets that stays, as its file and its line."""
    rows: list[tuple[StoredText, int]] = []
    headers = []
    for file in files:
        sheet, first = file.stored.sheet, min(file.lines, default=math.inf)
        above = [line for line in sheet if line < first]
        headers.append([sheet[line] for line in above[-1:]])
        if headers[-1] != headers[0] and file.lines:
            raise _unlike(file.name)
        dropped = set(file.lines).difference(compress(file.lines, file.is_kept))
        dropped.update(() if file is files[0] else above)
        rows += [(file.stored, line) for line in sheet if line not in dropped]
    return rows


def _kept_sheets(files: list[_File]) -> bytes:
    return as_csv(stored.sheet[line] for stored, line in _kept_rows(files))


def _kept_workbook(files: list[_File]) -> bytes:
    from ncdcli.writers.workbooks import write_sheet

    def cells(stored: StoredText, line: int) -> list[object]:
        texts = enumerate(stored.sheet[line])
        return [stored.typed_cells.get((line, at)) or text.decode() for at, text in texts]

    write_sheet(out := io.BytesIO(), [cells(*row) for row in _kept_rows(files)])
    return out.getvalue()


_DOCUMENTS = {"json": _kept_json, "parquet": _kept_parquet, "xlsx": _kept_sheets}


def _whole_files(format: str, batches: Iterable[Sifted]) -> list[_File]:
    """The formats of `_DOCUMENTS` are written at once, when all has been read."""
    files = []
    for stored, some in groupby(batches, lambda batch: batch.records.stored):
        held = list(some)
        name = held[0].records.source
        if stored is None or stored.format != format:
            raise _unlike(name)
        lines = [line for batch in held for line in batch.records.lines]
        is_kept = [row not in x.duplicates for x in held for row in range(len(x.records.ids))]
        files.append(_File(name, stored, lines, is_kept))
    return files


def _kept_text(stored: StoredText, batches: Iterator[Sifted], first: StoredText) -> Iterator[bytes]:
    for number, piece in enumerate(_kept_lines(stored, batches, first)):
        mark = stored.byte_order_mark if stored is first and not number else b""
        yield mark + stored.as_stored(piece)


def _kept_names(batches: Iterable[Sifted], end: str, terminal: bool) -> Iterator[bytes]:
    for batch in batches:
        names = (batch.records.ids[row] for row in batch.kept)
        yield encoded(
            "".join((name if end == "\0" else escaped(name, terminal)) + end for name in names)
        )


def write_as_read(
    stream: BinaryIO, batches: Iterable[Sifted], *, null: bool, as_workbook: bool
) -> None:
    """Of whole files, their names. Several record files are joined under the first's header.

    A workbook becomes CSV, unless it is wanted `as_workbook`.
    """
    batches = iter(batches)
    opening = list(islice(batches, 1))
    first = opening[0].records.stored if opening else None
    batches = chain(opening, batches)
    if first and first.format in _DOCUMENTS:
        document = _kept_workbook if as_workbook else _DOCUMENTS[first.format]
        stream.write(document(_whole_files(first.format, batches)))
        return
    last = b""  # of the bytes that were written
    for stored, some in groupby(batches, lambda batch: batch.records.stored):
        if stored is None or first is None:
            pieces = _kept_names(some, "\0" if null else "\n", stream.isatty())
        else:
            pieces = _kept_text(stored, some, first)
            if last and not last.rstrip(b"\0").endswith((b"\n", b"\r")):
                pieces = chain([first.as_stored(b"\n")], pieces)
        for piece in pieces:
            stream.write(piece)
            stream.flush()
            last = piece[-4:] or last
