"""The options that commands share, each defined once."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import click

from ncdcli.classifiers import METHODS
from ncdcli.cli.parser import Listed, Option, Suggested
from ncdcli.compressors import COMPRESSORS
from ncdcli.compressors.combiners import COMBINERS
from ncdcli.core.settings import METRICS, TABLE_METRICS, TABLE_SEARCHES, VOTES, Settings
from ncdcli.jobs import TRIALS
from ncdcli.readers import INPUTS
from ncdcli.writers import column_named

PATH = click.Path(allow_dash=True, readable=False)  # the readers report what is wrong with a path
COUNT = click.IntRange(min=1)
DISTANCE = click.FloatRange(min=0)

# Measuring


def compressor(help: str, default: str | None = "auto") -> Option:
    text = f"{help} 'ncd compressors' lists the names. A level may follow, as in zstd:19."
    return Option("-c, --compressor NAME", text, Suggested(["auto", *COMPRESSORS]), default=default)


COMPRESSOR = compressor("Measure with this compressor.")
METRIC = Option(
    "--metric NAME",
    "Turn compressed sizes into a distance by this formula.",
    click.Choice(["auto", *METRICS]),
    default="auto",
)
METRIC_OR_TABLE = Option(
    "--metric NAME",
    "Use this distance. With hamming or heom, rows are compared cell by cell, and not as text.",
    click.Choice(["auto", *METRICS, *TABLE_METRICS]),
    default="auto",
)
COMBINER = Option(
    "--combiner NAME",
    "Join each pair by space, concat, interleave or shuffle before it is compressed. The last two "
    "take a block size, as in shuffle:4K. It needs a real compressor, such as gzip, "
    "which otherwise joins texts by space and files by concat.",
    Suggested(COMBINERS),
)
GIVEN = Option(
    "--given PATH",
    "Ignore whatever this file or folder holds, such as starter code.",
    PATH,
    repeats=True,
)
SHORTLIST = Option(
    "--shortlist N",
    "Speed up a compressor such as gzip: compare each item with only the N candidates that phrase "
    "finds nearest.",
    COUNT,
)
RAW = Option("--raw", "Print the textbook value, with the first item first and no correction.")
CATEGORICAL = Option(
    "--categorical LIST",
    "With heom, treat the numbers in these columns as categories.",
    Listed(click.STRING),
    repeats=True,
)
SEARCH = Option(
    "--search NAME",
    "With hamming or heom, search the rows in this way. Both ways find the same neighbours, "
    "and linear is used unless you name the other.",
    click.Choice(TABLE_SEARCHES),
)
AGAINST = Option(
    "--against INPUT",
    "Compare the items with this collection or index, and not with each other. Repeat it for "
    "several files.",
    PATH,
    repeats=True,
)

# Training


def train(required: bool = False) -> Option:
    text = (
        "Learn from these labelled rows, or from a folder with a file or subfolder for each class. "
        "Repeat it for several files."
    )
    return Option("--train FILE|DIR", text, PATH, repeats=True, required=required)


def model(help: str, *also_excluded: str) -> Option:
    settings = [field.name for field in fields(Settings)]
    excluded = ["unlabelled", *also_excluded, *settings]
    return Option("--model FILE", help, PATH, excludes=excluded, why=", which is already trained")


TEST = Option("--test FILE|DIR", "Score the answers on these labelled rows.", PATH, repeats=True)
SHOT_TRIALS = Option("--trials N", "Draw the shots N times at random.", COUNT, default=TRIALS)
RULES = Option("--rules", "Print the rules that -m tree or -m forest has learnt.")
SEED = Option("--seed N", "Seed every random choice.", click.IntRange(min=0), default=0)
METHOD = Option(
    "-m, --method NAME",
    "Classify by this method. The most accurate is usually mix.",
    click.Choice(list(METHODS)),
    default="knn",
)
UNLABELLED = Option(
    "--unlabelled FILE",
    "Also learn from these texts, which need no labels. They may be the queries.",
    PATH,
    repeats=True,
)
TRAINING = (
    Option("--balanced", "Give every class the same weight, whatever its size."),
    Option("--cut/--no-cut", "Cut few or large training texts into passages.", default=True),
    Option(
        "--exact-labels",
        "Do not merge labels or categories that differ only in spelling, such as Yes and yes. "
        "Also take numbers as classes even if they look like measurements.",
    ),
    SEED,
)
K = Option("-k N", "Let N neighbours vote. By default the number depends on the data.", COUNT)


def neighbours(compressor: Option = COMPRESSOR, k: Option = K) -> Sequence[Option]:
    vote = Option(
        "--vote NAME",
        "Count the votes in this way. By default they are weighted, except with hamming or heom.",
        click.Choice(VOTES),
    )
    return compressor, k, METRIC_OR_TABLE, vote, SHORTLIST, COMBINER, CATEGORICAL, SEARCH


OTHER_METHODS = (
    Option("--order N", "In ppm and mix, use N bytes of context, 0 to 6.", click.INT, default=4),
    Option("--depth N", "In tree and forest, make at most N tests on a path.", COUNT),
    Option(
        "--min-leaf N",
        "In tree and forest, keep at least N rows in a leaf. By default N grows with the data.",
        COUNT,
    ),
    Option("--trees N", "In forest, grow N trees.", COUNT, default=100),
    Option(
        "--dictionaries N",
        "In dict, make N dictionaries for each class.",
        COUNT,
        default=3,
    ),
    Option(
        "--dict-size N",
        "In dict, train each dictionary down to N bytes. By default it is raw text.",
        COUNT,
    ),
    Option("--level N", "In dict, use this level of zstd.", COUNT, default=6),
)

# Reading


def input_format(formats: Sequence[str] = INPUTS, of: str = "the input") -> Option:
    text = f"Read {of} in this format. By default a file's name or first line shows it."
    return Option("-i, --input NAME", text, click.Choice(formats), name="input_format")


NULL = Option("-0, --null", "Read a list of paths that end with NUL, as find -print0 writes.")
LABEL = Option("--label COLUMN", "Take the label from this column.")
LABEL_SEPARATOR = Option(
    "--label-separator TEXT", "Split the label's cell at this text, if a row has several labels."
)
TEXT = Option(
    "--text COLUMN",
    "Take the text from this column, by name or by number from 1. Repeat it to join several. By "
    "default the text is the columns with names such as text or body, or else all columns but the "
    "id and the label.",
    repeats=True,
)
FILE_DETAILS = (
    Option("--id COLUMN", "Take each row's id from this column."),
    Option("--ignore LIST", "Leave these columns out.", Listed(click.STRING), repeats=True),
    Option(
        "--input-header/--no-input-header",
        "Say whether the first row names the columns. By default the rows show it.",
    ),
    Option("--sheet NAME", "Read this sheet of a workbook, by name or by number."),
    Option(
        "--encoding NAME",
        "Read text in this encoding. UTF-8, UTF-16 and Windows-1252 need no option.",
    ),
    Option(
        "--bytes",
        "Take each file whole and as it is stored. Nothing is unpacked or parsed.",
        name="as_bytes",
    ),
)
ITEM_DETAILS = (
    NULL,
    TEXT,
    Option("--label COLUMN", "Treat this column as a label, which is not part of the text."),
    *FILE_DETAILS,
)
READING_ITEMS = (input_format(), *ITEM_DETAILS)
# Lines and lists of paths have no labels. With `files`, the folders give the labels.
LABELLED_FORMATS = [name for name in INPUTS if name not in ("lines", "folders", "paths")]
READING_LABELLED = (input_format(LABELLED_FORMATS), TEXT, LABEL, LABEL_SEPARATOR, *FILE_DETAILS)

# Each option of reading, with the keyword that `Source` has for it.
LAYOUT = {str(x.name): str(x.name).removeprefix("input_") for x in (NULL, *READING_LABELLED)}
# What an input of a fixed form, such as a matrix, has no use for.
LAYOUT_BUT_ENCODING = [name for name in LAYOUT if name != "encoding"]

# Writing


class _ColumnName(Suggested):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value:
            self.fail("a name is empty", param, ctx)
        return column_named(value, self.choices)


OUTPUT = Option(
    "-o, --output FILE",
    "Write to this file, in the format that its name ends with: .csv, .tsv, .json, .jsonl, .xlsx "
    "or .parquet. A further .gz, .bz2, .xz, .zst or .lz4 compresses it. The file is replaced only "
    "when the output is whole.",
    PATH,
)
HEADER = Option("--header", "Start TSV output with a row of column names, as CSV always does.")


def writing(*more_formats: str) -> Sequence[Option]:
    formats = click.Choice(["tsv", "csv", "json", *more_formats])
    text = "Print in this format. Without it, the name after -o decides, or else it is tsv."
    return Option("-f, --format NAME", text, formats), OUTPUT


def columns(*names: str, needs: str | None = None) -> Option:
    text = "Print these columns, with commas between their names."
    return Option("--columns LIST", text, Listed(click.Choice(names)), needs=needs)


def columns_with_input(names: Sequence[str]) -> Option:
    text = (
        f"Print these columns, with commas between their names. Choose from {', '.join(names)}, or "
        "name a column of the input. The name record stands for all of the input's columns."
    )
    return Option("--columns LIST", text, Listed(_ColumnName(names)))


def plot(what: str) -> Option:
    return Option("--plot FILE", f"Draw {what}. The file may be SVG, PNG or PDF.", PATH)


# Running

JOBS = Option("-j, --jobs N", "Use N workers. By default there is one for each CPU.", COUNT)
SCHEDULER = Option("--scheduler ADDRESS", "Compare on the Dask cluster that this scheduler runs.")
CHECKPOINT = Option(
    "--checkpoint DIR",
    "Keep finished work in this folder, so that an interrupted run can resume.",
    click.Path(file_okay=False),
)
LONG_RUNS = (JOBS, CHECKPOINT, SCHEDULER)
QUIET = Option("-q, --quiet", "Show no progress and no warnings.")
VERBOSE = Option(
    "-v, --verbose", "Say what is being done, and end with the options that repeat the run."
)
