"""A package imports only from those below it, at run time and for types."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

import pytest
from support import ROOT

LAYERS = [
    {"core"},
    {"parallel"},
    {"readers"},
    {"compressors"},
    {"distances"},
    {"search"},
    {"classifiers"},
    {"storage"},
    {"clustering", "evaluation"},
    {"jobs"},
    {"writers"},
    {"api", "cli", "sklearn"},
    {"__init__", "__main__"},
]
HEIGHTS = {name: height for height, layer in enumerate(LAYERS) for name in layer}
PACKAGE = ROOT / "ncdcli"
MODULES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))


def imported(module):
    """The dotted name of everything that it imports, anywhere."""
    for node in ast.walk(ast.parse((PACKAGE / module).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def package_of(module):
    return module.parts[0].removesuffix(".py")


@pytest.mark.parametrize("own", sorted(HEIGHTS))
def test_imports_run_one_way(own):
    for module in (module for module in MODULES if package_of(module) == own):
        ours = [name.split(".")[1] for name in imported(module) if name.startswith("ncdcli.")]
        for other in set(ours) - {own, "__version__"}:
            assert HEIGHTS[other] < HEIGHTS[own], f"{module} imports {other}"


def test_every_package_has_a_layer_and_is_in_the_architecture():
    packages = set(map(package_of, MODULES))
    assert packages == set(HEIGHTS)
    page = (ROOT / "docs/architecture.md").read_text()
    assert all(f"`{name}/`" in page for name in packages if (PACKAGE / name).is_dir())


def test_only_the_command_line_knows_click():
    users = [
        module for module in MODULES if any(name.startswith("click") for name in imported(module))
    ]
    assert set(map(package_of, users)) == {"cli"}


def test_writers_take_results_and_call_no_engine():
    """Of other packages they import only the classes of results, and what `core` has."""
    for module in (module for module in MODULES if package_of(module) == "writers"):
        for name in imported(module):
            if name.startswith("ncdcli.") and not name.startswith(
                ("ncdcli.writers", "ncdcli.core")
            ):
                assert name.rpartition(".")[2][0].isupper(), f"{module} imports {name}"


def dotted(module):
    return ".".join(("ncdcli", *module.with_suffix("").parts)).removesuffix(".__init__")


def test_no_modules_import_each_other():
    """Not even for types, within a function, or by way of others."""
    known = set(map(dotted, MODULES)) - {"ncdcli"}  # which gives its version to all

    def owners(module):
        names = (name if name in known else name.rpartition(".")[0] for name in imported(module))
        return known.intersection(names) - {dotted(module)}

    TopologicalSorter({dotted(module): owners(module) for module in MODULES}).prepare()


def test_no_two_public_classes_share_a_name():
    names = Counter(
        node.name
        for module in MODULES
        for node in ast.parse((PACKAGE / module).read_text()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []
