"""How some data was read. A model or an index stores this, to read its queries the same way."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # it loads numpy
    from ncdcli.core.stored import Fields, Stored

UNITS = ("lines", "files", "folders")
_DELIMITERS = ("\t", ",", ";", "|", ", ", "; ", "| ")


def plain_name(name: str) -> str:
    """Normalise a column name, ignoring case, underscores and extra white space."""
    return " ".join(name.replace("_", " ").casefold().split())


def find_column(wanted: str, plain_names: Sequence[str], width: int) -> int | None:
    """The position, from 0, of a column given by name or by number from 1."""
    if plain_name(wanted) in plain_names:
        return plain_names.index(plain_name(wanted))
    if wanted.isdecimal() and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    return None


@dataclass(frozen=True)
class Columns:
    """Which columns of a table hold what, by their positions from 0."""

    header: Sequence[str]  # empty if it has none
    width: int
    text: Sequence[int]  # the columns that are compared
    id: int | None = None
    label: int | None = None
    delimiter: str = ","  # includes a trailing space if every row has one
    is_chosen: bool = False  # an option overrode the default text columns
    are_attributes: bool = False  # cells are compared one by one, and not joined into a text

    def title(self, at: int) -> str:
        """Return a column's name, or its number from 1 if it has none."""
        return (self.header[at] if self.header else "") or str(at + 1)

    def find(self, wanted: str) -> int | None:
        return find_column(wanted, list(map(plain_name, self.header)), self.width)

    def text_titles(self) -> list[str]:
        return list(map(self.title, self.text))

    @property
    def are_all_used(self) -> bool:
        return set(range(self.width)) <= {*self.text, self.id, self.label}

    def has_text_of(self, other: "Columns") -> bool:
        """Whether both compare the same columns, in the same order."""
        own_names = list(map(plain_name, self.text_titles()))
        return own_names == list(map(plain_name, other.text_titles()))

    @property
    def joiner(self) -> bytes:
        """The separator that joins text cells. In label<TAB>text, later tabs are text."""
        return b"\t" if self.delimiter == "\t" and not (self.header or self.is_chosen) else b" "

    @classmethod
    def restore(cls, stored: "Stored") -> "Columns":
        header = stored.list_of("header", str)
        width = stored.integer("width")
        stored.require("header", len(header) in (0, width))
        return cls(
            header=header,
            width=width,
            text=stored.integers("text", 0, width - 1),
            id=stored.optional_integer("id", 0, width - 1),
            label=stored.optional_integer("label", 0, width - 1),
            delimiter=stored.text("delimiter", _DELIMITERS),
            is_chosen=stored.flag("is_chosen"),
            are_attributes=stored.flag("are_attributes"),
        )


@dataclass(frozen=True)
class Schema:
    columns: Columns | None = None
    unit: str | None = None  # one of UNITS, if queries must be read as if -i gave it
    as_bytes: bool = False
    label_separator: str | None = None
    is_mail: bool = False  # all the items were messages
    # Other normalised names for the text and label columns. Only older file formats have any.
    text_names: Sequence[str] = ()
    label_names: Sequence[str] = ()
    documents_as_stored: bool = False  # those formats took mail, PDF and the like as they stood

    @property
    def attributes(self) -> Columns | None:
        """The columns, if they are those of a table of attributes."""
        return self.columns if self.columns and self.columns.are_attributes else None

    def store(self) -> "Fields":
        return asdict(self) | {
            "text_names": list(self.text_names),
            "label_names": list(self.label_names),
        }

    @classmethod
    def restore(cls, stored: "Stored") -> "Schema":
        separator = stored.text("label_separator") if stored.has("label_separator") else None
        return cls(
            columns=Columns.restore(stored.part("columns")) if stored.has("columns") else None,
            unit=stored.text("unit", UNITS) if stored.has("unit") else None,
            as_bytes=stored.flag("as_bytes"),
            label_separator=separator or None,
            text_names=tuple(stored.list_of("text_names", str)),
            label_names=tuple(stored.list_of("label_names", str)),
            is_mail=stored.optional_flag("is_mail"),
            documents_as_stored=stored.optional_flag("documents_as_stored"),
        )
