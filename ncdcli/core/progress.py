"""Hooks that report progress and choices. They do nothing unless the command line sets them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], object]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def _silent(what: str, total: int | None) -> Iterator[Advance]:
    yield lambda steps: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def track(what: str, total: int | None) -> AbstractContextManager[Advance]:
    """Return a context manager that yields a function to call with each count of steps done."""
    return display.get()(what, total)


listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def note(message: str) -> None:
    """Say what was chosen, for `-v`."""
    if listen := listener.get():
        listen(message)


recorder: ContextVar[Callable[[Mapping[str, object]], None] | None] = ContextVar(
    "recorder", default=None
)


def chose(**options: object) -> None:
    """Record a choice as the equivalent options, for the last line that `-v` prints.

    An option is left out of that line if two parts of a run chose different values, or if a part
    passed `None` to say that no value would reproduce its choice.
    """
    if record := recorder.get():
        record(options)


waiter: ContextVar[Callable[[str], None] | None] = ContextVar("waiter", default=None)


def waiting_for(what: str) -> None:
    """Tell a user at a terminal why there is a pause."""
    if tell := waiter.get():
        tell(what)
