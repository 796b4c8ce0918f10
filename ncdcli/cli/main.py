"""The `ncd` command, and the one map from errors to exit statuses."""

import atexit
import errno
import gc
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

import click

from ncdcli import __version__
from ncdcli.cli import signals
from ncdcli.cli.run_state import Run, describe, say
from ncdcli.cli.signals import Stopped
from ncdcli.core.errors import NcdError, UsageError

_COMMANDS = (
    "classify",
    "train",
    "evaluate",
    "distance",
    "nearest",
    "uniq",
    "cluster",
    "matrix",
    "index",
    "ablate",
    "compressors",
    "compile",
)
_FAILURES = (1, 2)  # any other status is success, or a signal
_TIDY_AT_EXIT = {"multiprocessing.resource_tracker", "matplotlib"}  # they have files to remove
_SIGNS_OF_NO_MEMORY = (
    "failed to map segment",
    "cannot map zero-fill pages",
    "Cannot allocate memory",
    "can't start new thread",
)


@contextmanager
def _quiet_on_closed_pipe() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # click would turn it into status 1
        raise Stopped(signal.SIGPIPE) from None


class _Commands(Mapping[str, click.Command]):
    """Loads a command's module only when it is asked for, since every run waits for that."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in _COMMANDS:
            raise KeyError(name)
        return import_module(f"ncdcli.cli.{name}").command

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


class _Group(click.Group):
    parse_args = _quiet_on_closed_pipe()(click.Group.parse_args)
    invoke = _quiet_on_closed_pipe()(click.Group.invoke)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # click would sort them, and put `ablate` first


@click.group(
    cls=_Group,
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="ncd %(version)s")
def ncd() -> None:
    """Classify, compare and cluster text and files by compression.

    Each command has help of its own, as in 'ncd classify --help'.

    \b
    Examples:
      ncd classify --train train.tsv < test.txt
      ncd distance old.bin new.bin
      ncd uniq corpus.jsonl > clean.jsonl
    """


def _status(state: Run) -> int:
    try:
        status = ncd.main(prog_name="ncd", standalone_mode=False, obj=state)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "ncd"
        say(f"{' '.join(error.format_message().split())} (see '{command} --help')")
        return 2
    except Stopped as stop:
        return 128 + stop.number
    except Exception as error:
        if signals.received:  # it arrived in the middle of something that then failed to unwind
            return 128 + signals.received[0]
        if state.verbose and not isinstance(error, NcdError | OSError):
            raise
        say(_describe(error))
        return 2 if isinstance(error, UsageError) else 1
    return status or int(state.skipped)


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Under `ulimit`, what fails first is often the loading of a library or a thread's stack."""
    while error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        if any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY):
            return True
        error = error.__cause__ or error.__context__
    return False


def _describe(error: Exception) -> str:
    if _is_out_of_memory(error):
        return "out of memory; allow more, or try less input or a smaller -j"
    if isinstance(error, NcdError):
        return str(error)
    if isinstance(error, OSError):
        return describe(error)
    return f"internal error ({error!r}); run again with -v, and report what it prints"


def run() -> NoReturn:
    # A run makes many objects and almost no cycles, so collecting and finalising only cost time.
    gc.set_threshold(200_000, 50, 100)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # -j alone decides how many cores are used
    # A standard stream that was closed must not become the next file that we open.
    while (spare := os.open(os.devnull, os.O_RDONLY)) <= 2:
        pass
    os.close(spare)
    state = Run()
    signals.stop_on_signals(before_exit=state.say_options)
    atexit.register(signals.die_if_interrupted)  # the first to be registered runs last
    status = _status(state)
    if status not in _FAILURES:
        state.say_options()
    if _TIDY_AT_EXIT.intersection(sys.modules):
        sys.exit(status)
    signals.die_if_interrupted()
    os._exit(status)
