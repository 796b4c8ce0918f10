"""The shape of a log line: its words, with a star for each run of values.

**The algorithm.** A token is a run of bytes between delimiters, without the marks at its ends. It
is a *key* if `=` or `":` follows it, and is then written with `=`. Otherwise it is a value if it
has a digit, a slash, an at sign or a dot inside it. Where a key's value is quoted, a quote marks
its end. The rules that need a list of words run in Python, once for each distinct shape.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, Ragged, pack
from ncdcli.core.items import Item, contents
from ncdcli.core.jit import helper, i64, kernel, u64

Shape = tuple[bytes, ...]

STAR, END_OF_QUOTE = b"*", b'"'
DELIMITERS = bytes(range(33)) + b",;=()[]{}\"'|<>:"
MARKS = b".-*!?#+_~&%$^`"

_SIGNS_OF_VALUE = b"0123456789/\\@"
_CONSTANTS = b"""mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec
    monday tuesday wednesday thursday friday saturday sunday january february march april june july
    august september october november december true false null"""
_UNITS = b"b kb mb gb tb kib mib gib ns us ms s sec secs min am pm utc gmt"
_LEVELS = b"trace debug info notice warn warning error err severe critical crit fatal d i w e v"
LEVEL_WORDS = frozenset(_LEVELS.split())
VALUE_WORDS = frozenset(_CONSTANTS.split())
_UNIT_WORDS = frozenset(_UNITS.split())
_HEXADECIMAL = re.compile(rb"[a-f-]{8,}")
_SHORT_HEXADECIMAL = re.compile(rb"[a-f]{2}|[a-f]{4,}")  # as in an address, beside its digits
_MAX_WORDS = 100  # only this many tell templates apart; the rest is a dump of some kind

# Scripts without spaces, from U+2000 on, make tokens of their own.
_DELIMITER, _MARK, _LETTER, _SIGN, _WIDE = range(5)
_CLASS = np.full(256, _LETTER, np.uint8)
_CLASS[list(DELIMITERS)] = _DELIMITER
_CLASS[list(MARKS)] = _MARK
_CLASS[list(_SIGNS_OF_VALUE)] = _SIGN
_CLASS[0xE2:] = _WIDE
_STAR, _QUOTE, _SPACE, _NEWLINE, _EQUALS, _COLON, _DOT, _BACKSLASH, _ESCAPE = b'*" \n=:.\\\x1b'
_OPEN, _CLOSE, _BAR, _ZERO, _NINE, _END_OF_COLOUR = b"[]|09m"


class Header(NamedTuple):
    """A log's leading fields. A field ends at a space or a bar outside square brackets."""

    fields: int = 0
    numeric: int = 0  # a bit mask of the fields that nearly always have a digit


@helper
def _message_start(text: Array, start: int, end: int, header: Header) -> int:
    """The position after the header, or `start` for a line without one, as in a stack trace."""
    at = start
    digits_lead = 0  # numeric fields that have a digit, less those that have none
    for field in range(header.fields):
        while at < end and (text[u64(at)] <= _SPACE or text[u64(at)] == _BAR):
            at += 1
        has_digit = is_bracketed = False
        while at < end:
            byte = text[u64(at)]
            if not is_bracketed and (byte <= _SPACE or byte == _BAR):
                break
            has_digit |= (byte >= _ZERO) & (byte <= _NINE)
            is_colour = at > start and text[u64(at - 1)] == _ESCAPE
            is_bracketed = (is_bracketed or (byte == _OPEN and not is_colour)) and byte != _CLOSE
            at += 1
        digits_lead += (header.numeric >> field & 1) * (1 if has_digit else -1)
    return at if at < end and digits_lead > 0 else start


@helper
def _token_end(text: Array, start: int, end: int) -> tuple[int, bool]:
    """Where a token's last letter ends, and whether it looks like a value."""
    at = last = start
    is_value = False
    if _CLASS[text[u64(start)]] == _WIDE:
        while at < end and text[u64(at)] >= 0x80:
            at += 1
        return at, is_value
    while at < end:
        kind = _CLASS[text[u64(at)]]
        if kind == _DELIMITER or kind == _WIDE:  # noqa: SIM109 - a tuple is slower in a kernel
            break
        at += 1
        if kind != _MARK:
            is_value |= (kind == _SIGN) | (at > start + 1 and text[u64(at - 2)] == _DOT)
            last = at
    return last, is_value


@helper
def _append(out: Array, used: int, byte: int) -> int:
    out[u64(used)] = byte
    out[u64(used + 1)] = _SPACE
    return used + 2


@kernel
def _write_shapes(lines: Ragged, rows: Array, header: Header, out: Array) -> int:
    """Write each line's tokens with a space after each, and then a newline. Returns the length.

    lines: uint8, with PADDING after the last; rows: int64, those to read
    out: uint8, with room for twice the input, plus two bytes for each line
    """
    text = lines.values
    used = i64(0)
    for line in rows:
        end = lines.offsets[line + 1]
        at = _message_start(text, lines.offsets[line], end, header)
        follows_value = follows_key = is_quoted = False
        while at < end:
            byte = text[u64(at)]
            if _CLASS[byte] <= _MARK:
                if byte == _QUOTE and is_quoted and text[u64(at - 1)] != _BACKSLASH:
                    used = _append(out, used, i64(_QUOTE))
                    is_quoted = follows_value = follows_key = False
                elif byte == _QUOTE:
                    is_quoted |= follows_key
                elif byte == _ESCAPE:
                    while at < end and text[u64(at)] != _END_OF_COLOUR:
                        at += 1
                at += 1
                continue
            stop, is_value = _token_end(text, at, end)
            is_json_key = stop + 1 < end and text[stop] == _QUOTE and text[stop + 1] == _COLON
            is_key = (stop < end and text[stop] == _EQUALS) or (is_json_key and not is_quoted)
            follows_key = is_key and _CLASS[byte] == _LETTER
            if is_value and not follows_key:
                if not follows_value:
                    used = _append(out, used, i64(_STAR))
                follows_value = True
            else:
                for inner in range(at, stop):
                    out[u64(used)] = text[u64(inner)]
                    used += 1
                if follows_key:
                    used = _append(out, used, i64(_EQUALS))
                else:
                    used = _append(out, used - 1, i64(text[u64(stop - 1)]))
                follows_value = False
            at = stop + follows_key
        out[u64(used)] = _NEWLINE
        used += 1
    return used


def masked_rows(header: Header, lines: Ragged, rows: Array) -> list[bytes]:
    """The masked text of each of `rows`. Lines with equal masked texts have the same shape."""
    out = np.empty(2 * (len(lines.values) + len(rows)), np.uint8)
    return out[: _write_shapes(lines, rows, header, out)].tobytes().split(b"\n")[:-1]


def masked(header: Header, lines: Sequence[Item]) -> list[bytes]:
    return masked_rows(header, pack(contents(lines)), np.arange(len(lines)))


def _is_value(word: bytes, follows_value: bool) -> bool:
    word = word.lower()
    if word == STAR or word in VALUE_WORDS or _HEXADECIMAL.fullmatch(word):
        return True
    return follows_value and (word in _UNIT_WORDS or bool(_SHORT_HEXADECIMAL.fullmatch(word)))


def shape_of(masked_line: bytes) -> Shape:
    shape: list[bytes] = []
    for word in masked_line.split()[:_MAX_WORDS]:
        follows_value = bool(shape) and shape[-1] == STAR
        if not _is_value(word, follows_value):
            shape.append(word)
        elif not follows_value:
            shape.append(STAR)
    return tuple(shape)
