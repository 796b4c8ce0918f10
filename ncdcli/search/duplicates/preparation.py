"""Turns items into what `uniq` compares: folded text, or a sample of phrases.

Each item is judged by itself, so that nothing depends on which items arrive together.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.scheme import Scheme, Sketches, normalised
from ncdcli.core.arrays import pack, unpack
from ncdcli.core.items import Item, Residues, Strand, fingerprint
from ncdcli.core.kinds import Kind, kind_of
from ncdcli.search.duplicates.signatures import TEXT, Signed, signed

MAX_TEXT_BYTES = 4 << 20  # comparing two texts takes up to a hundred times their size in memory
_CAP = 1 << 12  # phrases in a sample, which then estimates a distance to about 1%

# Each length is the least at which phrases of unrelated items seldom match by chance.
_SCHEMES = {
    Kind.DNA: Scheme(ngrams=[16], alphabet="DNA", cap=_CAP),
    Kind.PROTEIN: Scheme(ngrams=[6], alphabet="protein", cap=_CAP),
    Kind.BINARY: Scheme(ngrams=[8], folded=False, cap=_CAP),
    Kind.TEXT: Scheme(ngrams=[8], unaccented=True, cap=_CAP),
}


def _samples(sketches: Sketches) -> list[bytes]:
    return [np.sort(sketches.phrases.row(row)).tobytes() for row in range(len(sketches.levels))]


def of_sketches(sketches: Sketches) -> Signed:
    return signed(pack(_samples(sketches)), sketches.levels)


def _sampled_kind(item: Item, is_file: bool) -> Kind | None:
    """The kind of sample to take of an item, or None for a text that is compared word by word."""
    if isinstance(item, Residues):
        return Kind.DNA if isinstance(item, Strand) else Kind.PROTEIN
    kind = kind_of([item]) if is_file else Kind.TEXT
    if kind.has_residues or kind is Kind.BINARY:
        return kind
    return Kind.TEXT if len(item) > MAX_TEXT_BYTES else None


class Tile(NamedTuple):
    items: Sequence[Item]
    are_files: bool
    are_code: bool

    def signed(self) -> Signed:
        if self.are_code:
            from ncdcli.compressors.code.compressor import WORDS, each_as_text

            scheme = Scheme(words=WORDS, cap=_CAP)
            return of_sketches(scheme.sketch(each_as_text(self.items)))
        are_plain = not self.are_files and set(map(type, self.items)) == {bytes}
        if are_plain and max(map(len, self.items)) <= MAX_TEXT_BYTES:
            levels = np.full(len(self.items), TEXT, np.uint8)
            return signed(normalised(self.items, folded=True, unaccented=True), levels)
        contents: list[bytes] = []
        all_levels: list[int] = []
        for kind, run in groupby(self.items, lambda item: _sampled_kind(item, self.are_files)):
            items = list(run)
            if kind is None:
                contents += unpack(normalised(items, folded=True, unaccented=True))
                all_levels += [TEXT] * len(items)
            else:
                sketches = _SCHEMES[kind].sketch(items)
                # K-mers have no phrase for the whole item. Add one, or all tiny reads are equal.
                wholes = [fingerprint(item)[:8] if kind.has_residues else b"" for item in items]
                contents += map(bytes.__add__, _samples(sketches), wholes)
                all_levels += sketches.levels.tolist()
        return signed(pack(contents), np.array(all_levels, np.uint8))
