"""Work reports how far it is, and what it chose. Nobody listens unless the command line does."""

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
    """A context that gives a function to call with each number of steps done."""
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
    """Record a choice as the options that would ask for it, for the line that `-v` ends with.

    An option that two parts of a run chose differently is left out of that line. So is one that
    some part gives as `None`, to say that no value of it would do.
    """
    if record := recorder.get():
        record(options)


waiter: ContextVar[Callable[[str], None] | None] = ContextVar("waiter", default=None)


def waiting_for(what: str) -> None:
    """Say why nothing seems to happen, for a terminal."""
    if tell := waiter.get():
        tell(what)
