"""The views of a clustering: each item's cluster, a summary, and the tree."""

from collections.abc import Sequence

from ncdcli.jobs.cluster import Clusters, ClusterSummary
from ncdcli.writers import trees
from ncdcli.writers.cluster_names import cluster_names, unnamed_clusters
from ncdcli.writers.records import captions, excerpt, record_column
from ncdcli.writers.rows import Output, encoded, write_columns, write_lines, write_table

_SUMMARY_COLUMNS = ("cluster", "size", "centre", "phrases", "text")
_SUMMARY_CHARACTERS = 100  # of a centre's text: about a line of a log
_LEAF_CHARACTERS = 50  # what fits beside the branches
_MOST_LEAVES = 100  # on a terminal; a larger tree is folded into its clusters
_MOST_CLUSTERS = 30


def write_clusters(output: Output, result: Clusters, names: Sequence[str] | None) -> None:
    names = names or ["cluster", "id"]

    def column(name: str) -> Sequence[object]:
        if name == "cluster" and output.format == "tsv":  # each number is spelt only once
            clusters = result.clusters
            return list(map(list(map(str, range(max(clusters) + 1))).__getitem__, clusters))
        if name in ("cluster", "template"):
            return result.clusters if name == "cluster" else result.templates
        return record_column(name, result.records, output.format)

    write_columns(output, names, list(map(column, names)))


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
    names = [*_SUMMARY_COLUMNS, *["template"] * result.has_templates]
    if output.format == "table":
        hidden = ("phrases", "text") if result.has_templates else ()
        names = [name for name in names if name not in hidden and any(row[name] for row in rows)]
    write_table(output, names, rows)


def write_tree(output: Output, result: Clusters) -> None:
    if output.format == "newick":
        output.stream.write(encoded(trees.newick(result) + "\n"))
        return
    from ncdcli.writers import terminal

    tree, clusters = result.tree, result.clusters
    notes = []
    if tree.leaves > _MOST_LEAVES and output.stream.isatty():
        names = cluster_names(result, _MOST_CLUSTERS, _SUMMARY_CHARACTERS)
        tree = tree.pruned(list(names))
        notes = [unnamed_clusters(result, _MOST_CLUSTERS), "for every item, pipe this to less -S"]
    else:
        names = dict(enumerate(captions(result.records, _LEAF_CHARACTERS)))
    rows = list(names)
    lines = ((line, names[rows[at]], clusters[rows[at]]) for line, at in trees.drawing(tree))
    terminal.tree(output.stream, lines)
    write_lines(output.stream, filter(None, notes))
