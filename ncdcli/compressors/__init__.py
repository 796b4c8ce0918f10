"""Compressors, which give sizes only. This module is their registry, and loads none of them."""

import re
from pkgutil import resolve_name
from typing import NamedTuple

from ncdcli.compressors.base import Compressor
from ncdcli.core.errors import UsageError
from ncdcli.core.kinds import Kind

DEFLATE_WINDOW = 32_506  # zlib keeps 262 bytes of its 32 KiB for looking ahead


class Entry(NamedTuple):
    source: str  # module:class in this package
    use: str
    window: int | None = None  # the longest pair, in bytes, that it sees whole
    levels: range = range(0)
    level: int | None = None  # the default
    sequence_level: int | None = None  # the default for DNA and proteins, if it is another


def _deflate(name: str, use: str) -> Entry:
    return Entry(f"deflate.codec:{name}", use, DEFLATE_WINDOW, range(1, 10), level=9)


def _stage(use: str) -> Entry:
    return Entry("stages.codec:Stages", use, DEFLATE_WINDOW)


COMPRESSORS = {
    "phrase": Entry("phrase.compressor:Phrase", "searching: shared words count by their rarity"),
    "fuzzy": Entry("phrase.fuzzy:Fuzzy", "joining short records: pieces of words, and numbers"),
    "topics": Entry("phrase.measures:Topics", "grouping by subject: rare shared words count most"),
    "copies": Entry("phrase.measures:Copies", "near-duplicates: the scale of uniq --within"),
    "kmers": Entry("phrase.measures:Kmers", "DNA and proteins: runs of letters, on either strand"),
    "code": Entry("code.compressor:Code", "source code: its tokens, and a little of its text"),
    "template": Entry("template.compressor:TemplateCompressor", "log lines: only templates count"),
    "gzip": _deflate("Gzip", "the gzip paper's measure"),
    "deflate": _deflate("Deflate", "gzip without a wrapper"),
    "zstd": Entry("libraries:Zstd", "large files", 1 << 31, range(1, 23), level=3),
    "lz4": Entry("libraries:Lz4", "matches only, no entropy coding", 65_535, range(13), level=0),
    "bz2": Entry("libraries:Bz2", "block sorting; 100 KB a level", 899_981, range(1, 10), level=9),
    "lzma": Entry("libraries:Lzma", "binaries; slow and thorough", 1 << 28, range(10), level=6),
    "ppmd": Entry(
        "libraries:Ppmd",
        "text and DNA; the level is the order",
        window=1 << 24,
        levels=range(2, 17),
        level=6,
        sequence_level=16,  # six bases recur by chance, so that order cannot follow a copy
    ),
    "lz77": _stage("stage: zlib's parse, with no entropy coding"),
    "huffman": _stage("stage: a Huffman code of the bytes"),
    "arithmetic": _stage("stage: an adaptive order 0 arithmetic code"),
    "rle": _stage("stage: run lengths"),
    "bwt-mtf": _stage("stages: block sorting and move-to-front, in a gamma code"),
    "lz77+huffman": _stage("a pipeline, as in gzip"),
    "bwt+mtf+rle+huffman": _stage("a pipeline, as in bz2; any of its stages may be left out"),
}
INDEXED = tuple(name for name, entry in COMPRESSORS.items() if entry.window is None)
_PIPELINE = re.compile(r"(lz77\+|(bwt\+)?(mtf\+)?(rle\+)?)((huffman|arithmetic)\+)?")


class Spec(NamedTuple):
    """What `NAME[:LEVEL]` says."""

    name: str
    entry: Entry
    level: int | None  # if one is given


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


def parse(spec: str) -> Spec:
    name, colon, level = spec.partition(":")
    entry = _entry(name)
    if not colon:
        return Spec(name, entry, None)
    if not entry.levels:
        raise UsageError(f"{name} has no levels; use -c {name}")
    if not level.isdecimal() or int(level) not in entry.levels:
        raise UsageError(f"{spec}: {name} has levels {entry.levels[0]} to {entry.levels[-1]}")
    return Spec(name, entry, int(level))


def create(spec: str, kind: Kind = Kind.TEXT) -> Compressor:
    """The compressor that `NAME[:LEVEL]` names, set up for a kind of data."""
    name, entry, level = parse(spec)
    if level is None:
        level = (kind.is_sequence and entry.sequence_level) or entry.level or 0
    make = resolve_name(f"{__name__}.{entry.source}")
    return make(name=name, level=level, window=entry.window, kind=kind)


def has_index(spec: str) -> bool:
    """Whether it is `phrase`, or is built on that. It then sees items whole."""
    return spec in INDEXED


def depends_on_kind(spec: str) -> bool:
    """Whether `create` makes another compressor for another kind of data."""
    _, entry, level = parse(spec)
    return has_index(spec) or (level is None and entry.sequence_level is not None)
