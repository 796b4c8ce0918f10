"""The plots of `evaluate` and `ablate`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ncdcli.core.limits import human
from ncdcli.evaluation.baselines import BASELINES
from ncdcli.evaluation.scores import Evaluation
from ncdcli.jobs.ablate import AblationTable, AxiomTable
from ncdcli.writers.names import shortened
from ncdcli.writers.plots import BAR_COLOUR, figure, grid, grid_inches, write_in_cells

ChartRows = Sequence[Mapping[str, Any]]

_BASELINES = [*BASELINES, "bow"]
_MARKERS = "os^Dv"
_MAX_MATRIX_LABELS = 40  # with more, the most confused pairs say more
_MAX_NUMBERED_LABELS = 25  # with more, the cells of a confusion matrix are too small for numbers


def _column(rows: ChartRows, name: str) -> Any:
    return np.array([row[name] for row in rows])


def _series(rows: ChartRows, key: str) -> Iterator[tuple[str, ChartRows, dict[str, Any]]]:
    """Each series, with its rows and a style of its own."""
    for at, name in enumerate(dict.fromkeys(row[key] for row in rows)):
        style = {"color": f"C{at % 10}", "marker": _MARKERS[at % len(_MARKERS)]}
        yield name, [row for row in rows if row[key] == name], style


def _bars(path: str, rows: ChartRows) -> None:
    """The accuracy of each variant, best first, with its interval. Baselines follow in grey."""
    rows = sorted(rows, key=lambda row: (row["variant"] in _BASELINES, -row["accuracy"]))
    is_baseline = np.isin(_column(rows, "variant"), _BASELINES)
    places = np.arange(len(rows)) + 0.6 * is_baseline
    accuracy = _column(rows, "accuracy")
    errors = np.abs([accuracy - _column(rows, "low"), _column(rows, "high") - accuracy])
    with figure(path, 7.5, 1.2 + 0.28 * len(rows)) as canvas:
        axes = canvas.subplots()
        colours = np.where(is_baseline, "#c4c4c4", BAR_COLOUR)
        axes.barh(places, accuracy, 0.7, xerr=errors, color=colours, capsize=2)
        for place, row in zip(places, rows, strict=True):
            axes.text(row["high"] + 0.01, place, f"{row['accuracy']:.3f}", va="center", size=8)
        names = [shortened(row["variant"]) for row in rows]
        axes.set_yticks(places, np.where(is_baseline, [f"{x} (baseline)" for x in names], names))
        axes.set(xlim=(0, 1.08), ylim=(places[-1] + 0.6, -0.6))
        axes.set_xlabel("accuracy, with its 95% interval")


def _curves(path: str, rows: ChartRows) -> None:
    """Accuracy against the number of shots, a curve for each series."""
    with figure(path, 7.5, 4.5) as canvas:
        axes = canvas.subplots()
        for name, some, style in _series(sorted(rows, key=lambda row: row["shots"]), "series"):
            shots = _column(some, "shots")
            axes.plot(
                shots, _column(some, "accuracy"), label=shortened(name), markersize=4, **style
            )
            bounds = _column(some, "low"), _column(some, "high")
            axes.fill_between(shots, *bounds, color=style["color"], alpha=0.15, linewidth=0)
        axes.set(xscale="log", xlabel="training rows in each class")
        axes.set_ylabel("accuracy, with its 95% interval")
        ticks = sorted(set(_column(rows, "shots")))
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        if any(row["series"] for row in rows):
            canvas.legend(loc="outside right upper", frameon=False)


def _confused_pairs(path: str, rows: ChartRows) -> None:
    with figure(path, 9, 1.2 + 0.25 * len(rows)) as canvas:
        axes = canvas.subplots()
        axes.bar_label(
            axes.barh(range(len(rows)), _column(rows, "rows"), color=BAR_COLOUR), padding=3
        )
        names = [f"{shortened(row['true'])} → {shortened(row['predicted'])}" for row in rows]
        axes.set_yticks(range(len(rows)), names)
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.set(title="the most confused pairs: true → predicted", xlabel="rows")
        axes.set_ylim(len(rows) - 0.4, -0.6)


def _confusion(path: str, result: Evaluation) -> None:
    labels = result.labels
    if len(labels) > _MAX_MATRIX_LABELS and (pairs := result.confused_pairs):
        _confused_pairs(path, pairs[:_MAX_NUMBERED_LABELS])
        return
    places = {label: at for at, label in enumerate(labels)}
    counts = np.zeros((len(labels), len(labels)), int)
    for (true, predicted), count in result.confusion.items():
        counts[places[true], places[predicted]] = count
    shades = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    inches = max(grid_inches(len(labels)), 2.5 + 0.33 * min(len(labels), _MAX_NUMBERED_LABELS))
    with figure(path, inches + 1, inches) as canvas:
        axes = canvas.subplots()
        image = grid(axes, shades, labels, labels, cmap="Blues", vmin=0, vmax=1)
        if len(labels) <= _MAX_NUMBERED_LABELS:
            cells = {(row, at): str(counts[row, at]) for row, at in np.argwhere(counts)}
            write_in_cells(axes, image, cells)
        canvas.colorbar(image, label="share of the true label's rows", shrink=0.8)
        axes.set(xlabel="predicted label", ylabel="true label")


def coverage(path: str, result: Evaluation) -> None:
    rows = [row for row in result.coverage() if row["rows"]]
    thresholds = _column(rows, "unknown_below")
    with figure(path, 7.5, 4.5) as canvas:
        axes = canvas.subplots()
        axes.plot(thresholds, _column(rows, "accuracy"), "o-", label="accuracy of the answers")
        axes.plot(thresholds, _column(rows, "coverage"), "s-", label="share of rows answered")
        axes.set(xlabel="--unknown-below", xlim=(-0.01, 1), ylim=(0, 1.02))
        axes.grid(color="0.9")
        axes.legend(frameon=False, loc="lower left")


def _accuracies(path: str, rows: ChartRows) -> None:
    draw = _curves if all(row.get("shots") for row in rows) else _bars
    draw(path, rows)


def evaluations(path: str, results: Sequence[Evaluation]) -> None:
    """The confusion matrix of one, or the accuracies of several."""
    if len(results) == 1:
        draw = coverage if results[0].has_several_labels else _confusion
        draw(path, results[0])
        return
    rows = []
    for result in results:
        name = f"k={result.setting['k']}" if "k" in result.setting else ""
        rows.append({**result.setting, **result.metrics(), "variant": name, "series": name})
    _accuracies(path, rows)


def ablation(path: str, table: AblationTable) -> None:
    _accuracies(path, table.scored)


def self_distances(path: str, table: AxiomTable) -> None:
    with figure(path, 7.5, 4.5) as canvas:
        axes = canvas.subplots()
        for name, rows, style in _series(table.rows, "compressor"):
            sizes, distances = _column(rows, "size"), _column(rows, "self_distance")
            axes.plot(sizes, distances, label=name, markersize=4, **style)
        axes.set(xscale="log", xlabel="size of x", ylabel="distance from x to itself (ideally 0)")
        axes.xaxis.set_major_formatter(lambda size, _: human(size))
        axes.xaxis.set_minor_formatter("")
        canvas.legend(loc="outside right upper", frameon=False)
