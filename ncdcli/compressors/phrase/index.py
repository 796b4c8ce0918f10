"""The inverted index: the phrases of each reference, and the references that hold each phrase."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ncdcli.compressors.phrase.index_kernels import count_holders, invert, invert_thinly
from ncdcli.compressors.phrase.scheme import LEVELS, Scheme, Sketches
from ncdcli.compressors.phrase.vocabulary import Vocabulary, VocabularyBuilder
from ncdcli.core.arrays import Array, GrowingArray, Ragged, offsets_of
from ncdcli.core.errors import DataError
from ncdcli.core.items import Item
from ncdcli.core.stored import Fields, Stored
from ncdcli.parallel.workers import Workers

_MAX_STRIDE = 0x7FFF  # the most that `invert_thinly` can hold
_MAX_THIN_POSTINGS = 2**31 - 1  # its cursors are int32


class _Rows:
    """Rows of ids, made from rows of hashes as they come."""

    def __init__(self) -> None:
        self.builder = VocabularyBuilder()
        self._ids = GrowingArray(np.int32)
        self._lengths: list[Array] = []

    def add(self, hashes: Ragged) -> None:
        self.builder.add(hashes.values, self._ids.extended(len(hashes.values)))
        self._lengths.append(hashes.row_lengths())

    def finished(self) -> Ragged:
        return Ragged(offsets_of(np.concatenate(self._lengths)), self._ids.finished())


@dataclass
class Index:
    scheme: Scheme
    vocabulary: Vocabulary
    rows: Ragged  # for each reference, the ids of its phrases
    levels: Array  # for each reference, how far it is sampled
    # If any reference is sampled: for each phrase, the highest level that keeps it.
    depths: Array = field(default_factory=lambda: np.empty(0, np.uint8))
    known: Array | None = None  # for DNA and proteins, the shares that are known: see `kmers.py`
    flanks: Array | None = None  # for genomes, two for each of `rows.values`: see `flanks.py`
    _thinned: dict[int, Ragged] = field(default_factory=dict)

    @classmethod
    def build(cls, items: Sequence[Item], scheme: Scheme, workers: Workers) -> "Index":
        return cls.of_sketches(scheme, scheme.sketch_tiles(items, workers))

    @classmethod
    def of_sketches(cls, scheme: Scheme, tiles: Iterable[Sketches]) -> "Index":
        """Build an index from sketches, which come a tile at a time."""
        phrases, flanks = _Rows(), GrowingArray(np.uint64)
        tile_levels, known = [], []
        for tile in tiles:
            phrases.add(tile.phrases)
            tile_levels.append(tile.levels)
            if tile.known is not None:
                known.append(tile.known)
            if tile.flanks is not None:
                flanks.extended(tile.flanks.size)[:] = tile.flanks.ravel()
        levels = np.concatenate(tile_levels)
        index = cls(scheme, phrases.builder.vocabulary, phrases.finished(), levels)
        if levels.any():
            index.depths = phrases.builder.depths()
        if known:
            index.known = np.concatenate(known)
        if scheme.has_flanks:
            index.flanks = flanks.finished().reshape(-1, 2)
        return index

    def sketch(self, items: Sequence[Item]) -> Sketches:
        """The ids of each item's phrases, with -1 for each that no reference holds."""
        sketches = self.scheme.sketch(items)
        offsets, hashes = sketches.phrases
        return sketches._replace(phrases=Ragged(offsets, self.vocabulary.ids(hashes)))

    def pick(self, rows: Array) -> "Index":
        """An index of only these rows, with the same phrase ids."""
        whole = Sketches(self.rows, self.levels, self.known, self.flanks)
        phrases, levels, known, flanks = whole.pick(rows)
        return Index(self.scheme, self.vocabulary, phrases, levels, known=known, flanks=flanks)

    @cached_property
    def frequencies(self) -> Array:
        """For each phrase, the number of references that hold it."""
        frequencies = np.zeros(self.vocabulary.size, np.int32)
        count_holders(self.rows.values, 1, frequencies)
        return frequencies

    def rarities(self, copies: Sequence[int] = ()) -> Array:
        """Each phrase's inverse document frequency in bits. The last entry is for unknown phrases.

        The rows that are `copies` of others do not count.
        """
        frequencies = np.append(self.frequencies, np.int32(1))
        for row in copies:
            count_holders(self.rows.row(row), -1, frequencies)
        references = self.rows.row_count - len(copies)
        by_frequency = np.log2(1 + references / np.arange(references + 1, dtype=np.float32).clip(1))
        return by_frequency[frequencies.clip(max=references)]

    @cached_property
    def postings(self) -> Ragged:
        """For each phrase, the references that hold it, in order."""
        offsets = offsets_of(self.frequencies)
        holders = np.empty(offsets[-1], np.int32)
        invert(self.rows, offsets[:-1].copy(), holders)
        return Ragged(offsets, holders)

    def thin_postings(self, most: int) -> Ragged:
        """Postings that are sampled evenly down to about `most` per phrase, keeping the first.

        They take far less memory, since most postings are those of a few common phrases.
        """
        if most not in self._thinned:
            strides = ((self.frequencies + (most - 1)) // most).clip(1, _MAX_STRIDE)
            offsets = offsets_of((self.frequencies + strides - 1) // strides)
            if offsets[-1] >= _MAX_THIN_POSTINGS:
                raise DataError(
                    "more than the limit of two billion phrases in all; use fewer items"
                )
            places = np.empty((len(strides), 2), np.int32)
            places[:, 0] = offsets[:-1]
            places[:, 1] = strides << 16
            holders = np.empty(offsets[-1] + 1, np.int32)
            invert_thinly(self.rows, places, holders)
            self._thinned[most] = Ragged(offsets, holders[:-1])
        return self._thinned[most]

    def store(self) -> Fields:
        self._thinned.clear()  # saving needs the memory, and these can be rebuilt
        return {
            "scheme": self.scheme.store(),
            "vocabulary": self.vocabulary.store(),
            "rows": {"offsets": self.rows.offsets, "values": self.rows.values},
            "levels": self.levels,
        }

    @classmethod
    def restore(cls, stored: Stored, references: int) -> "Index":
        vocabulary = Vocabulary.restore(stored.part("vocabulary"))
        return cls(
            scheme=Scheme.restore(stored.part("scheme")),
            vocabulary=vocabulary,
            rows=stored.ragged_indices("rows", rows=references, below=vocabulary.size),
            levels=stored.bounded("levels", np.uint8, references, least=0, below=LEVELS),
        )
