"""Tells the format of a record file, and hands it to its reader."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pkgutil import resolve_name

from ncdcli.core import limits, progress
from ncdcli.core.errors import UsageError
from ncdcli.core.kinds import is_binary
from ncdcli.core.records import Records, plain_name
from ncdcli.core.stored_text import StoredText
from ncdcli.readers import FORMATS, streams, unread
from ncdcli.readers.decompression import COMPRESSIONS
from ncdcli.readers.fasta import is_fasta, is_fastq
from ncdcli.readers.incomplete import complete_rows
from ncdcli.readers.labels import with_split_labels
from ncdcli.readers.layout import Layout
from ncdcli.readers.streams import Block
from ncdcli.readers.tables.columns import LABEL_NAMES
from ncdcli.readers.tables.headers import names_columns

_HEAD_BYTES = 4096  # what is looked at to tell a format


def without_compression(path: str) -> str:
    stem, suffix = os.path.splitext(path)
    return stem if suffix[1:].lower() in COMPRESSIONS else path


def _format_with_suffix(suffix: str) -> str | None:
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)


def named_format(path: str) -> str | None:
    """The format that a file's suffix names, behind any suffix of compression."""
    return _format_with_suffix(os.path.splitext(without_compression(path))[1].lower())


def _format_starting(start: bytes, binary: bool) -> str | None:
    for name, format in FORMATS.items():
        if format.binary == binary and format.start and re.match(format.start, start):
            return name
    return None


def _binary_format(name: str, head: bytes, stated: str | None) -> str | None:
    """The binary format that a file is in, whatever its name says."""
    unread.refuse_model(name, head)
    kind = streams.file_type(head)
    found = _format_starting(head, binary=True) or _format_with_suffix(f".{kind}")
    if found or (stated and FORMATS[stated].binary and is_binary(head[:_HEAD_BYTES])):
        return found or stated
    unread.refuse_binary(name, head, kind)
    return None


def _is_labelled_object(line: bytes, layout: Layout) -> bool:
    """Whether a line of JSON is a test row, and not a text such as a line of a log."""
    import json

    try:
        fields = json.loads(line).items()
    except (ValueError, AttributeError, RecursionError):
        return False
    return any(
        plain_name(key) == "label"
        or (plain_name(key) in LABEL_NAMES and streams.utf8(str(value)) in known)
        for key, value in fields
        if (known := layout.known)
    )


def _format_of_queries(start: bytes, layout: Layout) -> str:
    """Lines, unless the first shows columns. Nothing later counts, as a pipe may not have it."""
    line = start.partition(b"\n")[0]
    cells = re.split(r'[\t,;|":{}]', line[:_HEAD_BYTES].decode(errors="replace"))
    # The options may be meant for training, so they count only if their names are here.
    options = (*layout.text, layout.id, layout.label)
    asked = {plain_name(name) for name in options if name and not name.isdecimal()}
    has_asked = len(cells) > 1 and not asked.isdisjoint(map(plain_name, cells))
    begun = _format_starting(start, binary=False)
    if begun == "jsonl":
        return begun if has_asked or _is_labelled_object(line, layout) else "lines"
    if begun == "json":
        return begun
    if has_asked or names_columns(line, layout):
        return "tsv" if b"\t" in line else "csv"
    return "lines"


def _evident_format(start: bytes, layout: Layout) -> str | None:
    """A filter must give the same records from a pipe as from the file that was put into it."""
    line = start.partition(b"\n")[0]
    if names_columns(line, layout):
        return "tsv" if b"\t" in line else "csv"
    return _format_starting(start, binary=False)


def _text_format(start: bytes, layout: Layout) -> str:
    """The format of a file whose name does not say: lines, unless the job needs columns."""
    if is_fasta(start):
        return "fasta"
    if is_fastq(start):
        return "fastq"
    if layout.known is not None and not layout.table:
        return _format_of_queries(start, layout)
    if layout.filtered and (evident := _evident_format(start, layout)):
        return evident
    if layout.labelled or layout.table or layout.header or layout.text or layout.id or layout.label:
        usual = "tsv" if layout.labelled and not layout.table else "csv"
        return _format_starting(start, binary=False) or usual
    return "lines"


def _within_limit(name: str, blocks: Iterator[Block]) -> Iterator[Block]:
    nbytes = 0
    for block in blocks:
        nbytes += len(block.data)
        limits.check_loaded(f"{name}:{block.line}", nbytes, records=block.line)
        yield block


def _all_bytes(name: str, chunks: Iterator[bytes]) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        limits.check_loaded(name, len(data))
    return bytes(data)


def _as_text(
    name: str, chunks: Iterator[bytes], stated: str | None, layout: Layout
) -> tuple[str, Iterator[Block]]:
    """The format of a text file, and its blocks."""
    blocks = streams.blocks_of(name, chunks, layout.encoding)
    first = next(blocks, Block(1, b""))
    # One line cannot show FASTA, or JSON that is laid out for people.
    if re.match(rb">\S", first.data):
        first = streams.joined(first, blocks, lines=2)
    elif re.match(rb";|[\[{]\n|@\S*[:./_\d].*\n[ACGTN]{20}", first.data):
        first = streams.joined(first, blocks, lines=3)
    if layout.format != "lines":
        unread.refuse_decoded(name, first.data, needs_columns=layout.labelled or layout.table)
    if stated is None:
        chosen = _text_format(first.data, layout)
    elif FORMATS[stated].binary:  # programs export plain text as .xls
        chosen = _text_format(first.data, replace(layout, header=True))
    elif stated == "jsonl" and _format_starting(first.data, binary=False) == "json":
        chosen = "json"
    else:
        chosen = stated
    blocks = chain([first] if first.data else [], blocks)
    is_held = not (layout.is_streamed and FORMATS[chosen].streams)
    return chosen, _within_limit(name, blocks) if is_held else blocks


def _batches(path: str, layout: Layout) -> tuple[str, Iterator[Records]]:
    """A file's format, and what its reader makes of it."""
    name = streams.name_of(path)
    stated = layout.format or named_format(path)
    chunks = streams.chunks(path)
    head, chunks = streams.peeked(layout.stored.recorded(chunks) if layout.stored else chunks, b"")
    source: bytes | Iterator[Block]
    if layout.format != "lines" and (binary := _binary_format(name, head, stated)):
        chosen, source = binary, _all_bytes(name, chunks)
    else:
        chosen, source = _as_text(name, chunks, stated, layout)
    if layout.table and not FORMATS[chosen].columns:
        raise UsageError(f"a table of attributes needs columns, which {chosen} lacks; try CSV")
    if chosen == "lines" and layout.known is None:
        layout.refuse_columns("plain lines")
    if not FORMATS[chosen].columns:  # the others say more, once they have chosen their columns
        progress.note(f"{name}: format {chosen}")
    reader = resolve_name(f"ncdcli.readers.{FORMATS[chosen].source}")
    return chosen, reader(name, source, replace(layout, format=chosen))


def read(path: str, layout: Layout, among_others: bool = False) -> Iterator[Records]:
    """The records of one file, in batches.

    A record without an id of its own is known by its line, and `among_others` by the path too.
    """
    name = streams.name_of(path)
    stored = StoredText(layout.encoding) if layout.verbatim else None
    format, batches = _batches(path, replace(layout, stored=stored))
    if stored:
        stored.format = format
    if layout.labelled:
        if separator := layout.label_separator:
            batches = (with_split_labels(batch, separator) for batch in batches)
        batches = complete_rows(name, format, batches)
    for batch in batches:
        if not batch.ids or not all(batch.ids):
            places = (
                [f"{path}:{line}" for line in batch.lines]
                if among_others
                else map(str, batch.lines)
            )
            if any(batch.ids):
                batch.ids = [own or place for own, place in zip(batch.ids, places, strict=True)]
            else:
                batch.ids = list(places)
        batch.source, batch.stored = name, stored
        yield batch
    if stored:
        yield Records(stored=stored, is_last=True)
