"""Writes a record file again, without its dropped records. All else keeps its bytes.

A record's lines run from its first to the first of the next. What comes before the first record,
such as a header, is always kept.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import BinaryIO

from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.stored_text import StoredText
from ncdcli.jobs.uniq import Sifted
from ncdcli.writers.rows import encoded, escaped
from ncdcli.writers.sheets import as_csv

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_ARRAY_OF_RECORDS = re.compile(r'"(?:[^"\\]|\\.)*+"|\[\s*\{|[\[\]{}]')


def _kept_lines(
    stored: StoredText, batches: Iterable[Sifted], first: StoredText
) -> Iterator[bytes]:
    """A piece for each batch. The rest of a batch's last record comes with the next."""
    is_keeping = None  # the record before this batch, if there was one
    for batch in batches:
        starts, first_line = batch.records.lines, stored.next_line
        if not starts and not batch.records.is_last:
            continue
        lines = stored.take_lines(starts[-1] + 1 if starts else None)
        bounds = [line - first_line for line in (*starts, stored.next_line)]
        if is_keeping is None:
            stored.header = b"".join(lines[: bounds[0]])
            is_keeping = stored is first
            if starts and not stored.is_like(first):
                raise DataError(
                    f"{batch.records.source}: its format, encoding or header is not the first "
                    "file's, so they cannot be written as one; give one as --against"
                )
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


def _kept_json(stored: StoredText, is_kept: list[bool]) -> bytes:
    data = stored.take_text()
    text = data.decode("latin-1")  # so that every byte comes back, whatever the encoding
    decoder = json.JSONDecoder()
    end = _records_start(text) if is_kept else len(text)
    pieces = [text[:end]]
    first_gap = ""
    for number, keep in enumerate(is_kept):
        gap = _BETWEEN_VALUES.match(text, end)
        assert gap is not None
        first_gap = first_gap if number else gap[0]
        try:
            _, end = decoder.raw_decode(text, gap.end())
        except ValueError:
            raise UsageError("uniq cannot write several JSON arrays; join them into one") from None
        if keep:
            pieces.append((gap[0] if len(pieces) > 1 else first_gap) + text[gap.end() : end])
    return "".join([*pieces, text[end:]]).encode("latin-1")


def _kept_parquet(stored: StoredText, is_kept: list[bool]) -> bytes:
    import pyarrow
    from pyarrow import parquet

    table = parquet.read_table(pyarrow.BufferReader(stored.take_bytes()))
    out = io.BytesIO()
    parquet.write_table(table.filter(pyarrow.array(is_kept, pyarrow.bool_())), out)
    return out.getvalue()


def _kept_sheet(stored: StoredText, batches: list[Sifted]) -> bytes:
    """As CSV, since we write no workbooks."""
    dropped = {batch.records.lines[row] for batch in batches for row in batch.duplicates}
    return as_csv(row for line, row in stored.sheet.items() if line not in dropped)


def _kept_of_file(
    stored: StoredText, batches: Iterator[Sifted], first: StoredText
) -> Iterator[bytes]:
    is_first = stored is first
    if stored.format not in ("json", "parquet", "xlsx"):
        for number, piece in enumerate(_kept_lines(stored, batches, first)):
            mark = stored.byte_order_mark if is_first and not number else b""
            yield mark + stored.as_stored(piece)
        return
    if not is_first:
        raise UsageError(
            f"uniq writes one {stored.format} file at a time; use --against for the others"
        )
    held = list(batches)
    is_kept = [
        row not in batch.duplicates for batch in held for row in range(len(batch.records.ids))
    ]
    if stored.format == "json":
        text = stored.as_stored(_kept_json(stored, is_kept))
        yield stored.byte_order_mark + text
    else:
        yield (
            _kept_parquet(stored, is_kept)
            if stored.format == "parquet"
            else _kept_sheet(stored, held)
        )


def _kept_names(batches: Iterable[Sifted], end: str, terminal: bool) -> Iterator[bytes]:
    for batch in batches:
        names = (batch.records.ids[row] for row in batch.kept)
        yield encoded(
            "".join((name if end == "\0" else escaped(name, terminal)) + end for name in names)
        )


def write_kept(stream: BinaryIO, batches: Iterable[Sifted], *, null: bool) -> None:
    """Of whole files, their names. Several record files are joined under the first's header."""
    first = None
    last = b""  # of the bytes that were written
    for stored, some in groupby(batches, lambda batch: batch.records.stored):
        if stored is None:
            pieces = _kept_names(some, "\0" if null else "\n", stream.isatty())
        else:
            first = first or stored
            pieces = _kept_of_file(stored, some, first)
            if last and not last.rstrip(b"\0").endswith((b"\n", b"\r")):
                pieces = chain([first.as_stored(b"\n")], pieces)
        for piece in pieces:
            stream.write(piece)
            stream.flush()
            last = piece[-4:] or last
