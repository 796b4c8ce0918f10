"""`ncd ablate`"""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import click

from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.engine.metrics import TABLE_METRICS
from ncdcli.errors import DataError, NcdWarning, UsageError

if TYPE_CHECKING:
    from ncdcli.output.evaluations import View

_WHOLE_COMPRESSORS = ("phrase", "gzip", "zstd", "lz4", "bz2", "lzma", "ppmd")
_AXES = ("compressor", "level", "method", "metric", "combiner", "k", "shots")


def _axioms(job: Job) -> View:
    from ncdcli.settings import Settings

    unused = set(Settings.__annotations__) - {"compressor", "combiner"}
    job.refuse("to --axioms", "train", "test", "vary", "trials", "sample", "per_item", *unused)
    if not job.inputs:
        raise UsageError("--axioms needs files, as in: ncd ablate --axioms FILE...")
    job.settings()

    from ncdcli.analysis import axioms
    from ncdcli.engine.measure import Measure
    from ncdcli.output import charts
    from ncdcli.records import sources

    items = sources.collection(job.inputs, job.layout(), job.run.skip, whole=True).items
    names = (
        [job.compressor] if job.compressor != "auto" else _WHOLE_COMPRESSORS[bool(job.combiner) :]
    )
    rows = []
    for name in names:
        measure = Measure.settle(job.settings(compressor=name), "", whole_files=True)
        rows += axioms.survey(name, measure, items, job.largest or axioms.LARGEST, job.workers())
    if job.plot:
        charts.self_distances(job.plot, rows)
    return list(axioms.COLUMNS), rows


def _variants(job: Job) -> View:
    from ncdcli.analysis import variants
    from ncdcli.settings import Settings

    job.refuse("without --axioms", "largest")
    if job.inputs or not job.train:
        raise UsageError("give --train FILE, or --axioms FILE...")
    base = {name: job.options[name] for name in Settings.__annotations__ if job.given(name)}
    Settings.check_each(base)
    planned = variants.plan(job.vary, base)

    from ncdcli.analysis import ablation
    from ncdcli.output import charts

    table = any(variant.options.get("metric") in TABLE_METRICS for variant in planned)
    pool, note = job.pool(table=table), ""
    most = ablation.affordable_rows(pool, planned, job.trials) if job.sample is None else job.sample
    if most and most < max(pool.training, len(pool.tests)):
        total, pool = len(pool.labels), pool.sample(most)
        note = f"sample of {len(pool.labels)} of {total} rows"
        message = f"scoring a stratified {note}; --sample N sets its size, and 0 takes all"
        warnings.warn(message, NcdWarning, stacklevel=1)
    rows = ablation.Ablation(pool, job.trials, job.workers(), job.per_item).table(planned)
    scored: list[dict[str, Any]] = [row | {"note": note} for row in rows if "accuracy" in row]
    if not scored:
        raise DataError(f"no variant could run: {rows[0]['note']}")
    if job.plot:
        (charts.curves if planned[0].shots else charts.bars)(job.plot, scored)
    if job.per_item:
        return list(ablation.ITEM_COLUMNS), [item for row in scored for item in row["items"]]
    return list(ablation.COLUMNS), [{"note": note} | row for row in rows]


@click.command("ablate", cls=options.Command)
@click.argument("inputs", nargs=-1, type=options.PATH, metavar="[FILE]...")
@options.training(required=False)
@options.testing
@click.option(
    "--vary",
    type=options.Suggested(_AXES),
    multiple=True,
    metavar="NAME[=LIST]",
    help=f"What to compare; repeat to cross: {', '.join(_AXES)}.",
)
@options.trials
@click.option(
    "--sample",
    type=click.IntRange(min=0),
    metavar="N",
    help="Use N rows, or all for 0.  [default: as many as take about a minute]",
)
@click.option("--per-item", is_flag=True, help="Print each item's nearest neighbour instead.")
@click.option("--axioms", is_flag=True, help="Test compressors for normality on the FILEs instead.")
@options.count(
    "--largest", help="The longest piece that --axioms tries, in bytes.  [default: 2 MiB]"
)
@options.method()
@options.reading
@options.writing("table")
@options.plot("the results")
@options.scheduler
@options.checkpoint
@runs_job
def command(job: Job) -> None:
    """Show which compressor, stage or method does the work on your data.

    By default it scores the single stages, the whole compressors, phrase and three baselines.
    Without --test it uses leave-one-out, or ten folds for whatever is fitted to the labels.

    \b
    Examples:
      ncd ablate --train train.tsv -f table
      ncd ablate --train train.tsv --vary compressor=phrase,gzip --vary shots --plot shots.svg
      ncd ablate --axioms big.bin other.bin -f table
    """
    from ncdcli.output.rows import write_table

    with job.destination() as stream:
        names, rows = _axioms(job) if job.axioms else _variants(job)
        write_table(stream, names, rows, job.format, header=True)
