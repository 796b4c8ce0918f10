"""The one place where work is shared out: inline, on threads, on processes, or on Dask.

Results come back in the order of their tiles, and tiles never depend on the number of workers,
so the output is the same for any number.
"""

from __future__ import annotations

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ncdcli.core import cgroups
from ncdcli.core.progress import track

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ncdcli.parallel.backends import Backend

Result = TypeVar("Result")

_INLINE_SECONDS = 0.05  # about what starting processes costs; a shorter job never starts them
_TASKS_PER_WORKER = 4  # in flight: enough that none waits, and few enough that memory stays flat


@cache
def available_cpus() -> int:
    """The CPUs that this process may use, by its affinity and its container's quota."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min([count, *cgroups.cpu_limits()])


def _may_start_processes() -> bool:
    """A worker of `multiprocessing.Pool` may not. Its own siblings are using the other CPUs."""
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is None or not multiprocessing.current_process().daemon


@dataclass(frozen=True)
class Workers:
    """Where work runs, and where finished work is kept.

    Preparing references is always local, on `jobs` workers or one for each available CPU. The
    comparisons themselves go to the `scheduler` if there is one.
    """

    jobs: int | None = None
    scheduler: str | None = None
    checkpoint: str | None = None

    @property
    def count(self) -> int:
        return self.jobs or available_cpus()

    def local(self) -> Workers:
        """As many workers, on this machine and with no checkpoint."""
        return Workers(self.jobs)

    def pool(self, task: Callable[[Any], Result], *, releases_gil: bool) -> Pool[Result]:
        """Workers that hold one task: threads if it releases the GIL, and otherwise processes."""
        return Pool(self, task, releases_gil)

    def map(
        self, task: Callable[[Any], Result], tiles: Sequence[Any], what: str, *, releases_gil: bool
    ) -> Iterator[Result]:
        """The task's result for each tile, computed locally. `what` titles the progress bar."""
        with self.local().pool(task, releases_gil=releases_gil) as pool:
            yield from pool.map(tiles, what)

    @contextmanager
    def resumable(
        self, task: Callable[[Any], Sequence[Any]], facts: Sequence[object], *, releases_gil: bool
    ) -> Iterator[Callable[[Sequence[Any]], Iterator[Sequence[Any]]]]:
        """Gives a function from tiles to the arrays that the task makes, or the checkpoint has.

        `facts` must hold everything, beside the tile, that decides them.
        """
        with self.pool(task, releases_gil=releases_gil) as pool:
            compute = partial(pool.map, what="comparing")
            if self.checkpoint is None:
                yield compute
                return
            from ncdcli.parallel import checkpoint

            with checkpoint.opened(self.checkpoint, checkpoint.digest(facts)) as store:
                yield partial(store.map, compute)

    def map_with_checkpoint(
        self,
        task: Callable[[Any], Sequence[Any]],
        tiles: Sequence[Any],
        facts: Sequence[object],
        *,
        releases_gil: bool,
    ) -> Iterator[Sequence[Any]]:
        with self.resumable(task, facts, releases_gil=releases_gil) as compute:
            yield from compute(tiles)

    def call_with_checkpoint(self, work: Callable[[], Result], facts: Sequence[object]) -> Result:
        """What `work` returns, which JSON must hold, or what the checkpoint has for the facts."""
        if self.checkpoint is None:
            return work()
        import json

        from ncdcli.parallel import checkpoint

        with checkpoint.opened(self.checkpoint, checkpoint.digest(facts)) as store:
            saved = store.get("result")
            if saved is None:
                saved = json.dumps(work()).encode()
                store.put("result", saved)
            return json.loads(saved)


class Pool(Generic[Result]):
    """Runs tiles inline until the job proves long enough, and only then starts workers."""

    def __init__(self, workers: Workers, task: Callable[[Any], Result], releases_gil: bool) -> None:
        self._task = task
        self._releases_gil = releases_gil
        self._scheduler = workers.scheduler
        self._jobs = workers.count
        if not releases_gil and not _may_start_processes():
            self._jobs = 1
        self._inline_seconds_left = 0 if releases_gil else _INLINE_SECONDS
        self._backend: Backend | None = None

    def __enter__(self) -> Pool[Result]:
        return self

    def __exit__(self, *error: object) -> None:
        if self._backend:
            self._backend.close()

    def map(self, tiles: Sequence[Any], what: str) -> Iterator[Result]:
        with track(what, len(tiles)) as advance:
            waiting = deque(tiles)
            for run in (self._run_inline, self._run_on_workers):
                for result in run(waiting):
                    advance(1)
                    yield result

    def start(self, tiles: Sequence[Any]) -> Iterator[Result]:
        """Like `map`, but the workers begin at once, while the caller does something else."""
        waiting = deque(tiles)
        return self._run_on_workers(waiting) if self._jobs > 1 else self._run_inline(waiting)

    def _run_inline(self, waiting: deque[Any]) -> Iterator[Result]:
        """These tiles also load or compile the kernels once, before any process needs them."""
        while waiting and not self._scheduler:
            if len(waiting) > 1 and self._jobs > 1 and self._inline_seconds_left <= 0:
                return
            started = time.perf_counter()
            result = self._task(waiting.popleft())
            self._inline_seconds_left -= time.perf_counter() - started
            yield result

    def _start_backend(self) -> Backend:
        if self._scheduler:
            from ncdcli.parallel.remote import Dask

            return Dask(self._task, self._releases_gil, self._scheduler)
        from ncdcli.parallel.backends import Processes, Threads

        kind = Threads if self._releases_gil else Processes
        return kind(self._task, self._jobs)

    def _run_on_workers(self, waiting: deque[Any]) -> Iterator[Result]:
        if not waiting:
            return iter(())
        backend = self._backend = self._backend or self._start_backend()
        max_running = _TASKS_PER_WORKER * backend.size
        running: deque[Future[list[Result]]] = deque()

        def submit() -> None:
            while waiting and len(running) < max_running:
                # Batches shrink towards the end, so that the workers finish together.
                count = min(backend.batch, len(waiting) // max_running + 1)
                running.append(backend.submit([waiting.popleft() for _ in range(count)]))

        def results() -> Iterator[Result]:
            with backend.failures():
                while running:
                    yield from backend.results(running.popleft())
                    submit()

        with backend.failures():
            submit()
        return results()
