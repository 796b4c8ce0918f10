"""Print each figure on the public data beside its floor, and fail if any floor is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from floors import FLOORS
from harness import Bench

ROW = "{:<21}{:<17}{:<19}{:>7}  {:<16}{}"


def _number(value):
    return f"{value:,}" if isinstance(value, int) else f"{value:.4f}"


def _print_row(*cells):
    print(ROW.format(*cells).rstrip(), flush=True)


def _check(bench, job, name, floors):
    """Prints a row for each figure, and gives whether each met its floor."""
    figures = job(bench, name)
    for measure, floor in floors.items():
        figure = figures[measure]
        is_met = floor.is_met_by(figure)
        limit = f"{'at least' if floor.more_is_better else 'at most'} {_number(floor.value)}"
        _print_row(job.__name__, name, measure, _number(figure), limit, "" if is_met else "MISSED")
        yield is_met


def _arguments():
    jobs = list(dict.fromkeys(job.__name__ for job, _, _ in FLOORS))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder of public data sets")
    parser.add_argument("jobs", nargs="*", default=jobs, help=f"some of: {', '.join(jobs)}")
    arguments = parser.parse_args()
    if not (arguments.data and Path(arguments.data).is_dir()):
        parser.error("give DATA=DIR, the folder of data sets that docs/benchmarks.md describes")
    if unknown := sorted(set(arguments.jobs) - set(jobs)):
        parser.error(f"no job is named {unknown[0]}; choose from {', '.join(jobs)}")
    return arguments


def main():
    arguments = _arguments()
    _print_row("Job", "Set", "Measure", "Figure", "Floor", "")
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(arguments.data), Path(scratch))
        for job, name, floors in FLOORS:
            if job.__name__ in arguments.jobs:
                results += _check(bench, job, name, floors)
    print(f"{sum(results)} of {len(results)} floors met")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
