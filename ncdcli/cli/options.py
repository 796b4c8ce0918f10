"""The options that commands share, each defined once. A `default` here is only for the help."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any

import click

from ncdcli.classifiers import METHODS
from ncdcli.compressors import COMPRESSORS
from ncdcli.compressors.combiners import COMBINERS
from ncdcli.core.settings import METRICS, TABLE_METRICS, TABLE_SEARCHES, VOTES, Settings
from ncdcli.jobs import TRIALS
from ncdcli.readers import INPUTS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(allow_dash=True, readable=False)  # the readers report what is wrong with a path
COUNT = click.IntRange(min=1)


class Suggested(click.types.StringParamType):
    """Free text, with words for the shell to complete."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        from click.shell_completion import CompletionItem

        return [CompletionItem(word) for word in self.words if word.startswith(incomplete)]


class Command(click.Command):
    """Refuses two values for an option that takes one. click would keep the last in silence."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        single = [p for p in self.params if isinstance(p, click.Option) and not p.multiple]
        counting = click.Command(self.name, params=[copy.copy(p) for p in self.params])
        for option in counting.params:
            option.multiple = isinstance(option, click.Option)
        values, _, _ = counting.make_parser(ctx).parse_args(list(args))
        for option in single:
            given = values.get(option.name)
            if isinstance(given, list) and len(set(given)) > 1 and not ctx.resilient_parsing:
                flags = "/".join([max(option.opts, key=len), *option.secondary_opts])
                raise click.UsageError(f"{flags} is given twice, and takes one value", ctx)
        return super().parse_args(ctx, args)


def group(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda f, d: d(f), reversed(decorators), function)


def choice(*names: str, values: Sequence[str], help: str, **more: Any) -> Decorator:
    described = f"{help}: {', '.join(values)}."
    kind = click.Choice(values)
    return click.option(
        *names, type=kind, metavar="NAME", help=described, show_default=True, **more
    )


def count(*names: str, help: str, **more: Any) -> Decorator:
    return click.option(*names, type=COUNT, metavar="N", help=help, **more)


measure = group(
    click.option(
        "-c",
        "--compressor",
        type=Suggested(["auto", *COMPRESSORS]),
        default="auto",
        show_default=True,
        metavar="NAME[:LEVEL]",
        help="The compressor; 'ncd compressors' lists them.",
    ),
    choice(
        "--metric",
        values=("auto", *METRICS, *TABLE_METRICS),
        default="auto",
        help="The distance formula",
    ),
    click.option(
        "--combiner",
        type=Suggested(COMBINERS),
        metavar="NAME[:BLOCK]",
        help="How a pair is joined: space (default for text), concat (default for files), "
        "interleave or shuffle.",
    ),
)
shortlist = count("--shortlist", help="Rank only the N best phrase candidates with the compressor.")


def _listed(context: click.Context, option: click.Parameter, values: Sequence[str]) -> Any:
    return tuple(name.strip() for value in values for name in value.split(",")) or None


tables = group(
    click.option(
        "--categorical",
        metavar="COLUMNS",
        multiple=True,
        callback=_listed,
        help="Columns whose numbers are only names.",
    ),
    choice(
        "--search",
        values=TABLE_SEARCHES,
        help="How a table is searched; the first is faster",
    ),
    click.option(
        "--exact-labels",
        is_flag=True,
        help="Keep apart the labels, and a table's categories, that differ only as Yes and yes "
        "or 1 and 1.0 do.",
    ),
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="Seed of all random choices."
)


def method(k: Decorator | None = None) -> Decorator:
    return group(
        choice(
            "-m", "--method", values=list(METHODS), default=Settings.method, help="The classifier"
        ),
        measure,
        k or count("-k", help="How many neighbours vote.  [default: about 20]"),
        choice("--vote", values=VOTES, help="How they vote"),
        shortlist,
        tables,
        click.option(
            "--order", type=int, metavar="N", help="Bytes of PPM context, 0 to 6.  [default: 4]"
        ),
        count(
            "--dictionaries",
            help="Dictionaries for each class, for dict.  [default: 3, or 2 for long texts]",
        ),
        count("--dict-size", help="Train each dictionary down to N bytes.  [default: raw text]"),
        count("--level", help="The zstd level, for dict.  [default: 6]"),
        count("--trees", help="Trees in a forest.  [default: 100]"),
        count("--depth", help="The most tests on a path through a tree."),
        count(
            "--min-leaf", help="The fewest rows in a tree's leaf.  [default: by the number of rows]"
        ),
        click.option(
            "--cut/--no-cut",
            help="Whether references that are few or large become passages.  [default: cut]",
        ),
        click.option(
            "--balanced", is_flag=True, help="Let every class count alike, whatever its size."
        ),
        seed,
    )


rules = click.option("--rules", is_flag=True, help="Print a tree or forest as rules.")


def training(required: bool = True) -> Decorator:
    return click.option(
        "--train",
        type=PATH,
        required=required,
        multiple=True,
        metavar="FILE|DIR",
        help="Labelled rows, such as label<TAB>text, or a folder with a file or subfolder for "
        "each class. Repeat to join.",
    )


unlabelled = click.option(
    "--unlabelled",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="Learn from these texts too. It may be the file of queries.",
)
testing = click.option(
    "--test", type=PATH, multiple=True, metavar="FILE|DIR", help="Labelled rows to score."
)
trials = count("--trials", default=TRIALS, show_default=True, help="Random draws of the shots.")


def counts(*names: str, help: str) -> Decorator:
    def parse(context: click.Context, option: click.Parameter, value: str | None) -> Any:
        return (
            None if value is None else [COUNT(part, option, context) for part in value.split(",")]
        )

    return click.option(*names, metavar="N[,N...]", callback=parse, help=help)


# Each of the options below, by the name that `Source` has for it.
LAYOUT = {"input_format": "format", "input_header": "header"} | {
    name: name
    for name in (
        "null",
        "label",
        "label_separator",
        "text",
        "id",
        "sheet",
        "as_bytes",
        "encoding",
        "ignore",
    )
}
reading = group(
    choice("-i", "--input", "input_format", values=INPUTS, help="The input's format"),
    click.option("-0", "--null", is_flag=True, help="Read paths that end with NUL."),
    click.option("--label", metavar="COLUMN", help="The label's column, by name or number."),
    click.option(
        "--label-separator",
        metavar="TEXT",
        help="What lies between a row's labels, if it has several.",
    ),
    click.option(
        "--text",
        metavar="COLUMN",
        multiple=True,
        help="The text's column; repeat to join.  [default: those named as text, or else all]",
    ),
    click.option(
        "--ignore", metavar="COLUMNS", multiple=True, callback=_listed, help="Columns to leave out."
    ),
    click.option("--id", metavar="COLUMN", help="The id's column."),
    click.option(
        "--input-header/--no-input-header",
        default=None,
        help="Whether a TSV or CSV input has a header row.  [default: tell from the file]",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--bytes",
        "as_bytes",
        is_flag=True,
        help="Take files whole and as they are stored, even if they are compressed or FASTA.",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        help="The input's encoding, if it is not UTF-8, UTF-16 or Windows-1252.",
    ),
)


def writing(*formats: str) -> Decorator:
    return group(
        choice("-f", "--format", values=["tsv", "json", *formats], default="tsv", help="Output"),
        click.option("-o", "--output", type=PATH, metavar="FILE", help="Write here, atomically."),
    )


def _drawable(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None and not context.resilient_parsing:
        from ncdcli.writers import plots

        plots.check(path)
    return path


def plot(what: str) -> Decorator:
    help = f"Draw {what} into an SVG, PNG or PDF file."
    return click.option("--plot", type=PATH, metavar="FILE", callback=_drawable, help=help)


inputs = click.argument("inputs", nargs=-1, type=PATH, metavar="[INPUT]...")
against = click.option(
    "--against",
    type=PATH,
    multiple=True,
    metavar="INPUT",
    help="Compare with this collection or index instead; repeat for several files.",
)
given = click.option(
    "--given",
    type=PATH,
    multiple=True,
    metavar="PATH",
    help="What this file or folder holds, such as starter code, counts for nothing.",
)
raw = click.option("--raw", is_flag=True, help="The textbook value, first item first, uncorrected.")
header = click.option("--header", is_flag=True, help="Start TSV with a row of column names.")


def columns(*available: str) -> Decorator:
    def parse(context: click.Context, option: click.Parameter, value: str | None) -> Any:
        names = [name.strip() for name in value.split(",")] if value else []
        for name in names:
            if name not in available:
                raise click.BadParameter(f"no column {name!r}; choose from {', '.join(available)}")
        return names

    help = f"Columns to print, with commas between, from: {', '.join(available)}."
    kind = Suggested(available)
    return group(
        click.option("--columns", type=kind, metavar="LIST", callback=parse, help=help), header
    )


scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Compare on the Dask cluster of this scheduler."
)
checkpoint = click.option(
    "--checkpoint",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Keep finished work here, and resume from it.",
)
