"""The one place where work is spread: inline, on threads, on processes, or on Dask.

Results come back in the order of their tiles, and tiles never depend on the number of workers,
so the output is the same for any number.
"""

from __future__ import annotations

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ncdcli import cgroups
from ncdcli.errors import UsageError
from ncdcli.progress import track

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ncdcli.engine.backends import Backend

Result = TypeVar("Result")

_INLINE_SECONDS = 0.05  # about what starting processes costs; a shorter job never starts them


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

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError("the number of jobs must be at least 1")

    def pool(self, task: Callable[[Any], Result], *, threads: bool) -> Pool[Result]:
        """Workers that hold one task, for several calls of `map`."""
        return Pool(self, task, threads)

    def map(
        self, task: Callable[[Any], Result], tiles: Sequence[Any], what: str, *, threads: bool
    ) -> Iterator[Result]:
        """The task's result for each tile, locally. `threads` says that it releases the GIL."""
        with Workers(self.jobs).pool(task, threads=threads) as pool:
            yield from pool.map(tiles, what)

    def compute(
        self,
        task: Callable[[Any], Sequence[Any]],
        tiles: Sequence[Any],
        facts: Sequence[object],
        *,
        threads: bool,
    ) -> Iterator[Sequence[Any]]:
        """The arrays that the task makes of each tile, or that the checkpoint has for it.

        `facts` must hold everything, beside the tile, that decides them.
        """
        with self.pool(task, threads=threads) as pool:
            if self.checkpoint is None:
                yield from pool.map(tiles, "comparing")
                return
            from ncdcli.engine import checkpoint

            with checkpoint.opened(self.checkpoint, checkpoint.digest(facts)) as store:
                done = [store.get(tile) is not None for tile in tiles]
                fresh = pool.map(
                    [t for t, known in zip(tiles, done, strict=True) if not known], "comparing"
                )
                for tile, known in zip(tiles, done, strict=True):
                    if known:
                        yield checkpoint.to_arrays(store.get(tile) or b"")
                    else:
                        store.put(tile, checkpoint.to_bytes(arrays := next(fresh)))
                        yield arrays

    def remembered(self, work: Callable[[], Result], facts: Sequence[object]) -> Result:
        """What `work` returns, which JSON must hold, or what the checkpoint has for the facts."""
        if self.checkpoint is None:
            return work()
        import json

        from ncdcli.engine import checkpoint

        with checkpoint.opened(self.checkpoint, checkpoint.digest(facts)) as store:
            if (known := store.get("result")) is None:
                store.put("result", known := json.dumps(work()).encode())
            return json.loads(known)


class Pool(Generic[Result]):
    """Runs tiles inline until the job proves long enough, and only then starts workers."""

    def __init__(self, workers: Workers, task: Callable[[Any], Result], threads: bool) -> None:
        self._jobs, self._scheduler = workers.jobs or available_cpus(), workers.scheduler
        if not threads and not _may_start_processes():
            self._jobs = 1
        self._task, self._threads = task, threads
        self._patience = 0 if threads else _INLINE_SECONDS
        self._backend: Backend | None = None

    def __enter__(self) -> Pool[Result]:
        return self

    def __exit__(self, *error: object) -> None:
        if self._backend:
            self._backend.close()

    def map(self, tiles: Sequence[Any], what: str) -> Iterator[Result]:
        with track(what, len(tiles)) as advance:
            waiting = deque(tiles)
            for result in chain(self._inline(waiting), self._spread(waiting)):
                advance(1)
                yield result

    def _inline(self, waiting: deque[Any]) -> Iterator[Result]:
        """These tiles also load or compile the kernels once, before any process needs them."""
        while waiting and not self._scheduler:
            if len(waiting) > 1 and self._jobs > 1 and self._patience <= 0:
                return
            started = time.perf_counter()
            result = self._task(waiting.popleft())
            self._patience -= time.perf_counter() - started
            yield result

    def _start(self) -> Backend:
        if self._scheduler:
            from ncdcli.engine.remote import Dask

            return Dask(self._task, self._threads, self._scheduler)
        from ncdcli.engine.backends import Processes, Threads

        return (Threads if self._threads else Processes)(self._task, self._jobs)

    def _spread(self, waiting: deque[Any]) -> Iterator[Result]:
        if not waiting:
            return
        backend = self._backend = self._backend or self._start()
        running: deque[Future[list[Result]]] = deque()
        with backend.failures():
            while waiting or running:
                while waiting and len(running) < 4 * backend.size:
                    # Batches shrink towards the end, so that the workers finish together.
                    count = min(backend.batch, len(waiting) // (4 * backend.size) + 1)
                    running.append(backend.submit([waiting.popleft() for _ in range(count)]))
                yield from backend.results(running.popleft())
