"""The text of values and rows: as TSV, as one JSON object a line, or safe for a terminal."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

CellColumns = Sequence[Sequence[Any]]
ABSENT = ...  # the cell of a record that lacks its column. Unlike `object()`, it survives pickling

_ESCAPES = {"\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\"}
_IN_TSV = re.compile(r"[\t\n\r\\]")
_ON_TERMINAL = re.compile(r"[\x00-\x1f\x7f-\x9f\\]")  # these could move the cursor, or worse
_STORED_DECIMALS = 6  # of a result where it is a number, and not text: those of a distance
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


def encoded(text: str) -> bytes:
    """Output is UTF-8 in every locale, and a file's name keeps its bytes."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # half a surrogate pair, from an escape in JSON
        return text.encode(errors="backslashreplace")


class Cells(list[Any]):
    """Values that take a cell each in TSV, where other lists share one."""


class InputCells(list[Any]):
    """A column of the input, made fit for the output's format. It is never rounded or reworded."""

    arrays: list[tuple[int, Any]]  # each stretch's length, with its Arrow array if it has one

    @classmethod
    def of(cls, values: Sequence[Any]) -> "InputCells":
        cells = cls(values)
        cells.arrays = [(len(values), None)] if values else []
        return cells

    def add(self, more: "InputCells") -> None:
        self.extend(more)
        self.arrays += more.arrays


def cell_text(value: Any) -> str:
    """A value of the input as text, with nothing lost. Lists and objects are written as JSON."""
    if value is None or value is ABSENT:
        return ""
    if isinstance(value, bool | list | dict):
        import json

        return json.dumps(value, ensure_ascii=False)
    return str(value)


def rounded(values: Sequence[Any]) -> Sequence[Any]:
    """A column for a format that has numbers."""
    if isinstance(values, InputCells):
        return values
    return [round(x, _STORED_DECIMALS) if isinstance(x, float) else x for x in values]


def plain_cells(values: Sequence[Any]) -> Sequence[Any]:
    """Like `rounded`, with a result's lists written out as they are in TSV."""
    if isinstance(values, InputCells):
        return values
    return [as_text(x) if isinstance(x, list | tuple | dict) else x for x in rounded(values)]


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
    if isinstance(values, InputCells):
        present = (None if value is ABSENT else value for value in values)
        return map(json.JSONEncoder(ensure_ascii=False, default=str).encode, present)
    encode = repr if kinds == {float} else json.JSONEncoder(ensure_ascii=False).encode
    return map(encode, rounded(values))


def json_lines(names: Sequence[str], columns: CellColumns) -> bytes:
    import json

    keys = (json.dumps(name, ensure_ascii=False).replace("%", "%%") for name in names)
    template = "{" + ", ".join(f"{key}: %s" for key in keys) + "}\n"
    lines = map(template.__mod__, zip(*map(_json_cells, columns), strict=True))
    # JSON must be valid UTF-8, so a stray byte in a file's name is written as an escape.
    return "".join(lines).encode(errors="backslashreplace")


def as_texts(name: str, values: Sequence[Any]) -> Sequence[str]:
    """A column of one type is formatted in one pass, which is several times faster."""
    decimals, kinds = decimals_of(name), set(map(type, values))
    if kinds == {float}:
        return list(map(f"{{:.{decimals}f}}".format, values))
    if kinds == {int}:
        return list(map(str, values))
    return values if kinds == {str} else [as_text(value, decimals) for value in values]


def _tsv_cells(name: str, values: Sequence[Any], terminal: bool) -> Sequence[str]:
    if values and isinstance(values[0], Cells):
        return ["\t".join(_tsv_cells(name, cells, terminal)) for cells in values]
    texts = as_texts(name, values)
    if (_ON_TERMINAL if terminal else _IN_TSV).search("".join(texts)):
        return [escaped(text, terminal) for text in texts]
    return texts


def tsv_lines(names: Sequence[str], columns: CellColumns, terminal: bool) -> bytes:
    cells = [_tsv_cells(*column, terminal) for column in zip(names, columns, strict=True)]
    return encoded("\n".join([*map("\t".join, zip(*cells, strict=True)), ""]))


def write_lines(stream: BinaryIO, lines: Iterable[str]) -> None:
    stream.writelines(encoded(printable(line) + "\n") for line in lines)
