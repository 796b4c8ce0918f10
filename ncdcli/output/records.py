"""The columns that repeat an input record: its id, its text, or all of it."""

from collections.abc import Sequence
from typing import Any

from ncdcli.items import content
from ncdcli.output.rows import Cells
from ncdcli.records.batch import Records


def record_column(name: str, records: Records, as_json: bool) -> Sequence[Any]:
    if name == "id":
        return records.ids
    if name == "text":
        return [content(item).decode(errors="replace") for item in records.items]
    return records.wholes if as_json else [Cells(_cells(whole)) for whole in records.wholes]


def _cells(whole: Any) -> Sequence[str]:
    import json

    if isinstance(whole, str):
        return [whole]
    values = whole.values() if isinstance(whole, dict) else whole
    return [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
