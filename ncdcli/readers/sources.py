"""From the paths that a job is given to its records: all at once, or as they arrive."""

import gc
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from ncdcli.core import progress
from ncdcli.core.errors import UsageError
from ncdcli.core.records import Records
from ncdcli.core.schema import UNITS
from ncdcli.readers import FORMATS, FORMATS_WITH_COLUMNS, WHOLE_INPUTS, files, formats, labels
from ncdcli.readers.files import Skip, refuse
from ncdcli.readers.formats import Parsed
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import chunks, name_of
from ncdcli.readers.tables import records as from_tables
from ncdcli.readers.tables.sample import has_labels
from ncdcli.readers.tables.table import Table


def name_of_all(paths: Sequence[str]) -> str:
    return "the inputs" if len(paths) > 1 else name_of(paths[0] if paths else "-")


def is_lone(paths: Sequence[str]) -> bool:
    return len(paths) <= 1 and not any(map(os.path.isdir, paths))


def _holds_rows(path: str) -> bool:
    """By its name. A JSON file does if it is an array, and not such as a file of settings."""
    format = formats.named_format(path)
    if format == "json" and os.path.isfile(path) and os.access(path, os.R_OK):
        return bool(re.match(rb"[\s\0\xef\xbb\xbf\xff\xfe]*\[", next(chunks(path), b"")))
    return format in FORMATS_WITH_COLUMNS


def are_rows(paths: Sequence[str]) -> bool:
    """Whether there are files, and all of them are in a format of rows."""
    found = (path for top in paths for path in files.walk(top, lambda error: None))
    first = next(found, None)
    return first is not None and _holds_rows(first) and all(map(_holds_rows, found))


def are_whole(paths: Sequence[str], layout: Layout) -> bool:
    """Whether each file is one item, where no other input has a say."""
    if layout.format or layout.null:
        return layout.format in (None, *WHOLE_INPUTS)
    return layout.as_bytes or not (layout.attributes or is_lone(paths) or are_rows(paths))


def _whole_files(paths: Sequence[str], layout: Layout, skip: Skip) -> Iterator[Records]:
    layout.refuse_columns("whole files")
    if layout.format == "paths" or layout.null:
        for path in paths:
            yield from files.listed(path, layout, skip)
    else:
        yield (files.folders if layout.format == "folders" else files.read)(paths, layout, skip)


def _finished(
    file: Parsed, batches: Iterable[Records], layout: Layout, among_others: bool
) -> Iterator[Records]:
    """A record without an id of its own is known by its line, and `among_others` by its path."""
    name = name_of(file.path)
    if layout.labels is Labels.NEEDED:
        separator = layout.label_separator or layout.like.label_separator
        batches = labels.complete_rows(name, file.format, labels.parsed(list(batches), separator))
    for batch in batches:
        if not batch.ids or not all(batch.ids):
            lines = batch.lines
            # For a number, `repr` is `str` without the cost of calling a class.
            places = [f"{file.path}:{x}" for x in lines] if among_others else list(map(repr, lines))
            own = zip(batch.ids, places, strict=False)
            batch.ids = [name or place for name, place in own] if any(batch.ids) else places
        batch.source, batch.stored = name, file.stored
        yield batch
    if file.stored:
        yield Records(stored=file.stored, is_last=True)


def _held_records(parsed: list[Parsed], layout: Layout) -> Iterator[Records]:
    tables = [
        (name_of(file.path), list(cast(Iterator[Table], file.batches)))
        for file in parsed
        if file.format in FORMATS_WITH_COLUMNS
    ]
    chosen = iter(from_tables.of_held(tables, layout))
    for file in parsed:
        has_columns = file.format in FORMATS_WITH_COLUMNS
        batches = next(chosen) if has_columns else cast(Iterator[Records], file.batches)
        if file.format in FORMATS:
            batches = _finished(file, batches, layout, among_others=len(parsed) > 1)
        yield from batches


def of_table(table: Table, layout: Layout) -> Records:
    """A program's data frame, read as its file would be."""
    parsed = Parsed(Records.source, "json", iter([table] if table.lines else []), None)
    return joined(Records.source, _held_records([parsed], layout), layout)


def _parsed_whole(path: str, layout: Layout, is_alone: bool = False) -> Parsed:
    """Python's collector would search the growing heap of objects again and again for cycles."""
    file = formats.parse(path, layout, is_held=True, is_alone=is_alone)
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return file._replace(batches=iter(list(file.batches)))  # type: ignore[arg-type]
    finally:
        if was_collecting:
            gc.enable()


def _record_files(
    paths: Sequence[str], layout: Layout, skip: Skip, held: bool
) -> Iterator[Records]:
    found = [path for top in paths for path in files.walk(top, skip)]
    parsed = []
    for path in found:
        try:
            if held:
                parsed.append(_parsed_whole(path, layout, is_lone(paths)))
                continue
            file = formats.parse(path, layout, is_held=False, is_alone=is_lone(paths))
            batches = cast(Iterator[Records], file.batches)
            if file.format in FORMATS_WITH_COLUMNS:
                tables = cast(Iterator[Table], file.batches)
                batches = from_tables.of_stream(name_of(path), tables, layout)
            yield from _finished(file, batches, layout, among_others=len(found) > 1)
        except OSError as error:
            (skip if len(found) > 1 else refuse)(error)
    yield from _held_records(parsed, layout)


def batches(
    paths: Sequence[str], layout: Layout, skip: Skip = refuse, *, whole: bool, held: bool
) -> Iterator[Records]:
    """Of `whole` files, or else of their records. Unless they are `held`, each as it arrives."""
    if whole:
        return _whole_files(paths or ["-"], layout, skip)
    return _record_files(paths or ["-"], layout, skip, held)


def joined(name: str, parts: Iterable[Records], layout: Layout) -> Records:
    """With how they were read, for a model or an index to store."""
    records = Records.join(name, parts)
    # Texts that are themselves JSON, such as the lines of a log, meet queries of the same kind.
    are_objects = not records.whole_files and any(
        isinstance(item, bytes) and item.startswith(b'{"') for item in records.items[:1]
    )
    records.schema = replace(
        records.schema,
        unit=layout.format if layout.format in UNITS else "lines" if are_objects else None,
        as_bytes=layout.as_bytes and records.whole_files,
        label_separator=layout.label_separator,
    )
    return records


def _rows_in_folder(folder: str, layout: Layout, skip: Skip) -> Iterator[Parsed]:
    """Rows that have no labels of their own take the name of their file or subfolder."""
    for entry in files.class_entries(folder):
        for path in files.walk(entry, skip):
            file = _parsed_whole(path, replace(layout, labels=Labels.OPTIONAL))
            tables = cast(list[Table], list(file.batches))
            if tables and not has_labels(tables, layout):
                for table in tables:
                    table.labels = [files.label_of(entry)] * len(table.lines)
            yield file._replace(batches=iter(tables))


def labelled(paths: Sequence[str], layout: Layout, skip: Skip = refuse) -> Records:
    """Training or test data: files of records, or folders with an entry for each class."""
    if paths.count("-") > 1:
        raise UsageError("standard input can be read only once")
    takes_whole = layout.as_bytes or layout.format == "files"
    parsed: list[Parsed] = []
    for path in paths:
        if os.path.isdir(path) and not takes_whole and are_rows([path]):
            parsed += _rows_in_folder(path, replace(layout, format=None), skip)
        elif os.path.isdir(path):
            classes = files.classes(path, layout, skip)
            progress.note(f"{path}: {len(classes.items):,} whole files, labelled by their paths")
            parsed.append(Parsed(path, "files", iter([classes]), None))
        elif layout.format in ("lines", *WHOLE_INPUTS):
            raise UsageError(f"-i {layout.format} has no labels; try tsv, csv, jsonl or fasta")
        else:
            parsed.append(_parsed_whole(path, layout, is_lone(paths)))
    name = ", ".join(map(name_of, paths))
    return labels.checked(joined(name, _held_records(parsed, layout), layout), layout.group)
