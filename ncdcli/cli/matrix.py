"""`ncd matrix`"""

import click

from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.errors import UsageError
from ncdcli.progress import note


@click.command("matrix", cls=options.Command)
@options.inputs
@options.against
@options.measure
@options.raw
@options.reading
@options.writing("pairs", "phylip", "npy")
@options.header
@options.plot("a heat map")
@options.scheduler
@options.checkpoint
@runs_job
def command(job: Job) -> None:
    """Print all distances within a collection, or against another.

    A collection is several files, a folder, or the lines or records of one file.

    \b
    Examples:
      ncd matrix essays/ --plot essays.svg
      ncd matrix genomes.fasta -f phylip -o genomes.phy
      ncd matrix new.txt --against old.txt -f pairs
    """
    settings, workers = job.settings(), job.workers()
    if job.format == "phylip" and job.against:
        raise UsageError("-f phylip holds only a square matrix; leave out --against")

    from ncdcli.engine.matrix import distances
    from ncdcli.engine.measure import Measure
    from ncdcli.output import plots
    from ncdcli.output.matrices import Matrix

    with job.destination() as stream:
        if job.format == "npy" and stream.isatty():
            raise UsageError("-f npy is binary; add -o FILE")
        rows, against = job.collections()
        columns, others = against or rows, against.items if against else None
        measure = Measure.for_pairs(settings, rows.items, others, rows.whole_files)
        name, symmetric = measure.compressor.name, not (against or job.raw)
        note(f"compressor {name}, {len(rows.ids):,} by {len(columns.ids):,} items")
        values = distances(measure, rows.items, others, workers, job.raw)
        if job.plot:
            title = f"{settings.metric} by {name}"
            plots.heat_map(job.plot, values, rows.ids, columns.ids, title, symmetric)
        Matrix(values, rows.ids, columns.ids, symmetric, name).write(stream, job.format, job.header)
