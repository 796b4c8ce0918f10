"""`ncd classify`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.errors import UsageError

if TYPE_CHECKING:
    from ncdcli.jobs.classify import Classifier, PredictOptions
    from ncdcli.jobs.inputs import Source
    from ncdcli.jobs.options import TrainOptions


def _classifier(
    training: Source,
    model: str | None,
    unlabelled: Source | None,
    given: TrainOptions,
) -> Classifier:
    from ncdcli.jobs import classify
    from ncdcli.jobs.options import given_settings, refuse

    if not model:
        return classify.train(training, unlabelled=unlabelled, **given)
    refuse("to --model, which is already trained", unlabelled=unlabelled, **given_settings(given))
    return classify.load(model, jobs=given.get("jobs"), scheduler=given.get("scheduler"))


def _columns(call: Invocation, classifier: Classifier, explain: bool) -> list[str]:
    has_texts = call.format == "table" and not classifier.predictor.whole_files
    names = list(call.columns or ["label", "confidence", "id", *["text"] * has_texts])
    explaining = ["neighbours", "phrases"] if classifier.has_neighbours else ["phrases"]
    return names + [name for name in explaining if explain and name not in names]


@click.command("classify", cls=options.Command)
@options.inputs
@options.training(required=False)
@options.unlabelled
@click.option(
    "--model", type=options.PATH, metavar="FILE", help="A model from 'ncd train', or 'languages'."
)
@options.method()
@options.count("--top", help="Print the N likeliest labels, each with its confidence.")
@click.option("--explain", is_flag=True, help="Add the neighbours and the phrases that decided.")
@click.option(
    "--unknown-below",
    type=click.FloatRange(0, 1),
    metavar="X",
    help="Print 'unknown' where confidence is below X, or 'unknown?' if a class has that name.",
)
@click.option("--only", metavar="LIST", help="Choose among just these labels, with commas between.")
@options.rules
@options.reading
@options.writing("table")
@options.columns(
    "label", "confidence", "margin", "distance", "id", "text", "neighbours", "phrases", "record"
)
@options.scheduler
@invoked
def command(
    call: Invocation,
    inputs: Sequence[str] = (),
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

    Prints label, confidence and id, one row for each input, as the input arrives. Of the rows
    printed with confidence 0.8, about 80% are right.

    \b
    Examples:
      ncd classify --train train.tsv < test.txt
      tail -f app.log | ncd classify --train train.tsv --columns label,text
      ncd classify --train train.tsv --explain -f table test.txt
      ncd classify --train train.tsv -c gzip -k 1 test.txt
      ncd classify --model languages --only en,de,fr < comments.txt
    """
    if bool(train) == bool(model):
        raise UsageError("give either --train FILE or --model FILE")
    queries = call.source(inputs)
    if "-" in (*train, model) and queries.takes_stdin and not rules:
        raise UsageError(
            f"--{'model' if model else 'train'} - takes standard input; name a file of queries"
        )

    from ncdcli.writers.predictions import PredictionWriter
    from ncdcli.writers.rows import write_lines

    with call.writing() as output:
        more = call.unlabelled(unlabelled, *train, *(inputs or ["-"]))
        explains_at_length = explain and call.format == "table" and not call.columns
        training = queries.for_training(*train)
        training = training.keeping_originals() if explains_at_length else training
        classifier = _classifier(training, model, more, given)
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
        if call.format == "json" and classifier.predictor.has_several_labels and "label" in names:
            names.append("labels")
        batches = classifier.stream(queries, **wanted)
        if explains_at_length:
            from ncdcli.writers.explanations import write_explanations

            write_explanations(output.stream, batches, classifier.texts)
        else:
            top = classifier.request(wanted).top
            PredictionWriter(output, names, top, classifier.identity).write(batches)
