"""`ncd nearest`"""

import click

from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.progress import note


@click.command("nearest", cls=options.Command)
@options.inputs
@options.against
@options.count("-k", help="Neighbours for each item.  [default: 1, or all that are --within]")
@click.option(
    "--within", type=click.FloatRange(min=0), metavar="D", help="Only neighbours this near."
)
@options.measure
@options.shortlist
@options.tables
@options.reading
@options.writing()
@options.columns("id", "neighbour", "distance", "text", "neighbour_text", "record")
@options.scheduler
@options.checkpoint
@runs_job
def command(job: Job) -> None:
    """Find neighbours and near-duplicates, without the full matrix.

    Prints id, neighbour and distance, nearest first for each item.

    \b
    Examples:
      ncd nearest documents/ --within 0.3
      ncd nearest new.exe --against samples/ -k 5
      ncd nearest titles.txt --columns distance,text,neighbour_text | sort -n | head
    """
    settings, workers = job.settings(), job.workers()

    from ncdcli.engine.nearest import Finder
    from ncdcli.output.records import record_column
    from ncdcli.output.rows import RowWriter

    as_json = job.format == "json"
    names = job.columns or ["id", "neighbour", "distance", *["compressor"] * as_json]
    with job.destination() as stream:
        queries, against = job.collections()
        finder = Finder.create(queries, against, job.within, settings, workers)
        note(f"compressor {settings.search_compressor}")
        writer = RowWriter(stream, names, job.format, job.header)
        for edges in finder.edges(workers):
            own = queries.pick(edges.queries.tolist())
            near = (against or queries).pick(edges.references.tolist())
            ready = {
                "neighbour": near.ids,
                "distance": edges.distances.tolist(),
                "compressor": [settings.search_compressor] * len(near.ids),
                "neighbour_text": "neighbour_text" in names
                and record_column("text", near, as_json),
            }
            writer.write_columns(
                [ready[n] or [] if n in ready else record_column(n, own, as_json) for n in names]
            )
