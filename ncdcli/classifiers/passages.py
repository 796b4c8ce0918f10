"""Cuts references that are few or large into passages.

The distance from a short query to a long reference says little but how long the reference is, and
a class of one reference has no row to spare for fitting confidence. So a list, such as one file of
tickets for each class, is cut into its lines, and a book or a genome into pieces of equal length.

Passages that lie side by side share names and subjects, so one that is held out would be too easy
to place while its neighbours train. Each therefore belongs to a *stretch*, which is held out whole.

The sizes below were chosen on training rows: see `scripts/tune.py`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from statistics import median

from ncdcli.core import limits, progress
from ncdcli.core.items import Contig, Item, Residues, Strand, content, total_bytes
from ncdcli.core.kinds import Kind, kind_of
from ncdcli.core.lists import are_lists
from ncdcli.core.records import Records

Passage = tuple[str, bytes]  # its id and its bytes
Cutter = Callable[[str, Item], list[Passage]]

# A sequence shares nothing with the rest of its own genome, so holding it out teaches nothing.
NEVER_HELD_OUT = -1

TEXT_BYTES = 600  # of a passage: shorter ones lose on long queries, and longer ones on short
_SEQUENCE_BYTES = 2000  # a few reads long, so that most reads lie inside one
_MOST_PASSAGES = 1 << 14  # of equal length; more data gets longer ones, which the index samples

_LONE = 3  # references in the usual class: with fewer, none can be held out
_FEW = 100  # with more, the references are probably like the queries
_LONG_BYTES = 4000  # few references are cut from this usual length on
_HUGE_BYTES = 32_000  # and any number of them from this one
_OUTSIZE = 10  # a class whose references are this many times the usual length is cut alone
_MOST_LIST_BYTES = 32 << 20  # of lists that are cut into lines,
_MOST_LONE_LIST_BYTES = 256 << 20  # or of lone ones, which nothing else would make usable

_MOST_HELD_SHARE = 0.4  # of its class; a larger reference is not held out whole,
_STRETCHES = 10  # but in this many stretches


def _rows_by_class(records: Records) -> list[list[int]]:
    rows = defaultdict(list)
    for row, label in enumerate(records.labels):
        rows[label].append(row)
    return list(rows.values())


def _usual_count(records: Records) -> float:
    return median(map(len, _rows_by_class(records)))


def are_lone(records: Records) -> bool:
    """Whether most classes are a text file or two, which no method can use as they are."""
    return records.whole_files and _usual_count(records) < _LONE and not records.kind.is_sequence


def _rows_of_long_classes(records: Records, least_bytes: float, cut_all: bool) -> list[int]:
    """All rows, or else those of the classes whose references dwarf the others'."""
    lengths = list(map(len, records.items))
    if cut_all:
        return list(range(len(lengths)))
    least_bytes = max(least_bytes, _OUTSIZE * median(lengths))
    if max(lengths) <= least_bytes:
        return []
    classes = _rows_by_class(records)
    return [
        row
        for rows in classes
        if median(lengths[row] for row in rows) > least_bytes
        for row in rows
    ]


def _into_lines(name: str, item: Item) -> list[Passage]:
    lines = enumerate(content(item).splitlines(), 1)
    return [(f"{name}:{number}", line) for number, line in lines if line.strip()]


def _text_cuts(text: bytes, size: int) -> Iterator[int]:
    """Positions about `size` apart: at the end of a line, or else of a word or a character."""
    position = 0
    while len(text) - position > 1.5 * size:  # so that the last passage is no scrap
        yield position
        earliest, latest = position + size * 7 // 8, position + size * 5 // 4
        position = text.find(b"\n", earliest, latest) + 1 or text.find(b" ", earliest, latest) + 1
        if not position:
            starts = (at for at in range(earliest, earliest + 4) if _starts_character(text[at]))
            position = next(starts, earliest)
    yield from (position, len(text))


def _starts_character(byte: int) -> bool:
    return byte & 0xC0 != 0x80


def _into_text_passages(size: int, name: str, item: Item) -> list[Passage]:
    """Named by their lines or, in a text of one line, by the offset of their first byte."""
    text = content(item)
    has_lines = b"\n" in text.strip()
    passages = []
    line = 1
    for start, end in pairwise(_text_cuts(text, size)):
        passage = text[start:end]
        last = line + passage.count(b"\n", 0, -1)
        lines = f"{line}-{last}" if last > line else line
        if passage.strip():
            passages.append((f"{name}:{lines}" if has_lines else f"{name}@{start}", passage))
        line += passage.count(b"\n")
    return passages


def _into_sequence_passages(size: int, name: str, item: Item) -> list[Passage]:
    """Named by their contig and their first and last base, as the file has them."""
    letters = content(item)
    kind = Strand if isinstance(item, Strand) else bytes
    contigs = item.contigs if isinstance(item, Residues) else ()
    passages = []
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


def _cut_rows(records: Records, rows: Sequence[int], cutter: Cutter) -> Records:
    """The records with some of them cut. One that gives a single passage stays as it is."""
    what = f"{records.source}: cutting it into passages"
    limits.check_memory(2 * total_bytes(records.items), what, "add --no-cut, or use less")
    class_bytes = defaultdict[str, int](int)
    for label, item in zip(records.labels, records.items, strict=True):
        class_bytes[label] += len(item)
    chosen = set(rows)
    cut = Records(source=records.source, whole_files=records.whole_files, schema=records.schema)
    for row, item in enumerate(records.items):
        name, label = records.ids[row], records.labels[row]
        passages: Sequence[tuple[str, Item]] = cutter(name, item) if row in chosen else []
        if len(passages) < 2:
            passages = [(name, item)]
        parts = 1 if len(item) <= _MOST_HELD_SHARE * class_bytes[label] else _STRETCHES
        for at, (passage_id, passage) in enumerate(passages):
            stretch = row * _STRETCHES + at * parts // len(passages)
            cut.ids.append(passage_id)
            cut.items.append(passage)
            cut.labels.append(label)
            cut.stretches.append(records.stretches[row] if records.stretches else stretch)
    return cut if len(cut.items) > len(records.items) else records


def _with_lists_cut(records: Records) -> Records:
    count = _usual_count(records)
    is_lone = count < _LONE
    rows = _rows_of_long_classes(records, 0, cut_all=count < _FEW)
    texts = [records.items[row] for row in rows]
    if not texts or total_bytes(texts) > (_MOST_LONE_LIST_BYTES if is_lone else _MOST_LIST_BYTES):
        return records
    return _cut_rows(records, rows, _into_lines) if are_lists(texts, is_lone) else records


def _with_long_ones_cut(records: Records, is_sequence: bool) -> Records:
    cutter = _into_sequence_passages if is_sequence else _into_text_passages
    size = _SEQUENCE_BYTES if is_sequence else TEXT_BYTES
    count = _usual_count(records)
    if count < _LONE:
        longest_whole = 2 * size
    elif count < _FEW and not is_sequence:  # a read finds its match in a sequence of this length
        longest_whole = _LONG_BYTES
    else:
        longest_whole = _HUGE_BYTES
    cut_all = median(map(len, records.items)) > longest_whole
    rows = _rows_of_long_classes(records, _LONG_BYTES, cut_all)
    size = max(size, sum(len(records.items[row]) for row in rows) // _MOST_PASSAGES)
    return _cut_rows(records, rows, partial(cutter, size)) if rows else records


def _cut_alike(records: Records) -> Records:
    if records.kind is Kind.BINARY:
        return records
    if not records.kind.is_sequence:
        return _with_long_ones_cut(_with_lists_cut(records), is_sequence=False)
    passages = _with_long_ones_cut(records, is_sequence=True)
    if passages is not records:
        passages.stretches = [NEVER_HELD_OUT] * len(passages.items)
    return passages


def _groups(records: Records) -> list[Records]:
    """Text files, apart from any rows or stray pictures among them, which must not sway the cut."""
    if not (records.whole_files or records.are_files):
        return [records]
    are_files = records.are_files or [True] * len(records.items)
    files = [row for row, is_file in enumerate(are_files) if is_file]
    texts = {row for row in files if kind_of([records.items[row]]) is not Kind.BINARY}
    if len(texts) == len(are_files) or 2 * len(texts) < len(files):
        return [records]
    others = set(range(len(are_files))) - texts
    groups = [records.pick(sorted(rows)) for rows in (texts, others)]
    for group in groups:
        group.kind = kind_of(group.items)
    return groups


def cut(records: Records) -> Records:
    """Labelled records as passages, or the very same if they need no cutting.

    Binary files stay whole: they are compared with whole files, and pieces of them say less.
    """
    parts = [] if records.stretches else list(map(_cut_alike, _groups(records)))
    if not any(part.stretches for part in parts):
        return records
    passages = Records.join(records.source, parts)
    for part in parts:
        first = max(passages.stretches, default=-1) + 1
        own = part.stretches or range(len(part.items))
        passages.stretches += [x if x == NEVER_HELD_OUT else first + x for x in own]
    counts = f"{len(records.items):,} references into {len(passages.items):,} passages"
    progress.note(f"{records.source}: cut {counts}")
    return passages
