"""Cuts references that are few or large into passages.

The distance from a short query to a long reference says little but how long the reference is, and
a class of one reference has no row to spare for fitting confidence.

**The rule.** References are cut when the usual one holds more passages than the square root of the
number of references in its class. Passages end with a line, and their length grows smoothly with
that of the usual paragraph: a list of short examples gives its lines, and a book gives pages.

All classes are cut together, since one that stayed whole beside passages would hardly ever win.

Passages that lie side by side share names and subjects, so one that is held out would be too easy
to place while its neighbours train. Each therefore belongs to a *stretch*, which is held out whole.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from ncdcli.core import limits, progress
from ncdcli.core.arrays import median
from ncdcli.core.items import Contig, Item, Residues, Strand, content, total_bytes
from ncdcli.core.kinds import Kind, is_binary, kind_of
from ncdcli.core.lists import paragraph_lengths
from ncdcli.core.records import Records

_Piece = tuple[str, Item]  # a passage's id and its bytes
_Cutter = Callable[[str, Item], list[_Piece]]

# A sequence shares nothing with the rest of its own genome, so holding it out teaches nothing.
NEVER_HELD_OUT = -1

# Tuned: see `scripts/tune.py`.
MAX_PAGE_BYTES = 1500  # a passage of prose; longer ones blur the rows of a list of articles
MIN_PAGE_BYTES = 600  # in small classes, which need a few passages so that some can be held out
LINE_BYTES = 200  # paragraphs of this length are passages as they are, and longer ones are joined

_CLASS_PAGES = 5  # one for each fold
_SEQUENCE_BYTES = 2000  # a few reads long, so that most reads lie inside one
_SEQUENCE_UNIT_BYTES = 8000  # counts as a passage in the rule; reads are found in longer ones too
_MAX_SEQUENCE_PASSAGES = 1 << 14  # more data gets longer ones, which the index samples
_OUTLIER_RATIO = 10  # a class that passes the rule by this factor is cut even if no other is
_SAMPLED_TEXTS = 100  # whose paragraphs are measured,
_SAMPLED_BYTES = 1 << 14  # in this much of each
_HEAD_BYTES = 2048  # of a file, which show whether it is text
_MIN_FILES_TO_SPLIT = 3  # in a class, so that one can be held out and two still train
_STRETCHES = 10  # of a reference that is all of its class


def _rows_by_class(records: Records, rows: Sequence[int]) -> list[list[int]]:
    classes = defaultdict(list)
    for row in rows:
        classes[records.labels[row]].append(row)
    return list(classes.values())


def are_class_files(records: Records) -> bool:
    """Whether most classes are a text file or two, which no method can use as they are."""
    if not records.whole_files or records.kind.is_sequence:
        return False
    classes = _rows_by_class(records, range(len(records.items)))
    return median(list(map(len, classes))) < _MIN_FILES_TO_SPLIT


def _text_cuts(text: bytes, size: int, page: int) -> Iterator[int]:
    """After the last line that fits in `size`, or else after one line, or a page of a long one."""
    position = 0
    while position < len(text):
        yield position
        page_end, latest = position + page, position + page * 3 // 2
        position = (
            text.rfind(b"\n", position, position + size) + 1
            or text.find(b"\n", position, latest) + 1
            or text.find(b" ", page_end, latest) + 1
            or next((at for at in range(page_end, latest) if _starts_character(text[at])), latest)
        )
    yield position


def _starts_character(byte: int) -> bool:
    return byte & 0xC0 != 0x80


def _cut_text(size: int, page: int, name: str, item: Item) -> list[_Piece]:
    """Named by their lines or, in a text of one line, by the offset of their first byte."""
    text = b"\n".join(content(item).splitlines()) + b"\n"
    has_lines = b"\n" in text.strip()
    passages: list[_Piece] = []
    line = 1
    for start, end in pairwise(_text_cuts(text, size, page)):
        span = text[start:end]
        if passage := span.strip():
            first = line + span.count(b"\n", 0, span.index(passage))
            last = first + passage.count(b"\n")
            lines = f"{first}-{last}" if last > first else first
            passages.append((f"{name}:{lines}" if has_lines else f"{name}@{start}", passage))
        line += span.count(b"\n")
    return passages


def _cut_sequence(size: int, name: str, item: Item) -> list[_Piece]:
    """Named by their contig and their first and last base, as the file has them."""
    letters = content(item)
    kind = Strand if isinstance(item, Strand) else bytes
    contigs = item.contigs if isinstance(item, Residues) else ()
    passages: list[_Piece] = []
    offset = 0
    for contig in contigs or [Contig(name, len(item), reversed=False)]:
        place = name if contig.name == name else f"{name}:{contig.name}"
        count = max(round(contig.length / size), 1)
        for start, end in pairwise(contig.length * part // count for part in range(count + 1)):
            passage = kind(letters[offset + start : offset + end])
            if contig.reversed:
                start, end = contig.length - end, contig.length - start
            if passage:
                passages.append((f"{place}:{start + 1}-{end}", passage))
        offset += contig.length
    return passages


def _usual_paragraph(texts: Sequence[Item], page: int) -> float:
    """The mean length of the paragraph that a byte lies in, counting none as more than a page."""
    sample = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    lengths = [n for text in sample for n in paragraph_lengths(content(text, _SAMPLED_BYTES))]
    return sum(n * min(n, page) for n in lengths) / sum(lengths) if lengths else page


def _rows_to_cut(records: Records, classes: list[list[int]], passage_bytes: float) -> list[int]:
    item_lengths = np.fromiter(map(len, records.items), np.int64)
    lengths = [median(item_lengths[own]) for own in classes]
    ratios = [n / passage_bytes / len(own) ** 0.5 for n, own in zip(lengths, classes, strict=True)]
    if median(ratios) > 1:
        return [row for own in classes for row in own]
    pairs = zip(classes, ratios, strict=True)
    return [row for own, ratio in pairs if ratio > _OUTLIER_RATIO for row in own]


def _cutters(records: Records, rows: list[int], is_sequence: bool) -> dict[int, _Cutter]:
    """For each of some rows that is to be cut, what cuts it."""
    items = [records.items[row] for row in rows]
    classes = _rows_by_class(records, rows)
    if is_sequence:
        size = max(_SEQUENCE_BYTES, total_bytes(items) // _MAX_SEQUENCE_PASSAGES)
        chosen = _rows_to_cut(records, classes, _SEQUENCE_UNIT_BYTES)
        return dict.fromkeys(chosen, partial(_cut_sequence, size))
    class_bytes = total_bytes(items) // len(classes)
    page = min(max(class_bytes // _CLASS_PAGES, MIN_PAGE_BYTES), MAX_PAGE_BYTES)
    paragraph = _usual_paragraph(items, page)
    # Short lines must stay alone, and prose does best in full pages, so the growth is steep.
    size = min(round(paragraph * (paragraph / LINE_BYTES) ** 2), page)
    chosen = _rows_to_cut(records, classes, max(size, paragraph))
    return dict.fromkeys(chosen, partial(_cut_text, size, page))


def _passages(records: Records, cutters: dict[int, _Cutter]) -> Records:
    """The records with some of them cut. One that gives a single passage stays as it is."""
    what = f"{records.source}: cutting it into passages"
    limits.check_memory(2 * total_bytes(records.items), what, "add --no-cut, or use less")
    class_bytes = defaultdict[str, int](int)
    for label, item in zip(records.labels, records.items, strict=True):
        class_bytes[label] += len(item)
    cut = Records(source=records.source, whole_files=records.whole_files, schema=records.schema)
    for row, item in enumerate(records.items):
        name, label = records.ids[row], records.labels[row]
        passages = cutters[row](name, item) if row in cutters else []
        if len(passages) < 2:
            passages = [(name, item)]
        # A reference that is under half of its class is one stretch, so that it is held out whole.
        share = len(item) / max(class_bytes[label], 1)
        stretches = max(int(_STRETCHES * share**2), 1)
        for at, (passage_id, passage) in enumerate(passages):
            cut.ids.append(passage_id)
            cut.items.append(passage)
            cut.labels.append(label)
            cut.stretches.append(row * _STRETCHES + at * stretches // len(passages))
    return cut


def cut(records: Records) -> Records:
    """Labelled records as passages, or the very same if they need no cutting.

    Binary files stay whole: they are compared with whole files, and pieces of them say less.
    """
    rows, kind = list(range(len(records.items))), records.kind
    if records.whole_files or records.are_files or kind is Kind.BINARY:
        rows = [row for row in rows if not is_binary(content(records.items[row], _HEAD_BYTES))]
        kind = kind_of([records.items[row] for row in rows]) if rows else kind
    if records.stretches or 2 * len(rows) < len(records.items):
        return records
    # Rows that are given beside files must not hide how few the files are.
    groups = [rows]
    if records.are_files:
        groups = [[x for x in rows if records.are_files[x] == is_file] for is_file in (False, True)]
    cutters: dict[int, _Cutter] = {}
    for group in filter(None, groups):
        cutters |= _cutters(records, group, kind.is_sequence)
    passages = _passages(records, cutters) if cutters else records
    if len(passages.items) == len(records.items):
        return records
    if kind.is_sequence:
        passages.stretches = [NEVER_HELD_OUT] * len(passages.items)
    counts = f"{len(records.items):,} references into {len(passages.items):,} passages"
    progress.note(f"{records.source}: cut {counts}")
    return passages
