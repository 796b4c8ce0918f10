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
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from ncdcli.core.errors import MissingLibrary, NcdError
from ncdcli.core.items import File, Files, content, suffix_of
from ncdcli.parallel.backends import Backend, Task
from ncdcli.parallel.heap import keep_freed_memory
from ncdcli.parallel.versions import versions

_CONNECT_SECONDS = 5  # a scheduler that is up answers at once
_WORKERLESS_SECONDS = 20  # long enough for a worker to start, or to be restarted
_SILENCE_SECONDS = 20  # a busy scheduler can pause for a few; one silent for this long has hung
_CHECK_SECONDS = 2  # between two checks that the cluster is still there


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A file travels as its bytes, since its path means nothing on another machine."""
        if not isinstance(value, File):
            return NotImplemented
        return Files.of, ([("", suffix_of(value.path), content(value))],)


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


class _TaskInfo(NamedTuple):
    token: str  # tells the task from any other
    releases_gil: bool
    versions: dict[str, str]


def _run(pickled_task: bytes, info: _TaskInfo, tiles: bytes) -> list[Any]:
    _check_versions("a worker", versions(), info.versions)  # it may have joined since the first
    with _loading:
        tasks = _shared if info.releases_gil else vars(_per_thread)
        if info.token not in tasks:
            keep_freed_memory()
            tasks.clear()
            tasks[info.token] = pickle.loads(pickled_task)
        task = tasks[info.token]
    return list(map(task, pickle.loads(tiles)))


class Dask(Backend):
    batch = 16  # a task costs the scheduler milliseconds, so each carries several tiles

    def __init__(self, task: Task, releases_gil: bool, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise MissingLibrary("--scheduler", "Dask", extra="cluster") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its errors reach us raised
        self._address = address
        self._info = _TaskInfo(uuid.uuid4().hex, releases_gil, versions())
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise NcdError(
                f"{address}: no scheduler answers ({error}); start one with 'dask scheduler'"
            ) from None
        try:
            with self.failures():
                self._prepare(task)
        except BaseException:
            self.close()
            raise

    def _prepare(self, task: Task) -> None:
        self.size = self._await_workers()
        found = self._watched(partial(self._client.run, versions, on_error="return"))
        for worker, theirs in found.items():
            if isinstance(theirs, BaseException):
                raise NcdError(f"worker {worker} cannot run ncd ({theirs}); install it there")
            _check_versions(f"worker {worker}", theirs, versions())
        with warnings.catch_warnings(action="ignore"):  # Dask would rather we scattered it
            self._pickled = self._client.submit(bytes, _dumps(task), pure=False)
        self._watched(self._pickled.exception)  # waits without fetching the result
        self._watched(partial(self._client.replicate, [self._pickled]))

    def _await_workers(self) -> int:
        """The number of threads in the cluster, once there are any."""
        deadline = time.monotonic() + _WORKERLESS_SECONDS
        while time.monotonic() < deadline:
            try:
                workers = self._client.nthreads(callback_timeout=_SILENCE_SECONDS)
            except TimeoutError:
                raise NcdError(
                    f"{self._address}: the scheduler has not answered for {_SILENCE_SECONDS} "
                    "seconds; restart it, and run again"
                ) from None
            if workers:
                return sum(workers.values())
            time.sleep(0.2)
        raise NcdError(f"{self._address}: has no workers; start some with 'dask worker'")

    def _watched(self, call: Callable[[], Any]) -> Any:
        """The result of a call that may rightly take long, but only while the cluster lives."""
        outcome: Future[Any] = Future()

        def run() -> None:
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        while not wait([outcome], _CHECK_SECONDS).done:
            self._await_workers()
        return outcome.result()

    def submit(self, tiles: Sequence[Any]) -> Any:
        return self._client.submit(_run, self._pickled, self._info, _dumps(tiles), pure=False)

    def results(self, future: Any) -> list[Any]:
        return self._watched(future.result)

    def close(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=2)

    @contextmanager
    def failures(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm.core import CommClosedError

        try:
            yield
        except KilledWorker:
            raise NcdError(
                f"{self._address}: one tile killed several workers; give them more memory"
            ) from None
        except (CancelledError, ClosedClientError, CommClosedError, OSError) as error:
            lost = self._client.status != "running" or isinstance(error, CommClosedError)
            if isinstance(error, OSError) and not lost:
                raise  # such as an input that could not be read
            raise NcdError(f"{self._address}: lost the scheduler; run again") from None
