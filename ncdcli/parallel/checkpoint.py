"""Finished work, kept in a folder under a digest of everything that decided it.

Nothing is ever looked up by name or by time, so a changed input or option cannot meet a stale
result: it has another key. SQLite makes each entry whole or absent after `kill -9`.
"""

import hashlib
import io
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from ncdcli.core.errors import NcdError
from ncdcli.core.items import File, Strand, content
from ncdcli.core.own_files import CHECKPOINT_FILE
from ncdcli.parallel.versions import versions


def digest(facts: Iterable[object]) -> str:
    """An array or a list of items counts by its contents, and any other fact by its `repr`."""
    state = hashlib.sha256(repr(versions()).encode())
    for fact in facts:
        if isinstance(fact, list) and fact and isinstance(fact[0], bytes | File):
            for item in fact:
                state.update(b"%d %d:" % (len(item), isinstance(item, Strand)))
                state.update(content(item))
        elif isinstance(fact, np.ndarray):
            state.update(fact.tobytes())
        else:
            state.update(ascii(fact).encode())
        state.update(b"\n")
    return state.hexdigest()


def _to_bytes(arrays: Sequence[Any]) -> bytes:
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    return stream.getvalue()


def _to_arrays(data: bytes) -> list[Any]:
    stream, arrays = io.BytesIO(data), []
    while stream.tell() < len(data):
        arrays.append(np.load(stream))
    return arrays


class Store:
    def __init__(self, database: sqlite3.Connection, scope: str) -> None:
        self._database, self._scope = database, scope

    def _key(self, name: object) -> bytes:
        parts = name if isinstance(name, tuple) else [name]
        return bytes.fromhex(digest([self._scope, *parts]))

    def get(self, name: object) -> bytes | None:
        """A damaged entry counts as missing."""
        found = self._database.execute(
            "select data, crc from done where key = ?", [self._key(name)]
        )
        return next((data for data, crc in found if zlib.crc32(data) == crc), None)

    def put(self, name: object, data: bytes) -> None:
        values = self._key(name), data, zlib.crc32(data)
        self._database.execute("replace into done values (?, ?, ?)", values)

    def map(
        self, compute: Callable[[Sequence[Any]], Iterator[Sequence[Any]]], tiles: Sequence[Any]
    ) -> Iterator[Sequence[Any]]:
        """The arrays of each tile: as they were saved, or computed and saved now."""
        are_saved = [self.get(tile) is not None for tile in tiles]
        computed = compute(
            [tile for tile, saved in zip(tiles, are_saved, strict=True) if not saved]
        )
        for tile, is_saved in zip(tiles, are_saved, strict=True):
            if is_saved:
                yield _to_arrays(self.get(tile) or b"")
            else:
                arrays = next(computed)
                self.put(tile, _to_bytes(arrays))
                yield arrays


@contextmanager
def opened(folder: str, scope: str) -> Iterator[Store]:
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, CHECKPOINT_FILE)
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            database.execute("pragma synchronous = off")  # the system keeps what a killed run wrote
            database.execute("create table if not exists done (key blob primary key, data, crc)")
            yield Store(database, scope)
    except sqlite3.Error as error:
        raise NcdError(f"{path}: {error}; make room for it, or delete it to start again") from None
