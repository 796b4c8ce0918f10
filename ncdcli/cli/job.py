"""One run of a command: from its parsed options to the objects that the library works with."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import click

from ncdcli import own_files
from ncdcli.cli.options import count
from ncdcli.cli.run_state import Run
from ncdcli.engine.heap import keep_freed_memory
from ncdcli.engine.metrics import TABLE_METRICS
from ncdcli.errors import NcdError, UsageError
from ncdcli.output.destination import destination

if TYPE_CHECKING:
    from ncdcli.analysis.splits import Pool
    from ncdcli.engine.workers import Workers
    from ncdcli.records.batch import Layout, Records
    from ncdcli.settings import Settings

Made = TypeVar("Made")

_OUTPUTS = {"output": "-o", "plot": "--plot", "checkpoint": "--checkpoint"}


class Job:
    """One run of a command: its options as attributes, and the objects that they describe."""

    def __init__(self, run: Run, options: dict[str, Any]) -> None:
        self.run = run
        self.options = options

    def __getattr__(self, name: str) -> Any:
        return self.options[name]

    def _make(self, kind: type[Made], **given: Any) -> Made:
        names = (name for name in kind.__annotations__ if name in self.options)
        return kind(**{name: self.options[name] for name in names} | given)

    def settings(self, **given: Any) -> Settings:
        from ncdcli.settings import Settings

        return self._make(Settings, **given)

    def workers(self) -> Workers:
        from ncdcli.engine.workers import Workers

        return self._make(Workers)

    def layout(self, **given: Any) -> Layout:
        from ncdcli.records.batch import Layout

        if self.null and self.input_format not in (None, "paths"):
            raise UsageError(f"-0 does not apply to -i {self.input_format}; use -i paths")
        keep = "record" in (self.options.get("columns") or ())
        usual = {"format": self.input_format, "header": self.input_header, "keep": keep}
        usual |= {"table": self.metric in TABLE_METRICS, "ignore": self.options.get("ignore") or ()}
        layout = self._make(Layout, **usual | given)
        self.refuse(
            "to a table; use --ignore" if layout.table else "to text",
            "text" if layout.table else "ignore",
        )
        return layout

    @contextmanager
    def destination(self) -> Iterator[BinaryIO]:
        """The output. A file is not replaced by one that lacks an input, or Make would trust it."""
        with destination(self.output) as stream:
            yield stream
            if self.run.skipped and self.output not in (None, "-"):
                raise NcdError(f"{self.output}: not written; use > to keep what could be read")

    def collections(self) -> tuple[Records, Records | None]:
        """The inputs, and what --against names."""
        from ncdcli.records import sources

        against = self.options.get("against")
        if against and "-" in against and "-" in (self.inputs or "-"):
            raise UsageError("standard input cannot be both the input and --against")
        return sources.collections(self.inputs, against or (), self.layout(), self.run.skip)

    def pool(self, **layout: Any) -> Pool:
        """The rows of --train and --test."""
        from ncdcli.analysis.splits import Pool
        from ncdcli.records import sources

        if "-" in self.train and "-" in self.test:
            raise UsageError("standard input cannot be both --train and --test")
        train = sources.labelled(self.train, self.layout(**layout), self.run.skip)
        alike = self.layout(**layout, shape=train.shape)
        test = sources.labelled(self.test, alike, self.run.skip) if self.test else None
        return Pool.of(train, test, self.seed, self.exact_labels, self.cut and not alike.table)

    def given(self, *names: str) -> list[str]:
        """The flags, among these options, that the user typed."""
        context = click.get_current_context()
        return [
            max(option.opts, key=len)
            for option in context.command.params
            if option.name in names
            and context.get_parameter_source(option.name) == click.core.ParameterSource.COMMANDLINE
        ]

    def refuse(self, where: str, *names: str) -> None:
        """Make it a usage error to give any of these options."""
        if flags := self.given(*names):
            raise UsageError(f"{flags[0]} does not apply {where}")


def runs_job(function: Callable[[Job], None]) -> Callable[..., None]:
    """Add the options of every working command, and hand the function a `Job`."""

    @count("-j", "--jobs", help="Workers.  [default: the CPUs available]")
    @click.option("-q", "--quiet", is_flag=True, help="No progress and no warnings.")
    @click.option("-v", "--verbose", is_flag=True, help="Say what is being done.")
    @functools.wraps(function)
    def command(quiet: bool, verbose: bool, **options: Any) -> None:
        run: Run = click.get_current_context().obj
        run.start(quiet, verbose)
        own_files.declare({flag: options.get(name) for name, flag in _OUTPUTS.items()})
        keep_freed_memory()
        function(Job(run, options))

    return command
