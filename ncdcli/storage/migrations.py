"""Gives a schema to model format 2 and to index format 1, which did not store how data was read."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ncdcli.core.items import content
from ncdcli.core.records import Records
from ncdcli.core.schema import Columns, Schema
from ncdcli.core.stored import Fields, Stored
from ncdcli.readers.streams import utf8
from ncdcli.readers.tables.objects import text_of

_SAMPLED_RECORDS = 1000  # enough that even a mostly empty column has some value

# Those formats also recognise the text and label columns by these names.
_EARLIER = Schema(
    text_names=(
        *("title", "headline", "subject", "summary", "description", "sentence", "review"),
        *("comment", "question", "query", "document", "tweet", "utterance", "abstract", "sequence"),
    ),
    label_names=("class", "category", "target", "intent", "sentiment", "topic", "tag"),
)


def _earlier_schema(stored: Stored) -> Fields:
    return _EARLIER.store() | {"documents_as_stored": stored.flag("whole_files")}


def model_with_schema(description: Fields) -> Fields:
    """Add a schema to a format 2 model, which stores columns only for a table of attributes."""
    stored = Stored(description).part("classifier")
    old, schema = description["classifier"], _earlier_schema(stored)
    if stored.has("table"):
        stored.part("table")  # which checks that it is an object
        more = {"delimiter": ",", "is_chosen": False, "are_attributes": True}
        schema["columns"] = old["table"] | more | {"text": old["table"].get("attributes")}
    return {"classifier": old | {"schema": schema}}


def index_with_schema(description: Fields) -> Fields:
    schema = _earlier_schema(Stored(description).part("collection"))
    more = {"schema": schema, "labels": np.frombuffer(b"[]", np.uint8)}
    return {"collection": description["collection"] | more}


def _text(row: dict[Any, Any], keys: Iterable[Any]) -> bytes:
    return b" ".join(utf8(" ".join(text_of(row.get(key)) for key in keys)).split())


def _keys_of_text(rows: list[tuple[dict[Any, Any], bytes]], keys: list[Any]) -> list[Any]:
    """Return the keys of the cells that join to give every row's text, or [] if none do."""
    found: list[Any] = []

    def begins_every_text(keys: list[Any]) -> bool:
        starts = ((_text(row, keys), text) for row, text in rows)
        return all(not start or (text + b" ").startswith(start + b" ") for start, text in starts)

    # Try the longest cells first, since a description cell may begin with the name cell.
    unused = sorted(keys, key=lambda key: -sum(len(_text(row, [key])) for row, _ in rows))
    while any(_text(row, found) != text for row, text in rows):
        key = next((key for key in unused if begins_every_text([*found, key])), None)
        if key is None:
            return []
        found.append(key)
        unused.remove(key)
    return found


def add_schema(records: Records) -> None:
    """Infer a format 1 index's schema by comparing its stored rows with their texts."""
    pairs = zip(records.originals[:_SAMPLED_RECORDS], records.items, strict=False)
    rows = [
        (row if isinstance(row, dict) else dict(enumerate(row)), b" ".join(content(item).split()))
        for row, item in pairs
        if isinstance(row, dict | list)
    ]
    keys: list[Any] = list(dict.fromkeys(key for row, _ in rows for key in row))
    text = list(map(keys.index, _keys_of_text(rows, keys)))
    if not text or records.kind.is_sequence:
        # A table that came through a pipe was read as lines.
        if not rows and any(b"\t" in x or x[:2] == b'{"' for x in map(content, records.items[:1])):
            records.schema = Schema(unit="lines")
        return
    if all(isinstance(key, str) for key in keys):
        records.schema = Schema(Columns(keys, len(keys), text, is_chosen=True))
    elif len(keys) == 2 and len(text) == 1:
        label = 1 - text[0]
        records.schema = Schema(Columns([], 2, text, label=label, delimiter="\t"))
        cells = (row[label:] if isinstance(row, list) else [] for row in records.originals)
        records.labels = [text_of(some[:1]).strip() for some in cells]
    else:
        records.schema = Schema(Columns([], len(keys), text, delimiter="\t", is_chosen=True))
