"""Which row of a table is its header, if any is.

A header has distinct names, which are unlike the cells below them. Some rows show that by their
names alone, and others that they are data, so that a stream seldom has to wait for what follows.
"""

import re
from collections import Counter
from collections.abc import Sequence

from ncdcli.core.schema import plain_name
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.tables.names import MISSING, ROW_INDEXES, USUAL_NAMES
from ncdcli.readers.tables.splitting import Row, is_blank

_VALUE = re.compile(r"(?:[^\s\d@]*+[\d@]\S*+\s*+)+")  # a number, a date, a code or an address
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_PROSE_WORDS = 4  # a name seldom has more, and a text seldom has fewer
_JUDGED_BYTES = 200  # of a cell, which is enough to tell a name
_MOST_TITLES = 5  # rows above a header
_ENOUGH_ROWS = 50  # in fewer, a category that does not recur proves nothing


def texts_of(row: Sequence[bytes]) -> list[str]:
    return [cell[:_JUDGED_BYTES].decode(errors="replace").strip() for cell in row]


def _words(text: str) -> int:
    """Long text in a script without spaces counts as several words."""
    return len(text.split()) + (0 if text.isascii() else len(text) // 20)


def _is_usual(name: str) -> bool:
    """Whether a name such as `ticket_text` or `TicketText` ends with a usual one."""
    words = plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", " ", name)).split()
    return 0 < len(words) <= _PROSE_WORDS and words[-1] in USUAL_NAMES


def _are_numbered(names: list[str]) -> bool:
    """Whether names are those that a program makes up: `v1, v2`, `Column 1, Column 2` or `0, 1`."""
    stem = re.sub(r"[01]$", "", names[0])
    runs = ([f"{stem}{at + start}" for at in range(len(names))] for start in (0, 1))
    return len(names) > 1 and names in runs


def could_be_names(row: Row, layout: Layout) -> bool:
    """Most of them are short, or are the questions of a survey."""
    names = list(filter(None, texts_of(row)))
    if not names or any(cell in layout.known for cell in row):
        return False
    is_survey = len(names) > 2
    short = sum(_words(x) <= _PROSE_WORDS or (is_survey and x.endswith("?")) for x in names)
    has_number = any(map(_NUMBER.fullmatch, names))
    return 2 * short > len(names) == len(set(names)) and not has_number


def has_telling_names(row: Row, layout: Layout) -> bool:
    """Whether the options or the references have these names, or they are usual ones."""
    names = list(filter(None, texts_of(row)))
    plains = set(map(plain_name, names))
    asked = {plain_name(name) for name in layout.column_options if not name.isdecimal()}
    theirs = set(map(plain_name, layout.like.columns.header if layout.like.columns else ()))
    if plains & asked or 2 * len(plains & theirs) > len(plains):
        return True
    is_data = layout.attributes and row[0].strip().isdigit()  # `1, 2` may be a row of numbers
    is_made_up = bool(names) and _are_numbered(names) and not is_data
    usual = [name for name in names if _is_usual(name)]
    if len(usual) == len(names) > 1:
        return not any(cell in layout.known for cell in row[:1])
    is_terse = all(_words(name) == 1 for name in names)
    has_key = any(name in ("id", "label") or name.startswith(ROW_INDEXES) for name in plains)
    are_usual = has_key or len(usual) > 1 or (bool(usual) and is_terse)
    return is_made_up or (are_usual and could_be_names(row, layout))


def _differs_in_form(name: str, cells: list[str]) -> bool:
    """Whether it is brief above prose, or in another letter case than all of the cells."""
    long = sum(_words(cell) >= _PROSE_WORDS for cell in cells)
    return 2 * long > len(cells) or all(cell.islower() != name.islower() for cell in cells)


def _are_categories(cells: list[str]) -> bool:
    """Whether nearly every value recurs, so that a new one is a surprise."""
    return 4 * list(Counter(cells).values()).count(1) < len(cells)


def _is_unlike(names: list[str], columns: list[list[str]]) -> bool | None:
    """Whether names are unlike the cells below. None means that they could be either."""
    pairs = [(name, cells) for name, cells in zip(names, columns, strict=True) if name and cells]
    above_values = sum(
        not _VALUE.fullmatch(name) and all(map(_VALUE.fullmatch, cells)) for name, cells in pairs
    )
    words = max(map(_words, names))
    if not names[0] and columns[0] and all(map(str.isdecimal, columns[0])):
        return True  # a saved row index has no name
    if above_values + sum(map(_is_usual, names)) > 1 or (above_values and words <= 2):
        return True
    if len(pairs) < 2 or words > 2:
        return False
    differ = [_differs_in_form(*pair) for pair in pairs]
    if all(differ) and words == 1:
        return True
    if not all(x or _are_categories(cells) for x, (_, cells) in zip(differ, pairs, strict=True)):
        return False
    return True if len(pairs) > 2 and len(pairs[0][1]) >= _ENOUGH_ROWS else None


def is_header(row: Row, below: list[Row], layout: Layout) -> bool | None:
    """None means that it could be either."""
    names = texts_of(row)
    is_telling = has_telling_names(row, layout)
    if not (is_telling or layout.header or could_be_names(row, layout)):
        return False
    rows = list(map(texts_of, below))
    if is_telling and len(row) > 1:  # files joined with cat have a header each
        plains = set(map(plain_name, names))
        rows = [other for other in rows if set(map(plain_name, other)) != plains]
    columns = [
        [other[at] for other in rows if at < len(other) and other[at].lower() not in MISSING]
        for at in range(len(names))
    ]
    recurs = sum(name in cells for name, cells in zip(names, columns, strict=True))
    if layout.header is not None:
        is_query = layout.labels is Labels.HIDDEN and any(cell in layout.known for cell in row)
        return layout.header and not (is_query or (layout.is_shared and recurs))
    if is_telling:  # a column `email` may well hold the word, but a row of data has a label
        is_asked = not set(map(plain_name, layout.column_options)).isdisjoint(
            map(plain_name, names)
        )
        return is_asked or recurs < max(sum(map(_is_usual, names)), 1)
    return not recurs and _is_unlike(names, columns)


def first_table_row(rows: list[Row], layout: Layout) -> int:
    """A table begins with the first row, or follows only comments, or titles of one cell."""
    filled = [at for at, row in enumerate(rows) if not is_blank(row)][: 4 * _MOST_TITLES]
    wide = [at for at in filled if sum(bool(cell.strip()) for cell in rows[at]) > 1]
    if filled and len(rows[filled[0]]) == 2 and not rows[filled[0]][0].strip():
        return filled[0]  # a row index and one column
    below_comments = next((at for at in filled if not rows[at][0].startswith(b"#")), 0)
    if below_comments in wide and has_telling_names(rows[below_comments], layout):
        return below_comments
    titles = filled.index(wide[0]) if wide else 0
    tabular = len(wide) > 1 and titles <= _MOST_TITLES and 2 * len(wide) > len(filled) - titles
    return filled[titles if tabular else 0] if filled else 0
