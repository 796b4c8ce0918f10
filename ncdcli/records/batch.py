"""Records, and the description of where to find them in a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ncdcli import limits
from ncdcli.errors import DataError, UsageError
from ncdcli.items import Item

if TYPE_CHECKING:
    from ncdcli.records.leaks import KnownLabels


@dataclass
class Shape:
    """The columns of a table of attributes, by their positions from 0."""

    header: list[str]  # empty if it has none
    width: int
    id: int | None
    label: int | None
    kept: list[int]  # those that are compared


@dataclass(frozen=True)
class Layout:
    """How to read a file. Whatever is not given is worked out from the file."""

    format: str | None = None
    label: str | None = None  # a column or field, by name or by number from 1
    text: tuple[str, ...] = ()
    id: str | None = None
    ignore: tuple[str, ...] = ()
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None  # of a workbook, by name or by number from 1
    as_bytes: bool = False  # whole files are neither decompressed nor read as FASTA
    null: bool = False  # paths end with NUL, not with a newline
    keep: bool = False  # keep each whole record, for the output

    # What the job needs, and not the user's choice:
    labelled: bool = False  # every record has a label and a text
    shared: bool = False  # `text` and `header` may be meant only for the queries, not for this file
    known: "KnownLabels | None" = None  # for queries, the labels that the classifier knows
    table: bool = False  # rows are attributes, not text
    shape: Shape | None = None  # the table that they must match
    may_lack_labels: bool = False  # so a column is the label only if its name or place says so
    decode_files: bool = False  # a whole file of text is decoded, as a record would be

    def refuse_columns(self, what: str) -> None:
        if self.text or self.id or self.label or self.sheet or self.header is not None:
            raise UsageError(f"{what} have no columns; name a format that has with -i")


@dataclass
class Records:
    """Records as columns. `labels` and `wholes` are empty unless the layout asks for them."""

    ids: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    wholes: list[Any] = field(default_factory=list)  # a line, a list of cells or a dict for each
    whole_files: bool = False
    source: str = "input"
    shape: Shape | None = None
    lines: Sequence[int] = ()  # where each record starts, in a batch that a reader has just made
    are_files: list[bool] = field(default_factory=list)  # of each, if some are and some are not
    stretches: list[int] = field(default_factory=list)  # of passages: see `ncdcli.passages`

    @classmethod
    def join(cls, source: str, batches: Iterable["Records"]) -> "Records":
        """Hold all of the batches at once."""
        joined, are_files = cls(source=source), list[bool]()
        for batch in batches:
            joined.ids += batch.ids
            joined.items += batch.items
            joined.labels += batch.labels
            joined.wholes += batch.wholes
            joined.shape = joined.shape or batch.shape
            are_files += batch.are_files or [batch.whole_files] * len(batch.items)
        joined.whole_files = bool(are_files) and all(are_files)
        joined.are_files = are_files if any(are_files) and not joined.whole_files else []
        return joined

    def numbered_labels(self) -> tuple[list[str], Iterable[int]]:
        """The classes in order of first appearance, and each record's place among them."""
        codes = {label: code for code, label in enumerate(dict.fromkeys(self.labels))}
        return list(codes), map(codes.__getitem__, self.labels)

    def check_classes(self) -> None:
        """Refuse labelled data that no classifier could learn from."""
        count = len(set(self.labels))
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

    def pick(self, rows: Iterable[int]) -> "Records":
        rows = list(rows)

        def picked(column: Sequence[Any]) -> list[Any]:
            return [column[row] for row in rows] if column else []

        return replace(
            self,
            ids=picked(self.ids),
            items=picked(self.items),
            labels=picked(self.labels),
            wholes=picked(self.wholes),
            lines=picked(self.lines),
            are_files=picked(self.are_files),
            stretches=picked(self.stretches),
        )
