"""`ncd train`"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Unpack

import click

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, invoked
from ncdcli.core.destination import destination
from ncdcli.core.errors import UsageError
from ncdcli.core.own_files import identity_of

if TYPE_CHECKING:
    from ncdcli.jobs.options import TrainOptions


def _check_output(path: str | None, train: Sequence[str], rules: bool, method: str | None) -> None:
    from ncdcli.storage.models import is_model

    if not rules and (not path or (path == "-" and os.isatty(1))):
        raise UsageError("name the model's file with -o MODEL")
    if rules and (method not in ("tree", "forest") or path == "-"):
        raise UsageError("--rules prints the trees of -m tree or -m forest on standard output")
    if "-" in train and path and identity_of(path) and os.path.getsize(path) and not is_model(path):
        raise UsageError(f"{path} is no model, and may be the input; write elsewhere")


@click.command("train", cls=options.Command)
@options.training()
@options.unlabelled
@click.option("-o", "--output", type=options.PATH, metavar="MODEL", help="Write the model here.")
@options.rules
@options.method()
@options.reading
@invoked
def command(
    call: Invocation,
    train: Sequence[str],
    unlabelled: Sequence[str] = (),
    rules: bool = False,
    **given: Unpack[TrainOptions],
) -> None:
    """Save a classifier for 'ncd classify --model'.

    The file appears whole or not at all, and is the same bytes for the same input.

    \b
    Examples:
      ncd train --train train.tsv -m mix -o model.ncd
      ncd train --train train.tsv -m tree --depth 4 --rules
    """
    from ncdcli.jobs import classify
    from ncdcli.jobs.inputs import Source
    from ncdcli.writers.rows import write_lines

    _check_output(call.output, train, rules, given.get("method"))
    with destination(call.output) if call.output else nullcontext() as stream:
        more = call.unlabelled(unlabelled, *train)
        classifier = classify.train(Source(*train, **call.layout), unlabelled=more, **given)
        if stream:
            classifier.write(stream)
    if rules:
        with destination(None) as stream:
            write_lines(stream, classifier.rules())
