"""Write the list of kernels that `ncd compile` compiles, from those that are in the cache.

Run `make test` first, since the tests call every kernel in every way that a job does. `--check`
writes nothing, and fails if the tests compiled one that is not listed, or one that cannot be linked
without numba.
"""

import sys
from importlib import import_module

from ncdcli.core.jit import cache, catalogue, runtime


def main():
    held, listed = set(cache.held()), set(catalogue.entries())
    if sys.argv[1:] != ["--check"]:
        catalogue.PATH.write_text("".join(f"{name} {words}\n" for name, words in sorted(held)))
        return
    if unlisted := held - listed:
        sys.exit(f"{' '.join(min(unlisted))} is not listed; run scripts/list_kernels.py")
    for name, signature in sorted(listed):
        module, _, function = name.rpartition(".")
        import_module(module)
        if name not in runtime.functions:
            sys.exit(f"{module} has no kernel {function}; run scripts/list_kernels.py")
        if catalogue.is_cached((name, signature)):
            runtime.linked(name, signature)
    assert "numba" not in sys.modules


if __name__ == "__main__":
    main()
