"""The views of evaluations."""

from collections.abc import Sequence

from ncdcli.core.records import labels_in
from ncdcli.evaluation.scores import Evaluation
from ncdcli.writers.names import distinct
from ncdcli.writers.records import record_column
from ncdcli.writers.rows import Output, write_table

_MOST_IN_TABLE = 20  # labels; with more, nobody reads a confusion matrix
_PAIRS_SHOWN = 15


def _write_metrics(output: Output, results: Sequence[Evaluation]) -> None:
    if output.format == "table" and len(results) > 1:
        wide = [result.setting | result.metrics() for result in results]
        write_table(output, list(wide[0]), wide)
        return
    rows = [
        {"metric": name, "value": value, **result.setting}
        for result in results
        for name, value in result.metrics().items()
    ]
    write_table(output, ["metric", "value", *results[0].setting], rows)


def _write_per_class(output: Output, result: Evaluation) -> None:
    write_table(output, ["label", "precision", "recall", "f1", "rows"], result.per_class)


def _write_confused(output: Output, result: Evaluation) -> None:
    pairs = result.confused_pairs[: _PAIRS_SHOWN if output.format == "table" else None]
    write_table(output, ["true", "predicted", "rows", "share"], pairs)


def _write_confusion(output: Output, result: Evaluation) -> None:
    """A row for each true label, and a column for each predicted one."""
    labels, counts = result.labels, result.confusion
    *names, corner = distinct([*labels, "true"])
    rows = [{corner: true} | {label: counts[true, label] for label in labels} for true in labels]
    write_table(output._replace(header=True), [corner, *names], rows)


def _write_errors(output: Output, result: Evaluation) -> None:
    errors = result.errors
    wrong = result.test.pick(errors)
    shown = [""] * len(errors) if wrong.whole_files else record_column("text", wrong, output.format)
    rows = [
        {
            "id": wrong.ids[at],
            "true": ",".join(labels_in(wrong.labels[at])),
            "predicted": result.predictions[row].label,
            "confidence": result.predictions[row].confidence,
            "text": shown[at],
            "probability": result.predictions[row].given or 0.0,
        }
        for at, row in enumerate(errors)
    ]
    write_table(output, ["id", "true", "predicted", "confidence", "text", "probability"], rows)


def _write_coverage(output: Output, result: Evaluation) -> None:
    write_table(output, ["unknown_below", "coverage", "accuracy", "rows"], result.coverage())


_VIEWS = {
    "per_class": _write_per_class,
    "confusion": _write_confusion,
    "confused": _write_confused,
    "errors": _write_errors,
    "coverage": _write_coverage,
}


def write_evaluations(output: Output, results: Sequence[Evaluation], views: Sequence[str]) -> None:
    """The metrics, or some views of a single evaluation. A table has room for both."""
    is_table = output.format == "table"
    if is_table and not views and len(results) == 1 and not results[0].has_several_labels:
        views = ["confused"] * (len(results[0].labels) > _MOST_IN_TABLE)
    if is_table or not views:
        _write_metrics(output, results)
    for view in views:
        output.stream.write(b"\n" if is_table else b"")
        _VIEWS[view](output, results[0])
