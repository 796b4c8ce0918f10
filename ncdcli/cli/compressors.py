"""`ncd compressors`"""

from __future__ import annotations

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked


@click.command("compressors", cls=options.Command)
@options.writing("table")
@options.header
@invoked
def command(call: Invocation, jobs: int | None = None) -> None:
    """List what -c accepts.

    Prints name, window, levels, default level and use. The window is the longest pair, in bytes,
    that the compressor sees whole.

    \b
    Example:
      ncd compressors --header
    """
    from ncdcli.jobs.compressors import list_compressors
    from ncdcli.writers.compressors import write_compressors

    with call.writing() as output:
        write_compressors(output, list_compressors())
