"""A Jupyter notebook as two files: the source code of its cells, and their prose."""

import json
from typing import Any

from ncdcli.core.items import Document
from ncdcli.readers.documents import Unreadable
from ncdcli.readers.documents.text import textless, tidied

_SUFFIXES = {"python": "py", "julia": "jl", "r": "r"}  # for a notebook that has never been run


def _suffix(notebook: dict[str, Any]) -> str:
    metadata = notebook.get("metadata") or {}
    stated = (metadata.get("language_info") or {}).get("file_extension", "")
    language = (metadata.get("kernelspec") or {}).get("language", "")
    return stated.lstrip(".").lower() or _SUFFIXES.get(language.lower(), "py")


def _source(cells: list[dict[str, Any]]) -> bytes:
    """A cell's source is a string or a list of lines. Format 3 calls that of code `input`."""
    return tidied("\n".join("".join(cell.get("source", cell.get("input", ""))) for cell in cells))


def _document(notebook: dict[str, Any]) -> Document:
    sheets = notebook.get("worksheets") or [notebook]
    cells = [cell for sheet in sheets for cell in sheet["cells"]]
    code = _source([cell for cell in cells if cell["cell_type"] == "code"])
    prose = _source([cell for cell in cells if cell["cell_type"] != "code"])
    files = [("", _suffix(notebook), code), ("", "md", prose)]
    return Document.of([file for file in files if file[2]])


def read(data: bytes) -> Document:
    try:
        return _document(json.loads(data)) or textless(data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("is damaged, or is not a notebook; open it and save it again") from None
