"""Writes the result of a job to a file, as its command's `-o` and `--columns` would."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ncdcli.classifiers.predictor import Prediction
from ncdcli.core.destination import destination
from ncdcli.core.errors import UsageError
from ncdcli.core.records import Records
from ncdcli.jobs.cluster import Clusters
from ncdcli.jobs.nearest import NeighbourStream
from ncdcli.jobs.uniq import Sifted
from ncdcli.writers import CLUSTER_COLUMNS, NEIGHBOUR_COLUMNS, PREDICTION_COLUMNS, column_named
from ncdcli.writers.clusters import write_clusters
from ncdcli.writers.duplicates import write_kept
from ncdcli.writers.neighbours import write_neighbours
from ncdcli.writers.output import Output
from ncdcli.writers.predictions import write_predictions
from ncdcli.writers.records import check_originals
from ncdcli.writers.suffixes import KEPT_FORMATS, format_for, promised_format

Writable = (
    Iterable[tuple[Records, list[Prediction]]] | Clusters | NeighbourStream | Iterable[Sifted]
)


def _named(columns: Sequence[str], offered: Sequence[str]) -> list[str]:
    return [column_named(name, offered) for name in columns]


def _write_stream(output: Output, path: str, result: Any, columns: Sequence[str]) -> None:
    """Only its first batch shows which job a stream comes from."""
    batches: Iterator[Any] = iter(result) if isinstance(result, Iterable) else iter([result])
    opening = list(islice(batches, 1))
    batches = chain(opening, batches)
    match opening:
        case [Sifted(records=records)]:
            if columns:
                raise UsageError("columns does not apply to uniq, which writes whole records")
            check_originals(records)
            write_kept(output, batches, promised_format(path))
        case [] | [(Records(), list())]:
            names = _named(columns or ["label", "confidence", "id"], PREDICTION_COLUMNS)
            top = max((len(x.top) for _, answers in opening for x in answers), default=0)
            write_predictions(output, batches, names, top, identity={})
        case _:
            raise UsageError(
                "write() takes the result of Classifier.stream, find_clusters, stream_nearest "
                "or stream_uniq"
            )


def write_result(result: Writable, path: str, columns: Sequence[str]) -> None:
    format = format_for(path, offered=KEPT_FORMATS)
    with destination(path) as stream:
        output = Output(stream, format, header=True)
        if isinstance(result, Clusters):
            write_clusters(output, result, _named(columns, CLUSTER_COLUMNS))
        elif isinstance(result, NeighbourStream):
            write_neighbours(output, result, _named(columns, NEIGHBOUR_COLUMNS))
        else:
            _write_stream(output, path, result, columns)
