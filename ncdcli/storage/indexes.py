"""Saves and loads a collection for searching.

Short records are kept as they are, which takes less room than their phrases, and serves any
compressor. Of files and long records an index keeps only a sample of the phrases.
"""

import json
from dataclasses import replace
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from ncdcli import compressors
from ncdcli.compressors.phrase.compressor import create_indexed
from ncdcli.compressors.phrase.kmers import STRETCHES
from ncdcli.compressors.phrase.scheme import LEVELS, MAX_CAP, Scheme, Sketches
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.records import Records
from ncdcli.core.schema import Schema
from ncdcli.core.stored import ANY, Fields, InvalidField, Stored, store_items
from ncdcli.parallel.workers import Workers
from ncdcli.search.collection import Collection
from ncdcli.storage import additions, container, migrations

_SAMPLED_BYTES = 128 << 10  # a longer item keeps no more phrases than one of this length
_USUAL_BYTES_PER_PHRASE = 64  # at which a large genome keeps as many as without an index
_HASH_BITS = 40  # includes the bits that sampling zeroes; about one false match per search


def keeps_texts(records: Records, compressor: str) -> bool:
    """Whether to store the texts. `template` learns from all lines, so it always needs them."""
    return compressor == "template" or records.are_short


def _without_texts(records: Records) -> Records:
    return replace(records, items=[], originals=[])


def _sorted(sketches: Sketches) -> Sketches:
    """Sort each row in place. Those of genomes are sorted already, so their flanks stay in step."""
    offsets, hashes = sketches.phrases
    for start, stop in pairwise(offsets.tolist()):
        hashes[start:stop].sort()
    return sketches


def create(records: Records, name: str, bytes_per_phrase: int, workers: Workers) -> Collection:
    """Build an index. `name` must name a compressor that supports indexing."""
    if keeps_texts(records, name):
        return Collection(records, compressor=name)
    compressor = create_indexed(name, records.kind)
    items, _ = compressor.rewritten(records.items, workers)
    scheme = compressor.scheme(items).for_metric("mutation")  # which serves every other metric too
    sampled_bytes = scheme.cap * _USUAL_BYTES_PER_PHRASE if scheme.of_genomes else _SAMPLED_BYTES
    scheme = replace(
        scheme,
        cap=min(sampled_bytes // bytes_per_phrase, MAX_CAP),
        bytes_per_phrase=bytes_per_phrase,
        hash_bits=_HASH_BITS,
    )
    sketches = Sketches.join(list(map(_sorted, scheme.sketch_tiles(items, workers))))
    return Collection(_without_texts(records), scheme, sketches, compressor=name)


def extended(index: Collection, records: Records, places: Array, workers: Workers) -> Collection:
    new = replace(index, records=records, places=places)
    if index.sketches:
        sketches = _sorted(index.sketches_of(records.items, workers))
        new = replace(new, records=_without_texts(records), sketches=sketches)
    return additions.joined(index, new)


def _store_sketches(sketches: Sketches) -> Fields:
    """Store the steps between sorted hashes, which compress better than the hashes."""
    offsets, hashes = sketches.phrases
    steps = hashes.copy()
    steps[1:] -= hashes[:-1]
    return {
        "offsets": offsets,
        "steps": steps,
        "levels": sketches.levels,
        "known": sketches.known,
        "flanks": sketches.flanks,
    }


def _restore_sketches(stored: Stored, count: int, scheme: Scheme) -> Sketches:
    steps = stored.array("steps", np.uint64, ANY)
    offsets = stored.offsets("offsets", count, len(steps))
    stored.require("offsets", np.diff(offsets).max() <= MAX_CAP + 1)
    levels = stored.bounded("levels", np.uint8, count, least=0, below=LEVELS)
    known = stored.finite("known", np.float32, count, 1 + STRETCHES) if scheme.alphabet else None
    flanks = stored.array("flanks", np.uint64, len(steps), 2) if scheme.has_flanks else None
    return Sketches(Ragged(offsets, np.cumsum(steps)), levels, known, flanks)


def _store_json(values: object) -> Array:
    return np.frombuffer(json.dumps(values, default=str).encode(), np.uint8)


def _restore_list(stored: Stored, name: str) -> list[Any]:
    try:
        values = json.loads(stored.array(name, np.uint8, ANY).tobytes())
    except (ValueError, RecursionError):
        values = None
    stored.require(name, isinstance(values, list))
    return values


def _restore_column(stored: Stored, name: str, count: int) -> list[str]:
    """Read a list that has one string per item, or is empty."""
    values = _restore_list(stored, name)
    stored.require(name, len(values) in (0, count) and set(map(type, values)) <= {str})
    return values


def save(index: Collection, stream: BinaryIO) -> None:
    records = index.records
    fields: Fields = {
        "ids": _store_json(records.ids),
        "labels": _store_json(records.labels),
        "filled": _store_json(records.filled),
        "places": index.places,
        "compressor": index.compressor,
        "whole_files": records.whole_files,
        "schema": records.schema.store(),
    }
    if index.scheme and index.sketches:
        fields |= {"scheme": index.scheme.store(), "sketches": _store_sketches(index.sketches)}
    else:
        # An original that equals its item, as a plain line does, is stored as None.
        pairs = zip(records.originals, records.items, strict=True)
        originals = [
            None if isinstance(x, str) and x.encode(errors="replace") == item else x
            for x, item in pairs
        ]
        fields |= {"items": store_items(records.items), "originals": _store_json(originals)}
    container.write(stream, container.INDEX, {"collection": fields})


def _restored(stored: Stored, path: str, with_originals: bool) -> Collection:
    ids = _restore_list(stored, "ids")
    stored.require("ids", set(map(type, ids)) == {str})
    records = Records(ids, whole_files=stored.flag("whole_files"), source=path)
    records.schema = Schema.restore(stored.part("schema"))
    records.labels = _restore_column(stored, "labels", len(ids))
    records.filled = _restore_column(stored, "filled", len(ids)) if stored.has("filled") else []
    places = np.full(len(ids), additions.UNKNOWN_PLACE, np.uint64)
    places = stored.array("places", np.uint64, len(ids)) if stored.has("places") else places
    name = stored.text("compressor", compressors.INDEXED) if stored.has("compressor") else "phrase"
    if stored.has("sketches"):
        stored.require("compressor", name != "template")
        records.originals = list(ids)
        scheme = Scheme.restore(stored.part("scheme"))
        sketches = _restore_sketches(stored.part("sketches"), len(ids), scheme)
        return Collection(records, scheme, sketches, places, "kmers" if scheme.alphabet else name)
    items = stored.items("items", len(ids))
    records.items = list(items)
    if with_originals:
        originals = _restore_list(stored, "originals")
        stored.require("originals", len(originals) == len(ids))
        stored.require("originals", set(map(type, originals)) <= {type(None), str, list, dict})
        pairs = zip(originals, items, strict=True)
        records.originals = [item.decode(errors="replace") if x is None else x for x, item in pairs]
    return Collection(records, places=places, compressor=name)


def load(path: str, *, with_originals: bool) -> Collection:
    try:
        version, description = container.read(container.INDEX, path)
        if version > 1:
            return _restored(Stored(description).part("collection"), path, with_originals)
        stored = Stored(migrations.index_with_schema(description)).part("collection")
        index = _restored(stored, path, with_originals=True)
        migrations.add_schema(index.records)
        return index
    except InvalidField as field:
        raise container.damaged(container.INDEX, path, field) from None
