"""The views of one evaluation, each as the names of its columns and its rows."""

from typing import Any

from ncdcli.analysis.evaluation import Evaluation
from ncdcli.output.names import distinct
from ncdcli.output.records import record_column

View = tuple[list[str], list[dict[str, Any]]]


def per_class(result: Evaluation) -> View:
    return ["label", "precision", "recall", "f1", "rows"], result.per_class


def confusion(result: Evaluation) -> View:
    """A row for each true label, and a column for each predicted one."""
    labels, counts = result.labels, result.confusion
    *names, corner = distinct([*labels, "true"])
    return [corner, *names], [{corner: t} | {p: counts[t, p] for p in labels} for t in labels]


def errors(result: Evaluation) -> View:
    wrong = (~result.right).nonzero()[0].tolist()
    records = result.test.pick(wrong)
    texts = [""] * len(wrong) if records.whole_files else record_column("text", records, False)
    predictions = (result.predictions[row] for row in wrong)
    names = ["id", "true", "predicted", "confidence", "text"]
    rows = zip(records.ids, records.labels, predictions, texts, strict=True)
    return names, [dict(zip(names, (i, t, *p[:2], text), strict=True)) for i, t, p, text in rows]
