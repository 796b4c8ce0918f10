"""Results out: TSV, JSON, PHYLIP, Newick, terminal views and plots. They compute nothing."""

from collections.abc import Sequence

# What `--columns` offers in the commands that can also give the input's own columns back.
PREDICTION_COLUMNS = (
    *("label", "confidence", "margin", "distance", "id"),
    *("text", "neighbours", "phrases", "record"),
)
CLUSTER_COLUMNS = ("cluster", "id", "text", "record", "template")
NEIGHBOUR_COLUMNS = (
    *("id", "neighbour", "distance", "text", "neighbour_text"),
    *("record", "neighbour_record"),
)


class InputName(str):
    """The name of a column of the input, where a plain string names one of the result."""


def column_named(name: str, offered: Sequence[str]) -> str:
    """A name that the result does not offer is that of an input column."""
    return name if name in offered else InputName(name)


def repeats_input(name: str) -> bool:
    """Whether a column needs the records as they were read."""
    return isinstance(name, InputName) or name in ("record", "neighbour_record")
