"""Measure the installed `ncd`, and print the tables in docs/."""

import argparse
import importlib
import os
import re
import tempfile
from pathlib import Path

from harness import HERE, Bench


def markdown(rows):
    for number, row in enumerate(rows):
        yield f"| {' | '.join(map(str, row))} |\n"
        if number == 0:
            yield "|" + "---|" * len(row) + "\n"


def replace_in_docs(name, lines):
    """The table that follows the comment with its name."""
    for page in (HERE.parent.parent / "docs").glob("*.md"):
        before, *after = re.split(rf"(?<=<!-- {name} -->\n)(?:\|.*\n)*", page.read_text())
        if after:
            page.write_text("".join([before, *lines, *after]))


def main():
    modules = [importlib.import_module(path.stem) for path in sorted(HERE.glob("bench_*.py"))]
    tables = {table.__name__: table for module in modules for table in module.TABLES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(tables)}")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/ too")
    arguments = parser.parse_args()
    os.environ["TQDM_DISABLE"] = "1"
    for name in arguments.names or tables:
        print(f"\n<!-- {name} -->")
        lines = []
        with tempfile.TemporaryDirectory() as scratch:
            for line in markdown(tables[name](Bench(arguments.data, Path(scratch)))):
                print(line, end="", flush=True)
                lines.append(line)
        if arguments.write:
            replace_in_docs(name, lines)


if __name__ == "__main__":
    main()
