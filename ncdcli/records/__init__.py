"""Bytes in, records out. Every command reads through `sources`; the formats are listed here."""

from typing import NamedTuple


class Format(NamedTuple):
    source: str  # module:function in this package, from blocks of lines to batches of records
    suffixes: tuple[str, ...] = ()
    start: bytes = b""  # how labelled data begins, for a file whose name does not say


FORMATS = {
    "lines": Format("lines:read"),
    "tsv": Format("delimited:read", (".tsv", ".tab")),
    "csv": Format("delimited:read", (".csv",)),
    "jsonl": Format("jsonl:read", (".jsonl", ".ndjson"), rb'\s*\{\s*"'),
    "fasttext": Format("lines:read_fasttext", (".fasttext", ".ft"), rb"\s*__label__"),
    "fasta": Format("fasta:read", (".fasta", ".fa", ".fna", ".faa", ".fas"), rb"\s*>[^\t\n]*\n"),
}
INPUTS = (*FORMATS, "files", "paths")
