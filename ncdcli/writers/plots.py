"""What all plots share. They are drawn by matplotlib into SVG, PNG or PDF files."""

from __future__ import annotations

import logging
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ncdcli.core.destination import destination
from ncdcli.core.errors import MissingLibrary, NcdError, UsageError, warn
from ncdcli.writers.cluster_names import cluster_names, unnamed_clusters
from ncdcli.writers.names import shortened

if TYPE_CHECKING:
    from ncdcli.core.arrays import Array
    from ncdcli.jobs.cluster import Clusters

_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_STYLE: Any = {
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "ncd",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
BAR_COLOUR = "#7fa9d4"
MOST_NAMES = 80  # of items on one axis; more would need a page that no screen shows
_SOME_NAMES = 25
_MOST_CLUSTERS = 25  # that are named
_CLUSTER_CHARACTERS = 72  # enough to reach the event in a log's template
_LUMINANCE = 0.3, 0.59, 0.11  # of red, green and blue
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
        with destination(path) as stream, warnings.catch_warnings(record=True) as cautions:
            warnings.filterwarnings("always", "Glyph")
            canvas.savefig(stream, format=kind, dpi=130, metadata=_NO_DATE[kind])
    if kind != "svg" and any("Glyph" in str(caution.message) for caution in cautions):
        warn(f"{path}: the font lacks some letters, which are drawn as boxes; use .svg")


def grid(
    axes: Any, values: Array, rows: Sequence[str], columns: Sequence[str], **style: Any
) -> Any:
    """Draw a matrix with its names, or with evenly spaced ones where not all fit."""
    image = axes.imshow(values, aspect="auto", interpolation="nearest", **style)
    for axis, names, turn in ((axes.yaxis, rows, 0), (axes.xaxis, columns, 90)):
        places = range(0, len(names), 1 if len(names) <= MOST_NAMES else len(names) // _SOME_NAMES)
        axis.set_ticks(places, [shortened(names[at]) for at in places], rotation=turn, fontsize=8)
    return image


def grid_inches(count: int) -> float:
    return 4.5 + 0.13 * (max(count, 12) if count <= MOST_NAMES else _SOME_NAMES)


def write_in_cells(axes: Any, image: Any, texts: Mapping[tuple[int, int], str]) -> None:
    colours = image.to_rgba(image.get_array())
    for (row, column), text in texts.items():
        ink = "black" if colours[row, column, :3] @ _LUMINANCE > 0.5 else "white"
        axes.text(column, row, text, ha="center", va="center", size=7, color=ink)


def spread_out(places: Sequence[float], gap: float, end: float) -> list[float]:
    """Rising places from 0 to `end`, moved until they are a gap apart."""
    spread = list(places)
    for at in range(1, len(spread)):
        spread[at] = max(spread[at], spread[at - 1] + gap)
    for at in reversed(range(len(spread))):
        spread[at] = min(spread[at], end - gap * (len(spread) - 1 - at))
    return spread


def cluster_colour(number: int) -> str:
    return f"C{(number - 1) % _CLUSTER_COLOURS}" if number else "0.45"


def name_clusters(axes: Any, result: Clusters, order: Sequence[int]) -> None:
    """At the right of rows that show these items: a strip of their clusters, and the names."""
    import numpy as np
    from matplotlib.colors import to_rgba_array

    numbers = np.array(result.clusters)[order]
    names = dict(enumerate(cluster_names(result, _MOST_CLUSTERS, _CLUSTER_CHARACTERS).values(), 1))
    colours = [cluster_colour(number) if number in names else "0.85" for number in numbers]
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
    places = spread_out(sorted(middles.values()), len(order) / (1.3 * _MOST_CLUSTERS), len(order))
    for number, place in zip(shown, places, strict=True):
        line = {"arrowstyle": "-", "color": cluster_colour(number), "relpos": (0, 0.5), "lw": 0.8}
        axes.annotate(
            f"[{number}] {names[number]}",
            xy=(1.03, middles[number]),
            xytext=(1.1, place),
            xycoords=axes.get_yaxis_transform(),
            va="center",
            size=8,
            arrowprops=line,
        )
    rest = unnamed_clusters(result, _MOST_CLUSTERS)
    axes.text(1.1, -0.03, rest, transform=axes.transAxes, va="top", size=8, color="0.35")
