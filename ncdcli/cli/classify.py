"""`ncd classify`"""

import click

from ncdcli.cli import options
from ncdcli.errors import UsageError


@click.command("classify")
@options.inputs
@options.training()
@options.method
@options.count("--top", help="Print the N likeliest labels, each with its confidence.")
@click.option("--explain", is_flag=True, help="Add the neighbours and the phrases that decided.")
@click.option(
    "--unknown-below",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="X",
    help="Print the label 'unknown' where confidence is below X.",
)
@options.reading
@options.writing()
@options.columns("label", "confidence", "distance", "id", "text", "neighbours", "phrases", "record")
@options.runs_job
def command(job: options.Job) -> None:
    """Label each line, record or file.

    Prints label, confidence and id, one row for each input, as the input arrives. Of the rows
    printed with confidence 0.8, about 80% are right.

    \b
    Examples:
      ncd classify --train train.tsv < test.txt
      tail -f app.log | ncd classify --train train.tsv --columns label,text
      ncd classify --train train.tsv -c gzip -k 1 test.txt
    """
    settings, workers, layout = job.settings(), job.workers(), job.layout()
    if job.train == "-" and (not job.inputs or "-" in job.inputs):
        raise UsageError("--train - takes standard input; name a file of queries")

    from ncdcli.classifiers.classifier import Classifier, Request
    from ncdcli.output.destination import destination
    from ncdcli.output.predictions import PredictionWriter
    from ncdcli.records import sources

    names = job.columns or ["label", "confidence", "id"]
    if job.explain:
        names += [name for name in ("neighbours", "phrases") if name not in names]
    request = Request(job.top or 0, "neighbours" in names, "phrases" in names, job.unknown_below)
    with destination(job.output) as stream:
        training = sources.labelled(job.train, job.layout(format=None, keep=False), job.run.skip)
        classifier = Classifier.fit(training, settings, workers)
        del training
        job.run.note(classifier.describe())
        writer = PredictionWriter(stream, names, job.format, job.header, classifier, request.top)
        batches = sources.queries(
            job.inputs, layout, classifier.labels, classifier.whole_files, job.run.skip
        )
        for batch, predictions in classifier.stream(batches, request):
            writer.write(batch, predictions)
