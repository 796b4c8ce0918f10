"""Bytes in, records out. Every command reads through `sources`; the formats are listed here."""

from typing import NamedTuple

MODEL_MAGIC = b"\x89NCD\r\n\x1a\n"  # as in PNG, so that a transfer in text mode shows
INDEX_MAGIC = b"\x89NCI\r\n\x1a\n"


class Format(NamedTuple):
    source: str  # module:function in this package, from the input to batches of records
    suffixes: tuple[str, ...] = ()
    start: bytes = b""  # a pattern for how a file begins, if its name does not say
    binary: bool = False  # its reader takes all the bytes at once, and not blocks of lines
    columns: bool = False  # its records have columns or fields
    streams: bool = True  # it can be read in flat memory


FORMATS = {
    "lines": Format("lines:read"),
    "tsv": Format("tables.delimited:read", (".tsv", ".tab"), columns=True),
    "csv": Format("tables.delimited:read", (".csv",), columns=True),
    "jsonl": Format("json_text:read_lines", (".jsonl", ".ndjson"), rb'\s*\{ *"', columns=True),
    "json": Format(
        "json_text:read_document",
        (".json",),
        rb'\s*(\[\s*\{\s*|\{ *\n\s*)"',
        columns=True,
        streams=False,
    ),
    "xlsx": Format(
        "xlsx:read", (".xlsx", ".xlsm", ".xls", ".ods"), binary=True, columns=True, streams=False
    ),
    "parquet": Format("parquet:read", (".parquet",), b"PAR1\x15", binary=True, columns=True),
    "fasttext": Format("lines:read_fasttext", (".fasttext", ".ft"), rb"\s*(.*[ \t])?__label__"),
    "fasta": Format(
        "fasta:read",
        (".fasta", ".fa", ".fna", ".faa", ".fas", ".fsa", ".ffn", ".frn", ".mfa"),
        rb"\s*>[^\t\n]*\n",
    ),
    "fastq": Format("fasta:read_fastq", (".fastq", ".fq"), rb"@.*\n+[A-Za-z.]+\n+\+"),
}
INPUTS = (*FORMATS, "files", "folders", "paths")
FORMATS_WITH_COLUMNS = tuple(name for name, format in FORMATS.items() if format.columns)
