"""`ncd train`"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Unpack

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand
from ncdcli.cli.options import PATH
from ncdcli.cli.parser import Option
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


_SECTIONS = {
    "Main options": (
        options.train(required=True),
        Option("-o, --output MODEL", "Save the model in this file.", PATH),
        options.RULES,
    ),
    "Input": options.READING_LABELLED,
    "Training": (options.METHOD, options.UNLABELLED, *options.TRAINING),
    "Nearest neighbours (-m knn)": options.neighbours(),
    "Other methods": options.OTHER_METHODS,
}


@subcommand("train", _SECTIONS, running=[options.JOBS], inputs=None)
def command(
    call: Invocation,
    train: Sequence[str],
    unlabelled: Sequence[str] = (),
    rules: bool = False,
    **given: Unpack[TrainOptions],
) -> None:
    """Save a classifier for 'ncd classify --model'.

    It learns from labelled examples, such as lines of label<TAB>text. The model's file appears
    whole or not at all, and the same input always gives the same bytes.

    \b
    Examples:
      ncd train --train train.tsv -o model.ncd
      ncd train --train train.csv --text body --label topic -m mix -o model.ncd
      ncd train --train train.tsv -m tree --depth 4 --rules
    """
    from ncdcli.jobs import classify
    from ncdcli.jobs.source import Source
    from ncdcli.writers.rows import write_lines

    _check_output(call.output, train, rules, given.get("method"))
    with destination(call.output) if call.output else nullcontext() as stream:
        texts = call.unlabelled(unlabelled, *train)
        classifier = classify.train(Source(*train, **call.layout), unlabelled=texts, **given)
        if stream:
            classifier.write(stream)
    if rules:
        with destination(None) as stream:
            write_lines(stream, classifier.rules())
