"""Models of every format open, and answer as the release that wrote them did."""

import json

import pytest
from support import (
    ROOT,
    STORED_MODELS,
    model_name,
    queries_of,
)

import ncdcli
from ncdcli.classifiers import METHODS

FIXTURES = sorted((ROOT / "tests/fixtures/models").glob("*/*.ncd"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_models_of_every_format_version_still_open(ncd, path):
    """Never rewrite these files: they stand for the models that users have stored."""
    expected = [line.split("\t") for line in path.with_suffix(".tsv").read_text().splitlines()]
    queries = path.parent / f"queries.{'csv' if 'table' in path.stem else 'txt'}"
    rows = ncd("classify", "--model", path, queries).rows
    assert [row[0] for row in rows] == [row[0] for row in expected]
    if path.stem not in ("dict", "knn-gzip"):  # those depend on the installed compressors
        confidences = [float(row[1]) for row in expected]
        assert [float(row[1]) for row in rows] == pytest.approx(confidences, abs=1e-3)


def test_there_is_a_fixture_for_each_method():
    assert {path.stem for path in FIXTURES} >= set(METHODS)


def approximately(value):
    if isinstance(value, float):
        return pytest.approx(value, abs=2e-4)
    if isinstance(value, dict):
        return {name: approximately(part) for name, part in value.items()}
    return list(map(approximately, value)) if isinstance(value, list) else value


def check_phrases(found, recorded, is_binary):
    """The evidence is the same, but for punctuation and padding, and strings now come first."""
    words = [word for word in recorded if len(word.encode()) > 1]
    if is_binary:
        assert bool(found) == bool(recorded)
    else:
        assert [word.strip("…") for word in found[: len(words)]] == words


@pytest.mark.parametrize("path", STORED_MODELS, ids=model_name)
def test_every_kind_of_data_gives_the_recorded_answers(ncd, path):
    """Through the migration, and again after saving in today's format."""
    recorded = path.with_name(path.name.replace(".ncd.gz", ".jsonl"))
    expected = list(map(json.loads, recorded.read_text().splitlines()))
    saved = ncd.folder / "saved.ncd"
    ncdcli.load(path).save(saved)
    ncd.folder = path.parent
    asked = queries_of(path).name, "-f", "json", "--top", 3, "--explain"
    output = ncd("classify", "--model", path, *asked).out
    found = list(map(json.loads, output.splitlines()))
    if "dict" in path.name or "zstd" in path.name:  # zstd's sizes change between its releases
        assert [row["label"] for row in found[:3]] == [row["label"] for row in expected[:3]]
    else:
        for row, recorded_row in zip(found, expected, strict=True):
            check_phrases(row.pop("phrases"), recorded_row.pop("phrases"), "binary" in str(path))
        assert found == approximately(expected)
    source = ncdcli.Source(queries_of(path))
    again, first = (
        ncdcli.load(model).predict(source, top=3, explain=True) for model in (saved, path)
    )
    assert again == first
