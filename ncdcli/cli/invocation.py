"""What a command gets beside its own options: how to read its inputs, and where to write."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ncdcli.cli.options import LAYOUT, count
from ncdcli.cli.run_state import Run
from ncdcli.core import own_files
from ncdcli.core.destination import destination
from ncdcli.core.errors import NcdError, UsageError
from ncdcli.parallel.heap import keep_freed_memory

if TYPE_CHECKING:
    from ncdcli.jobs.inputs import LayoutOptions, Source
    from ncdcli.writers.rows import Output

_OUTPUTS = {"output": "-o", "plot": "--plot", "checkpoint": "--checkpoint", "names": "--names"}


class Invocation(NamedTuple):
    run: Run
    layout: LayoutOptions
    format: str = "tsv"
    output: str | None = None
    header: bool | None = None
    columns: Sequence[str] = ()
    plot: str | None = None

    def source(self, paths: Sequence[str]) -> Source:
        from ncdcli.jobs.inputs import Source

        keep = not {"record", "neighbour_record"}.isdisjoint(self.columns)
        return Source(*paths, on_unreadable=self.run.skip, keep_originals=keep, **self.layout)

    def source_if_any(self, paths: Sequence[str]) -> Source | None:
        return self.source(paths) if paths else None

    def unlabelled(self, paths: Sequence[str], *others: str) -> Source | None:
        """`others` are the paths of every other input."""
        if "-" in paths and "-" in others:
            raise UsageError("standard input cannot be both --unlabelled and another input")
        return self.source(paths).for_unlabelled() if paths else None

    @contextmanager
    def writing(self) -> Iterator[Output]:
        """The output. A file is not replaced by one that lacks an input, or Make would trust it."""
        from ncdcli.writers.rows import Output

        with destination(self.output) as stream:
            yield Output(stream, self.format, bool(self.header))
            if self.run.skipped and self.output not in (None, "-"):
                raise NcdError(f"{self.output}: not written; use > to keep what could be read")


def _given(context: click.Context, parameters: dict[str, Any]) -> dict[str, Any]:
    """Only what the user typed, so that every default is the job's own."""
    typed = click.core.ParameterSource.COMMANDLINE
    return {
        name: x for name, x in parameters.items() if context.get_parameter_source(name) is typed
    }


def invoked(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options of every working command. Call it with an `Invocation` and what is left."""

    @count("-j", "--jobs", help="Workers.  [default: the CPUs available]")
    @click.option("-q", "--quiet", is_flag=True, help="No progress and no warnings.")
    @click.option("-v", "--verbose", is_flag=True, help="Say what is being done.")
    @functools.wraps(function)
    def command(quiet: bool, verbose: bool, **parameters: Any) -> None:
        context = click.get_current_context()
        run: Run = context.obj
        run.start(quiet, verbose)
        given = _given(context, parameters)
        own_files.declare({flag: given.get(name) for name, flag in _OUTPUTS.items()})
        keep_freed_memory()
        layout: Any = {key: given.pop(name) for name, key in LAYOUT.items() if name in given}
        if "given" in given:
            from ncdcli.jobs.inputs import Source

            given["given"] = Source(*given["given"])
        shared = {name: given.pop(name) for name in Invocation._fields if name in given}
        function(Invocation(run, layout, **shared), **given)

    return command
