"""`ncd nearest`"""

from collections.abc import Sequence
from typing import Any

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import COUNT, DISTANCE
from ncdcli.cli.parser import Option
from ncdcli.core.errors import UsageError
from ncdcli.writers import NEIGHBOUR_COLUMNS

_SECTIONS = {
    "Main options": (
        options.AGAINST,
        Option(
            "-k N",
            "Print the N nearest neighbours of each item. By default it prints one, or all that "
            "are --within the distance.",
            COUNT,
        ),
        Option("--within D", "Print only the neighbours that are within this distance.", DISTANCE),
    ),
    "Output": (
        *options.writing("table"),
        options.columns_with_input(NEIGHBOUR_COLUMNS),
        options.HEADER,
        options.plot("a histogram of the nearest distances, to help you choose --within"),
    ),
    "Measure": (
        options.COMPRESSOR,
        options.METRIC_OR_TABLE,
        options.GIVEN,
        options.SHORTLIST,
        options.COMBINER,
        options.CATEGORICAL,
        options.SEARCH,
        Option(
            "--exact-labels",
            "With hamming or heom, do not merge categories such as Yes and yes.",
        ),
    ),
    "Input": options.READING_ITEMS,
}


@subcommand("nearest", _SECTIONS, running=options.LONG_RUNS)
def command(call: Invocation, against: Sequence[str] = (), **given: Any) -> None:
    """Find each item's nearest neighbours.

    It prints an id, a neighbour and their distance on each row, with each item's nearest first. It
    never builds the full matrix. With --against, it answers each line as it arrives.

    \b
    Examples:
      ncd nearest documents/ --within 0.3
      ncd nearest new.exe --against samples/ -k 5
      ncd nearest new.csv --against old.csv --columns record,neighbour_record
      ncd nearest titles.txt -f table --plot distances.svg
    """
    if call.plot and "within" in given:
        raise UsageError("--plot shows every item, to help you choose --within; leave that out")

    from ncdcli.jobs.nearest import stream_nearest
    from ncdcli.writers.neighbours import write_neighbours

    with call.writing() as output:
        found = stream_nearest(call.source(call.inputs), call.source_if_any(against), **given)
        distances: list[Any] = []
        write_neighbours(output, found.recording(distances) if call.plot else found, call.columns)
        if call.plot:
            from ncdcli.writers.distance_plots import nearest_distances

            nearest_distances(call.plot, distances, f"{found.metric} by {found.compressor}")
