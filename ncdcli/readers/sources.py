"""The three ways in which commands read: labelled data, queries, and collections."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ncdcli.core import progress
from ncdcli.core.errors import DataError, UsageError, warn
from ncdcli.core.items import Residues, content
from ncdcli.core.kinds import LIST_HEAD_BYTES, Kind, are_lists
from ncdcli.core.records import Records
from ncdcli.readers import FORMATS_WITH_COLUMNS, files, formats
from ncdcli.readers.files import Skip
from ncdcli.readers.labels import warn_of_lists
from ncdcli.readers.layout import Layout
from ncdcli.readers.leaks import KnownLabels
from ncdcli.readers.streams import name_of
from ncdcli.readers.tables.columns import NoLabels

_MANY_RECORDS = 100  # in one query; with fewer it may well be one text or one genome


def refuse(error: OSError) -> None:
    """The `Skip` that skips nothing."""
    raise error


def _has_columns(path: str) -> bool:
    return formats.named_format(path) in FORMATS_WITH_COLUMNS and not os.path.isdir(path)


def _rows_in_folder(path: str, layout: Layout) -> Records:
    """A record file in a training folder. If its rows have no labels, its name is theirs."""
    with suppress(NoLabels):
        may_lack = replace(layout, labelled=True, may_lack_labels=True)
        return Records.join(path, formats.read(path, may_lack, among_others=True))
    records = Records.join(path, formats.read(path, layout, among_others=True))
    records.labels = [files.label_of(path)] * len(records.items)
    return records


def _labelled(path: str, layout: Layout, among_others: bool, skip: Skip) -> Records:
    inside = files.entries(path) if os.path.isdir(path) else []
    if inside and all(map(_has_columns, inside)) and not layout.as_bytes:
        records = Records.join(path, (_rows_in_folder(file, layout) for file in inside))
    elif os.path.isdir(path):
        records = files.classes(path, replace(layout, decode_files=True), skip)
        progress.note(f"{path}: {len(records.items):,} whole files, labelled by their paths")
    elif layout.format in ("lines", "files", "folders", "paths"):
        raise UsageError(f"-i {layout.format} has no labels; try tsv, csv, jsonl or fasta")
    else:
        batches = formats.read(path, replace(layout, labelled=True), among_others)
        records = Records.join(name_of(path), batches)
        if not (layout.label_separator or records.has_several_labels):
            warn_of_lists(records)
    if layout.group and len(records.groups) < len(records.items):
        raise UsageError(f"{name_of(path)} has no columns for --group; use TSV, CSV or JSON")
    if not records.items:
        raise DataError(f"{name_of(path)}: is empty; give rows of label<TAB>text, or class folders")
    return records


def labelled(paths: Sequence[str], layout: Layout, skip: Skip = refuse) -> Records:
    """Training or test data: record files, or folders with a subfolder or file for each class."""
    if paths.count("-") > 1:
        raise UsageError("standard input can be read only once")
    parts = []
    for path in paths:
        parts.append(_labelled(path, layout, len(paths) > 1, skip))
        layout = replace(layout, shape=layout.shape or parts[0].shape)
    return parts[0] if len(parts) == 1 else Records.join(", ".join(map(name_of, paths)), parts)


def _records(paths: Sequence[str], layout: Layout, skip: Skip) -> Iterator[Records]:
    found = [path for top in paths for path in files.walk(top, skip)]
    for path in found:
        try:
            yield from formats.read(path, layout, among_others=len(found) > 1)
        except OSError as error:
            (skip if len(found) > 1 else refuse)(error)


def _batches(paths: Sequence[str], layout: Layout, whole: bool, skip: Skip) -> Iterator[Records]:
    if layout.format == "paths" or layout.null:
        for path in paths:
            yield from files.listed(path, layout, skip)
    elif layout.format == "folders":
        yield files.folders(paths, layout, skip)
    elif layout.format == "files" or (whole and layout.format is None and not layout.table):
        yield files.read(paths, layout, skip)
    else:
        yield from _records(paths, layout, skip)


def _is_long_list(head: bytes) -> bool:
    return head.count(b"\n") >= _MANY_RECORDS and are_lists([head])


def _warn_of_many_records(batches: Iterator[Records]) -> Iterator[Records]:
    """One file may be a long query, or many. It is taken whole, as any other file would be."""
    for batch in batches:
        for name, item in zip(batch.ids, batch.items, strict=True):
            if isinstance(item, Residues) and len(item.contigs) >= _MANY_RECORDS:
                warn(f"{name}: is one query; for a query in each of its sequences, add -i fasta")
            elif _is_long_list(content(item, LIST_HEAD_BYTES)):
                warn(f"{name}: is one query; for a query on each of its lines, add -i lines")
        yield batch


def queries(
    paths: Sequence[str],
    layout: Layout,
    known: KnownLabels,
    *,
    learnt_from_files: bool,
    learnt_passages: bool,
    skip: Skip = refuse,
) -> Iterator[Records]:
    """Inputs to classify, as they arrive."""
    layout = replace(layout, known=known, decode_files=True)
    has_columns = bool(layout.text or layout.id or layout.sheet or layout.header)
    has_columns |= learnt_passages and all(map(_has_columns, paths))
    are_reads = all(formats.named_format(path) == "fastq" for path in paths)
    whole = learnt_from_files and not (has_columns or are_reads)
    batches = _batches(paths or ["-"], layout, whole or layout.as_bytes, skip)
    in_doubt = whole and learnt_passages and is_lone(paths) and layout.format is None
    return _warn_of_many_records(batches) if in_doubt else batches


def is_lone(paths: Sequence[str]) -> bool:
    return len(paths) <= 1 and not any(map(os.path.isdir, paths))


def batches(
    paths: Sequence[str], layout: Layout, skip: Skip = refuse, whole: bool = False
) -> Iterator[Records]:
    """Items to compare: each of several files, or the records of a lone file or of stdin."""
    paths = paths or ["-"]
    is_in_doubt = len(paths) > 1 and layout.format is None and not layout.as_bytes
    if layout.verbatim and is_in_doubt and all(map(_has_columns, paths)):
        option = f"-i {formats.named_format(paths[0])}"
        warn(f"each file is one item, as with -i files; to filter their rows, add {option}")
    for batch in _batches(paths, layout, whole or layout.as_bytes or not is_lone(paths), skip):
        if batch.whole_files:
            layout.refuse_columns("whole files")
        yield batch


def name_of_all(paths: Sequence[str]) -> str:
    return "the inputs" if len(paths) > 1 else name_of(paths[0] if paths else "-")


def collection(
    paths: Sequence[str], layout: Layout, skip: Skip = refuse, whole: bool = False
) -> Records:
    """All of those at once."""
    records = Records.join(name_of_all(paths), batches(paths, layout, skip, whole))
    if not records.items:
        raise DataError(f"{records.source}: no items to compare")
    if layout.as_bytes and records.kind.has_residues:
        records.kind = Kind.SEQUENCE
    return records
