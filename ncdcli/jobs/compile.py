"""`ncd compile`"""

from ncdcli.core.errors import NcdError
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import workers_of


@job
def compile_kernels(*, jobs: int | None = None) -> int:
    """Compile every kernel that is not yet cached, so that no later job waits. Returns how many."""
    from ncdcli.core.jit import cache, catalogue

    workers = workers_of({"jobs": jobs})
    missing = [entry for entry in catalogue.entries() if not catalogue.is_cached(entry)]
    done = workers.map(catalogue.compile_entry, missing, "compiling", releases_gil=False)
    for entry, _ in zip(missing, done, strict=True):
        if not catalogue.is_cached(entry):
            raise NcdError(
                f"{cache.folders()[0]}: cannot be written, or others can write to it; set "
                "NUMBA_CACHE_DIR to a folder of your own"
            )
    return len(missing)
