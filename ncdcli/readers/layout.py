"""The description of how to read some files."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ncdcli.core import progress
from ncdcli.core.errors import UsageError
from ncdcli.core.schema import Schema
from ncdcli.parallel.workers import Workers
from ncdcli.readers.leaks import KnownLabels


class Labels(Enum):
    """What a job does with labels."""

    NEEDED = auto()  # it learns from them, or scores by them
    HIDDEN = auto()  # it predicts them, so none may reach the text of a query
    OPTIONAL = auto()  # it compares texts, and sets aside any obvious label column


@dataclass(frozen=True)
class Layout:
    # The user's options. Whatever is not given is worked out from the file.
    format: str | None = None
    label: str | None = None  # a column, by name or by number from 1
    text: tuple[str, ...] = ()
    id: str | None = None
    group: str | None = None
    label_separator: str | None = None  # between the labels in one cell
    ignore: tuple[str, ...] = ()
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None  # of a workbook, by name or by number from 1
    as_bytes: bool = False  # whole files are neither decompressed nor parsed
    null: bool = False  # paths end with NUL, not with a newline
    attributes: bool = False  # the metric compares cells, and not texts
    is_shared: bool = False  # these options describe another input too, and may not fit this one
    meets_files: bool = False  # the other input is whole files, so --text asks for these rows
    joins_messages: bool = False  # a mailbox among whole files is one item, like each of those
    unaffected_by: tuple[str, ...] = ()  # the command's options that do not reach this input

    # Describes the references that these records will be compared with, if there are any.
    like: Schema = field(default_factory=Schema)
    known: KnownLabels = field(default_factory=KnownLabels)

    labels: Labels = Labels.OPTIONAL

    # What is kept beside the items, which changes no result.
    keep: bool = False  # each whole record, for the output
    keep_json: bool = False  # the same, but only if the records are JSON
    verbatim: bool = False  # the file's bytes, to write some of its records again
    raw_fasta: bool = False  # a whole FASTA file stays on disk, since `phrase` can read it
    workers: Workers = field(default_factory=Workers)  # which read documents

    @property
    def reads_documents(self) -> bool:
        return not (self.as_bytes or self.like.documents_as_stored)

    @property
    def column_options(self) -> list[str]:
        return [name for name in (self.label, self.id, *self.text, *self.ignore) if name]

    @property
    def own_column_options(self) -> list[str]:
        """The column options that match no reference column, and so must be for this input."""
        like = self.like.columns
        return [name for name in self.column_options if not like or like.find(name) is None]

    @property
    def needs_columns(self) -> bool:
        return self.labels is Labels.NEEDED or self.attributes

    def refuse_columns(self, what: str) -> None:
        """Refuse column options, unless they may be meant for another input."""
        is_alone = self.labels is Labels.OPTIONAL and not (self.is_shared or self.like.columns)
        if is_alone and (self.column_options or self.sheet or self.header is not None):
            raise UsageError(f"{what} have no columns; name a format that has with -i")

    def record(self, **options: object) -> None:
        """Record the options that reproduce this reading. None means that no value does."""
        progress.chose(**{key: x for key, x in options.items() if key not in self.unaffected_by})

    def record_without_columns(self, format: str | None) -> None:
        self.record(input_format=format, input_header=None)
        # Plain lines ignore options that name the columns of their references.
        if not (format == "lines" and self.like.columns):
            self.record(text=None, label=None, id=None)
