"""`code` as a compressor.

A source file is rewritten as a text of three parts, whose phrases are its words and their pairs:

1. a word for each run of tokens, which is its hash. Renaming changes none of these.
2. its tokens as they are spelt, with no comments or layout.
3. a word for each run of its strings and numbers.

A phrase counts once, however often it occurs. A program has far more distinct runs than pairs of
tokens, so a renamed copy stays near. A table of data repeats a few runs, so its contents decide.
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
    NUMBERS,
    STRING,
    Tokens,
    tokens_of,
)
from ncdcli.compressors.phrase.compressor import Phrase
from ncdcli.compressors.phrase.references import Rewrite
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.arrays import GOLDEN, Array, offsets_of
from ncdcli.core.items import Item, content, fingerprint, parts_of
from ncdcli.core.kinds import Kind, is_binary
from ncdcli.core.source_files import code_parts, count_code, is_code
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers

NGRAM = 10  # tokens: about a statement, which is as much as unrelated programs often share
WORDS = 2  # in the longest phrase of a rewritten item
_TOKEN_RUN = NGRAM - WORDS + 1  # so that the longest phrase has NGRAM tokens
_VALUE_RUN = 20  # strings and numbers; so many do not recur by chance even in a table of bits
_BYTE_RUN = 8  # of a binary file, as in `phrase`
_BINARY_SAMPLE = 16  # one run of bytes in this many is kept, so that a file does not grow
_STYLE = b"\"'`_\r"  # what a formatter or a change of style alters
_MAX_EXCESS_WORDS = 64  # enough to tell texts apart, and too few to hide a copied program
_HEAD_BYTES = 1 << 16  # of each file, in which those are looked for
_WORDS_ONLY = bytes(
    x if chr(x).isalpha() or x > 127 else ord(" ") for x in bytes(range(256)).lower()
)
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
    spans = zip(tokens.starts[chosen].tolist(), tokens.ends[chosen].tolist(), strict=True)
    return [source[start:end].translate(None, _STYLE).lower() for start, end in spans]


def _spelt_out(source: bytes, tokens: Tokens) -> bytes:
    """The same for all of the tokens, with a blank after each."""
    lengths = tokens.ends - tokens.starts + 1
    offsets = offsets_of(lengths)
    places = np.arange(offsets[-1]) + np.repeat(tokens.starts - offsets[:-1], lengths)
    text = np.frombuffer(source + b" ", np.uint8)[places]
    text[offsets[1:] - 1] = ord(" ")
    return text.tobytes().translate(None, _STYLE)


def _runs_of_values(values: list[bytes], are_values: Array, are_borders: Array) -> Array:
    hashes = np.zeros(len(are_values), np.uint32)
    hashes[are_values] = list(map(crc32, values))
    kept = are_values | are_borders
    spaced = _spaced(hashes[kept], are_borders[kept], _VALUE_RUN)
    return _hashes_of_runs(spaced, _VALUE_RUN)[np.flatnonzero(spaced)] if values else spaced[:0]


def _code_as_text(source: bytes, tokens: Tokens, spelt: bytes) -> bytes:
    symbols, are_borders = tokens.symbols, tokens.are_borders
    are_numbers = (symbols >= FIRST_NUMBER) & (symbols < FIRST_NUMBER + NUMBERS)
    are_values = are_numbers | (symbols == STRING)
    values = _spellings(source, tokens, are_values)

    shape = symbols.copy()
    shape[are_numbers] = FIRST_NUMBER  # or two tables would share a run for each row's number
    shape[are_borders] = 0  # like the ends of the file
    token_runs = _hashes_of_runs(_spaced(shape, are_borders, NGRAM), _TOKEN_RUN)
    value_runs = _runs_of_values(values, are_values, are_borders)
    return b" ".join([_as_words(token_runs), spelt, _as_words(value_runs)])


def _other_as_text(data: bytes) -> bytes:
    if not is_binary(data):
        return data
    hashes = _hashes_of_runs(np.frombuffer(data, np.uint8), _BYTE_RUN)
    return _as_words(hashes[hashes < 2**32 // _BINARY_SAMPLE])


def _words(text: bytes) -> set[bytes]:
    return set(text.translate(_WORDS_ONLY, _STYLE).split())


def _excess_words(item: Item, counted: bytes, tokens: int) -> list[bytes]:
    """Of the words in comments and in a folder's other texts, as many as outnumber the tokens.

    A program has none. So they count only for an item that is mostly something other than code.
    """
    whole = content(item)
    files = (whole[part.start : part.stop] for part in parts_of(item))
    text = b" ".join(data[:_HEAD_BYTES] for data in files if not is_binary(data[:_HEAD_BYTES]))
    ignored = _words(text) - _words(counted)
    excess = min(max(len(ignored) - tokens, 0), _MAX_EXCESS_WORDS)
    return sorted(ignored, key=lambda word: (crc32(word), word))[:excess]


def _as_text(item: Item) -> bytes:
    whole = content(item)
    texts, counted, token_count = [], [], 0
    for part in code_parts(item):
        source = whole[part.start : part.stop]
        language = language_of(part.suffix, source)
        if language is TEXT:
            texts.append(_other_as_text(source))
            counted.append(source)
        elif len((tokens := tokens_of(source, language)).symbols):
            counted.append(_spelt_out(source, tokens))
            texts.append(_code_as_text(source, tokens, counted[-1]))
            token_count += len(tokens.symbols)
    if not token_count:  # an item that is all comments stays as it is
        return b" ".join(filter(None, texts)) or whole
    return b" ".join([*texts, *_excess_words(item, b" ".join(counted), token_count)])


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
