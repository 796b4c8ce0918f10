"""Each answer above its neighbours, with the words that they share marked."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import BinaryIO

from rich.console import Console
from rich.text import Text

from ncdcli.classifiers.predictor import Prediction
from ncdcli.core.items import Item, content
from ncdcli.core.records import Records
from ncdcli.writers.records import excerpt
from ncdcli.writers.rows import printable
from ncdcli.writers.terminal import console_of, show

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # a Chinese character is one
_MIN_WORD_LETTERS = 4  # a shorter word counts only beside another shared one
_SEARCHED_BYTES = 20_000  # of a text
_PIPE_COLUMNS = 120  # a pipe has no width of its own
_LEAD = 12  # characters before the first mark in an excerpt
_MIN_EXCERPT_WIDTH = 30

Span = tuple[int, int]


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def shared_spans(text: str, other: str) -> list[Span]:
    """The runs of a text's words that the other has: in pairs, or alone if they are long."""
    others = _WORD.findall(other.casefold())
    known, pairs = set(others), set(pairwise(others))
    words = list(_WORD.finditer(text))
    spans: list[Span] = []
    for before, word in pairwise([None, *words]):
        assert word is not None
        if before and (before[0].casefold(), word[0].casefold()) in pairs:
            start = spans.pop()[0] if spans and spans[-1][1] == before.end() else before.start()
            spans.append((start, word.end()))
        elif len(word[0]) >= _MIN_WORD_LETTERS and word[0].casefold() in known:
            spans.append(word.span())
    return spans


def _marked(console: Console, text: str, spans: list[Span], width: int) -> Text:
    """The part of a text that has most marks, in colour, or failing that in brackets."""

    def marked_from(start: int) -> int:
        return sum(b - a for a, b in spans if start <= a and b <= start + width)

    starts = [0, *(max(start - _LEAD, 0) for start, _ in spans)]
    at = first = max(starts, key=marked_from) if len(text) > width else 0
    brackets = ("", "") if console.is_terminal and not console.no_color else "[]"
    marked = Text("…" if first else "")
    for start, end in spans:
        if first <= start < first + width:
            marked.append(text[at:start])
            marked.append(brackets[0] + text[start:end] + brackets[1], "bold yellow")
            at = end
    marked.append(text[at : at + width])
    marked.truncate(width, overflow="ellipsis")
    return marked


def _lines(
    console: Console, name: str, query: str, answer: Prediction, texts: Mapping[str, Item]
) -> Iterator[Text]:
    width = console.width if console.is_terminal else _PIPE_COLUMNS
    heading = Text(_one_line(f"{name}  {query}"))
    heading.truncate(2 * width - 1, overflow="ellipsis")
    yield heading
    choices = answer.top or [(answer.label, answer.confidence)]
    others = "".join(f", {label} {confidence:.2f}" for label, confidence in choices[1:])
    reasons = f"  by {', '.join(answer.phrases)}" if answer.phrases else ""
    verdict = printable(answer.label), "bold"
    yield Text.assemble("  ", verdict, printable(f" {answer.confidence:.2f}{others}{reasons}"))
    heads = [printable(f"    {x.distance:.2f} {x.label} {x.id}  ") for x in answer.neighbours]
    indent = max(map(len, heads), default=0)
    for head, near in zip(heads, answer.neighbours, strict=True):
        data = content(texts.get(near.id, b""), _SEARCHED_BYTES)
        text = _one_line(data.decode(errors="ignore"))
        room = max(width - indent, _MIN_EXCERPT_WIDTH)
        yield Text.assemble(
            (head.ljust(indent), "dim"), _marked(console, text, shared_spans(text, query), room)
        )


def write_explanations(
    stream: BinaryIO,
    batches: Iterable[tuple[Records, list[Prediction]]],
    texts: Mapping[str, Item],
) -> None:
    """`texts` are those of the references, by id."""
    console = console_of(stream)
    for batch, answers in batches:
        for row, answer in enumerate(answers):
            query = excerpt(batch, row, _SEARCHED_BYTES)
            lines = _lines(console, batch.ids[row], query, answer, texts)
            show(stream, console, Text("\n").join([*lines, Text()]), wrap=False)
        stream.flush()
