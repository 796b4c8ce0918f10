"""Bytes in, records out, by one line of steps for every command and for the API.

1. `sources` says whether the inputs are whole files (`files`) or hold records.
2. `streams` opens a file, unpacks it and decodes it.
3. `formats` finds its format among those below, and hands it to that parser.
4. A parser gives records or, if its format has columns, tables.
5. `tables.columns` chooses the columns, and `tables.records` makes records of them.

Mail, PDF, Word files and notebooks give their text, through `documents`, at step 1 or 3.
A program's own values enter through `values`, and its data frames at step 5.
"""

from typing import NamedTuple

MODEL_MAGIC = b"\x89NCD\r\n\x1a\n"  # as in PNG, this reveals a transfer in text mode
INDEX_MAGIC = b"\x89NCI\r\n\x1a\n"


class Format(NamedTuple):
    suffixes: tuple[str, ...] = ()
    start: bytes = b""  # a regex for the start of a file, used if its suffix names no format
    binary: bool = False  # its parser takes all the bytes at once, and not blocks of lines
    columns: bool = True


_FASTA_SUFFIXES = (".fasta", ".fa", ".fna", ".faa", ".fas", ".fsa", ".ffn", ".frn", ".mfa")
FORMATS = {
    "lines": Format(columns=False),
    "tsv": Format((".tsv", ".tab")),
    "csv": Format((".csv",)),
    "jsonl": Format((".jsonl", ".ndjson"), rb'\s*\{ *"'),
    "json": Format((".json",), rb'\s*(\[\s*\{\s*|\{ *\n\s*)"'),
    "xlsx": Format((".xlsx", ".xlsm", ".xls", ".ods"), binary=True),
    "parquet": Format((".parquet",), b"PAR1\x15", binary=True),
    "fasttext": Format((".fasttext", ".ft"), rb"\s*(.*[ \t])?__label__", columns=False),
    "fasta": Format(_FASTA_SUFFIXES, rb"\s*>[^\t\n]*\n", columns=False),
    "fastq": Format((".fastq", ".fq"), columns=False),
    "mbox": Format((".mbox", ".mbx"), columns=False),
}
WHOLE_INPUTS = ("files", "folders", "paths")
INPUTS = (*FORMATS, *WHOLE_INPUTS)
FORMATS_WITH_COLUMNS = tuple(name for name, format in FORMATS.items() if format.columns)
