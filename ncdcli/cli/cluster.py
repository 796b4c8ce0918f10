"""`ncd cluster`"""

from typing import Any

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import COUNT, DISTANCE, PATH
from ncdcli.cli.parser import Option
from ncdcli.clustering import LINKAGES
from ncdcli.core.errors import UsageError
from ncdcli.writers import CLUSTER_COLUMNS, repeats_input

_TREES = ("newick", "tree")
_SECTIONS = {
    "Main options": (
        Option("-k N", "Make N clusters. By default the data decides how many.", COUNT),
        Option("--threshold D", "Join the items that are within this distance.", DISTANCE),
        Option(
            "--summary",
            "Print each cluster's size, its central item, and its phrases or template.",
            excludes=["columns"],
        ),
    ),
    "Output": (
        *options.writing("table", *_TREES),
        options.columns_with_input(CLUSTER_COLUMNS),
        options.HEADER,
        options.plot("a dendrogram"),
    ),
    "Method": (
        Option(
            "-m, --method, --linkage NAME",
            "Group the items by this method. For a phylogenetic tree, use nj (neighbour joining).",
            click.Choice(LINKAGES),
            name="linkage",
            default="auto",
        ),
        Option("--outgroup ID", "Root the tree of nj on this item's branch."),
        options.SEED,
    ),
    "Measure": (
        options.COMPRESSOR,
        options.METRIC,
        options.GIVEN,
        options.SHORTLIST,
        options.COMBINER,
        Option(
            "--from-matrix FILE",
            "Read the distances that 'ncd matrix' saved, and measure nothing.",
            PATH,
            name="matrix",
            excludes=[
                *("compressor", "metric", "given", "shortlist", "combiner"),
                *options.LAYOUT_BUT_ENCODING,
            ],
        ),
    ),
    "Input": options.READING_ITEMS,
}


@subcommand("cluster", _SECTIONS, running=options.LONG_RUNS)
def command(
    call: Invocation,
    matrix: str | None = None,
    k: int | None = None,
    summary: bool | None = None,
    **given: Any,
) -> None:
    """Group a collection into clusters, or build its tree.

    It prints a cluster and an id for each item, in the order of the input. Clusters are numbered
    from 1, largest first. The lines of a log are grouped by their templates.

    \b
    Examples:
      ncd cluster tickets.csv -k 8 --summary -f table
      ncd cluster app.log --columns cluster,template
      ncd cluster samples/ --threshold 0.5
      ncd cluster genomes/ -f newick --plot genomes.svg
    """
    from ncdcli.jobs.options import refuse

    shows_tree = call.format in _TREES
    needs_no_clusters = call.format == "newick" and not call.plot
    if shows_tree:
        refuse(f"to -f {call.format}", summary=summary, columns=call.columns or None)
    if shows_tree and call.header:
        raise UsageError(f"--header does not apply to -f {call.format}")
    if needs_no_clusters:
        refuse("to -f newick, which prints the whole tree", k=k)
    if matrix and (call.inputs or "text" in call.columns or any(map(repeats_input, call.columns))):
        raise UsageError("--from-matrix takes the place of the inputs, and has no texts")
    source = call.source([matrix] if matrix else call.inputs)
    given["from_matrix"] = bool(matrix)

    from ncdcli.jobs.cluster import build_tree, find_clusters
    from ncdcli.writers import clusters

    with call.writing() as output:
        if needs_no_clusters:
            result = build_tree(source, **given)
        else:
            result = find_clusters(source, k, tree=shows_tree or bool(call.plot), **given)
        if call.plot:
            from ncdcli.writers.distance_plots import dendrogram

            dendrogram(call.plot, result)
        if shows_tree:
            clusters.write_tree(output, result)
        elif summary:
            clusters.write_summary(output, result)
        else:
            clusters.write_clusters(output, result, call.columns)
