"""The API's options are visible, typed and checked."""

import inspect
import re
import subprocess
import sys
from operator import attrgetter

import numpy as np
import pytest
from support import ROOT, TRAIN, corpus

import ncdcli
from ncdcli.cli.main import ncd
from ncdcli.cli.options import LAYOUT

TEXTS, LABELS = corpus(12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ncdcli.train(TEXTS, LABELS, methd="mix"), "did you mean 'method'"),
        (lambda: ncdcli.train(TEXTS, LABELS, k="5"), "k must be a whole number"),
        (lambda: ncdcli.train(TEXTS, LABELS, k=2.5), "k must be a whole number"),
        (lambda: ncdcli.train(TEXTS, LABELS, k=True), "k must be a whole number"),
        (lambda: ncdcli.train(TEXTS, LABELS, k=0), "-k must be from 1"),
        (lambda: ncdcli.train(TEXTS, LABELS, jobs=0), "--jobs must be"),
        (lambda: ncdcli.train(TEXTS, LABELS, method="svm"), "unknown method"),
        (lambda: ncdcli.train(TEXTS, LABELS, cut="no"), "True or False"),
        (lambda: ncdcli.train(TEXTS, LABELS).predict(TEXTS, only="c1"), "only must be a list"),
        (lambda: ncdcli.train(TEXTS, LABELS).predict(TEXTS, unknown_below=50), "from 0 to 1"),
        (lambda: ncdcli.train(TEXTS, LABELS).predict("one text"), "give a list"),
        (lambda: ncdcli.distance("a", "b", k=3), "no option 'k'"),
        (lambda: ncdcli.matrix(TEXTS, metric="heom"), "is for classify"),
        (lambda: ncdcli.nearest(TEXTS, within=-1), "at least 0"),
        (lambda: ncdcli.nearest(TEXTS, within=float("nan")), "at least 0"),
        (lambda: ncdcli.cluster(TEXTS, "2"), "k must be a whole number"),
        (lambda: ncdcli.cluster(TEXTS, linkage="ward"), "unknown linkage"),
        (lambda: ncdcli.read(TRAIN, format="xml"), "unknown format"),
        (lambda: ncdcli.read(TRAIN, encoding="klingon"), "no text encoding"),
        (lambda: ncdcli.read(TRAIN, colour=1), "no option 'colour'"),
        (lambda: ncdcli.distance("a", "b", True), "by keyword"),
        (lambda: ncdcli.sweep(TEXTS, LABELS, k=["1"]), "each a whole number"),
        (lambda: ncdcli.Source([TRAIN, TRAIN]), "argument of its own"),
        (lambda: ncdcli.train(TEXTS, np.ones((12, 1))), "must be one value"),
        (lambda: ncdcli.cluster(ncdcli.labelled_matrix(TEXTS, TEXTS[::-1])), "one collection"),
        (lambda: ncdcli.load(5), "path must be"),
        (lambda: ncdcli.newick(ncdcli.find_clusters(TEXTS, linkage="graph")), "no tree"),
        (lambda: ncdcli.plot([1, 2], "x.svg"), "has no plot"),
    ],
)
def test_a_bad_option_is_a_usage_error(call, message):
    with pytest.raises(ncdcli.UsageError, match=message):
        call()


def test_none_is_the_default_and_numpy_numbers_are_numbers():
    expected = ncdcli.train(TEXTS, LABELS, k=3).predict(TEXTS, top=2)
    classifier = ncdcli.train(
        np.array(TEXTS), np.array(LABELS), k=np.int64(3), vote=None, seed=None
    )
    assert classifier.predict(iter(TEXTS), top=np.int32(2), only=None) == expected


def test_dir_lists_the_api_and_the_guide_describes_it():
    guide = (ROOT / "docs/api.md").read_text()
    assert {"train", "cross_validate", "Source"} < set(dir(ncdcli))
    for name in ncdcli.__all__:
        assert name in dir(ncdcli) and f"`{name}" in guide, name


# How results are shown, and what names the inputs, which a program passes as arguments.
NOT_KEYWORDS = {
    "quiet",
    "verbose",
    "format",
    "output",
    "header",
    "columns",
    "plot",
    "inputs",
    "train",
    *LAYOUT,
}


@pytest.mark.parametrize(
    ("command", "functions", "views"),
    [
        ("train", ["train"], {"rules"}),
        ("classify", ["train", "Classifier.predict"], {"rules", "model"}),
        (
            "evaluate",
            ["sweep"],
            {"ks", "per_class", "confusion", "confused", "errors", "coverage", "model"},
        ),
        ("ablate", ["ablate", "axioms"], {"axioms"}),
        ("distance", ["compare", "passages"], {"strings", "pairs", "passages"}),
        ("matrix", ["matrix"], {"names"}),
        ("uniq", ["uniq"], {"count", "duplicates"}),
        ("index", ["index"], set()),
        ("nearest", ["nearest"], set()),
        ("cluster", ["cluster"], {"summary", "matrix"}),
    ],
)
def test_every_option_of_a_command_is_a_keyword(command, functions, views):
    keywords = {
        name for f in functions for name in inspect.signature(attrgetter(f)(ncdcli)).parameters
    }
    assert {
        option.name for option in ncd.commands[command].params
    } - NOT_KEYWORDS - keywords == views


def test_mypy_sees_the_keywords(tmp_path):
    pytest.importorskip("mypy")
    program = tmp_path / "program.py"
    program.write_text(
        "import ncdcli\n"
        "label: str = ncdcli.train(['a'], 'b', method='mix').predict(['a'], top=2)[0].label\n"
        "ncdcli.train(['a'], 'b', methd='mix')\n"
        "ncdcli.nearest(['a'], k='five')\n"
        "ncdcli.trian\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "mypy", program], cwd=ROOT, capture_output=True, text=True
    )
    assert re.findall(r"program.py:(\d+): error", done.stdout) == ["3", "4", "5"]
