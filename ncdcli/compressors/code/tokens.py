"""Source code as one byte for each token, by rules that most languages share.

**The algorithm.** White space and comments give nothing. A mark stands for itself, a keyword has a
byte of its own, all strings are one byte, and a number is one of a few. A name is known only by how
many names ago it was last used, as in Baker's parameterised matching: renaming changes nothing, but
`a = a + b` is not `a = b + c`. Names are forgotten at each definition, and each line that is not
indented.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, u64

_DEFINERS = b"class def fn func function private protected pub public static".split()
_KEYWORDS = b"""and as assert async await bool break case catch char const continue default defer do
    double elif else elsif end enum except extends False false finally float for foreach from if
    impl implements import in int interface is lambda let long loop match mut new nil None not null
    or pass raise return sizeof struct switch then throw throws True true try typedef unless
    unsigned until var void when while with yield"""
_REMEMBERED = 8  # names; an edit changes the tokens of as many that follow it
_FIRST_KEYWORD = 128
_BASE = 131  # of the hash of a word

_SPACE, _MARK, _LETTER, _DIGIT, _QUOTE = range(5)
_CLASS = np.full(256, _MARK, np.uint8)
_CLASS[:33] = _SPACE
_CLASS[[byte for byte in range(256) if byte > 127 or chr(byte).isalpha() or byte in b"_$"]] = (
    _LETTER
)
_CLASS[list(b"0123456789")] = _DIGIT
_CLASS[list(b"\"'`")] = _QUOTE
_NEWLINE, _SLASH, _STAR, _HASH, _BACKSLASH, _DASH, _BLANK = b"\n/*#\\- "
_NEW_NAME, _FIRST_NUMBER, _STRING = b'Va"'
_NUMBERS = 26


def _hash_of(word: bytes) -> int:
    return sum(byte * _BASE**place for place, byte in enumerate(reversed(word))) % 2**64


_KEYWORD_HASHES = np.array([*map(_hash_of, _DEFINERS + _KEYWORDS.split())], np.uint64)
_LAST_DEFINER = _FIRST_KEYWORD + len(_DEFINERS) - 1


class Tokens(NamedTuple):
    symbols: Array  # uint8
    starts: Array  # int32: where each lies in the source
    ends: Array


@helper
def _byte(text: Array, at: int) -> int:
    return i64(text[u64(at)]) if at < len(text) else i64(_NEWLINE)


@helper
def _comment_end(text: Array, start: int, has_slashes: bool) -> int:
    """Or `start`, if no comment begins there. A string in triple quotes counts as one."""
    first, second, third = _byte(text, start), _byte(text, start + 1), _byte(text, start + 2)
    at = start + 2
    if first == _SLASH and second == _STAR:
        while at < len(text) and not (text[u64(at)] == _STAR and _byte(text, at + 1) == _SLASH):
            at += 1
        return min(at + 2, len(text))
    if _CLASS[first] == _QUOTE and first == second == third:
        at += 1
        while at < len(text) and not first == _byte(text, at) == _byte(text, at + 1) == _byte(
            text, at + 2
        ):
            at += 1
        return min(at + 3, len(text))
    has_dashes = (
        first == second == _DASH and third == _BLANK and (not start or text[start - 1] <= _BLANK)
    )
    at = start
    if first == _HASH or (first == second == _SLASH and has_slashes) or has_dashes:
        while _byte(text, at) != _NEWLINE:
            at += 1
    return at


@helper
def _string_end(text: Array, start: int) -> int:
    """A quote that its line does not close is a token by itself."""
    at = start + 1
    while _byte(text, at) != _NEWLINE and text[u64(at)] != text[u64(start)]:
        at += 1 + (text[u64(at)] == _BACKSLASH)
    return start + 1 if _byte(text, at) == _NEWLINE else at + 1


@helper
def _forget(names: Array) -> None:
    for ago in range(_REMEMBERED):
        names[ago] = 0


@helper
def _symbol_of_word(hashed: np.uint64, names: Array) -> int:
    """names: uint64 (_REMEMBERED), the latest first"""
    for number in range(len(_KEYWORD_HASHES)):
        if _KEYWORD_HASHES[number] == hashed:
            if _FIRST_KEYWORD + number <= _LAST_DEFINER:
                _forget(names)
            return _FIRST_KEYWORD + number
    symbol = _NEW_NAME
    for ago in range(_REMEMBERED - 1, -1, -1):
        symbol = ago + 1 if names[ago] == hashed else symbol
        names[ago] = names[ago - 1] if ago else hashed
    return symbol


@kernel
def _tokenise(text: Array, has_slashes: bool, names: Array, out: Tokens) -> int:
    """Returns the number of tokens. `out` has room for one at each byte."""
    count = at = i64(0)
    while at < len(text):
        start = at
        symbol = i64(text[u64(at)])
        kind = _CLASS[symbol]
        at = start + 1 if kind == _SPACE else _comment_end(text, start, has_slashes)
        if at > start:
            continue
        if start and text[u64(start - 1)] == _NEWLINE:  # so that what comes before does not count
            _forget(names)
        if kind == _MARK:
            at += 1
        elif kind == _QUOTE:
            at, symbol = _string_end(text, start), _STRING
        else:
            hashed = u64(0)
            while _LETTER <= _CLASS[_byte(text, at)] <= _DIGIT:
                hashed = hashed * u64(_BASE) + u64(text[u64(at)])
                at += 1
            if kind == _DIGIT:
                symbol = _FIRST_NUMBER + i64(hashed % u64(_NUMBERS))
            else:
                symbol = _symbol_of_word(hashed, names)
        out.symbols[u64(count)], out.starts[u64(count)], out.ends[u64(count)] = symbol, start, at
        count += 1
    return count


def tokens_of(source: bytes) -> Tokens:
    """Two slashes start a comment unless blocks open with colons, as in Python."""
    ends = source.replace(b"\r", b"")
    has_slashes = ends.count(b":\n") <= ends.count(b";\n") + ends.count(b"{\n")
    out = Tokens(*(np.empty(len(source), kind) for kind in (np.uint8, np.int32, np.int32)))
    names = np.zeros(_REMEMBERED, np.uint64)
    count = _tokenise(np.frombuffer(source, np.uint8), has_slashes, names, out)
    return Tokens(*(column[:count] for column in out))


def are_borders(source: bytes, tokens: Tokens) -> Array:
    """Whether each token begins a definition, or ends one as a brace that is not indented does."""
    symbols = tokens.symbols
    is_unindented = np.frombuffer(source, np.uint8)[tokens.starts - 1] == _NEWLINE
    is_definer = (symbols >= _FIRST_KEYWORD) & (symbols <= _LAST_DEFINER)
    return is_definer | (is_unindented & (symbols == ord("}")))
