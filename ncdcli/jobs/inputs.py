"""What jobs take: files to read as the commands do, records, or a program's own values."""

import codecs
import copy
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from ncdcli.core.errors import UsageError
from ncdcli.core.records import Records, TableShape
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import Columns, Path, check_choice, column_names, refuse
from ncdcli.readers import FORMATS_WITH_COLUMNS, INPUTS, formats, sources, values
from ncdcli.readers.files import Skip
from ncdcli.readers.layout import Layout
from ncdcli.readers.leaks import KnownLabels
from ncdcli.readers.values import Value


class LayoutOptions(TypedDict, total=False):
    format: str | None
    label: str | int | None
    text: Columns | None
    id: str | int | None
    label_separator: str | None
    ignore: Columns | None
    header: bool | None
    encoding: str | None
    sheet: str | int | None
    as_bytes: bool
    null: bool


def _encoding_called(name: str) -> str:
    try:
        "".encode(name)  # which refuses the codecs that are not for text
        return codecs.lookup(name).name
    except LookupError:
        raise UsageError(f"no text encoding is called {name!r}; try such as cp1251") from None


def _layout_of(options: LayoutOptions) -> Layout:
    given: dict[str, Any] = dict(options)
    for name in given.keys() & {"text", "ignore"}:
        given[name] = column_names(given[name])
    for name in given.keys() & {"label", "id", "sheet"}:
        given[name] = str(given[name])
    if given.get("encoding"):
        given["encoding"] = _encoding_called(given["encoding"])
    if given.get("label_separator") == "":
        raise UsageError("--label-separator is empty; give such as ','")
    layout = Layout(**given)
    check_choice("format", layout.format, INPUTS)
    if layout.null and layout.format not in (None, "paths"):
        raise UsageError(f"-0 does not apply to -i {layout.format}; use -i paths")
    return layout


class Source:
    """Files or folders, or standard input for `-` or for none, which a job reads as it needs.

    `on_unreadable` hears of each file among several that cannot be read, and may raise the error.
    """

    @job
    def __init__(
        self,
        *paths: Path,
        on_unreadable: Skip = sources.refuse,
        keep_originals: bool = False,
        **layout: Unpack[LayoutOptions],
    ) -> None:
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise UsageError("give each path as an argument of its own, as in Source(*paths)")
        self.paths = [os.fspath(path) for path in paths]
        self.on_unreadable = on_unreadable
        self._options = layout
        self._layout = replace(_layout_of(layout), keep=keep_originals)

    @property
    def takes_stdin(self) -> bool:
        return not self.paths or "-" in self.paths

    def layout(self, table: bool = False, shape: TableShape | None = None) -> Layout:
        """For text, or for a table of attributes that may have to match another."""
        if table:
            refuse("to a table; use --ignore", text=self._layout.text or None)
        else:
            refuse("to text", ignore=self._layout.ignore or None)
        return replace(self._layout, table=table, shape=shape)

    def refuse_layout(self, where: str, *, but_encoding: bool = False) -> None:
        options: dict[str, Any] = dict(self._options)
        refuse(where, **options | ({"encoding": None} if but_encoding else {}))

    def _with(self, **changes: Any) -> "Source":
        other = copy.copy(self)
        other._layout = replace(self._layout, **changes)
        return other

    @property
    def keeps_originals(self) -> bool:
        return self._layout.keep

    def keeping_originals(self) -> "Source":
        return self._with(keep=True)

    def for_unlabelled(self) -> "Source":
        """Options that describe the other inputs count only where these have the same columns."""
        named = all(map(formats.named_format, self.paths))
        plain = {} if named else {"text": (), "label": None, "header": None, "sheet": None}
        return self._with(format=None, id=None, null=False, keep=False, shared=True, **plain)

    def grouped_by(self, column: str) -> "Source":
        return self._with(group=column)

    def with_raw_fasta(self) -> "Source":
        return self._with(raw_fasta=True)

    def as_stored(self) -> "Source":
        """Whole files as their text has it, even FASTA, and each folder as one item."""
        return self._with(format="folders", raw_fasta=True)

    def as_log(self) -> "Source":
        """Each line is an item, even of several files or of JSON, unless it is told otherwise."""
        layout = self._layout
        named = {formats.named_format(path) for path in self.paths}
        is_told = layout.format or layout.text or layout.id or layout.null or layout.as_bytes
        return self if is_told or named - {None, "jsonl", "json"} else self._with(format="lines")

    def for_training(self, *paths: Path) -> "Source":
        """The training data for these queries, when one set of options describes both."""
        has_columns = self._layout.format in FORMATS_WITH_COLUMNS
        has_columns |= any(map(formats.named_format, self.paths))
        training = Source(*paths, on_unreadable=self.on_unreadable)
        training._layout = replace(
            self._layout, format=None, null=False, keep=False, shared=has_columns
        )
        return training


Input = Source | Records | Iterable[Value]


def as_input(value: Input | Path) -> Input:
    """An option that names an input may be just its path."""
    return Source(value) if isinstance(value, str | os.PathLike) else value


def takes_stdin(items: Input | None) -> bool:
    return isinstance(items, Source) and items.takes_stdin


def labelled_records(
    items: Input,
    labels: Iterable[object] | None = None,
    *,
    table: bool = False,
    shape: TableShape | None = None,
) -> Records:
    if not isinstance(items, Source):
        records = values.records_of(items, Layout(decode_files=True, table=table, shape=shape))
        return values.with_labels(records, labels)
    if labels is not None:
        raise UsageError("a Source has its own labels; name their column with label=")
    return sources.labelled(items.paths or ["-"], items.layout(table, shape), items.on_unreadable)


def train_and_test(
    items: Input, labels: Iterable[object] | None, test: Input | None, *, table: bool
) -> tuple[Records, Records | None]:
    if takes_stdin(items) and takes_stdin(test):
        raise UsageError("standard input cannot be both --train and --test")
    train = labelled_records(items, labels, table=table)
    return train, None if test is None else labelled_records(test, table=table, shape=train.shape)


def collection(
    items: Input,
    *,
    table: bool = False,
    shape: TableShape | None = None,
    whole: bool = False,
    as_filter: bool = False,
) -> Records:
    if isinstance(items, Source):
        layout = replace(items.layout(table, shape), filtered=as_filter)
        return sources.collection(items.paths, layout, items.on_unreadable, whole)
    return values.records_of(items, Layout(table=table, shape=shape))


def is_whole(own: Input, other: Input, other_has_files: bool = False) -> bool:
    """Beside whole files, a lone file that is no record file is whole too."""
    if not (isinstance(own, Source) and own.paths):
        return False
    other_has_files |= isinstance(other, Source) and not sources.is_lone(other.paths)
    return other_has_files and formats.named_format(own.paths[0]) is None


def arrivals(
    items: Input,
    *,
    whole: bool,
    table: bool = False,
    shape: TableShape | None = None,
    as_filter: bool = False,
    verbatim: bool = False,
    streamed: bool = True,
) -> Iterator[Records]:
    """The batches of a collection, each as it arrives."""
    if not isinstance(items, Source):
        return values.batches_of(items, Layout(table=table, shape=shape))
    layout = replace(
        items.layout(table, shape), streamed=streamed, verbatim=verbatim, filtered=as_filter
    )
    return sources.batches(items.paths, layout, items.on_unreadable, whole)


def queries(
    items: Input,
    known: KnownLabels,
    *,
    table: bool = False,
    shape: TableShape | None = None,
    learnt_from_files: bool = False,
    learnt_passages: bool = False,
) -> Iterator[Records]:
    """Items to classify, as they arrive, without any label that they hold."""
    if not isinstance(items, Source):
        layout = Layout(known=known, table=table, shape=shape, decode_files=True)
        return values.batches_of(items, layout)
    return sources.queries(
        items.paths,
        items.layout(table, shape),
        known,
        learnt_from_files=learnt_from_files,
        learnt_passages=learnt_passages,
        skip=items.on_unreadable,
    )


def unlabelled_records(items: Input | Path | None, training: Records) -> Records | None:
    """They are read as queries are, so no label in them is ever seen."""
    if items is None:
        return None
    if training.shape:
        raise UsageError("--unlabelled does not apply to a table of attributes")
    source = as_input(items)
    paths = source.paths if isinstance(source, Source) else []
    are_files = any(map(os.path.isdir, paths)) or (training.whole_files and len(paths) > 1)
    known = KnownLabels(training.classes(), several=training.has_several_labels)
    name = sources.name_of_all(paths) if paths else "unlabelled"
    return Records.join(name, queries(source, known, learnt_from_files=are_files))


@job
def read(
    path: Path, *, labelled: bool = True, table: bool = False, **layout: Unpack[LayoutOptions]
) -> Records:
    """The records of a file or folder, as the commands read it. `table` is for attributes."""
    source = Source(path, **layout)
    return labelled_records(source, table=table) if labelled else collection(source, table=table)
