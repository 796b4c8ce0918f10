"""Which row is the header, and which columns hold the label, the text and the id."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NoReturn

from ncdcli.errors import DataError
from ncdcli.records.batch import Layout
from ncdcli.records.rows import Row, Rows

# In order of preference.
LABEL_NAMES = (
    *("label", "labels", "class", "category", "target", "intent", "sentiment", "topic", "tag"),
    *("language", "lang", "type", "y"),
)
TEXT_NAMES = (
    *("text", "title", "headline", "subject", "summary", "description", "body", "content"),
    *("message", "sentence", "review", "comment", "question", "query", "document", "tweet"),
    *("utterance", "abstract", "sequence"),
)
MISSING = frozenset([b"", b"?", b"na", b"n/a", b"nan", b"null"])  # in any letter case
_NAMES = {*LABEL_NAMES, *TEXT_NAMES, "id"}
_SAMPLE = 2000  # rows that decide what a column holds


def plain(name: str) -> str:
    """A column's name, without the differences that people do not mean."""
    return " ".join(name.replace("_", " ").casefold().split())


def find(wanted: str, names: Sequence[str], width: int) -> int | None:
    """The position of a column given by name, or by number from 1."""
    if plain(wanted) in names:
        return names.index(plain(wanted))
    return int(wanted) - 1 if wanted.isdecimal() and 1 <= int(wanted) <= width else None


def is_blank(row: Row) -> bool:
    return not any(map(bytes.strip, row))


def is_number(cell: bytes) -> bool:
    return cell.strip().lstrip(b"+-").replace(b",", b".").replace(b".", b"", 1).isdigit()


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _words(values: Sequence[bytes]) -> float:
    """The usual length in words, counting long unspaced text as several."""
    return median(max(len(value[:400].split()), len(value) // 16) for value in values or [b""])


def _is_label_like(values: Sequence[bytes]) -> bool:
    mostly_filled = 2 * values.count(b"") < len(values)
    return mostly_filled and len(set(values)) <= 0.75 * len(values) and _words(values) <= 4


class Columns:
    """What the first rows of a delimited file show about it."""

    def __init__(self, name: str, rows: Rows, layout: Layout) -> None:
        self.name, self.layout = name, layout
        kept = [at for at, row in enumerate(rows.cells[:20]) if not is_blank(row)]
        # A header is the first row, or follows only title rows, which have at most one cell.
        wide = [at for at in kept if _filled(rows.cells[at]) > 1]
        titles = kept.index(wide[0]) if wide else 0
        tabular = len(wide) > 1 and titles <= 5 and 2 * len(wide) > len(kept) - titles
        top = kept[titles if tabular else 0] if kept else 0
        body = rows.cells[top + 1 :]
        self.sample = [row for row in body[:: len(body) // _SAMPLE + 1] if not is_blank(row)]
        self.line = rows.lines[top]
        self.header: list[str] = []
        self.skip = 0  # rows before the data
        if self._is_header(rows.cells[top]):
            self.header, self.skip = [cell.decode().strip() for cell in rows.cells[top]], top + 1
        else:
            self.sample.insert(0, rows.cells[top])
        self.top = top
        self.names = [plain(name) for name in self.header]
        self.width = len(self.header) or Counter(map(len, self.sample)).most_common(1)[0][0]
        # Spreadsheets save empty columns at the right.
        while self.width > 1 and not any(
            [*self.names[self.width - 1 :], *self.values(self.width - 1)]
        ):
            self.width -= 1

    def values(self, column: int) -> list[bytes]:
        return [row[column].strip() for row in self.sample if column < len(row)]

    def _is_header(self, row: Row) -> bool:
        layout = self.layout
        columns = [self.values(column) for column in range(len(row))]
        recurs = any(
            cell.strip() in column for cell, column in zip(row, columns, strict=True) if cell
        )
        if layout.header is not None:
            return layout.header and not (layout.shared and recurs)
        names = [plain(cell[:200].decode(errors="replace")) for cell in row]
        asked = [name for name in (layout.label, layout.id, *layout.text) if name]
        if any(not name.isdecimal() and plain(name) in names for name in asked):
            return True
        if layout.shape and layout.shape.header:
            return 2 * len(set(names) & set(map(plain, layout.shape.header))) > len(names)
        if layout.table:
            return self._heads_table(row, names, columns)
        if recurs or any(cell.strip().decode() in (layout.known or ()) for cell in row):
            return False
        if any(len(name.split()) > 4 or len(name) > 40 or name.endswith(".") for name in names):
            return False
        named = sum(bool(_NAMES.intersection(name.split())) for name in names)
        if named >= min(len(names), 2) and _NAMES.intersection(names):
            return True
        evidence = list(zip(row, names, columns, strict=True))
        # A word above a column of numbers is its name, unless a sentence stands beside it.
        brief = all(len(name.split()) <= 2 for name in names)
        if (brief or named) and any(
            c and n and not is_number(v) and all(map(is_number, c)) for v, n, c in evidence
        ):
            return True
        odd_label = [n for _, n, c in evidence if c and _is_label_like(c)]
        odd_text = [n for _, n, c in evidence if len(n.split()) <= 2 and _words(c) >= 4]
        fitting = {*odd_label} & {*LABEL_NAMES} or {*odd_text} & {*TEXT_NAMES} or "id" in names
        if fitting or (named >= 2 and odd_text):
            return True
        if odd_label and odd_text:
            self._refuse_to_guess()
        return False

    def _refuse_to_guess(self) -> NoReturn:
        raise DataError(
            f"{self.name}:{self.line}: this row may be a header, or data unlike the rest; "
            "say which with --input-header or --no-input-header"
        )

    def _heads_table(self, row: Row, names: list[str], columns: list[list[bytes]]) -> bool:
        """Whether a row has a word above a column of numbers, or no value that recurs below."""
        pairs = [
            (cell.strip(), [value for value in column if value.lower() not in MISSING])
            for cell, column in zip(row, columns, strict=True)
            if cell.strip().lower() not in MISSING
        ]
        if any(cell in column or is_number(cell) for cell, column in pairs):
            return False
        if any(column and all(map(is_number, column)) for _, column in pairs):
            return True
        if _NAMES.intersection(names):
            return True
        # A few queries prove nothing, and their training table had no header.
        if self.layout.shape or not all(c and _is_label_like(c) for _, c in pairs):
            return False
        if len(self.sample) < 50:
            self._refuse_to_guess()
        return True

    def require(self, option: str, wanted: str) -> int:
        column = find(wanted, self.names, self.width)
        if column is None:
            there = ", ".join(self.header) or f"1 to {self.width}"
            raise DataError(
                f"{self.name}:{self.line}: no column {wanted!r} for {option}; there are {there}"
            )
        return column

    def named(self, choices: Sequence[str], taken: Sequence[int | None] = ()) -> list[int]:
        """The columns with these names or, failing that, with one of them as a word."""
        free = [(at, name) for at, name in enumerate(self.names) if at not in taken]
        exact = [at for choice in choices for at, name in free if name == choice]
        return exact or [at for choice in choices for at, name in free if choice in name.split()]

    def id(self) -> int | None:
        wanted = self.layout.id
        if wanted and not self.layout.labelled:
            return self.require("--id", wanted)
        # Training data need not have the queries' id column.
        return find(wanted if wanted and self.width > 2 else "id", self.names, self.width)

    def label(self, taken: Sequence[int | None]) -> int | None:
        """The label's column. Only labelled data must have one."""
        layout = self.layout
        if layout.label and layout.labelled:
            return self.require("--label", layout.label)
        if layout.label and (column := find(layout.label, self.names, self.width)) is not None:
            return None if self.width == 1 or column in taken else column
        if named := self.named(LABEL_NAMES, taken):
            return named[0]
        prose = self.named(TEXT_NAMES)
        free = [at for at in range(self.width) if at not in taken and at not in prose]
        if self.width == 1 or (len(free) == 1 and layout.labelled):
            return free[0] if layout.labelled and free else None
        likely = [at for at in free if _is_label_like(self.values(at))]
        if likely[:1] == [0] and not self.header and layout.format == "tsv":
            return 0  # label<TAB>text, whatever tabs the text holds
        if len(likely) == 1 or not layout.labelled:
            return likely[0] if len(likely) == 1 else None
        if self.width == 2 and len(free) == 2:
            first, second = (median(map(len, self.values(at) or [b""])) for at in free)
            return int(first > 2 * second and _words(self.values(0)) > _words(self.values(1)))
        raise DataError(
            f"{self.name}:{self.line}: cannot tell which of {self.width} columns is the label; "
            "name it with --label, and the text with --text"
        )

    def text(self, taken: Sequence[int | None]) -> list[int]:
        """The text's columns, when --text does not give them."""
        if named := self.named(TEXT_NAMES, taken):
            return sorted(set(named))
        free = [at for at in range(self.width) if at not in taken]
        if len(free) == 1 or not (free or self.header):
            return free or [self.width]  # without one, each row is reported as lacking its text
        if self.header and (self.layout.labelled or not free):
            raise DataError(
                f"{self.name}:{self.line}: cannot tell which column is the text; "
                f"name it with --text, from {', '.join(self.header)}"
            )
        wordy = [at for at in free if _words(self.values(at)) >= 2]
        return wordy or [max(free, key=lambda at: sum(map(len, self.values(at))))]
