"""Ctrl-C and SIGTERM end a run at once, and leave nothing behind."""

import _thread
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from ncdcli.core.destination import discard_unfinished

_GRACE_SECONDS = 0.4  # for the run to stop by itself, and still end within a second
received: list[int] = []


class Stopped(BaseException):
    """The run must end quietly. click would take KeyboardInterrupt for a failure."""

    def __init__(self, number: int) -> None:
        self.number = number


def _raise(number: int, frame: object) -> NoReturn:
    received.append(number)
    raise Stopped(number)


def die_if_interrupted() -> None:
    """Die of Ctrl-C itself. After a mere status of 130, a shell would go on with its loop."""
    if received[:1] == [signal.SIGINT]:
        import ctypes

        ctypes.CDLL(None).signal(signal.SIGINT, None)  # Python lets only its main thread do this
        os.kill(os.getpid(), signal.SIGINT)


def _watch(pipe: int, before_exit: Callable[[], None]) -> NoReturn:
    """Python runs a handler only between bytecodes, so this thread ends a long compression."""
    number = os.read(pipe, 1)[0]
    time.sleep(_GRACE_SECONDS)
    discard_unfinished()
    received.append(number)
    before_exit()
    die_if_interrupted()
    os._exit(128 + number)  # worker processes end when they see their parent gone


def _report_unless_stopped(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops what a finaliser or a hook of `fork` raises. `_watch` then ends the run."""
    if not isinstance(unraisable.exc_value, Stopped):
        sys.__unraisablehook__(unraisable)


def stop_on_signals(before_exit: Callable[[], None]) -> None:
    """`before_exit` is called if the run does not stop by itself in time."""
    sys.unraisablehook = _report_unless_stopped
    # A terminal sends Ctrl-C to a new worker too, which must leave it to its parent.
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    _thread.start_new_thread(_watch, (reading, before_exit))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _raise)
