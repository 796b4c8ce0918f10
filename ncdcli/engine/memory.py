"""Refuses a job that cannot fit in memory, before any work is done on it."""

import os
import resource
from contextlib import suppress

from ncdcli.errors import DataError
from ncdcli.limits import human


def available_bytes() -> int:
    """The least of the machine's memory, its container's, and this process's limits."""
    bounds = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    bounds += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/memory.max") as limit:
        bounds.append(int(limit.read()))
    return min(bound for bound in bounds if bound > 0)


def check(needed: float, what: str, advice: str) -> None:
    room = available_bytes() * 2 / 3
    if needed > room:
        raise DataError(
            f"{what} needs {human(needed)}, past the limit of {human(room)} here; {advice}"
        )


def check_matrix(rows: int, columns: int, copies: float = 1) -> None:
    what = f"a matrix of {rows:,} by {columns:,}"
    check(8 * rows * columns * copies, what, "'ncd nearest' finds neighbours without one")
