"""Tells the format of a record file, and hands it to its reader."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pkgutil import resolve_name

from ncdcli import limits
from ncdcli.errors import DataError, UsageError
from ncdcli.records import FORMATS, streams
from ncdcli.records.batch import Layout, Records
from ncdcli.records.columns import plain


def named_format(path: str) -> str | None:
    """The format that a file's suffix names, behind any suffix of compression."""
    stem, suffix = os.path.splitext(path.lower())
    if suffix in streams.COMPRESSIONS:
        suffix = os.path.splitext(stem)[1]
    return next((name for name, kind in FORMATS.items() if suffix in kind.suffixes), None)


def _format_of(start: bytes, layout: Layout) -> str:
    """The format of a file whose name does not say: lines, unless the job needs columns."""
    asked = {plain(name) for name in (*layout.text, layout.id, layout.label) if name}
    if layout.known is not None:  # the options may be for training, so look for their names
        cells = re.split(r'[\t,;":{}]', start[:4096].partition(b"\n")[0].decode(errors="replace"))
        asked = {name for name in asked if len(cells) > 1 and not name.isdecimal()} & {
            *map(plain, cells)
        }
    if not (asked or layout.labelled or layout.table or (layout.header and layout.known is None)):
        return "lines"
    signed = (name for name, kind in FORMATS.items() if kind.start and re.match(kind.start, start))
    return next(signed, "tsv" if layout.labelled and not layout.table else "csv")


def _within_limit(name: str, blocks: Iterator[streams.Block]) -> Iterator[streams.Block]:
    nbytes, most = 0, min(limits.LOADED_BYTES, limits.room() // 2)
    for block in blocks:
        nbytes += len(block.data)
        if nbytes + limits.LINE_BYTES * block.line > most:
            raise DataError(
                f"{name}:{block.line}: past the limit of {limits.human(most)} of records in "
                "memory; use a sample"
            )
        yield block


def read(path: str, layout: Layout) -> Iterator[Records]:
    """The records of one file, in batches."""
    blocks = streams.blocks(path, layout.encoding)
    if layout.known is None:  # only queries stream; other records are all held at once
        blocks = _within_limit(streams.name_of(path), blocks)
    chosen = layout.format or named_format(path)
    if chosen is None:
        first = next(blocks, None)
        blocks = chain([first] if first else [], blocks)
        chosen = _format_of(first.data if first else b"", layout)
    if layout.table and chosen not in ("tsv", "csv", "jsonl"):
        raise UsageError(f"a table of attributes is TSV, CSV or JSON Lines, not {chosen}")
    if chosen == "lines" and layout.known is None:
        layout.refuse_columns("plain lines")
    reader = resolve_name(f"ncdcli.records.{FORMATS[chosen].source}")
    yield from reader(streams.name_of(path), blocks, replace(layout, format=chosen))
