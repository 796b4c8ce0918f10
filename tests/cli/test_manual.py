"""The man pages and completions are fresh, and work in the real programs."""

import os
import pty
import re
import runpy
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from support import NCD, ROOT

ENV = os.environ | {"PATH": f"{Path(NCD).parent}:{os.environ['PATH']}", "TERM": "dumb"}
CASES = {
    "ncd clas": "classify",
    "ncd matrix -c zs": "zstd",
    "ncd classify -m fore": "forest",
    "ncd cluster -f new": "newick",
    "ncd classify --train uniq": "unique.tsv",
}


def needs(program):
    """CI installs every one of them, so a missing one fails there."""
    missing = not shutil.which(program) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"{program} is not installed")


def test_the_generated_files_are_fresh():
    files = runpy.run_path(ROOT / "scripts/build_manual.py")["files"]()
    found = {
        path: path.read_text()
        for folder in ("man", "completions")
        for path in (ROOT / folder).iterdir()
    }
    found[ROOT / "docs/decisions.md"] = (ROOT / "docs/decisions.md").read_text()
    assert found == files, "run scripts/build_manual.py"


@needs("man")
@pytest.mark.parametrize("page", sorted((ROOT / "man").iterdir()), ids=lambda page: page.name)
def test_man_shows_each_page(page):
    shown = subprocess.run(
        ["man", "--warnings", "-l", page], capture_output=True, text=True, env=ENV
    )
    assert shown.stderr == ""
    assert all(
        part in shown.stdout for part in ("EXAMPLES", "EXIT STATUS", "ENVIRONMENT", "--help")
    )


def test_a_page_has_the_sections_of_the_help(ncd):
    titles = re.findall(r"(?m)^(\S.*):$", ncd("classify", "--help").out)
    page = (ROOT / "man/ncd-classify.1").read_text().replace("\\-", "-")
    assert titles[0] == "Main options" and re.findall(r'(?m)^\.SS "(.*)"', page) == titles


def after_tab(command, setup, typed, word, folder):
    """Whether an interactive shell shows a word once Tab is pressed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    seen = b""
    with subprocess.Popen(command, cwd=folder, env=ENV, start_new_session=True, **streams) as shell:
        for keys, expected in ((f"{setup}; echo rea''dy\n", "ready"), (f"{typed}\t", word[-2:])):
            os.write(ours, keys.encode())
            seen = b""
            while (
                expected.encode()
                not in seen.partition(typed.encode() if "\t" in keys else b"\n")[2]
            ):
                if not select.select([ours], [], [], 20)[0]:
                    break
                seen += os.read(ours, 4096)
        shell.kill()
    os.close(ours)
    os.close(theirs)
    return word.encode() in seen


SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"source {ROOT}/completions/ncd.bash"),
    "zsh": (["zsh", "-f", "-i"], f"fpath+={ROOT}/completions; autoload compinit; compinit -uD"),
}


@pytest.mark.parametrize("shell", [pytest.param(name, marks=needs(name)) for name in SHELLS])
@pytest.mark.parametrize("typed", CASES)
def test_bash_and_zsh_complete(shell, typed, tmp_path):
    (tmp_path / "unique.tsv").touch()
    assert after_tab(*SHELLS[shell], typed, CASES[typed], tmp_path)


@needs("fish")
@pytest.mark.parametrize("typed", CASES)
def test_fish_completes(typed, tmp_path):
    (tmp_path / "unique.tsv").touch()
    script = f"source {ROOT}/completions/ncd.fish; complete -C '{typed}'"
    offered = subprocess.check_output(["fish", "-c", script], cwd=tmp_path, env=ENV, text=True)
    assert offered.split()[0] == CASES[typed]
