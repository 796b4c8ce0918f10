"""No file can take a kernel out of bounds, even with a right checksum.

The files are read and written here from `docs/model-format.md` alone. `make test` also runs these
with numba's bounds checks, under which a stray index raises IndexError.
"""

import gzip
import json
import random
import re
import struct
import warnings
import zlib

import numpy as np
import pytest
import zstandard
from support import ROOT, STORED_MODELS, corpus, model_name, queries_of, tagged

import ncdcli
from ncdcli.compressors.phrase.scheme import Scheme

HEADER = struct.Struct("<8sIIQQ")
MUTATIONS = 60
SMALL_MODELS = [
    path
    for path in STORED_MODELS
    if path.parent.name in ("short-text", "sequences", "table", "named-compressor")
]


def array_of(data, kind, shape, packed):
    if packed:
        planes = np.frombuffer(zstandard.decompress(data), np.uint8)
        data = planes.reshape(np.dtype(kind).itemsize, -1).T.tobytes()
    return np.frombuffer(data, kind).reshape(shape).copy()


def parsed(data):
    magic, version, _, _, length = HEADER.unpack_from(data)
    description = json.loads(data[32 : 32 + length])
    start = -(-(32 + length) // 64) * 64
    arrays = [
        array_of(data[start + offset :][:size], kind, shape, description["packed"])
        for kind, shape, offset, size in description["arrays"]
    ]
    return (magic, version), description, arrays


def assembled(head, description, arrays):
    table, data = [], b""
    for array in arrays:
        table.append([array.dtype.str, array.shape, len(data), array.nbytes])
        data += array.tobytes() + bytes(-array.nbytes % 64)
    text = json.dumps(description | {"arrays": table, "packed": False}).encode()
    body = text + bytes(-(32 + len(text)) % 64) + data
    return HEADER.pack(*head, zlib.crc32(body), len(body), len(text)) + body


def mutated_array(array, rng):
    if not array.size or rng.random() < 0.15:
        reshaped = [array[:-1], array[:0], np.concatenate([array, array]), array.T, array[..., :1]]
        return rng.choice([*reshaped, array.ravel(), array.view(np.uint8)]).copy()
    flat = array.ravel().copy()
    if array.dtype.kind == "f":
        values = [0, -1, 1e29, -1e29, np.inf, np.nan]
    else:
        values = [
            0,
            1,
            -1,
            -2,
            flat.max(),
            int(flat.max()) + 1,
            len(flat),
            2**31 - 1,
            rng.choice(flat),
        ]
    value = np.array(rng.choice(values)).astype(array.dtype)
    at = rng.randrange(len(flat))
    flat[rng.choice([at, at, 0, -1, slice(at, None), slice(None)])] = value
    return flat.reshape(array.shape)


def places(value):
    """Each container in a description, with a key of it. Of a long list, only the first few."""
    keys = value if isinstance(value, dict) else range(min(len(value), 2))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mutate(description, arrays, rng):
    if rng.random() < 0.6:
        at = rng.randrange(len(arrays))
        arrays[at] = mutated_array(arrays[at], rng)
        return
    holder, key = rng.choice(
        list(places(description.get("classifier") or description["collection"]))
    )
    old = holder[key]
    near = [old + 1, old - 1, old * 50] if isinstance(old, int | float) else []
    holder[key] = rng.choice(
        [*near, *near, 0, 1, -1, 2**40, 0.5, None, "", "gzip", [], [1], {}, True]
    )


def forge_models(good, forged, queries, name):
    refused = 0
    for seed in range(MUTATIONS):
        head, description, arrays = parsed(good)
        with warnings.catch_warnings(action="ignore"):  # of arithmetic on nonsense
            mutate(description, arrays, random.Random(f"{name} {seed}"))
            forged.write_bytes(assembled(head, description, arrays))
            try:
                classifier = ncdcli.load(forged, jobs=1)
                assert classifier.predict(queries, top=2, explain=True)
                assert "tree" not in name or "knn" in name or list(classifier.rules())
            except ncdcli.NcdError:
                refused += 1
    assert 0 < refused < MUTATIONS


@pytest.mark.kernels
@pytest.mark.parametrize("resaved", [False, True], ids=["as-stored", "resaved"])
@pytest.mark.parametrize("path", SMALL_MODELS, ids=model_name)
def test_a_forged_model_is_refused_or_harmless(tmp_path, path, resaved):
    forged = tmp_path / "forged"
    ncdcli.load(path).save(forged)
    good = forged.read_bytes() if resaved else gzip.decompress(path.read_bytes())
    queries = ncdcli.Source(queries_of(path))
    forged.write_bytes(assembled(*parsed(good)))
    assert ncdcli.load(forged).predict(queries) == ncdcli.load(path).predict(queries)
    forge_models(good, forged, queries, model_name(path))


def few_scripts():
    classifier = ncdcli.load("languages")
    model = classifier.predictor.model
    model.scripts = sorted(model.scripts, key=lambda script: len(script.common_words))[:2]
    return classifier


# Models with the fields that format 1 lacks.
NEWER_MODELS = {
    "balanced": lambda: ncdcli.train(*corpus(41), balanced=True),
    "unlabelled": lambda: ncdcli.train(*corpus(12), unlabelled=corpus(40, seed=1)[0]),
    "several": lambda: ncdcli.train(*tagged(40)),
    "languages": few_scripts,
}


@pytest.mark.kernels
@pytest.mark.parametrize("name", NEWER_MODELS)
def test_a_forged_model_of_a_newer_kind_is_refused_or_harmless(tmp_path, name):
    forged = tmp_path / "forged"
    NEWER_MODELS[name]().save(forged)
    forge_models(forged.read_bytes(), forged, corpus(4, seed=1)[0], name)


@pytest.mark.kernels
@pytest.mark.parametrize("make", [str, str.encode], ids=["records", "files"])
def test_a_forged_index_is_refused_or_harmless(tmp_path, make):
    forged = tmp_path / "forged"
    items = [make(text) for text in corpus(20, length=100)[0]]
    ncdcli.index(items, forged)
    good = forged.read_bytes()
    refused = 0
    for seed in range(3 * MUTATIONS):
        head, description, arrays = parsed(good)
        mutate(description, arrays, random.Random(seed))
        forged.write_bytes(assembled(head, description, arrays))
        try:
            saved = ncdcli.Source(forged, keep_originals=True)
            assert len(ncdcli.nearest(items[:3], saved, jobs=1).queries) == 3
            assert len(ncdcli.uniq(items[:3], saved, jobs=1)) <= 3
        except ncdcli.NcdError:
            refused += 1
    assert 0 < refused < 3 * MUTATIONS


def test_a_packed_array_cannot_claim_a_huge_size(tmp_path):
    data = (ROOT / "ncdcli/storage/languages.ncd").read_bytes()
    magic, version, _, size, length = HEADER.unpack_from(data)
    description = json.loads(data[32 : 32 + length])
    description["arrays"][0][1] = [10**15]
    description["written_by"] = ""
    description["classifier"]["labels"] = []
    body = (
        json.dumps(description, separators=(",", ":")).encode().ljust(length) + data[32 + length :]
    )
    (tmp_path / "m").write_bytes(HEADER.pack(magic, version, zlib.crc32(body), size, length) + body)
    with pytest.raises(ncdcli.DataError, match="its arrays"):
        ncdcli.load(tmp_path / "m")


def test_the_specification_names_every_field(tmp_path):
    specification = (ROOT / "docs/model-format.md").read_text()
    names = set()
    for classifier in (*map(ncdcli.load, STORED_MODELS), *(x() for x in NEWER_MODELS.values())):
        classifier.save(tmp_path / "m")
        names |= {key for _, key in places(parsed((tmp_path / "m").read_bytes())[1])}
    assert len(names) > 80
    assert {
        name for name in names if isinstance(name, str) and f"`{name}`" not in specification
    } == set()


def test_the_specification_has_the_right_hash():
    [stated] = re.findall(r"has the hash (\w{16})", (ROOT / "docs/model-format.md").read_text())
    assert int(stated, 16) in Scheme(words=1).locate(b"refund").hashes.tolist()
