"""`ncd evaluate`"""

import click

from ncdcli.cli import options


@click.command("evaluate")
@options.training()
@click.option("--test", type=options.PATH, required=True, metavar="FILE|DIR", help="Rows to score.")
@options.method
@options.reading
@options.writing()
@options.header
@options.runs_job
def command(job: options.Job) -> None:
    """Score a classifier on labelled data.

    \b
    Example:
      ncd evaluate --train train.tsv --test test.tsv
    """
    settings, workers, layout = job.settings(), job.workers(), job.layout()

    from ncdcli.analysis.evaluation import Evaluation
    from ncdcli.classifiers.classifier import Classifier
    from ncdcli.output.destination import destination
    from ncdcli.output.rows import RowWriter
    from ncdcli.records import sources

    train, test = (sources.labelled(path, layout, job.run.skip) for path in (job.train, job.test))
    result = Evaluation.of(Classifier.fit(train, settings, workers), test)
    names = ["accuracy", "macro_f1", "correct"]
    with destination(job.output) as stream:
        writer = RowWriter(stream, ["metric", "value"], job.format, job.header)
        writer.write_columns([names, [getattr(result, name) for name in names]])
