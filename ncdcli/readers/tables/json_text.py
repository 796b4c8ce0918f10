"""Tables from JSON Lines, and from a JSON document. A row is an object, or just a string."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ncdcli.core.errors import DataError
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import Block, Text
from ncdcli.readers.tables.objects import TOO_DEEP, Objects

_NOT_SPACE = re.compile(r"\S")


def _plain_objects(data: bytes) -> list[Any] | None:
    """Parse one object per line as a single array, which is twice as fast, or return None."""
    array = data[:-1].replace(b"\n", b",\n")
    count = len(array) - len(data) + 2
    if data.count(b"}\n{") != count - 1:
        return None
    try:
        values = json.loads(f"[{array.decode()}]")
    except (ValueError, RecursionError):
        return None
    return values if len(values) == count else None


def _parse_lines(name: str, block: Block, keep_blanks: bool) -> Objects:
    if objects := _plain_objects(block.data):
        return Objects(name, range(block.line, block.line + len(objects)), objects)
    numbers, values = [], []
    for number, line in enumerate(block.data.decode().split("\n")[:-1], block.line):
        if not line.strip():
            if not keep_blanks:
                continue
            line = '""'
        try:
            value = json.loads(line)
        except RecursionError:
            raise DataError(f"{name}:{number}: {TOO_DEEP}") from None
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise DataError(
                f"{name}:{number}: not JSON ({cause}); write one object on each line, "
                "or add -i lines"
            ) from None
        numbers.append(number)
        values.append(value)
    return Objects(name, numbers, values)


def parse_lines(text: Text, layout: Layout) -> Iterator[Objects]:
    are_queries = layout.labels is Labels.HIDDEN  # a blank query still gets its row of output
    for block in text:
        table = _parse_lines(text.name, block, are_queries)
        table.description = "jsonl"
        yield from [table] if table.lines else []


def _top_level_values(name: str, text: str) -> Iterator[Any]:
    """One value, or several in a row as jq prints them."""
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except RecursionError:
            raise DataError(f"{name}: {TOO_DEEP}") from None
        except ValueError as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise DataError(
                f"{name}:{line}: not JSON ({cause}); give an array of objects"
            ) from None
        yield value


def _unwrapped(name: str, document: Any) -> Any:
    """Extract the array from a document such as {"version": 1, "data": [{...}, {...}]}."""
    if not isinstance(document, dict):
        return document
    arrays = [k for k, v in document.items() if v and type(v) is list and type(v[0]) is dict]
    by_column = document and all(isinstance(part, list | dict) for part in document.values())
    if len(arrays) == 1:
        return document[arrays[0]]
    if arrays or by_column:
        raise DataError(
            f"{name}: an object that holds {', '.join(list(document)[:5])}; give one array of "
            "records, as pandas writes with orient='records'"
        )
    return document


def parse_document(text: Text, layout: Layout) -> Iterator[Objects]:
    text.is_held = True
    values = list(_top_level_values(text.name, "".join(block.data.decode() for block in text)))
    if len(values) == 1:
        values = [_unwrapped(text.name, values[0])]
    rows = [item for value in values for item in (value if type(value) is list else [value])]
    table = Objects(text.name, range(1, len(rows) + 1), rows)
    table.description = "json"
    yield from [table] if rows else []
