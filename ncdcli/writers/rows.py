"""Rows of results, as TSV or as one JSON object a line."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

Columns = Sequence[Sequence[Any]]

_ESCAPES = {"\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\"}
_IN_TSV = re.compile(r"[\t\n\r\\]")
_ON_TERMINAL = re.compile(r"[\x00-\x1f\x7f-\x9f\\]")  # these could move the cursor, or worse
_ROWS_AT_ONCE = 50_000  # so that their text takes little memory
_DECIMALS = {"distance": 6, "seconds": 2, "ratio": 2, "probability": 6, "unknown_below": 2}


def decimals_of(column: str) -> int:
    return _DECIMALS.get(column, 4)


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or f"\\x{ord(match[0]):02x}"


def escaped(text: str, terminal: bool = False) -> str:
    """A text as one TSV cell."""
    return (_ON_TERMINAL if terminal else _IN_TSV).sub(_escape, text)


def printable(text: str) -> str:
    """A text on one line with no control characters, for messages, tables and plots."""
    text = text.encode(errors="backslashreplace").decode()
    return _ON_TERMINAL.sub(lambda match: "\\" if match[0] == "\\" else _escape(match), text)


def encoded(text: str, errors: str = "surrogateescape") -> bytes:
    """Output is UTF-8 in every locale, and a file's name keeps its bytes."""
    try:
        return text.encode(errors=errors)
    except UnicodeEncodeError:  # half a surrogate pair, from an escape in JSON
        return text.encode(errors="backslashreplace")


class Cells(list[Any]):
    """Values that take a cell each in TSV, where other lists share one."""


def as_text(value: Any, decimals: int = 4) -> str:
    """A value for people to read. A list is joined by commas, and a dict's values by colons."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    if isinstance(value, dict):
        return ":".join(as_text(part, decimals) for part in value.values())
    if isinstance(value, list | tuple):
        return ", ".join(as_text(part, decimals) for part in value)
    return "" if value is None else str(value)


def _json_cells(values: Sequence[Any]) -> Iterable[str]:
    import json

    kinds = set(map(type, values))
    if kinds == {str}:
        return map(json.encoder.encode_basestring, values)
    rounded = (round(value, 6) if isinstance(value, float) else value for value in values)
    return map(repr if kinds == {float} else json.JSONEncoder(ensure_ascii=False).encode, rounded)


class Output(NamedTuple):
    """Where rows go, and in what form."""

    stream: BinaryIO
    format: str = "tsv"
    header: bool = False


class RowWriter:
    def __init__(self, output: Output, names: Sequence[str]) -> None:
        self._stream = output.stream
        self._names = names
        self._json = output.format == "json"
        self._terminal = output.stream.isatty()
        if output.header and not self._json:
            self._emit(["\t".join(escaped(name, self._terminal) for name in names)])

    def _emit(self, lines: Iterable[str], errors: str = "surrogateescape") -> None:
        self._stream.write(encoded("\n".join([*lines, ""]), errors))
        self._stream.flush()

    def _cells(self, name: str, values: Sequence[Any]) -> Sequence[str]:
        decimals, kinds = decimals_of(name), set(map(type, values))
        if kinds == {float}:
            return list(map(f"{{:.{decimals}f}}".format, values))
        if kinds == {int}:
            return list(map(str, values))
        if kinds == {Cells}:
            return ["\t".join(self._cells(name, cells)) for cells in values]
        texts = values if kinds == {str} else [as_text(value, decimals) for value in values]
        if (_ON_TERMINAL if self._terminal else _IN_TSV).search("".join(texts)):
            return [escaped(text, self._terminal) for text in texts]
        return texts

    def write_columns(self, columns: Sequence[Sequence[Any]]) -> None:
        """Write rows given as one sequence for each name, and flush them."""
        if not self._json:
            self._emit(map("\t".join, zip(*map(self._cells, self._names, columns), strict=True)))
            return
        import json

        keys = (json.dumps(name, ensure_ascii=False).replace("%", "%%") for name in self._names)
        template = "{" + ", ".join(f"{key}: %s" for key in keys) + "}"
        lines = map(template.__mod__, zip(*map(_json_cells, columns), strict=True))
        # JSON must be valid UTF-8, so a stray byte in a file's name is written as an escape.
        self._emit(lines, errors="backslashreplace")


def write_lines(stream: BinaryIO, lines: Iterable[str]) -> None:
    stream.writelines(encoded(printable(line) + "\n") for line in lines)


def write_batches(output: Output, names: Sequence[str], batches: Iterable[Columns]) -> None:
    """Write columns as `tsv` or `json`, each batch as it comes, or as a `table` once all have."""
    if output.format == "table":
        from ncdcli.writers import terminal

        held = list(batches)
        columns = [[value for batch in held for value in batch[at]] for at in range(len(names))]
        terminal.table(output.stream, names, columns)
        return
    writer = RowWriter(output, names)
    for batch in batches:
        writer.write_columns(batch)


def write_columns(output: Output, names: Sequence[str], columns: Columns) -> None:
    starts = range(0, len(columns[0]), _ROWS_AT_ONCE)
    batches = ([column[start : start + _ROWS_AT_ONCE] for column in columns] for start in starts)
    write_batches(output, names, batches)


def write_table(output: Output, names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    """The same for rows."""
    write_columns(output, names, [[row.get(name) for row in rows] for name in names])
