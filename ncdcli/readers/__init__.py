"""Bytes in, records out, by one line of steps for every command and for the API.

1. `sources` says whether the inputs are whole files (`files`) or hold records.
2. `streams` opens a file, unpacks it and decodes it.
3. `formats` finds its format among those below, and hands it to that parser.
4. A parser gives records or, if its format has columns, tables.
5. `tables.columns` chooses the columns, and `tables.records` makes records of them.

A program's own values enter through `values`, and its data frames at step 5.
"""

from typing import NamedTuple

MODEL_MAGIC = b"\x89NCD\r\n\x1a\n"  # as in PNG, so that a transfer in text mode shows
INDEX_MAGIC = b"\x89NCI\r\n\x1a\n"


class Format(NamedTuple):
    parser: str  # module:function in this package, from the input to batches
    suffixes: tuple[str, ...] = ()
    start: bytes = b""  # a pattern for how a file begins, if its name does not say
    binary: bool = False  # its parser takes all the bytes at once, and not blocks of lines
    columns: bool = True


FORMATS = {
    "lines": Format("lines:parse", columns=False),
    "tsv": Format("tables.delimited:parse", (".tsv", ".tab")),
    "csv": Format("tables.delimited:parse", (".csv",)),
    "jsonl": Format("tables.json_text:parse_lines", (".jsonl", ".ndjson"), rb'\s*\{ *"'),
    "json": Format("tables.json_text:parse_document", (".json",), rb'\s*(\[\s*\{\s*|\{ *\n\s*)"'),
    "xlsx": Format("tables.delimited:parse_sheet", (".xlsx", ".xlsm", ".xls", ".ods"), binary=True),
    "parquet": Format("tables.parquet:parse", (".parquet",), b"PAR1\x15", binary=True),
    "fasttext": Format(
        "lines:parse_fasttext", (".fasttext", ".ft"), rb"\s*(.*[ \t])?__label__", columns=False
    ),
    "fasta": Format(
        "fasta:parse",
        (".fasta", ".fa", ".fna", ".faa", ".fas", ".fsa", ".ffn", ".frn", ".mfa"),
        rb"\s*>[^\t\n]*\n",
        columns=False,
    ),
    "fastq": Format(
        "fasta:parse_fastq",
        (".fastq", ".fq"),
        rb"@.*\n+(?:(?:[A-Za-z.]+\n+)++\+|[ACGTUNacgtun\n]{1000})",
        columns=False,
    ),
}
WHOLE_INPUTS = ("files", "folders", "paths")
INPUTS = (*FORMATS, *WHOLE_INPUTS)
FORMATS_WITH_COLUMNS = tuple(name for name, format in FORMATS.items() if format.columns)
