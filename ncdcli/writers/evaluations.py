"""The views of evaluations."""

from collections.abc import Sequence

from ncdcli.core.records import labels_in
from ncdcli.evaluation.scores import Evaluation
from ncdcli.writers.names import distinct
from ncdcli.writers.output import Output
from ncdcli.writers.records import record_column

_MAX_LABELS = 20  # with more, nobody reads a confusion matrix, so a table adds the confused pairs
_PAIRS_SHOWN = 15  # in a table


def _write_metrics(output: Output, results: Sequence[Evaluation]) -> None:
    if output.format == "table" and len(results) > 1:
        wide = [result.setting | result.metrics() for result in results]
        output.write_rows(list(wide[0]), wide)
        return
    rows = [
        {"metric": name, "value": value, **result.setting}
        for result in results
        for name, value in result.metrics().items()
    ]
    output.write_rows(["metric", "value", *results[0].setting], rows)


def _write_errors(output: Output, result: Evaluation) -> None:
    errors = result.errors
    wrong, answers = result.test.pick(errors), [result.predictions[row] for row in errors]
    texts = [""] * len(errors) if wrong.whole_files else record_column("text", wrong, output.format)
    columns: dict[str, Sequence[object]] = {
        "id": wrong.ids,
        "true": [",".join(labels_in(label)) for label in wrong.labels],
        "predicted": [answer.label for answer in answers],
        "confidence": [answer.confidence for answer in answers],
        "text": texts,
        "probability": [answer.given or 0.0 for answer in answers],
    }
    output.write_columns(list(columns), list(columns.values()))


def _write_view(output: Output, result: Evaluation, view: str) -> None:
    match view:
        case "per_class":
            output.write_rows(["label", "precision", "recall", "f1", "rows"], result.per_class)
        case "confusion":  # a row for each true label, and a column for each predicted one
            labels, counts = result.labels, result.confusion
            *names, corner = distinct([*labels, "true"])
            columns = [[counts[true, predicted] for true in labels] for predicted in labels]
            output._replace(header=True).write_columns([corner, *names], [labels, *columns])
        case "confused":
            pairs = result.confused_pairs[: _PAIRS_SHOWN if output.format == "table" else None]
            output.write_rows(["true", "predicted", "rows", "share"], pairs)
        case "errors":
            _write_errors(output, result)
        case "coverage":
            output.write_rows(["unknown_below", "coverage", "accuracy", "rows"], result.coverage())


def write_evaluations(output: Output, results: Sequence[Evaluation], views: Sequence[str]) -> None:
    """The metrics, or some views of a single evaluation. A table has room for both."""
    first, is_table = results[0], output.format == "table"
    has_many_labels = not first.has_several_labels and len(first.labels) > _MAX_LABELS
    if is_table and not views and len(results) == 1 and has_many_labels:
        views = ["confused"]
    if is_table or not views:
        _write_metrics(output, results)
    for view in views:
        if is_table:
            output.stream.write(b"\n")
        _write_view(output, first, view)
