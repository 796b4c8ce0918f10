"""Copied code beside copydetect, and versions of binaries beside TLSH and ssdeep."""

import ast
import os
import random
import sysconfig
from pathlib import Path

from harness import VERSUS, versus

_FILES = ("main.py", "model.py", "report.py")
_GUILTY = ("verbatim", "reordered", "renamed", "renamed", "partial", "partial", "all at once")


def _functions(rng):
    """Distinct functions of the standard library, of 10 to 40 lines."""
    found = {}
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef) and 10 <= node.end_lineno - node.lineno <= 40:
                found[node.name] = ast.unparse(node)
    return rng.sample(list(found.values()), len(found))


def _renamed(function):
    tree = ast.parse(function)
    for node in ast.walk(tree):
        for field in {"id", "arg", "name"}.intersection(node._fields):
            if isinstance(name := getattr(node, field), str):
                setattr(node, field, f"my_{name[::-1]}")
    return ast.unparse(tree)


def _copied(rng, how, theirs, own):
    if how in ("renamed", "all at once"):
        theirs = list(map(_renamed, theirs))
    if how in ("partial", "all at once"):
        theirs = theirs[:3] + own[3:]
    return theirs if how == "verbatim" else rng.sample(theirs, len(theirs))


def made_up_class(bench):
    """35 submissions of nine functions beside the starter's. Two hand in next to nothing."""
    rng = random.Random(0)
    functions = iter(_functions(rng))
    starter, *students = ([next(functions) for _ in range(9)] for _ in range(36))
    for pair, how in enumerate(_GUILTY):
        students[2 * pair + 1] = _copied(rng, how, *students[2 * pair : 2 * pair + 2])
    students[-2:] = [["def answer():\n    pass"]] * 2
    folders = {"starter": []} | {f"class/s{n:02}": own for n, own in enumerate(students)}
    for folder, own in folders.items():
        for at, file in enumerate(_FILES):
            bench.write(f"{folder}/{file}", "\n\n".join(starter[at::3] + own[at::3]) + "\n")
    return {(f"s{2 * n:02}", f"s{2 * n + 1:02}") for n in range(len(_GUILTY))}


def copied_code(bench):
    yield VERSUS
    guilty = made_up_class(bench)
    folders, starter = sorted((bench.scratch / "class").iterdir()), bench.scratch / "starter"
    ours = bench.ncd("nearest", "-i", "folders", *folders, "--given", starter, "-k", 34)
    theirs = bench.peer("copydetect_pairs", bench.scratch / "class", starter)

    def guilty_first(run):
        rows = sorted(run.rows, key=lambda row: float(row[2]))
        pairs = dict.fromkeys(tuple(sorted(map(os.path.basename, row[:2]))) for row in rows)
        return len(guilty.intersection(list(pairs)[: len(guilty)]))

    check = f"{guilty_first(ours)} of the first 7 pairs are guilty, against {guilty_first(theirs)}"
    yield versus("35 submissions", ours.seconds, "copydetect", theirs.seconds, check)


def binary_versions(bench):
    """OTHER_PYTHON names the `lib-dynload` folder of another release of CPython."""
    yield VERSUS
    old, new = Path(sysconfig.get_config_var("DESTSHARED")), Path(os.environ["OTHER_PYTHON"])

    def module(path):
        return os.path.basename(path).partition(".")[0]

    both = len({*map(module, old.iterdir())} & {*map(module, new.iterdir())})
    ours = bench.ncd("nearest", new, "--against", old)
    for name in ("TLSH", "ssdeep"):
        theirs = bench.peer(f"{name.lower()}_nearest", new, old)
        a, b = (sum(module(x) == module(y) for x, y, *_ in run.rows) for run in (ours, theirs))
        job = f"match {both} modules across two releases of CPython"
        yield versus(job, ours.seconds, name, theirs.seconds, f"{a} right against {b}")


TABLES = [copied_code, binary_versions]
