"""`ncd ablate`"""

from collections.abc import Sequence
from typing import Any

import click

from ncdcli.classifiers import METHODS
from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import COUNT
from ncdcli.cli.parser import Option, Suggested
from ncdcli.core.errors import UsageError
from ncdcli.jobs import VARIED
from ncdcli.readers import INPUTS

# To name a method or a compressor is to score only that one, so neither has a default here.
_METHOD = Option(
    "-m, --method NAME", "Score only this method and the baselines.", click.Choice(list(METHODS))
)
_COMPRESSOR = options.compressor("Score only this compressor and the baselines.", default=None)
_VARIANTS = (
    options.train(),
    options.TEST,
    Option(
        "--vary NAME[=LIST]",
        f"Compare the usual values of one setting, or those in LIST. NAME is one of "
        f"{', '.join(VARIED)}. Repeat it to try every combination.",
        Suggested(VARIED),
        repeats=True,
    ),
    Option(
        "--sample N",
        "Score a sample of N rows, or all rows if N is 0. By default the sample takes about a "
        "minute.",
        click.IntRange(min=0),
    ),
    options.SHOT_TRIALS,
    Option("--per-item", "Print each item's nearest neighbour, and not the scores."),
)
_TRAINING = (_METHOD, *options.TRAINING)
_NEIGHBOURS = options.neighbours(_COMPRESSOR)
_NOT_FOR_AXIOMS = [
    str(option.name)
    for option in (*_VARIANTS, *_TRAINING, *_NEIGHBOURS, *options.OTHER_METHODS)
    if option not in (_COMPRESSOR, options.COMBINER)
]
_SECTIONS = {
    "Main options": _VARIANTS,
    "Testing a compressor": (
        Option(
            "--axioms",
            "Test each compressor against the axioms of a normal one, on pieces of each FILE.",
            excludes=_NOT_FOR_AXIOMS,
        ),
        Option(
            "--largest N", "Try pieces of up to N bytes.", COUNT, default=1 << 21, needs="axioms"
        ),
    ),
    "Output": (*options.writing("table"), options.plot("the results")),
    "Input": (
        options.input_format([name for name in INPUTS if name != "lines"]),
        options.NULL,
        options.TEXT,
        options.LABEL,
        *options.FILE_DETAILS,
    ),
    "Training": _TRAINING,
    "Nearest neighbours (-m knn)": _NEIGHBOURS,
    "Other methods": options.OTHER_METHODS,
}


@subcommand("ablate", _SECTIONS, running=options.LONG_RUNS, inputs="[FILE]...")
def command(
    call: Invocation,
    train: Sequence[str] = (),
    test: Sequence[str] = (),
    axioms: bool = False,
    **given: Any,
) -> None:
    """Compare compressors, stages or methods on your data.

    By default it scores phrase, the whole compressors, their single stages and three baselines.
    Without --test it uses leave-one-out, or ten folds for whatever is fitted to the labels.

    \b
    Examples:
      ncd ablate --train train.tsv -f table
      ncd ablate --train train.tsv --vary compressor=phrase,gzip --vary shots
      ncd ablate --axioms big.bin other.bin -f table
    """
    if axioms and not call.inputs:
        raise UsageError("--axioms needs files, as in: ncd ablate --axioms FILE...")
    if not axioms and (call.inputs or not train):
        raise UsageError("give --train FILE, or --axioms FILE...")

    from ncdcli.jobs import ablate
    from ncdcli.writers import charts

    with call.writing() as output:
        table: ablate.AxiomTable | ablate.AblationTable
        if axioms:
            table = ablate.axioms(call.source(call.inputs), **given)
            if call.plot:
                charts.self_distances(call.plot, table)
        else:
            table = ablate.ablate(call.source(train), test=call.source_if_any(test), **given)
            if call.plot:
                charts.ablation(call.plot, table)
        output._replace(header=True).write_rows(table.columns, table.rows)
