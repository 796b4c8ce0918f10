"""`ncd compressors`"""

import click

from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.compressors import COMPRESSORS


@click.command("compressors", cls=options.Command)
@options.writing("table")
@options.header
@runs_job
def command(job: Job) -> None:
    """List what -c accepts.

    Prints name, window, levels, default level and use. The window is the longest pair, in bytes,
    that the compressor sees whole.

    \b
    Example:
      ncd compressors --header
    """
    from ncdcli.output.rows import write_table

    nothing = None if job.format == "json" else "-"
    rows = [
        {
            "name": name,
            "window": entry.window or nothing,
            "levels": f"{entry.levels[0]}-{entry.levels[-1]}" if entry.levels else nothing,
            "default": entry.level if entry.levels else nothing,
            "use": entry.use,
        }
        for name, entry in COMPRESSORS.items()
    ]
    with job.destination() as stream:
        write_table(stream, list(rows[0]), rows, job.format, job.header)
