"""`ncd classify`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack, cast

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import COUNT
from ncdcli.cli.parser import Option
from ncdcli.core.errors import UsageError
from ncdcli.writers import PREDICTION_COLUMNS

if TYPE_CHECKING:
    from ncdcli.jobs.classify import Classifier, PredictOptions
    from ncdcli.jobs.options import TrainOptions, WorkerOptions


def _columns(call: Invocation, classifier: Classifier, explain: bool) -> list[str]:
    names = list(call.columns or ["label", "confidence", "id"])
    if call.format == "table" and not call.columns and not classifier.predictor.whole_files:
        names.append("text")
    if explain:
        reasons = ["neighbours", "phrases"] if classifier.has_neighbours else ["phrases"]
        names += [name for name in reasons if name not in names]
    if call.format == "json" and classifier.predictor.has_several_labels and "label" in names:
        names.append("labels")
    return names


_SECTIONS = {
    "Main options": (
        options.train(),
        options.model("Use a model that 'ncd train' saved, or the built-in model 'languages'."),
        Option("--top N", "Print the N likeliest labels, each with its confidence.", COUNT),
        Option("--explain", "Also print the neighbours and phrases that decided each answer."),
        Option(
            "--unknown-below X",
            "Print 'unknown' where the confidence is below X. If a class has that name, print "
            "'unknown?'.",
            click.FloatRange(0, 1),
        ),
        Option("--only LIST", "Choose among only these labels, with commas between them."),
    ),
    "Output": (
        *options.writing("table"),
        options.columns_with_input(PREDICTION_COLUMNS),
        options.HEADER,
        options.RULES,
    ),
    "Input": (
        options.input_format(of="the queries"),
        options.NULL,
        options.TEXT,
        options.LABEL,
        options.LABEL_SEPARATOR,
        *options.FILE_DETAILS,
    ),
    "Training": (options.METHOD, options.UNLABELLED, *options.TRAINING),
    "Nearest neighbours (-m knn)": options.neighbours(),
    "Other methods": options.OTHER_METHODS,
}


@subcommand("classify", _SECTIONS, running=(options.JOBS, options.SCHEDULER))
def command(
    call: Invocation,
    train: Sequence[str] = (),
    unlabelled: Sequence[str] = (),
    model: str | None = None,
    top: int = 0,
    explain: bool = False,
    unknown_below: float = 0,
    only: str | None = None,
    rules: bool = False,
    **given: Unpack[TrainOptions],
) -> None:
    """Label each line, record or file.

    It learns from labelled examples, such as lines of label<TAB>text. Then it reads queries from
    each INPUT, or from standard input, and prints a label, a confidence and an id for each as it
    arrives. Of the answers with a confidence of 0.8, about 80% are right.

    \b
    Examples:
      ncd classify --train train.tsv < test.txt
      ncd classify --train old.csv new.csv --columns record,label -o new.xlsx
      tail -f app.log | ncd classify --train train.tsv --columns label,text
      ncd classify --model languages --only en,de,fr < comments.txt
    """
    if bool(train) == bool(model):
        raise UsageError("give either --train FILE or --model FILE")
    if rules and call.format not in ("tsv", "json", "table"):
        raise UsageError("--rules prints plain text; leave out -f, or name a .txt file")
    queries = call.source(call.inputs)
    if "-" in (*train, model) and queries.takes_stdin and not rules:
        flag = "--model" if model else "--train"
        raise UsageError(f"{flag} - takes standard input; name a file of queries")

    from ncdcli.jobs import classify
    from ncdcli.writers.predictions import write_predictions
    from ncdcli.writers.rows import write_lines

    shows_texts = explain and call.format == "table" and not call.columns  # of the neighbours
    with call.writing() as output:
        if model:
            classifier = classify.load(model, **cast("WorkerOptions", given))
        else:
            texts = call.unlabelled(unlabelled, *train, *(call.inputs or ["-"]))
            training = queries.for_training(*train)
            training = training.keeping_originals() if shows_texts else training
            classifier = classify.train(training, unlabelled=texts, **given)
        if rules:
            write_lines(output.stream, classifier.rules())
            return
        names = _columns(call, classifier, explain)
        if "distance" in names:
            classifier.require_neighbours()
        wanted: PredictOptions = {
            "top": top,
            "neighbours": "neighbours" in names,
            "phrases": "phrases" in names,
            "unknown_below": unknown_below,
            "only": () if only is None else only.split(","),
        }
        batches = classifier.stream(queries, **wanted)
        if shows_texts:
            from ncdcli.writers.explanations import write_explanations

            write_explanations(output.stream, batches, classifier.texts)
        else:
            ranks = classifier.request(wanted).top
            write_predictions(output, batches, names, ranks, classifier.identity)
