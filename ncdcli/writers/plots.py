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
from ncdcli.writers.names import shortened

if TYPE_CHECKING:
    from ncdcli.core.arrays import Array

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
MAX_NAMES = 80  # of items on one axis; more would need a page that no screen shows
_SOME_NAMES = 25  # that are shown, evenly spaced, where there are more than that
_LUMINANCE = 0.3, 0.59, 0.11  # of red, green and blue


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
        with destination(path) as stream, warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "Glyph")
            canvas.savefig(stream, format=kind, dpi=130, metadata=_NO_DATE[kind])
    if kind != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        warn(f"{path}: the font lacks some letters, which are drawn as boxes; use .svg")


def grid(
    axes: Any, values: Array, rows: Sequence[str], columns: Sequence[str], **style: Any
) -> Any:
    """Draw a matrix with its names, or with evenly spaced ones where not all fit."""
    image = axes.imshow(values, aspect="auto", interpolation="nearest", **style)
    for axis, names, turn in ((axes.yaxis, rows, 0), (axes.xaxis, columns, 90)):
        places = range(0, len(names), 1 if len(names) <= MAX_NAMES else len(names) // _SOME_NAMES)
        axis.set_ticks(places, [shortened(names[at]) for at in places], rotation=turn, fontsize=8)
    return image


def grid_inches(count: int) -> float:
    return 4.5 + 0.13 * (max(count, 12) if count <= MAX_NAMES else _SOME_NAMES)


def write_in_cells(axes: Any, image: Any, texts: Mapping[tuple[int, int], str]) -> None:
    colours = image.to_rgba(image.get_array())
    for (row, column), text in texts.items():
        ink = "black" if colours[row, column, :3] @ _LUMINANCE > 0.5 else "white"
        axes.text(column, row, text, ha="center", va="center", size=7, color=ink)
