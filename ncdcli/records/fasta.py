"""Records from FASTA. A header's first word is the id, and the rest is the label."""

from collections.abc import Iterator
from itertools import chain, dropwhile

from ncdcli import limits
from ncdcli.errors import DataError
from ncdcli.items import Strand
from ncdcli.records.batch import Layout, Records
from ncdcli.records.columns import find
from ncdcli.records.streams import Block

_BATCH_BYTES = 1 << 20


def sequence(letters: bytes) -> bytes:
    """A sequence in one form, whatever its case, alignment gaps and strand."""
    letters = letters.upper().translate(None, b"-. \t")
    dna = letters.replace(b"U", b"T")
    if dna.translate(None, b"ACGTRYKMSWBDHVN") or 2 * len(dna.translate(None, b"ACGTN")) > len(dna):
        return letters  # a protein
    # Related sequences mostly agree on which strand has more A and C.
    strands = Strand(dna), Strand(dna).opposite()
    return max(strands, key=lambda strand: (strand.count(b"A") + strand.count(b"C"), strand))


def _label(title: str, layout: Layout) -> str:
    words = title.split()
    if layout.label is None:
        return " ".join(words[1:])
    at = find(layout.label, [], len(words))
    return "" if at is None else words[at]


def read(name: str, blocks: Iterator[Block], layout: Layout) -> Iterator[Records]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    lines = (line.decode() + "\n" for block in blocks for line in block.lines())
    lines_from_first = dropwhile(lambda line: not line.strip() or line[0] == ";", lines)
    first = next(lines_from_first, None)
    if first is None:
        return
    if not first.startswith(">"):
        raise DataError(f"{name}:1: FASTA starts with a > header; add one, or try -i files")
    batch, nbytes = Records(), 0
    for number, (title, letters) in enumerate(
        SimpleFastaParser(chain([first], lines_from_first)), 1
    ):
        if len(letters) > limits.FILE_BYTES:
            raise DataError(f"{name}: {title} is longer than the limit of 1 GiB a sequence")
        batch.ids.append(next(iter(title.split()), str(number)))
        batch.items.append(sequence(letters.encode()))
        if layout.labelled:
            batch.labels.append(_label(title, layout))
            if not batch.labels[-1] or not letters:
                raise DataError(
                    f"{name}: record {number} needs a label and a sequence; write >id label"
                )
        if layout.keep:
            batch.wholes.append([title, letters])
        nbytes += len(letters)
        if nbytes >= _BATCH_BYTES:
            yield batch
            batch, nbytes = Records(), 0
    yield batch
