"""No modules of the readers import each other."""

import ast
from graphlib import TopologicalSorter

from support import ROOT


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_readers_have_no_cycle():
    graph = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): set(imported(path))
        for path in (ROOT / "ncdcli/readers").rglob("*.py")
    }
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("ncdcli.readers.tables.delimited") < order.index("ncdcli.readers.formats")
