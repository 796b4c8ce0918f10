"""Saves and loads classifiers. Each method defines the fields that it stores."""

from pathlib import Path
from typing import BinaryIO

from ncdcli.classifiers.predictor import Predictor
from ncdcli.core.errors import UsageError
from ncdcli.core.stored import InvalidField, Stored
from ncdcli.parallel.workers import Workers
from ncdcli.readers import MODEL_MAGIC, streams
from ncdcli.storage import container, migrations

BUILT_IN = {"languages": Path(__file__).parent / "languages.ncd"}


def save(predictor: Predictor, stream: BinaryIO, level: int = container.QUICK) -> None:
    container.write(stream, container.MODEL, {"classifier": predictor.store()}, level)


def is_model(path: str) -> bool:
    return streams.begins_with(path, MODEL_MAGIC)


def load(path: str, workers: Workers) -> Predictor:
    """A saved classifier, or a built-in one by its name."""
    if path in BUILT_IN and is_model(path):
        raise UsageError(
            f"{path!r} is both a built-in model and one in this folder; write ./{path} for "
            "yours, or rename it"
        )
    try:
        version, description = container.read(
            container.MODEL, str(BUILT_IN.get(path, path)), workers
        )
        if version == 1:
            from ncdcli.storage import format1

            description = format1.migrated(description)
        if version <= 2:
            description = migrations.model_with_schema(description)
        return Predictor.restore(Stored(description).part("classifier"), workers)
    except InvalidField as field:
        raise container.damaged(container.MODEL, path, field) from None
