"""Keeps the true label out of a query, where no column's name says which cell holds it."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress

from ncdcli.core.schema import Columns
from ncdcli.readers.labels import label_key

# Some programs write a comma or a semicolon between labels.
FASTTEXT_LABEL = re.compile(rb"(?<![^\s,;])__label__(\S*?)[,;]*(?=__label__|\s|$)[ \t]*")
_BETWEEN_NAMES = re.compile(r"[,;|/\[\]'\"]+")
_DELIMITERS = b",", b";", b"|"
_UNDERSCORE, _TAB, _QUOTE = b'_\t"'  # as numbers, which are far quicker to search for
_LONGEST_LABEL = 200  # bytes; a longer cell is not worth normalising


def cells_of(line: bytes, delimiter: str) -> list[bytes]:
    """One line as a row of a table. It is one cell if it is prose, with a space after a comma."""
    cells = line.split(delimiter.encode())
    if _QUOTE in line and delimiter != "\t":
        with suppress(csv.Error):  # badly quoted, or too long for the csv module
            spaced = len(delimiter) > 1
            rows = csv.reader([line.decode()], delimiter=delimiter[0], skipinitialspace=spaced)
            cells = [cell.encode() for cell in next(rows)]
    is_prose = delimiter != "\t" and all(cell.startswith(b" ") for cell in cells[1:2])
    return [line] if is_prose else cells


class KnownLabels:
    """The labels of the references."""

    def __init__(self, labels: Sequence[str] = (), *, several: bool = False) -> None:
        self._may_be_lists = several
        self._exact = {label.encode(errors="replace") for label in labels if label}
        self._keys = {label_key(label) for label in labels if label}
        # Among commas, a number is far more often a part of the text than a label.
        self._words = {label for label in self._exact if not label.isdigit()}

    def __bool__(self) -> bool:
        return bool(self._exact)

    def __contains__(self, cell: bytes) -> bool:
        if len(cell) > _LONGEST_LABEL or cell in self._exact:
            return cell.strip() in self._exact
        text = cell.decode(errors="replace").strip('"')
        return label_key(text) in self._keys or (self._may_be_lists and self._is_list(text))

    def _is_list(self, text: str) -> bool:
        """Most of its parts are labels; a rare one may be new."""
        parts = [part for part in _BETWEEN_NAMES.split(text) if part.strip()]
        if len(parts) == 1:
            return all(label_key(word) in self._keys for word in parts[0].split())
        return 2 * sum(label_key(part) in self._keys for part in parts) >= len(parts) > 0

    def removed_from(self, cells: Sequence[bytes]) -> Sequence[bytes]:
        """The cells that are no labels. A query that only names a class is still a query."""
        return [cell for cell in cells if cell and cell not in self] or cells[-1:]

    def places(self, row: Sequence[bytes], like: Columns) -> list[int] | None:
        """If a row without names has the references' columns, which of them each cell is.

        It has all of them, or all but the label. Attributes may also come by themselves. A label
        in the wrong place shows that it is some other row of the same width.
        """
        everything = list(range(like.width))
        forms = [everything, [at for at in everything if at != like.label]]
        if like.are_attributes:
            return next((form for form in [*forms, list(like.text)] if len(form) == len(row)), None)
        if like.width == 2 and like.label is not None and not like.is_chosen:
            return None  # too few to tell it from any other pair of cells
        for form in forms:
            if len(form) == len(row) > 1:
                labelled = [at for at, cell in zip(form, row, strict=True) if cell in self._words]
                return form if not labelled or like.label in labelled else None
        return None

    def text_of_row(self, line: bytes, like: Columns) -> bytes:
        """A line that may be a row of the training table, as the text of a query."""
        cells = cells_of(line, "\t" if _TAB in line else like.delimiter)
        if places := self.places(cells, like):
            return like.joiner.join(filter(None, (cells[places.index(at)] for at in like.text)))
        return self.text_of_line(line)

    def text_of_line(self, line: bytes) -> bytes:
        """A plain line without any label that a delimiter sets apart."""
        if _UNDERSCORE in line:
            first_word, _, rest = line.partition(b" ")
            if b"_" in first_word and first_word in self._exact and rest:
                return rest  # a label such as card_arrival is no word of any text
            if FASTTEXT_LABEL.search(line):
                return FASTTEXT_LABEL.sub(b"", line).strip()
        if _TAB in line:
            return b"\t".join(self.removed_from(line.split(b"\t")))
        for delimiter in _DELIMITERS:
            if delimiter[0] in line:
                cells = cells_of(line, delimiter.decode())
                has_label = len(cells) > 1 and not self._exact.isdisjoint(cells)
                if has_label and any(b" " in cell and cell not in self._exact for cell in cells):
                    return delimiter.join(self.removed_from(cells))
        return line

    def texts(self, lines: list[bytes], like: Columns | None) -> list[bytes]:
        if like and (like.width > 2 or like.is_chosen):
            return [self.text_of_row(line, like) for line in lines]
        return list(map(self.text_of_line, lines))
