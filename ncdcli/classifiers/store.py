"""Saves and loads classifiers, as the fields of the dataclasses that they are made of.

The names below, their fields and the meaning of their arrays (phrase hashes included) are the
file format. Changing one needs a new `container.VERSION` and a migration here.
"""

import os
from dataclasses import fields, is_dataclass
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ncdcli import __version__
from ncdcli.arrays import Array, pack
from ncdcli.classifiers import container
from ncdcli.engine.workers import Workers
from ncdcli.errors import DataError, UsageError
from ncdcli.items import File, Strand, content
from ncdcli.records import MODEL_MAGIC, streams

if TYPE_CHECKING:
    from ncdcli.classifiers.classifier import Classifier

BUILT_IN = {"languages": Path(__file__).parent / "languages.ncd"}

_MODULES = {
    "BagOfWords": "classifiers.bag_of_words",
    "Calibration": "classifiers.calibration",
    "ClassTable": "classifiers.class_table",
    "Classifier": "classifiers.classifier",
    "CodecKnn": "classifiers.knn",
    "Column": "tables.packing",
    "Dictionaries": "classifiers.dictionaries",
    "Forest": "classifiers.trees",
    "Index": "compressors.phrase",
    "Margins": "classifiers.margins",
    "Mix": "classifiers.mix",
    "Packing": "tables.packing",
    "PhraseKnn": "classifiers.phrase_knn",
    "PhraseReferences": "compressors.phrase",
    "Ppm": "classifiers.ppm",
    "Scheme": "compressors.phrases",
    "Settings": "settings",
    "Shape": "records.batch",
    "Sketches": "compressors.phrases",
    "TableKnn": "classifiers.table_knn",
    "TableSearch": "tables.search",
    "Vocabulary": "compressors.phrase",
}


def _encode(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"type": "array", "index": len(arrays) - 1}
    if isinstance(value, Workers):
        return {"type": "workers"}  # where work runs is chosen by whoever loads the model
    if is_dataclass(value):
        parts = {field.name: _encode(getattr(value, field.name), arrays) for field in fields(value)}
        return {"type": type(value).__name__, "fields": parts}
    if isinstance(value, list) and value and isinstance(value[0], bytes | File):
        data, ends = pack(list(map(content, value)))
        strands = np.array([isinstance(item, Strand) for item in value])
        return {"type": "items", "parts": [_encode(part, arrays) for part in (data, ends, strands)]}
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return {"type": "list", "parts": [_encode(part, arrays) for part in value]}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: list[Array], workers: Workers) -> Any:
    if not isinstance(value, dict):
        return value
    kind = value["type"]
    if kind == "array":
        return arrays[value["index"]]
    if kind == "workers":
        return workers
    if kind == "list":
        return [_decode(part, arrays, workers) for part in value["parts"]]
    if kind == "items":
        data, ends, strands = (_decode(part, arrays, workers) for part in value["parts"])
        spans = zip(pairwise(ends.tolist()), strands, strict=True)
        return [(Strand if strand else bytes)(data.data[a:b]) for (a, b), strand in spans]
    parts = {name: _decode(part, arrays, workers) for name, part in value["fields"].items()}
    return getattr(import_module(f"ncdcli.{_MODULES[kind]}"), kind)(**parts)


def save(classifier: "Classifier", stream: BinaryIO, pack: bool = False) -> None:
    arrays: list[Array] = []
    description = {"written_by": f"ncd {__version__}", "classifier": _encode(classifier, arrays)}
    container.write(stream, description, arrays, pack)


def is_model(path: str) -> bool:
    return os.path.isfile(path) and next(streams.chunks(path), b"").startswith(MODEL_MAGIC)


def load(path: str, workers: Workers) -> "Classifier":
    """A saved classifier, or a built-in one by its name."""
    if path in BUILT_IN and is_model(path):
        raise UsageError(
            f"{path!r} is both a built-in model and one in this folder; write ./{path} for "
            "yours, or rename it"
        )
    try:
        description, arrays = container.read(str(BUILT_IN.get(path, path)))
        return _decode(description["classifier"], arrays, workers)
    except (ValueError, LookupError, TypeError):
        raise DataError(f"{path}: the model is damaged, or needs a newer ncd") from None
