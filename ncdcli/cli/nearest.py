"""`ncd nearest`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked

if TYPE_CHECKING:
    from ncdcli.jobs.nearest import NearestOptions


@click.command("nearest", cls=options.Command)
@options.inputs
@options.against
@options.count("-k", help="Neighbours for each item.  [default: 1, or all that are --within]")
@click.option(
    "--within", type=click.FloatRange(min=0), metavar="D", help="Only neighbours this near."
)
@options.measure
@options.given
@options.shortlist
@options.tables
@options.reading
@options.writing()
@options.columns(
    "id", "neighbour", "distance", "text", "neighbour_text", "record", "neighbour_record"
)
@options.scheduler
@options.checkpoint
@invoked
def command(
    call: Invocation,
    inputs: Sequence[str] = (),
    against: Sequence[str] = (),
    **given: Unpack[NearestOptions],
) -> None:
    """Find neighbours and near-duplicates, without the full matrix.

    Prints id, neighbour and distance, nearest first for each item. With --against it answers
    each line as it arrives.

    \b
    Examples:
      ncd nearest documents/ --within 0.3
      ncd nearest new.exe --against samples/ -k 5
      ncd nearest typed.csv --against customers.csv --columns record,neighbour_record,distance
      ncd nearest titles.txt --columns distance,text,neighbour_text | sort -n | head
    """
    from ncdcli.jobs.nearest import stream_nearest
    from ncdcli.writers.neighbours import write_neighbours

    with call.writing() as output:
        found = stream_nearest(call.source(inputs), call.source_if_any(against), **given)
        write_neighbours(output, found, call.columns)
