"""Saves and loads classifiers. Each method says for itself what it stores."""

import os
from pathlib import Path
from typing import BinaryIO

from ncdcli import __version__
from ncdcli.classifiers.predictor import Predictor
from ncdcli.core.errors import DataError, UsageError
from ncdcli.core.stored import InvalidField, Stored
from ncdcli.parallel.workers import Workers
from ncdcli.readers import MODEL_MAGIC, streams
from ncdcli.storage import container

BUILT_IN = {"languages": Path(__file__).parent / "languages.ncd"}


def save(predictor: Predictor, stream: BinaryIO, *, packed: bool = False) -> None:
    description = {"written_by": f"ncd {__version__}", "classifier": predictor.store()}
    container.write(stream, description, packed=packed)


def is_model(path: str) -> bool:
    return os.path.isfile(path) and next(streams.chunks(path), b"").startswith(MODEL_MAGIC)


def load(path: str, workers: Workers) -> Predictor:
    """A saved classifier, or a built-in one by its name."""
    if path in BUILT_IN and is_model(path):
        raise UsageError(
            f"{path!r} is both a built-in model and one in this folder; write ./{path} for "
            "yours, or rename it"
        )
    try:
        version, description = container.read(str(BUILT_IN.get(path, path)))
        if version == 1:
            from ncdcli.storage import format1

            description = format1.migrated(description)
        return Predictor.restore(Stored(description).part("classifier"), workers)
    except InvalidField as field:
        raise DataError(
            f"{streams.name_of(path)}: the model is damaged, or needs a newer ncd "
            f"(its {field} is not valid); copy or train it again"
        ) from None
