"""Classification methods. This module is their registry, and loads none of them."""

from typing import NamedTuple


class Method(NamedTuple):
    source: str  # module:function in this package, of the type `base.Fit`
    options: tuple[str, ...]  # the settings that apply to it


METHODS = {
    "knn": Method(
        "knn:fit",
        ("compressor", "metric", "combiner", "k", "vote", "shortlist", "search", "categorical"),
    ),
    "dict": Method("dictionaries:fit", ("dictionaries", "dict_size", "level")),
    "ppm": Method("ppm:fit", ("order",)),
    "tree": Method("trees:fit_tree", ("depth", "min_leaf")),
    "forest": Method("trees:fit_forest", ("depth", "min_leaf", "trees")),
    "bow": Method("bag_of_words:fit", ()),
    "mix": Method("mix:fit", ("k", "order")),
}
