"""The kind of each line of a log: its template, its signals, and the exceptions beneath it.

An *entry* is a line with the stack trace that follows it, if any does. Its first line is its
*head*, and all of its lines are of one kind.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from ncdcli.compressors.template import readings
from ncdcli.compressors.template.headers import header_of, sample_of
from ncdcli.compressors.template.shapes import Shape
from ncdcli.compressors.template.templates import mine
from ncdcli.compressors.template.traces import Traces
from ncdcli.compressors.template.wording import wording
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, contents
from ncdcli.parallel.workers import Workers

Exceptions = tuple[bytes, ...]  # distinct, in the order in which a trace names them


class LineKind(NamedTuple):
    template: int  # the miner's number
    signals: bytes
    exceptions: Exceptions = ()


def extended(exceptions: Exceptions, name: bytes) -> Exceptions:
    """The exceptions with `name` appended, unless it is empty or already there."""
    return (*exceptions, name) if name and name not in exceptions else exceptions


def as_lines(objects: Sequence[object]) -> list[Item]:
    """Write parsed JSON as the lines of a log again."""
    dump = json.JSONEncoder(ensure_ascii=False).encode
    return [dump(value).encode(errors="replace") for value in objects]


def first_rows(numbers: Array, count: int) -> Array:
    """Where each number below `count` first occurs, or the length if it never does."""
    firsts = np.full(count, len(numbers))
    np.minimum.at(firsts, numbers, np.arange(len(numbers)))
    return firsts


class LineKinds:
    def __init__(self, lines: Sequence[Item], workers: Workers) -> None:
        self._lines = lines
        self.header = header_of(readings.blanked(sample_of(lines)))
        self._readings = texts, text_numbers, suspects = readings.read(self.header, lines, workers)
        traces = Traces().find(lines, suspects)
        self.heads: Array = np.arange(len(lines))  # for each line, the row of its entry's head
        self.heads[list(traces)] = 0
        np.maximum.accumulate(self.heads, out=self.heads)
        self._exceptions: dict[int, Exceptions] = {}  # keyed by the head's row
        for row, name in traces.items():
            if name:
                head = int(self.heads[row])
                self._exceptions[head] = extended(self._exceptions.get(head, ()), name)

        of_heads = np.delete(text_numbers, list(traces))
        self._sizes = np.bincount(of_heads, minlength=len(texts))
        order = np.argsort(first_rows(of_heads, len(texts)))[: np.count_nonzero(self._sizes)]
        parts = [readings.parts(texts[number]) for number in order.tolist()]
        self.miner, templates = mine([text for text, _ in parts], self._sizes[order].tolist())

        known: defaultdict[LineKind, int] = defaultdict(count().__next__)
        plain = [LineKind(number, x) for number, (_, x) in zip(templates, parts, strict=True)]
        kind_of_text = np.zeros(len(texts), np.int64)
        kind_of_text[order] = [known[kind] for kind in plain]
        numbers, kinds = kind_of_text[text_numbers], list(known)
        for head, exceptions in self._exceptions.items():
            numbers[head] = known[kinds[numbers[head]]._replace(exceptions=exceptions)]
        self.kinds = list(known)  # a kind without exceptions may be listed though no line has it
        self.numbers: Array = numbers[self.heads]  # for each line, its index into `kinds`

    @cached_property
    def firsts(self) -> dict[int, int]:
        """For each kind that occurs, its first line."""
        rows = first_rows(self.numbers, len(self.kinds)).tolist()
        return {number: row for number, row in enumerate(rows) if row < len(self.numbers)}

    def examples(self) -> list[int]:
        """The rows of one entry for each distinct shape, signals and exceptions, commonest first.

        A trace with no log line of its own is kept with the entry that it followed. Otherwise it
        would be read as part of whichever example came before it.
        """
        rows = np.arange(len(self.heads))
        texts = self._readings.numbers
        leaders = np.where(self.heads == rows, rows, 0)
        leaders[self._readings.suspects] = 0
        leaders = np.maximum.accumulate(leaders)  # the latest line that cannot be part of a trace
        variants = texts[self.heads] * len(self.kinds) + self.numbers
        _, heads = np.unique(variants, return_index=True)
        kept = np.flatnonzero(np.isin(self.heads, [heads, leaders[heads]]))
        sizes = self._sizes[texts[leaders[kept]]]
        if 0 in self._readings.suspects[:1]:
            sizes[leaders[kept] == 0] = len(rows)  # a trace that opens the log must stay first
        return list(map(int, kept[np.argsort(-sizes, kind="stable")]))

    def words(self, number: int) -> Shape:
        """The words of a kind's template."""
        return self.miner.templates[self.kinds[number].template].words

    def telling_words(self, number: int) -> Shape:
        """The template's words, preceded by any signals and exceptions that are not among them."""
        _, signals, exceptions = self.kinds[number]
        words = self.words(number)
        return (*(x for x in (*signals.split(), *exceptions) if x not in words), *words)

    def own_texts(self) -> list[Item]:
        """For each line, the `telling_words` of its kind, joined by spaces."""
        texts = [b" ".join(self.telling_words(number)) for number in range(len(self.kinds))]
        return list(map(texts.__getitem__, self.numbers.tolist()))

    def _wording(self, heads: list[int]) -> str:
        lines = contents([self._lines[head] for head in heads])
        number = self.numbers[heads[0]]
        text = wording(self.words(number), *readings.with_signals(lines[0]), lines)
        names = b", ".join(self.kinds[number].exceptions).decode(errors="replace")
        return f"{text} [{names}]" if names else text

    def wordings(self) -> list[str]:
        """For each line, a readable description of its kind."""
        heads = np.flatnonzero(self.heads == np.arange(len(self.heads)))
        heads = heads[np.argsort(self.numbers[heads], kind="stable")]
        groups = np.split(heads, np.flatnonzero(np.diff(self.numbers[heads])) + 1)
        texts = {int(self.numbers[some[0]]): self._wording(some.tolist()) for some in groups}
        return list(map(texts.__getitem__, self.numbers.tolist()))
