"""Drops each record that repeats a reference or an earlier kept record, as the records arrive.

A verdict depends only on the references and on earlier records, so a file and a pipe agree.
The references have a memory of their own, so unrelated ones change no verdict.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, offsets_of
from ncdcli.core.records import Records
from ncdcli.distances.metrics import NUMBER_OF, floor_of, min_shared, on_scale_of
from ncdcli.parallel.tiles import TILE_BYTES, spans
from ncdcli.parallel.workers import Pool, Workers
from ncdcli.search.duplicates.memory import NO_MATCH, Memory, Originals, Rule
from ncdcli.search.duplicates.preparation import Tile, of_sketches
from ncdcli.search.duplicates.signatures import TEXT, Signed
from ncdcli.search.duplicates.tags import columns_of, tags_of
from ncdcli.search.duplicates.wording import SHORT_WORDS

if TYPE_CHECKING:  # importing it loads the kernels of every search
    from ncdcli.search.collection import Collection

# With references, the input may be an endless stream. At least this much of it is remembered.
WINDOW_RECORDS = 100_000
WINDOW_BYTES = 32 << 20

_RECORD_BYTES = 64  # what a record costs beyond its bytes, so that short ones fill a tile too
_SAVED_TILE = 256  # sketches that are read from a saved index at a time
_AGREEMENT_SLACK = 0.6  # 32 bins estimate roughly, and from other phrases than the distance uses
_WORDED_LIMIT = 0.4  # with no word replaced, a text may lose a third, as a cut story does
_SAMPLED_TEXT_LIMIT = 0.1  # a sample cannot tell typos from real differences


class Original(NamedTuple):
    """The kept record or reference that a dropped record repeats."""

    id: str
    distance: float
    position: int = -1  # in the input; -1 for a reference


class Criteria(NamedTuple):
    metric: str
    limit: float
    by_wording: bool  # texts must say the same, and their tags agree
    counts_forms: bool
    are_code: bool

    def rule(self) -> Rule:
        metric = NUMBER_OF[self.metric]
        share = min_shared(metric, 1, self.limit)
        agreement = _AGREEMENT_SLACK * share / (2 - share)  # as a Jaccard similarity
        limit, worded_limit = float(self.limit), on_scale_of(self.metric, _WORDED_LIMIT)
        return Rule(metric, limit, self.by_wording, worded_limit, self.counts_forms, agreement)


@dataclass
class _Generation:
    """A memory, and what each of its entries stands for."""

    memory: Memory
    ids: list[str] = field(default_factory=list)
    first_position: int | None = None  # in the input, of its first entry; None for references
    dropped: dict[int, Original] = field(default_factory=dict)  # by entry

    def match_of(self, entry: int, distance: float) -> Original:
        """The original for a match with this entry. A dropped entry passes on its own original."""
        position = -1 if self.first_position is None else self.first_position + entry
        return self.dropped.get(entry) or Original(self.ids[entry], distance, position)


class _Started(NamedTuple):
    """A batch whose signatures the workers are computing."""

    batch: Records
    cuts: list[tuple[int, int, bool]]
    tiles: list[Tile]
    signed: Iterator[Signed]


def _spare_short_texts(records: Signed, matches: Originals, floor: float) -> None:
    """Undo inexact matches of short texts with a sample: the difference may be a changed number."""
    are_short = (records.levels == TEXT) & (records.words.row_lengths() <= SHORT_WORDS)
    are_spared = are_short & (matches.distances > floor)
    matches.entries[are_spared], matches.are_dropped[are_spared] = NO_MATCH, False


class Sieve:
    def __init__(
        self, criteria: Criteria, references: "Collection | None", workers: Workers
    ) -> None:
        self._criteria, self._workers = criteria, workers
        self._current = _Generation(Memory(criteria.rule()), first_position=0)
        self._previous: _Generation | None = None
        self._index = references if references and references.sketches else None
        self._their_columns = columns_of(references.records) if references else set()
        self._has_window = references is not None
        self._filled = 0, 0  # records and bytes assigned to the newest generation
        self._references = self._remembered(references) if references else None

    def _tags(self, records: Records, columns: set[str] | None = None) -> Array:
        if not records.schema.columns and records.filled:  # of documents, whatever the criteria
            return tags_of(records)
        if self._criteria.by_wording:
            return tags_of(records, columns)
        return np.zeros(len(records.ids), np.uint64)

    def _tiles(self, records: Records, cuts: Sequence[tuple[int, int]]) -> list[Tile]:
        are_files = records.whole_files or bool(records.are_files)
        return [Tile(records.items[a:b], are_files, self._criteria.are_code) for a, b in cuts]

    def _remembered(self, references: "Collection") -> _Generation:
        records, criteria, sketches = references.records, self._criteria, references.sketches
        if references.scheme and sketches:
            starts = range(0, len(references), _SAVED_TILE)
            cuts = [(start, min(start + _SAVED_TILE, len(references))) for start in starts]
            tiles: Iterable[Signed] = (of_sketches(sketches.between(*cut)) for cut in cuts)
            if criteria.by_wording and references.scheme.words:
                criteria = criteria._replace(
                    limit=on_scale_of(criteria.metric, _SAMPLED_TEXT_LIMIT)
                )
        else:
            cuts = spans([len(item) + _RECORD_BYTES for item in records.items], TILE_BYTES)
            tiles = self._workers.map(
                Tile.signed, self._tiles(records, cuts), "indexing", releases_gil=True
            )
        memory, tags = Memory(criteria.rule()), self._tags(records)
        for (start, stop), tile in zip(cuts, tiles, strict=True):
            nothing = Originals.none(np.zeros(stop - start, bool))
            memory.sift(tile, tags[start:stop], nothing, searches=False, adds=True)
        return _Generation(memory, records.ids)

    def _cuts(self, lengths: list[int]) -> Iterator[tuple[int, int, bool]]:
        """Yield (start, stop, starts a generation). Generations do not depend on batch sizes."""
        totals = offsets_of(lengths)
        start, (count, nbytes) = 0, self._filled
        while start < len(lengths):
            is_full = self._has_window and (count >= WINDOW_RECORDS or nbytes >= WINDOW_BYTES)
            count, nbytes = (0, 0) if is_full else (count, nbytes)
            room = min(TILE_BYTES, WINDOW_BYTES - nbytes) if self._has_window else TILE_BYTES
            max_count = TILE_BYTES // _RECORD_BYTES
            if self._has_window:
                max_count = min(max_count, WINDOW_RECORDS - count)
            stop_by_bytes = int(np.searchsorted(totals, totals[start] + room))
            stop = min(stop_by_bytes, start + max_count, len(lengths))
            yield start, stop, is_full
            count, nbytes = count + stop - start, nbytes + int(totals[stop] - totals[start])
            start, self._filled = stop, (count, nbytes)

    def _sifted(
        self, tile: Tile, own: Signed, ids: list[str], tags: Array, their_tags: Array
    ) -> dict[int, Original]:
        """The originals of a tile's dropped rows. `their_tags` are used against the references."""
        current, first_entry = self._current, len(self._current.ids)
        current.ids += ids
        found: dict[int, Original] = {}
        are_dropped, floor = np.zeros(len(ids), bool), floor_of(self._criteria.metric)
        for generation in filter(None, (self._references, self._previous, current)):
            records, matches = own, Originals.none(are_dropped)
            are_references = generation is self._references
            if are_references and self._index:
                records = of_sketches(self._index.sketches_of(tile.items, Workers(1)))
            generation.memory.sift(
                records,
                their_tags if are_references else tags,
                matches,
                searches=True,
                adds=generation is current,
            )
            if records is not own and self._criteria.by_wording:
                _spare_short_texts(own, matches, floor)
            rows = np.flatnonzero(matches.entries >= 0)
            columns = rows, matches.entries[rows], matches.distances[rows].clip(floor)
            for row, entry, distance in zip(*(column.tolist() for column in columns), strict=True):
                original = generation.match_of(entry, distance)
                found[row] = current.dropped[first_entry + row] = original
        return found

    def _started(self, batch: Records, pool: Pool[Signed], is_ahead: bool) -> _Started:
        cuts = list(self._cuts(list(map(len, batch.items))))
        tiles = self._tiles(batch, [cut[:2] for cut in cuts])
        signed = pool.start(tiles) if is_ahead else pool.map(tiles, "comparing")
        return _Started(batch, cuts, tiles, signed)

    def _matches(self, started: _Started) -> dict[int, Original]:
        batch = started.batch
        found: dict[int, Original] = {}
        tags = self._tags(batch)
        their_tags = self._tags(batch, self._their_columns) if self._references else tags
        for cut, tile, own in zip(started.cuts, started.tiles, started.signed, strict=True):
            start, stop, starts_generation = cut
            if starts_generation:
                self._previous = old = self._current
                position = (old.first_position or 0) + len(old.ids)
                self._current = _Generation(old.memory.successor(), first_position=position)
            rows = slice(start, stop)
            matches = self._sifted(tile, own, batch.ids[rows], tags[rows], their_tags[rows])
            found |= {start + row: matches[row] for row in sorted(matches)}
        return found

    def verdicts(
        self, batches: Iterable[Records], *, reads_ahead: bool
    ) -> Iterator[tuple[Records, dict[int, Original]]]:
        """Yield each batch with the originals of its dropped records, keyed by position.

        `reads_ahead` prepares the next batch meanwhile. On a pipe, that would delay the answer.
        """
        with self._workers.local().pool(Tile.signed, releases_gil=True) as pool:
            started: Iterable[_Started | None] = (
                self._started(batch, pool, reads_ahead) for batch in batches
            )
            if reads_ahead:
                started = (this for this, _ in pairwise(chain(started, [None])))
            for some in filter(None, started):
                yield some.batch, self._matches(some)
