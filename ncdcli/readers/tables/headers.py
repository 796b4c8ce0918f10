"""Which row of a table is its header, if any is."""

import re
from typing import NamedTuple

from ncdcli.core.errors import DataError
from ncdcli.core.records import plain_name
from ncdcli.readers.layout import Layout
from ncdcli.readers.tables.columns import (
    LABEL_NAMES,
    MISSING,
    PROSE_WORDS,
    SAMPLE_ROWS,
    TEXT_NAMES,
    Columns,
    column_of,
    is_blank,
    is_label_like,
    usual_words,
    words_of,
)
from ncdcli.readers.tables.rows import Row, Rows

_NAMES = {*LABEL_NAMES, *TEXT_NAMES, "id"}
_LONGEST_NAME = 40  # characters
_JUDGED_ROWS = 20  # in which the table must begin
_MOST_TITLES = 5  # rows above a header
_ENOUGH_ROWS = 50  # in fewer, a category that does not recur proves nothing


class Top(NamedTuple):
    """What the first rows of a table show about it."""

    columns: Columns
    titles: int  # rows above the header, or above the first row that has several cells
    header_line: int | None


def _is_number(cell: bytes) -> bool:
    return cell.strip().lstrip(b"+-").replace(b",", b".").replace(b".", b"", 1).isdigit()


def _could_be_name(name: str) -> bool:
    return (
        len(name.split()) <= PROSE_WORDS and len(name) <= _LONGEST_NAME and not name.endswith(".")
    )


def _count_named(names: list[str]) -> int:
    return sum(not _NAMES.isdisjoint(words_of(name)) for name in names)


def _are_numbered(names: list[str]) -> bool:
    """Whether names are those that a program makes up: `v1, v2`, `Column 1, Column 2` or `0, 1`."""
    names = [name for name in names if name]
    stem = re.sub(r"[01]$", "", names[0]) if names else ""
    runs = ([f"{stem}{at + start}" for at in range(len(names))] for start in (0, 1))
    return len(names) > 1 and names in runs


def names_columns(line: bytes, layout: Layout) -> bool:
    """Whether a line, with nothing else to go by, is a header and not a query."""
    cells = re.split(rb"\t" if b"\t" in line else rb"[,;|](?! )", line)
    names = [cell.decode().strip('" ') for cell in cells]
    if len(names) < 2 or not all(map(_could_be_name, names)):
        return False
    if layout.known and any(cell in layout.known for cell in cells):
        return False
    exact = sum(plain_name(name) in _NAMES for name in names)
    brief = all(len(name.split()) <= 1 for name in names)
    return _are_numbered(names) or (exact > 0 and (_count_named(names) > 1 or brief))


def _heads_text(row: Row, names: list[str], columns: list[list[bytes]]) -> bool | None:
    """For a table with a text column. None means that it could be either."""
    if not all(map(_could_be_name, names)):
        return False
    plains, named = list(map(plain_name, names)), _count_named(names)
    if _are_numbered(names) or (named >= min(len(names), 2) and _NAMES.intersection(plains)):
        return True
    evidence = [(c, name, v) for c, name, v in zip(row, plains, columns, strict=True) if v and name]
    # A word above a column of numbers is its name, unless a sentence stands beside it.
    brief = all(len(name.split()) <= 2 for name in plains)
    if (brief or named) and any(
        not _is_number(cell) and all(map(_is_number, values)) for cell, _, values in evidence
    ):
        return True
    above_labels = {name for _, name, values in evidence if is_label_like(values)}
    above_prose = {
        name
        for _, name, values in evidence
        if len(name.split()) <= 2 and usual_words(values) >= PROSE_WORDS
    }
    if above_labels & {*LABEL_NAMES} or above_prose & {*TEXT_NAMES} or "id" in plains:
        return True
    if named >= 2 and above_prose:
        return True
    return None if above_labels and above_prose else False


def _heads_attributes(
    row: Row, names: list[str], columns: list[list[bytes]], layout: Layout
) -> bool | None:
    """Whether a row has a word above a column of numbers, or no value that recurs below."""
    pairs = [
        (cell.strip(), [value for value in column if value.lower() not in MISSING])
        for cell, column in zip(row, columns, strict=True)
        if cell.strip().lower() not in MISSING
    ]
    if any(cell in column or _is_number(cell) for cell, column in pairs):
        return False
    if any(column and all(map(_is_number, column)) for _, column in pairs):
        return True
    if _NAMES.intersection(map(plain_name, names)):
        return True
    # A few queries prove nothing, and their training table had no header.
    if layout.shape or not all(column and is_label_like(column) for _, column in pairs):
        return False
    return True if len(columns[0]) >= _ENOUGH_ROWS else None


def _is_header(row: Row, below: list[Row], layout: Layout) -> bool | None:
    names = list(map(_name_in, row))
    plains = list(map(plain_name, names))
    if _count_named(names) > 1 or _are_numbered(names):  # files joined with cat repeat their header
        below = [other for other in below if list(map(plain_cell, other)) != plains]
    columns = [column_of(below, at) for at in range(len(row))]
    recurs = any(cell.strip() in column for cell, column in zip(row, columns, strict=True) if cell)
    if layout.header is not None:
        return layout.header and not (layout.shared and recurs)
    asked = [name for name in (layout.label, layout.id, *layout.text) if name]
    if any(not name.isdecimal() and plain_name(name) in plains for name in asked):
        return True
    if layout.shape and layout.shape.header:
        return 2 * len(set(plains) & set(map(plain_name, layout.shape.header))) > len(names)
    if layout.table:
        return _heads_attributes(row, names, columns, layout)
    if layout.known and names_columns(b"\t".join(row), layout):
        return True
    if recurs or (layout.known and any(cell in layout.known for cell in row)):
        return False
    return _heads_text(row, names, columns)


def _name_in(cell: bytes) -> str:
    """Enough of a cell to see whether it is a name."""
    return cell[: 5 * _LONGEST_NAME].decode(errors="replace").strip()


def plain_cell(cell: bytes) -> str:
    return plain_name(_name_in(cell))


def _first_table_row(rows: list[Row]) -> int:
    """A header is the first row, or follows only comments, or titles of one cell."""
    filled = [at for at, row in enumerate(rows[:_JUDGED_ROWS]) if not is_blank(row)]
    wide = [at for at in filled if sum(bool(cell.strip()) for cell in rows[at]) > 1]
    below_comments = next((at for at in filled if not rows[at][0].startswith(b"#")), 0)
    if below_comments and _count_named(list(map(plain_cell, rows[below_comments]))) > 1:
        return below_comments
    titles = filled.index(wide[0]) if wide else 0
    tabular = len(wide) > 1 and titles <= _MOST_TITLES and 2 * len(wide) > len(filled) - titles
    return filled[titles if tabular else 0] if filled else 0


def top_of(name: str, rows: Rows, layout: Layout) -> Top:
    at = _first_table_row(rows.cells)
    row, line, body = rows.cells[at], rows.lines[at], rows.cells[at + 1 :]
    sample = [other for other in body[:: len(body) // SAMPLE_ROWS + 1] if not is_blank(other)]
    is_header = _is_header(row, sample, layout)
    if is_header is None:
        raise DataError(
            f"{name}:{line}: this row may be a header, or data unlike the rest; "
            "say which with --input-header or --no-input-header"
        )
    if not is_header:
        return Top(Columns(f"{name}:{line}", [], [row, *sample], layout), at, None)
    header = [cell.decode().strip() for cell in row]
    sample = [other for other in sample if other != row]
    return Top(Columns(f"{name}:{line}", header, sample, layout), at, line)
