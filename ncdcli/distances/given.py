"""Conditional compression for any compressor: passages of the given data are cut from items.

Two items with almost nothing left would then look alike, though nothing shows that one is a copy.
So each is padded to a minimum size with its own noise, which stands for unknown content.
"""

import random
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from ncdcli.core.items import Files, Item, Residues, Strand, content
from ncdcli.core.kinds import Kind
from ncdcli.core.records import Records
from ncdcli.distances.matches import Match, MatchFinder
from ncdcli.distances.symbols import SymbolFile, joined, symbol_files_of

# Symbols in the shortest passage that counts as given: a statement, or three or four words.
_SHORTEST = {Kind.CODE: 10, Kind.PROTEIN: 10, Kind.DNA: 24}
_DEFAULT_SHORTEST = 16

# An item is padded to a third of the median remaining size, or, if this is more, to a quarter of
# what was cut from it, though that quarter is capped at a few lines.
_SHARE_OF_USUAL = 1 / 3
_SHARE_OF_LOST = 1 / 4
_FEW_LINES = 100  # symbols
_SEPARATORS = {Kind.CODE: b" def "}  # replaces a cut passage; no phrase of code spans this word
_NOISE = {Kind.DNA: b"ACGT", Kind.PROTEIN: b"ACDEFGHIKLMNPQRSTVWY"}
_DEFAULT_NOISE = b"+<>=&|^~%!?@;:,.()[]{}"
_CODE_MARKS = b"+=|^~,.:;"  # none begins a comment or a string in any language


class _Remainder(NamedTuple):
    files: list[tuple[str | None, bytes]]  # each file's suffix and remaining bytes
    kept: int  # symbols
    lost: int


class Given:
    def __init__(self, given: Records, kind: Kind) -> None:
        """`kind` is the kind of the items from which the given passages will be cut."""
        self._kind = kind
        strands = [item.opposite() for item in given.items if isinstance(item, Strand)]
        documents = [
            x for item in [*given.items, *strands] for x in symbol_files_of("", item, kind)
        ]
        self._shortest = _SHORTEST.get(kind, _DEFAULT_SHORTEST)
        self._finder = MatchFinder(joined(documents), self._shortest)
        self._usual_size: float | None = None

    def matches(self, document: SymbolFile) -> list[Match]:
        return self._finder.matches(document.symbols)

    def _rest(self, item: Item) -> _Remainder:
        separator = b"" if isinstance(item, Residues) else _SEPARATORS.get(self._kind, b" ")
        files = []
        total = lost = 0
        for document in symbol_files_of("", item, self._kind):
            pieces = []
            start = 0
            for match in self.matches(document):
                pieces.append(document.data[start : document.start_of(match.target)])
                start = document.end_of(match.target + match.length - 1)
                lost += match.length
            files.append((document.suffix, separator.join([*pieces, document.data[start:]])))
            total += len(document.symbols)
        return _Remainder(files, total - lost, lost)

    def _noise(self, rng: random.Random, symbols: int) -> bytes:
        if self._kind is Kind.CODE:  # each name and punctuation mark make two tokens
            pairs = ((rng.getrandbits(16), rng.choice(_CODE_MARKS)) for _ in range(symbols // 2))
            return b"".join(b"n%x%c " % pair for pair in pairs)
        return bytes(rng.choices(_NOISE.get(self._kind, _DEFAULT_NOISE), k=symbols))

    def _padded(self, name: str, item: Item, rest: _Remainder, usual_size: float) -> Item:
        """Pad with noise. Equal items get equal noise, except files with almost nothing left."""
        if not rest.lost:
            return item
        min_size = max(_SHARE_OF_USUAL * usual_size, min(_SHARE_OF_LOST * rest.lost, _FEW_LINES))
        seed = name.encode(errors="replace") if rest.kept < self._shortest else b""
        noise = self._noise(random.Random(seed + content(item)), round(min_size) - rest.kept)
        (suffix, first), *others = rest.files
        filled = Files.of([("", *file) for file in [(suffix, noise + first), *others]])
        return filled if self._kind is Kind.CODE else bytes(filled)

    def taken_from(self, records: Records) -> Records:
        """Cut out the given passages. The first call sets the median: pass references first."""
        rests = list(map(self._rest, records.items))
        if self._usual_size is None and rests:
            self._usual_size = median(rest.kept for rest in rests)
        names = records.ids if records.whole_files else [""] * len(rests)
        triples = zip(names, records.items, rests, strict=True)
        items = [self._padded(*triple, self._usual_size or 0) for triple in triples]
        cut = replace(records, items=items, as_read=records.items)
        cut.kind = self._kind
        return cut
