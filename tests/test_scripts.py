"""The scripts that maintainers run still fit the package."""

import subprocess
import sys

from support import ROOT, corpus, tsv


def script(name, *arguments):
    return subprocess.check_output([sys.executable, ROOT / "scripts" / name, *arguments], text=True)


def test_every_tuned_module_can_be_tuned_again(write, tmp_path):
    write("set/train.tsv", tsv(*corpus(60, signal=0.1)))
    rows = [line.split("\t") for line in script("tune.py", "--data", tmp_path).splitlines()]
    tuned = {name.rpartition(".")[0] for name, *_ in rows}
    package = ROOT / "ncdcli"
    citing = [path for path in package.rglob("*.py") if "scripts/tune.py" in path.read_text()]
    assert tuned == {".".join(path.relative_to(package).with_suffix("").parts) for path in citing}
    assert len({score for name, _, score, _ in rows if name.endswith(".ORDER")}) > 1


def test_the_builder_of_languages_imports():
    subprocess.run(
        [sys.executable, "-c", "import build_languages"], cwd=ROOT / "scripts", check=True
    )
