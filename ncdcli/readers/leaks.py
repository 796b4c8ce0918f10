"""Removes the true label from a query when no column name says which cell holds it.

Only a whole cell of a row can be a label. A line of prose is never cut.
"""

import csv
import re
from collections.abc import Sequence

from ncdcli.core.items import with_cells
from ncdcli.core.schema import Columns
from ncdcli.readers.labels import label_key

# Some programs write a comma or a semicolon between labels.
FASTTEXT_LABEL = re.compile(rb"(?<![^\s,;])__label__(\S*?)[,;]*(?=__label__|\s|$)[ \t]*")
_BETWEEN_LABELS = re.compile(r"[,;|/\[\]'\"]+")
_PROSE = re.compile(rb"[,;|] |\d,\d{3} ")  # as in "Hello, world" and "1,000 people"
_QUOTED = re.compile(rb'"[^"]*"')
_UNDERSCORE, _TAB = b"_\t"  # searching bytes for an int is far quicker
_MAX_LABEL_BYTES = 200  # a longer cell is not worth normalising


def cells_of(line: bytes, delimiter: str) -> list[bytes]:
    """Split one line as a CSV row. A line that looks like prose stays a single cell."""
    is_spaced = len(delimiter) > 1
    if not is_spaced and _PROSE.search(_QUOTED.sub(b"", line)):
        return [line]
    try:
        row = next(csv.reader([line.decode()], delimiter=delimiter[0], skipinitialspace=is_spaced))
    except (csv.Error, UnicodeError):  # it has a line break, is too long or is not text
        return [line]
    return [cell.encode() for cell in row]


class KnownLabels:
    """The labels of the references."""

    def __init__(self, labels: Sequence[str] = (), *, several: bool = False) -> None:
        self._may_be_lists = several
        self._exact = {label.encode(errors="replace") for label in labels if label}
        self._keys = {label_key(label) for label in labels if label}

    def __bool__(self) -> bool:
        return bool(self._keys)

    def __contains__(self, cell: bytes) -> bool:
        if len(cell) > _MAX_LABEL_BYTES or cell in self._exact:
            return cell.strip() in self._exact
        text = cell.decode(errors="replace").strip('"')
        return label_key(text) in self._keys or (self._may_be_lists and self._is_list(text))

    def _is_list(self, text: str) -> bool:
        """Whether at least half of its parts are labels. A rare label may be new."""
        parts = [part for part in _BETWEEN_LABELS.split(text) if part.strip()]
        if len(parts) == 1:
            return all(label_key(word) in self._keys for word in parts[0].split())
        return 2 * sum(label_key(part) in self._keys for part in parts) >= len(parts) > 0

    def removed_from(self, cells: Sequence[bytes]) -> Sequence[bytes]:
        """Drop the cells that are labels. If none would remain, keep the last cell."""
        return [cell for cell in cells if cell and cell not in self] or cells[-1:]

    def places(self, row: Sequence[bytes], like: Columns) -> list[int] | None:
        """Map each cell of a headerless row to a reference column, or return None.

        The row must have all columns, all but the label or, for a table, just the attributes.
        """
        everything = list(range(like.width))
        forms = [everything, [at for at in everything if at != like.label]]
        if like.are_attributes:
            return next((form for form in [*forms, list(like.text)] if len(form) == len(row)), None)
        if like.width == 2 and like.label is not None and not like.is_chosen:
            return None  # any other pair of cells would match too
        form = next((form for form in forms if len(form) == len(row) > 1), [])
        # A label in the wrong column means another layout. Numbers are no evidence either way.
        labelled = [at for at, x in zip(form, row, strict=False) if not x.isdigit() and x in self]
        return form if form and (not labelled or like.label in labelled) else None

    def is_row(self, cells: Sequence[bytes], like: Columns) -> bool:
        """Whether three or more cells fit the references' columns, with any label known."""
        places = self.places(cells, like) if len(cells) > 2 else None
        labels = [cell for at, cell in zip(places or (), cells, strict=False) if at == like.label]
        return bool(places) and all(cell in self or not cell for cell in labels)

    def text_of(self, line: bytes, like: Columns | None) -> bytes:
        """Return the text of a one-line query, without its label if the line is a row."""
        if _UNDERSCORE in line and FASTTEXT_LABEL.search(line):
            return FASTTEXT_LABEL.sub(b"", line).strip()
        if _TAB in line:
            cells = line.split(b"\t")
        elif like and like.width > 2 and line.count(like.delimiter.encode()) > 1:
            if not self.is_row(cells := cells_of(line, like.delimiter), like):
                return line
        else:
            return line
        if like and (like.width > 2 or like.is_chosen) and (places := self.places(cells, like)):
            cells = [cells[places.index(at)] for at in like.text]
            return with_cells(like.joiner.join(filter(None, cells)), cells)
        return b"\t".join(self.removed_from(cells))
