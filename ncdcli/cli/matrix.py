"""`ncd matrix`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.errors import UsageError

if TYPE_CHECKING:
    from ncdcli.jobs.matrix import MatrixOptions


@click.command("matrix", cls=options.Command)
@options.inputs
@options.against
@options.measure
@options.given
@options.raw
@options.reading
@options.writing("table", "pairs", "phylip", "phylip-strict", "npy")
@click.option(
    "--names", type=options.PATH, metavar="FILE", help="For PHYLIP, list each name and its id here."
)
@options.header
@options.plot("a heat map")
@options.scheduler
@options.checkpoint
@invoked
def command(
    call: Invocation,
    inputs: Sequence[str] = (),
    against: Sequence[str] = (),
    raw: bool = False,
    names: str | None = None,
    **given: Unpack[MatrixOptions],
) -> None:
    """Print all distances within a collection, or against another.

    A collection is several files, a folder, or the lines or records of one file.

    \b
    Examples:
      ncd matrix essays/ --plot essays.svg
      ncd matrix genomes.fasta -f phylip -o genomes.phy
      ncd matrix new.txt --against old.txt -f pairs
    """
    is_phylip = call.format.startswith("phylip")
    if is_phylip and against:
        raise UsageError(f"-f {call.format} holds only a square matrix; leave out --against")
    if names and not is_phylip:
        raise UsageError("--names does not apply without -f phylip or -f phylip-strict")

    from ncdcli.jobs.matrix import labelled_matrix
    from ncdcli.writers.matrices import write_matrix, write_names

    with call.writing() as output:
        if call.format == "npy" and output.stream.isatty():
            raise UsageError("-f npy is binary; add -o FILE")
        matrix = labelled_matrix(call.source(inputs), call.source_if_any(against), raw=raw, **given)
        if call.plot:
            from ncdcli.writers.distance_plots import heat_map

            heat_map(call.plot, matrix)
        if names:
            write_names(names, matrix, call.format)
        write_matrix(output, matrix)
