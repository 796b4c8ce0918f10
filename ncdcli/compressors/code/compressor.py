"""`code` as a compressor."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from ncdcli.compressors.code.tokens import are_borders, tokens_of
from ncdcli.compressors.phrase.compressor import Phrase
from ncdcli.compressors.phrase.references import Rewrite
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.items import Folder, Item, content
from ncdcli.core.kinds import Kind
from ncdcli.core.source_files import code_parts
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers

NGRAM = 10  # tokens: about a statement, which is as much as unrelated programs often share


def _spaced_symbols(source: bytes) -> bytes:
    """A border is repeated, so that no phrase spans two functions and their order cannot count."""
    tokens = tokens_of(source)
    return tokens.symbols.repeat(1 + (NGRAM - 1) * are_borders(source, tokens)).tobytes()


def _symbols(item: Item) -> bytes:
    """An item that is all comments stays as it is, or it would equal every other such."""
    sources = [content(item)]
    if isinstance(item, Folder):
        sources = [item[part.start : part.stop] for part in code_parts(item)]
    return b"".join(map(_spaced_symbols, sources)) or content(item)


def each_as_symbols(items: Sequence[Item]) -> Sequence[Item]:
    return list(map(_symbols, items))


class Code(Phrase):
    def rewritten(self, items: Sequence[Item], workers: Workers) -> tuple[Sequence[Item], Rewrite]:
        tiles = workers.map(each_as_symbols, tiles_by_length(items), "parsing", releases_gil=True)
        return list(chain.from_iterable(tiles)), each_as_symbols

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        return replace(Scheme.choose(rewritten, Kind.BINARY), ngrams=[NGRAM])
