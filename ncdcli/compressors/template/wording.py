"""Writes a template as one of its lines, with <*> for each run of values."""

import re
from collections.abc import Sequence

from ncdcli.compressors.template.shapes import DELIMITERS, MARKS, VALUE_WORDS, Shape

_WILDCARD = b"<*>"
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")
_EDGE = re.escape(DELIMITERS + MARKS) + rb"\xe2-\xff"
_INSIDE = re.escape(DELIMITERS) + rb"\xe2-\xff"
_TOKEN = re.compile(
    rb"[\xe2-\xff][\x80-\xff]*|(?:-(?=\d))?[^%b](?:[^%b]*[^%b])?" % (_EDGE, _INSIDE, _EDGE)
)
_NAME = re.compile(rb"[A-Za-z]\D*\d?\D*")  # such as ssh2 or Store.put, which the shape masks
_RUN = re.compile(rb"<\*>(?:[\s:,.|-]*<\*>)+")


def wording(words: Shape, line: bytes, signals: dict[int, bytes], lines: Sequence[bytes]) -> str:
    """Mask the line's values, except its signals and names that occur in all of `lines`."""
    remaining = b" ".join(words).replace(b"=", b"").split()

    def shown(match: re.Match[bytes]) -> bytes:
        token = match[0]
        if remaining and token == remaining[0]:
            return remaining.pop(0)
        if own := [signals[at] for at in range(*match.span()) if at in signals]:
            return own[0]
        is_name = _NAME.fullmatch(token) and token.lower() not in VALUE_WORDS
        return token if is_name and all(token in line for line in lines) else _WILDCARD

    text = _TOKEN.sub(shown, _COLOUR.sub(lambda colour: bytes(len(colour[0])), line))
    text = text.replace(b"\0", b"")  # NULs replaced the colours, to keep the signals' offsets
    return " ".join(_RUN.sub(_WILDCARD, text).decode(errors="replace").split())
