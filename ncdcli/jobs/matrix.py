"""`ncd matrix`"""

from dataclasses import dataclass
from typing import Unpack

from ncdcli.core.arrays import Array
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.distances.matrix import distance_matrix
from ncdcli.distances.measure import Measure
from ncdcli.distances.metrics import warn_of_too_distant
from ncdcli.jobs.against import read_against
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured, for_kind
from ncdcli.jobs.inputs import Input, collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import CheckpointOptions, MeasureOptions, settings_of, workers_of


class MatrixOptions(MeasureOptions, CheckpointOptions, GivenOptions, total=False):
    pass


@dataclass(frozen=True)
class Matrix:
    values: Array
    row_ids: list[str]
    column_ids: list[str]
    is_symmetric: bool
    compressor: str
    metric: str
    rows: Records | None = None  # whose texts can name them in a view
    columns: Records | None = None


@job
def labelled_matrix(
    items: Input,
    against: Input | None = None,
    *,
    raw: bool = False,
    **options: Unpack[MatrixOptions],
) -> Matrix:
    """What `matrix` gives, with the ids and the name of the compressor."""
    settings = settings_of(options, auto_is_phrase=False, takes_tables=False)
    workers = workers_of(options)
    items = as_measured(items, settings, options)
    if against is None:
        rows, columns = Discount(options, collection(items), settings).references, None
    else:
        others = read_against(items, as_measured(against, settings, options))
        others, discount = others.discounted(options, settings)
        rows = discount.of(others.all_queries())
        columns = others.records
        if others.saved and others.saved.sketches:
            values = others.saved.distances_from(rows.items, settings, workers)
            warn_of_too_distant(settings.metric, values.max())
            return Matrix(values, rows.ids, columns.ids, False, "phrase", settings.metric, rows)
    column_ids = (columns or rows).ids
    measure = Measure.for_matrix(for_kind(settings, columns or rows), rows, columns)
    note(f"compressor {measure.compressor.name}, {len(rows.ids):,} by {len(column_ids):,} items")
    values = distance_matrix(
        measure, rows.items, columns.items if columns else None, workers, raw=raw
    )
    warn_of_too_distant(settings.metric, values.max())
    return Matrix(
        values=values,
        row_ids=rows.ids,
        column_ids=column_ids,
        is_symmetric=not (columns or raw),
        compressor=measure.compressor.name,
        metric=settings.metric,
        rows=rows,
        columns=columns or rows,
    )


@job
def matrix(
    items: Input,
    against: Input | None = None,
    *,
    raw: bool = False,
    **options: Unpack[MatrixOptions],
) -> Array:
    """All distances within `items`, or from each of them to each of `against`."""
    return labelled_matrix(items, against, raw=raw, **options).values
