"""Records from objects with named fields, as JSON and Parquet hold them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from ncdcli.core import progress
from ncdcli.core.errors import DataError
from ncdcli.core.records import Records, joined_labels, plain_name
from ncdcli.readers.layout import Layout
from ncdcli.readers.streams import utf8
from ncdcli.readers.tables.columns import SAMPLE_ROWS, Columns, NoLabels
from ncdcli.readers.tables.delimited import records_of
from ncdcli.readers.tables.rows import Rows

_MOST_KEY_SETS = 256  # whose fields are remembered


class Objects(NamedTuple):
    lines: Sequence[int]  # where each starts or, in a format without lines, its number
    values: list[Any]  # each a dict, or a string that is only a text


class _Fields(NamedTuple):
    id: str | None
    label: str | None
    text: list[str]
    group: str | None = None


def text_of(value: Any) -> str:
    """Any value as a cell of a table would hold it."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how a data frame writes a gap
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _cells(value: dict[str, Any], keys: Iterable[str]) -> list[bytes]:
    return [utf8(text_of(value.get(key))) for key in keys]


def _choose_fields(name: str, line: int, sample: list[dict[str, Any]], layout: Layout) -> _Fields:
    keys = list({plain_name(key): key for value in sample for key in value}.values())
    if not keys:
        return _Fields(None, None, [])
    columns = Columns(f"{name}:{line}", keys, [_cells(value, keys) for value in sample], layout)
    roles = columns.roles()
    progress.note(f"{name}: format {layout.format}, {columns.describe(roles)}")
    places = roles.id, roles.label, roles.group
    identity, label, group = (None if at is None else keys[at] for at in places)
    return _Fields(identity, label, [keys[at] for at in roles.text], group)


class _FieldFinder:
    """Labelled objects share one choice of fields, so that a missing label is never made up for
    by another field. Other objects are each read by the keys that they have."""

    def __init__(self, name: str, layout: Layout) -> None:
        self._name, self._layout = name, layout
        self._common: _Fields | None = None
        self._by_keys: dict[tuple[str, ...], _Fields] = {}

    def of(self, batch: Objects, row: int) -> _Fields:
        keys = tuple(batch.values[row])
        if keys not in self._by_keys:
            if len(self._by_keys) == _MOST_KEY_SETS:
                self._by_keys.clear()
            self._by_keys[keys] = self._choose(batch, row, keys)
        return self._by_keys[keys]

    def _choose(self, batch: Objects, row: int, keys: tuple[str, ...]) -> _Fields:
        name, line, layout = self._name, batch.lines[row], self._layout
        sample = [value for value in batch.values[row:][:SAMPLE_ROWS] if isinstance(value, dict)]
        if not layout.labelled:
            alike = [value for value in sample if tuple(value) == keys]
            return _choose_fields(name, line, alike, layout)
        self._common = common = self._common or _choose_fields(name, line, sample, layout)
        own = {plain_name(key): key for key in keys}  # one field may be spelt in two ways
        singles = common.id, common.label, common.group
        identity, label, group = (key and own.get(plain_name(key)) for key in singles)
        texts = [own[plain_name(key)] for key in common.text if plain_name(key) in own]
        return _Fields(identity, label, texts, group)


def _as_rows(name: str, batches: Iterable[Objects]) -> Iterator[Rows]:
    """Rows of cells, under a header of the first object's keys."""
    keys: list[str] = []
    for batch in batches:
        lines, cells = [], []
        for line, value in zip(*batch, strict=True):
            value = value or {}
            if not isinstance(value, dict) or (keys and value.keys() - keys):
                raise DataError(
                    f"{name}:{line}: a field that the first record lacks; give all the same fields"
                )
            if value and not keys:
                keys = list(value)
                lines.append(line)
                cells.append(list(map(utf8, keys)))
            if keys:
                lines.append(line)
                cells.append(_cells(value, keys))
        if cells:
            yield Rows(lines, cells)


def _cell_texts(values: list[Any]) -> list[str]:
    return values if set(map(type, values)) <= {str} else list(map(text_of, values))


def _labels(name: str, lines: Sequence[int], key: str | None, values: list[Any]) -> list[str]:
    if not {list, dict}.isdisjoint(map(type, values)):
        values = list(values)
        for at, label in enumerate(values):
            if isinstance(label, list) and not any(isinstance(x, list | dict) for x in label):
                values[at] = joined_labels(map(text_of, label))
            elif isinstance(label, list | dict):
                raise DataError(
                    f"{name}:{lines[at]}: {key} holds an object; "
                    "give each record a label, or a list of them"
                )
    texts = _cell_texts(values)
    labels = {text: utf8(text).decode().strip() for text in set(texts)}
    return list(map(labels.__getitem__, texts))


def _add_run(name: str, records: Records, run: Objects, fields: _Fields, layout: Layout) -> None:
    """Objects that have the same keys are taken a field at a time."""

    def column(key: str | None) -> list[Any]:
        return [""] * len(run.values) if key is None else list(map(itemgetter(key), run.values))

    texts, *more = [_cell_texts(column(key)) for key in fields.text] or [column(None)]
    if more:
        texts = [" ".join(filter(None, parts)) for parts in zip(texts, *more, strict=True)]
    records.items += map(str.encode if all(map(str.isascii, texts)) else utf8, texts)
    records.ids += _cell_texts(column(fields.id))
    if layout.labelled:
        records.labels += _labels(name, run.lines, fields.label, column(fields.label))
        if layout.group:
            records.groups += _cell_texts(column(fields.group))


def _keys(value: Any) -> tuple[str, ...] | None:
    return tuple(value) if isinstance(value, dict) else None


def records_of_objects(name: str, batches: Iterable[Objects], layout: Layout) -> Iterator[Records]:
    if layout.table:
        rows = _as_rows(name, batches)
        yield from records_of(name, rows, replace(layout, header=True), layout.format or "")
        return
    finder = _FieldFinder(name, layout)
    for batch in batches:
        records = Records(lines=batch.lines, originals=batch.values if layout.keep else [])
        are_objects = set(map(type, batch.values)) == {dict}
        for keys, some in groupby(batch.values, tuple if are_objects else _keys):
            start, values = len(records.items), list(some)
            if keys is not None:
                fields = finder.of(batch, start)
            elif layout.may_lack_labels:
                raise NoLabels
            else:
                fields, values = _Fields(None, None, ["text"]), [{"text": x} for x in values]
            run = Objects(batch.lines[start : start + len(values)], values)
            _add_run(name, records, run, fields, layout)
        yield records
