"""Local executors, each holding one task and running it on the tiles that it is sent."""

import os
import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ncdcli.core.errors import NcdError
from ncdcli.parallel.heap import keep_freed_memory

Task = Callable[[Any], Any]


class Backend(ABC):
    size: int  # tasks that can run at once
    batch = 1  # the most tiles in one

    @abstractmethod
    def submit(self, tiles: Sequence[Any]) -> Future[list[Any]]: ...

    def results(self, future: Future[list[Any]]) -> list[Any]:
        return future.result()

    @abstractmethod
    def close(self) -> None:
        """Stop now, dropping unfinished tiles."""

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Turn the loss of a worker into an error for the user."""
        try:
            yield
        except BrokenExecutor:
            raise NcdError(
                "a worker process was killed, perhaps for want of memory; try a smaller -j"
            ) from None


class Threads(Backend):
    def __init__(self, task: Task, size: int) -> None:
        self.size = size
        self._task = task
        self._executor = ThreadPoolExecutor(size)

    def submit(self, tiles: Sequence[Any]) -> Future[list[Any]]:
        return self._executor.submit(list, map(self._task, tiles))

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


_task: Task  # in a worker process


def _start_worker(task: Task) -> None:
    import multiprocessing

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    global _task
    _task = task
    keep_freed_memory()
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(tiles: Sequence[Any]) -> list[Any]:
    return list(map(_task, tiles))


_hiding = threading.Lock()


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep a spawned worker from running the caller's script again: it needs only our modules."""
    with _hiding:
        main = sys.modules["__main__"]
        sys.modules["__main__"] = ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


class Processes(Backend):
    def __init__(self, task: Task, size: int) -> None:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        # Forked workers share the references; others are each sent a copy, once.
        method = os.environ.get("NCD_START_METHOD") or ("fork" if sys.platform == "linux" else None)
        if method not in (None, *multiprocessing.get_all_start_methods()):
            raise NcdError(f"NCD_START_METHOD is {method!r}; set it to fork or spawn")
        context = multiprocessing.get_context(method)
        self.size = size
        self._executor = ProcessPoolExecutor(size, context, _start_worker, (task,))

    def submit(self, tiles: Sequence[Any]) -> Future[list[Any]]:
        with _main_module_hidden():  # workers start as tiles are submitted
            return self._executor.submit(_run, tiles)

    def close(self) -> None:
        # Shutting down alone would wait for the running tiles. Python 3.14 makes this public.
        for process in list(self._executor._processes.values()):
            process.kill()
        self._executor.shutdown(cancel_futures=True)
