"""The description of where to find records in a file."""

from dataclasses import dataclass

from ncdcli.core.errors import UsageError
from ncdcli.core.records import TableShape
from ncdcli.core.stored_text import StoredText
from ncdcli.readers.leaks import KnownLabels


@dataclass(frozen=True)
class Layout:
    """How to read a file. Whatever is not given is worked out from the file."""

    format: str | None = None
    label: str | None = None  # a column or field, by name or by number from 1
    text: tuple[str, ...] = ()
    id: str | None = None
    group: str | None = None
    label_separator: str | None = None  # between the labels in one cell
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
    known: KnownLabels | None = None  # for queries, the labels that the classifier knows
    table: bool = False  # rows are attributes, not text
    shape: TableShape | None = None  # the table that they must match
    may_lack_labels: bool = False  # so a column is the label only if its name or place says so
    streamed: bool = False  # each record is used as it arrives, and then forgotten
    filtered: bool = False  # records may be dropped, so the text is all that could tell two apart
    verbatim: bool = False  # records are to be written again as they were read,
    stored: StoredText | None = None  # from this, which is made for each file
    raw_fasta: bool = False  # a whole FASTA file may stay on disk, since `phrase` can read it
    decode_files: bool = False  # a whole file of text is decoded, as a record would be

    @property
    def is_streamed(self) -> bool:
        return self.streamed or self.known is not None

    def refuse_columns(self, what: str) -> None:
        if self.text or self.id or self.label or self.sheet or self.header is not None:
            raise UsageError(f"{what} have no columns; name a format that has with -i")
