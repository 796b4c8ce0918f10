"""`ncd nearest`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.errors import UsageError

if TYPE_CHECKING:
    from ncdcli.core.arrays import Array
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
@options.writing("table")
@options.columns(
    "id", "neighbour", "distance", "text", "neighbour_text", "record", "neighbour_record"
)
@options.plot("the distribution of nearest distances")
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
      ncd nearest titles.txt -f table --plot distances.svg
    """
    if call.plot and "within" in given:
        raise UsageError("--plot shows every item, to help you choose --within; leave that out")

    from ncdcli.jobs.nearest import stream_nearest
    from ncdcli.writers.neighbours import write_neighbours

    with call.writing() as output:
        found = stream_nearest(call.source(inputs), call.source_if_any(against), **given)
        distances: list[Array] = []
        write_neighbours(output, found.recording(distances) if call.plot else found, call.columns)
        if call.plot:
            from ncdcli.writers.distance_plots import nearest_distances

            measure = f"{given.get('metric', 'ncd')} by {found.compressor}"
            nearest_distances(call.plot, distances, measure)
