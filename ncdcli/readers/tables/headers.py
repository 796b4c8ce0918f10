"""Detects which row of a table is its header, if any.

A header has distinct names, which are unlike the cells below them. Most rows can be judged by their
own cells, so a stream seldom has to wait for the rows that follow.
"""

import re
from collections import Counter
from collections.abc import Sequence

from ncdcli.core.schema import plain_name
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.tables.names import MISSING, ROW_INDEXES, USUAL_NAMES
from ncdcli.readers.tables.sample import repeats
from ncdcli.readers.tables.splitting import Row, is_blank

_VALUE = re.compile(r"(?:[^\s\d@]*+[\d@]\S*+\s*+)+")  # a number, a date, a code or an address
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_PROSE_WORDS = 4  # a name seldom has more, and a text seldom has fewer
_JUDGED_BYTES = 200  # examined in each cell; enough to recognise a name
_MAX_TITLES = 5  # rows above a header


def texts_of(row: Sequence[bytes]) -> list[str]:
    return [cell[:_JUDGED_BYTES].decode(errors="replace").strip() for cell in row]


def _words(text: str) -> int:
    """Count words. Long text in a script without spaces counts as several."""
    return len(text.split()) + (0 if text.isascii() else len(text) // 20)


def _is_usual(name: str) -> bool:
    """Whether a name such as `ticket_text` or `TicketText` ends with a usual one."""
    words = plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", " ", name)).split()
    return 0 < len(words) <= _PROSE_WORDS and words[-1] in USUAL_NAMES


def could_be_names(row: Row, layout: Layout) -> bool:
    """Whether cells are distinct, mostly short, and neither numbers nor known labels."""
    names = list(filter(None, texts_of(row)))
    if any(map(_NUMBER.fullmatch, names)) or any(cell in layout.known for cell in row):
        return False
    is_survey = len(names) > 2
    short = sum(_words(x) <= _PROSE_WORDS or (is_survey and x.endswith("?")) for x in names)
    return 2 * short > len(names) == len(set(names))


def _has_expected_names(row: Row, layout: Layout) -> bool:
    """Whether the row has a column name that an option gives or that the references used."""
    like = layout.like.columns
    theirs = [*like.text, like.label, like.id] if like else []
    expected = layout.column_options + [like.title(at) for at in theirs if like and at is not None]
    names = {plain_name(name) for name in expected if not name.isdecimal()}
    return not names.isdisjoint(map(plain_name, texts_of(row)))


def _has_usual_names(row: Row, layout: Layout) -> bool:
    """Whether a row has common names (`id`, `text,label`) or generated ones (`v1,v2`)."""
    names = list(filter(None, texts_of(row)))
    stem = re.sub(r"[01]$", "", "".join(names[:1]))
    numbered = ([f"{stem}{at + start}" for at in range(len(names))] for start in (0, 1))
    if len(names) > 1 and names in numbered:
        return not (layout.attributes and row[0].strip().isdigit())  # `1,2` may be two numbers
    usual = sum(map(_is_usual, names))
    if usual == len(names) > 1:
        return row[0] not in layout.known
    has_key = any(x in ("id", "label") or x.startswith(ROW_INDEXES) for x in map(plain_name, names))
    is_terse = all(_words(name) == 1 for name in names)
    return (has_key or usual > 1 or (usual > 0 and is_terse)) and could_be_names(row, layout)


def has_known_names(row: Row, layout: Layout) -> bool:
    return _has_expected_names(row, layout) or _has_usual_names(row, layout)


def _form(cell: str) -> tuple[bool, bool]:
    return _words(cell) >= _PROSE_WORDS, cell.islower()


def _is_unlike(names: list[str], columns: list[list[str]]) -> bool | None:
    """Whether names are unlike the cells below them. None means that they could be either."""
    words = max(map(_words, names))
    pairs = [(name, cells) for name, cells in zip(names, columns, strict=True) if cells]
    above_values = sum(
        not _VALUE.fullmatch(name) and all(map(_VALUE.fullmatch, cells))
        for name, cells in pairs
        if name or cells is columns[0]  # a saved row index has no name
    )
    if above_values + sum(map(_is_usual, names)) > 1 or (above_values and words <= 2):
        return True
    if len(pairs) < 2 or words > 2 or "" in dict(pairs):
        return False
    differs = [
        _form(name) != Counter(map(_form, cells)).most_common(1)[0][0] for name, cells in pairs
    ]
    if all(differs) and words == 1:
        return True
    # A unique value above a column of repeating ones is weaker evidence of a header.
    surprises = (x or repeats(cells) for x, (_, cells) in zip(differs, pairs, strict=True))
    return None if all(surprises) else False


def is_header(row: Row, below: list[Row], layout: Layout) -> bool | None:
    """Whether `row` is a header, or None if it could be either a header or data."""
    is_usual = _has_usual_names(row, layout)
    if layout.header is False or _has_expected_names(row, layout):
        return layout.header is not False
    if not (layout.header or is_usual or could_be_names(row, layout)):
        return False
    names = texts_of(row)
    rows = list(map(texts_of, below))
    if is_usual and len(row) > 1:  # files that were joined with cat have a header each
        rows = [x for x in rows if set(map(plain_name, x)) != set(map(plain_name, names))]
    columns = [
        [other[at] for other in rows if at < len(other) and other[at].lower() not in MISSING]
        for at in range(len(names))
    ]
    recurring = sum(name in cells for name, cells in zip(names, columns, strict=True))
    if is_usual and recurring < max(sum(map(_is_usual, names)), 1):
        return True  # although a column `email` may well hold that word
    if layout.header:  # the option may be meant for the other input
        has_label = layout.labels is Labels.HIDDEN and any(cell in layout.known for cell in row)
        return not (has_label or (layout.is_shared and recurring))
    return not recurring and _is_unlike(names, columns)


def first_table_row(rows: list[Row], layout: Layout) -> int:
    """Return the index of the table's first row, skipping comments and one-cell titles."""
    filled = [at for at, row in enumerate(rows) if not is_blank(row)][: 4 * _MAX_TITLES] or [0]
    wide = [at for at in filled if sum(bool(cell.strip()) for cell in rows[at]) > 1]
    if len(rows[filled[0]]) == 2 and not rows[filled[0]][0].strip():
        return filled[0]  # a row index and one column
    at = next((at for at in filled if not rows[at][0].startswith(b"#")), 0)
    if at in wide and has_known_names(rows[at], layout):
        return at
    titles = filled.index(wide[0]) if wide else 0
    is_tabular = titles <= _MAX_TITLES and len(wide) > 1 and filled[titles + 1] == wide[1]
    return filled[titles if is_tabular else 0]
