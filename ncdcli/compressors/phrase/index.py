"""The inverted index: the phrases of each reference, and the references that hold each phrase."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdcli.compressors.phrase.index_kernels import invert
from ncdcli.compressors.phrase.scheme import Scheme, Sketches
from ncdcli.compressors.phrase.vocabulary import Vocabulary, VocabularyBuilder
from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.items import Item
from ncdcli.core.stored import Fields, Stored
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers

_LEVELS = 64  # a hash has no more bits to sample by


@dataclass
class Index:
    scheme: Scheme
    vocabulary: Vocabulary
    rows: Ragged  # for each reference, the ids of its phrases
    levels: Array  # for each reference, how far it is sampled
    postings: Ragged  # for each phrase, the references that hold it

    @classmethod
    def build(cls, items: Sequence[Item], scheme: Scheme, workers: Workers) -> "Index":
        builder = VocabularyBuilder()
        lengths, ids, levels = [], [], []
        for tile in workers.map(
            scheme.sketch, tiles_by_length(items), "indexing", releases_gil=True
        ):
            lengths.append(tile.phrases.row_lengths())
            ids.append(builder.add(tile.phrases.values))
            levels.append(tile.levels)
        vocabulary = builder.vocabulary
        rows = Ragged(offsets_of(np.concatenate(lengths)), np.concatenate(ids))
        del builder, ids  # before the postings need as much memory again
        postings = Ragged(np.zeros(vocabulary.size + 1, np.int64), np.empty_like(rows.values))
        invert(rows, postings)
        return cls(scheme, vocabulary, rows, np.concatenate(levels), postings)

    def sketch(self, items: Sequence[Item]) -> Sketches:
        """The ids of each item's phrases, with -1 for each that no reference holds."""
        hashes, levels = self.scheme.sketch(items)
        return Sketches(Ragged(hashes.offsets, self.vocabulary.ids(hashes.values)), levels)

    def document_frequencies(self) -> Array:
        """For each phrase, the number of references that hold it."""
        return self.postings.row_lengths()

    def rarities(self) -> Array:
        """The bits of surprise in each phrase, and last in one that no reference holds."""
        frequencies = np.append(self.document_frequencies(), 1).astype(np.float32)
        return np.log2(1 + self.rows.row_count / frequencies)

    def store(self) -> Fields:
        return {
            "scheme": self.scheme.store(),
            "vocabulary": self.vocabulary.store(),
            "rows": {"offsets": self.rows.offsets, "values": self.rows.values},
            "levels": self.levels,
            "postings": {"offsets": self.postings.offsets, "values": self.postings.values},
        }

    @classmethod
    def restore(cls, stored: Stored, references: int) -> "Index":
        vocabulary = Vocabulary.restore(stored.part("vocabulary"))
        return cls(
            scheme=Scheme.restore(stored.part("scheme")),
            vocabulary=vocabulary,
            rows=stored.ragged_indices("rows", rows=references, below=vocabulary.size),
            levels=stored.bounded("levels", np.uint8, references, least=0, below=_LEVELS),
            postings=stored.ragged_indices("postings", rows=vocabulary.size, below=references),
        )
