"""Recognises common formats that ncd does not read, and says what to do with each."""

import re

from ncdcli.core.errors import DataError
from ncdcli.core.kinds import count_controls, is_binary
from ncdcli.readers import INDEX_MAGIC, MODEL_MAGIC

_HEAD_BYTES = 4096  # examined to recognise a format
_MIN_CONTROLS = 16  # control bytes needed to call data binary; a line of text may hold a few

_ARCHIVE = "unpack it, and name the file or folder"
_UNREAD_TYPES = {
    **{kind: (f"a {kind} archive", _ARCHIVE) for kind in ("zip", "tar", "7z", "rar")},
    **{kind: (f"a compressed .{kind} file", _ARCHIVE) for kind in ("Z", "lz", "lzo")},
    "sqlite": ("an SQLite database", "export a table as CSV"),
}
_UNREAD_STARTS = {
    rb"ARROW1\0\0|\xff{4}.{2}\0\0": ("an Arrow or Feather table", "save it as Parquet or CSV"),
    rb"\x80[\x02-\x05][\x95c\]}]": ("a Python pickle", "save the data as CSV"),
    rb"\x93NUMPY": ("a NumPy array", "save it as CSV, or give it to 'cluster --from-matrix'"),
    rb"(?i)(%.*\n|\s)*+@relation\s": ("a Weka ARFF file", "save it as CSV"),
}
# As lines these are still text to compare, but they hold no labelled rows.
_UNREAD_TEXTS = {
    rb"(?i)\s*<(\?xml|!doctype|html)": ("XML or HTML", "export its rows as CSV"),
    rb"\{\\rtf": ("an RTF document", "save it as .docx or .txt"),
}


def refuse_model(name: str, head: bytes) -> None:
    if head.startswith(MODEL_MAGIC):
        raise DataError(f"{name}: is an ncd model, not data; give it to 'ncd classify --model'")
    if head.startswith(INDEX_MAGIC):
        raise DataError(
            f"{name}: is an ncd index, not data; give its file, by name and alone, to --against"
        )


def _refuse(name: str, what: str, advice: str) -> DataError:
    return DataError(f"{name}: is {what}, which ncd does not read as records; {advice}")


def _refuse_starts(name: str, start: bytes, unread: dict[bytes, tuple[str, str]]) -> None:
    for pattern, description in unread.items():
        if re.match(pattern, start[:_HEAD_BYTES]):
            raise _refuse(name, *description)


def refuse_binary(name: str, head: bytes, file_type: str | None) -> None:
    if file_type in _UNREAD_TYPES:
        raise _refuse(name, *_UNREAD_TYPES[file_type])
    _refuse_starts(name, head, _UNREAD_STARTS)


def refuse_decoded(name: str, start: bytes, needs_columns: bool) -> None:
    start = start[:_HEAD_BYTES]
    if b"\0" in start and is_binary(start) and count_controls(start) >= _MIN_CONTROLS:
        raise DataError(
            f"{name}: is not text; take it whole with -i files or, if it is UTF-16, "
            "add --encoding utf-16-le"
        )
    if needs_columns:
        _refuse_starts(name, start, _UNREAD_TEXTS)
