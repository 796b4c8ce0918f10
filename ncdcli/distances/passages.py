"""Finds the passages that two items share, and their positions in both."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, offsets_of
from ncdcli.core.kinds import Kind
from ncdcli.core.prefixes import common_prefix
from ncdcli.distances.given import Given
from ncdcli.distances.matches import Match, MatchFinder
from ncdcli.distances.symbols import SymbolFile, joined

# Symbols in the shortest passage: three statements, or about eight words, which seldom recur by
# chance.
SHORTEST = {Kind.CODE: 24, Kind.BINARY: 32}
_DEFAULT_SHORTEST = 40


class Passage(NamedTuple):
    bytes: int  # its length in B
    start_a: int  # offsets from 0 in each file, and the ends are exclusive
    end_a: int
    start_b: int
    end_b: int
    file_a: str
    lines_a: tuple[int, int] | None  # the first and the last, from 1; none in binary data
    file_b: str
    lines_b: tuple[int, int] | None


class SharedPassages(NamedTuple):
    passages: list[Passage]  # longest first
    files_a: dict[str, bytes]  # the contents that the offsets refer to, by file name
    files_b: dict[str, bytes]
    share_of_b: float  # the fraction of B's bytes that lie in a passage


@dataclass
class _Side:
    document: SymbolFile
    has_lines: bool

    @cached_property
    def _newlines(self) -> Array:
        return np.flatnonzero(np.frombuffer(self.document.data, np.uint8) == ord("\n"))

    def lines(self, start: int, end: int) -> tuple[int, int] | None:
        """Return a passage's first and last line, ignoring white space at its ends."""
        if not self.has_lines:
            return None
        text = self.document.data[start:end]
        edges = end - len(text.lstrip()), start + len(text.rstrip()) - 1
        first, last = (np.searchsorted(self._newlines, edges) + 1).tolist()
        return first, last

    def margins(self, first: int, stop: int) -> tuple[int, int, bytes, bytes]:
        """Return the byte range of some symbols, and the skipped bytes before and after it."""
        document = self.document
        start, end = document.start_of(first), document.end_of(stop - 1)
        before = document.data[document.end_of(first - 1) : start]
        return start, end, before, document.data[end : document.start_of(stop)]


def _passage(a: _Side, b: _Side, match: Match, min_start_b: int) -> Passage:
    """Make a passage of a match, plus any adjacent white space and comments equal in both."""
    start_a, end_a, before_a, after_a = a.margins(match.source, match.source + match.length)
    start_b, end_b, before_b, after_b = b.margins(match.target, match.target + match.length)
    before = min(len(common_prefix([before_a[::-1], before_b[::-1]])), start_b - min_start_b)
    after = len(common_prefix([after_a, after_b]))
    start_a, end_a = start_a - before, end_a + after
    start_b, end_b = start_b - before, end_b + after
    return Passage(
        bytes=end_b - start_b,
        start_a=start_a,
        end_a=end_a,
        start_b=start_b,
        end_b=end_b,
        file_a=a.document.name,
        lines_a=a.lines(start_a, end_a),
        file_b=b.document.name,
        lines_b=b.lines(start_b, end_b),
    )


def _is_padding(symbols: Array) -> bool:
    return bool(symbols.min() == symbols.max())


def _each_passage(
    sources: list[SymbolFile],
    targets: list[SymbolFile],
    kind: Kind,
    shortest: int,
    given: Given | None,
) -> Iterator[Passage]:
    finder = MatchFinder(joined(sources), shortest)
    sides = [_Side(source, kind is not Kind.BINARY) for source in sources]
    starts = offsets_of([len(source.symbols) + 1 for source in sources]).tolist()
    for target in targets:
        side = _Side(target, kind is not Kind.BINARY)
        end = 0
        for match in finder.matches(target.symbols, given.matches(target) if given else None):
            number = bisect_right(starts, match.source) - 1
            length = min(match.length, starts[number + 1] - 1 - match.source)  # within one file
            symbols = target.symbols[match.target : match.target + length]
            if length >= shortest and not _is_padding(symbols):
                local = Match(match.source - starts[number], match.target, length)
                passage = _passage(sides[number], side, local, end)
                end = passage.end_b
                yield passage


def shared_passages(
    a: list[SymbolFile], b: list[SymbolFile], kind: Kind, shortest: int | None, given: Given | None
) -> SharedPassages:
    shortest = shortest or SHORTEST.get(kind, _DEFAULT_SHORTEST)
    passages = sorted(_each_passage(a, b, kind, shortest, given), key=lambda x: -x.bytes)
    files_a, files_b = ({x.name: x.data for x in documents} for documents in (a, b))
    share = sum(passage.bytes for passage in passages) / max(sum(map(len, files_b.values())), 1)
    return SharedPassages(passages, files_a, files_b, share)
