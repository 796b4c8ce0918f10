"""Reads a job's inputs as records: labelled data, a collection, or queries."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

from ncdcli.core.errors import DataError, UsageError, warn
from ncdcli.core.items import Document, Residues, content
from ncdcli.core.kinds import Kind
from ncdcli.core.lists import LIST_HEAD_BYTES, are_lists
from ncdcli.core.records import Records
from ncdcli.core.schema import Schema
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import Path, refuse
from ncdcli.jobs.source import Input, LayoutOptions, Source, is_whole, layout_of, takes_stdin
from ncdcli.parallel.workers import Workers
from ncdcli.readers import (
    WHOLE_INPUTS,
    formats,
    sources,
    values,
)
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.leaks import KnownLabels

_MANY_RECORDS = 100  # warn from this many records in one query; fewer may be one text or genome


class Like(NamedTuple):
    """Describes the references for an input: how they were read, and their labels."""

    schema: Schema = Schema()
    known: KnownLabels = KnownLabels()
    whole_files: bool = False

    @classmethod
    def of(cls, references: Records) -> "Like":
        known = KnownLabels(references.classes(), several=references.has_several_labels)
        return cls(references.schema, known, references.whole_files)


_ALONE = Like()


def _has_other_columns(records: Records, like: Schema) -> bool:
    own, theirs = records.schema.columns, like.columns
    if not (own and theirs) or own.is_chosen or own.has_text_of(theirs):
        return False
    return len(own.text) > 1 or theirs.is_chosen


def _prepared(items: Input, like: Like, labels: Labels, table: bool) -> tuple[Input, Layout]:
    """Return an input and its layout. Records whose columns differ from `like` are read again."""
    layout = items.layout if isinstance(items, Source) else Layout(workers=Workers(1))
    if isinstance(items, Records) and items.origin and _has_other_columns(items, like.schema):
        items, layout = items.origin
    if table:
        refuse("to a table; use --ignore", text=layout.text or None)
    if isinstance(items, Source) and not (layout.null or layout.column_options):
        unit = None if like.schema.columns else like.schema.unit
        takes_bytes = like.schema.as_bytes and layout.format in (None, "mbox", *WHOLE_INPUTS)
        layout = replace(
            layout, format=layout.format or unit, as_bytes=layout.as_bytes or takes_bytes
        )
    meets_files = layout.meets_files or (like.whole_files and labels is Labels.OPTIONAL)
    layout = replace(layout, meets_files=meets_files)
    return items, replace(
        layout, attributes=table, labels=labels, like=like.schema, known=like.known
    )


def labelled_records(
    items: Input,
    labels: Iterable[object] | None = None,
    *,
    table: bool = False,
    like: Like = _ALONE,
    group: str | None = None,
) -> Records:
    """Read labelled data. With a data frame, `labels` may be the name of one of its columns."""
    if labels is not None and isinstance(items, Records):
        items = replace(items, origin=None)
    items, layout = _prepared(items, like, Labels.NEEDED, table)
    layout = replace(layout, group=group)
    if isinstance(items, Source):
        if labels is not None:
            raise UsageError("a Source has its own labels; name their column with label=")
        return sources.labelled(items.paths or ["-"], layout, items.on_unreadable)
    return values.labelled(items, labels, layout)


def train_and_test(
    items: Input,
    labels: Iterable[object] | None,
    test: Input | None,
    *,
    table: bool,
    group: str | None = None,
) -> tuple[Records, Records | None]:
    if takes_stdin(items) and takes_stdin(test):
        raise UsageError("standard input cannot be both --train and --test")
    train = labelled_records(items, labels, table=table, group=group)
    return train, None if test is None else labelled_records(test, table=table, like=Like.of(train))


def _batches(items: Input, layout: Layout, whole: bool, held: bool) -> Iterator[Records]:
    """`whole` asks for whole files, unless an option says otherwise."""
    if not isinstance(items, Source):
        return values.batches_of(items, layout)
    has_options = bool(layout.format or layout.null or layout.attributes)
    whole = sources.are_whole(items.paths, layout) if has_options else whole or layout.as_bytes
    return sources.batches(items.paths, layout, items.on_unreadable, whole=whole, held=held)


def arrivals(
    items: Input,
    *,
    whole: bool | None = None,
    table: bool = False,
    like: Like = _ALONE,
    verbatim: bool = False,
    held: bool = False,
) -> Iterator[Records]:
    """Yield an input's batches, each as it arrives unless all are to be `held` in memory."""
    items, layout = _prepared(items, like, Labels.OPTIONAL, table)
    whole = is_whole(items) if whole is None else whole
    return _batches(items, replace(layout, verbatim=verbatim), whole, held)


def collection(
    items: Input,
    *,
    whole: bool | None = None,
    table: bool = False,
    like: Like = _ALONE,
    may_be_empty: bool = False,
) -> Records:
    """Read a whole input into one `Records`."""
    items, layout = _prepared(items, like, Labels.OPTIONAL, table)
    if not isinstance(items, Source):
        records = values.records_of(items, layout)
        if not (records.items or may_be_empty):
            raise UsageError("no items were given")
        return records
    batches = _batches(items, layout, is_whole(items) if whole is None else whole, held=True)
    records = sources.joined(sources.name_of_all(items.paths), items.paths, batches, layout)
    if not (records.items or may_be_empty):
        raise DataError(f"{records.source}: no items to compare")
    if layout.as_bytes and records.kind.has_residues:
        records.kind = Kind.SEQUENCE
    return records


def _warn_of_many_records(batches: Iterator[Records]) -> Iterator[Records]:
    """Warn if a file that is read as one query looks like a list of many."""
    for batch in batches:
        for name, item in zip(batch.ids, batch.items, strict=True):
            head = content(item, LIST_HEAD_BYTES)
            if isinstance(item, Residues) and len(item.contigs) >= _MANY_RECORDS:
                warn(f"{name}: is one query; for a query in each of its sequences, add -i fasta")
            elif isinstance(item, Document):
                continue
            elif head.count(b"\n") >= _MANY_RECORDS and are_lists([head]):
                warn(f"{name}: is one query; for a query on each of its lines, add -i lines")
        yield batch


def queries(
    items: Input,
    like: Like,
    *,
    table: bool = False,
    whole_files: bool = False,
    passages: bool = False,
) -> Iterator[Records]:
    """Yield batches of items to classify as they arrive, with any labels in them removed.

    Files are read whole if the references were `whole_files`. But if the references were cut into
    `passages`, a file in a tabular format is read as rows.
    """
    items, layout = _prepared(items, like, Labels.HIDDEN, table)
    paths = items.paths if isinstance(items, Source) else []
    has_rows = bool(layout.text or layout.id or layout.sheet or layout.header)
    has_rows |= passages and sources.are_rows(paths)
    are_reads = all(formats.named_format(path) == "fastq" for path in paths)
    whole = whole_files and not (has_rows or are_reads or sources.are_mailboxes(paths))
    batches = _batches(items, layout, whole, held=False)
    in_doubt = whole and passages and sources.is_single(paths) and layout.format is None
    return _warn_of_many_records(batches) if in_doubt else batches


def unlabelled_records(items: Input | Path | None, training: Records) -> Records | None:
    """Read unlabelled data the same way as queries, so that no label in it is ever seen."""
    if items is None:
        return None
    if training.schema.attributes:
        raise UsageError("--unlabelled does not apply to a table of attributes")
    source = Source(items) if isinstance(items, str | os.PathLike) else items
    paths = source.paths if isinstance(source, Source) else []
    are_files = is_whole(source) and (training.whole_files or any(map(os.path.isdir, paths)))
    name = sources.name_of_all(paths) if paths else "unlabelled"
    return Records.join(name, queries(source, Like.of(training), whole_files=are_files))


@job
def read(
    path: Any, *, labelled: bool = True, table: bool = False, **layout: Unpack[LayoutOptions]
) -> Records:
    """Read the records of a file, a folder or a data frame, as the commands do.

    Pass `table=True` to read the columns as attributes and not as text.
    """
    if values.is_table(path):
        items, plain = path, layout_of(layout)
        labels = Labels.NEEDED if labelled else Labels.OPTIONAL
        told = replace(plain, attributes=table, labels=labels)
        records = values.labelled(items, None, told) if labelled else values.records_of(items, told)
    else:
        items = Source(path, **layout)
        plain = items.layout
        reader = labelled_records if labelled else collection
        records = reader(items, table=table)
    records.origin = None if takes_stdin(items) else (items, plain)
    return records
