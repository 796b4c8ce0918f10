"""Takes records apart into the input's own columns, with the cells that a format needs."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, repeat
from typing import Any, NamedTuple

from ncdcli.core.headings import Heading, SheetCell
from ncdcli.core.records import Records
from ncdcli.core.schema import find_column, plain_name
from ncdcli.writers.csv_text import defused
from ncdcli.writers.rows import ABSENT, Cells, InputCells, cell_text

_TEXT_FORMATS = ("tsv", "csv", "table")


class Title(NamedTuple):
    """A column of the input."""

    name: str
    repeat: int = 0  # how many earlier columns of its file have this name


def _titles(names: Sequence[str]) -> Iterator[Title]:
    earlier: Counter[str] = Counter()
    for name in names:
        yield Title(name, earlier[name])
        earlier[name] += 1


def _as_object(original: Any, has_columns: bool) -> dict[str, Any]:
    """Name the cells of a row by their numbers. Among objects, a string is a text."""
    if isinstance(original, dict):
        return original
    if isinstance(original, list):
        return {str(number): cell for number, cell in enumerate(original, 1)}
    if has_columns:
        return {"text": original} if original else {}
    return {"record": original}


def _nested(value: Any, path: Sequence[str]) -> Any:
    """Follow a dotted name into a value. A name passes through a list."""
    if not path:
        return value
    if isinstance(value, list):
        return [found for part in value if (found := _nested(part, path)) is not ABSENT] or ABSENT
    fields = {plain_name(key): x for key, x in value.items()} if isinstance(value, dict) else {}
    return _nested(fields[path[0]], path[1:]) if path[0] in fields else ABSENT


class _Run:
    """Consecutive records that come from one table, or from none."""

    def __init__(self, records: Records, rows: slice, heading: Heading | None) -> None:
        self._heading = heading
        self._lines = [place[1] for place in records.places[rows] if place]
        originals = records.originals[rows]
        self.columns: list[Sequence[Any]]
        if heading and heading.names:
            cells = (row.values() if isinstance(row, dict) else row for row in originals)
            self.titles = list(_titles(heading.names))
            self.columns = list(zip(*cells, strict=True))
        else:
            objects = list(map(_as_object, originals, repeat(bool(records.schema.columns))))
            keys = dict.fromkeys(chain.from_iterable(objects))
            self.titles = list(map(Title, keys))
            self.columns = [[fields.get(key, ABSENT) for fields in objects] for key in keys]

    def cells(self, at: int, format: str) -> InputCells:
        heading, values = self._heading, self.columns[at]
        if heading and format not in _TEXT_FORMATS:
            values = heading.typed(at, self._lines, values)
        cells = _fit_for(format, values, is_csv=bool(heading and heading.is_csv))
        if heading and format == "parquet":
            cells.arrays = [(len(cells), heading.arrow(at, self._lines))]
        return cells

    def named(self, wanted: str, format: str) -> InputCells | None:
        """Return the column with this name or number, or a field nested in one, or None."""
        names = [plain_name(title.name) for title in self.titles]
        at = find_column(wanted, names, len(names) if self._heading else 0)
        if at is not None:
            return self.cells(at, format)
        top, *path = plain_name(wanted).split(".")
        column = self.columns[names.index(top)] if top in names else []
        values = [_nested(value, path) for value in column]
        return _fit_for(format, values) if values.count(ABSENT) < len(values) else None


def _fit_for(format: str, values: Sequence[Any], is_csv: bool = False) -> InputCells:
    are_texts = set(map(type, values)) == {str}
    if format in _TEXT_FORMATS and not are_texts:
        values = list(map(cell_text, values))
    elif format != "xlsx" and not are_texts:
        values = [x.value if isinstance(x, SheetCell) else x for x in values]
    return InputCells.of(defused(values) if format == "csv" and not is_csv else values)


def absent(count: int, format: str) -> InputCells:
    """The cells of rows that lack a column."""
    return InputCells.of(["" if format in _TEXT_FORMATS else ABSENT] * count)


@dataclass(frozen=True)
class InputColumns:
    """Stands among a result's columns for all of the input's own, or for the one that is wanted."""

    records: Records
    wanted: str | None = None

    def __len__(self) -> int:
        return len(self.records.ids)

    def __getitem__(self, rows: slice) -> "InputColumns":
        return replace(self, records=self.records.between(rows.start, rows.stop))

    @property
    def may_vary(self) -> bool:
        """Whether later records of the same file may have other columns."""
        heading = self.records.heading
        return bool(self.records.schema.columns) and not (heading and heading.names)

    @property
    def is_csv(self) -> bool:
        headings = {place and place[0] for place in self.records.places} or {self.records.heading}
        return all(heading and heading.is_csv for heading in headings)

    def whole(self, format: str) -> Sequence[Any]:
        """Each record as one value: for `-f json`, or for TSV with no header to line up under."""
        if format == "json":
            return self.records.originals
        return list(map(_own_cells, self.records.originals))

    def _runs(self) -> Iterator[tuple[int, _Run]]:
        places = self.records.places or [None] * len(self)
        start = 0
        for heading, run in groupby(place and place[0] for place in places):
            stop = start + len(list(run))
            yield start, _Run(self.records, slice(start, stop), heading)
            start = stop

    def names(self) -> list[str]:
        return list(dict.fromkeys(title.name for _, run in self._runs() for title in run.titles))

    def columns(self, format: str) -> dict[Title, InputCells]:
        """Return the columns that any of these records has, in order of first appearance."""
        columns: dict[Title, InputCells] = {}
        if not len(self) and self.records.heading:
            return {title: absent(0, format) for title in _titles(self.records.heading.names)}
        for start, run in self._runs():
            if self.wanted is None:
                own = {title: run.cells(at, format) for at, title in enumerate(run.titles)}
            else:
                found = run.named(self.wanted, format)
                own = {Title(self.wanted): found} if found else {}
            for title, cells in own.items():
                column = columns.setdefault(title, InputCells.of([]))
                column.add(absent(start - len(column), format))
                column.add(cells)
        for column in columns.values():
            column.add(absent(len(self) - len(column), format))
        return columns


def _own_cells(original: Any) -> Cells:
    if isinstance(original, str):
        return Cells([original])
    values = original.values() if isinstance(original, dict) else original
    return Cells(v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values)
