"""What a writer must know of a table to give its rows back: their header, and the cells' types."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class SheetCell(NamedTuple):
    """A workbook's cell that is not text."""

    stored: Any  # a number, a truth value, a date, a time or a duration
    number_format: str | int  # a code, or the number of a built-in one; 0 is none
    value: Any  # what it is without that format: text for a padded number such as 00123


class Heading:
    """The columns of one file. Its rows are known by their line numbers."""

    def __init__(self, names: Sequence[str], *, is_csv: bool = False) -> None:
        self.names = names  # as written, so they may be blank or repeat; empty if there are none
        self.is_csv = is_csv

    def __reduce__(self) -> tuple[type["Heading"], tuple[Sequence[str]]]:
        """Workers are sent records, but write none, so a subclass's file need not go with them."""
        return Heading, (self.names,)

    def typed(self, at: int, lines: Sequence[int], cells: Sequence[Any]) -> Sequence[Any]:
        """Return some `cells` of a column, with the types that they have in the file."""
        return cells

    def arrow(self, at: int, lines: Sequence[int]) -> Any:
        """Return the same cells as an Arrow array, or None if the file has no Arrow types."""
        return None


Place = tuple[Heading, int]  # a record's table, and its line there
