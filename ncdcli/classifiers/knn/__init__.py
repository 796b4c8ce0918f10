"""`knn`: the labels of a query's nearest references vote. Each kind of distance has a module."""

from importlib import import_module
from typing import Any

from ncdcli.classifiers.base import Context, Fitted, MethodModule, Model
from ncdcli.classifiers.training import Training
from ncdcli.core.stored import Stored

_DISTANCES = ("phrase", "codec", "table")


def _module(distance: str) -> MethodModule:
    module: Any = import_module(f"{__name__}.{distance}")
    return module


def fit(training: Training) -> Fitted:
    settings = training.settings
    fits_costs = settings.searches_phrases and settings.metric != "mutation"
    distance = "table" if settings.on_table else "phrase" if fits_costs else "codec"
    return _module(distance).fit(training)


def restore(stored: Stored, context: Context) -> Model:
    return _module(stored.text("distance", _DISTANCES)).restore(stored, context)
