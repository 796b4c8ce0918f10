"""Turns the description of a format 1 model into that of format 2, which is then checked as usual.

Format 1 named the classes and fields of release 0.1.0, and left its constants in that release's
code. They are written down here, and must never follow a change of today's defaults.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from ncdcli.core.items import total_bytes
from ncdcli.core.kinds import Kind, byte_sample, kind_of
from ncdcli.core.stored import ANY, Fields, InvalidField, Stored, store_items

_SMOOTHING = 0.1
_INELIGIBLE_GAP = 0.1
_SCALES = {"lead": 2, "bias": 10, "log_length": 5}
_SCHEME = {
    "long_word": 24,
    "long_word_ngram": 12,
    "unaccented": False,
    "bytes_per_phrase": 0,
    "thinned_from": 0,
    "thinned_level": 0,
    "alphabet": None,
    "chance": 1,
    "hash_bits": 64,
}
_MISSING = ["", "?", "n/a", "na", "nan", "null"]
_LEVELS = {"gzip": 9, "deflate": 9, "zstd": 3, "lz4": 0, "bz2": 9, "lzma": 6, "ppmd": 6}


def _plain(value: Any) -> Any:
    """Strip format 1's wrappers from a value. An object keeps its class name under `type`."""
    if not isinstance(value, dict):
        return value
    if value["type"] == "list":
        return list(map(_plain, value["parts"]))
    if value["type"] == "items":
        data, offsets, strands = value["parts"]
        return {"offsets": offsets, "bytes": data[: offsets[-1]], "strands": strands.view(np.uint8)}
    fields = value.get("fields", {})
    return {name: _plain(part) for name, part in fields.items()} | {"type": value["type"]}


def _kept(old: Fields, *names: str) -> Fields:
    return {name: old[name] for name in names}


def _class_table(old: Fields) -> Fields:
    return {"offsets": old["ends"], **_kept(old, "classes", "values")}


def _index(old: Fields) -> Fields:
    vocabulary, rows = old["vocabulary"], old["rows"]
    scheme, slots = vocabulary["scheme"], vocabulary["table"]
    rules = {"ngrams": scheme["lengths"], **_kept(scheme, "stem", "words", "folded", "cap")}
    return {
        "scheme": rules | _SCHEME,
        "vocabulary": {"filled": np.packbits(slots != 0), "entries": slots[slots != 0]},
        "rows": {"offsets": rows["ends"], "values": rows["values"]},
        "levels": rows["levels"],
    }


def _phrase_knn(old: Fields) -> Fields:
    """Convert a phrase kNN model. Its costs, rarities and savings follow from these constants."""
    scarcity = len(old["priors"]) / len(old["labels"])
    return {
        "distance": "phrase",
        "index": _index(old["references"]["index"]),
        **_kept(old, "priors", "metric", "weights"),
        "costs": {
            "pseudo_rows": 3,
            "floor": 0.02,
            "rarity_weight": scarcity / 10,
            "smoothing": 0.1 + 4.5 * scarcity,
            "common_rows": 100,
        },
        "budget": None,
        "margins": None,
        "vote": {
            **_kept(old, "k", "weighted"),
            "plain_k": 15,
            "closeness_power": 2,
            "credit_floor": 0.02,
            "savings_scale": 3,
            "smoothing": _SMOOTHING,
            "ineligible_gap": _INELIGIBLE_GAP,
        },
    }


def _scheme_of(items: list[bytes]) -> Fields:
    """Return the scheme that 0.1.0 chose at load time for shortlists and explanations."""
    nbytes = total_bytes(items)
    mean = nbytes / len(items)
    cap = min(max(2**25 // len(items), 2**11), 2**16)
    scheme = {"ngrams": [], "stem": 0, "words": 0, "folded": True, "cap": cap} | _SCHEME
    kind = kind_of(items)
    if kind is Kind.BINARY:
        return scheme | {"ngrams": [8 if mean > 256 else 4], "folded": False}
    if kind.is_sequence:
        sample = byte_sample(items).lower()
        shares = np.array(list(Counter(sample).values())) / len(sample)
        entropy = max(-shares @ np.log2(shares), 1)
        return scheme | {"ngrams": [math.ceil((math.log2(mean) + 10) / entropy)]}
    if mean < 160 or nbytes < 500_000:
        return scheme | {"ngrams": [3, 5], "words": 3}
    return scheme | {"stem": 5, "words": 2}


def _codec_knn(old: Fields) -> Fields:
    settings = old["settings"]
    items = Stored(old).items("items", ANY)
    name = settings["compressor"]
    usual_k = min(max(round(len(items) ** 0.5 / 4), 1), 20, settings["shortlist"] or len(items))
    return {
        "distance": "codec",
        "items": old["items"],
        "kind": "text",  # given a level, no compressor in 0.1.0 depends on the kind
        "measure": {
            "compressor": f"{name}:{_LEVELS[name]}" if name in _LEVELS else name,
            "combiner": _combiner(settings["combiner"], old["whole_files"]),
            "metric": settings["metric"],
        },
        "vote": {
            "k": min(settings["k"] or usual_k, len(items)),
            "weighted": settings["vote"] != "majority",
            "closeness_power": 8,
            "least_weight": 1e-6,
            "smoothing": _SMOOTHING,
            "feature_scale": 4,
        },
        "shortlist": settings["shortlist"],
        "scheme": _scheme_of(items),
    }


def _combiner(spec: str | None, whole_files: bool) -> str:
    if spec in ("interleave", "shuffle"):
        return f"{spec}:8192"
    return spec or ("concat" if whole_files else "space")


def _column(old: Fields) -> Fields:
    is_scaled = old["word"] < 0
    return {
        **_kept(old, "name", "numeric", "shift"),
        "categories": None if is_scaled else old["values"],
        "folded": False,
        "missing": _MISSING,
        "word": max(old["word"], 0),
    }


def _table_knn(old: Fields) -> Fields:
    search = old["search"]
    return {
        "distance": "table",
        "search": {
            "columns": list(map(_column, search["packing"]["columns"])),
            "input_rows": search["rows"],
            **_kept(search, "squared", "words", "numbers", "ranges", "nodes", "radii", "roots"),
        },
        "k": old["k"],
        "power": 2 if old["weighted"] else 0,
        "smoothing": _SMOOTHING,
    }


def _ppm(old: Fields) -> Fields:
    return {
        **_kept(old, "order", "alphabet", "keys", "per_byte", "per_text", "weights"),
        "table": _class_table(old["table"]),
        "biases": old["priors"],
        "familiar_ngram": min(old["order"] + 1, 4),
        "scales": _SCALES,
    }


def _mix(old: Fields) -> Fields:
    margins = old["margins"]
    return {
        "margins": {"features": margins["slots"], **_kept(margins, "values", "weights")},
        "ppm": _ppm(old["ppm"]),
        "knn": _phrase_knn(old["knn"]),
        "weights": old["weights"],
    }


def _dictionaries(old: Fields) -> Fields:
    return {
        **_kept(old, "trained", "level", "folded", "weights"),
        "dictionaries": old["contents"],
        "min_match": 5,
        "least_search_log": 6,
        "finalists": max(4, old["priors"].shape[1] // 2),
        "biases": old["priors"],
        "scales": _SCALES,
        "frame_bytes": 9,
        "ineligible_gap": _INELIGIBLE_GAP,
    }


def _forest(old: Fields) -> Fields:
    return {
        **_kept(old, "nodes", "roots", "sizes", "folded"),
        "tests": old["tests"] or store_items([]),  # a tree that is one leaf had a plain list
        "shares": _class_table(old["leaves"]),
        "smoothing": _SMOOTHING,
        "support_scale": 5,
        "half_familiar": 10,
    }


def _bag_of_words(old: Fields) -> Fields:
    return _kept(old, "words", "idf", "coefficients", "intercepts", "weights")


_MODELS: dict[str, Callable[[Fields], Fields]] = {
    "BagOfWords": _bag_of_words,
    "CodecKnn": _codec_knn,
    "Dictionaries": _dictionaries,
    "Forest": _forest,
    "Mix": _mix,
    "PhraseKnn": _phrase_knn,
    "Ppm": _ppm,
    "TableKnn": _table_knn,
}


def _classifier(old: Fields) -> Fields:
    model, settings, shape = old["model"], old["settings"], old["shape"]
    compressors = {
        "CodecKnn": settings["compressor"],
        "PhraseKnn": "phrase",
        "TableKnn": "bit-packing",
    }
    calibration = _kept(old["calibration"], "weights", "familiar")
    table = shape and {
        **_kept(shape, "header", "width", "id", "label"),
        "attributes": shape["kept"],
    }
    return {
        "method": settings["method"],
        "compressor": compressors.get(model["type"]),
        "model": _MODELS[model["type"]](model),
        "calibration": calibration | {"length": None, "least_sharpness": 0.02, "shrink_power": 2},
        "labels": old["labels"],
        "exact_labels": False,
        "reference_ids": old["row_ids"],
        "reference_labels": old["row_labels"],
        "neighbours_shown": settings["k"] or 5,
        "whole_files": old["whole_files"],
        "lone_files": False,
        "table": table,
    }


def migrated(description: Fields) -> Fields:
    try:
        return {"classifier": _classifier(_plain(description["classifier"]))}
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise InvalidField("description") from None
