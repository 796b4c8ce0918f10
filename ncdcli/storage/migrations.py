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

_SAMPLED_RECORDS = 1000  # in which even a column that is mostly empty has some value


def model_with_schema(description: Fields) -> Fields:
    """It knew only the columns of a table of attributes."""
    stored = Stored(description).part("classifier")
    old, schema = description["classifier"], Schema().store()
    if stored.has("table"):
        stored.part("table")  # which checks that it is an object
        more = {"delimiter": ",", "is_chosen": False, "are_attributes": True}
        schema["columns"] = old["table"] | more | {"text": old["table"].get("attributes")}
    return {"classifier": old | {"schema": schema}}


def index_with_schema(description: Fields) -> Fields:
    Stored(description).part("collection")  # which checks that it is an object
    more = {"schema": Schema().store(), "labels": np.frombuffer(b"[]", np.uint8)}
    return {"collection": description["collection"] | more}


def _text(row: dict[str, Any], names: Iterable[str]) -> bytes:
    return utf8(" ".join(filter(None, (text_of(row.get(name)) for name in names))))


def schema_shown_by(records: Records) -> Schema:
    """An index kept each whole row beside its text, and so shows which columns that was made of."""
    pairs = zip(records.originals[:_SAMPLED_RECORDS], records.items, strict=False)
    rows = [(row, content(item)) for row, item in pairs if isinstance(row, dict)]
    header = list(dict.fromkeys(name for row, _ in rows for name in row))
    text: list[str] = []

    def begins_every_text(names: list[str]) -> bool:
        starts = ((_text(row, names), item) for row, item in rows)
        return all(not start or (item + b" ").startswith(start + b" ") for start, item in starts)

    # The longest first, since a description may begin with the name.
    unused = sorted(header, key=lambda name: -sum(len(_text(row, [name])) for row, _ in rows))
    while any(_text(row, text) != item for row, item in rows):
        name = next((name for name in unused if begins_every_text([*text, name])), None)
        if name is None:
            return Schema()
        text.append(name)
        unused.remove(name)
    columns = Columns(header, len(header), list(map(header.index, text)), is_chosen=True)
    return Schema(columns if text else None)
