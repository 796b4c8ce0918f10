"""Keeps the true label out of a query, when a test file is given as plain lines or bare rows."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress

from ncdcli.records.labels import label_key

FASTTEXT_LABEL = re.compile(rb"(?<!\S)__label__(\S*)[ \t]*")
_MARKS = re.compile(rb"[\t,;|]|__label__")  # a line without these cannot hold a label
_LONGEST_LABEL = 200  # bytes; a longer cell is not worth normalising


class KnownLabels:
    def __init__(self, labels: Iterable[str]) -> None:
        self._exact = {label.encode(errors="replace") for label in labels}
        self._keys = set(map(label_key, labels))
        # Among commas, a number is far more often a part of the text than a label.
        self._words = {label for label in self._exact if not label.isdigit()}
        self._words |= {b'"%s"' % label for label in self._exact}

    def __contains__(self, cell: bytes) -> bool:
        if len(cell) > _LONGEST_LABEL:
            return cell.strip() in self._exact
        return label_key(cell.decode(errors="replace").strip('"')) in self._keys

    def cells_without_label(self, cells: list[bytes]) -> list[bytes]:
        """Less the first cell or the last if it is a label, or else a label in between."""
        if len(cells) < 2:
            return cells
        if cells[0] in self:
            return cells[1:]
        if cells[-1] in self:
            return cells[:-1]
        return [cell for cell in cells if cell not in self._exact] or cells

    def _is_labelled_row(self, line: bytes, delimiter: bytes) -> bool:
        """Whether a line is a label beside some words. Prose has a space after each comma."""
        cells = line.split(delimiter)
        labels = self._words.intersection(cells)
        return len(labels) == 1 and any(b" " in cell for cell in set(cells) - labels)

    def line_without_label(self, line: bytes) -> bytes:
        if not _MARKS.search(line):
            return line
        if b"__label__" in line and FASTTEXT_LABEL.search(line):
            return FASTTEXT_LABEL.sub(b"", line).strip()
        if b"\t" in line:
            return b"\t".join(self.cells_without_label(line.split(b"\t")))
        for delimiter in (b",", b";", b"|"):
            if delimiter in line and self._is_labelled_row(line, delimiter):
                cells = line.split(delimiter)
                with suppress(csv.Error):  # too long for the csv module: its quotes stay
                    [row] = csv.reader([line.decode()], delimiter=delimiter.decode())
                    cells = [cell.encode() for cell in row]
                if line.startswith(cells[0] + delimiter + b" ") and cells[0] in self:
                    return line  # as in "billing, please"
                return delimiter.join(self.cells_without_label(cells))
        return line
