"""Classify, compare and cluster text and files by compression. `docs/api.md` is the guide."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"


def _load(name: str) -> Any:
    """Load the API on first use, so that the command starts without numpy."""
    from importlib.util import find_spec

    if name == "__all__" or not (name.startswith("_") or find_spec(f"{__name__}.{name}")):
        return getattr(import_module("ncdcli.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*import_module("ncdcli.api").__all__, "__version__"]


if TYPE_CHECKING:
    from ncdcli.api import *  # noqa: F403
else:
    __getattr__ = _load
