"""Overwrites the parts of a log line that are values whatever words they hold.

Most are written by a client, such as a browser's name, a referrer or a query. Each is filled with
slashes, so that it keeps its length and looks like one value. They are:

- In a *request*, which is quoted and has three digits or a string after it: all but the method, the
  address and user before its date, and every later quoted string.
- The first path after a method, and the query of any path.
- The value of a key such as `user`, unless it is a bare word.
- A key such as `referrer`, with its value.
- A quoted value after its first escaped newline, but for the names of exceptions.
"""

from ncdcli.compressors.template.vocabulary import (
    CLASS,
    CLIENT_KEY,
    DIGIT,
    LOWER,
    METHOD,
    SUBJECT,
    UPPER,
    VALUED_KEY,
    byte_at,
    class_at,
    is_exception,
    key_end,
    last_part,
    next_token,
    role_of,
)
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import helper, i64, kernel, u64

BLANK = ord("/")
_SPACE, _QUOTE, _BACKSLASH, _QUERY, _COLON, _DASH, _DOT, _COMMA = b' "\\?:-.,'
_OPEN, _CLOSE, _OPEN_BRACE, _CLOSE_BRACE, _NEWLINE, _LOWER_A, _LOWER_F = b"[]{}naf"


@helper
def blank(text: Array, start: int, stop: int) -> None:
    for at in range(start, stop):
        text[u64(at)] = BLANK


@helper
def _closing_quote(text: Array, opening: int, end: int, is_escaped: bool) -> int:
    """The closing quote's position, or `end`. `is_escaped` is for a line nested in JSON."""
    at = opening + 1
    while at < end and text[u64(at)] != _QUOTE:
        if text[u64(at)] == _BACKSLASH:
            at += 1
            if is_escaped and byte_at(text, at, end) == _QUOTE:
                break
        at += 1
    return min(at, end)


@helper
def _field_end(text: Array, at: int, end: int) -> int:
    while at < end and text[u64(at)] > _SPACE and text[u64(at)] != _QUOTE:
        at += 1
    return at - (at < end and text[u64(at - 1)] == _BACKSLASH)


@helper
def _value_end(text: Array, at: int, end: int) -> int:
    """Where a value ends: a string, a list, an object, or a bare value outside any of those."""
    depth = i64(0)
    while at < end:
        byte = text[u64(at)]
        is_escaped = byte == _BACKSLASH and byte_at(text, at + 1, end) == _QUOTE
        closes = (byte == _CLOSE) | (byte == _CLOSE_BRACE)
        if depth == 0 and (closes or byte <= _SPACE or byte == _COMMA):
            break
        depth += i64((byte == _OPEN) | (byte == _OPEN_BRACE)) - i64(closes)
        if byte == _QUOTE or is_escaped:
            if depth == 0 and CLASS[text[u64(at - 1)]] >= DIGIT:
                break  # this quote closes a string that contains the key
            at = _closing_quote(text, at + is_escaped, end, is_escaped)
        at += 1
    return min(at, end)


@helper
def _blank_value(text: Array, start: int, stop: int, end: int, role: int) -> int:
    """Blank the value of the key at start:stop. Returns the position to continue from."""
    value = key_end(text, stop, end)
    if not value:
        return stop
    if text[u64(value - 1)] == _COLON:
        is_json = value > stop + 1
        value += byte_at(text, value, end) == _SPACE
        if not (is_json or byte_at(text, value, end) == _QUOTE):
            return stop  # as in "unknown user: access denied"
    if byte_at(text, value, end) == _OPEN_BRACE and role_of(text, start, stop) & SUBJECT:
        return stop
    if not role & CLIENT_KEY and UPPER <= class_at(text, value, end) <= LOWER:
        return stop  # leave a bare word to the miner; blanking costs .02 of accuracy on Loghub
    value_end = _value_end(text, value, end)
    blank(text, value, value_end)
    if role & CLIENT_KEY:
        blank(text, start, stop)
    return value_end


@helper
def _blank_sender(text: Array, start: int, at: int) -> None:
    """Blank the address and the user in `ADDRESS - USER [DATE`, which ends at `at`."""
    while at > start and text[u64(at)] != _OPEN:
        at -= 1
    user = stop = at - 1
    while user > start and text[u64(user - 1)] != _SPACE:
        user -= 1
    if user < start + 3 or text[u64(user - 2)] != _DASH:
        return
    blank(text, user, stop)
    at = stop = user - 3
    while at > start:
        byte = text[u64(at - 1)]
        is_hexadecimal = CLASS[byte] == DIGIT or _LOWER_A <= byte <= _LOWER_F
        if not (is_hexadecimal | (byte == _COLON) | (byte == _DOT)):
            break
        at -= 1
    if at == start or text[u64(at - 1)] <= _QUOTE:
        blank(text, at, stop)


@helper
def _method_end(text: Array, start: int, end: int) -> int:
    """The position after an HTTP method and its space, or `start` if there is no method."""
    stop = start
    while class_at(text, stop, end) == UPPER:
        stop += 1
    is_method = role_of(text, start, stop) & METHOD and byte_at(text, stop, end) == _SPACE
    return stop + 1 if is_method else start


@helper
def _has_three_digits(text: Array, at: int, end: int) -> bool:
    """Whether a space at `at` is followed by exactly three digits."""
    stop = at + 1
    while class_at(text, stop, end) == DIGIT:
        stop += 1
    return byte_at(text, at, end) == _SPACE and stop == at + 4


@helper
def _blank_request(text: Array, start: int, end: int) -> None:
    has_request = was_escaped = False
    at = start
    while at < end:
        if text[u64(at)] != _QUOTE:
            at += 1
            continue
        is_escaped = at > start and text[u64(at - 1)] == _BACKSLASH
        if has_request and is_escaped != was_escaped:
            return
        closing = _closing_quote(text, at, end, is_escaped)
        target = at + 1
        has_string = (
            byte_at(text, closing + 1, end) == _SPACE and byte_at(text, closing + 2, end) == _QUOTE
        )
        is_before_browser = has_string and _method_end(text, target, end) > target
        if not has_request and (is_before_browser or _has_three_digits(text, closing + 1, end)):
            target = _method_end(text, target, end)
            date_end = at - is_escaped - 2
            follows_date = date_end > start and text[u64(date_end)] == _CLOSE
            if follows_date:
                _blank_sender(text, start, date_end)
            has_request, was_escaped = follows_date or target > at + 1, is_escaped
        if has_request:
            blank(text, target, closing - (is_escaped and closing < end))
            at = closing
        at += 1


@helper
def _blank_trace(text: Array, at: int, end: int) -> int:
    """Blank a string from an escaped newline on, except exception names. Returns where it ended."""
    closing = _closing_quote(text, at - 1, end, False)
    while at < closing < end:
        start, stop = next_token(text, at, closing)
        is_kept = is_exception(text, start, stop)
        for inner in range(at, start if is_kept else stop):
            text[u64(inner)] = _SPACE
        at = stop
    return at


@helper
def _blank_tokens(text: Array, at: int, end: int) -> None:
    awaits_path = False
    while at < end:
        start, stop = next_token(text, at, end)
        while at < start and (text[u64(at)] != _BACKSLASH or text[u64(at + 1)] != _NEWLINE):
            at += 1
        if at + 1 < start:
            start, stop = next_token(text, _blank_trace(text, at, end), end)
        has_slash = has_query = False
        for inner in range(start, min(stop + 1, end)):
            has_slash |= text[u64(inner)] == BLANK
            has_query |= has_slash & (text[u64(inner)] == _QUERY)
        role = 0 if has_slash else role_of(text, last_part(text, start, stop), stop)
        at = stop
        if has_query:
            at = max(stop, _field_end(text, start, end))
            blank(text, start, at)
        elif role & (VALUED_KEY | CLIENT_KEY):
            at = _blank_value(text, start, stop, end, role)
        elif awaits_path and byte_at(text, start, end) == BLANK:
            at = max(stop, _field_end(text, start, end))
            blank(text, start, at)
        is_method = role & METHOD != 0 and _method_end(text, start, end) > start
        awaits_path = is_method or (awaits_path and not has_slash)


@kernel
def blank_values(lines: Ragged, rows: Array) -> None:
    """lines: uint8, with PADDING after the last, changed in place; rows: int64, those to change"""
    for row in rows:
        start, end = lines.offsets[row], lines.offsets[row + 1]
        _blank_request(lines.values, start, end)
        _blank_tokens(lines.values, start, end)
