"""Rows of attributes packed into words.

A row is an item whose cells have tabs between them. Each categorical column takes the fewest bits
that can number its values, in a 32-bit word that it shares with other columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.items import Item, content
from ncdcli.core.records import Records
from ncdcli.core.schema import Columns, find_column, plain_name
from ncdcli.core.settings import Settings
from ncdcli.search.tables.columns import WORD_BITS, Column, check_separator
from ncdcli.search.tables.kernels import Packed

_BLOCK_ROWS = 20_000  # rows split into cells at a time, which bounds the memory


def _blocks(items: Sequence[Item], width: int) -> Iterator[tuple[slice, list[list[bytes]]]]:
    """Yield blocks of rows, each as its slice and its columns of cells."""
    for start in range(0, len(items), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        rows = list(map(content, items[block]))
        if any(row.count(b"\t") != width - 1 for row in rows):
            raise DataError(f"every row of the table needs {width} attributes")
        cells = b"\t".join(rows).split(b"\t")
        yield block, [cells[at::width] for at in range(width)]


def _shape_of(records: Records, metric: str) -> Columns:
    if records.schema.attributes:
        return records.schema.attributes
    if records.whole_files:
        raise UsageError(f"--metric {metric} compares the rows of a table, not whole files")
    width = content(records.items[0]).count(b"\t") + 1
    return Columns(header=[], width=width, text=range(width), are_attributes=True)


def _infer_columns(records: Records, shape: Columns, settings: Settings) -> list[Column]:
    header = list(map(plain_name, shape.header))
    categorical = []
    for wanted in settings.categorical or ():
        categorical.append(find_column(wanted, header, shape.width))
        if categorical[-1] not in shape.text:
            raise DataError(f"no attribute {wanted!r} for --categorical")
    distinct: list[set[bytes]] = [set() for _ in shape.text]
    for _, block in _blocks(records.items, len(distinct)):
        for cells, more in zip(distinct, block, strict=True):
            cells.update(more)
    columns = [
        Column.infer(
            name,
            cells,
            categorical=at in categorical,
            scaled=settings.metric == "heom",
            folded=not settings.exact_labels,
        )
        for at, name, cells in zip(shape.text, shape.text_titles(), distinct, strict=True)
    ]
    scaled = [(c.name, cells) for c, cells in zip(columns, distinct, strict=True) if c.is_scaled]
    if any(b"," in b"".join(cells) for _, cells in scaled):  # then points may group thousands
        for name, cells in scaled:
            check_separator(name, cells, ".")
    return columns


def _assign_words(columns: list[Column]) -> None:
    """Give each column a word and a shift, by first-fit packing with the widest first."""
    used_bits: list[int] = []
    for column in sorted(columns, key=lambda column: -column.bits):
        fitting = (at for at, bits in enumerate(used_bits) if bits + column.bits <= WORD_BITS)
        column.word = next(fitting, len(used_bits))
        if column.word == len(used_bits):
            used_bits.append(0)
        column.shift = used_bits[column.word]
        used_bits[column.word] += column.bits


@dataclass
class Packing:
    columns: list[Column]

    @classmethod
    def infer(cls, records: Records, settings: Settings) -> "Packing":
        shape = _shape_of(records, settings.metric)
        try:
            packing = cls(_infer_columns(records, shape, settings))
        except DataError as error:
            raise DataError(f"{records.source}: {error}") from None
        _assign_words(packing.categorical)
        return packing

    @cached_property
    def categorical(self) -> list[Column]:
        return [column for column in self.columns if not column.is_scaled]

    @property
    def number_count(self) -> int:
        return len(self.columns) - len(self.categorical)

    @cached_property
    def masks(self) -> Array:
        """For each word, the top bit of each field, and the fields' other bits."""
        word_count = max((column.word + 1 for column in self.categorical), default=0)
        masks = np.zeros((word_count, 2), np.uint32)
        for column in self.categorical:
            masks[column.word, 0] |= column.top_bit
            masks[column.word, 1] |= column.top_bit - (1 << column.shift)
        return masks

    def pack(self, items: Sequence[Item]) -> Packed:
        packed = Packed(
            words=np.zeros((len(self.masks), len(items)), np.uint32),
            unmatched=np.zeros((len(self.masks), len(items)), np.uint32),
            numbers=np.empty((self.number_count, len(items))),
        )
        for rows, block in _blocks(items, len(self.columns)):
            numbers = iter(packed.numbers)
            for column, cells in zip(self.columns, block, strict=True):
                values = column.read(cells)
                if column.is_scaled:
                    next(numbers)[rows] = values
                    continue
                is_unmatched = values < 0
                codes = np.where(is_unmatched, -1 - values, values).astype(np.uint32)
                packed.words[column.word, rows] |= codes << column.shift
                packed.unmatched[column.word, rows] |= is_unmatched * np.uint32(column.top_bit)
        return packed
