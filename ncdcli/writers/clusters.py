"""The views of a clustering: each item's cluster, a summary, and the tree."""

from collections.abc import Sequence

from ncdcli.jobs.cluster import Clusters
from ncdcli.writers import trees
from ncdcli.writers.names import abridged, counted, without_common_ends
from ncdcli.writers.output import Output
from ncdcli.writers.records import captions, excerpt, record_column
from ncdcli.writers.rows import encoded, printable, write_lines

_SUMMARY_CHARACTERS = 100  # of a centre's text: about a line of a log
_LEAF_CHARACTERS = 50  # what fits beside the branches
_MAX_LEAVES = 100  # on a terminal; a larger tree is folded into its clusters
_MAX_CLUSTERS = 30  # in such a tree: about a screen


def cluster_names(result: Clusters, largest: int, characters: int) -> dict[int, str]:
    """Names for the largest clusters, by the position of each one's centre.

    A name gives the cluster's size and its centre's id. An id that is only a line number says
    nothing, so the cluster's template or phrases take its place.
    """
    ids = without_common_ends(result.records.ids)
    names = {}
    for cluster in result.summary(largest):
        is_numbered = result.records.ids[cluster.centre].rpartition(":")[2].isdecimal()
        about = cluster.template or ", ".join(cluster.phrases or ())
        if not (is_numbered and about):
            about = f"like {ids[cluster.centre]}" if cluster.size > 1 else ids[cluster.centre]
        name = f"{counted(cluster.size, 'item')}: {about}"
        names[cluster.centre] = abridged(printable(name), characters)
    return names


def unnamed_clusters(result: Clusters, largest: int) -> str:
    """A note of what `cluster_names` leaves out, if anything."""
    rest = [number for number in result.clusters if number > largest]
    items, clusters = counted(len(rest), "item"), counted(len(set(rest)), "more cluster")
    return f"and {items} in {clusters}" if rest else ""


def write_clusters(output: Output, result: Clusters, names: Sequence[str]) -> None:
    def column(name: str) -> Sequence[object]:
        if name in ("cluster", "template"):
            return result.clusters if name == "cluster" else result.templates
        return record_column(name, result.records, output.format)

    names = names or ["cluster", "id"]
    output.write_columns(names, list(map(column, names)))


def write_summary(output: Output, result: Clusters) -> None:
    records = result.records
    rows = []
    for cluster in result.summary():
        text = excerpt(records, cluster.centre, _SUMMARY_CHARACTERS) if records.items else None
        rows.append(cluster._asdict() | {"centre": records.ids[cluster.centre], "text": text})
    names = ["cluster", "size", "centre", "phrases", "text"]
    if result.has_templates:
        names.append("template")
    if output.format == "table":
        hidden = ("phrases", "text") if result.has_templates else ()
        names = [name for name in names if name not in hidden and any(row[name] for row in rows)]
    output.write_rows(names, rows)


def write_tree(output: Output, result: Clusters) -> None:
    if output.format == "newick":
        output.stream.write(encoded(trees.newick(result) + "\n"))
        return
    from ncdcli.writers import terminal

    tree, clusters = result.tree, result.clusters
    notes = []
    if tree.leaves > _MAX_LEAVES and output.stream.isatty():
        names = cluster_names(result, _MAX_CLUSTERS, _SUMMARY_CHARACTERS)
        tree = tree.pruned(list(names))
        notes = [unnamed_clusters(result, _MAX_CLUSTERS), "for every item, pipe this to less -S"]
    else:
        names = dict(enumerate(captions(result.records, _LEAF_CHARACTERS)))
    rows = list(names)
    lines = ((line, names[rows[at]], clusters[rows[at]]) for line, at in trees.drawing(tree))
    terminal.tree(output.stream, lines)
    write_lines(output.stream, filter(None, notes))
