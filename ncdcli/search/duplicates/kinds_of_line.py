"""Which lines of a log to drop: each entry of a kind that an earlier one has."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ncdcli.compressors.template import readings
from ncdcli.compressors.template.line_kinds import Exceptions, LineKind, LineKinds, extended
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

_MAX_READINGS = 100_000  # that are remembered, which only spares the miner
_MAX_HELD_LINES = 10_000  # of one entry; ten times the frames of a stack overflow

Answered = tuple[Records, list[Original | None]]


def first_of_each_kind(records: Records, workers: Workers) -> Verdicts:
    """A line of a trace is dropped for the line at its place in the kept entry, or the last."""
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
        for key in WORDS[VALUED_KEY].split():  # another user is no news, however few it has met
            self._miner.make_valued(f"{key}=".encode())
        self.known: dict[bytes, tuple[LineKind, Original]] = {}  # by a line's reading
        self._ids: defaultdict[int, dict[tuple[bytes, Exceptions], str]] = defaultdict(dict)
        for number, row in sorted(found.firsts.items(), key=lambda pair: pair[1]):
            template, signals, exceptions = found.kinds[number]
            for count in range(len(exceptions) + 1):  # as a trace shows them, one at a time
                self._ids[template].setdefault((signals, exceptions[:count]), ids[row])
        self.room = MAX_TEMPLATES  # for more templates and kinds

    def earlier(self, kind: LineKind, own_id: str) -> Original | None:
        """An earlier line of a kind, even of a template that has since merged into the kind's."""
        root, key = self._miner.root(kind.template), (kind.signals, kind.exceptions)
        for template in chain([root], self._miner.members(root)):
            if key in self._ids.get(template, ()):
                return Original(self._ids[root].setdefault(key, self._ids[template][key]), 0.0)
        self._ids[root][key] = own_id
        self.room -= 1
        return None

    def learn(self, text: bytes, own_id: str) -> tuple[LineKind, Original | None]:
        """The kind of a line with a new reading, and an earlier line of that kind."""
        masked_line, signals = readings.parts(text)
        templates = len(self._miner.templates)
        kind = LineKind(self._miner.add(shape_of(masked_line)), signals)
        match = self.earlier(kind, own_id)
        if match:  # and so it has not been counted as a kind
            self.room -= len(self._miner.templates) - templates
        if len(self.known) > _MAX_READINGS:
            self.known.clear()
        self.known[text] = kind, match or Original(own_id, 0.0)
        return kind, match


class _Alarm:
    """A new entry is answered at once. A known one is held until the next one begins, since an
    exception beneath it may yet make it new. Nothing that is to be printed ever waits.
    """

    def __init__(self, lines: list[Item], ids: list[str], workers: Workers) -> None:
        self._remember = lambda: _Seen(lines, ids, workers)
        self._seen = self._remember()
        self._traces = Traces()
        self._held: list[Records] = []  # the last entry's lines in earlier batches
        self._released: list[Answered] = []
        # The last entry: its kind so far, the id of its head, its answer, and its unanswered lines.
        self._kind, self._head = LineKind(0, b""), ""
        self._match: Original | None = None
        self._waiting = 0

    def _release(self) -> None:
        self._released += [(part, [self._match] * len(part.ids)) for part in self._held]
        self._held, self._waiting = [], 0

    def _continue_entry(self, name: bytes, matches: list[Original | None]) -> None:
        """With a line of its trace, and the exception that this names, if any."""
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
    """An index of JSON has some fields of each line as its text, and the whole object beside it."""
    objects = history.originals
    has_keys = set(map(type, objects)) == {dict}
    may_be_csv = has_keys and set(map(type, objects[0].values())) == {str}
    if not has_keys or (may_be_csv and content(first_line, 1) != b"{"):
        raise UsageError(
            f"{history.source} has the cells of a table, but the input has whole lines; "
            "save the log with ncd index -c template, or give both as rows"
        )
    dump = json.JSONEncoder(ensure_ascii=False).encode
    return [dump(original).encode(errors="replace") for original in objects]


def match_kinds(
    batches: Iterable[Records], history: Records, workers: Workers
) -> Iterator[Answered]:
    """Batches may come back in parts. A stream that never stops bringing new kinds is forgotten
    now and then.
    """
    # The first batch shows whether to take a table's texts or its whole rows.
    is_table = bool(history.schema.columns) or dict in map(type, history.originals[:1])
    alarm = None if is_table else _Alarm(history.items, history.ids, workers)
    for batch in batches:
        if alarm is None and batch.ids:
            lines = history.items if batch.schema.columns else _whole_lines(history, batch.items[0])
            alarm = _Alarm(lines, history.ids, workers)
        yield from alarm.answers(batch) if alarm else [(batch, [])]
    yield from alarm.last_answers() if alarm else ()
