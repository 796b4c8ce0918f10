"""`ncd index`"""

from typing import Any

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import COUNT, PATH
from ncdcli.cli.parser import Option
from ncdcli.compressors import INDEXED
from ncdcli.core.errors import UsageError
from ncdcli.jobs import BYTES_PER_PHRASE

_SECTIONS = {
    "Main options": (
        Option("-o, --output FILE", "Save the index in this file.", PATH),
        Option("--add", "Add the items to the index, if it already exists."),
        Option(
            "-c, --compressor NAME",
            "Use this measure, which the index keeps for its searches. With template, it keeps "
            "one line of each kind from a log.",
            click.Choice(["auto", *INDEXED]),
            default="auto",
        ),
        Option(
            "--bytes-per-phrase N",
            "Keep about one phrase for every N bytes of a file. A smaller N finds smaller "
            "fragments, in a larger index. With --add, the index keeps its own N.",
            COUNT,
            default=BYTES_PER_PHRASE,
        ),
    ),
    "Input": options.READING_ITEMS,
}


@subcommand("index", _SECTIONS, running=[options.JOBS])
def command(call: Invocation, **given: Any) -> None:
    """Save a collection for --against to search.

    The index appears whole or not at all. A search needs only the index, and none of its inputs.

    \b
    Examples:
      ncd index samples/ -o samples.ncdx
      ncd index new.exe -o samples.ncdx --add
      ncd nearest suspect.exe --against samples.ncdx -k 5
    """
    if call.output is None or call.output == "-":
        raise UsageError("name the index's file with -o FILE")

    from ncdcli.jobs.index import index
    from ncdcli.jobs.source import Source

    index(Source(*call.inputs, **call.layout), call.output, **given)
