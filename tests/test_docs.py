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
BLOCK = re.compile(r"(?ms)^```(sh|console|python)\n(.*?)^```")
STEP = re.compile(r"(?m)^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)")  # a command and its output
DECIMAL = re.compile(r"\d+\.\d+")
EXAMPLES = [
    pytest.param(*block, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(BLOCK.findall(page.read_text()))
]


def output_of(language, code, folder):
    shell = [sys.executable] if language == "python" else ["bash", "-eu"]
    path = f"{Path(NCD).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        [*shell, "-c", code.removeprefix("cd docs/examples")],
        cwd=folder,
        env=os.environ | {"PATH": path, "MAKEFLAGS": "", "COLUMNS": "100"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs_and_prints_what_the_page_shows(tmp_path, language, code):
    folder = shutil.copytree(ROOT / "docs/examples", tmp_path / "examples")
    if language != "console":
        assert output_of(language, code, folder) or language == "python" or " -o " in code
        return
    for command, shown in STEP.findall(code):
        printed = output_of(language, command, folder)
        assert DECIMAL.sub("", printed).split() == DECIMAL.sub("", shown).split()
        numbers, expected = (list(map(float, DECIMAL.findall(text))) for text in (printed, shown))
        assert numbers == pytest.approx(expected, abs=0.02)  # libraries and processors differ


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
