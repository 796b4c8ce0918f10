"""`ncd distance`"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import COUNT
from ncdcli.cli.parser import Option
from ncdcli.core.errors import UsageError
from ncdcli.readers import INPUTS

if TYPE_CHECKING:
    from ncdcli.core.records import Records

_COLUMNS = ("id", "distance", "cx", "cy", "cxy", "compressor")
_PASSAGE_COLUMNS = (
    *("bytes", "start_a", "end_a", "start_b", "end_b"),
    *("file_a", "lines_a", "file_b", "lines_b"),
)
_SECTIONS = {
    "Main options": (
        Option(
            "--strings",
            "Compare the arguments themselves, and not files.",
            excludes=options.LAYOUT,
        ),
        Option(
            "--pairs",
            "Compare the two texts on each line, which have a tab between them.",
            excludes=["strings", "given", *options.LAYOUT_BUT_ENCODING],
        ),
        Option(
            "--passages",
            "Show the passages that B shares with A, and where they are.",
            excludes=["pairs", "raw", "metric", "combiner", "scheduler"],
        ),
        Option(
            "--shortest N",
            "Show only passages of at least this length. By default it is 40 letters, 24 tokens "
            "of code, or 32 bytes.",
            COUNT,
            needs="passages",
        ),
    ),
    "Measure": (options.COMPRESSOR, options.METRIC, options.GIVEN, options.COMBINER, options.RAW),
    "Output": (
        *options.writing("table"),
        options.columns(*_COLUMNS, *_PASSAGE_COLUMNS),
        options.HEADER,
    ),
    "Input": (
        Option(
            "-i, --input NAME",
            "By default each file is one item. With a format of records, compare the first record "
            "with the others.",
            click.Choice(INPUTS),
            name="input_format",
        ),
        *options.ITEM_DETAILS,
    ),
}


def _arguments(strings: Sequence[str]) -> Records:
    from ncdcli.core.records import Records
    from ncdcli.readers.streams import utf8

    if len(strings) < 2:
        raise UsageError("give two inputs, as in: ncd distance A B")
    texts = [os.fsencode(string).decode(errors="replace") for string in strings]
    return Records(ids=list(strings), items=list(map(utf8, texts)))


@subcommand("distance", _SECTIONS, running=(options.JOBS, options.SCHEDULER), inputs="A B...")
def command(
    call: Invocation,
    strings: bool = False,
    pairs: bool = False,
    passages: bool = False,
    **given: Any,
) -> None:
    """Print the distance from A to each other input.

    A distance of 0 means identical, and 1 means unrelated. For one pair it prints only the number.
    For several it prints a distance and an id on each row. One file may be -, for standard input.

    \b
    Examples:
      ncd distance old.bin new.bin
      ncd distance suspect.exe samples/ | sort -n | head
      ncd distance --strings 'the cat sat' 'the cat sat down'
      ncd distance --pairs < pairs.tsv
      ncd distance --passages alice/ bob/ --given starter/ -f table
    """
    if pairs and "id" in call.columns:
        raise UsageError("--pairs has no ids; paste its output beside its input")
    for name in call.columns:
        if name not in (_PASSAGE_COLUMNS if passages else _COLUMNS):
            where = "with" if passages else "without"
            raise UsageError(f"there is no column {name} {where} --passages")

    from ncdcli.jobs.distance import compare, stream_pairs
    from ncdcli.writers.comparisons import write_comparisons

    source = call.source(call.inputs)
    items = _arguments(call.inputs) if strings else source
    with call.writing() as output:
        if passages:
            from ncdcli.jobs.passages import passages as find_passages
            from ncdcli.writers.passages import write_passages

            given.pop("jobs", None)  # the search for passages runs on one core
            write_passages(output, find_passages(items, **given), call.columns)
        elif pairs:
            write_comparisons(output, stream_pairs(source, **given), call.columns, with_ids=False)
        else:
            results = compare(items, **given)
            ids = [result.id.rstrip("/") for result in results]
            is_one_pair = len(call.inputs) == 2 and ids == [call.inputs[1].rstrip("/")]
            with_ids = call.format == "json" or not is_one_pair
            write_comparisons(output, [results], call.columns, with_ids=with_ids)
