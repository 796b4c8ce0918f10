"""`ncd ablate`"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Unpack

from ncdcli.compressors import has_index
from ncdcli.core.errors import DataError, UsageError, warn
from ncdcli.core.kinds import Kind
from ncdcli.distances.measure import Measure
from ncdcli.evaluation import ablation
from ncdcli.evaluation import axioms as normality
from ncdcli.evaluation.ablation import AblationRow
from ncdcli.evaluation.splits import Dataset
from ncdcli.jobs import TRIALS, variants
from ncdcli.jobs.inputs import collection, train_and_test
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    FOR_EVERY_METHOD,
    CheckpointOptions,
    TrainOptions,
    WorkerOptions,
    check_numbers,
    given_settings,
    workers_of,
)
from ncdcli.jobs.plan import Job, settings_for_text
from ncdcli.jobs.source import Input, read_by

_CODECS = ("gzip", "zstd", "lz4", "bz2", "lzma", "ppmd")


class AblateOptions(TrainOptions, CheckpointOptions, total=False):
    pass


class AxiomOptions(WorkerOptions, CheckpointOptions, total=False):
    compressor: str
    combiner: str | None


class AblationTable(NamedTuple):
    columns: Sequence[str]
    rows: list[AblationRow]
    scored: list[AblationRow]  # a row for each variant that could run, whatever `rows` holds


class AxiomTable(NamedTuple):
    columns: Sequence[str]
    rows: list[AblationRow]


@job
def ablate(
    items: Input,
    labels: Iterable[object] | None = None,
    *,
    test: Input | None = None,
    vary: Sequence[str] = (),
    trials: int = TRIALS,
    sample: int | None = None,
    per_item: bool = False,
    **options: Unpack[AblateOptions],
) -> AblationTable:
    """Score variants on the same `sample` rows: 0 for all, by default about a minute's worth."""
    check_numbers(trials=trials, sample=sample)
    base, workers = given_settings(options), workers_of(options)
    planned = variants.variants_of(vary, base)
    table = any(variant.settings.on_table for variant in planned)
    common = settings_for_text(
        Job.CLASSIFY, {name: base[name] for name in FOR_EVERY_METHOD if name in base}
    )
    items, test = read_by(workers, items), read_by(workers, test)
    dataset = Dataset.of(*train_and_test(items, labels, test, table=table), common)
    if dataset.records.has_several_labels:
        raise UsageError("ablate takes one label a row; for several, use 'ncd evaluate'")

    note = ""
    most = ablation.affordable_rows(dataset, planned, trials) if sample is None else sample
    if 0 < most < max(len(dataset.train_rows), len(dataset.test_rows)):
        total = len(dataset.labels)
        dataset = dataset.sample(most)
        note = f"sample of {len(dataset.labels)} of {total} rows"
        warn(f"scoring a stratified {note}; --sample N sets its size, and 0 takes all")

    rows = ablation.Ablation(dataset, trials, workers, per_item).table(planned)
    rows = [{"note": note} | row for row in rows]
    scored = [row for row in rows if "accuracy" in row]
    if not scored:
        raise DataError(f"no variant could run: {rows[0]['note']}")
    if per_item:
        item_rows = [item for row in scored for item in row["items"]]
        return AblationTable(ablation.ITEM_COLUMNS, item_rows, scored)
    return AblationTable(ablation.COLUMNS, rows, scored)


@job
def axioms(
    items: Input, *, largest: int = normality.LARGEST, **options: Unpack[AxiomOptions]
) -> AxiomTable:
    """Measure how far one compressor, or each, is from the normality axioms on pieces of files."""
    check_numbers(largest=largest)
    names = [options.get("compressor", "auto")]
    if names == ["auto"]:
        names = [*_CODECS] if "combiner" in options else ["phrase", *_CODECS]
    each_settings = [
        settings_for_text(Job.CLASSIFY, {**options, "compressor": name}) for name in names
    ]
    workers = workers_of(options)
    records = collection(read_by(workers, items), whole=True)
    rows = []
    for name, settings in zip(names, each_settings, strict=True):
        kind = records.kind if has_index(name) else Kind.BINARY  # BINARY keeps the level as is
        measure = Measure.of(settings, kind, whole_files=True)
        rows += normality.survey(name, measure, records.items, largest, workers)
    return AxiomTable(normality.COLUMNS, rows)
