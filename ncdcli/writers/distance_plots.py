"""The plots of `matrix`, `cluster` and `nearest`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ncdcli.core.arrays import Array
from ncdcli.jobs.cluster import Clusters
from ncdcli.jobs.matrix import Matrix
from ncdcli.jobs.overview import Overview
from ncdcli.writers import plots
from ncdcli.writers.clusters import cluster_names, unnamed_clusters
from ncdcli.writers.matrix_table import captions_of
from ncdcli.writers.names import counted, shortened
from ncdcli.writers.records import captions

_MAX_PIXELS = 1200  # on one side of a heat map
_MAX_NUMBERED = 16  # rows or columns, whose cells then have room for a number
_MAX_LEAVES = 120  # named in a dendrogram
_NAME_CHARACTERS = 28  # on both axes of a heat map
_LEAF_CHARACTERS, _ID_CHARACTERS = 60, 10
_NEAR_SHARE = 0.02  # of the pairs, which get the darker half of the colours
_BINS = 50
_MAX_CLUSTERS = 25  # that are named
_CLUSTER_CHARACTERS = 72  # enough to reach the event in a log's template
_CLUSTER_COLOURS = 7  # matplotlib's eighth is grey, which is for what is in no cluster


def _spread_out(places: Sequence[float], gap: float, end: float) -> list[float]:
    """Rising places from 0 to `end`, moved until they are a gap apart."""
    spread = list(places)
    for at in range(1, len(spread)):
        spread[at] = max(spread[at], spread[at - 1] + gap)
    for at in reversed(range(len(spread))):
        spread[at] = min(spread[at], end - gap * (len(spread) - 1 - at))
    return spread


def _cluster_colour(number: int) -> str:
    return f"C{(number - 1) % _CLUSTER_COLOURS}" if number else "0.45"


def _name_clusters(axes: Any, result: Clusters, order: Sequence[int]) -> None:
    """At the right of rows that show these items: a strip of their clusters, and the names."""
    from matplotlib.colors import to_rgba_array

    numbers = np.array(result.clusters)[order]
    names = dict(enumerate(cluster_names(result, _MAX_CLUSTERS, _CLUSTER_CHARACTERS).values(), 1))
    colours = [_cluster_colour(number) if number in names else "0.85" for number in numbers]
    strip = axes.inset_axes([1.01, 0, 0.02, 1])
    strip.imshow(to_rgba_array(colours)[:, None], aspect="auto", interpolation="nearest")
    strip.set(ylim=axes.get_ylim())
    strip.set_axis_off()
    middles = {
        number: np.quantile(rows, 0.5, method="nearest")
        for number in names
        if len(rows := np.flatnonzero(numbers == number))
    }
    shown = sorted(middles, key=middles.__getitem__)
    places = _spread_out(sorted(middles.values()), len(order) / (1.3 * _MAX_CLUSTERS), len(order))
    for number, place in zip(shown, places, strict=True):
        line = {"arrowstyle": "-", "color": _cluster_colour(number), "relpos": (0, 0.5), "lw": 0.8}
        axes.annotate(
            f"[{number}] {names[number]}",
            xy=(1.03, middles[number]),
            xytext=(1.1, place),
            xycoords=axes.get_yaxis_transform(),
            va="center",
            size=8,
            arrowprops=line,
        )
    rest = unnamed_clusters(result, _MAX_CLUSTERS)
    axes.text(1.1, -0.03, rest, transform=axes.transAxes, va="top", size=8, color="0.35")


def _colour_scale(metric: str, floor: float, values: Array) -> Any:
    """From identical to unrelated. Most texts are far apart, so those get half the colours."""
    from matplotlib.colors import Normalize, TwoSlopeNorm

    low = min(floor, values.min())
    high = (values.max() or 1) if metric == "mutation" else max(values.max(), 1)
    others = values[values > low]
    near = np.quantile(others, _NEAR_SHARE) if len(others) else low
    if (low + high) / 2 < near < high:
        return TwoSlopeNorm(near, low, high)
    return Normalize(low, high)


def heat_map(path: str, matrix: Matrix) -> None:
    height, width = matrix.values.shape
    overview = Overview(matrix, plots.MAX_NAMES)
    clusters = overview.clusters
    rows, columns, values = overview.sample(_MAX_PIXELS)
    names: list[list[str]] = [[], []]
    if not clusters:
        row_names, column_names = captions_of(matrix, _NAME_CHARACTERS)
        names = [[row_names[at] for at in rows], [column_names[at] for at in columns]]
    size = (12, 7.5) if clusters else (plots.grid_inches(width) + 1, plots.grid_inches(height))
    with plots.figure(path, *size) as canvas:
        axes = canvas.subplots()
        norm = _colour_scale(matrix.metric, overview.floor, values)
        image = plots.grid(axes, values, *names, cmap="magma", norm=norm)
        if max(height, width) <= _MAX_NUMBERED:
            digits = 2 if values.max() > 0.2 else 3
            cells = {(row, at): f"{x:.{digits}f}" for (row, at), x in np.ndenumerate(values)}
            plots.write_in_cells(axes, image, cells)
        side = "left" if clusters else "right"
        scale = canvas.colorbar(image, label="distance", shrink=0.8, location=side, pad=0.02)
        scale.ax.set_yscale("linear")
        if clusters:
            _name_clusters(axes, clusters, rows.tolist())
        axes.set_title(
            f"{matrix.metric} by {matrix.compressor}, {height:,} by {counted(width, 'item')}"
        )


def _branches(result: Clusters, xs: Array) -> tuple[list[Any], list[str]]:
    """The lines of a tree, and their colours. Each cluster of more than one item has its own."""
    tree, clusters = result.tree, result.clusters
    sizes = Counter(clusters)
    ys = {leaf: float(row) for row, leaf in enumerate(tree.order())}
    groups = {leaf: cluster if sizes[cluster] > 1 else 0 for leaf, cluster in enumerate(clusters)}
    leaves = [1] * tree.leaves  # below each node
    lines, colours = [], []
    for node, (left, right) in enumerate(tree.children, tree.leaves):
        leaves.append(leaves[left] + leaves[right])
        ys[node] = (ys[left] * leaves[left] + ys[right] * leaves[right]) / leaves[node]
        groups[node] = groups[left] if groups[left] == groups[right] else 0
        for child in (left, right):
            group = groups[child] if child < tree.leaves else groups[node]
            lines.append([(xs[node], ys[node]), (xs[node], ys[child]), (xs[child], ys[child])])
            colours.append(_cluster_colour(group))
    return lines, colours


def dendrogram(path: str, result: Clusters) -> None:
    from matplotlib.collections import LineCollection

    tree = result.tree
    is_nj = tree.linkage == "nj"
    # A linkage tree is drawn against the distances of its joins, which is what --threshold cuts.
    xs = tree.depths() if is_nj else np.r_[np.zeros(tree.leaves), tree.heights]
    lines, colours = _branches(result, xs)
    has_names = tree.leaves <= _MAX_LEAVES
    size = (8, 1.5 + 0.17 * tree.leaves) if has_names else (11.5, 7.5)
    with plots.figure(path, *size) as canvas:
        axes = canvas.subplots()
        thickness = 1.2 if has_names else 0.4
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=thickness))
        reach = xs.max() or 1
        method = "neighbour joining" if is_nj else f"{tree.linkage} linkage"
        axes.set(
            title=f"{result.measure}, {method}, {counted(tree.leaves, 'item')}",
            xlabel="branch length from the root" if is_nj else "distance",
            xlim=(-0.02 * reach, reach) if is_nj else (1.02 * reach, 0),
            ylim=(tree.leaves, -1),
            yticks=[],
        )
        axes.spines["left"].set_visible(False)
        if has_names:
            names = captions(result.records, _LEAF_CHARACTERS)
            for row, leaf in enumerate(tree.order()):
                name = shortened(names[leaf], _LEAF_CHARACTERS + _ID_CHARACTERS)
                axes.text(xs[leaf], row, f" {name}", va="center", size=8)
        else:
            _name_clusters(axes, result, tree.order())


def nearest_distances(path: str, parts: Sequence[Array], measure: str = "") -> None:
    """Copies make a hump of their own on the left, and `--within` belongs in the dip after it."""
    distances = np.concatenate([np.empty(0), *parts])
    high = max(distances.max(initial=0), 1)
    with plots.figure(path, 7.5, 4.5) as canvas:
        axes = canvas.subplots()
        counts, edges, _ = axes.hist(
            distances, _BINS, (0, high), color=plots.BAR_COLOUR, ec="white"
        )
        axes.set(xlabel="distance to the nearest other item", ylabel="items", xlim=(0, high))
        axes.yaxis.get_major_locator().set_params(integer=True)
        axes.set_title(", ".join(filter(None, [measure, counted(len(distances), "item")])))
        shares = axes.twinx()
        shares.plot(edges, np.r_[0, counts.cumsum()] / max(len(distances), 1), color="C1")
        shares.set_ylabel("share of them that are --within this distance", color="C1")
        shares.set(ylim=(0, 1.01))
        shares.spines["right"].set_visible(True)
