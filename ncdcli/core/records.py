"""Items with their ids and labels: what readers make, and what every job takes."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ncdcli.core import limits
from ncdcli.core.errors import DataError
from ncdcli.core.headings import Heading, Place
from ncdcli.core.items import Folder, Item, total_bytes
from ncdcli.core.kinds import Kind, kind_of
from ncdcli.core.schema import Schema
from ncdcli.core.source_files import are_code
from ncdcli.core.stored_text import StoredText

BETWEEN_LABELS = "\x1f"  # separates a row's labels; no name contains this ASCII unit separator
EMPTY_LIST = BETWEEN_LABELS  # the label of a row that is known to have none; "" is a missing label
NONE = ""  # the name of the class that such rows make

_SHORT_BYTES = 4096  # on average

# The fields of `Records` that hold a value for each record, or are empty.
_COLUMNS = (
    *("ids", "items", "labels", "originals", "groups", "filled"),
    *("as_read", "lines", "are_files", "stretches", "places"),
)


def labels_in(label: str) -> list[str]:
    return [NONE] if label == EMPTY_LIST else label.split(BETWEEN_LABELS)


def joined_labels(labels: Iterable[str]) -> str:
    """Join labels into one string, leaving out blank and repeated ones."""
    return BETWEEN_LABELS.join(dict.fromkeys(filter(None, map(str.strip, labels))))


def listed_labels(labels: Iterable[str]) -> str:
    """Like `joined_labels`, where having none is an answer and not a gap."""
    return joined_labels(labels) or EMPTY_LIST


@dataclass
class Records:
    """Records as columns. Only `ids` and `items` are always filled."""

    ids: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # one per record ("" for none), or empty
    originals: list[Any] = field(default_factory=list)  # a line, a list of cells or a dict for each
    places: list[Place | None] = field(default_factory=list)  # of the originals that are rows
    heading: Heading | None = None  # of the first such table, even if no row is left
    groups: list[str] = field(default_factory=list)  # `evaluate` keeps each group in one fold
    # What the text does not show: a row's non-empty column names, or a document's `unread`.
    filled: list[str] = field(default_factory=list)
    as_read: list[Item] = field(default_factory=list)  # the original items, if `given` has cut them
    whole_files: bool = False
    source: str = "input"  # for messages
    format: str = ""  # of the last file, if they are a file's records
    schema: Schema = field(default_factory=Schema)  # how they were read
    origin: Any = field(default=None, repr=False, compare=False)  # the `Source` of `ncdcli.read`
    lines: Sequence[int] = ()  # each record's first line number; only in a fresh batch
    are_files: list[bool] = field(default_factory=list)  # per record, if only some are files
    runs: list[tuple[str, int]] = field(default_factory=list)  # each batch's source and size
    stretches: list[int] = field(default_factory=list)  # see `classifiers/passages.py`
    stored: StoredText | None = None  # the raw bytes of the file, if it is read verbatim
    is_last: bool = False  # whether this batch is the last of that file

    @cached_property
    def kind(self) -> Kind:
        if self.schema.attributes:
            return Kind.TABLE
        kind = kind_of(self.items)
        # A folder may look binary because it has compiled files beside its source code.
        may_be_code = kind is Kind.TEXT or Folder in map(type, self.items[:1])
        are_files = self.whole_files and bool(self.items)  # an index of files keeps no items
        return Kind.CODE if are_files and may_be_code and are_code(self.items) else kind

    @property
    def are_short(self) -> bool:
        """Whether these are rows or lines of a few paragraphs at most, and not whole files."""
        return not self.whole_files and total_bytes(self.items) <= _SHORT_BYTES * len(self.items)

    @classmethod
    def join(cls, source: str, batches: Iterable["Records"]) -> "Records":
        """Concatenate batches into one `Records`."""
        joined = cls(source=source)
        are_files: list[bool] = []
        for batch in batches:
            if batch.labels:
                joined.labels += [""] * (len(joined.items) - len(joined.labels))
            if batch.filled:
                joined.filled += [""] * (len(joined.items) - len(joined.filled)) + batch.filled
            if batch.places:
                joined.places += [None] * (len(joined.items) - len(joined.places))
                joined.places += batch.places
            joined.ids += batch.ids
            joined.items += batch.items
            joined.labels += map(sys.intern, batch.labels)  # one string for each class
            joined.originals += batch.originals
            joined.heading = joined.heading or batch.heading
            joined.groups += batch.groups
            joined.runs.append((batch.source, len(batch.ids)))
            joined.format = batch.format or joined.format
            joined.as_read += batch.as_read
            joined.schema = batch.schema if joined.schema == Schema() else joined.schema
            are_files += batch.are_files or [batch.whole_files] * len(batch.items)
        for column in filter(None, (joined.labels, joined.filled)):
            column += [""] * (len(joined.items) - len(column))
        if joined.places:
            joined.places += [None] * (len(joined.items) - len(joined.places))
        joined.whole_files = bool(are_files) and all(are_files)
        if any(are_files) and not joined.whole_files:
            joined.are_files = are_files
        return joined

    def pick(self, rows: Iterable[int]) -> "Records":
        """Return the given rows. They keep the `kind` of the whole collection."""
        rows = list(rows)

        def picked(column: Sequence[Any]) -> list[Any]:
            return [column[row] for row in rows] if column else []

        columns: dict[str, Any] = {name: picked(getattr(self, name)) for name in _COLUMNS}
        some = replace(self, **columns, runs=[], origin=None)
        some.kind = self.kind
        return some

    def between(self, start: int, stop: int) -> "Records":
        if (start, stop) == (0, len(self.ids)):
            return self
        return replace(self, **{name: getattr(self, name)[start:stop] for name in _COLUMNS})

    @property
    def has_several_labels(self) -> bool:
        return any(BETWEEN_LABELS in label for label in set(self.labels))

    def classes(self) -> list[str]:
        """The distinct labels, in order of first appearance."""
        distinct = dict.fromkeys(self.labels)
        return list(dict.fromkeys(name for label in distinct for name in labels_in(label)))

    def class_numbers(self) -> list[int]:
        """Return the index in `classes()` of each record's first label."""
        places = {name: place for place, name in enumerate(self.classes())}
        numbers = {label: places[labels_in(label)[0]] for label in set(self.labels)}
        return list(map(numbers.__getitem__, self.labels))

    def check_classes(self) -> None:
        """Refuse labelled data that no classifier could learn from."""
        count = len(self.classes())
        if self.classes() == [NONE]:
            raise DataError(f"{self.source}: every list of labels is empty; give some rows a label")
        if count < 2:
            raise DataError(
                f"{self.source}: has only one class, {self.labels[0][:40]!r}, from its first row "
                "to its last; training needs at least two"
            )
        if count > limits.CLASSES:
            raise DataError(
                f"{self.source}: {count:,} classes, past the limit of {limits.CLASSES:,}; "
                "check that --label names the right column"
            )
