"""Finds the format of a file of records, and hands the file to that format's parser.

An option names the format, or else the file's suffix does, or else its first bytes.
"""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

from ncdcli.core import limits, progress
from ncdcli.core.errors import UsageError
from ncdcli.core.kinds import is_binary
from ncdcli.core.records import Records
from ncdcli.core.stored_text import StoredText
from ncdcli.readers import FORMATS, streams, unread
from ncdcli.readers.documents import detection, mailbox
from ncdcli.readers.documents.unpacking import Container, Unpacker, finished
from ncdcli.readers.fasta import is_fasta, is_fastq
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import JUDGED_LINES, Binary, Text, without_compression
from ncdcli.readers.tables import delimited

_HEAD_BYTES = 8192  # as many as filetype looks at
_LOG_NAME = re.compile(r"\.log(\.\d+)?$")  # a log is read as whole lines, even if they are JSON
_BASES = rb"\n[ACGTUNacgtun]+\n"
# Each format's module and function. A module is imported only when a file needs it.
_PARSERS = {
    "lines": "lines:parse",
    "tsv": "tables.delimited:parse",
    "csv": "tables.delimited:parse",
    "jsonl": "tables.json_text:parse_lines",
    "json": "tables.json_text:parse_document",
    "xlsx": "tables.delimited:parse_sheet",
    "parquet": "tables.parquet:parse",
    "fasttext": "lines:parse_fasttext",
    "fasta": "fasta:parse",
    "fastq": "fasta:parse_fastq",
}


class Parsed(NamedTuple):
    path: str
    format: str
    batches: Iterator[Any]  # yields `Table` if the format has columns, and otherwise `Records`
    stored: StoredText | None  # its bytes, if the layout is verbatim


def _format_with_suffix(suffix: str) -> str | None:
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)


def named_format(path: str) -> str | None:
    """Return the format that a file's suffix names, ignoring a suffix such as .gz."""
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


def _start_of(text: Text) -> bytes:
    """Return enough lines to detect the format: one, or more for FASTA, FASTQ or indented JSON."""
    first = text.start(1)
    if text.is_held:  # look further, since a file may begin with blank lines or comments
        return text.start(JUDGED_LINES)
    if re.match(rb">\S", first):
        return text.start(2)
    if re.match(rb";|[\[{]\n", first):
        return text.start(3)
    # A tweet may begin with @name too, but its next line is not a sequence.
    if re.match(rb"@\S*[:./_\d]", first) and re.search(_BASES, text.start(2)):
        return text.start(3 if is_fastq(text.start(3)) else JUDGED_LINES)  # or it is wrapped
    return first


def format_by_content(text: Text, layout: Layout) -> str:
    start = _start_of(text)
    if is_fasta(start) or is_fastq(start):
        return "fasta" if is_fasta(start) else "fastq"
    begun = _format_starting(start, binary=False)
    if layout.needs_columns:
        return begun or delimited.format_of(text, layout) or "tsv"
    is_log = _LOG_NAME.search(without_compression(text.name)) and layout.labels is Labels.OPTIONAL
    has_options = layout.own_column_options or (is_log and layout.header)
    if not start or ((is_log or layout.like.unit == "lines") and not has_options):
        return "lines"
    first = start.lstrip().partition(b"\n")[0].rstrip()
    if begun in ("json", "fasttext") or (begun == "jsonl" and first.endswith(b"}")):
        return begun
    return delimited.format_of(text, layout) or "lines"


def _text_format(text: Text, stated: str | None, layout: Layout) -> str:
    if layout.format == "lines":
        return "lines"
    start = _start_of(text)
    unread.refuse_decoded(text.name, start, layout.needs_columns)
    if stated is None:
        return format_by_content(text, layout)
    if FORMATS[stated].binary:  # programs export plain text as .xls
        return _format_starting(start, binary=False) or "csv"
    return "json" if stated == "jsonl" and _format_starting(start, False) == "json" else stated


def _all_bytes(name: str, chunks: Iterator[bytes]) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        limits.check_loaded(name, len(data))
    return bytes(data)


def _container_kind(path: str, head: bytes, layout: Layout) -> str | None:
    """A format that an option or a suffix names comes first."""
    stated = layout.format or named_format(path)
    if stated == "mbox":
        return detection.MAILBOX
    if stated:
        return None
    return detection.kind_of_container(path, head, beside_mail=layout.like.is_mail)


def _document(packed: Container, layout: Layout) -> Parsed:
    layout.refuse_columns("documents")
    with Unpacker(layout) as unpacker:
        records = Records([packed.path], [*unpacker.documents([packed])], whole_files=True)
    records.originals = [packed.path] if layout.keep else []
    return Parsed(packed.path, "files", iter([finished(records, layout)]), None)


def parse(path: str, layout: Layout, *, is_held: bool, is_alone: bool = False) -> Parsed:
    """Open and parse a file. It `is_held` if it is loaded whole; otherwise it may never end."""
    name = streams.name_of(path)
    stated = layout.format or named_format(path)
    stored = StoredText(layout.encoding) if layout.verbatim else None
    chunks = streams.chunks(path)
    head, chunks = streams.head_of(stored.recorded(chunks) if stored else chunks, _HEAD_BYTES)
    if not stated:
        head, chunks = detection.with_mail_headers(head, chunks)
    source: Binary | Text | Iterable[list[Container]]
    if (kind := _container_kind(path, head, layout)) == detection.MAILBOX:
        format, source = "mbox", mailbox.messages_in(path, chunks)
    elif kind == detection.MESSAGE and path == "-":
        format, source = "mbox", [[Container(path, kind, _all_bytes(name, chunks), line=1)]]
    elif kind:
        layout.record_without_columns(None)
        return _document(Container(path, kind, _all_bytes(name, chunks)), layout)
    elif layout.format != "lines" and (binary := _binary_format(name, head, stated)):
        format, source = binary, Binary(name, _all_bytes(name, chunks), stored, is_alone)
    else:
        source = Text(name, streams.blocks_of(name, chunks, layout.encoding), is_held)
        format = _text_format(source, stated, layout)
    if stored:
        stored.format = format
    if not FORMATS[format].columns:  # formats with columns are reported once those are chosen
        if layout.attributes:
            raise UsageError(f"a table of attributes needs columns, which {format} lacks; try CSV")
        if format in ("lines", "mbox"):
            layout.refuse_columns("plain lines" if format == "lines" else "messages")
        progress.note(f"{name}: format {format}")
        layout.record_without_columns(format)
    layout.record(input_format=format)
    if not isinstance(source, Binary | Text):
        return Parsed(path, format, mailbox.parse(path, source, layout, is_held), stored)
    parser = resolve_name(f"ncdcli.readers.{_PARSERS[format]}")
    return Parsed(path, format, parser(source, replace(layout, format=format)), stored)
