"""Lines up a result and the input's own columns under one header.

The input's columns are all that any record has, in order of first appearance. So where later
records may bring more, the rows wait in a temporary file, unless the input may never end.
"""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple

from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.schema import plain_name
from ncdcli.writers import InputName, repeats_input
from ncdcli.writers.csv_text import defused
from ncdcli.writers.originals import InputColumns, Title, absent
from ncdcli.writers.rows import CellColumns

_CLASH_PREFIX = "ncd_"  # for a column of ours whose name the input has taken
_SPOOLED_BYTES = 1 << 24  # of waiting rows stay in memory, so that a small run needs no disk
_NAMES_LISTED = 20  # in a message: about two lines


class _Key(NamedTuple):
    at: int  # among the names that were asked for
    title: Title | None = None  # if that name stands for all the columns of a record


class _Batch(NamedTuple):
    rows: int
    columns: dict[_Key, Sequence[Any]]


def _spooled(batches: Iterable[_Batch]) -> Iterator[_Batch]:
    """Take all the batches before the first is given."""
    with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as spool:
        count = 0
        for batch in batches:
            pickle.dump(batch, spool)
            count += 1
        spool.seek(0)
        for _ in range(count):
            yield pickle.load(spool)


class Alignment:
    def __init__(self, names: Sequence[str], format: str, *, spreads: bool) -> None:
        """If it `spreads` records, each of their columns becomes one of the output."""
        self._names, self._format, self._spreads = names, format, spreads
        self._keys: dict[_Key, None] = {}  # each column so far, in order
        self._unfound = {at for at, name in enumerate(names) if isinstance(name, InputName)}
        self._last: dict[int, InputColumns] = {}  # the latest records, for messages
        self._from_csv: set[_Key] = set()  # whose names are copied, and so never defused

    def _of_input(self, at: int, own: InputColumns) -> Mapping[_Key, Sequence[Any]]:
        self._last[at] = own
        if own.wanted is not None:
            found = own.columns(self._format).get(Title(own.wanted))
            if found:
                self._unfound.discard(at)
            return {_Key(at): found or absent(len(own), self._format)}
        if not self._spreads:
            return {_Key(at): own.whole(self._format)}
        columns = {_Key(at, title): cells for title, cells in own.columns(self._format).items()}
        if own.is_csv:
            self._from_csv.update(columns)
        return columns

    def _taken_apart(self, batch: Sequence[Any]) -> _Batch:
        columns: dict[_Key, Sequence[Any]] = {}
        for at, column in enumerate(batch):
            if isinstance(column, InputColumns):
                columns.update(self._of_input(at, column))
            else:
                columns[_Key(at)] = column
        self._keys |= dict.fromkeys(columns)
        return _Batch(len(batch[0]), columns)

    def _check_found(self) -> None:
        if self._unfound:
            at = min(self._unfound)
            source, names = self._last[at].records.source, self._last[at].names()
            raise UsageError(
                f"--columns {self._names[at]}: neither the result nor the input has such a "
                f"column; {source} has {', '.join(names[:_NAMES_LISTED])}"
            )

    def _header_alone(self, batch: Sequence[Any]) -> list[str]:
        """With no rows, a name stands for itself unless its input has a header."""
        keys = list(self._taken_apart(batch).columns) if batch else []
        keys += map(_Key, set(range(len(self._names))) - {key.at for key in keys})
        return self._header(sorted(keys, key=attrgetter("at")))

    def _all_taken_apart(
        self, batches: Iterable[Sequence[Any]], may_vary: bool
    ) -> Iterator[_Batch]:
        for batch in map(self._taken_apart, batches):
            if not may_vary:
                self._check_found()
            yield batch
        self._check_found()

    def _header(self, keys: Sequence[_Key]) -> list[str]:
        """The input's columns keep their names. Any other that would repeat one gives way."""
        whole = [key for key in keys if self._names[key.at] == "record"]
        others = [key for key in keys if self._names[key.at] != "record"]
        copied = [key for key in others if repeats_input(self._names[key.at])]
        answers = [key for key in others if not repeats_input(self._names[key.at])]
        header: dict[_Key, str] = {}
        for some in (whole, copied, answers):
            taken = set(map(plain_name, header.values()))
            for key in some:
                name = self._names[key.at]
                if key.title:
                    name = name.removesuffix("record") + key.title.name
                while plain_name(name) in taken:
                    name = _CLASH_PREFIX + name
                is_safe = self._format != "csv" or key in self._from_csv
                header[key] = name if is_safe else defused([name])[0]
        return [header[key] for key in keys]

    def _in_order(self, batches: Iterable[_Batch], keys: list[_Key]) -> Iterator[CellColumns]:
        known = set(keys)
        for rows, columns in batches:
            if late := [key for key in columns if key not in known]:
                at, title = late[0]
                raise DataError(
                    f"{self._last[at].records.source}: the column {title and title.name!r} came "
                    "after the header was printed; add -o FILE, which waits for every column"
                )
            yield [columns.get(key) or absent(rows, self._format) for key in keys]

    def lined_up(
        self, batches: Iterable[Sequence[Any]], *, may_wait: bool, joins_files: bool
    ) -> tuple[Sequence[str], list[str], Iterator[CellColumns]]:
        """Return the name that asked for each column, the header, and the batches under it."""
        batches = iter(batches)
        first: Sequence[Any] = []
        for first in batches:
            if len(first[0]):
                break
        else:
            header = self._header_alone(first)
            return header, header, iter([])
        batches = (batch for batch in batches if len(batch[0]))
        may_vary = joins_files or any(isinstance(x, InputColumns) and x.may_vary for x in first)
        parts = self._all_taken_apart(chain([first], batches), may_vary)
        if may_vary and may_wait and (self._spreads or self._unfound):
            # Parquet is held whole in any case, and a slice of an array would pickle all of it.
            parts = iter(list(parts)) if self._format == "parquet" else _spooled(parts)
        opening = list(islice(parts, 1))
        keys = sorted(self._keys, key=attrgetter("at")) or [_Key(0)]
        asked = [self._names[key.at] for key in keys]
        return asked, self._header(keys), self._in_order(chain(opening, parts), keys)
