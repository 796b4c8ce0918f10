"""`ncd evaluate`"""

from collections.abc import Sequence
from typing import Any

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import COUNT
from ncdcli.cli.parser import Listed, Option
from ncdcli.core.errors import UsageError
from ncdcli.jobs import FOLDS

_VIEWS = (
    Option("--per-class", "Print precision, recall and F1 for each label."),
    Option("--confusion", "Print the confusion matrix, with a row for each true label."),
    Option("--confused", "Print the pairs of labels that are most often confused."),
    Option("--errors", "Print the misclassified rows. The likeliest to be mislabelled come first."),
    Option(
        "--coverage",
        "Print the accuracy, and the share of rows answered, at each value of --unknown-below.",
    ),
)
_SECTIONS = {
    "Main options": (
        options.train(),
        options.TEST,
        Option(
            "--folds N",
            "Without --test, cross-validate over N folds.",
            click.IntRange(min=2),
            default=FOLDS,
        ),
        options.model(
            "Score this saved model on --test, and train nothing.",
            *("folds", "group", "shots", "trials", "protocol", "ks", "oracle_ties"),
        ),
    ),
    "Reports": (
        *_VIEWS,
        options.plot("the confusion matrix, or the curves of --coverage or --shots"),
    ),
    "Experiments": (
        Option("--group COLUMN", "Keep the rows that share a value of this column in one fold."),
        Option(
            "--shots LIST",
            "Train on only this many rows of each class. Give one number or several, as in 5,10.",
            Listed(COUNT),
        ),
        options.SHOT_TRIALS,
        Option("--protocol", "Follow the compressed kNN paper: --folds 10 -k 5,10,15,20."),
        Option(
            "--oracle-ties",
            "Also print the gzip paper's score. It counts a tie as correct, so it overstates "
            "accuracy.",
        ),
    ),
    "Output": (*options.writing("table"), options.HEADER),
    "Input": options.READING_LABELLED,
    "Training": (options.METHOD, options.UNLABELLED, *options.TRAINING),
    "Nearest neighbours (-m knn)": options.neighbours(
        k=Option(
            "-k LIST",
            "Let this many neighbours vote. Give one number, or several to compare, as in 5,10.",
            Listed(COUNT),
            name="ks",
        )
    ),
    "Other methods": options.OTHER_METHODS,
}


@subcommand("evaluate", _SECTIONS, running=(options.JOBS, options.SCHEDULER), inputs=None)
def command(
    call: Invocation,
    train: Sequence[str] = (),
    unlabelled: Sequence[str] = (),
    model: str | None = None,
    test: Sequence[str] = (),
    shots: Sequence[int] = (),
    ks: Sequence[int] = (),
    **given: Any,
) -> None:
    """Score a classifier on a test set, or by cross-validation.

    It prints a metric and its value on each row. They include accuracy, macro_f1, and the 95%
    interval of accuracy (low and high). The row overlap counts the test rows that also occur in
    training, and without_overlap is the accuracy on the others.

    \b
    Examples:
      ncd evaluate --train train.tsv --test test.tsv
      ncd evaluate --train train.tsv --folds 10 --confusion -f table
      ncd evaluate --train train.tsv --shots 5,10,50 --plot shots.svg
    """
    views = {str(view.name): view.flag for view in _VIEWS if given.pop(str(view.name), False)}
    flags = list(views.values())
    if len(flags) > 1 and call.format != "table":
        raise UsageError(f"{' and '.join(flags)} have different columns; give one, or -f table")
    if flags and ("protocol" in given or len(ks) > 1 or len(shots) > 1):
        raise UsageError(f"{flags[0]} shows one evaluation; give one value of -k and of --shots")
    if bool(train) == bool(model) or (model and not test):
        raise UsageError("give either --train FILE, or --model FILE with --test FILE")

    from ncdcli.jobs.classify import load
    from ncdcli.jobs.evaluate import evaluate, sweep
    from ncdcli.writers.evaluations import write_evaluations

    with call.writing() as output:
        if model:
            results = [evaluate(load(model, **given), call.source(test))]
        else:
            given["unlabelled"] = call.unlabelled(unlabelled, *train, *test)
            tests = call.source_if_any(test)
            results = sweep(call.source(train), test=tests, shots=shots, k=ks, **given)
        if call.plot:
            from ncdcli.writers import charts

            if "coverage" in views:
                charts.coverage(call.plot, results[0])
            else:
                charts.evaluations(call.plot, results)
        write_evaluations(output, results, list(views))
