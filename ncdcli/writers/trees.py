"""A tree as Newick, and as a drawing for the terminal."""

from collections import Counter
from collections.abc import Iterator

from ncdcli.clustering.trees import Tree
from ncdcli.core.errors import UsageError
from ncdcli.jobs.cluster import Clusters
from ncdcli.writers import names

_BRANCH_COLUMNS = 28  # which leave most of a narrow terminal for a name
_MAX_COLUMNS = 40  # forks that would lie further right are drawn as one


def newick(result: Clusters) -> str:
    """The tree of some clusters, with their ids for leaves."""
    if not isinstance(result, Clusters):
        raise UsageError("newick() takes what build_tree() returns")
    tree = result.tree
    leaves = names.for_newick(result.records.ids)
    pieces = []
    pending: list[int | str] = [";", tree.root]  # a stack of nodes, and of the text between them
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node < tree.leaves:
            pieces.append(leaves[node])
        else:
            left, right = tree.children[node - tree.leaves]
            after_left, after_right = f":{tree.lengths[left]:.6f},", f":{tree.lengths[right]:.6f})"
            pending += reversed(("(", left, after_left, right, after_right))
    return "".join(pieces)


def drawing(tree: Tree) -> Iterator[tuple[str, int]]:
    """For each leaf, the branches on its line, and the leaf. To scale, where that fits."""
    depths = tree.depths()
    scale = _BRANCH_COLUMNS / max(depths.max(), 1e-9)
    columns = {-1: -1}
    for node, parent in tree.walk():
        is_tie = tree.lengths[node] == 0 or columns[parent] >= _MAX_COLUMNS
        shares_a_fork = node >= tree.leaves and parent >= 0 and is_tie
        own = max(round(depths[node] * scale), columns[parent] + 1)
        columns[node] = columns[parent] if shares_a_fork else own
    line = ""
    waiting: Counter[int] = Counter()  # the branches that are still to leave each column
    for node, parent in tree.walk():
        column, fork = columns[node], columns[parent]
        waiting[column] += node >= tree.leaves
        if parent >= 0 and node == tree.children[parent - tree.leaves][1]:
            waiting[fork] -= 1
            line = "".join("│" if waiting[at] else " " for at in range(fork))
            line += "├" if waiting[fork] else "└"
        if column > fork:
            line = line.ljust(column, "─") + ("┬" if node >= tree.leaves else "─")
        if node < tree.leaves:
            yield line, node
