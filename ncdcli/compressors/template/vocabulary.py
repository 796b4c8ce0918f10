"""The words that tell what the rest of a log line means, and how a kernel finds them.

A word is looked up by its last part, in any case. So `status`, `upstream_status` and `httpStatus`
have one role, as have `code`, `exit_code` and `statusCode`.
"""

from http import HTTPStatus

import numpy as np

from ncdcli.compressors.template.shapes import DELIMITERS, MARKS
from ncdcli.core.arrays import GOLDEN, Array
from ncdcli.core.jit import helper, i64, load8, u64

LEVEL, LEVEL_KEY, BOOLEAN, METHOD, EXCEPTION, REASON, TRACE = (1 << bit for bit in range(7))
STATUS, CODE, EXIT, RETURNED, NOUN, VERB, FILLER, LINK = (1 << bit for bit in range(7, 15))
VALUED_KEY, CLIENT_KEY, SUBJECT = (1 << bit for bit in range(15, 18))

WORDS = {
    LEVEL: """trace debug verbose fine finer finest info information notice warn warning error err
        severe critical crit alert emerg emergency fatal panic dpanic trc dbg inf wrn ftl""",
    LEVEL_KEY: "level lvl loglevel levelno severity",
    BOOLEAN: "true false",
    METHOD: "get head post put patch delete options connect",
    # The last part of an exception's name.
    EXCEPTION: "exception error throwable fault failure timeout interrupt violation exist",
    # As in "404 Not Found". The standard library's phrases change with its version.
    REASON: " ".join(status.phrase for status in HTTPStatus) + " entity payload",
    TRACE: "traceback caused suppressed goroutine",  # may begin a line of a stack trace
    STATUS: "status",  # the word after it is a signal too
    # Any number after one of these is a status or an exit code,
    CODE: "status code statuscode exit exited exitcode exitstatus returncode retcode rc errno",
    EXIT: "exit exited exitcode exitstatus",
    RETURNED: "returned",  # and so is a number after this, unless it counts something.
    # After these, a number is a status only if it is in range. A verb cannot have `=` or `:`.
    NOUN: "response resp result error http",
    VERB: "returning returns responded replied answered got received completed failed",
    FILLER: "with is was of a an value",  # may stand between any of those and the number
    # May follow a status. Any other word in lower case shows that the number counts something.
    LINK: "in for from after on to at by while when with and but as during instead because error",
    VALUED_KEY: "user username path url uri query",  # its value is no signal
    CLIENT_KEY: "agent useragent ua browser referer referrer headers",  # blanked with its value
    SUBJECT: "user query agent",  # not blanked if it holds an object, which may have signals
}

DELIMITER, MARK, DIGIT, UPPER, LOWER, OTHER = range(6)
CLASS = np.full(256, OTHER, np.uint8)
CLASS[list(DELIMITERS + b"\\")] = CLASS[0x80:] = DELIMITER
CLASS[list(MARKS)] = MARK
CLASS[list(b"0123456789")] = DIGIT
CLASS[ord("A") : ord("Z") + 1] = UPPER
CLASS[ord("a") : ord("z") + 1] = LOWER

_SLOT_BITS = 10  # four slots for each word, so that most searches end at the first
_LAST_SLOT = (1 << _SLOT_BITS) - 1
_LOWER_CASE = 0x2020202020202020
_DOT, _DOLLAR, _BACKSLASH, _ESCAPE, _END_OF_COLOUR, _QUOTE = b'.$\\\x1bm"'
_EQUALS, _COLON, _NEWLINE, _RETURN, _TAB = b"=:nrt"


def _table() -> tuple[Array, Array]:
    """Build an open-addressing table of roles. A key packs a word's length and first 8 letters."""
    keys, roles = np.zeros(_LAST_SLOT + 1, np.uint64), np.zeros(_LAST_SLOT + 1, np.int64)
    for role, words in WORDS.items():
        for word in words.lower().encode().split():
            key = int.from_bytes(word[:8], "little") + (len(word) << 56) & (2**64 - 1)
            slot = key * int(GOLDEN) % 2**64 >> 64 - _SLOT_BITS
            while int(keys[slot]) not in (0, key):
                slot = slot + 1 & _LAST_SLOT
            keys[slot] = key
            roles[slot] |= role
    return keys, roles


_KEYS, _ROLES = _table()


@helper
def byte_at(text: Array, at: int, end: int) -> int:
    """The byte at `at`, or 0 past the end of the line."""
    return i64(text[u64(at)]) if at < end else i64(0)


@helper
def class_at(text: Array, at: int, end: int) -> int:
    return i64(CLASS[u64(byte_at(text, at, end))])


@helper
def role_of(text: Array, start: int, stop: int) -> int:
    """The role flags of the word at start:stop, or 0. `text` must have PADDING after it."""
    length = stop - start
    if length == 0:
        return i64(0)
    mask = ~u64(0) >> u64(64 - 8 * min(length, 8))
    key = ((load8(text, start) | u64(_LOWER_CASE)) & mask) + (u64(length) << u64(56))
    slot = key * GOLDEN >> u64(64 - _SLOT_BITS)
    while _KEYS[slot] != 0 and _KEYS[slot] != key:
        slot = slot + u64(1) & u64(_LAST_SLOT)
    return i64(_ROLES[slot])


@helper
def next_token(text: Array, at: int, end: int) -> tuple[int, int]:
    """The next token's start and stop, without marks at its ends, or (end, end) if there is none.

    Colour codes, and backslash escapes for a newline, return or tab, separate tokens.
    """
    while at < end and CLASS[text[u64(at)]] <= MARK:
        byte, following = text[u64(at)], byte_at(text, at + 1, end)
        if byte == _ESCAPE:
            while at < end - 1 and text[u64(at)] != _END_OF_COLOUR:
                at += 1
        elif byte == _BACKSLASH:
            at += (following == _NEWLINE) | (following == _RETURN) | (following == _TAB)
        at += 1
    start = stop = at
    while at < end and CLASS[text[u64(at)]] != DELIMITER:
        at += 1
        stop = at if CLASS[text[u64(at - 1)]] != MARK else stop
    return start, stop


@helper
def last_part(text: Array, start: int, stop: int) -> int:
    """Where a name's last part starts: at `Code` in `statusCode`, and at `FOUND` in `NOT_FOUND`."""
    at = stop
    while at > start and CLASS[text[u64(at - 1)]] == LOWER:
        at -= 1
    if at < stop:
        return at - (at > start and CLASS[text[u64(at - 1)]] == UPPER)
    while at > start and CLASS[text[u64(at - 1)]] == UPPER:
        at -= 1
    return at


@helper
def is_exception(text: Array, start: int, stop: int) -> bool:
    """Whether a token names an exception, like `KeyError` or `io.IOException` but not `onError`."""
    part = name = last_part(text, start, stop)
    if not role_of(text, part, stop) & EXCEPTION or CLASS[text[u64(stop - 1)]] != LOWER:
        return False
    while name > start and text[u64(name - 1)] != _DOT and text[u64(name - 1)] != _DOLLAR:
        name -= 1
    return bool(CLASS[text[u64(name)]] == UPPER and CLASS[text[u64(part)]] == UPPER)


@helper
def key_end(text: Array, stop: int, end: int) -> int:
    """The position after the `=` or `:` that follows a token and any closing quote, or else 0."""
    stop += byte_at(text, stop, end) == _BACKSLASH
    stop += byte_at(text, stop, end) == _QUOTE
    byte = byte_at(text, stop, end)
    return stop + 1 if (byte == _EQUALS) | (byte == _COLON) else i64(0)
