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
    from ncdcli.jobs.options import MeasureOptions


def _arguments(strings: Sequence[str]) -> Records:
    from ncdcli.core.records import Records
    from ncdcli.readers.streams import utf8

    if len(strings) < 2:
        raise UsageError("give two inputs, as in: ncd distance A B")
    texts = [os.fsencode(string).decode(errors="replace") for string in strings]
    return Records(ids=list(strings), items=list(map(utf8, texts)))


@click.command("distance", cls=options.Command)
@click.argument("inputs", nargs=-1, type=options.PATH, metavar="A B...")
@click.option("--strings", is_flag=True, help="Compare the arguments themselves, not files.")
@click.option("--pairs", is_flag=True, help="Read two texts on each line, with a tab between.")
@options.measure
@options.raw
@options.reading
@options.writing()
@options.columns("id", "distance", "cx", "cy", "cxy", "compressor")
@options.scheduler
@invoked
def command(
    call: Invocation,
    inputs: Sequence[str] = (),
    strings: bool = False,
    pairs: bool = False,
    raw: bool = False,
    **given: Unpack[MeasureOptions],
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
    """
    from ncdcli.jobs.distance import compare, stream_pairs
    from ncdcli.writers.comparisons import write_comparisons

    source = call.source(inputs)
    if pairs and strings:
        raise UsageError("--strings does not apply to --pairs")
    if pairs and "id" in call.columns:
        raise UsageError("--pairs has no ids; paste its output beside its input")
    if strings:
        source.refuse_layout("to --strings")
    with call.writing() as output:
        if pairs:
            batches = stream_pairs(source, raw=raw, **given)
            write_comparisons(output, batches, call.columns, with_ids=False)
            return
        results = compare(_arguments(inputs) if strings else source, raw=raw, **given)
        is_one_pair = len(inputs) == 2 and [result.id for result in results] == [inputs[1]]
        with_ids = call.format == "json" or not is_one_pair
        write_comparisons(output, [results], call.columns, with_ids=with_ids)
