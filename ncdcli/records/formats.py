"""Tells the format of a record file, and hands it to its reader."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import chain

from ncdcli.errors import UsageError
from ncdcli.records import FORMATS, streams
from ncdcli.records.batch import Layout, Records


def named_format(path: str) -> str | None:
    """The format that a file's suffix names, behind any suffix of compression."""
    stem, suffix = os.path.splitext(path.lower())
    if suffix in streams.COMPRESSIONS:
        suffix = os.path.splitext(stem)[1]
    return next((name for name, kind in FORMATS.items() if suffix in kind.suffixes), None)


def read(path: str, layout: Layout) -> Iterator[Records]:
    """The records of one file, in batches."""
    blocks = streams.blocks(path, layout.encoding)
    chosen = layout.format or named_format(path)
    if chosen is None and (layout.labelled or layout.table):
        first = next(blocks, streams.Block(1, b"\n"))
        blocks = chain([first], blocks)
        signed = (
            n for n, kind in FORMATS.items() if kind.start and re.match(kind.start, first.data)
        )
        chosen = next(signed, "csv" if layout.table else "tsv")
    if layout.table and chosen not in ("tsv", "csv", "jsonl"):
        raise UsageError(f"a table of attributes is TSV, CSV or JSON Lines, not {chosen}")
    chosen = chosen or ("tsv" if layout.text and path != "-" else "lines")
    module, _, function = FORMATS[chosen].source.partition(":")
    reader = getattr(import_module(f"ncdcli.records.{module}"), function)
    yield from reader(streams.name_of(path), blocks, replace(layout, format=chosen))
