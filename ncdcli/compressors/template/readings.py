"""Computes the *reading* of many lines at once: each one's masked text and its signals.

Most lines of a log differ from an earlier one only in their digits. One quick pass finds those,
and they reuse that line's reading, unless it depends on a digit, as a status does.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.template.blanks import blank_values
from ncdcli.compressors.template.shapes import Header, masked_rows
from ncdcli.compressors.template.signals import (
    MAY_BE_TRACE,
    READS_DIGITS,
    placed_signals,
    signals_of,
)
from ncdcli.core.arrays import GOLDEN, PADDING, Array, Ragged, offsets_of, pack, unpack
from ncdcli.core.items import Item, contents
from ncdcli.core.jit import helper, i64, kernel, load8, u64
from ncdcli.parallel.workers import Workers

_TILE_BYTES = 1 << 21  # large enough that most lines repeat a pattern, yet fits in the cache
_BETWEEN_PARTS = b"\n"
_DIGIT = re.compile(rb"\d")
_BYTES = 0x0101010101010101


class Readings(NamedTuple):
    texts: list[bytes]  # distinct; see `parts`
    numbers: Array  # for each line, its index into `texts`
    suspects: list[int]  # the rows whose start suggests a line of a stack trace


def parts(text: bytes) -> tuple[bytes, bytes]:
    """Split a reading into its masked line and its signals."""
    masked_line, _, signals = text.partition(_BETWEEN_PARTS)
    return masked_line, signals


@helper
def _with_zeros(word: int) -> int:
    """Replace each ASCII digit among eight packed bytes by the digit 0."""
    rest = word ^ u64(0x30 * _BYTES)  # below 10 for a digit
    others = (rest & u64(0x7F * _BYTES)) + u64(0x76 * _BYTES) | rest
    digits = (~others & u64(0x80 * _BYTES)) >> u64(7)
    return word & ~(digits * u64(0x0F))


@kernel
def _find_alike(lines: Ragged, slots: Array, hashes: Array, firsts: Array) -> None:
    """Fill `firsts` with each line's first equal, by a hash that ignores the values of digits.

    slots: int32, all -1, a power of two above the number of lines; hashes: uint64; firsts: int64
    """
    last_slot = u64(len(slots) - 1)
    for row in range(len(firsts)):
        start, end = lines.offsets[row], lines.offsets[row + 1]
        state = u64(end - start) * GOLDEN
        for at in range(start, end, 8):
            word = load8(lines.values, at) << u64(8 * max(at + 8 - end, 0))
            state = (state ^ _with_zeros(word)) * GOLDEN
            state = (state ^ state >> u64(32)) * GOLDEN
        hashes[row] = state
        slot = state >> u64(32) & last_slot
        while slots[slot] >= 0 and hashes[slots[slot]] != state:
            slot = slot + u64(1) & last_slot
        if slots[slot] < 0:
            slots[slot] = row
        firsts[row] = i64(slots[slot])


def first_alike(lines: Ragged) -> Array:
    count = lines.row_count
    firsts = np.empty(count, np.int64)
    slots = np.full(2 << count.bit_length(), -1, np.int32)
    _find_alike(lines, slots, np.empty(count, np.uint64), firsts)
    return firsts


def _read_tile(header: Header, tile: tuple[Sequence[Item], Array]) -> Readings:
    items, offsets = tile
    data = bytearray().join([*contents(items), bytes(PADDING)])
    lines = Ragged(offsets - offsets[0], np.frombuffer(data, np.uint8))
    numbers, flags = np.zeros(len(items), np.int64), np.zeros(len(items), np.uint8)
    known: dict[bytes, int] = {}  # maps each reading to the row of some line that has it

    def read_rows(rows: Array) -> None:
        blank_values(lines, rows)
        signals, flags[rows] = signals_of(lines, rows)
        pairs = zip(masked_rows(header, lines, rows), signals, strict=True)
        numbers[rows] = list(map(known.setdefault, map(_BETWEEN_PARTS.join, pairs), rows.tolist()))

    firsts = first_alike(lines)
    is_first = firsts == np.arange(len(items))
    read_rows(np.flatnonzero(is_first))
    numbers, flags = numbers[firsts], flags[firsts]
    shows_digits = np.zeros(len(items), bool)  # a key or an exception's name can keep digits
    shows_digits[[number for text, number in known.items() if _DIGIT.search(text)]] = True
    read_rows(np.flatnonzero(~is_first & (shows_digits[numbers] | (flags & READS_DIGITS > 0))))
    places = np.zeros(len(items), np.int64)
    places[list(known.values())] = np.arange(len(known))
    return Readings(list(known), places[numbers], np.flatnonzero(flags & MAY_BE_TRACE).tolist())


def read(header: Header, lines: Sequence[Item], workers: Workers) -> Readings:
    offsets = offsets_of(np.fromiter(map(len, lines), np.int64, len(lines)))
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1] + 1, _TILE_BYTES)).tolist()
    spans = list(pairwise(dict.fromkeys([*cuts, len(lines)])))
    tiles = [(lines[start:stop], offsets[start : stop + 1]) for start, stop in spans]
    task = partial(_read_tile, header)
    results = workers.map(task, tiles, "finding templates", releases_gil=True)
    known: defaultdict[bytes, int] = defaultdict(count().__next__)
    numbers, suspects = np.zeros(len(lines), np.int64), []
    for (start, stop), some in zip(spans, results, strict=True):
        numbers[start:stop] = np.array(list(map(known.__getitem__, some.texts)))[some.numbers]
        suspects += [start + row for row in some.suspects]
    return Readings(list(known), numbers, suspects)


def blanked(lines: Sequence[Item]) -> list[bytes]:
    """The lines with their values blanked, as they are before their shapes are made.

    Possible stack trace lines are left out, as are lines that repeat another but for digits.
    """
    packed = pack(contents(lines))
    rows = np.flatnonzero(first_alike(packed) == np.arange(len(lines)))
    blank_values(packed, rows)
    _, flags = signals_of(packed, rows)
    return [packed.row(row).tobytes() for row in rows[flags & MAY_BE_TRACE == 0].tolist()]


def with_signals(line: bytes) -> tuple[bytes, dict[int, bytes]]:
    """Blank one line's values. Returns it with its signals, keyed by where they start."""
    packed = pack([line])
    blank_values(packed, np.arange(1))
    signals = placed_signals(packed)
    return unpack(packed)[0], signals
