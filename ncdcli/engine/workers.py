"""The one place where work is spread: inline, on threads, or on processes.

Results come back in the order of their tiles, and tiles never depend on the number of workers,
so the output is the same for any number.
"""

from __future__ import annotations

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ncdcli.errors import UsageError
from ncdcli.progress import track

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ncdcli.engine.backends import Backend

Result = TypeVar("Result")

_INLINE_SECONDS = 0.05  # about what starting processes costs; a shorter job never starts them


def available_cpus() -> int:
    """The CPUs that this process may use, by its affinity and its container's quota."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as limits:
        quota, period = map(int, limits.read().split())
        count = min(count, -(-quota // period))
    return count


@dataclass(frozen=True)
class Workers:
    """Where work runs: on `jobs` local workers, by default one for each available CPU."""

    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError("the number of jobs must be at least 1")

    def pool(self, task: Callable[[Any], Result], *, threads: bool) -> Pool[Result]:
        """Workers that hold one task, for several calls of `map`."""
        return Pool(self, task, threads)

    def map(
        self, task: Callable[[Any], Result], tiles: Sequence[Any], what: str, *, threads: bool
    ) -> Iterator[Result]:
        """The task's result for each tile. `threads` says that the task releases the GIL."""
        with self.pool(task, threads=threads) as pool:
            yield from pool.map(tiles, what)


class Pool(Generic[Result]):
    """Runs tiles inline until the job proves long enough, and only then starts workers."""

    def __init__(self, workers: Workers, task: Callable[[Any], Result], threads: bool) -> None:
        self._jobs = workers.jobs or available_cpus()
        self._task = task
        self._threads = threads
        self._inline_seconds = 0.0
        self._backend: Backend | None = None

    def __enter__(self) -> Pool[Result]:
        return self

    def __exit__(self, *error: object) -> None:
        if self._backend:
            self._backend.close()

    def map(self, tiles: Sequence[Any], what: str) -> Iterator[Result]:
        with track(what, len(tiles)) as advance:
            for result in self._results(deque(tiles)):
                advance(1)
                yield result

    def _results(self, waiting: deque[Any]) -> Iterator[Result]:
        # Inline tiles also load or compile the kernels once, before any worker needs them.
        patience = 0 if self._threads else _INLINE_SECONDS
        while waiting and (len(waiting) == 1 or self._jobs == 1 or self._inline_seconds < patience):
            started = time.perf_counter()
            result = self._task(waiting.popleft())
            self._inline_seconds += time.perf_counter() - started
            yield result
        if not waiting:
            return
        from ncdcli.engine import backends

        if self._backend is None:
            kind = backends.Threads if self._threads else backends.Processes
            self._backend = kind(self._task, self._jobs)
        running: deque[Future[Result]] = deque()
        with self._backend.failures():
            while waiting or running:
                while waiting and len(running) < 4 * self._backend.size:
                    running.append(self._backend.submit(waiting.popleft()))
                yield running.popleft().result()
