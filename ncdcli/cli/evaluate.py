"""`ncd evaluate`"""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.errors import UsageError
from ncdcli.progress import note

if TYPE_CHECKING:
    from ncdcli.analysis.evaluation import Evaluation
    from ncdcli.analysis.splits import Pool
    from ncdcli.settings import Settings

    Results = list[tuple[dict[str, int], Evaluation]]  # each with its shots and k, where listed

_FOLDS = 5
_VIEWS = ("per_class", "confusion", "errors")


def _check(job: Job, ks: list[int | None]) -> None:
    if job.test or job.shots:
        job.refuse("with --test or --shots, which choose the rows to score", "folds")
    if not job.shots:
        job.refuse("without --shots", "trials")
    if job.oracle_ties and (job.method != "knn" or None in ks or 1 in ks):
        raise UsageError("--oracle-ties scores a vote of neighbours; add -k 2, as in the paper")
    views = job.given(*_VIEWS)
    if len(views) > 1 and job.format != "table":
        raise UsageError(f"{' and '.join(views)} have different columns; give one, or -f table")
    if views and len(ks) * len(job.shots or [0]) > 1:
        raise UsageError(f"{views[0]} shows one evaluation; give one value of -k and of --shots")


def _write_summary(job: Job, stream: BinaryIO, results: Results, extra: dict[str, int]) -> None:
    from ncdcli.output.rows import write_table

    scores = []
    for _, result in results:
        oracle = {"oracle_ties": result.oracle_ties()} if job.oracle_ties else {}
        scores.append(result.metrics() | oracle | extra)
    listed = list(results[0][0])
    if job.format == "table" and len(results) > 1:
        wide = [setting | row for (setting, _), row in zip(results, scores, strict=True)]
        write_table(stream, list(wide[0]), wide, "table", True)
        return
    rows: list[dict[str, Any]] = [
        {"metric": name, "value": value, **setting}
        for (setting, _), row in zip(results, scores, strict=True)
        for name, value in row.items()
    ]
    write_table(stream, ["metric", "value", *listed], rows, job.format, job.header)


def _footprint(pool: Pool, settings: Settings) -> dict[str, int]:
    if not settings.on_table:
        return {}
    from dataclasses import replace

    from ncdcli.tables.search import TableSearch

    training = pool.records.pick(range(pool.training))
    return TableSearch.build(training, replace(settings, search=None)).footprint()


def _plot(path: str, results: Results) -> None:
    from ncdcli.output import charts

    if len(results) == 1:
        charts.confusion(path, results[0][1].labels, results[0][1].confusion)
        return
    rows = []
    for setting, result in results:
        name = f"k={setting['k']}" if "k" in setting else ""
        rows.append({**setting, **result.metrics(), "variant": name, "series": name})
    (charts.curves if "shots" in rows[0] else charts.bars)(path, rows)


@click.command("evaluate", cls=options.Command)
@options.training()
@options.testing
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="N", help="Cross-validate.  [default: 5]"
)
@click.option(
    "--protocol", is_flag=True, help="As in the compressed kNN paper: --folds 10 -k 5,10,15,20."
)
@options.counts("--shots", help="Train on only this many rows of each class, as in 5,10,50.")
@options.trials
@click.option("--per-class", is_flag=True, help="Print precision, recall and F1 for each label.")
@click.option("--confusion", is_flag=True, help="Print the confusion matrix, a row a true label.")
@click.option("--errors", is_flag=True, help="Print the misclassified rows.")
@click.option(
    "--oracle-ties", is_flag=True, help="Add the gzip paper's score, which is no accuracy."
)
@options.method(options.counts("-k", "ks", help="How many neighbours vote; several, as in 5,10."))
@options.reading
@options.writing("table")
@options.header
@options.plot("the confusion matrix, or a curve over --shots,")
@options.scheduler
@runs_job
def command(job: Job) -> None:
    """Score a classifier on a test set, or by cross-validation.

    Prints a metric and its value on each row: accuracy, macro_f1, the 95% interval of accuracy
    (low, high), and how many test rows also occur in training (overlap), with the accuracy
    without them.

    \b
    Examples:
      ncd evaluate --train train.tsv --test test.tsv
      ncd evaluate --train train.tsv --folds 10 --confusion -f table
      ncd evaluate --train train.tsv --shots 5,10,50 --trials 10 --plot shots.svg
    """
    if job.protocol:
        job.refuse("to --protocol, which sets it", "ks", "folds", "test", "shots")
        job.options |= {"ks": [5, 10, 15, 20], "folds": 10}
    ks = job.ks or [None]
    _check(job, ks)
    settings, workers = {k: job.settings(k=k) for k in ks}, job.workers()

    from ncdcli.analysis.evaluation import evaluate
    from ncdcli.output import evaluations
    from ncdcli.output.rows import write_table

    with job.destination() as stream:
        pool, results = job.pool(), []
        note(f"method {job.method}, {pool.training:,} rows in {len(pool.classes):,} classes")
        for shots, k in product(job.shots or [None], ks):
            splits = pool.shots(shots, job.trials) if shots else pool.folds(job.folds or _FOLDS)
            setting = {"shots": shots} if shots else {}
            setting |= {"k": k} if len(ks) > 1 else {}
            results.append((setting, evaluate(pool, splits, settings[k], workers, job.oracle_ties)))
        if job.plot:
            _plot(job.plot, results)
        views = [name for name in _VIEWS if job.options[name]]
        if not views or job.format == "table":
            _write_summary(job, stream, results, _footprint(pool, settings[ks[0]]))
        for name in views:
            stream.write(b"\n" * (job.format == "table"))
            header = job.header or name == "confusion"
            names, rows = getattr(evaluations, name)(results[0][1])
            write_table(stream, names, rows, job.format, header)
