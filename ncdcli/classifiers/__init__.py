"""Classification methods. This module is their registry, and loads none of them."""

from typing import NamedTuple


class Method(NamedTuple):
    source: str  # module:function in this package, of the type `base.Fit`
    options: tuple[str, ...]  # the settings that apply to it


METHODS = {
    "knn": Method("knn:fit", ("compressor", "metric", "combiner", "k", "vote", "shortlist")),
}
