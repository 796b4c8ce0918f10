"""Progress bars on standard error, for work that has already taken a while."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ncdcli.core.progress import Advance
from ncdcli.writers.rows import printable

_DELAY_SECONDS = 0.5  # shorter work draws nothing, and never pays for importing tqdm


@contextmanager
def progress_bar(what: str, total: int | None) -> Iterator[Advance]:
    started, done = time.monotonic(), 0
    bar: Any = None

    def advance(steps: int) -> None:
        nonlocal bar, done
        done += steps
        if bar is not None:
            bar.update(steps)
        elif time.monotonic() - started > _DELAY_SECONDS:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would be alive when workers are forked
            tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a signal would leak
            layout = "{l_bar}{bar}| {elapsed} gone, {remaining} left" if total else None
            bar = tqdm(
                desc=printable(what), total=total, initial=done, leave=False, bar_format=layout
            )
            closing.enter_context(bar)

    with ExitStack() as closing:
        yield advance
