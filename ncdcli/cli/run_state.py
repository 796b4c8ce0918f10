"""What a run says on standard error, and what it must remember for its exit status."""

import os
import shlex
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache

from ncdcli.core import progress
from ncdcli.core.errors import NcdWarning


def say(message: str) -> None:
    from ncdcli.writers.rows import printable

    with suppress(OSError):  # with standard error gone there is nobody to tell
        os.write(2, f"ncd: {printable(message)}\n".encode())


def describe(error: OSError) -> str:
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}" if error.filename is not None else cause


def _quoted(word: str) -> str:
    """One word for a shell, on one line."""
    if word.isprintable():
        return shlex.quote(word)
    escapes = "".join(f"\\{byte:03o}" for byte in os.fsencode(word))
    return f"$'{escapes}'"


class Run:
    def __init__(self) -> None:
        self.verbose = False
        self.quiet = False
        self.skipped = False
        self._warned: set[str] = set()
        self._chosen: dict[str, object] = {}
        self._spell: Callable[[Mapping[str, object]], list[str]] | None = None

    def start(self, quiet: bool, verbose: bool) -> None:
        self.quiet, self.verbose = quiet, verbose
        warnings.showwarning = self._warn
        warnings.simplefilter("always", NcdWarning)
        if verbose:
            progress.listener.set(say)
        if not quiet and os.isatty(2):
            from ncdcli.writers.progress_bars import progress_bar

            progress.display.set(progress_bar)
            progress.waiter.set(cache(say))  # each reason is given once

    def record_choices(self, spell: Callable[[Mapping[str, object]], list[str]]) -> None:
        """`spell` turns what the job chose into the arguments that repeat the run."""
        if self.verbose:
            self._spell = spell
            progress.recorder.set(self._record)

    def _record(self, choices: Mapping[str, object]) -> None:
        for name, value in choices.items():
            if self._chosen.setdefault(name, value) != value:
                self._chosen[name] = None  # no one value of the option would do

    def say_options(self) -> None:
        """The last line of `-v`. It is said once, though a signal may end the run in two ways."""
        spell, self._spell = self._spell, None
        if spell:
            say("options: " + " ".join(map(_quoted, spell(self._chosen))))

    def _warn(
        self, message: Warning | str, category: type[Warning], *_: object, **__: object
    ) -> None:
        wanted = self.verbose or (issubclass(category, NcdWarning) and not self.quiet)
        if wanted and str(message) not in self._warned:
            self._warned.add(str(message))
            say(f"warning: {message}")

    def report(self, message: str) -> None:
        """Tell a person at a terminal. Under cron, a good run says nothing."""
        if self.verbose or (not self.quiet and os.isatty(2)):
            say(message)

    def skip(self, error: OSError) -> None:
        """Name an unreadable file. The run goes on, and fails at its end."""
        self.skipped = True
        say(describe(error))
