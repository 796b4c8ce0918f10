"""`ncd ablate`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.errors import UsageError
from ncdcli.jobs import VARIED

if TYPE_CHECKING:
    from ncdcli.jobs.ablate import AblationTable, AxiomTable


def _axioms(call: Invocation, inputs: Sequence[str], given: dict[str, Any]) -> AxiomTable:
    from ncdcli.jobs.ablate import AxiomOptions, axioms
    from ncdcli.jobs.options import refuse
    from ncdcli.writers import charts

    applicable = ("largest", *AxiomOptions.__annotations__)
    refuse("to --axioms", **{name: x for name, x in given.items() if name not in applicable})
    if not inputs:
        raise UsageError("--axioms needs files, as in: ncd ablate --axioms FILE...")
    table = axioms(call.source(inputs), **given)
    if call.plot:
        charts.self_distances(call.plot, table)
    return table


def _variants(call: Invocation, inputs: Sequence[str], given: dict[str, Any]) -> AblationTable:
    from ncdcli.jobs.ablate import ablate
    from ncdcli.jobs.options import refuse
    from ncdcli.writers import charts

    refuse("without --axioms", largest=given.get("largest"))
    train, test = given.pop("train", ()), given.pop("test", ())
    if inputs or not train:
        raise UsageError("give --train FILE, or --axioms FILE...")
    table = ablate(call.source(train), test=call.source_if_any(test), **given)
    if call.plot:
        charts.ablation(call.plot, table)
    return table


@click.command("ablate", cls=options.Command)
@click.argument("inputs", nargs=-1, type=options.PATH, metavar="[FILE]...")
@options.training(required=False)
@options.testing
@click.option(
    "--vary",
    type=options.Suggested(VARIED),
    multiple=True,
    metavar="NAME[=LIST]",
    help=f"What to compare; repeat to cross: {', '.join(VARIED)}.",
)
@options.trials
@click.option(
    "--sample",
    type=click.IntRange(min=0),
    metavar="N",
    help="Use N rows, or all for 0.  [default: as many as take about a minute]",
)
@click.option("--per-item", is_flag=True, help="Print each item's nearest neighbour instead.")
@click.option("--axioms", is_flag=True, help="Test compressors for normality on the FILEs instead.")
@options.count(
    "--largest", help="The longest piece that --axioms tries, in bytes.  [default: 2 MiB]"
)
@options.method()
@options.reading
@options.writing("table")
@options.plot("the results")
@options.scheduler
@options.checkpoint
@invoked
def command(
    call: Invocation, inputs: Sequence[str] = (), axioms: bool = False, **given: Any
) -> None:
    """Show which compressor, stage or method does the work on your data.

    By default it scores the single stages, the whole compressors, phrase and three baselines.
    Without --test it uses leave-one-out, or ten folds for whatever is fitted to the labels.

    \b
    Examples:
      ncd ablate --train train.tsv -f table
      ncd ablate --train train.tsv --vary compressor=phrase,gzip --vary shots --plot shots.svg
      ncd ablate --axioms big.bin other.bin -f table
    """
    from ncdcli.writers.rows import write_table

    with call.writing() as output:
        table = _axioms(call, inputs, given) if axioms else _variants(call, inputs, given)
        write_table(output._replace(header=True), table.columns, table.rows)
