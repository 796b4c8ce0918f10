"""Runs a task in a child process with limits on memory and time, for input that may be hostile.

If one input breaks a limit or crashes a library, only that input is lost.
"""

import os
import pickle
import resource
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO, TypeVar

Input = TypeVar("Input")
Result = TypeVar("Result")


def _limit_memory(more_bytes: int) -> None:
    """Only Linux says how much address space is in use, and only it enforces the limit."""
    with suppress(OSError), open("/proc/self/statm") as sizes:
        wanted = int(sizes.read().split()[0]) * resource.getpagesize() + more_bytes
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or wanted < soft:
            resource.setrlimit(resource.RLIMIT_AS, (wanted, hard))


def _prepare_child(max_bytes: int) -> None:
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPROF):
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for stream in (1, 2):  # a library that aborts would print its own last words
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    _limit_memory(max_bytes)


def _received(pipe: BinaryIO) -> Iterator[object]:
    with suppress(EOFError, pickle.UnpicklingError):  # the child ended, perhaps while it wrote
        while True:
            yield pickle.load(pipe)


def _until_failure(
    task: Callable[[Input], Result], inputs: Sequence[Input], max_bytes: int, max_seconds: float
) -> list[Result]:
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.close(reading)
            _prepare_child(max_bytes)
            with open(writing, "wb") as results:
                for value in inputs:
                    signal.setitimer(signal.ITIMER_PROF, max_seconds)  # CPU time, not the clock's
                    pickle.dump(task(value), results)
                    results.flush()
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            return list(_received(pipe))  # type: ignore[arg-type]
    finally:
        with suppress(OSError):  # a caller that ignores SIGCHLD has no child left to wait for
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def map_confined(
    task: Callable[[Input], Result], inputs: Sequence[Input], max_bytes: int, max_seconds: float
) -> list[Result | None]:
    """The task's result for each input, or None where it failed or passed a limit."""
    results: list[Result | None] = []
    while len(results) < len(inputs):
        results += _until_failure(task, inputs[len(results) :], max_bytes, max_seconds)
        if len(results) < len(inputs):
            results.append(None)
    return results
