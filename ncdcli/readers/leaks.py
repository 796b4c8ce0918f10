"""Keeps the true label out of a query, when a test file is given as plain lines or bare rows."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress

from ncdcli.readers.labels import label_key

FASTTEXT_LABEL = re.compile(rb"(?<!\S)__label__(\S*)[ \t]*")
_BETWEEN_NAMES = re.compile(r"[,;|/\[\]'\"]+")
_DELIMITERS = b",", b";", b"|"
_UNDERSCORE, _TAB, _QUOTE = b'_\t"'  # as numbers, which are far quicker to search for
_LONGEST_LABEL = 200  # bytes; a longer cell is not worth normalising


class KnownLabels:
    def __init__(self, labels: Iterable[str], *, several: bool = False) -> None:
        self._may_be_lists = several
        self._exact = {label.encode(errors="replace") for label in labels}
        self._keys = set(map(label_key, labels))
        # Among commas, a number is far more often a part of the text than a label.
        self._words = {label for label in self._exact if not label.isdigit()}

    def __contains__(self, cell: bytes) -> bool:
        if len(cell) > _LONGEST_LABEL:
            return cell.strip() in self._exact
        text = cell.decode(errors="replace").strip('"')
        return label_key(text) in self._keys or (self._may_be_lists and self._is_list(text))

    def _is_list(self, text: str) -> bool:
        """Most of its parts are labels; a rare one may be new."""
        parts = [part for part in _BETWEEN_NAMES.split(text) if part.strip()]
        if len(parts) == 1:
            return all(label_key(word) in self._keys for word in parts[0].split())
        return 2 * sum(label_key(part) in self._keys for part in parts) >= len(parts) > 0

    def cells_without_label(self, cells: list[bytes]) -> list[bytes]:
        """Less the first cell or the last if it is a label, or else a label in between."""
        if len(cells) < 2:
            return cells
        if cells[0] in self:
            return cells[1:]
        if cells[-1] in self:
            return cells[:-1]
        return [cell for cell in cells if cell not in self._exact] or cells

    def _cells_if_labelled(self, line: bytes, delimiter: bytes) -> list[bytes]:
        """The cells of a line that is a label beside words. Prose has a space after a comma."""
        cells, candidates = line.split(delimiter), self._words
        if b'"' in line:
            with suppress(csv.Error):  # badly quoted, or too long for the csv module
                [row] = csv.reader([line.decode()], delimiter=delimiter.decode(), strict=True)
                cells, candidates = [cell.encode() for cell in row], self._exact
        labels = candidates.intersection(cells)
        if len(labels) != 1 or not any(b" " in cell for cell in set(cells) - labels):
            return []
        return [] if cells[0] in labels and cells[1].startswith(b" ") else cells

    def line_without_label(self, line: bytes) -> bytes:
        if _UNDERSCORE in line:
            first_word, _, rest = line.partition(b" ")
            if b"_" in first_word and first_word in self._exact and rest:
                return rest  # a label such as card_arrival is no word of any text
            if FASTTEXT_LABEL.search(line):
                return FASTTEXT_LABEL.sub(b"", line).strip()
        if _TAB in line:
            return b"\t".join(self.cells_without_label(line.split(b"\t")))
        for delimiter in _DELIMITERS:
            if delimiter[0] not in line:
                continue
            may_hold_label = _QUOTE in line or not self._words.isdisjoint(line.split(delimiter))
            if may_hold_label and (cells := self._cells_if_labelled(line, delimiter)):
                return delimiter.join(self.cells_without_label(cells))
        return line
