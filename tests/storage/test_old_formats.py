"""Models and indexes of every format open, and answer as the release that wrote them did.

The fixtures stand for the files that users have stored, so they are never written again. Each
folder is one kind of data, with its `queries`.

- Beside `NAME.ncd.gz`, `NAME.jsonl` has the output of `classify -f json --top 3 --explain`.
- Beside `index.ncdx.gz` are the outputs of `nearest -k 3` and `matrix` against it, and of `nearest`
  again after `index --add` was given the items in `more`.
"""

import gzip
import json

import numpy as np
import pytest
from support import (
    ROOT,
    STORED_INDEXES,
    STORED_MODELS,
    model_name,
    queries_of,
)

import ncdcli
from ncdcli.classifiers import METHODS

FIXTURES = sorted((ROOT / "tests/fixtures/models").glob("*/*.ncd"))
FORMAT_1_MODELS = [path for path in STORED_MODELS if path.parts[-3] == "v1"]
LATER_MODELS = [path for path in STORED_MODELS if path not in FORMAT_1_MODELS]
TOLERANCE = 2e-4  # confidences are printed to four places, and processors round differently

# By the kind of data, the `-i` and `-c` with which an index was made and asked, if it had any.
INDEX_LAYOUTS = {"code-folders": {"format": "folders"}}
INDEX_OPTIONS = {"template": {"compressor": "template"}}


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
    assert {path.name.removesuffix(".ncd.gz") for path in LATER_MODELS} >= set(METHODS)


def json_lines(text):
    return list(map(json.loads, text.splitlines()))


def recorded_answers(model):
    return json_lines(model.with_name(model.name.replace(".ncd.gz", ".jsonl")).read_text())


def uses_zstd(model):
    """zstd's sizes change between its releases, so only the clearest answers can be held."""
    return "dict" in model.name or "zstd" in model.name


def approximately(value):
    if isinstance(value, float):
        return pytest.approx(value, abs=TOLERANCE)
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


@pytest.mark.parametrize("path", FORMAT_1_MODELS, ids=model_name)
def test_every_kind_of_data_gives_the_recorded_answers(ncd, path):
    """Through the migration, and again after saving in today's format."""
    expected = recorded_answers(path)
    saved = ncd.folder / "saved.ncd"
    ncdcli.load(path).save(saved)
    ncd.folder = path.parent
    asked = queries_of(path).name, "-f", "json", "--top", 3, "--explain"
    output = ncd("classify", "--model", path, *asked).out
    found = json_lines(output)
    if uses_zstd(path):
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


def classified(model, queries, layout):
    """What `classify -f json --top 3 --explain` prints, as far as the API gives it."""
    classifier = ncdcli.load(model, jobs=1)
    rows = []
    for records, answers in classifier.stream(
        ncdcli.Source(queries, **layout), top=3, explain=True
    ):
        rows += map(as_printed, records.ids, answers)
    return rows


def as_printed(query_id, answer):
    row = {
        "id": query_id,
        "label": answer.label,
        "confidence": answer.confidence,
        "top": [{"label": label, "confidence": share} for label, share in answer.top],
        "phrases": list(answer.phrases),
    }
    if answer.labels:
        row["labels"] = list(answer.labels)
    if answer.neighbours:
        row["neighbours"] = [
            {"id": near.id, "label": near.label, "distance": near.distance}
            for near in answer.neighbours
        ]
    return row


@pytest.mark.parametrize("path", LATER_MODELS, ids=model_name)
def test_a_later_model_gives_the_recorded_answers(tmp_path, monkeypatch, path):
    """As it is stored, and again after saving in today's format."""
    monkeypatch.chdir(path.parent)  # the id of a file is its path as given
    queries = queries_of(path).name
    layout = {"as_bytes": True} if path.parent.name == "bytes" else {}
    found = classified(path, queries, layout)
    expected = [
        {name: value for name, value in row.items() if name not in ("method", "compressor")}
        for row in recorded_answers(path)
    ]
    if uses_zstd(path):
        assert [row["label"] for row in found[:3]] == [row["label"] for row in expected[:3]]
    else:
        assert found == approximately(expected)
    ncdcli.load(path).save(tmp_path / "saved.ncd")
    assert classified(tmp_path / "saved.ncd", queries, layout) == found


@pytest.mark.parametrize("kind", ["csv-text", "label-lists", "cut-genome", "unlabelled"])
def test_the_command_prints_what_a_later_model_printed(ncd, kind):
    """With the names of the method and the compressor, which the API does not give."""
    model = ROOT / "tests/fixtures/models/v2" / kind / "knn.ncd.gz"
    asked = queries_of(model), "-f", "json", "--top", 3, "--explain"
    found = json_lines(ncd("classify", "--model", model, *asked).out)
    assert found == approximately(recorded_answers(model))


class StoredIndex:
    """A scratch copy of an index, to be used from its fixture's folder."""

    def __init__(self, fixture, scratch):
        self.folder = fixture.parent
        self.path = scratch / "index.ncdx"
        self.path.write_bytes(gzip.decompress(fixture.read_bytes()))
        self.layout = INDEX_LAYOUTS.get(self.folder.name, {})
        self.options = INDEX_OPTIONS.get(self.folder.name, {})

    def inputs(self, stem):
        """The paths that were typed for `queries` or `more`."""
        [path] = self.folder.glob(f"{stem}*")
        paths = sorted(path.iterdir()) if self.layout.get("format") == "folders" else [path]
        return [str(path.relative_to(self.folder)) for path in paths]

    def source(self, stem):
        return ncdcli.Source(*self.inputs(stem), **self.layout)

    def check_nearest(self, ncd, answers):
        expected = json_lines((self.folder / answers).read_text())
        job = ["nearest", *self.inputs("queries"), "--against", self.path, "-k", 3]
        if self.layout:
            job += ["-i", self.layout["format"]]
        if self.options:
            job += ["-c", self.options["compressor"]]
        ncd.folder = self.folder
        output = ncd(*job, "-f", "json", "--columns", ",".join(expected[0])).out
        assert json_lines(output) == approximately(expected)


@pytest.fixture(params=STORED_INDEXES, ids=lambda path: "-".join(path.parts[-3:-1]))
def index(request, tmp_path, monkeypatch):
    monkeypatch.chdir(request.param.parent)  # the id of a file is its path as given
    return StoredIndex(request.param, tmp_path)


def test_there_are_indexes_of_the_first_format():
    assert any(path.parts[-3] == "v1" for path in STORED_INDEXES)


def test_an_index_gives_the_recorded_neighbours(ncd, index):
    index.check_nearest(ncd, "nearest.jsonl")


def test_an_index_gives_the_recorded_distances(index):
    text = (index.folder / "matrix.tsv").read_text()
    header, *rows = (line.split("\t") for line in text.splitlines())
    against = ncdcli.Source(index.path)
    matrix = ncdcli.labelled_matrix(index.source("queries"), against, **index.options, jobs=1)
    assert list(matrix.column_ids) == header[1:]
    assert list(matrix.row_ids) == [row[0] for row in rows]
    assert matrix.values == pytest.approx(np.array([row[1:] for row in rows], float), abs=TOLERANCE)


def test_an_index_can_be_added_to(ncd, index):
    """Adding saves it again. Three queries are near old items, and the fourth is near a new one."""
    ncdcli.index(index.source("more"), index.path, add=True, **index.options, jobs=1)
    index.check_nearest(ncd, "nearest-after-add.jsonl")
