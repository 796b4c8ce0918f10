"""Classification methods. This module is their registry, and loads none of them.

To follow the default classifier, read `predictor.py`, `knn/phrase.py`, `linear.py` and then
`calibration.py`.
"""

from typing import NamedTuple


class Method(NamedTuple):
    module: str  # in this package, with the functions of `base.MethodModule`
    options: tuple[str, ...]  # the settings that apply to it
    ns_per_byte: int = 100  # roughly, to train; `ablate` sizes its sample by it
    max_classes: int | None = None  # if it meets each class for each row, and is slow to


METHODS = {
    "knn": Method(
        "knn",
        ("compressor", "metric", "combiner", "k", "vote", "shortlist", "search", "categorical"),
    ),
    "dict": Method(
        "dictionaries", ("dictionaries", "dict_size", "level"), ns_per_byte=400, max_classes=2000
    ),
    "ppm": Method("ppm.model", ("order",)),
    "tree": Method("trees.tree", ("depth", "min_leaf"), ns_per_byte=600),
    "forest": Method("trees.forest", ("depth", "min_leaf", "trees"), ns_per_byte=600),
    "bow": Method("bag_of_words", (), max_classes=2000),
    "mix": Method("mix.model", ("k", "order"), ns_per_byte=300, max_classes=5000),
}
