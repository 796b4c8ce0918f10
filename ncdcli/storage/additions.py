"""Adds items to an index without losing or duplicating any.

Each item has a *place*: a hash of its file's path, relative to the index's folder. A whole file
replaces its earlier version. A record is added unless the index has it from the same file already.
"""

import hashlib
import json
import os
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np

from ncdcli.compressors.phrase.scheme import Sketches
from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError
from ncdcli.core.items import content
from ncdcli.core.records import Records
from ncdcli.search.collection import Collection

UNKNOWN_PLACE = 0  # for items from a pipe or from Python, and those in a format 1 index


def places_of(records: Records, index_path: str, *, are_from_files: bool) -> Array:
    folder = os.path.dirname(os.path.realpath(index_path))
    runs = [(name, 1) for name in records.ids] if records.whole_files else records.runs
    if not are_from_files or sum(count for _, count in runs) != len(records.ids):
        return np.full(len(records.ids), UNKNOWN_PLACE, np.uint64)

    @cache
    def relative(path: str) -> str:
        return os.path.relpath(os.path.realpath(path), folder)

    def place(name: str) -> int:
        parent, base = os.path.split(name)
        if os.path.isfile(name) and not os.path.islink(name):  # most share their folder's work
            path = os.path.normpath(os.path.join(relative(parent), base))
        elif os.path.isfile(name) or os.path.isdir(name):
            path = relative(name)
        else:  # a pipe
            return UNKNOWN_PLACE
        return int.from_bytes(hashlib.sha256(os.fsencode(path)).digest()[:8])

    places = np.array([place(name) for name, _ in runs], np.uint64)
    return places.repeat([count for _, count in runs])


def _content(collection: Collection, row: int) -> object:
    """Return a key for finding duplicates: what the index keeps, including a file's name."""
    records = collection.records
    if not collection.sketches:
        return content(records.items[row]), json.dumps(records.originals[row], default=str)
    name = records.ids[row] if records.whole_files else ""
    return name, np.sort(collection.sketches.phrases.row(row)).tobytes()


def _rows_to_keep(old: Collection, new: Collection) -> tuple[list[int], list[int]]:
    """Return the rows to keep from the old collection and from the new one."""
    old_places, new_places = old.places.tolist(), new.places.tolist()
    old_rows, are_files = list(range(len(old))), new.records.whole_files
    if are_files:
        replaced = set(new_places) - {UNKNOWN_PLACE}
        old_rows = [row for row in old_rows if old_places[row] not in replaced]
        old_places, new_places = [UNKNOWN_PLACE] * len(old), [UNKNOWN_PLACE] * len(new)
    relevant = {*new_places, UNKNOWN_PLACE}
    held = Counter(
        (old_places[row], _content(old, row)) for row in old_rows if old_places[row] in relevant
    )
    new_rows = []
    for row, place in enumerate(new_places):
        own = _content(new, row) if held else None
        duplicate = next((key for key in ((place, own), (UNKNOWN_PLACE, own)) if held[key]), None)
        if duplicate:
            held[duplicate] -= 1
        else:
            new_rows.append(row)
    return old_rows, new_rows


def _with_unique_ids(records: Records, taken: set[str]) -> Records:
    """If ids clash, give the clashing files full paths, or prefix records with their source."""
    if taken.isdisjoint(records.ids):
        return records
    if records.whole_files:
        return replace(records, ids=[os.path.abspath(x) if x in taken else x for x in records.ids])
    return replace(records, ids=[f"{records.source}:{name}" for name in records.ids])


def _both(old: list[str], new: list[str], old_count: int, new_count: int) -> list[str]:
    """Concatenate two optional columns, filling in a missing one with empty strings."""
    values = (old or [""] * old_count) + (new or [""] * new_count)
    return values if any(values) else []


def joined(old: Collection, new: Collection) -> Collection:
    """Merge two collections. Both must hold texts, or both sketches with the same scheme."""
    if old.records.whole_files != new.records.whole_files:
        holds = (
            "whole files; add -i files"
            if old.records.whole_files
            else "records; add -i and their format"
        )
        raise DataError(f"{old.records.source}: holds {holds}, or make another index")
    old_rows, new_rows = (np.array(rows, np.int64) for rows in _rows_to_keep(old, new))
    kept = old.records.pick(old_rows.tolist())
    added = _with_unique_ids(new.records.pick(new_rows.tolist()), set(kept.ids))
    records = replace(
        kept,
        ids=kept.ids + added.ids,
        items=kept.items + added.items,
        originals=kept.originals + added.originals,
    )
    records.labels = _both(kept.labels, added.labels, len(kept.ids), len(added.ids))
    records.filled = _both(kept.filled, added.filled, len(kept.ids), len(added.ids))
    sketches = None
    if old.sketches and new.sketches:
        sketches = Sketches.join([old.sketches.pick(old_rows), new.sketches.pick(new_rows)])
    places = np.concatenate([old.places[old_rows], new.places[new_rows]])
    return Collection(records, old.scheme, sketches, places, old.compressor)
