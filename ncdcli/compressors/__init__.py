"""Compressors, which give sizes only. This module is their registry, and loads none of them."""

import re
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from ncdcli.errors import UsageError
from ncdcli.items import Item, is_sequence

if TYPE_CHECKING:
    from ncdcli.compressors.base import Compressor


class Entry(NamedTuple):
    source: str  # module:class in this package
    window: int | None  # the longest pair, in bytes, that it sees whole
    levels: range
    level: int | None  # the default
    use: str
    sequence_level: int | None = None  # the default for DNA and proteins, if it is another


DEFLATE_WINDOW = 32_506  # zlib keeps 262 bytes of its 32 KiB for looking ahead
_NONE = range(0)


def _stage(use: str) -> Entry:
    return Entry("stages:Stages", DEFLATE_WINDOW, _NONE, None, use)


COMPRESSORS = {
    "phrase": Entry("phrase:Phrase", None, _NONE, None, "searching and grouping; the fastest"),
    "gzip": Entry("codecs:Gzip", DEFLATE_WINDOW, range(1, 10), 9, "the gzip paper's measure"),
    "deflate": Entry("codecs:Deflate", DEFLATE_WINDOW, range(1, 10), 9, "gzip without a wrapper"),
    "zstd": Entry("codecs:Zstd", 1 << 31, range(1, 23), 3, "large files"),
    "lz4": Entry("codecs:Lz4", 65_535, range(13), 0, "matches only, no entropy coding"),
    "bz2": Entry("codecs:Bz2", 899_981, range(1, 10), 9, "block sorting; 100 KB a level"),
    "lzma": Entry("codecs:Lzma", 1 << 28, range(10), 6, "binaries; slow and thorough"),
    "ppmd": Entry(
        "codecs:Ppmd", 1 << 24, range(2, 17), 6, "text and DNA; the level is the order", 16
    ),
    "lz77": _stage("stage: zlib's parse, with no entropy coding"),
    "huffman": _stage("stage: a Huffman code of the bytes"),
    "arithmetic": _stage("stage: an adaptive order 0 arithmetic code"),
    "rle": _stage("stage: run lengths"),
    "bwt-mtf": _stage("stages: block sorting and move-to-front, in a gamma code"),
    "lz77+huffman": _stage("a pipeline, as in gzip"),
    "bwt+mtf+rle+huffman": _stage("a pipeline, as in bz2; any of its stages may be left out"),
}
_PIPELINE = re.compile(r"(lz77\+|(bwt\+)?(mtf\+)?(rle\+)?)((huffman|arithmetic)\+)?")


def stages_of(name: str) -> list[str]:
    return name.replace("-", "+").split("+")


def _entry(name: str) -> Entry:
    if name in COMPRESSORS:
        return COMPRESSORS[name]
    if name != "bwt" and _PIPELINE.fullmatch(name.replace("-", "+") + "+"):
        return _stage("")
    if "+" in name or name == "bwt":
        raise UsageError(
            f"no pipeline {name!r}; give lz77, or some of bwt+mtf+rle in that order, "
            "and then +huffman or +arithmetic if you like"
        )
    raise UsageError(f"unknown compressor {name!r}; choose from auto, {', '.join(COMPRESSORS)}")


def parse(spec: str) -> tuple[str, Entry, int | None]:
    """Check `NAME[:LEVEL]`, and return the name, its entry and the level."""
    name, colon, level = spec.partition(":")
    entry = _entry(name)
    if not colon:
        return name, entry, entry.level
    if not entry.levels:
        raise UsageError(f"{name} has no levels; use -c {name}")
    if not level.isdecimal() or int(level) not in entry.levels:
        raise UsageError(f"{spec}: {name} has levels {entry.levels[0]} to {entry.levels[-1]}")
    return name, entry, int(level)


def suited_to(spec: str, items: Sequence[Item]) -> str:
    """The same compressor, with the level that the items need unless one is given."""
    level = COMPRESSORS[spec].sequence_level if spec in COMPRESSORS else None
    return f"{spec}:{level}" if level and is_sequence(items) else spec


def create(spec: str) -> "Compressor":
    """The compressor that `NAME[:LEVEL]` names."""
    name, entry, level = parse(spec)
    kind = resolve_name(f"{__name__}.{entry.source}")
    return kind(name, level or 0, entry.window)
