"""`ncd train`"""

import os

import click

from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.errors import UsageError
from ncdcli.own_files import identity_of
from ncdcli.progress import note


@click.command("train", cls=options.Command)
@options.training()
@click.option("-o", "--output", type=options.PATH, metavar="MODEL", help="Write the model here.")
@options.rules
@options.method()
@options.reading
@runs_job
def command(job: Job) -> None:
    """Save a classifier for 'ncd classify --model'.

    The file appears whole or not at all, and is the same bytes for the same input.

    \b
    Examples:
      ncd train --train train.tsv -m mix -o model.ncd
      ncd train --train train.tsv -m tree --depth 4 --rules
    """
    settings, workers = job.settings(), job.workers()
    if not job.rules and (not job.output or (job.output == "-" and os.isatty(1))):
        raise UsageError("name the model's file with -o MODEL")
    if job.rules and (settings.method not in ("tree", "forest") or job.output == "-"):
        raise UsageError("--rules prints the trees of -m tree or -m forest on standard output")

    from contextlib import nullcontext

    from ncdcli.classifiers import store
    from ncdcli.classifiers.classifier import Classifier
    from ncdcli.output.destination import destination
    from ncdcli.output.rows import write_lines
    from ncdcli.records import sources

    is_filled = job.output and identity_of(job.output) and os.path.getsize(job.output)
    if "-" in job.train and is_filled and not store.is_model(job.output):
        raise UsageError(f"{job.output} is no model, and may be the input; write elsewhere")
    with destination(job.output) if job.output else nullcontext() as stream:
        training = sources.labelled(job.train, job.layout())
        classifier = Classifier.fit(training, settings, workers)
        note(classifier.describe())
        if stream:
            store.save(classifier, stream)
    if job.rules:
        with destination(None) as stream:
            write_lines(stream, classifier.rules())
