"""The plots of `evaluate` and `ablate`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ncdcli.limits import human
from ncdcli.output.names import shortened
from ncdcli.output.plots import figure, grid, grid_inches

Rows = Sequence[Mapping[str, Any]]


def _column(rows: Rows, name: str) -> Any:
    return np.array([row[name] for row in rows])


def _series(rows: Rows, key: str) -> list[tuple[str, Rows, dict[str, Any]]]:
    """Each series, with its rows and a look of its own."""
    names = dict.fromkeys(row[key] for row in rows)
    looks = zip(enumerate(names), cycle("os^Dv"), strict=False)
    return [
        (
            name,
            [row for row in rows if row[key] == name],
            {"color": f"C{at % 10}", "marker": marker},
        )
        for (at, name), marker in looks
    ]


def bars(path: str, rows: Rows) -> None:
    """The accuracy of each variant, with its interval."""
    accuracy = _column(rows, "accuracy")
    errors = np.abs([accuracy - _column(rows, "low"), _column(rows, "high") - accuracy])
    with figure(path, 7.5, 1.2 + 0.28 * len(rows)) as canvas:
        axes = canvas.subplots()
        axes.barh(range(len(rows)), accuracy, 0.7, xerr=errors, color="#7fa9d4", capsize=2)
        for at, row in enumerate(rows):
            axes.text(row["high"] + 0.01, at, f"{row['accuracy']:.3f}", va="center", size=8)
        axes.set_yticks(range(len(rows)), [shortened(row["variant"]) for row in rows])
        axes.set(
            xlim=(0, 1.08), ylim=(len(rows) - 0.4, -0.6), xlabel="accuracy, with its 95% interval"
        )


def curves(path: str, rows: Rows) -> None:
    """Accuracy against the number of shots, a curve for each series."""
    with figure(path, 7.5, 4.5) as canvas:
        axes = canvas.subplots()
        for name, some, look in _series(sorted(rows, key=lambda row: row["shots"]), "series"):
            shots = _column(some, "shots")
            axes.plot(shots, _column(some, "accuracy"), label=shortened(name), markersize=4, **look)
            bounds = _column(some, "low"), _column(some, "high")
            axes.fill_between(shots, *bounds, color=look["color"], alpha=0.15, linewidth=0)
        axes.set(xscale="log", xlabel="training rows in each class")
        axes.set_ylabel("accuracy, with its 95% interval")
        ticks = sorted(set(_column(rows, "shots")))
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        if any(row["series"] for row in rows):
            canvas.legend(loc="outside right upper", frameon=False)


def confusion(path: str, labels: Sequence[str], counts: Mapping[tuple[str, str], int]) -> None:
    places, table = (
        {label: at for at, label in enumerate(labels)},
        np.zeros((len(labels),) * 2, int),
    )
    for (true, predicted), count in counts.items():
        table[places[true], places[predicted]] = count
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    inches = max(grid_inches(len(labels)), 2.5 + 0.33 * min(len(labels), 25))
    with figure(path, inches + 1, inches) as canvas:
        axes = canvas.subplots()
        image = grid(axes, shares, labels, labels, cmap="Blues", vmin=0, vmax=1)
        for row, column in zip(*table.nonzero(), strict=True) if len(labels) <= 25 else ():
            ink = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, table[row, column], ha="center", va="center", size=7, color=ink)
        canvas.colorbar(image, label="share of the true label's rows", shrink=0.8)
        axes.set(xlabel="predicted label", ylabel="true label")


def self_distances(path: str, rows: Rows) -> None:
    with figure(path, 7.5, 4.5) as canvas:
        axes = canvas.subplots()
        for name, some, look in _series(rows, "compressor"):
            axes.plot(
                _column(some, "size"),
                _column(some, "self_distance"),
                label=name,
                markersize=4,
                **look,
            )
        axes.set(xscale="log", xlabel="size of x", ylabel="distance from x to itself (ideally 0)")
        axes.xaxis.set_major_formatter(lambda size, _: human(size))
        axes.xaxis.set_minor_formatter("")
        canvas.legend(loc="outside right upper", frameon=False)
