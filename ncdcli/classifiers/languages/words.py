"""Cuts text into words, each of one script, and leaves out what belongs to no language."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.phrase.cutting_kernels import mix
from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.items import Item, content
from ncdcli.core.jit import kernel, u64
from ncdcli.core.stored import ANY, Fields, Stored

# What a letter's entry in the alphabet holds, from its lowest bit.
CODE_BITS = 16  # its number in its script, which its capital and its variants share
SCRIPT_BITS = 8
IS_CAPITAL = 1 << 24
STANDS_ALONE = 1 << 25  # a Chinese character is a word by itself
IS_SILENT = 1 << 26  # a mark that writers may leave out, which neither counts nor ends a word

_MAX_BYTES = 1 << 16  # of a text are read; a page would be enough
_CODE_POINTS = 0x110000
_KEY_BITS = 32  # a word is taken for one of a million others once in 4,000 times

_MAY_BE_MARKUP = re.compile(rb"[@#/<&]|\.[a-z]|[:;=]-?[DPp]")
_MARKUP = re.compile(
    r"""(?<![\w.+-]) (?: [\w.+-]*+ (?:@|://) [!-~]*         # an address, a handle or a link
                      | (?:www\.|[\w.-]++(?<=\.com|\.org|\.net)) [!-~]*
                      | [\w-]++\.[\w.-]++/ [!-~]* )         # a link without its scheme
      | (?<!&) \#[\w\xc0-\u024f]+                           # a hashtag
      | </?[a-z][^<>]*> | &\#?\w+;                          # HTML
      | [:;=]-?[DPp]\b                                      # a smiley
    """,
    re.ASCII | re.VERBOSE,
)
_LETTER = re.compile(r"[^\W\d_]")


def prose(item: Item) -> str:
    """An item's text, without links, addresses, handles, hashtags and tags."""
    data = content(item, _MAX_BYTES)
    text = data.decode(errors="replace")
    return _MARKUP.sub(" ", text) if _MAY_BE_MARKUP.search(data) else text


def has_letters(item: Item) -> bool:
    return _LETTER.search(prose(item)) is not None


def standard(text: str) -> str:
    """One spelling, where Unicode or our lists of words have several."""
    return unicodedata.normalize("NFKC", text).replace("ß", "ss")


class SpeltWords(NamedTuple):
    """A row for each word of some texts, in order."""

    spellings: Ragged  # uint8: its letters' codes, of which the rarest share the last
    keys: Array  # uint64: a hash of the codes
    entries: Array  # uint32: of its first letter
    spans: Array  # int64 (words, 2): where it lies among the characters of all the texts

    @property
    def scripts(self) -> Array:
        return (self.entries >> CODE_BITS).astype(np.uint8)


@kernel
def _cut(entries: Array, words: SpeltWords) -> int:
    """Fill `words`, which has room for a word a character, and return their number.

    entries: uint32, of each character; 0 for one that is no letter, as the last is
    """
    count = letters = 0
    script = -1  # of the word that is open
    key = u64(0)
    for at in range(len(entries)):
        entry = entries[at]
        if entry & IS_SILENT:
            continue
        own_script = entry >> CODE_BITS & (1 << SCRIPT_BITS) - 1 if entry else -1
        if script >= 0 and (own_script != script or entry & STANDS_ALONE):
            words.keys[count] = mix(key) >> u64(64 - _KEY_BITS)
            words.spans[count, 1] = at
            count += 1
            words.spellings.offsets[count] = letters
            script = -1
        if entry and script < 0:
            words.entries[count] = entry
            words.spans[count, 0] = at
            script = own_script
            key = u64(0)
        if entry:
            code = entry & (1 << CODE_BITS) - 1
            words.spellings.values[letters] = min(code, 255)
            letters += 1
            key = mix(key + u64(code))
    return count


@dataclass
class Letters:
    """The letters of every script."""

    code_points: Array  # uint32
    entries: Array  # uint32

    @cached_property
    def _entry_of(self) -> Array:
        table = np.zeros(_CODE_POINTS, np.uint32)
        table[self.code_points] = self.entries
        return table

    def cut(self, texts: Sequence[str]) -> tuple[SpeltWords, Array]:
        """The words of some standard texts, and which text each is from."""
        characters = np.frombuffer("\n".join([*texts, ""]).encode("utf-32-le"), np.uint32)
        room = len(characters)
        words = SpeltWords(
            spellings=Ragged(np.zeros(room + 1, np.int64), np.empty(room, np.uint8)),
            keys=np.empty(room, np.uint64),
            entries=np.empty(room, np.uint32),
            spans=np.empty((room, 2), np.int64),
        )
        count = _cut(self._entry_of[characters], words)
        spellings, keys, entries, spans = words
        words = SpeltWords(
            spellings.between(0, count), keys[:count], entries[:count], spans[:count]
        )
        starts = offsets_of([len(text) + 1 for text in texts])
        return words, np.searchsorted(starts, words.spans[:, 0], side="right") - 1

    def store(self) -> Fields:
        return {"code_points": self.code_points, "entries": self.entries}

    @classmethod
    def restore(cls, stored: Stored) -> "Letters":
        points = stored.bounded("code_points", np.uint32, ANY, least=ord("A"), below=_CODE_POINTS)
        return cls(points, stored.array("entries", np.uint32, len(points)))
