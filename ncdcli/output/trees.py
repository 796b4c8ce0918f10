"""A tree as Newick, and as a drawing for the terminal."""

from collections.abc import Iterator, Sequence

from ncdcli.analysis.trees import Tree
from ncdcli.output import names


def newick(tree: Tree, ids: Sequence[str]) -> str:
    quoted, pieces = names.for_newick(ids), []
    pending: list[int | str] = [";", 2 * tree.leaves - 2]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node < tree.leaves:
            pieces.append(quoted[node])
        else:
            left, right = tree.children[node - tree.leaves]
            pending += [
                f":{tree.lengths[right]:.6f})",
                right,
                f":{tree.lengths[left]:.6f},",
                left,
                "(",
            ]
    return "".join(pieces)


def drawing(tree: Tree, width: int = 40) -> Iterator[tuple[str, int]]:
    """For each leaf, the branches on its line, and the leaf. To scale, where that fits."""
    depths = tree.depths()
    scale = width / max(depths.max(), 1e-9)
    columns = {-1: -1}
    for node, parent in tree.walk():
        columns[node] = max(round(depths[node] * scale), columns[parent] + 1)
    line: list[str] = []
    for node, parent in tree.walk():
        if parent >= 0 and node == tree.children[parent - tree.leaves][1]:
            line = ["│" if cell in "┬│" else " " for cell in line[: columns[parent]]] + ["└"]
        line += "─" * (columns[node] - len(line))
        line.append("┬" if node >= tree.leaves else "─")
        if node < tree.leaves:
            yield "".join(line), node
