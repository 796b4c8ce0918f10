"""Rows as flat JSON objects: one on each line, or all in an array."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, BinaryIO

from ncdcli.writers.names import distinct
from ncdcli.writers.rows import ABSENT, CellColumns, rounded

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode


def _finite(value: Any) -> Any:
    """JSON has no NaN, which stands for a missing value, and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _text(value: Any) -> str:
    """A decimal keeps all its digits."""
    if isinstance(value, Decimal):
        return str(value)
    return _encode(value if isinstance(value, str) else _finite(value))


def _objects(names: Sequence[str], batches: Iterable[CellColumns]) -> Iterator[bytes]:
    """An object gains no field that only other records have."""
    keys = list(map(_encode, distinct(names)))
    for batch in batches:
        for row in zip(*map(rounded, batch), strict=True):
            pairs = zip(keys, row, strict=True)
            fields = ", ".join(f"{key}: {_text(x)}" for key, x in pairs if x is not ABSENT)
            yield f"{{{fields}}}".encode(errors="backslashreplace")


def write_objects(stream: BinaryIO, names: Sequence[str], batches: Iterable[CellColumns]) -> None:
    stream.writelines(line + b"\n" for line in _objects(names, batches))


def write_array(stream: BinaryIO, names: Sequence[str], batches: Iterable[CellColumns]) -> None:
    stream.write(b"[")
    for number, line in enumerate(_objects(names, batches)):
        stream.write((b",\n" if number else b"\n") + line)
    stream.write(b"\n]\n")
