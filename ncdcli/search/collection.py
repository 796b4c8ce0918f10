"""A collection to search among: as it was read, or from a saved index."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ncdcli.compressors.phrase.compressor import create_indexed, for_comparing
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme, Sketches
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item
from ncdcli.core.limits import check_matrix
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.matrix import cells_of
from ncdcli.distances.metrics import floor_of
from ncdcli.parallel.workers import Workers
from ncdcli.search.phrases.folded import EqualItems

_TILE_ITEMS = 256  # saved sketches added at a time, so that the vocabulary grows only as needed


@dataclass
class Collection:
    records: Records
    # An index of files keeps only the scheme and sketches. Its records then have no items.
    scheme: Scheme | None = None
    sketches: Sketches | None = None
    # Where each item came from: see `storage/additions.py`.
    places: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    compressor: str = "phrase"  # the one that a saved index was made for

    def __len__(self) -> int:
        return len(self.records.ids)

    @property
    def facts(self) -> list[object]:
        """The values that identify this collection in a checkpoint."""
        sketches = [*self.sketches.phrases, self.sketches.levels] if self.sketches else []
        return [
            self.records.whole_files,
            self.records.schema.attributes,
            self.records.items,
            self.scheme,
            *sketches,
        ]

    def sketches_of(self, items: Sequence[Item], workers: Workers) -> Sketches:
        """Sketch more items in the same way as the saved ones."""
        assert self.scheme
        compressor = create_indexed(self.compressor, self.records.kind)
        rewritten, _ = compressor.rewritten(items, workers)
        return Sketches.join(list(self.scheme.sketch_tiles(rewritten, workers)))

    def _saved_tiles(self, sketches: Sketches) -> Iterator[Sketches]:
        for start in range(0, len(self), _TILE_ITEMS):
            yield sketches.between(start, min(start + _TILE_ITEMS, len(self)))

    def indexed(self, settings: Settings, workers: Workers) -> tuple[PhraseReferences, EqualItems]:
        """Index the distinct items, and say which are equal. The compressor must have an index."""
        compressor = create_indexed(settings.compressor, self.records.kind)
        items, rewrite = compressor.rewritten(self.records.items, workers)
        if self.scheme and self.sketches:
            copies = EqualItems.none(len(self))
            index = Index.of_sketches(self.scheme, self._saved_tiles(self.sketches))
        else:
            copies = EqualItems.of(items)
            scheme = compressor.scheme(items).for_metric(settings.metric)
            index = Index.build(copies.distinct(items), scheme, workers)
        references = compressor.costed(index, settings.metric)
        references.rewrite = rewrite
        return references, copies

    def distances_from(self, items: Sequence[Item], settings: Settings, workers: Workers) -> Array:
        """The matrix of distances from the items to the saved sketches."""
        check_matrix(len(items), len(self))
        references = for_comparing(self.indexed(settings, workers)[0], settings.metric)
        queries = references.encode(items)
        cells = cells_of(
            references, queries, items, settings.metric, [*self.facts, list(items)], workers
        )
        return cells.clip(floor_of(settings.metric), 1)
