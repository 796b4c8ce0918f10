"""The start that several strings share. Python 3.15 deprecates its own `os.path.commonprefix`."""

from collections.abc import Sequence
from typing import AnyStr


def common_prefix(strings: Sequence[AnyStr]) -> AnyStr:
    first, last = min(strings), max(strings)  # whatever these share, all between them share
    for at, item in enumerate(first):
        if item != last[at]:
            return first[:at]
    return first
