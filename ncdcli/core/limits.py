"""The documented limits. Each is far above real use, and is checked before the work starts."""

import os
import resource
from functools import cache

from ncdcli.core import cgroups
from ncdcli.core.errors import DataError

FILE_BYTES = 1 << 30  # two such files fill zstd's largest window
RECORD_BYTES = 256 << 20  # a longer line suggests a file without line ends
LOADED_BYTES = 4 << 30  # for a record file held in memory: unpacked size + LINE_BYTES per line
LINE_BYTES = 100  # what Python needs to hold a record, beyond its text
CLASSES = 10_000  # more nearly always means that a column of ids was taken for the label
DOCUMENT_MEMORY = 1 << 30  # for reading one PDF or Word file; a book takes a tenth of it
DOCUMENT_SECONDS = 30  # of CPU time for the same, which reads about 10,000 pages
JSON_DEPTH = 200  # well inside Python's own limit on recursion

_MIN_ADDRESS_SPACE = 430 << 20  # the smallest job with a kernel fails in 400 MB


def human(nbytes: float) -> str:
    """A size for a message, such as `32.5 KB`."""
    for unit in ("bytes", "KB", "MB", "GB"):
        if nbytes < 999.5:
            return f"{nbytes:.3g} {unit}"
        nbytes /= 1000
    return f"{nbytes:.3g} TB"


@cache
def _machine_bytes() -> int:
    """The memory of the machine, or of the container."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *cgroups.memory_limits()])


def _process_limits() -> list[int]:
    """Return the memory limits set by `ulimit`, in bytes."""
    bounds = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return [bound for bound in bounds if bound > 0]


def check_address_space() -> None:
    """Fail early: with too little address space, LLVM aborts or hangs as it loads."""
    if 0 < resource.getrlimit(resource.RLIMIT_AS)[0] < _MIN_ADDRESS_SPACE:
        raise MemoryError


def room() -> int:
    """Return the bytes that a job may use. A third is reserved for libraries and overhead."""
    return min([_machine_bytes(), *_process_limits()]) * 2 // 3


def check_memory(needed: float, what: str, advice: str) -> None:
    if needed > room():
        raise DataError(
            f"{what} needs {human(needed)}, past the limit of {human(room())} here; {advice}"
        )


def check_matrix(rows: int, columns: int, copies: float = 1) -> None:
    what = f"a matrix of {rows:,} by {columns:,}"
    check_memory(8 * rows * columns * copies, what, "'ncd nearest' finds neighbours without one")


def check_loaded(where: str, nbytes: int, records: int = 0) -> None:
    """Refuse input that is loaded whole if the amount read so far exceeds the limit."""
    most = min(LOADED_BYTES, room() // 2)
    if nbytes + LINE_BYTES * records > most:
        raise DataError(
            f"{where}: past the limit of {human(most)} of input in memory; use a sample"
        )
