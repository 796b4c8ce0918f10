"""A collection to search among: as it was read, or from a saved index."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ncdcli.compressors.phrase.compressor import PhraseReferences
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.scheme import Scheme, Sketches
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.errors import UsageError
from ncdcli.core.items import Item
from ncdcli.core.kinds import Kind
from ncdcli.core.limits import check_matrix
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.matrix import cells_of
from ncdcli.distances.metrics import floor_of
from ncdcli.parallel.workers import Workers
from ncdcli.search.phrases.folded import Copies

_TILE_ITEMS = 256  # of saved sketches at a time, so that the vocabulary grows only as it must


@dataclass
class Collection:
    records: Records
    # An index of files keeps only these. Its records then have no items.
    scheme: Scheme | None = None
    sketches: Sketches | None = None

    def __len__(self) -> int:
        return len(self.records.ids)

    @property
    def facts(self) -> list[object]:
        """What tells it from any other, for a checkpoint."""
        sketches = [*self.sketches.phrases, self.sketches.levels] if self.sketches else []
        return [
            self.records.whole_files,
            self.records.shape,
            self.records.items,
            self.scheme,
            *sketches,
        ]

    def check(self, settings: Settings) -> None:
        if self.sketches and not settings.searches_phrases:
            raise UsageError(f"{self.records.source}: this index has only phrases; leave out -c")

    def _saved_tiles(self, sketches: Sketches) -> Iterator[Sketches]:
        offsets, hashes = sketches.phrases
        for start in range(0, len(self), _TILE_ITEMS):
            own = offsets[start : start + _TILE_ITEMS + 1]
            levels = sketches.levels[start : start + _TILE_ITEMS]
            yield Sketches(Ragged(own - own[0], hashes[own[0] : own[-1]]), levels)

    def indexed(
        self,
        metric: str,
        workers: Workers,
        choose: Callable[[Sequence[Item], Kind], Scheme] = Scheme.for_search,
    ) -> tuple[PhraseReferences, Copies]:
        """The distinct items under `phrase`, and which they are. Saved ones keep their scheme."""
        if self.scheme and self.sketches:
            copies = Copies.none(len(self))
            index = Index.of_sketches(self.scheme, self._saved_tiles(self.sketches))
        else:
            items = self.records.items
            copies = Copies.of(items)
            index = Index.build(copies.distinct(items), choose(items, self.records.kind), workers)
        return PhraseReferences.by_rarity(index, metric), copies

    def distances_from(self, items: Sequence[Item], settings: Settings, workers: Workers) -> Array:
        """The matrix of some items against saved sketches."""
        self.check(settings)
        check_matrix(len(items), len(self))
        references, _ = self.indexed(settings.metric, workers)
        queries = references.encode(items)
        cells = cells_of(
            references, queries, items, settings.metric, [*self.facts, list(items)], workers
        )
        return cells.clip(floor_of(settings.metric), 1)
