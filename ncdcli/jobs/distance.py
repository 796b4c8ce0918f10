"""`ncd distance`. This module loads no numpy, so that one pair is quick."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Unpack

from ncdcli.compressors.base import CALL_BYTES
from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.items import content
from ncdcli.core.kinds import Kind
from ncdcli.core.progress import chose
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.measure import longest_pair
from ncdcli.distances.pairs import Comparison, PairComparer, TextPair, first_against_rest
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured
from ncdcli.jobs.inputs import collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import MeasureOptions, workers_of
from ncdcli.jobs.plan import (
    Job,
    Options,
    adopt,
    job_of_pairs,
    plan_for,
    settings_for,
    settings_for_text,
)
from ncdcli.jobs.source import Input, Source
from ncdcli.parallel.tiles import tiles_of
from ncdcli.parallel.workers import Workers
from ncdcli.readers import lines, streams
from ncdcli.readers.values import Value

_TILE_BYTES = 1 << 17  # less than usual, since each pair is compressed three times
_BULK_PAIRS = 3000  # zlib handles this many pairs in about the time that the kernels take to load


class DistanceOptions(MeasureOptions, GivenOptions, total=False):
    pass


def first_and_rest(source: Source) -> Records:
    source = source.with_mailboxes_whole()
    paths, layout = source.paths, source.layout
    if len(paths) < 2 and not (layout.format or layout.null):
        raise UsageError("give two inputs, as in: ncd distance A B")
    if paths.count("-") > 1:
        raise UsageError("standard input can be only one of the inputs")
    if paths[1:] and os.path.isdir(paths[0]) and layout.format != "folders":
        raise UsageError(
            f"{paths[0]}: A must be one file; put the folder after it, or add -i folders"
        )
    # Read A apart from the rest, so that an unreadable A, or an unreadable only B, is fatal.
    parts = [collection(source.part(paths[:1]), whole=True)]
    if paths[1:]:
        parts.append(collection(source.part(paths[1:]), whole=True))
    records = Records.join(parts[0].source, parts)
    if layout.as_bytes:
        records.kind = Kind.SEQUENCE if records.kind.has_residues else records.kind
    return records


@job
def compare(
    items: Input, *, raw: bool = False, **options: Unpack[DistanceOptions]
) -> list[Comparison]:
    """The first item against each of the others, with the compressed sizes."""
    workers = workers_of(options)
    if settings_for_text(Job.SHORT_PAIRS, options).compressor != "template":
        items = as_measured(items, options)
    records = first_and_rest(items) if isinstance(items, Source) else collection(items)
    if len(records.items) < 2:
        raise DataError(f"{records.source}: only one item; give two to compare")
    lengths = longest_pair(records.items[:1], records.items[1:])
    pairs = job_of_pairs(options, records.whole_files, *lengths)
    settings = adopt(plan_for(pairs, records.kind, options), options)
    records = Discount(options, records, settings).references
    return first_against_rest(records, settings, raw, workers)


@job
def distance(a: Value, b: Value, *, raw: bool = False, **options: Unpack[DistanceOptions]) -> float:
    """The distance between two items: 0 if they are identical, and 1 if they are unrelated."""
    [result] = compare([a, b], raw=raw, **options)
    return result.distance


def _pairs_in(source: Source) -> Iterator[list[list[bytes]]]:
    for path in source.paths or ["-"]:
        blocks = streams.blocks(path, source.layout.encoding)
        yield from lines.read_pairs(streams.name_of(path), blocks)


def _texts_of(pair: Iterable[str]) -> list[bytes]:
    texts = [b""] if isinstance(pair, str) else list(map(content, collection(pair).items))
    if len(texts) != 2:
        raise UsageError(f"a pair has two texts, not {len(texts)}")
    return texts


def _settings_of_pair(options: Options, kind: Kind, x_bytes: int, y_bytes: int) -> Settings:
    pairs = job_of_pairs(options, False, x_bytes, y_bytes)
    return settings_for(plan_for(pairs, kind, options), options)


def _compared(
    batches: Iterable[list[list[bytes]]], comparer: PairComparer, workers: Workers
) -> Iterator[list[Comparison | None]]:
    """Compare batches of pairs, switching to kernels once there are enough to repay loading."""
    count = 0
    with (
        workers.pool(comparer.one_by_one, releases_gil=False) as processes,
        workers.pool(comparer.in_bulk, releases_gil=True) as threads,
    ):
        for batch in batches:
            pairs: list[TextPair] = list(batch)
            comparer.check(pairs)
            count += len(pairs)
            pool = threads if count >= _BULK_PAIRS and comparer.has_bulk() else processes
            costs = [sum(map(len, pair)) + CALL_BYTES for pair in pairs]
            yield from pool.map(tiles_of(pairs, costs, _TILE_BYTES), "comparing")


@job
def stream_pairs(
    pairs: Source | Iterable[tuple[str, str]],
    *,
    raw: bool = False,
    **options: Unpack[MeasureOptions],
) -> Iterator[list[Comparison | None]]:
    """Like `compare_pairs`, but yield the results in batches as the input arrives."""
    usual, workers = settings_for_text(Job.SHORT_PAIRS, options), workers_of(options)
    chose(metric=usual.metric)  # each line has a compressor of its own
    comparer = PairComparer(usual, partial(_settings_of_pair, options), raw)
    if not isinstance(pairs, Source):
        return _compared([list(map(_texts_of, pairs))], comparer, workers)
    pairs.refuse_layout("to --pairs", but_encoding=True)
    return _compared(_pairs_in(pairs), comparer, workers)


@job
def compare_pairs(
    pairs: Source | Iterable[tuple[str, str]],
    *,
    raw: bool = False,
    **options: Unpack[MeasureOptions],
) -> list[Comparison | None]:
    """Compare independent pairs of texts. A `Source` has one per line; a blank gives `None`."""
    return [result for results in stream_pairs(pairs, raw=raw, **options) for result in results]
