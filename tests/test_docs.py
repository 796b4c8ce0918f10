"""The examples in the docs run, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import NCD, ROOT

from ncdcli.cli.main import ncd

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(page, *block, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page.read_text()))
]


@pytest.mark.parametrize(("page", "language", "code"), EXAMPLES)
def test_an_example_runs_cleanly(tmp_path, page, language, code):
    examples = shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    shell = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
    done = subprocess.run(
        [*shell, "-c", code],
        cwd=examples if page.stem == "recipes" else tmp_path,
        env=os.environ | {"PATH": f"{Path(NCD).parent}:{os.environ['PATH']}", "MAKEFLAGS": ""},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout or language == "python" or " -o " in code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text())
            assert anchor in [title.lower().replace(" ", "-") for title in titles]


def test_the_readme_names_every_command_and_page():
    readme = PAGES[0].read_text()
    assert all(f"ncd {name}" in readme for name in ncd.commands)
    assert all(f"(docs/{page.name})" in readme for page in PAGES[1:])
