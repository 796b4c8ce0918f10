"""`code` as a compressor.

A source file is rewritten as a text of four parts, whose phrases are its words and their pairs:

1. a word for each run of tokens, which is its hash. Renaming changes none of these.
2. some of its distinct names, sorted.
3. its strings and numbers, in order.
4. a word for each run of those.

A phrase counts once, however often it occurs. A program has far more distinct runs than names, so
a renamed copy stays near. A table of data repeats a few runs, so its contents decide.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from zlib import crc32

import numpy as np

from ncdcli.compressors.code.languages import TEXT, language_of
from ncdcli.compressors.code.tokens import (
    FIRST_NUMBER,
    NEW_NAME,
    NUMBERS,
    STRING,
    Tokens,
    tokens_of,
)
from ncdcli.compressors.phrase.compressor import Phrase
from ncdcli.compressors.phrase.references import Rewrite
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.arrays import GOLDEN, Array
from ncdcli.core.items import Item, content, fingerprint, parts_of
from ncdcli.core.kinds import Kind, is_binary
from ncdcli.core.source_files import code_parts, count_code, is_code
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers

NGRAM = 10  # tokens: about a statement, which is as much as unrelated programs often share
WORDS = 2  # in the longest phrase of a rewritten item
_TOKEN_RUN = NGRAM - WORDS + 1  # so that the longest phrase has NGRAM tokens
_VALUE_RUN = 20  # strings and numbers; so many do not recur by chance even in a table of bits
_NAME_SAMPLE = 2  # one name in this many counts, which puts a renamed copy at about 0.1
_BYTE_RUN = 8  # of a binary file, as in `phrase`
_BINARY_SAMPLE = 16  # one run of bytes in this many is kept, so that a file does not grow
_WEIGHTS = np.array([pow(int(GOLDEN), n + 1, 2**32) for n in range(_VALUE_RUN)], np.uint32)


def _hashes_of_runs(values: Array, length: int) -> Array:
    """Of the run that ends at each value, and then of those that run off the end into zeros."""
    return np.convolve(values, _WEIGHTS[:length])


def _as_words(hashes: Array) -> bytes:
    return hashes.astype("<u4").tobytes().hex(" ", 4).encode()


def _spaced(values: Array, are_borders: Array, times: int) -> Array:
    """A border is repeated, so that no run spans two functions."""
    return values.repeat(np.where(are_borders, times, 1))


def _spellings(source: bytes, tokens: Tokens, chosen: Array) -> list[bytes]:
    """Without what a formatter or a change of style alters."""
    spans = zip(tokens.starts[chosen].tolist(), tokens.ends[chosen].tolist(), strict=True)
    return [source[start:end].translate(None, b"\"'`_\r").lower() for start, end in spans]


def _runs_of_values(values: list[bytes], are_values: Array, are_borders: Array) -> Array:
    hashes = np.zeros(len(are_values), np.uint32)
    hashes[are_values] = list(map(crc32, values))
    kept = are_values | are_borders
    spaced = _spaced(hashes[kept], are_borders[kept], _VALUE_RUN)
    return _hashes_of_runs(spaced, _VALUE_RUN)[np.flatnonzero(spaced)] if values else spaced[:0]


def _code_as_text(source: bytes, tokens: Tokens) -> bytes:
    symbols, are_borders = tokens.symbols, tokens.are_borders
    are_numbers = (symbols >= FIRST_NUMBER) & (symbols < FIRST_NUMBER + NUMBERS)
    are_values = are_numbers | (symbols == STRING)
    names = set(_spellings(source, tokens, symbols == NEW_NAME))
    some_names = sorted(name for name in names if crc32(name) % _NAME_SAMPLE == 0)
    values = _spellings(source, tokens, are_values)

    shape = symbols.copy()
    shape[are_numbers] = FIRST_NUMBER  # or two tables would share a run for each row's number
    shape[are_borders] = 0  # like the ends of the file
    token_runs = _hashes_of_runs(_spaced(shape, are_borders, NGRAM), _TOKEN_RUN)
    value_runs = _runs_of_values(values, are_values, are_borders)
    return b" ".join([_as_words(token_runs), *some_names, *values, _as_words(value_runs)])


def _file_as_text(source: bytes, suffix: str | None) -> bytes:
    language = language_of(suffix, source)
    if language is not TEXT:
        tokens = tokens_of(source, language)
        return _code_as_text(source, tokens) if len(tokens.symbols) else b""
    if not is_binary(source):
        return source
    hashes = _hashes_of_runs(np.frombuffer(source, np.uint8), _BYTE_RUN)
    return _as_words(hashes[hashes < 2**32 // _BINARY_SAMPLE])


def _as_text(item: Item) -> bytes:
    """An item that is all comments stays as it is, or it would equal every other such."""
    whole = content(item)
    texts = (_file_as_text(whole[x.start : x.stop], x.suffix) for x in code_parts(item))
    return b" ".join(filter(None, texts)) or whole


def each_as_text(items: Sequence[Item]) -> Sequence[Item]:
    return list(map(_as_text, items))


def _each_like_its_twin(sources: dict[bytes, Item], items: Sequence[Item]) -> Sequence[Item]:
    """An exact copy of a source file is read as that file is, whatever it is called."""
    return [_as_text(sources.get(fingerprint(item), item)) for item in items]


def _in_tiles(
    rewrite: Rewrite, items: Sequence[Item], workers: Workers
) -> tuple[Sequence[Item], Rewrite]:
    tiles = workers.map(rewrite, tiles_by_length(items), "parsing", releases_gil=True)
    return list(chain.from_iterable(tiles)), rewrite


class Code(Phrase):
    def rewritten(self, items: Sequence[Item], workers: Workers) -> tuple[Sequence[Item], Rewrite]:
        sources = {fingerprint(item): item for item in reversed(items) if count_code([item])}
        return _in_tiles(partial(_each_like_its_twin, sources), items, workers)

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        return Scheme(words=WORDS, cap=Scheme.choose(rewritten, Kind.BINARY).cap)


def _as_symbols(item: Item) -> bytes:
    whole, parts = content(item), parts_of(item)
    symbols = b""
    for part in [part for part in parts if is_code(part.name)] or parts:
        source = whole[part.start : part.stop]
        tokens = tokens_of(source, language_of(None, source)._replace(by_indentation=True))
        symbols += _spaced(tokens.symbols, tokens.are_borders, NGRAM).tobytes()
    return symbols or whole


def each_as_symbols(items: Sequence[Item]) -> Sequence[Item]:
    return list(map(_as_symbols, items))


class CodeOfFormat2(Phrase):
    """What `code` is in a model of format 2: the tokens alone, by one set of rules for any file."""

    def rewritten(self, items: Sequence[Item], workers: Workers) -> tuple[Sequence[Item], Rewrite]:
        return _in_tiles(each_as_symbols, items, workers)

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        return replace(Scheme.choose(rewritten, Kind.BINARY), ngrams=[NGRAM])
