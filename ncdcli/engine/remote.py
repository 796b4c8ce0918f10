"""The backend that runs tiles on a Dask cluster.

The task, with its references, is pickled once and held by the scheduler as the result of a task
of its own. Each worker fetches it once, and Dask makes it again if every holder dies.
"""

import io
import logging
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from ncdcli.engine.backends import Backend, Task
from ncdcli.engine.heap import keep_freed_memory
from ncdcli.engine.versions import versions
from ncdcli.errors import NcdError
from ncdcli.items import File, content

_CONNECT_SECONDS = 5
_WORKERLESS_SECONDS = 20  # long enough for a worker to start, or to be restarted


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A file travels as its bytes, since its path means nothing on another machine."""
        return (bytes, (content(value),)) if isinstance(value, File) else NotImplemented


def _dumps(value: Any) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()


def _check_versions(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            raise NcdError(
                f"{worker} has {name} {theirs.get(name)}, not {version}, so its sizes could "
                "differ; install the same versions everywhere"
            )


# In a worker: its latest task, and each thread's own copy of one that threads cannot share.
_shared: dict[str, Task] = {}
_per_thread = threading.local()
_loading = threading.Lock()


def _run(pickled: bytes, job: tuple[str, bool, dict[str, str]], tiles: bytes) -> list[Any]:
    token, threads, expected = job
    _check_versions("a worker", versions(), expected)  # it may have joined after the first check
    with _loading:
        tasks = _shared if threads else vars(_per_thread)
        if token not in tasks:
            keep_freed_memory()
            tasks.clear()
            tasks[token] = pickle.loads(pickled)
        task = tasks[token]
    return list(map(task, pickle.loads(tiles)))


class Dask(Backend):
    batch = 16  # a task costs the scheduler milliseconds, so each carries several tiles

    def __init__(self, task: Task, threads: bool, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise NcdError('--scheduler needs Dask; install it: pip install ".[cluster]"') from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its errors reach us raised
        self._address, self._job = address, (uuid.uuid4().hex, threads, versions())
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError):
            raise NcdError(
                f"{address}: no scheduler answers; start one with 'dask scheduler'"
            ) from None
        try:
            with self.failures():
                self._prepare(task)
        except BaseException:
            self.close()
            raise

    def _prepare(self, task: Task) -> None:
        self.size = self._await_workers()
        try:
            found = self._client.run(versions)
        except Exception as error:  # whatever a worker without ncd raises as it unpickles
            raise NcdError(
                f"{self._address}: a worker cannot run ncd ({error}); install it there"
            ) from None
        for worker, theirs in found.items():
            _check_versions(f"worker {worker}", theirs, versions())
        with warnings.catch_warnings(action="ignore"):  # Dask would rather we scattered it
            self._pickled = self._client.submit(bytes, _dumps(task), pure=False)
        self._wait(self._pickled)
        self._client.replicate([self._pickled])

    def _await_workers(self) -> int:
        deadline = time.monotonic() + _WORKERLESS_SECONDS
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise NcdError(f"{self._address}: has no workers; start some with 'dask worker'")
            time.sleep(0.2)
        return threads

    def _wait(self, future: Any) -> None:
        while not future.done():
            try:
                future.exception(timeout=2)  # waits without fetching the result
            except TimeoutError:
                self._await_workers()

    def submit(self, tiles: Sequence[Any]) -> Any:
        return self._client.submit(_run, self._pickled, self._job, _dumps(tiles), pure=False)

    def results(self, future: Any) -> list[Any]:
        self._wait(future)
        return future.result()

    def close(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=2)

    @contextmanager
    def failures(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except KilledWorker:
            raise NcdError(
                f"{self._address}: one tile killed several workers; give them more memory"
            ) from None
        except (CancelledError, ClosedClientError, OSError):
            raise NcdError(f"{self._address}: lost the scheduler; run again") from None
