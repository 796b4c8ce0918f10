"""From the paths that a job is given to its records: all at once, or as they arrive."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby

from ncdcli.core import progress
from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.items import Mail, Residues, content
from ncdcli.core.records import Records
from ncdcli.core.schema import plain_name
from ncdcli.readers import (
    FORMATS_WITH_COLUMNS,
    WHOLE_INPUTS,
    fasta,
    files,
    folders,
    formats,
    labels,
)
from ncdcli.readers.documents.detection import MAILBOX, kind_of_container
from ncdcli.readers.folders import Skip, refuse
from ncdcli.readers.formats import Parsed
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import JUDGED_LINES, Block, Text, chunks, name_of
from ncdcli.readers.tables import records as from_tables
from ncdcli.readers.tables.names import LABEL_NAMES, is_label_name
from ncdcli.readers.tables.objects import share_header
from ncdcli.readers.tables.sample import repeats
from ncdcli.readers.tables.table import Table

_HEAD_BYTES = 8192  # enough to tell FASTA and FASTQ


def name_of_all(paths: Sequence[str]) -> str:
    return "the inputs" if len(paths) > 1 else name_of(paths[0] if paths else "-")


def is_single(paths: Sequence[str]) -> bool:
    return len(paths) <= 1 and not any(map(os.path.isdir, paths))


def _holds_rows(path: str) -> bool:
    """Whether a file's suffix names a tabular format. JSON must also be an array, not settings."""
    format = formats.named_format(path)
    if format == "json" and os.path.isfile(path) and os.access(path, os.R_OK):
        return bool(re.match(rb"[\s\0\xef\xbb\xbf\xff\xfe]*\[", next(chunks(path), b"")))
    return format in FORMATS_WITH_COLUMNS


def _are_all(paths: Sequence[str], test: Callable[[str], bool]) -> bool:
    found = (path for top in paths for path in folders.walk(top, lambda error: None))
    first = next(found, None)
    return first is not None and test(first) and all(map(test, found))


def are_rows(paths: Sequence[str]) -> bool:
    """Whether there are files, and all of them are in a format of rows."""
    return _are_all(paths, _holds_rows)


def are_mailboxes(paths: Sequence[str]) -> bool:
    """Whether there are files, and all of them are named as mailboxes."""
    return _are_all(paths, lambda path: formats.named_format(path) == "mbox")


def _container_kind(path: str) -> str | None:
    """A pipe cannot be looked at twice, and a fault in a file is reported when it is read."""
    with suppress(OSError, DataError):
        if os.path.isfile(path):
            return kind_of_container(path, next(chunks(path), b""))
    return None


def are_whole(paths: Sequence[str], layout: Layout) -> bool:
    """Whether each file is one item, judging by this input alone."""
    if layout.format or layout.null:
        return layout.format in (None, *WHOLE_INPUTS)
    has_records = layout.attributes or is_single(paths) or are_rows(paths) or are_mailboxes(paths)
    return layout.as_bytes or not has_records


def _has_sequences(records: Records) -> bool:
    """Whether whole files are sequences. Only then does `-i files` differ from the default."""
    heads = [content(item, _HEAD_BYTES) for item in records.items[:1]]
    is_stored = any(fasta.is_fasta(head) or fasta.is_fastq(head) for head in heads)
    return is_stored or any(isinstance(item, Residues) for item in records.items)


def _recorded(records: Records, layout: Layout) -> Records:
    layout.record_without_columns(layout.format or (None if _has_sequences(records) else "files"))
    return records


def _whole_files(paths: Sequence[str], layout: Layout, skip: Skip) -> Iterator[Records]:
    layout.refuse_columns("whole files")
    if layout.format == "paths" or layout.null:
        for path in paths:
            yield from files.listed(path, layout, skip)
    else:
        read = files.folders if layout.format == "folders" else files.read
        yield _recorded(read(paths, layout, skip), layout)


def _finished(
    file: Parsed, batches: Iterable[Records], layout: Layout, among_others: bool
) -> Iterator[Records]:
    """Filter labelled rows and fill in missing ids: the line number, with the path if needed."""
    name = name_of(file.path)
    if layout.labels is Labels.NEEDED:
        separator = layout.label_separator or layout.like.label_separator
        batches = labels.complete_rows(name, file.format, labels.parsed(list(batches), separator))
    for batch in batches:
        if not batch.ids or not all(batch.ids):
            lines = batch.lines
            # `repr` gives the same as `str` for an int, and is quicker to call.
            places = [f"{file.path}:{x}" for x in lines] if among_others else list(map(repr, lines))
            own = zip(batch.ids, places, strict=False)
            batch.ids = [name or place for name, place in own] if any(batch.ids) else places
        batch.source, batch.format, batch.stored = name, file.format, file.stored
        yield batch
    if file.stored:
        yield Records(stored=file.stored, is_last=True)


def _records_of(file: Parsed, layout: Layout, held: list[Table], many: bool) -> Iterator[Records]:
    if layout.keep_json and file.format in ("json", "jsonl"):
        layout = replace(layout, keep=True)
    batches = file.batches
    if file.format in FORMATS_WITH_COLUMNS:
        batches = from_tables.batches(name_of(file.path), batches, layout, held)
    return batches if file.format == "files" else _finished(file, batches, layout, many)


def _held(file: Parsed, tables: list[Table]) -> Parsed:
    """Parse all of a file now, and add its tables to `tables`."""
    if file.format not in FORMATS_WITH_COLUMNS:
        return file._replace(batches=iter(list(file.batches)))
    own = [table.compacted() for table in file.batches]
    if own and own[0].is_sparse:
        share_header(own)
    tables += own
    return file._replace(batches=iter(own))


def _like_first(layout: Layout, batch: Records) -> Layout:
    """If there are no references, read later files with the columns of the first."""
    if layout.like.columns or layout.labels is Labels.HIDDEN or not batch.schema.columns:
        return layout
    return replace(layout, like=replace(layout.like, columns=batch.schema.columns))


def _record_files(
    paths: Sequence[str], layout: Layout, skip: Skip, held: bool
) -> Iterator[Records]:
    found = [path for top in paths for path in folders.walk(top, skip)]

    def is_document(path: str) -> bool:
        """Among several files, documents are read together, on all the workers."""
        is_open = len(found) > 1 and not (layout.format or formats.named_format(path))
        return is_open and _container_kind(path) is not None

    for are_documents, run in groupby(found, is_document):
        if are_documents:
            layout.record_without_columns(None)
            yield files.read(run, layout, skip)
            continue
        for path in run:
            try:
                file = formats.parse(path, layout, is_held=held, is_alone=is_single(paths))
                tables: list[Table] = []
                if held and file.format in ("json", "jsonl"):  # any object may add a new field
                    file = _held(file, tables)
                for batch in _records_of(file, layout, tables, many=len(found) > 1):
                    layout = _like_first(layout, batch)
                    yield batch
            except OSError as error:
                on_unreadable = skip if len(found) > 1 else refuse
                on_unreadable(error)


def batches(
    paths: Sequence[str], layout: Layout, skip: Skip = refuse, *, whole: bool, held: bool
) -> Iterator[Records]:
    """Yield `whole` files, or else their records. Unless `held`, yield them as they arrive."""
    if whole:
        return _whole_files(paths or ["-"], layout, skip)
    return _record_files(paths or ["-"], layout, skip, held)


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Pause the garbage collector, which would keep scanning the growing heap for cycles."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def _unit(records: Records, paths: Sequence[str], layout: Layout) -> str | None:
    """Return the `-i` value that queries need too, or None if it is the default anyway."""
    untyped = replace(layout, format=None)
    if layout.format in ("files", "folders"):
        is_usual = layout.format == "files" and are_whole(paths, untyped)
        return None if is_usual and not _has_sequences(records) else layout.format
    if records.whole_files or not records.items:
        return None
    if content(records.items[0], 2) == b'{"':  # such as the lines of a log
        return "lines"
    if layout.format != "lines":
        return None
    if not is_single(paths) or any(map(formats.named_format, paths)):
        return "lines"
    start = b"".join(content(item) + b"\n" for item in records.items[:JUDGED_LINES])
    text = Text(name_of_all(paths), iter([Block(1, start)]), is_held=True)
    return None if formats.format_by_content(text, untyped) == "lines" else "lines"


def joined(name: str, paths: Sequence[str], parts: Iterable[Records], layout: Layout) -> Records:
    """Join batches, and note how they were read, for a model or an index to store."""
    with _gc_paused():
        records = Records.join(name, parts)
    records.schema = replace(
        records.schema,
        unit=_unit(records, paths, layout),
        as_bytes=layout.as_bytes and records.whole_files,
        label_separator=layout.label_separator,
        is_mail=bool(records.items) and all(isinstance(item, Mail) for item in records.items),
    )
    return records


def of_table(table: Table, layout: Layout) -> Records:
    """Read a data frame as if it were a file."""
    file = Parsed(Records.source, "json", iter([table] if table.lines else []), None)
    return joined(Records.source, [], _records_of(file, layout, [table], many=False), layout)


def _has_labels(tables: Sequence[Table], layout: Layout) -> bool:
    """Whether a file in a folder of classes has a column of labels, by its name or its place."""
    first = tables[0]
    if layout.label or not first.header:
        return bool(layout.label) or (first.width > 1 and repeats(first.strings(0)))
    names = set(first.names).difference(map(plain_name, (*layout.ignore, *layout.text)))
    return any(name in LABEL_NAMES or is_label_name(name) for name in names)


def _rows_in_folder(folder: str, layout: Layout, skip: Skip, held: list[Table]) -> Iterator[Parsed]:
    """Rows that have no labels of their own take the name of their file or subfolder."""
    unlabelled = replace(layout, format=None, labels=Labels.OPTIONAL)
    for label, entry in folders.class_entries(folder):
        for path in folders.walk(entry, skip):
            tables: list[Table] = []
            yield _held(formats.parse(path, unlabelled, is_held=True), tables)
            if tables and not _has_labels(tables, layout):
                for table in tables:
                    table.labels = [label] * len(table.lines)
            held += tables


def _is_class_mailbox(path: str, layout: Layout) -> bool:
    return layout.format in (None, "mbox") and _container_kind(path) == MAILBOX


def _labelled_batches(paths: Sequence[str], layout: Layout, skip: Skip) -> Iterator[Records]:
    """Yield labelled batches, choosing columns from all the rows of all the files."""
    takes_whole = layout.as_bytes or layout.format == "files"
    parsed: list[Parsed] = []
    held: list[Table] = []
    for path in paths:
        if os.path.isdir(path) and not takes_whole and are_rows([path]):
            parsed += _rows_in_folder(path, layout, skip, held)
        elif os.path.isdir(path) or _is_class_mailbox(path, layout):
            own = [(folders.label_of(path), path)]
            entries = folders.class_entries(path) if os.path.isdir(path) else own
            classes = _recorded(files.classes(path, entries, layout, skip), layout)
            progress.note(f"{path}: {len(classes.items):,} whole files, labelled by their paths")
            parsed.append(Parsed(path, "files", iter([classes]), None))
        elif layout.format in ("lines", *WHOLE_INPUTS):
            raise UsageError(f"-i {layout.format} has no labels; try tsv, csv, jsonl or fasta")
        else:
            file = formats.parse(path, layout, is_held=True, is_alone=is_single(paths))
            if file.format in ("mbox", "files"):
                raise DataError(f"{name_of(path)}: has no labels; give a folder for each class")
            parsed.append(_held(file, held))
    for file in parsed:
        for batch in _records_of(file, layout, held, many=len(parsed) > 1):
            layout = _like_first(layout, batch)
            yield batch


def labelled(paths: Sequence[str], layout: Layout, skip: Skip = refuse) -> Records:
    """Training or test data: files of records, or folders with an entry for each class."""
    if paths.count("-") > 1:
        raise UsageError("standard input can be read only once")
    name = ", ".join(map(name_of, paths))
    records = joined(name, paths, _labelled_batches(paths, layout, skip), layout)
    return labels.checked(records, layout.group)
