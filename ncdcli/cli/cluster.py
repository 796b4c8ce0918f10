"""`ncd cluster`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.clustering import LINKAGES
from ncdcli.core.errors import UsageError

if TYPE_CHECKING:
    from ncdcli.jobs.cluster import ClusterOptions


_TREES = ("newick", "tree")


def _check_view(call: Invocation, summary: bool | None, k: int | None) -> None:
    from ncdcli.jobs.options import refuse

    if call.format in _TREES:
        refuse(f"to -f {call.format}", summary=summary, columns=call.columns or None)
        if call.header:
            raise UsageError(f"--header does not apply to -f {call.format}")
    if call.format == "newick" and not call.plot:
        refuse("to -f newick, which prints the whole tree", k=k)
    if summary:
        refuse("to --summary", columns=call.columns or None)


@click.command("cluster", cls=options.Command)
@options.inputs
@click.option(
    "--from-matrix", "matrix", type=options.PATH, metavar="FILE", help="Cluster a saved matrix."
)
@options.choice(
    "-m", "--method", "--linkage", "linkage", values=LINKAGES, default="auto", help="Method"
)
@options.count("-k", help="The number of clusters.  [default: chosen from the data]")
@click.option(
    "--threshold", type=click.FloatRange(min=0), metavar="D", help="Join up to this distance."
)
@click.option("--outgroup", metavar="ID", help="Root the tree on this item's branch.")
@click.option(
    "--summary", is_flag=True, help="Print each cluster's size, centre, and phrases or template."
)
@options.measure
@options.given
@options.shortlist
@options.seed
@options.reading
@options.writing("table", "newick", "tree")
@options.columns("cluster", "id", "text", "record", "template")
@options.plot("a dendrogram")
@options.scheduler
@options.checkpoint
@invoked
def command(
    call: Invocation,
    inputs: Sequence[str] = (),
    matrix: str | None = None,
    k: int | None = None,
    summary: bool | None = None,
    **given: Unpack[ClusterOptions],
) -> None:
    """Group a collection, or build its tree.

    Prints cluster and id in the order of the input. Clusters are numbered from 1, largest first.
    The lines of a log are grouped by their templates.

    \b
    Examples:
      ncd cluster app.log --summary -f table
      ncd cluster samples/ --threshold 0.5
      ncd cluster genomes/ -f newick --plot genomes.svg
    """
    _check_view(call, summary, k)
    if matrix and (inputs or {"text", "record"}.intersection(call.columns)):
        raise UsageError("--from-matrix takes the place of the inputs, and has no texts")
    source = call.source([matrix] if matrix else inputs)
    given["from_matrix"] = bool(matrix)

    from ncdcli.jobs.cluster import build_tree, find_clusters
    from ncdcli.writers import clusters

    with call.writing() as output:
        if call.format == "newick" and not call.plot:
            result = build_tree(source, **given)
        else:
            result = find_clusters(
                source, k, tree=call.format in _TREES or bool(call.plot), **given
            )
        if call.plot:
            from ncdcli.writers.distance_plots import dendrogram

            dendrogram(call.plot, result)
        if call.format in _TREES:
            clusters.write_tree(output, result)
        elif summary:
            clusters.write_summary(output, result, result.summary())
        else:
            clusters.write_clusters(output, result, call.columns)
