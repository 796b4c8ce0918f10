"""Plots, drawn by matplotlib into SVG, PNG or PDF files."""

from __future__ import annotations

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from ncdcli.core.destination import destination
from ncdcli.core.errors import MissingLibrary, NcdError, UsageError
from ncdcli.writers.names import shortened
from ncdcli.writers.records import captions

if TYPE_CHECKING:
    from ncdcli.core.arrays import Array
    from ncdcli.jobs.cluster import Clusters
    from ncdcli.jobs.matrix import Matrix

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
_MOST_PIXELS = 1200  # on one side of a heat map
_LEAF_CHARACTERS = 32
_CLUSTER_COLOURS = 7  # matplotlib's eighth is grey, which is for what is in no cluster


def check(path: str) -> str:
    """The format of a plot, found before any work is done."""
    kind = os.path.splitext(path)[1][1:].lower()
    if kind not in _NO_DATE:
        raise UsageError(f"--plot {path}: the name must end in .svg, .png or .pdf")
    if find_spec("matplotlib") is None:
        raise MissingLibrary("--plot", "matplotlib", extra="plot")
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


def heat_map(path: str, matrix: Matrix) -> None:
    import numpy as np

    shown = matrix.overview(_MOST_PIXELS)
    values = shown.values
    rows, columns = values.shape
    # A zero diagonal would squeeze all other cells into one end of the scale.
    scaled = values[~np.eye(rows, dtype=bool)] if shown.is_symmetric and rows > 2 else values
    with figure(path, grid_inches(columns) + 1, grid_inches(rows)) as canvas:
        axes = canvas.subplots()
        names = shown.row_ids, shown.column_ids
        image = grid(axes, values, *names, cmap="viridis_r", vmin=scaled.min())
        extend = "min" if shown.is_symmetric else "neither"
        canvas.colorbar(image, label="distance", shrink=0.8, extend=extend)
        axes.set_title(f"{shown.metric} by {shown.compressor}")


class _Branches(NamedTuple):
    lines: list[list[tuple[float, float]]]
    colours: list[str]


def _branches(result: Clusters, xs: Array) -> _Branches:
    """Each cluster of more than one item has a colour."""
    tree, clusters = result.tree, result.clusters
    sizes = Counter(clusters)
    ys = {leaf: float(row) for row, leaf in enumerate(tree.order())}
    groups = {leaf: cluster if sizes[cluster] > 1 else 0 for leaf, cluster in enumerate(clusters)}
    branches = _Branches([], [])
    for node, (left, right) in enumerate(tree.children, tree.leaves):
        ys[node] = (ys[left] + ys[right]) / 2
        groups[node] = groups[left] if groups[left] == groups[right] else 0
        for child in (left, right):
            group = groups[child] if child < tree.leaves else groups[node]
            branches.lines.append(
                [(xs[node], ys[node]), (xs[node], ys[child]), (xs[child], ys[child])]
            )
            branches.colours.append(f"C{(group - 1) % _CLUSTER_COLOURS}" if group else "0.45")
    return branches


def dendrogram(path: str, result: Clusters) -> None:
    import numpy as np
    from matplotlib.collections import LineCollection

    tree = result.tree
    linkage = tree.linkage
    is_nj = linkage == "nj"
    # A linkage tree is drawn against the distances of its joins, which is what --threshold cuts.
    xs = tree.depths() if is_nj else np.r_[np.zeros(tree.leaves), tree.heights]
    lines, colours = _branches(result, xs)
    has_names = tree.leaves <= _MOST_LEAVES
    with figure(path, 8, 1.5 + (0.17 * tree.leaves if has_names else 9)) as canvas:
        axes = canvas.subplots()
        axes.add_collection(
            LineCollection(lines, colors=colours, linewidths=1.2 if has_names else 0.4)
        )
        if has_names:
            names = captions(result.records, _LEAF_CHARACTERS)
            for row, leaf in enumerate(tree.order()):
                axes.text(xs[leaf], row, f" {shortened(names[leaf])}", va="center", size=8)
        reach = max(xs.max(), 1e-6)
        axes.set(
            xlim=(-0.02 * reach, reach) if is_nj else (1.02 * reach, 0), ylim=(tree.leaves, -1)
        )
        axes.set(title="neighbour joining" if is_nj else f"{linkage} linkage", yticks=[])
        axes.set_xlabel("branch length from the root" if is_nj else "distance")
        axes.spines["left"].set_visible(False)
