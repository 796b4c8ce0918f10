"""`ncd uniq`"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.errors import UsageError
from ncdcli.jobs import WITHIN

if TYPE_CHECKING:
    from ncdcli.jobs.uniq import Sifted, UniqOptions


def _check_view(call: Invocation, count: bool, duplicates: bool, against: Sequence[str]) -> None:
    if count and duplicates:
        raise UsageError("--count and --duplicates have different columns; give one")
    if count and against:
        raise UsageError("--count does not apply to --against, which answers before all have come")
    if call.columns and not duplicates:
        raise UsageError("--columns does not apply without --duplicates")
    if (call.header or call.format != "tsv") and not (count or duplicates):
        raise UsageError("kept records are written as they were read; add --duplicates or --count")


def _reported(call: Invocation, batches: Iterable[Sifted]) -> Iterator[Sifted]:
    dropped = total = 0
    for batch in batches:
        dropped, total = dropped + len(batch.duplicates), total + len(batch.records.ids)
        yield batch
    call.run.report(f"dropped {dropped:,} of {total:,} records")


@click.command("uniq", cls=options.Command)
@options.inputs
@click.option(
    "--within",
    type=click.FloatRange(min=0),
    metavar="D",
    help="Drop any record that is this near to a kept one, whatever it says.",
)
@click.option(
    "--against",
    type=options.PATH,
    multiple=True,
    metavar="INPUT",
    help="Also drop what this collection or index has, and use flat memory.",
)
@click.option("--count", is_flag=True, help="Put before each kept record how many it stands for.")
@click.option(
    "--duplicates", is_flag=True, help="Print id, kept and distance for each dropped one instead."
)
@click.option(
    "--boilerplate",
    is_flag=True,
    help=f"Let a shared form or preamble make duplicates, --within {WITHIN} by default.",
)
@options.measure
@options.given
@options.shortlist
@options.reading
@options.writing()
@options.columns("id", "kept", "distance", "text")
@options.scheduler
@options.checkpoint
@invoked
def command(
    call: Invocation,
    inputs: Sequence[str] = (),
    against: Sequence[str] = (),
    count: bool = False,
    duplicates: bool = False,
    **given: Unpack[UniqOptions],
) -> None:
    """Remove near-duplicates, with no sorting.

    Writes the first of each set of near-duplicates, byte for byte and in order, with the file's
    header. For whole files it prints their names. By default a record is dropped only if it says
    what a kept one says, apart from case, punctuation, typos and words at its ends.

    \b
    Examples:
      ncd uniq corpus.jsonl > clean.jsonl
      ncd uniq titles.txt --duplicates --columns distance,text | sort -rn | head
      tail -f app.log | ncd uniq -c template --against yesterday.log
    """
    _check_view(call, count, duplicates, against)

    from ncdcli.jobs.uniq import stream_uniq
    from ncdcli.writers.duplicates import write_counts, write_duplicates
    from ncdcli.writers.kept import write_kept

    source = call.source(inputs).keeping_originals() if count else call.source(inputs)
    with call.writing() as output:
        batches = _reported(
            call, stream_uniq(source, call.source_if_any(against), count=count, **given)
        )
        if duplicates:
            write_duplicates(output, batches, call.columns)
        elif count:
            write_counts(output, batches)
        else:
            write_kept(output.stream, batches, null="null" in call.layout)
