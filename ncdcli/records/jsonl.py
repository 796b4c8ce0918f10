"""Records from JSON Lines: an object, or just a string, on each line."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ncdcli import limits
from ncdcli.errors import DataError
from ncdcli.records.batch import Layout, Records, check_labelled
from ncdcli.records.columns import LABEL_NAMES, TEXT_NAMES, find, plain
from ncdcli.records.delimited import records_of
from ncdcli.records.rows import Rows
from ncdcli.records.streams import Block, utf8

Fields = tuple[str | None, str | None, list[str]]


def _fields(layout: Layout, keys: tuple[str, ...]) -> Fields:
    """The keys of the id, the label and the text. Raises ValueError with what to tell the user."""
    names = [plain(key) for key in keys]

    def present(choices: Sequence[str]) -> list[str]:
        found = (find(choice, names, len(keys)) for choice in choices)
        return [keys[at] for at in found if at is not None]

    ids = present([layout.id or "id"])[:1]
    labels = present([layout.label] if layout.label else LABEL_NAMES)[:1]
    others = [key for key in keys if key not in ids + labels]
    texts = present(layout.text) if layout.text else [k for k in present(TEXT_NAMES) if k in others]
    if layout.shared and len(texts) < len(layout.text):
        return _fields(replace(layout, text=()), keys)
    if not texts and not layout.text and len(others) == 1:
        texts = others
    for option, missing in (
        ("label", layout.labelled and not labels),
        ("text", len(texts) < max(len(layout.text), 1)),
        ("id", layout.id and not layout.labelled and not ids),
    ):
        if missing:
            raise ValueError(f"no {option} field among {', '.join(keys)}; name it with --{option}")
    return next(iter(ids), None), next(iter(labels), None), texts


_TOO_DEEP = f"nested deeper than the limit of {limits.JSON_DEPTH} levels; flatten it"


def _text_of(value: Any) -> str:
    if isinstance(value, str) or value is None:
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [node for node in level if isinstance(node, dict | list)]:
        level = [x for node in level for x in (node.values() if isinstance(node, dict) else node)]
        depth += 1
    return depth


def _parse(line: bytes) -> Any:
    try:
        value = json.loads(line.decode()) if line.strip() else ""
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError as error:
        raise ValueError(
            f"not JSON ({getattr(error, 'msg', error)}); write one object on each line"
        ) from None
    if len(line) > 2 * limits.JSON_DEPTH and _depth(value) > limits.JSON_DEPTH:
        raise ValueError(_TOO_DEEP)
    if not isinstance(value, (dict, str)):
        raise ValueError("neither a JSON object nor a string; write one object on each line")
    return value


def _take(
    value: Any, fields: Callable[[tuple[str, ...]], Fields], labelled: bool
) -> tuple[str, str, str]:
    """The id, label and text."""
    if isinstance(value, str):
        return "", "", value
    id_key, label_key, text_keys = fields(tuple(value))
    label, text = value.get(label_key) if labelled else "", value[text_keys[0]]
    if type(label) is type(text) is str and id_key is None and len(text_keys) == 1:
        return "", label, text
    if isinstance(label, list | dict):
        raise ValueError(f"{label_key} holds several values; give each record one label")
    text = " ".join(filter(None, (_text_of(value[key]) for key in text_keys)))
    return _text_of(value.get(id_key)), _text_of(label), text


def _as_table(name: str, blocks: Iterator[Block]) -> Iterator[Rows]:
    """Rows of cells, under a header of the first object's keys."""
    keys: list[str] = []
    for block in blocks:
        numbers, cells = [], []
        for number, line in enumerate(block.lines(), block.line):
            try:
                value = _parse(line) or {}
                if not isinstance(value, dict) or (keys and value.keys() - keys):
                    raise ValueError(
                        "a field that the first record lacks; give all the same fields"
                    )
            except ValueError as error:
                raise DataError(f"{name}:{number}: {error}") from None
            new = [list(value)] if value and not keys else []
            keys = keys or list(value)
            for row in [*new, [_text_of(value.get(key)) for key in keys]] if keys else ():
                numbers.append(number)
                cells.append(list(map(utf8, row)))
        if cells:
            yield Rows(numbers, cells)


def read(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    if layout.table:
        yield from records_of(name, _as_table(name, blocks), "\t", replace(layout, header=True))
        return
    fields = lru_cache(maxsize=256)(partial(_fields, layout))
    label_of = lru_cache(limits.CLASSES)(lambda label: utf8(label).decode().strip())
    for block in blocks:
        batch, lines = Records(), []
        for number, line in enumerate(block.lines(), block.line):
            if layout.known is None and not line.strip():
                continue
            try:
                value = _parse(line)
                identifier, label, text = _take(value, fields, layout.labelled)
            except ValueError as error:
                raise DataError(f"{name}:{number}: {error}") from None
            lines.append(number)
            batch.ids.append(identifier or str(number))
            batch.items.append(utf8(text))
            if layout.labelled:
                batch.labels.append(label_of(label))
            if layout.keep:
                batch.wholes.append(value)
        if layout.labelled:
            check_labelled(name, lines, batch)
        yield batch
