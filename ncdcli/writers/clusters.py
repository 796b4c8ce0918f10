"""The views of a clustering: each item's cluster, a summary, and the tree."""

from collections.abc import Sequence

from ncdcli.jobs.cluster import Clusters, ClusterSummary
from ncdcli.writers import trees
from ncdcli.writers.records import captions, excerpt, record_column
from ncdcli.writers.rows import Output, encoded, write_table

_SUMMARY_COLUMNS = ("cluster", "size", "centre", "phrases", "text")
_SUMMARY_CHARACTERS = 100  # of a centre's text: about a line of a log
_LEAF_CHARACTERS = 50  # what fits beside the branches


def write_clusters(output: Output, result: Clusters, names: Sequence[str] | None) -> None:
    names = names or ["cluster", "id"]
    columns = [
        result.clusters if name == "cluster" else record_column(name, result.records, output.format)
        for name in names
    ]
    rows = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    write_table(output, names, rows)


def write_summary(output: Output, result: Clusters, summary: Sequence[ClusterSummary]) -> None:
    records = result.records
    rows = [
        cluster._asdict()
        | {
            "centre": records.ids[cluster.centre],
            "text": excerpt(records, cluster.centre, _SUMMARY_CHARACTERS)
            if records.items
            else None,
        }
        for cluster in summary
    ]
    filled = [name for name in _SUMMARY_COLUMNS if any(row[name] for row in rows)]
    write_table(output, filled if output.format == "table" else _SUMMARY_COLUMNS, rows)


def write_tree(output: Output, result: Clusters) -> None:
    if output.format == "newick":
        output.stream.write(encoded(trees.newick(result) + "\n"))
        return
    from ncdcli.writers import terminal

    names, clusters = captions(result.records, _LEAF_CHARACTERS), result.clusters
    lines = ((line, names[leaf], clusters[leaf]) for line, leaf in trees.drawing(result.tree))
    terminal.tree(output.stream, lines)
