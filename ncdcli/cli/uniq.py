"""`ncd uniq`"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import DISTANCE, PATH
from ncdcli.cli.parser import Option
from ncdcli.core.destination import suffixes_of
from ncdcli.core.errors import UsageError
from ncdcli.jobs import WITHIN
from ncdcli.readers import WHOLE_INPUTS
from ncdcli.writers.suffixes import KEPT_FORMATS, format_for, promised_format

if TYPE_CHECKING:
    from ncdcli.jobs.uniq import Sifted, UniqOptions

_SECTIONS = {
    "Main options": (
        Option(
            "--against INPUT",
            "Also drop what this collection or index holds. Memory then stays flat, even on an "
            "endless stream.",
            PATH,
            repeats=True,
            excludes=["count"],
            why=", which answers before all have come",
        ),
        Option(
            "--within D",
            "Drop every record that is within this distance of a kept one, whatever it says.",
            DISTANCE,
        ),
        Option("--count", "Print before each kept record how many records it stands for."),
        Option(
            "--duplicates",
            "Print the dropped records instead: the id, the kept record's id and their distance.",
        ),
        Option(
            "--boilerplate",
            "Also drop records that only share a form or a preamble. Without --within, their "
            f"distance may be up to {WITHIN}.",
        ),
    ),
    "Output": (
        Option(
            "-f, --format NAME",
            "Print --count or --duplicates in this format. Without it, the name after -o decides, "
            "or else it is tsv.",
            click.Choice(["tsv", "csv", "json"]),
        ),
        options.OUTPUT,
        options.columns("id", "kept", "distance", "text", needs="duplicates"),
        options.HEADER,
    ),
    "Measure": (
        options.COMPRESSOR,
        options.METRIC,
        options.GIVEN,
        options.SHORTLIST,
        options.COMBINER,
    ),
    "Input": options.READING_ITEMS,
}


def _stays_as_it_is(call: Invocation) -> bool:
    """Whether the inputs' names end as the output's does, so that their bytes can be copied.

    A workbook never can be, and whole files give their names.
    """
    suffix, _ = suffixes_of(call.output)
    are_rows = call.layout.get("format") not in WHOLE_INPUTS
    are_rows &= not ("null" in call.layout or "as_bytes" in call.layout)
    return are_rows and suffix != ".xlsx" and {suffixes_of(x)[0] for x in call.inputs} == {suffix}


def _reported(call: Invocation, batches: Iterable[Sifted]) -> Iterator[Sifted]:
    """Also name the compared columns if there are others, in which a dropped row may differ."""
    dropped = total = 0
    scope = ""
    for batch in batches:
        dropped, total = dropped + len(batch.duplicates), total + len(batch.records.ids)
        if (columns := batch.records.schema.columns) and not columns.are_all_used:
            scope = f", comparing only {' + '.join(map(repr, columns.text_titles()))}"
        yield batch
    call.run.report(f"dropped {dropped:,} of {total:,} records{scope}")


@subcommand("uniq", _SECTIONS, running=options.LONG_RUNS, formats=KEPT_FORMATS)
def command(
    call: Invocation,
    against: Sequence[str] = (),
    count: bool = False,
    duplicates: bool = False,
    **given: Unpack[UniqOptions],
) -> None:
    """Remove near-duplicates, with no sorting.

    It writes the first of each set of near-duplicates, unchanged and in order, with the file's
    header. For whole files it prints their names. By default a record is dropped only if it says
    what a kept one says, apart from case, punctuation, typos and words at its ends. If a table has
    a column such as 'text' or 'body', the others are not compared: -i lines compares whole rows.

    \b
    Examples:
      ncd uniq corpus.jsonl > clean.jsonl
      ncd uniq titles.txt --duplicates --columns distance,text | sort -rn
      tail -f app.log | ncd uniq -c template --against yesterday.log
    """
    if count and duplicates:
        raise UsageError("--count and --duplicates have different columns; give one")
    promised = promised_format(call.output)
    if (call.header or call.format not in ("tsv", promised)) and not (count or duplicates):
        raise UsageError(
            "kept records are written as they were read, or as the name after -o says; "
            "add --duplicates or --count"
        )

    from ncdcli.jobs.uniq import stream_uniq
    from ncdcli.writers.duplicates import write_counts, write_duplicates, write_kept

    source = call.source(call.inputs)
    if promised and not (count or duplicates):
        promised = None if _stays_as_it_is(call) else format_for(call.output, offered=KEPT_FORMATS)
    source = source.keeping_originals() if count or (promised and not duplicates) else source
    with call.writing() as output:
        batches = _reported(
            call, stream_uniq(source, call.source_if_any(against), count=count, **given)
        )
        if duplicates:
            write_duplicates(output, batches, call.columns)
        elif count:
            write_counts(output, batches)
        else:
            write_kept(output, batches, promised, null="null" in call.layout)
