"""Turns items into the symbols in which passages are matched, and maps those back to bytes.

The symbols are the bytes of binary data, the tokens of code, or lower-cased text without spaces.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.code.languages import language_of
from ncdcli.compressors.code.tokens import tokens_of
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, content, parts_of
from ncdcli.core.kinds import Kind
from ncdcli.core.source_files import code_parts

_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_BETWEEN_FILES = np.array([0xFF], np.uint8)  # this symbol never occurs in text or tokens


class SymbolFile(NamedTuple):
    """An item, or one file of a folder."""

    name: str
    suffix: str | None
    data: bytes
    symbols: Array  # uint8
    starts: Array | None = None  # each symbol's offset in `data`; None if symbols are the bytes
    ends: Array | None = None  # each symbol's end offset; None if every symbol is one byte

    @classmethod
    def of(cls, name: str, suffix: str | None, data: bytes, kind: Kind) -> "SymbolFile":
        if kind is Kind.CODE:
            symbols, starts, ends, _ = tokens_of(data, language_of(suffix, data))
            return cls(name, suffix, data, symbols, starts, ends)
        values = np.frombuffer(data, np.uint8)
        if kind is Kind.BINARY:
            return cls(name, suffix, data, values)
        is_kept = values > ord(" ")
        starts = np.arange(len(data), dtype=np.int32)[is_kept]
        return cls(name, suffix, data, _LOWER[values[is_kept]], starts)

    def start_of(self, symbol: int) -> int:
        """Return a symbol's start offset, or the data's length if past the last symbol."""
        if symbol >= len(self.symbols):
            return len(self.data)
        return symbol if self.starts is None else int(self.starts[symbol])

    def end_of(self, symbol: int) -> int:
        """Return a symbol's end offset, or 0 if before the first symbol."""
        if symbol < 0:
            return 0
        return self.start_of(symbol) + 1 if self.ends is None else int(self.ends[symbol])


def symbol_files_of(name: str, item: Item, kind: Kind) -> list[SymbolFile]:
    parts = code_parts(item) if kind is Kind.CODE else parts_of(item)
    whole = content(item)
    return [SymbolFile.of(x.name or name, x.suffix, whole[x.start : x.stop], kind) for x in parts]


def joined(documents: Sequence[SymbolFile]) -> Array:
    """Concatenate the documents' symbols, with a separator after each document."""
    pieces = [piece for document in documents for piece in (document.symbols, _BETWEEN_FILES)]
    return np.concatenate(pieces or [_BETWEEN_FILES])
