"""`ncd index`"""

from collections.abc import Sequence

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.errors import UsageError
from ncdcli.jobs import BYTES_PER_PHRASE


@click.command("index", cls=options.Command)
@options.inputs
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Write the index here.")
@click.option("--add", is_flag=True, help="Add to the index, if there is one already.")
@options.choice(
    "-c",
    "--compressor",
    values=("auto", "phrase", "template"),
    default="auto",
    help="With template, keep only one line of each shape from a log",
)
@options.count(
    "--bytes-per-phrase",
    help="Of files, keep about one phrase for each N bytes. Fewer make a larger index, "
    f"which finds smaller fragments.  [default: {BYTES_PER_PHRASE}]",
)
@options.reading
@invoked
def command(
    call: Invocation,
    inputs: Sequence[str] = (),
    add: bool = False,
    compressor: str = "auto",
    bytes_per_phrase: int | None = None,
    jobs: int | None = None,
) -> None:
    """Save a collection for --against to search.

    The index appears whole or not at all, and needs none of its inputs afterwards.

    \b
    Examples:
      ncd index samples/ -o samples.ncdx
      ncd index new.exe -o samples.ncdx --add
      ncd nearest suspect.exe --against samples.ncdx -k 5
    """
    if call.output in (None, "-"):
        raise UsageError("name the index's file with -o FILE")

    from ncdcli.jobs.index import index
    from ncdcli.jobs.inputs import Source

    source = Source(*inputs, **call.layout)
    index(
        source,
        str(call.output),
        add=add,
        compressor=compressor,
        bytes_per_phrase=bytes_per_phrase,
        jobs=jobs,
    )
