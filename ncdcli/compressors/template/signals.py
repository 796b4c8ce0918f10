"""The *signals* of a log line: the few values that are part of its kind.

They are found by their form, anywhere in the line, so no rule that is learnt from other lines can
hide one. A signal is a level, a method, `true` or `false`, the name of an exception, a word after
`status`, the class of a status, or whether an exit code is zero.

**The algorithm.** One pass over the tokens keeps the role of the last word, as the *cue* that says
what the next token means. A line that has a method and a path, but no cue for its status, takes the
first number that could be one: after the method if there is any, and otherwise before it.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.compressors.template.blanks import BLANK, blank
from ncdcli.compressors.template.vocabulary import (
    BOOLEAN,
    CLASS,
    CODE,
    DIGIT,
    EXIT,
    FILLER,
    LEVEL,
    LEVEL_KEY,
    LINK,
    LOWER,
    METHOD,
    NOUN,
    REASON,
    RETURNED,
    STATUS,
    TRACE,
    UPPER,
    VALUED_KEY,
    VERB,
    byte_at,
    class_at,
    is_exception,
    key_end,
    last_part,
    next_token,
    role_of,
)
from ncdcli.core.arrays import Array, Ragged, pack
from ncdcli.core.jit import helper, i64, kernel, load8, u64

READS_DIGITS = 1  # a flag: a line with other digits could have other signals
MAY_BE_TRACE = 2  # a flag: the line's start suggests a line of a stack trace

# The forms of a signal. From 1 to 5, a form is the class of a status.
_AS_WRITTEN, _IS_ZERO, _NOT_ZERO = 0, 6, 7
_FORM_STARTS, _FORM_TEXT = pack([b"", b"1xx", b"2xx", b"3xx", b"4xx", b"5xx", b"0", b"non-zero"])
_MAX_GROWTH = 3  # bytes written for each one read; the most is 9 for the 4 of "rc=1"

_LEADING_BYTES = 64  # room for a time and a host, before a level that is a letter or ends a name
_LEVEL_LETTERS = sum(1 << letter - ord("A") for letter in b"DIWEFV")
_MAX_DIGITS = 10  # of an exit code of 32 bits
_HTTP, _EXIT, _PRIORITY = (int.from_bytes(x, "little") for x in (b"HTTP/", b"exit", b"PRIORITY"))
_SPACE, _QUOTE, _DOT, _DASH, _COMMA, _SEMICOLON, _EQUALS, _COLON, _LESS = b' ".-,;=:<'
_ZERO, _UPPER_A, _BAR, _END_OF_COLOUR, _NEWLINE = b"0A|m\n"


class _Output(NamedTuple):
    text: Array  # uint8: each signal and a space, and a newline after each line's
    starts: Array  # int64, or empty: at each signal's offset in `text`, its offset in the input


@helper
def _begins(text: Array, start: int, stop: int, prefix: int, length: int) -> bool:
    mask = ~u64(0) >> u64(64 - 8 * length)
    return bool(stop - start >= length and load8(text, start) & mask == u64(prefix))


@helper
def _number(text: Array, start: int, stop: int) -> int:
    """The value of a token such as `503` or `1/FAILURE`, or -1 for any other token."""
    value, at = i64(0), start
    while class_at(text, at, stop) == DIGIT and at < start + _MAX_DIGITS:
        value = 10 * value + i64(text[u64(at)]) - _ZERO
        at += 1
    is_named = byte_at(text, at, stop) == BLANK and class_at(text, at + 1, stop) == UPPER
    return value if at > start and (at == stop or is_named) else i64(-1)


@helper
def _status_class(number: int) -> int:
    """A status's first digit, or 0. 104 to 199 and 255 are mostly exit codes, and 443 is a port."""
    is_status = (100 <= number <= 103 or 200 <= number <= 599) and number != 255 and number != 443
    return number // 100 if is_status else i64(0)


@helper
def _next_word(text: Array, stop: int, end: int) -> tuple[int, int, int]:
    """Return the class of the next word's first byte, the word's role, and its end.

    Returns (0, 0, stop) if the word is a key, or does not come after exactly one space.
    """
    start, word_stop = next_token(text, stop, end)
    if start != stop + 1 or text[u64(stop)] != _SPACE or key_end(text, word_stop, end):
        return i64(0), i64(0), stop
    role = role_of(text, last_part(text, start, word_stop), word_stop)
    return class_at(text, start, end), role, word_stop


@helper
def _is_count(text: Array, stop: int, end: int) -> bool:
    first, role, _ = _next_word(text, stop, end)
    return first == LOWER and not role & LINK


@helper
def _reason_end(text: Array, stop: int, end: int) -> int:
    """The end of a reason such as `Not Found`, or else `stop`. It cannot start with a level."""
    at = stop
    while True:
        first, role, word_stop = _next_word(text, at, end)
        if first != UPPER or not role & REASON or (at == stop and role & LEVEL):
            return at
        at = word_stop


@helper
def _follows_request(text: Array, line: int, start: int, stop: int, end: int) -> bool:
    """Whether a number stands between a quoted string and a size."""
    follows_quote = start >= line + 2 and text[u64(start - 2)] == _QUOTE
    has_size = class_at(text, stop + 1, end) == DIGIT or byte_at(text, stop + 1, end) == _DASH
    return follows_quote and text[u64(start - 1)] == byte_at(text, stop, end) == _SPACE and has_size


@helper
def _ends_with_status(text: Array, start: int, stop: int) -> bool:
    """Whether a token ends with a status, as `CACHE_MISS/200` does."""
    if stop < start + 6 or text[u64(stop - 4)] != BLANK or CLASS[text[u64(start)]] != UPPER:
        return False
    return CLASS[text[u64(stop - 5)]] == UPPER and _status_class(_number(text, stop - 3, stop)) > 0


@helper
def _is_apart(text: Array, line: int, start: int) -> bool:
    """Whether a number stands alone, and is not part of a time, an address or the like."""
    before = text[u64(start - 1)] if start > line else _SPACE
    return bool(before <= _QUOTE or (before == _BAR) | (before == _END_OF_COLOUR))


@helper
def _is_level_letter(text: Array, start: int, stop: int) -> bool:
    """Whether a token gives a level by one letter, as `E`, `E/Camera` and `E0304` do."""
    if CLASS[text[u64(start)]] != UPPER or not _LEVEL_LETTERS >> text[u64(start)] - _UPPER_A & 1:
        return False
    has_date = stop == start + 5 and _number(text, start + 1, stop) >= 0
    return stop == start + 1 or has_date or text[u64(start + 1)] == BLANK


@helper
def _separators(text: Array, start: int, stop: int) -> tuple[bool, bool]:
    """Whether what lies between two tokens makes the first a key, and whether it ends a clause."""
    is_keyed = ends_clause = False
    for at in range(start, stop):
        byte = text[u64(at)]
        is_keyed |= (byte == _EQUALS) | (byte == _COLON)
        ends_clause |= (byte == _COMMA) | (byte == _SEMICOLON) | (byte == _DOT)
    return is_keyed, ends_clause


@helper
def _letters_only(text: Array, start: int, stop: int) -> tuple[bool, bool]:
    """Whether a token has no sign of a value, and whether it has a slash."""
    is_word, has_slash = True, False
    for at in range(start, stop):
        byte = text[u64(at)]
        has_slash |= byte == BLANK
        is_word &= (CLASS[byte] != DIGIT) & (byte != _DOT)
    return is_word and not has_slash, has_slash


@helper
def _add(out: _Output, used: int, text: Array, start: int, stop: int, form: int) -> int:
    if len(out.starts):
        out.starts[used] = start
    for at in range(start, stop if form == _AS_WRITTEN else start):
        out.text[u64(used)] = text[u64(at)]
        used += 1
    for at in range(_FORM_STARTS[form], _FORM_STARTS[form + 1]):
        out.text[u64(used)] = _FORM_TEXT[u64(at)]
        used += 1
    out.text[u64(used)] = _SPACE
    return used + 1


@helper
def _find(text: Array, line: int, end: int, out: _Output, used: int) -> tuple[int, int]:
    """Writes a line's signals. Returns the new length of the output, and the line's flags."""
    flags = i64(MAY_BE_TRACE if byte_at(text, line, end) <= _SPACE else 0)
    cue = i64(0)
    has_level = has_status = has_exited = False
    method = request = i64(-1)  # the method's position; `request` is set once a path follows it
    guess = i64(-1)  # the position of a number that may be the request's status
    is_guess_named = False
    stop = line
    while True:
        previous = stop
        start, stop = next_token(text, previous, end)
        if start == end:
            break
        is_keyed, ends_clause = _separators(text, previous, start)
        cue = 0 if ends_clause else cue
        cue &= ~VERB if is_keyed else ~LEVEL_KEY

        if CLASS[text[u64(start)]] == DIGIT:
            number = _number(text, start, stop)
            is_priority = start == line + 1 and text[u64(line)] == _LESS
            if number >= 0 and (cue & LEVEL_KEY or is_priority):
                used = _add(out, used, text, start, stop, i64(_AS_WRITTEN))
                flags |= READS_DIGITS
            elif number >= 0:
                reason_end = _reason_end(text, stop, end) if stop == start + 3 else stop
                is_cued = cue & (RETURNED | NOUN | VERB) != 0 and not _is_count(text, stop, end)
                is_code = cue & CODE != 0 or (is_cued and cue & RETURNED != 0)
                is_cued |= reason_end > stop and _is_apart(text, line, start)
                is_cued |= _follows_request(text, line, start, stop, end)
                flags |= READS_DIGITS if is_cued or is_code else 0
                form = _status_class(number)
                if is_code and (has_exited or not form):
                    form = _NOT_ZERO if number else _IS_ZERO
                    used = _add(out, used, text, start, stop, form)
                    has_exited = False
                elif form and (is_cued or is_code):
                    used = _add(out, used, text, start, stop, form)
                    blank(text, stop + 1, reason_end)
                    has_status = True
                    stop = reason_end
                elif form and (guess < 0 or guess < request) and not (is_keyed or is_guess_named):
                    is_alone = _is_apart(text, line, start) and not _is_count(text, stop, end)
                    guess = start if is_alone else guess
            cue = 0
            continue

        part = last_part(text, start, stop)
        is_word, has_slash = _letters_only(text, start, stop)
        is_name = cue & VALUED_KEY != 0 and text[u64(start - 1)] == _EQUALS
        role = 0 if has_slash or is_name else role_of(text, part, stop)
        is_whole = part == start
        is_method = role & METHOD != 0 and is_whole and CLASS[text[u64(stop - 1)]] == UPPER
        names_exception = not has_slash and is_exception(text, start, stop)
        may_be_level = not has_level and start < line + _LEADING_BYTES
        is_level = role & LEVEL != 0 and (is_whole or (may_be_level and text[part - 1] == _DOT))
        is_value = is_word and cue & (STATUS | LEVEL_KEY) != 0 and not role & (CODE | FILLER)
        if names_exception or is_method or is_value or (role & BOOLEAN and is_whole):
            used = _add(out, used, text, start, stop, i64(_AS_WRITTEN))
        elif is_level:
            used = _add(out, used, text, part, stop, i64(_AS_WRITTEN))
        elif may_be_level and _is_level_letter(text, start, stop):
            used = _add(out, used, text, start, start + 1, i64(_AS_WRITTEN))
            is_level = True
        has_level |= is_level
        if start == line and (names_exception or role & TRACE):
            flags |= MAY_BE_TRACE
        method = start if is_method and method < 0 else method
        request = method if has_slash else request
        if _ends_with_status(text, start, stop):
            guess, is_guess_named = stop - 3, True

        is_exit_code = role & CODE != 0 and _begins(text, start, stop, _EXIT, 4)
        has_exited |= is_exit_code or role & EXIT != 0
        if (names_exception and not is_whole) or (is_level and CLASS[text[u64(stop - 1)]] == UPPER):
            cue = 0  # what follows `ERROR` may be the number of a process
        elif _begins(text, start, stop, _HTTP, 5):
            cue = NOUN
        elif _begins(text, start, stop, _PRIORITY, 8):
            cue = LEVEL_KEY
        elif not (role & FILLER and is_whole):
            cue = role if is_whole or text[part - 1] == _DOT else role & ~LEVEL_KEY

    if request >= 0:
        flags |= READS_DIGITS
        if guess >= 0 and not has_status:
            used = _add(out, used, text, guess, guess + 3, i64(text[guess]) - _ZERO)
    return used, flags


@kernel
def _write_signals(lines: Ragged, rows: Array, out: _Output, flags: Array) -> int:
    """Write the rows' signals and return the output's length. Reasons are blanked in place.

    lines: uint8, with PADDING after the last; rows: int64, those to read; flags: uint8, for each
    """
    used = i64(0)
    for at, row in enumerate(rows):
        start, end = lines.offsets[row], lines.offsets[row + 1]
        used, flags[at] = _find(lines.values, start, end, out, used)
        out.text[u64(used)] = _NEWLINE
        used += 1
    return used


def _room(lines: Ragged) -> int:
    return _MAX_GROWTH * (len(lines.values) + lines.row_count)


def signals_of(lines: Ragged, rows: Array) -> tuple[list[bytes], Array]:
    """Return each row's signals, with a space after each signal, and each row's flags."""
    out = _Output(np.empty(_room(lines), np.uint8), np.empty(0, np.int64))
    flags = np.empty(len(rows), np.uint8)
    used = _write_signals(lines, rows, out, flags)
    return out.text[:used].tobytes().split(b"\n")[:-1], flags


def placed_signals(line: Ragged) -> dict[int, bytes]:
    """The signals of one line, keyed by where they start."""
    out = _Output(np.empty(_room(line), np.uint8), np.full(_room(line), -1))
    used = _write_signals(line, np.arange(1), out, np.empty(1, np.uint8))
    starts = out.starts[out.starts >= 0].tolist()
    return dict(zip(starts, out.text[:used].tobytes().split(), strict=True))
