"""`ncd compile`"""

from ncdcli.cli import options
from ncdcli.cli.invocation import Invocation, subcommand


@subcommand("compile", {}, running=[options.JOBS], inputs=None)
def command(call: Invocation, jobs: int | None = None) -> None:
    """Compile everything now, so that no later run has to.

    Otherwise each kind of job compiles what it needs on its first run, which takes a few seconds.
    Use this when you build an image, or before an install becomes read-only. The code suits only
    this kind of processor, unless NUMBA_CPU_NAME=generic is set both now and later.

    \b
    Example:
      ncd compile -j 4
    """
    from ncdcli.jobs.compile import compile_kernels

    call.run.report(f"compiled {compile_kernels(jobs=jobs):,} kernels")
