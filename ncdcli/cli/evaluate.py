"""`ncd evaluate`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack, cast

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.errors import UsageError

if TYPE_CHECKING:
    from ncdcli.jobs.evaluate import ValidationOptions


def _check_views(views: Sequence[str], format: str, is_sweep: bool) -> None:
    flags = ["--" + view.replace("_", "-") for view in views]
    if len(flags) > 1 and format != "table":
        raise UsageError(f"{' and '.join(flags)} have different columns; give one, or -f table")
    if flags and is_sweep:
        raise UsageError(f"{flags[0]} shows one evaluation; give one value of -k and of --shots")


@click.command("evaluate", cls=options.Command)
@options.training(required=False)
@options.unlabelled
@click.option(
    "--model", type=options.PATH, metavar="FILE", help="Score this saved model on --test."
)
@options.testing
@click.option("--group", metavar="COLUMN", help="Keep rows with one value of this in one fold.")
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
@click.option("--confused", is_flag=True, help="Print the pairs of labels that are most confused.")
@click.option(
    "--errors", is_flag=True, help="Print the misclassified rows, the least likely label first."
)
@click.option(
    "--coverage",
    is_flag=True,
    help="Print accuracy and the share answered at each --unknown-below.",
)
@click.option(
    "--oracle-ties", is_flag=True, help="Add the gzip paper's score, which is no accuracy."
)
@options.method(options.counts("-k", "ks", help="How many neighbours vote; several, as in 5,10."))
@options.reading
@options.writing("table")
@options.header
@options.plot("the confusion matrix, or the curves of --coverage or --shots,")
@options.scheduler
@invoked
def command(
    call: Invocation,
    train: Sequence[str] = (),
    model: str | None = None,
    test: Sequence[str] = (),
    shots: Sequence[int] = (),
    ks: Sequence[int] = (),
    protocol: bool = False,
    per_class: bool = False,
    confusion: bool = False,
    confused: bool = False,
    errors: bool = False,
    coverage: bool = False,
    **given: Unpack[ValidationOptions],
) -> None:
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
    asked = {"per_class": per_class, "confusion": confusion, "confused": confused}
    asked |= {"errors": errors, "coverage": coverage}
    views = [view for view, is_asked in asked.items() if is_asked]
    _check_views(views, call.format, is_sweep=protocol or max(len(ks), len(shots)) > 1)
    if bool(train) == bool(model) or (model and not test):
        raise UsageError("give either --train FILE, or --model FILE with --test FILE")
    if paths := cast(Sequence[str], given.get("unlabelled")):
        given["unlabelled"] = call.unlabelled(paths, *train, *test)

    from ncdcli.jobs.classify import load
    from ncdcli.jobs.evaluate import evaluate, sweep
    from ncdcli.jobs.options import refuse
    from ncdcli.writers.evaluations import write_evaluations

    with call.writing() as output:
        if model:
            jobs, scheduler = given.pop("jobs", None), given.pop("scheduler", None)
            chosen = {"shots": shots or None, "k": ks or None, "protocol": protocol or None}
            refuse("to --model, which is already trained", **chosen, **given)
            results = [evaluate(load(model, jobs=jobs, scheduler=scheduler), call.source(test))]
        else:
            tests = call.source_if_any(test)
            results = sweep(
                call.source(train), test=tests, shots=shots, k=ks, protocol=protocol, **given
            )
        if call.plot:
            from ncdcli.writers import charts

            if coverage:
                charts.coverage(call.plot, results[0])
            else:
                charts.evaluations(call.plot, results)
        write_evaluations(output, results, views)
