"""Records from FASTA and FASTQ. A header's first word is the id, and the rest is the label."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ncdcli.core import limits
from ncdcli.core.errors import DataError
from ncdcli.core.items import Contig, Reads, Residues, Strand
from ncdcli.core.kinds import FASTA_START, is_dna
from ncdcli.core.records import Records
from ncdcli.core.schema import find_column
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import Block, Text

_BATCH_BYTES = 1 << 20  # sequence bytes per batch, enough to keep all workers busy
_FASTQ_START = re.compile(rb"@.*\n+(?:(?:[A-Za-z.]+\n+)++\+|[ACGTUNacgtun\n]{1000})")
_COMMENT = re.compile(rb"(?m)^;.*\n")
_NOT_RESIDUES = b"-. \t\n0123456789"  # alignment gaps, white space and position numbers


class _Entry(NamedTuple):
    line: int
    title: str
    letters: bytes


def is_fasta(text: bytes) -> bool:
    """Whether the start of a text is unmistakably FASTA."""
    return bool(FASTA_START.match(text))


def is_fastq(text: bytes) -> bool:
    return bool(_FASTQ_START.match(text))


def sequence(name: str, letters: bytes) -> Residues:
    """Normalise a sequence: upper case, no alignment gaps, and a canonical strand for DNA."""
    residues = Residues(letters.upper().translate(None, _NOT_RESIDUES))
    is_reversed = False
    if is_dna(dna := Strand(residues.replace(b"U", b"T"))):
        # Related sequences mostly agree on which strand has more A and C.
        residues = max(dna, dna.opposite(), key=lambda s: (s.count(b"A") + s.count(b"C"), s))
        is_reversed = residues is not dna
    residues.contigs = (Contig(name, len(residues), is_reversed),)
    return residues


def concatenated(parts: Sequence[Residues], *, are_reads: bool = False) -> Residues:
    """Join the sequences of one file into one item."""
    are_dna = [isinstance(part, Strand) for part in parts]
    kind = Reads if are_reads and any(are_dna) else Strand if all(are_dna) else Residues
    whole = kind(b"".join(parts))
    whole.contigs = tuple(contig for part in parts for contig in part.contigs)
    return whole


def _entries(name: str, blocks: Iterator[Block]) -> Iterator[_Entry]:
    title: str | None = None
    start, nbytes, pieces = 0, 0, list[bytes]()
    for line, data in blocks:
        # Every part but the first begins with a header. The first continues the last sequence.
        for at, part in enumerate((b"\n" + data).split(b"\n>")):
            if at:
                if title is not None:
                    yield _Entry(start, title, b"".join(pieces))
                header, _, body = part.partition(b"\n")
                title, start, nbytes, pieces = header.decode().strip(), line, 0, []
            else:
                body = part
            line += part.count(b"\n") + (at > 0)
            letters = _COMMENT.sub(b"", body + b"\n") if b";" in body else body
            pieces.append(letters.replace(b"\n", b""))
            nbytes += len(pieces[-1])
            if title is None and pieces[-1].strip():
                raise DataError(f"{name}:1: FASTA starts with a > header; add one, or try -i files")
            if nbytes > limits.FILE_BYTES:
                raise DataError(f"{name}:{start}: longer than the limit of 1 GiB a sequence")
    if title is not None:
        yield _Entry(start, title, b"".join(pieces))


def _label(title: str, layout: Layout) -> str:
    words = title.split()
    if layout.label is None:
        return " ".join(words[1:])
    at = find_column(layout.label, [], len(words))
    return "" if at is None else words[at]


def _reads(name: str, blocks: Iterator[Block]) -> Iterator[_Entry]:
    """Parse FASTQ: @title, letters, +, and a quality per letter. Either may span several lines.

    A line of qualities may begin with @ or +, so only their count says where they end.
    """
    lines = (pair for block in blocks for pair in enumerate(block.lines(), block.line))
    for number, title in lines:
        if not title.strip():
            continue
        pieces, line = [], b""
        for _, line in lines:
            if line.startswith((b"+", b"@")):
                break
            pieces.append(line.rstrip())
        if title[:1] != b"@" or line[:1] == b"@":
            raise DataError(f"{name}:{number}: not a FASTQ read; give each its @ and + lines")
        letters = b"".join(pieces)
        lacking = len(letters)
        while lacking > 0 and (qualities := next(lines, None)):
            lacking -= len(qualities[1].rstrip())
        if lacking or line[:1] != b"+":
            fault = "has not one quality for each letter" if lacking < 0 else "is cut short"
            raise DataError(f"{name}:{number}: this read {fault}; copy the file again")
        yield _Entry(number, title[1:].decode().strip(), letters)


def _records(entries: Iterator[_Entry], layout: Layout) -> Iterator[Records]:
    batch, lines, nbytes = Records(), list[int](), 0
    for number, (line, title, letters) in enumerate(entries, 1):
        lines.append(line)
        batch.ids.append(next(iter(title.split()), str(number)))
        batch.items.append(sequence(batch.ids[-1], letters))
        if layout.labels is Labels.NEEDED:
            batch.labels.append(_label(title, layout))
        if layout.keep:
            batch.originals.append([title, letters.decode()])
        nbytes += len(letters)
        if nbytes >= _BATCH_BYTES:
            batch.lines = lines
            yield batch
            batch, lines, nbytes = Records(), [], 0
    batch.lines = lines
    yield batch


def parse(text: Text, layout: Layout) -> Iterator[Records]:
    return _records(_entries(text.name, iter(text)), layout)


def parse_fastq(text: Text, layout: Layout) -> Iterator[Records]:
    return _records(_reads(text.name, iter(text)), layout)
