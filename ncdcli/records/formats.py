"""Tells the format of a record file, and hands it to its reader."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pkgutil import resolve_name

from ncdcli import limits, progress
from ncdcli.errors import DataError, UsageError
from ncdcli.items import count_controls, is_binary
from ncdcli.records import FORMATS, MODEL_MAGIC, streams
from ncdcli.records.batch import Layout, Records
from ncdcli.records.columns import LABEL_NAMES, plain
from ncdcli.records.decompression import COMPRESSIONS
from ncdcli.records.fasta import is_fasta
from ncdcli.records.headers import names_columns
from ncdcli.records.incomplete import complete_rows
from ncdcli.records.streams import Block

_HEAD_BYTES = 4096  # what is looked at to tell a format
_FEWEST_CONTROLS = 16  # in binary data; a short line may hold a few and be text

# Formats that people bring and that we do not read: what each is, and what to do with it.
_ARCHIVE = "unpack it, and name the file or folder"
_DOCUMENT = "save its text as .txt"
_UNREAD_TYPES = {
    **{kind: (f"a {kind} archive", _ARCHIVE) for kind in ("zip", "tar", "7z", "rar")},
    **dict.fromkeys(("doc", "docx"), ("a Word document", _DOCUMENT)),
    **{kind: (f"a compressed .{kind} file", _ARCHIVE) for kind in ("Z", "lz", "lzo")},
    "odt": ("an OpenDocument text", _DOCUMENT),
    "sqlite": ("an SQLite database", "export a table as CSV"),
}
_UNREAD_STARTS = {
    rb"%PDF-\d": ("a PDF document", _DOCUMENT),
    rb"ARROW1\0\0|\xff{4}.{2}\0\0": ("an Arrow or Feather table", "save it as Parquet or CSV"),
    rb"\x80[\x02-\x05][\x95c\]}]": ("a Python pickle", "save the data as CSV"),
    rb"\x93NUMPY": ("a NumPy array", "save it as CSV, or give it to 'cluster --from-matrix'"),
    rb"(?i)(%.*\n|\s)*+@relation\s": ("a Weka ARFF file", "save it as CSV"),
}
# As lines these are still text to compare, but they hold no labelled rows.
_UNREAD_TEXTS = {
    rb"(?i)\s*<(\?xml|!doctype|html)": ("XML or HTML", "export its rows as CSV"),
    rb"\{\\rtf": ("an RTF document", _DOCUMENT),
}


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


def refuse_model(name: str, head: bytes) -> None:
    if head.startswith(MODEL_MAGIC):
        raise DataError(f"{name}: is an ncd model, not data; give it to 'ncd classify --model'")


def _refuse(name: str, what: str, advice: str) -> DataError:
    return DataError(f"{name}: is {what}, which ncd does not read as records; {advice}")


def _refuse_starts(name: str, start: bytes, unread: dict[bytes, tuple[str, str]]) -> None:
    for pattern, description in unread.items():
        if re.match(pattern, start[:_HEAD_BYTES]):
            raise _refuse(name, *description)


def _binary_format(name: str, head: bytes, stated: str | None) -> str | None:
    """The binary format that a file is in, whatever its name says."""
    refuse_model(name, head)
    kind = streams.file_type(head)
    found = _format_starting(head, binary=True) or _format_with_suffix(f".{kind}")
    if found or (stated and FORMATS[stated].binary and is_binary(head[:_HEAD_BYTES])):
        return found or stated
    if kind in _UNREAD_TYPES:
        raise _refuse(name, *_UNREAD_TYPES[kind])
    _refuse_starts(name, head, _UNREAD_STARTS)
    return None


def _refuse_other_than_text(name: str, start: bytes, layout: Layout) -> None:
    start = start[:_HEAD_BYTES]
    if b"\0" in start and is_binary(start) and count_controls(start) >= _FEWEST_CONTROLS:
        raise DataError(
            f"{name}: is not text; take it whole with -i files or, if it is UTF-16, "
            "add --encoding utf-16-le"
        )
    if layout.labelled or layout.table:
        _refuse_starts(name, start, _UNREAD_TEXTS)


def _is_labelled_object(line: bytes, layout: Layout) -> bool:
    """Whether a line of JSON is a test row, and not a text such as a line of a log."""
    try:
        fields = json.loads(line).items()
    except (ValueError, AttributeError, RecursionError):
        return False
    return any(
        plain(key) == "label" or (plain(key) in LABEL_NAMES and streams.utf8(str(value)) in known)
        for key, value in fields
        if (known := layout.known)
    )


def _format_of_queries(start: bytes, layout: Layout) -> str:
    """Lines, unless the first shows columns. Nothing later counts, as a pipe may not have it."""
    line = start.partition(b"\n")[0]
    cells = re.split(r'[\t,;|":{}]', line[:_HEAD_BYTES].decode(errors="replace"))
    # The options may be meant for training, so they count only if their names are here.
    options = (*layout.text, layout.id, layout.label)
    asked = {plain(name) for name in options if name and not name.isdecimal()}
    has_asked = len(cells) > 1 and not asked.isdisjoint(map(plain, cells))
    begun = _format_starting(start, binary=False)
    if begun == "jsonl":
        return begun if has_asked or _is_labelled_object(line, layout) else "lines"
    if begun == "json":
        return begun
    if has_asked or names_columns(line, layout):
        return "tsv" if b"\t" in line else "csv"
    return "lines"


def _text_format(start: bytes, layout: Layout) -> str:
    """The format of a file whose name does not say: lines, unless the job needs columns."""
    if is_fasta(start):
        return "fasta"
    if layout.known is not None and not layout.table:
        return _format_of_queries(start, layout)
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


def _batches(path: str, layout: Layout) -> tuple[str, Iterator[Records]]:
    """A file's format, and what its reader makes of it."""
    name, chosen = streams.name_of(path), layout.format or named_format(path)
    head, chunks = streams.peeked(streams.chunks(path), b"")
    source: bytes | Iterator[Block]
    if layout.format != "lines" and (binary := _binary_format(name, head, chosen)):
        chosen, source = binary, _all_bytes(name, chunks)
    else:
        blocks = streams.blocks_of(name, chunks, layout.encoding)
        first = next(blocks, Block(1, b""))
        if re.match(rb">\S|;|[\[{]\n", first.data):  # one line cannot show FASTA or JSON
            first = streams.joined(first, blocks, lines=3 - first.data.startswith(b">"))
        if layout.format != "lines":
            _refuse_other_than_text(name, first.data, layout)
        if chosen is None or FORMATS[chosen].binary:  # programs export plain text as .xls
            chosen = _text_format(first.data, replace(layout, header=layout.header or bool(chosen)))
        elif chosen == "jsonl" and _format_starting(first.data, binary=False) == "json":
            chosen = "json"
        source = chain([first] if first.data else [], blocks)
        if layout.known is None or not FORMATS[chosen].streams:  # only queries are not all held
            source = _within_limit(name, source)
    if layout.table and not FORMATS[chosen].columns:
        raise UsageError(f"a table of attributes needs columns, which {chosen} lacks; try CSV")
    if chosen == "lines" and layout.known is None:
        layout.refuse_columns("plain lines")
    if not FORMATS[chosen].columns:  # the others say more, once they have chosen their columns
        progress.note(f"{name}: format {chosen}")
    reader = resolve_name(f"ncdcli.records.{FORMATS[chosen].source}")
    return chosen, reader(name, source, replace(layout, format=chosen))


def read(path: str, layout: Layout, among_others: bool = False) -> Iterator[Records]:
    """The records of one file, in batches.

    A record without an id of its own is known by its line, and `among_others` by the path too.
    """
    name = streams.name_of(path)
    format, batches = _batches(path, layout)
    if layout.labelled:
        batches = complete_rows(name, format, batches)
    for batch in batches:
        if not batch.ids or not all(batch.ids):
            places = [f"{path}:{n}" for n in batch.lines] if among_others else map(str, batch.lines)
            own = batch.ids
            batch.ids = [a or b for a, b in zip(own, places, strict=True)] if own else list(places)
        yield batch
