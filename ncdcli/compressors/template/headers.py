"""Finds the header that the lines of a log begin with.

Lines of different kinds agree in the form of their first fields, but not of later ones. So the
header ends with the last field that nearly always is a value or a level, or ends with a colon.
Whatever lies before that, such as a host's name, says nothing of a line's kind.
"""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

from ncdcli.compressors.template.shapes import LEVEL_WORDS, STAR, Header, masked, shape_of
from ncdcli.core.items import Item, contents

_FIELD = re.compile(rb"(?:(?<!\x1b)\[[^\]]*\]?|[^\x00- |])+")
_STRUCTURED = re.compile(rb'[="{]')  # from such a field on, the miner tells keys from values
_DIGIT = re.compile(rb"\d")

_SAMPLED_LINES = 5000
_SAMPLED_SHAPES = 300  # distinct shapes taken from those lines
_MAX_FIELDS = 12
_NEARLY_ALL = 0.85  # of the shapes; some lines have a field more or less
_MIN_MESSAGES = 5  # distinct ones must remain; with fewer, the shared start may be message text


def sample_of(lines: Sequence[Item]) -> Sequence[bytes]:
    return contents(lines[:: len(lines) // _SAMPLED_LINES + 1])


def _kinds_of_line(lines: Sequence[Item]) -> list[bytes]:
    """A line for each distinct shape, so that a common one counts no more than a rare one."""
    sample = sample_of(lines)
    distinct = list(dict(zip(masked(Header(), sample), sample, strict=True)).values())
    unindented = [line for line in distinct if line[:1].strip()]  # the others continue a message
    return unindented[:: len(unindented) // _SAMPLED_SHAPES + 1]


def _share(has: Callable[[bytes], object], fields: Sequence[bytes]) -> float:
    return sum(map(bool, map(has, fields))) / len(fields)


def _is_value_or_level(field: bytes) -> bool:
    return shape_of(field) == (STAR,) or field.strip().lower() in LEVEL_WORDS


def header_of(lines: Sequence[Item]) -> Header:
    sample = _kinds_of_line(lines)
    split = [_FIELD.findall(line)[:-1][:_MAX_FIELDS] for line in sample]  # the last is message text
    header = Header()
    numeric = 0
    for at, column in enumerate(zip_longest(*split, fillvalue=b"")):
        if _share(_STRUCTURED.search, column) > 0.5:
            break
        numeric |= (_share(_DIGIT.search, column) >= _NEARLY_ALL) << at
        values = _share(_is_value_or_level, masked(Header(), column))
        colons = _share(lambda field: field.endswith(b":"), column)
        if numeric and max(values, colons) >= _NEARLY_ALL:
            longer = Header(at + 1, numeric)
            if len(set(masked(longer, sample))) >= _MIN_MESSAGES:
                header = longer
    return header
