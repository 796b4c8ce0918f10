"""`ncd distance`"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.errors import DataError, UsageError
from ncdcli.progress import note

if TYPE_CHECKING:
    from ncdcli.records.batch import Records

Rows = list[dict[str, Any]]
_DETAILS = ["distance", "cx", "cy", "cxy", "compressor"]


def _of_pairs(job: Job) -> Iterator[Rows]:
    from ncdcli.engine.pairs import PairComparer
    from ncdcli.items import runs
    from ncdcli.records import lines, streams

    comparer = PairComparer(job.settings(), job.raw)
    with job.workers().pool(comparer, threads=False) as pool:
        for path in job.inputs or ["-"]:
            for pairs in lines.read_pairs(
                streams.name_of(path), streams.blocks(path, job.encoding)
            ):
                comparer.check(pairs)
                weights = [sum(map(len, pair)) + 200 for pair in pairs]
                tiles = [pairs[a:b] for a, b in runs(weights, 1 << 16)]
                for results in pool.map(tiles, "comparing"):
                    yield [result._asdict() if result else {} for result in results]


def _items(job: Job) -> Records:
    from ncdcli.records import sources
    from ncdcli.records.batch import Records
    from ncdcli.records.streams import utf8

    if job.strings:
        texts = [utf8(os.fsencode(text).decode(errors="replace")) for text in job.inputs]
        return Records(list(job.inputs), list(texts))
    if job.inputs.count("-") > 1:
        raise UsageError("standard input can be only one of the inputs")
    if job.inputs[1:] and os.path.isdir(job.inputs[0]):
        raise UsageError(f"{job.inputs[0]}: A must be one file; put the folder after it")
    # Without A, or the only B, there is nothing to go on with.
    first = sources.collection(job.inputs[:1], job.layout(), whole=True)
    skip = job.run.skip if len(job.inputs) > 2 else sources.refuse
    rest = [sources.collection(job.inputs[1:], job.layout(), skip, True)] if job.inputs[1:] else []
    records = Records.join(first.source, [first, *rest])
    if len(records.items) < 2:
        raise DataError(f"{first.source}: only one item; give two to compare")
    return records


@click.command("distance", cls=options.Command)
@click.argument("inputs", nargs=-1, type=options.PATH, metavar="A B...")
@click.option("--strings", is_flag=True, help="Compare the arguments themselves, not files.")
@click.option("--pairs", is_flag=True, help="Read two texts on each line, with a tab between.")
@options.measure
@options.raw
@options.reading
@options.writing()
@options.columns("id", *_DETAILS)
@options.scheduler
@runs_job
def command(job: Job) -> None:
    """Print the distance from A to each other input.

    0 is identical and 1 is unrelated. Prints the bare number for one pair, and distance and id
    for several. A file may be - for standard input.

    \b
    Examples:
      ncd distance old.bin new.bin
      ncd distance suspect.exe samples/ | sort -n | head
      ncd distance --strings 'the cat sat' 'the cat sat down'
      ncd distance --pairs < pairs.tsv
    """
    from ncdcli.engine.pairs import compare
    from ncdcli.output.rows import RowWriter

    settings, several = job.settings(), False
    if job.strings or job.pairs:
        unused = ("strings",) if job.pairs else ("encoding",)
        job.refuse("to --pairs" if job.pairs else "to --strings", *options.LAYOUT, *unused)
    if job.pairs:
        if "id" in (job.columns or ()):
            raise UsageError("--pairs has no ids; paste its output beside its input")
        batches = _of_pairs(job)
    elif len(job.inputs) < 2 and not (job.input_format or job.null):
        raise UsageError("give two inputs, as in: ncd distance A B")
    else:
        records = _items(job)
        x, *ys = records.items
        results = compare(x, ys, records.whole_files, settings, job.raw, job.workers())
        note(f"compressor {results[0].compressor}")
        named = zip(records.ids[1:], results, strict=True)
        batches = iter([[result._asdict() | {"id": name} for name, result in named]])
        several = job.format == "json" or records.ids != list(job.inputs[:2]) or job.inputs[2:]
    usual = (_DETAILS if job.format == "json" else ["distance"]) + ["id"] * bool(several)
    names = job.columns or usual
    with job.destination() as stream:
        writer = RowWriter(stream, names, job.format, job.header)
        for rows in batches:
            writer.write_columns([[row.get(name) for row in rows] for name in names])
