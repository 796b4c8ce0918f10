"""Finds the lines of stack traces, each of which belongs to the line above it.

A line is judged by its form and by the lines before it, never by a later one, so a stream needs no
waiting. Indentation alone does not begin a trace, since some logs indent every line.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence

from ncdcli.core.items import Item, content

_FRAME = re.compile(
    rb"""\s+(?: at\ \S | \.\.\.\ \d+\ | from\ \S+:\d | /\S+:\d | \#\d+\ | \+\ Exception\ Group )
    | goroutine\ \d+\ .*\[ """,
    re.VERBOSE,
)
_FILE = re.compile(rb'\s+File "')  # a frame of a trace that names its exception last
_OPENING = b"Traceback (most recent call"
_CHAIN = (b"During handling of the above exception", b"The above exception was the direct cause")
_CAUSE = re.compile(rb"\s*(?:Caused by|Suppressed):\s*([\w.$]*)")
_EXCEPTION = re.compile(
    rb"(?:[\w$]+\.)*(?:[A-Z][\w$]*)?(?:Exception|Error|Throwable)(?=:| \[|\s*$)"
)
_LAST_LINE = re.compile(rb"(?![A-Z]+:)[A-Za-z_][\w.<>]*(?=: |:?\s*$)")
_IN_GROUP = re.compile(rb"\s+\| ([\w.]+)(?=: |\s*$)")
# Within a trace: an indented line with no time or level first, a closing brace, or a function.
_WITHIN = re.compile(
    rb"""(?:\t|\ \ ) (?!\s*\[?(?: \d[\d/T:.-]{6} | (?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b ))
    | \}\s*$ | created\ by\ | (?:[A-Za-z][\w./@-]*\.[\w.*()\[\]]+ | panic) (?:\(.*\))?$ """,
    re.VERBOSE,
)
_HEADER = re.compile(
    rb"\d\d:\d\d|\b(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|CRITICAL|SEVERE)\b"
)
_VALUE = re.compile(rb"""\S*[\d/\\@'"]\S*""")


class Traces:
    """Keeps its state between calls, so a trace may span batches."""

    def __init__(self) -> None:
        self._above: bytes | None = None  # the last line of the last batch
        self._forget()

    def _forget(self) -> None:
        self._is_open = False
        self._has_exception = False  # if so, a second exception begins a new entry
        self._awaits_exception = False
        self._has_header = False  # the line above the trace has one, so the next entry will too
        self._is_in_message = False  # inside an exception's message, which may span lines

    def _named(self, name: bytes) -> bytes:
        self._is_open = self._has_exception = self._is_in_message = True
        self._awaits_exception = False
        return name

    def _exception(self, line: bytes, name: bytes, above: bytes) -> bytes | None:
        """Handle a line that begins with an exception's name. Returns what `_part` does."""
        is_own_line = self._has_exception
        if name == b"Error":  # which is also a level, and so counts only beneath another header
            is_own_line |= not _HEADER.search(above)
            name = b" ".join(_VALUE.sub(b"<*>", line).split())
        self._named(name)
        return None if is_own_line else name

    def _part(self, line: bytes, above: bytes) -> bytes | None:
        """The exception that a trace line names (empty if none), or None for any other line."""
        if not line.strip():
            return b""
        if not self._is_open:
            self._has_header = bool(_HEADER.search(above))
        if _FRAME.match(line):
            self._is_open, self._is_in_message = True, False
            return b""
        if _FILE.match(line):
            self._is_open = self._awaits_exception = True
            return b""
        if line.startswith(_OPENING):
            is_own_line = self._has_exception
            self._is_open, self._has_exception = True, False
            return None if is_own_line else b""
        if self._is_open and line.startswith(_CHAIN):
            self._has_exception = False
            return b""
        if match := _CAUSE.match(line) or (self._is_open and _IN_GROUP.match(line)):
            return self._named(match[1])
        if self._awaits_exception and (match := _LAST_LINE.match(line)):
            return self._named(match[0])
        if match := _EXCEPTION.match(line):
            return self._exception(line, match[0], above)
        if self._is_open and _WITHIN.match(line):
            return b""
        if self._is_in_message and self._has_header and not _HEADER.search(line):
            return b""
        self._forget()
        return None

    def find(self, lines: Sequence[Item], suspects: Sequence[int]) -> dict[int, bytes]:
        """The rows that belong to the line above, each with the exception that it names, if any.

        Outside a trace, only the `suspects` (sorted rows) are examined.
        """
        found = {}
        row = 0
        while row < len(lines):
            if not self._is_open:
                at = bisect_left(suspects, row)
                if at == len(suspects):
                    break
                row = suspects[at]
            above = content(lines[row - 1]) if row else self._above
            part = self._part(content(lines[row]), above or b"")
            if part is not None and above is not None:
                found[row] = part
            row += 1
        self._above = content(lines[-1]) if lines else self._above
        return found
