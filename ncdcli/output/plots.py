"""Plots, drawn by matplotlib into SVG, PNG or PDF files."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ncdcli.errors import NcdError, UsageError
from ncdcli.output.destination import destination
from ncdcli.output.names import shortened

if TYPE_CHECKING:
    from ncdcli.analysis.trees import Tree
    from ncdcli.arrays import Array

_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_STYLE: Any = {
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "ncd",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_MOST_NAMES = 80  # on one axis of a heat map
_MOST_LEAVES = 400  # named in a dendrogram
_MOST_PIXELS = 1200


def check(path: str) -> str:
    """The format of a plot, found before any work is done."""
    kind = os.path.splitext(path)[1][1:].lower()
    if kind not in _NO_DATE:
        raise UsageError(f"--plot {path}: the name must end in .svg, .png or .pdf")
    if find_spec("matplotlib") is None:
        raise NcdError('--plot needs matplotlib; install it with: pip install ".[plot]"')
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise NcdError(f"{path}: its folder does not exist")
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it talks of its caches under cron
    return kind


@contextmanager
def figure(path: str, width: float, height: float) -> Iterator[Any]:
    """A figure of this size in inches, saved if the block ends well."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    kind = check(path)
    with rc_context(_STYLE):
        canvas = Figure((width, height), layout="constrained")
        yield canvas
        with destination(path) as stream:
            canvas.savefig(stream, format=kind, dpi=130, metadata=_NO_DATE[kind])


def grid(
    axes: Any, values: Array, rows: Sequence[str], columns: Sequence[str], **style: Any
) -> Any:
    """Draw a matrix with its names, where they fit."""
    image = axes.imshow(values, aspect="auto", interpolation="nearest", **style)
    for axis, names, turn in ((axes.yaxis, rows, 0), (axes.xaxis, columns, 90)):
        shown = [shortened(name, 30) for name in names] if len(names) <= _MOST_NAMES else []
        axis.set_ticks(range(len(shown)), shown, rotation=turn, fontsize=8)
    return image


def grid_inches(count: int) -> float:
    return 4 + 0.13 * (count if count <= _MOST_NAMES else 30)


def heat_map(
    path: str, values: Array, rows: Sequence[str], columns: Sequence[str], title: str, group: bool
) -> None:
    """With `group`, a square matrix is reordered so that alike items lie together."""
    import numpy as np

    from ncdcli.analysis.trees import linkage

    down, across = (np.arange(0, count, count // _MOST_PIXELS + 1) for count in values.shape)
    if group:
        down = across = down[linkage(values[np.ix_(down, down)], "average").order()]
    shown = values[np.ix_(down, across)]
    # A zero diagonal would squeeze all other cells into one end of the scale.
    scale = shown[~np.eye(len(shown), dtype=bool)] if group and len(shown) > 2 else shown
    with figure(path, grid_inches(len(across)) + 1, grid_inches(len(down))) as canvas:
        axes = canvas.subplots()
        names = [rows[at] for at in down], [columns[at] for at in across]
        image = grid(axes, shown, *names, cmap="viridis_r", vmin=scale.min())
        canvas.colorbar(image, label="distance", shrink=0.8, extend="min" if group else "neither")
        axes.set_title(title)


def dendrogram(path: str, tree: Tree, names: Sequence[str], clusters: Array, linkage: str) -> None:
    """Each cluster of more than one item has a colour."""
    import numpy as np
    from matplotlib.collections import LineCollection

    order, sizes, nj = tree.order(), np.bincount(clusters), linkage == "nj"
    # A linkage tree is drawn against the distances of its joins, which is what --threshold cuts.
    depths = tree.depths() if nj else np.r_[np.zeros(tree.leaves), tree.heights]
    rows = {leaf: float(row) for row, leaf in enumerate(order)}
    groups = {leaf: clusters[leaf] * (sizes[clusters[leaf]] > 1) for leaf in order}
    lines, inks = [], []
    for node, (left, right) in enumerate(tree.children, tree.leaves):
        rows[node] = (rows[left] + rows[right]) / 2
        groups[node] = groups[left] if groups[left] == groups[right] else 0
        for child in (left, right):
            corner = depths[node], rows[child]
            lines.append([(depths[node], rows[node]), corner, (depths[child], rows[child])])
            group = groups[child] if child < tree.leaves else groups[node]
            inks.append(f"C{(group - 1) % 7}" if group else "0.45")
    named = tree.leaves <= _MOST_LEAVES
    with figure(path, 8, 1.5 + (0.17 * tree.leaves if named else 9)) as canvas:
        axes = canvas.subplots()
        axes.add_collection(LineCollection(lines, colors=inks, linewidths=1.2 if named else 0.4))
        for leaf in order if named else ():
            axes.text(depths[leaf], rows[leaf], f" {shortened(names[leaf])}", va="center", size=8)
        reach = max(depths.max(), 1e-6)
        axes.set(xlim=(-0.02 * reach, reach) if nj else (1.02 * reach, 0), ylim=(tree.leaves, -1))
        axes.set(title="neighbour joining" if nj else f"{linkage} linkage", yticks=[])
        axes.set_xlabel("branch length from the root" if nj else "distance")
        axes.spines["left"].set_visible(False)
