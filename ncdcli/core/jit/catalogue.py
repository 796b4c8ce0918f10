"""Every signature that a kernel is called with, so that all can be compiled ahead of a run.

`scripts/list_kernels.py` writes the list from what the tests compiled, and checks that it is whole.
Run as a program, this compiles one kernel: see `compile_aside`.
"""

import gc
import os
import sys
import threading
from importlib import import_module
from pathlib import Path

from ncdcli.core.jit import cache, runtime

PATH = Path(__file__).with_name("catalogue.txt")


def entries() -> list[tuple[str, str]]:
    """Each kernel's full name, with a signature."""
    lines = (line.partition(" ") for line in PATH.read_text().splitlines())
    return [(name, signature) for name, _, signature in lines]


def is_cached(entry: tuple[str, str]) -> bool:
    return cache.load(cache.key_of(*entry)) is not None


def compile_entry(entry: tuple[str, str]) -> None:
    name, signature = entry
    import_module(name.rpartition(".")[0])
    runtime.object_code(name, signature)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    compile_entry(next(entry for entry in entries() if entry[0] == sys.argv[1]))
