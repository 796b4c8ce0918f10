"""`ncd classify`"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.errors import UsageError
from ncdcli.progress import note
from ncdcli.records import FORMATS_WITH_COLUMNS

if TYPE_CHECKING:
    from ncdcli.classifiers.classifier import Classifier


def _check(job: Job) -> None:
    from ncdcli.settings import Settings

    if bool(job.train) == bool(job.model):
        raise UsageError("give either --train FILE or --model FILE")
    if job.model:
        job.refuse("to --model, which is already trained", "ignore", *Settings.__annotations__)
    job.layout()
    if "-" in (*job.train, job.model) and "-" in (job.inputs or "-") and not job.rules:
        raise UsageError(
            f"--{'model' if job.model else 'train'} - takes standard input; name a file of queries"
        )


def _classifier(job: Job) -> Classifier:
    settings, workers = job.settings(), job.workers()

    from ncdcli.classifiers import store
    from ncdcli.classifiers.classifier import Classifier
    from ncdcli.records import sources
    from ncdcli.records.formats import named_format

    if job.model:
        return store.load(job.model, workers)
    structured = job.input_format in FORMATS_WITH_COLUMNS or any(map(named_format, job.inputs))
    layout = job.layout(format=None, null=False, keep=False, shared=structured)
    return Classifier.fit(sources.labelled(job.train, layout, job.run.skip), settings, workers)


@click.command("classify", cls=options.Command)
@options.inputs
@options.training(required=False)
@click.option(
    "--model", type=options.PATH, metavar="FILE", help="A model from 'ncd train', or 'languages'."
)
@options.method()
@options.count("--top", help="Print the N likeliest labels, each with its confidence.")
@click.option("--explain", is_flag=True, help="Add the neighbours and the phrases that decided.")
@click.option(
    "--unknown-below",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="X",
    help="Print 'unknown' where confidence is below X, or 'unknown?' if a class has that name.",
)
@click.option("--only", metavar="LIST", help="Choose among just these labels, with commas between.")
@options.rules
@options.reading
@options.writing()
@options.columns("label", "confidence", "distance", "id", "text", "neighbours", "phrases", "record")
@options.scheduler
@runs_job
def command(job: Job) -> None:
    """Label each line, record or file.

    Prints label, confidence and id, one row for each input, as the input arrives. Of the rows
    printed with confidence 0.8, about 80% are right.

    \b
    Examples:
      ncd classify --train train.tsv < test.txt
      tail -f app.log | ncd classify --train train.tsv --columns label,text
      ncd classify --train train.tsv -c gzip -k 1 test.txt
      ncd classify --model languages --only en,de,fr < comments.txt
    """
    _check(job)
    names = job.columns or ["label", "confidence", "id"]

    with job.destination() as stream:
        classifier = _classifier(job)
        note(classifier.describe())

        from ncdcli.classifiers.classifier import Request
        from ncdcli.output.predictions import PredictionWriter
        from ncdcli.output.rows import write_lines
        from ncdcli.records import sources

        if job.rules:
            write_lines(stream, classifier.rules())
            return
        if not classifier.has_neighbours and {"distance", "neighbours"}.intersection(names):
            raise UsageError(f"-m {classifier.settings.method} has no neighbours or distances")
        explaining = ["neighbours"] * classifier.has_neighbours + ["phrases"]
        names += [name for name in explaining if job.explain and name not in names]
        only = classifier.codes_of(job.only.split(",")) if job.only is not None else ()
        top = min(job.top or 0, len(only or classifier.labels))
        request = Request(top, "neighbours" in names, "phrases" in names, job.unknown_below, only)
        writer = PredictionWriter(stream, names, job.format, job.header, classifier.identity(), top)
        layout = job.layout(table=classifier.settings.on_table, shape=classifier.shape)
        batches = sources.queries(
            job.inputs,
            layout,
            classifier.labels,
            classifier.whole_files,
            classifier.calibration.by_length,
            job.run.skip,
        )
        for batch, predictions in classifier.stream(batches, request):
            writer.write(batch, predictions)
