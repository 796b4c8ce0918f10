"""`ncd matrix`"""

from collections.abc import Sequence
from typing import Any

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import PATH
from ncdcli.cli.parser import Option
from ncdcli.core.errors import UsageError

_SECTIONS = {
    "Main options": (
        options.AGAINST,
        options.plot("a heat map"),
        *options.writing("table", "pairs", "phylip", "phylip-strict", "npy"),
        Option("--header", "Start -f pairs with a row of column names."),
        Option("--names FILE", "With PHYLIP output, list each name and its id in this file.", PATH),
    ),
    "Measure": (options.COMPRESSOR, options.METRIC, options.GIVEN, options.COMBINER, options.RAW),
    "Input": options.READING_ITEMS,
}


@subcommand("matrix", _SECTIONS, running=options.LONG_RUNS)
def command(
    call: Invocation, against: Sequence[str] = (), names: str | None = None, **given: Any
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
    from ncdcli.writers.suffixes import format_for

    names_format = format_for(names)
    with call.writing() as output:
        if call.format == "npy" and output.stream.isatty():
            raise UsageError("-f npy is binary; add -o FILE")
        matrix = labelled_matrix(call.source(call.inputs), call.source_if_any(against), **given)
        if call.plot:
            from ncdcli.writers.distance_plots import heat_map

            heat_map(call.plot, matrix)
        if names:
            write_names(names, names_format, matrix, call.format)
        write_matrix(output, matrix)
