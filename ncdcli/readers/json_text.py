"""Records from JSON Lines, and from a JSON document. A record is an object, or just a string."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ncdcli.core import limits
from ncdcli.core.errors import DataError
from ncdcli.core.records import Records
from ncdcli.readers.layout import Layout
from ncdcli.readers.objects import Objects, records_of_objects
from ncdcli.readers.streams import Block

_TOO_DEEP = f"nested deeper than the limit of {limits.JSON_DEPTH} levels; flatten it"
_NOT_SPACE = re.compile(r"\S")


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [node for node in level if isinstance(node, dict | list)]:
        level = [x for node in level for x in (node.values() if isinstance(node, dict) else node)]
        depth += 1
    return depth


def _check_record(where: str, value: Any, may_be_deep: bool) -> None:
    if may_be_deep and _depth(value) > limits.JSON_DEPTH:
        raise DataError(f"{where}: {_TOO_DEEP}")
    if not isinstance(value, dict | str):
        raise DataError(f"{where}: neither a JSON object nor a string; make each record an object")


def _plain_objects(data: bytes) -> list[Any] | None:
    """If each line is one shallow object, as is usual. As one array they parse twice as fast."""
    array = data[:-1].replace(b"\n", b",\n")
    count = len(array) - len(data) + 2
    if data.count(b"}\n{") != count - 1:
        return None
    try:
        values = json.loads(f"[{array.decode()}]")
    except (ValueError, RecursionError):
        return None
    if len(values) != count or set(map(type, values)) != {dict}:
        return None
    fields = set(map(type, chain.from_iterable(map(dict.values, values))))
    is_shallow = fields.isdisjoint((list, dict)) or _depth(values) <= limits.JSON_DEPTH
    return values if is_shallow else None


def _parse_lines(name: str, block: Block, keep_blanks: bool) -> Objects:
    if objects := _plain_objects(block.data):
        return Objects(range(block.line, block.line + len(objects)), objects)
    numbers, values = [], []
    for number, line in enumerate(block.data.decode().split("\n")[:-1], block.line):
        if not line.strip():
            if not keep_blanks:
                continue
            line = '""'
        try:
            value = json.loads(line)
        except RecursionError:
            raise DataError(f"{name}:{number}: {_TOO_DEEP}") from None
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise DataError(
                f"{name}:{number}: not JSON ({cause}); write one object on each line"
            ) from None
        may_be_deep = len(line) > 2 * limits.JSON_DEPTH
        if may_be_deep or type(value) is not dict:
            _check_record(f"{name}:{number}", value, may_be_deep)
        numbers.append(number)
        values.append(value)
    return Objects(numbers, values)


def read_lines(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    is_query = layout.known is not None  # a blank query still gets its row of output
    return records_of_objects(name, (_parse_lines(name, b, is_query) for b in blocks), layout)


def _top_level_values(name: str, text: str) -> Iterator[Any]:
    """One value, or several in a row as jq prints them."""
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except RecursionError:
            raise DataError(f"{name}: {_TOO_DEEP}") from None
        except ValueError as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise DataError(
                f"{name}:{line}: not JSON ({cause}); give an array of objects"
            ) from None
        yield value


def _unwrapped(name: str, document: Any) -> Any:
    """The array in a document such as {"version": 1, "data": [{...}, {...}]}."""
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


def read_document(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    values = list(_top_level_values(name, "".join(block.data.decode() for block in blocks)))
    if len(values) == 1:
        values = [_unwrapped(name, values[0])]
    records = [item for value in values for item in (value if type(value) is list else [value])]
    for number, record in enumerate(records, 1):
        _check_record(f"{name}:{number}", record, may_be_deep=True)
    return records_of_objects(name, [Objects(range(1, len(records) + 1), records)], layout)
