"""What every format with columns is parsed into."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from ncdcli.core.headings import Heading
from ncdcli.core.schema import plain_name


class Table(ABC):
    """Some rows of one file. Cells are UTF-8, with BETWEEN_LABELS between a list's parts."""

    lines: Sequence[int]  # where each row starts or, in a format without lines, its number
    width: int
    header: Sequence[str] = ()
    heading: Heading | None = None  # None for objects, which each have their own fields
    delimiter = ","
    description = ""  # the file's format, for `-v`
    has_lists = False
    is_sparse = False  # a row may lack a column, which is then empty
    labels: list[str] | None = None  # the rows' labels, if they come from outside the table

    @cached_property
    def names(self) -> list[str]:
        return list(map(plain_name, self.header))

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """The columns that have each plain name."""
        places: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            places.setdefault(name, []).append(at)
        return places

    @abstractmethod
    def column(self, at: int) -> list[bytes]: ...

    @abstractmethod
    def originals(self) -> list[Any]:
        """Each whole row, as a list of cells or a dict."""

    def compacted(self) -> "Table":
        """Return the same rows in less memory, for a table that will be held among many."""
        return self

    def strings(self, at: int) -> list[str]:
        """Return a column as stripped strings, for labels or ids."""
        cells = self.column(at)
        texts = {cell: cell.decode().strip() for cell in set(cells)}
        return list(map(texts.__getitem__, cells))

    def label_cells(self, at: int) -> list[str]:
        """Like `strings`, but an empty list of labels differs from a missing one."""
        return self.strings(at)

    def rows(self, columns: Sequence[int]) -> Iterable[Sequence[bytes]]:
        """Yield each row's cells in these columns. A sparse table leaves out absent ones."""
        return zip(*map(self.column, columns), strict=True) if columns else [()] * len(self.lines)

    def holders(self, at: int) -> int:
        """Count the rows that have this column, even if it is empty."""
        return len(self.lines)
