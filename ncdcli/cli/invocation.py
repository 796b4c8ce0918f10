"""Makes a command of a function, which is told how to read its inputs and where to write."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ncdcli.cli import options
from ncdcli.cli.parser import Command, Option
from ncdcli.cli.run_state import Run
from ncdcli.core import own_files
from ncdcli.core.destination import destination
from ncdcli.core.errors import NcdError, UsageError
from ncdcli.parallel.heap import keep_freed_memory
from ncdcli.writers import repeats_input
from ncdcli.writers.suffixes import TABLE_FORMATS, format_for

if TYPE_CHECKING:
    from ncdcli.jobs.source import LayoutOptions, Source
    from ncdcli.writers.output import Output

_OUTPUTS = {"output": "-o", "plot": "--plot", "checkpoint": "--checkpoint", "names": "--names"}
_INCIDENTAL = ("scheduler", "jobs")  # they change no result, so `-v` does not repeat them


def _is_on_disk(path: str) -> bool:
    return path != "-" and (os.path.isfile(path) or os.path.isdir(path))


class Invocation(NamedTuple):
    run: Run
    layout: LayoutOptions
    inputs: Sequence[str] = ()
    format: str = "tsv"
    output: str | None = None
    header: bool = False
    columns: Sequence[str] = ()
    plot: str | None = None

    def source(self, paths: Sequence[str]) -> Source:
        from ncdcli.jobs.source import Source

        keep = any(map(repeats_input, self.columns))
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
        from ncdcli.writers.output import Output

        is_file = self.output not in (None, "-")
        has_end = bool(self.inputs) and all(map(_is_on_disk, self.inputs))
        joins_files = len(self.inputs) > 1 or any(map(os.path.isdir, self.inputs))
        with destination(self.output) as stream:
            yield Output(stream, self.format, self.header, is_file or has_end, joins_files)
            if self.run.skipped and is_file:
                raise NcdError(f"{self.output}: not written; use > to keep what could be read")


def _format_of_output(command: Command, given: Mapping[str, Any], formats: Sequence[str]) -> str:
    """A command with no `-f` saves a model or an index, which no table's name would suit."""
    option = command.options.get("format")
    offered = (*formats, *getattr(option.type, "choices", ())) if option else ()
    return format_for(given["output"], given.get("format"), offered)


def _invoke(
    function: Callable[..., None],
    formats: Sequence[str],
    inputs: Sequence[str] = (),
    **values: Any,
) -> None:
    context = click.get_current_context()
    command, run = context.command, context.obj
    assert isinstance(command, Command)
    given = command.given(values)
    run.start(quiet=given.pop("quiet", False), verbose=given.pop("verbose", False))
    repeated = {name: value for name, value in given.items() if name not in _INCIDENTAL}
    run.record_choices(functools.partial(command.words, repeated))
    if "output" in given:
        given["format"] = _format_of_output(command, given, formats)
    if "plot" in given:
        from ncdcli.writers import plots

        plots.check(given["plot"])
    own_files.declare({flag: given.get(name) for name, flag in _OUTPUTS.items()})
    keep_freed_memory()
    if "given" in given:
        from ncdcli.jobs.source import Source

        given["given"] = Source(*given["given"])
    layout: Any = {key: given.pop(name) for name, key in options.LAYOUT.items() if name in given}
    shared = {name: given.pop(name) for name in Invocation._fields if name in given}
    function(Invocation(run, layout, inputs, **shared), **given)


def subcommand(
    name: str,
    sections: Mapping[str, Sequence[Option]],
    *,
    running: Sequence[Option],
    inputs: str | None = "[INPUT]...",
    formats: Sequence[str] = TABLE_FORMATS,
) -> Callable[[Callable[..., None]], Command]:
    """The function gets an `Invocation`, and then the typed options that are not part of that.

    The options for `running` form the last section. `inputs` is how the help shows the arguments.
    The name after `-o` may ask for any of `formats`, as well as for those that `-f` offers.
    """
    argument = click.Argument(["inputs"], nargs=-1, type=options.PATH, metavar=inputs)
    sections = {**sections, "Running": (*running, options.QUIET, options.VERBOSE)}

    def make(function: Callable[..., None]) -> Command:
        callback = functools.wraps(function)(functools.partial(_invoke, function, formats))
        return Command(name, callback, [argument] if inputs else [], sections)

    return make
