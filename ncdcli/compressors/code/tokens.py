"""Source code as one byte for each token.

**The algorithm.** White space and comments give nothing. A mark stands for itself, a keyword has a
byte of its own, all strings are one byte, and a number is one of a few. A name is known only by how
many names ago it was last used, as in Baker's parameterised matching: renaming changes nothing, but
`a = a + b` is not `a = b + c`.

Names are forgotten at each *border*, so that the order of functions does not count. A border is a
keyword such as `def`, or the brace that closes the outermost block that follows a parenthesis.
"""

import re
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.code.languages import ANY, SHARED_DEFINERS, SHARED_KEYWORDS, Language
from ncdcli.core.arrays import Array
from ncdcli.core.jit import helper, i64, kernel, u64

NEW_NAME, FIRST_NUMBER, STRING = b'Va"'
NUMBERS = 26  # symbols, among which numbers are shared out by their hashes
_FIRST_KEYWORD = 128
_REMEMBERED = 8  # names; an edit changes the tokens of as many that follow it
_BASE = 131  # of the hash of a word

_SPACE, _MARK, _LETTER, _DIGIT, _QUOTE = range(5)
_CLASS = np.full(256, _MARK, np.uint8)
_CLASS[:33] = _SPACE
_CLASS[128:] = _LETTER
_CLASS[[byte for byte in range(128) if chr(byte).isalpha() or byte in b"_$"]] = _LETTER
_CLASS[list(b"0123456789")] = _DIGIT
_CLASS[list(b"\"'`")] = _QUOTE
_NEWLINE, _OPENING_BRACE, _CLOSING_BRACE, _CLOSING_PARENTHESIS = b"\n{})"


class Tokens(NamedTuple):
    symbols: Array  # uint8
    starts: Array  # int32: where each lies in the source
    ends: Array
    are_borders: Array  # bool


class _Rules(NamedTuple):
    keywords: (
        Array  # uint64: the hash of the word that each symbol from _FIRST_KEYWORD on stands for
    )
    are_definers: Array  # bool, for each symbol
    hides_names: bool
    by_indentation: bool


def _hash_of(word: str) -> int:
    return sum(ord(letter) * _BASE**place for place, letter in enumerate(reversed(word))) % 2**64


@cache
def _compiled(language: Language) -> tuple[re.Pattern[bytes], _Rules]:
    """The pattern finds comments and strings."""
    comments, strings = ("|".join(x) or "(?!)" for x in (language.comments, language.strings))
    pattern = re.compile(f"(?ms)(?P<comment>{comments})|{strings}".encode())
    definers = f"{SHARED_DEFINERS} {language.definers}".split()
    keywords = definers + f"{SHARED_KEYWORDS} {language.keywords}".split()
    # A keyword of `ANY` has one symbol in all languages, so that a pipe is still near its file.
    words = list(dict.fromkeys(f"{ANY.definers} {ANY.keywords}".split() + keywords))
    hashes = np.array([_hash_of(word) if word in keywords else 0 for word in words], np.uint64)
    are_definers = np.zeros(256, np.bool_)
    are_definers[[_FIRST_KEYWORD + words.index(word) for word in definers]] = True
    return pattern, _Rules(hashes, are_definers, language.hides_names, language.by_indentation)


@helper
def _forget(names: Array) -> None:
    for ago in range(_REMEMBERED):
        names[ago] = 0


@helper
def _symbol_of_word(hashed: np.uint64, keywords: Array, names: Array) -> int:
    """names: uint64 (_REMEMBERED), the latest first"""
    for number in range(len(keywords)):
        if keywords[number] == hashed:
            return _FIRST_KEYWORD + number
    symbol = NEW_NAME
    for ago in range(_REMEMBERED - 1, -1, -1):
        symbol = ago + 1 if names[ago] == hashed else symbol
        names[ago] = names[ago - 1] if ago else hashed
    return symbol


@kernel
def _tokenise(text: Array, spans: Array, rules: _Rules, names: Array, out: Tokens) -> int:
    """Returns the number of tokens. `out` has room for one at each byte.

    spans: int64 (any, 3): the start and end of each comment or string, and 1 for a comment. The
        last starts at the end of the text.
    """
    count = at = span = depth = previous = i64(0)
    while at < len(text):
        start = at
        symbol = i64(text[u64(at)])
        kind = _CLASS[symbol]
        at += 1
        if kind == _SPACE:
            continue
        is_string = start >= spans[span, 0]
        if is_string:
            at = max(at, spans[span, 1])
            span += 1
            if spans[span - 1, 2]:
                continue
        # At the start of the text this looks at its last byte, as models of format 2 expect.
        is_unindented = rules.by_indentation and text[start - 1] == _NEWLINE
        if is_unindented:
            _forget(names)

        if is_string or kind == _QUOTE:
            symbol = STRING
        elif kind != _MARK:
            hashed = u64(symbol)
            while at < spans[span, 0] and _LETTER <= _CLASS[text[u64(at)]] <= _DIGIT:
                hashed = hashed * u64(_BASE) + u64(text[u64(at)])
                at += 1
            if kind == _LETTER and rules.hides_names:
                symbol = _symbol_of_word(hashed, rules.keywords, names)
            else:
                symbol = FIRST_NUMBER + i64(hashed % u64(NUMBERS))

        is_border = rules.are_definers[symbol]
        if rules.by_indentation:
            is_border |= is_unindented and symbol == _CLOSING_BRACE
        elif symbol == _OPENING_BRACE and (depth or previous == _CLOSING_PARENTHESIS):
            depth += 1
        elif symbol == _CLOSING_BRACE and depth:
            depth -= 1
            is_border = depth == 0
        if is_border:
            _forget(names)

        out.symbols[u64(count)] = previous = symbol
        out.starts[u64(count)] = start
        out.ends[u64(count)] = at
        out.are_borders[u64(count)] = is_border
        count += 1
    return count


def tokens_of(source: bytes, language: Language) -> Tokens:
    pattern, rules = _compiled(language)
    found = ((*match.span(), match.lastgroup == "comment") for match in pattern.finditer(source))
    spans = np.fromiter(chain(found, [(len(source), len(source), True)]), np.dtype((np.int64, 3)))
    if not language.by_indentation and len(spans) > 1:
        # No program ends inside a comment, so this one is a glob that the rules have misread.
        last = source[spans[-2, 0] : spans[-2, 1]]
        spans[-2, 2] &= not last.startswith(b"/*") or last.endswith(b"*/")
    text = np.frombuffer(source.lower() if language.ignores_case else source, np.uint8)
    out = Tokens(*(np.empty(len(text), x) for x in (np.uint8, np.int32, np.int32, np.bool_)))
    count = _tokenise(text, spans, rules, np.zeros(_REMEMBERED, np.uint64), out)
    return Tokens(*(column[:count] for column in out))
