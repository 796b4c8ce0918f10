"""`ncd matrix`"""

from dataclasses import dataclass
from typing import Unpack

from ncdcli import compressors
from ncdcli.core.arrays import Array
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.matrix import distance_matrix
from ncdcli.distances.measure import Measure, longest_pair
from ncdcli.distances.metrics import warn_of_too_distant
from ncdcli.jobs.against import read_against
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured
from ncdcli.jobs.inputs import collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import CheckpointOptions, MeasureOptions, workers_of
from ncdcli.jobs.plan import Job, Options, adopt, job_of_pairs, plan_for, settings_for_text
from ncdcli.jobs.source import Input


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


def _settings(rows: Records, columns: Records | None, options: Options) -> Settings:
    lengths = longest_pair(rows.items, columns.items if columns else None)
    pairs = job_of_pairs(options, rows.whole_files, *lengths)
    return adopt(plan_for(pairs, (columns or rows).kind, options), options)


@job
def labelled_matrix(
    items: Input,
    against: Input | None = None,
    *,
    raw: bool = False,
    **options: Unpack[MatrixOptions],
) -> Matrix:
    """What `matrix` gives, with the ids and the name of the compressor."""
    settings_for_text(Job.SHORT_PAIRS, options)
    workers = workers_of(options)
    items = as_measured(items, options)
    if against is None:
        rows, columns = collection(items), None
        settings = _settings(rows, None, options)
        rows = Discount(options, rows, settings).references
    else:
        others = read_against(items, as_measured(against, options))
        rows = others.all_queries()
        has_items = bool(others.records.items)  # and so is measured as its file would be
        settings = _settings(
            rows, others.records, options if has_items else others.options(options)
        )
        others, discount = others.discounted(options, settings)
        rows, columns = discount.of(rows), others.records
    column_ids = (columns or rows).ids
    note(f"{len(rows.ids):,} by {len(column_ids):,} items")
    if columns and others.saved and others.saved.sketches:
        values = others.saved.distances_from(rows.items, settings, workers)
    else:
        measure = Measure.of(settings, (columns or rows).kind, rows.whole_files)
        values = distance_matrix(
            measure, rows.items, columns.items if columns else None, workers, raw=raw
        )
    warn_of_too_distant(settings.metric, values.max())
    return Matrix(
        values=values,
        row_ids=rows.ids,
        column_ids=column_ids,
        is_symmetric=not (columns or raw),
        compressor=compressors.parse(settings.compressor).name,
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
