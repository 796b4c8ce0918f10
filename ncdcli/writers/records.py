"""The columns that repeat an input record: its id, its text, or all of it."""

from collections.abc import Sequence
from typing import Any

from ncdcli.core.errors import UsageError
from ncdcli.core.items import Strand, content
from ncdcli.core.records import Records
from ncdcli.writers import InputName
from ncdcli.writers.names import abridged, without_common_ends

TABLE_CHARACTERS = 160  # of a text in a table, so that no row fills the screen
_MAX_BYTES_PER_CHARACTER = 4  # in UTF-8


def check_originals(records: Records) -> None:
    if len(records.originals) != len(records.ids):
        raise UsageError("to write records, give the input as Source(path, keep_originals=True)")


def _originals(records: Records, wanted: str | None) -> Any:
    from ncdcli.writers.originals import InputColumns

    check_originals(records)
    return InputColumns(records, wanted)


def record_column(name: str, records: Records, format: str) -> Sequence[Any]:
    """Return `id`, `text`, `record`, or the column of the input that an `InputName` names."""
    if isinstance(name, InputName):
        return _originals(records, name)
    if name == "id":
        return records.ids
    if name == "text":
        texts = [content(x).decode(errors="replace") for x in records.as_read or records.items]
        if format == "table":
            return [abridged(" ".join(text.split()), TABLE_CHARACTERS) for text in texts]
        return texts
    return _originals(records, None)


def excerpt(records: Records, row: int, characters: int) -> str:
    """The start of a text, or nothing for a file or a sequence, which is better known by its id."""
    if not records.items or records.whole_files or isinstance(records.items[row], Strand):
        return ""
    item = (records.as_read or records.items)[row]
    head = content(item, _MAX_BYTES_PER_CHARACTER * (characters + 1)).decode(errors="ignore")
    return abridged(head, characters)


def captions(records: Records, characters: int) -> list[str]:
    """Each id, with an excerpt if it is only a number, and without what all paths share."""
    return [
        f"{name} {excerpt(records, row, characters)}".rstrip()
        if records.ids[row].isdecimal()
        else name
        for row, name in enumerate(without_common_ends(records.ids))
    ]
