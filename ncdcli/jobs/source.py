"""The inputs that jobs accept: a `Source` of files, `Records`, or plain Python values."""

import codecs
import copy
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from ncdcli.core.errors import UsageError
from ncdcli.core.records import Records
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import ColumnNames, Path, check_choice, column_names, refuse
from ncdcli.parallel.workers import Workers
from ncdcli.readers import (
    FORMATS_WITH_COLUMNS,
    INDEX_MAGIC,
    INPUTS,
    folders,
    formats,
    sources,
    streams,
)
from ncdcli.readers.folders import Skip
from ncdcli.readers.layout import Layout
from ncdcli.readers.values import Value

_RECORDED_OPTIONS = ("input_format", "input_header", "text", "label", "id")


class LayoutOptions(TypedDict, total=False):
    format: str | None
    label: str | int | None
    text: ColumnNames | None
    id: str | int | None
    label_separator: str | None
    ignore: ColumnNames | None
    header: bool | None
    encoding: str | None
    sheet: str | int | None
    as_bytes: bool
    null: bool


def _encoding_called(name: str) -> str:
    try:
        "".encode(name)  # this rejects codecs that are not text encodings
        return codecs.lookup(name).name
    except LookupError:
        raise UsageError(f"no text encoding is called {name!r}; try such as cp1251") from None


def layout_of(options: LayoutOptions) -> Layout:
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
    """Files or folders that a job reads on demand. `-`, or no path, means standard input.

    `on_unreadable` is called with the error for each unreadable file among several, and may raise.
    """

    @job
    def __init__(
        self,
        *paths: Path,
        on_unreadable: Skip = folders.refuse,
        keep_originals: bool = False,
        **layout: Unpack[LayoutOptions],
    ) -> None:
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise UsageError("give each path as an argument of its own, as in Source(*paths)")
        self.paths = [os.fspath(path) for path in paths]
        self.on_unreadable = on_unreadable
        self._options = layout
        self.layout = replace(layout_of(layout), keep=keep_originals)

    @property
    def takes_stdin(self) -> bool:
        return not self.paths or "-" in self.paths

    def refuse_layout(self, where: str, *, but_encoding: bool = False) -> None:
        options: dict[str, Any] = dict(self._options)
        refuse(where, **options | ({"encoding": None} if but_encoding else {}))

    def _with(self, **changes: Any) -> "Source":
        other = copy.copy(self)
        other.layout = replace(self.layout, **changes)
        return other

    def part(self, paths: list[str]) -> "Source":
        """Return a source of just these paths. A single path is never skipped as unreadable."""
        part = copy.copy(self)
        part.paths, part.on_unreadable = paths, self.on_unreadable if paths[1:] else folders.refuse
        return part

    @property
    def keeps_originals(self) -> bool:
        return self.layout.keep

    def keeping_originals(self) -> "Source":
        return self._with(keep=True)

    def keeping_json(self) -> "Source":
        return self._with(keep_json=True)

    def for_unlabelled(self) -> "Source":
        """Adapt to unlabelled data. Column options apply only where it has such columns."""
        source = self._with(format=None, id=None, null=False, keep=False, is_shared=True)
        if all(map(formats.named_format, self.paths)):
            return source._with(unaffected_by=("input_format", "id"))
        plain = {"text": (), "ignore": (), "label": None, "header": None, "sheet": None}
        return source._with(unaffected_by=_RECORDED_OPTIONS, **plain)

    def with_mailboxes_whole(self) -> "Source":
        return self._with(joins_messages=True)

    def with_raw_fasta(self) -> "Source":
        return self._with(raw_fasta=True)

    def as_stored(self) -> "Source":
        """Read files whole, without parsing FASTA, and each folder as one item."""
        return self._with(format="folders", raw_fasta=True)

    def as_log(self) -> "Source":
        """Read each line as an item, even in JSON, unless options or suffixes say otherwise."""
        if len(self.paths) == 1 and streams.begins_with(self.paths[0], INDEX_MAGIC):
            return self.keeping_originals()  # in an index of JSON, these are the whole lines
        layout = self.layout
        named = {formats.named_format(path) for path in self.paths}
        has_options = layout.format or layout.text or layout.id or layout.null or layout.as_bytes
        if has_options or named - {None, "jsonl", "json"}:
            return self
        layout.record(text=None, id=None)  # either would keep these from being read as lines
        return self._with(format="lines")

    @property
    def has_columns(self) -> bool:
        """Whether the options or the file names indicate a format with columns."""
        formats_named = [self.layout.format, *map(formats.named_format, self.paths)]
        return not set(formats_named).isdisjoint(FORMATS_WITH_COLUMNS)

    def beside(self, queries: "Input") -> "Source":
        """Adapt these references to share one set of reading options with their queries."""
        is_shared = isinstance(queries, Source) and queries.has_columns
        return self._with(is_shared=is_shared, meets_files=is_whole(queries))

    def for_training(self, *paths: Path) -> "Source":
        """Make these queries' training source. Only `-i files` carries over, for folders."""
        are_folders = all(map(os.path.isdir, paths))
        training = Source(*paths, on_unreadable=self.on_unreadable)
        training.layout = replace(
            self.layout,
            format="files" if are_folders and self.layout.format == "files" else None,
            null=False,
            keep=False,
            is_shared=self.has_columns,
            unaffected_by=() if are_folders else ("input_format",),
        )
        return training


Input = Source | Records | Iterable[Value]


def as_input(value: Input | Path) -> Input:
    """Turn the value of `given`, maybe a bare path, into an input that no option affects."""
    items = Source(value) if isinstance(value, str | os.PathLike) else value
    return items._with(unaffected_by=_RECORDED_OPTIONS) if isinstance(items, Source) else items


def read_by(workers: Workers, items: Any) -> Any:
    """Have these workers read the documents of a `Source`. Other inputs are unchanged."""
    return items._with(workers=workers) if isinstance(items, Source) else items


def takes_stdin(items: Input | None) -> bool:
    return isinstance(items, Source) and items.takes_stdin


def is_whole(items: Input) -> bool:
    """Whether each file is one item, judging by this input alone."""
    return isinstance(items, Source) and sources.are_whole(items.paths, items.layout)
