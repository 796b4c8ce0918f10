"""Measure the installed `ncd`, and print the tables in docs/."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from harness import HERE, Bench


def main():
    modules = [importlib.import_module(path.stem) for path in sorted(HERE.glob("bench_*.py"))]
    tables = {table.__name__: table for module in modules for table in module.TABLES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(tables)}")
    arguments = parser.parse_args()
    os.environ["TQDM_DISABLE"] = "1"
    for name in arguments.names or tables:
        print(f"\n<!-- {name} -->")
        with tempfile.TemporaryDirectory() as scratch:
            for number, row in enumerate(tables[name](Bench(arguments.data, Path(scratch)))):
                print("|", " | ".join(map(str, row)), "|", flush=True)
                if number == 0:
                    print("|" + "---|" * len(row))


if __name__ == "__main__":
    main()
