"""Drops each log entry that is of the same kind as an earlier entry."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ncdcli.compressors.template import readings
from ncdcli.compressors.template.line_kinds import (
    Exceptions,
    LineKind,
    LineKinds,
    as_lines,
    extended,
)
from ncdcli.compressors.template.miner import MAX_TEMPLATES
from ncdcli.compressors.template.shapes import shape_of
from ncdcli.compressors.template.traces import Traces
from ncdcli.compressors.template.vocabulary import VALUED_KEY, WORDS
from ncdcli.core.errors import UsageError
from ncdcli.core.items import Item, content
from ncdcli.core.records import Records
from ncdcli.parallel.workers import Workers
from ncdcli.search.duplicates.arrivals import Original
from ncdcli.search.duplicates.greedy import Verdicts

_MAX_READINGS = 100_000  # in the cache, which only saves the miner work
_MAX_HELD_LINES = 10_000  # of one entry; ten times the frames of a stack overflow

Answered = tuple[Records, list[Original | None]]


def first_of_each_kind(records: Records, workers: Workers) -> Verdicts:
    """Map each line to the same line of the first entry of its kind, or to that entry's last."""
    found = LineKinds(records.items, workers)
    firsts = np.zeros(len(found.kinds), np.int64)
    firsts[list(found.firsts)] = list(found.firsts.values())
    kept = firsts[found.numbers]
    depths = np.arange(len(kept)) - found.heads
    lengths = np.bincount(found.heads)
    return Verdicts(kept + np.minimum(depths, lengths[kept] - 1), np.zeros(len(kept)))


class _Seen:
    """The kinds of the history, and of the stream so far."""

    def __init__(self, lines: list[Item], ids: list[str], workers: Workers) -> None:
        found = LineKinds(lines, workers)
        self.header, self._miner = found.header, found.miner
        for key in WORDS[VALUED_KEY].split():  # a new user name does not make a new kind of line
            self._miner.make_valued(f"{key}=".encode())
        self.known: dict[bytes, tuple[LineKind, Original]] = {}  # by a line's reading
        self._ids: defaultdict[int, dict[tuple[bytes, Exceptions], str]] = defaultdict(dict)
        for number, row in sorted(found.firsts.items(), key=lambda pair: pair[1]):
            template, signals, exceptions = found.kinds[number]
            for count in range(len(exceptions) + 1):  # as a trace shows them, one at a time
                self._ids[template].setdefault((signals, exceptions[:count]), ids[row])
        self.room = MAX_TEMPLATES  # how many more templates and kinds may be remembered

    def earlier(self, kind: LineKind, own_id: str) -> Original | None:
        """Find an earlier line of this kind, even under a merged template, or record this one."""
        root, key = self._miner.root(kind.template), (kind.signals, kind.exceptions)
        for template in chain([root], self._miner.members(root)):
            if key in self._ids.get(template, ()):
                return Original(self._ids[root].setdefault(key, self._ids[template][key]), 0.0)
        self._ids[root][key] = own_id
        self.room -= 1
        return None

    def learn(self, text: bytes, own_id: str) -> tuple[LineKind, Original | None]:
        """For a reading that is not cached, return its kind and any earlier line of that kind."""
        masked_line, signals = readings.parts(text)
        templates = len(self._miner.templates)
        kind = LineKind(self._miner.add(shape_of(masked_line)), signals)
        match = self.earlier(kind, own_id)
        if match:  # `earlier` took no room, so charge for any new templates
            self.room -= len(self._miner.templates) - templates
        if len(self.known) > _MAX_READINGS:
            self.known.clear()
        self.known[text] = kind, match or Original(own_id, 0.0)
        return kind, match


class _EntryMatcher:
    """Answers a new entry at once, so nothing to be printed ever waits. A known entry is held
    until the next one begins, since an exception in its trace may still make it new.
    """

    def __init__(self, lines: list[Item], ids: list[str], workers: Workers) -> None:
        self._remember = lambda: _Seen(lines, ids, workers)
        self._seen = self._remember()
        self._traces = Traces()
        self._held: list[Records] = []  # the last entry's lines in earlier batches
        self._released: list[Answered] = []
        # The latest entry: its kind so far, its first line's id, its match and unanswered lines.
        self._kind, self._head = LineKind(0, b""), ""
        self._match: Original | None = None
        self._waiting = 0

    def _release(self) -> None:
        self._released += [(part, [self._match] * len(part.ids)) for part in self._held]
        self._held, self._waiting = [], 0

    def _continue_entry(self, name: bytes, matches: list[Original | None]) -> None:
        """Add a line of a trace to the latest entry. `name` is the exception it names, or empty."""
        exceptions = extended(self._kind.exceptions, name)
        if exceptions != self._kind.exceptions:
            self._kind = self._kind._replace(exceptions=exceptions)
            match = self._seen.earlier(self._kind, self._head)
            self._match = self._match and match
            count = min(self._waiting, len(matches))
            matches[len(matches) - count :] = [self._match] * count
        matches.append(self._match)
        self._waiting += 1
        if self._match is None or self._waiting == _MAX_HELD_LINES:
            self._release()

    def _matches(self, batch: Records) -> list[Original | None]:
        texts, numbers, suspects = readings.read(self._seen.header, batch.items, Workers(1))
        traces = self._traces.find(batch.items, suspects)
        matches: list[Original | None] = []
        for row, number in enumerate(numbers.tolist()):
            if row in traces:
                self._continue_entry(traces[row], matches)
                continue
            if self._held:
                self._release()
            self._head, self._waiting = batch.ids[row], 1
            if self._seen.room < 0:
                self._seen = self._remember()
            seen, text = self._seen, texts[number]
            self._kind, self._match = seen.known.get(text) or seen.learn(text, self._head)
            matches.append(self._match)
        return matches

    def answers(self, batch: Records) -> list[Answered]:
        matches = self._matches(batch)
        if batch.is_last or self._match is None:
            self._release()
        ready = max(len(matches) - self._waiting, 0)
        if ready or not self._waiting:
            self._released.append((batch.between(0, ready), matches[:ready]))
        if self._waiting:
            self._held.append(batch.between(ready, len(matches)))
        answers, self._released = self._released, []
        return answers

    def last_answers(self) -> list[Answered]:
        self._release()
        return self._released


def _whole_lines(history: Records, first_line: Item) -> list[Item]:
    """Rebuild whole JSON lines from an index, whose texts hold only some fields of each."""
    objects = history.originals
    has_keys = set(map(type, objects)) == {dict}
    may_be_csv = has_keys and set(map(type, objects[0].values())) == {str}
    if not has_keys or (may_be_csv and content(first_line, 1) != b"{"):
        raise UsageError(
            f"{history.source} has the cells of a table, but the input has whole lines; "
            "save the log with ncd index -c template, or give both as rows"
        )
    return as_lines(objects)


def match_kinds(
    batches: Iterable[Records], history: Records, workers: Workers
) -> Iterator[Answered]:
    """Yield batches, possibly in parts, with each line's earlier match or None. If a stream brings
    too many new kinds, all but those of the history are forgotten.
    """
    # The first batch shows whether to take a table's texts or its whole rows.
    is_table = bool(history.schema.columns) or dict in map(type, history.originals[:1])
    matcher = None if is_table else _EntryMatcher(history.items, history.ids, workers)
    for batch in batches:
        if matcher is None and batch.ids:
            lines = history.items if batch.schema.columns else _whole_lines(history, batch.items[0])
            matcher = _EntryMatcher(lines, history.ids, workers)
        yield from matcher.answers(batch) if matcher else [(batch, [])]
    yield from matcher.last_answers() if matcher else ()
