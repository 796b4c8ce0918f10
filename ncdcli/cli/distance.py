"""`ncd distance`"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.errors import UsageError

if TYPE_CHECKING:
    from ncdcli.core.records import Records
    from ncdcli.jobs.distance import DistanceOptions
    from ncdcli.jobs.inputs import Input
    from ncdcli.jobs.options import MeasureOptions

_COLUMNS = ("id", "distance", "cx", "cy", "cxy", "compressor")
_PASSAGE_COLUMNS = (
    *("bytes", "start_a", "end_a", "start_b", "end_b"),
    *("file_a", "lines_a", "file_b", "lines_b"),
)


def _arguments(strings: Sequence[str]) -> Records:
    from ncdcli.core.records import Records
    from ncdcli.readers.streams import utf8

    if len(strings) < 2:
        raise UsageError("give two inputs, as in: ncd distance A B")
    texts = [os.fsencode(string).decode(errors="replace") for string in strings]
    return Records(ids=list(strings), items=list(map(utf8, texts)))


def _show_passages(
    call: Invocation, items: Input, shortest: int | None, given: DistanceOptions
) -> None:
    from ncdcli.jobs.options import refuse
    from ncdcli.jobs.passages import passages
    from ncdcli.writers.passages import write_passages

    refuse(
        "to --passages", **{name: given.get(name) for name in ("metric", "combiner", "scheduler")}
    )
    compressor = given.get("compressor", "auto")
    with call.writing() as output:
        shared = passages(items, compressor=compressor, shortest=shortest, given=given.get("given"))
        write_passages(output, shared, call.columns)


@click.command("distance", cls=options.Command)
@click.argument("inputs", nargs=-1, type=options.PATH, metavar="A B...")
@click.option("--strings", is_flag=True, help="Compare the arguments themselves, not files.")
@click.option("--pairs", is_flag=True, help="Read two texts on each line, with a tab between.")
@click.option("--passages", is_flag=True, help="Show what B shares with A, and where.")
@options.count(
    "--shortest",
    help="The shortest passage.  [default: 40 letters, 24 tokens of code, or 32 bytes]",
)
@options.measure
@options.given
@options.raw
@options.reading
@options.writing("table")
@options.columns(*_COLUMNS, *_PASSAGE_COLUMNS)
@options.scheduler
@invoked
def command(
    call: Invocation,
    inputs: Sequence[str] = (),
    strings: bool = False,
    pairs: bool = False,
    passages: bool = False,
    shortest: int | None = None,
    raw: bool = False,
    **given: Unpack[DistanceOptions],
) -> None:
    """Print the distance from A to each other input.

    0 is identical and 1 is unrelated. Prints the bare number for one pair, and distance and id
    for several. A file may be - for standard input.

    \b
    Examples:
      ncd distance old.bin new.bin
      ncd distance suspect.exe samples/ | sort -n | head
      ncd distance --strings 'the cat sat' 'the cat sat down'
      ncd distance --pairs < pairs.tsv
      ncd distance --passages alice/ bob/ --given starter/ -f table
    """
    from ncdcli.jobs.distance import compare, stream_pairs
    from ncdcli.jobs.options import refuse
    from ncdcli.writers.comparisons import write_comparisons

    source = call.source(inputs)
    if pairs and strings:
        raise UsageError("--strings does not apply to --pairs")
    if pairs and "id" in call.columns:
        raise UsageError("--pairs has no ids; paste its output beside its input")
    if strings:
        source.refuse_layout("to --strings")
    for name in set(call.columns).difference(_PASSAGE_COLUMNS if passages else _COLUMNS):
        raise UsageError(
            f"there is no column {name} {'with' if passages else 'without'} --passages"
        )
    if passages:
        refuse("to --passages", pairs=pairs or None, raw=raw or None)
        _show_passages(call, _arguments(inputs) if strings else source, shortest, given)
        return
    refuse("without --passages", shortest=shortest)
    with call.writing() as output:
        if pairs:
            refuse("to --pairs", given=given.get("given"))
            measure: MeasureOptions = given
            batches = stream_pairs(source, raw=raw, **measure)
            write_comparisons(output, batches, call.columns, with_ids=False)
            return
        results = compare(_arguments(inputs) if strings else source, raw=raw, **given)
        is_one_pair = len(inputs) == 2 and [result.id.rstrip("/") for result in results] == [
            inputs[1].rstrip("/")
        ]
        with_ids = call.format == "json" or not is_one_pair
        write_comparisons(output, [results], call.columns, with_ids=with_ids)
